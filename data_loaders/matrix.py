"""A table of measurements: which columns hold ids and values, and the values a block at a time."""

import os
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from omicsbnp.data_loaders import formats
from omicsbnp.data_loaders.grid import Columns, NotATable, Parsed, Row, clean_row, is_remark
from omicsbnp.data_loaders.notation import Notation, is_text, looks_numeric
from omicsbnp.data_loaders.row_numbers import counts_up
from omicsbnp.data_loaders.survival import survival_columns
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import InputError, counted, name_some

T = TypeVar("T")

_MOST_THREADS = 8
_CELLS_INSPECTED = 20_000


class Block(NamedTuple):
    """Consecutive rows of a matrix, as they lie in the file."""

    ids: list[str]
    values: np.ndarray

    @staticmethod
    def stacked(blocks: "list[Block]") -> "Block":
        """Join blocks, one below the other."""
        ids = [name for block in blocks for name in block.ids]
        return Block(ids, np.concatenate([block.values for block in blocks]))


class Matrix:
    """The numbers of a table, before it is known whether its rows are samples or features.

    Attributes:
        corner: The header of the id column.
        column_ids: The names of the columns that hold values.
    """

    def __init__(self, table: Table, *, measure: str | None = None, decimal: str | None = None) -> None:
        self.table, self.name, self.notes = table, table.name, list(table.notes)
        self._above_body, self._preview = table.above_body, table.preview
        if not self._preview:
            raise InputError(_no_rows(table))
        measures = self._take_measure_row()
        self._row_numbers: int | None = None
        self._id = self._find_id_column()
        self.corner = table.header[self._id]
        spare = table.format.spare_id if table.format else ""
        self._spare = table.keys.index(spare) if spare and spare in table.keys[1:] else None
        self._columns = self._one_measure(self._find_value_columns(), measures, measure)
        self.column_ids = [table.header[column] for column in self._columns]
        self._require_header()
        self._notation = self._find_notation(decimal or table.grid.decimal)

    @cached_property
    def first_block(self) -> Block:
        """The first rows: all of them, unless the file is large."""
        return self._parse(next(self.table.grid.chunks(self._above_body)))

    def map_blocks(self, work: Callable[[Block], T]) -> Iterator[T]:
        """Parse the file on several threads, and yield what `work` makes of each block, in order."""

        def job(position: int, chunk: Any) -> tuple[int, T]:
            block = self._parse(chunk) if position else self.first_block
            return len(block.ids), work(block)

        threads = min(_MOST_THREADS, os.cpu_count() or 1)
        chunks = enumerate(self.table.grid.chunks(self._above_body))
        rows = 0
        with ThreadPoolExecutor(threads) as pool:
            jobs = (pool.submit(job, position, chunk) for position, chunk in chunks)
            pending: deque[Future[tuple[int, T]]] = deque(islice(jobs, threads))
            while pending:
                pending.extend(islice(jobs, 1))
                count, result = pending.popleft().result()
                rows += count
                yield result
        self._check_row_count(rows)

    @staticmethod
    def main_id(name: str) -> str:
        """Return one of `Block.ids` without its spare id."""
        return name.partition("\t")[0]

    def feature_names(self, ids: list[str]) -> list[str]:
        """Finish the row ids of a format that has a spare id, so that no feature is lost or merged.

        `Block.ids` hold both ids; the spare is shown only where the first is blank or shared.
        """
        if not (self.table.format and self.table.format.spare_id):
            return ids
        pairs = [name.partition("\t")[::2] for name in ids]
        uses = Counter(name for name, _ in pairs)
        seen: Counter[str] = Counter()
        names = []
        for name, spare in pairs:
            full = name if name and uses[name] == 1 else "|".join(filter(None, (name, spare))) or "unnamed"
            seen[full] += 1
            names.append(full if seen[full] == 1 else f"{full} ({seen[full]})")
        if changed := [new for new, (old, _) in zip(names, pairs, strict=True) if new != old]:
            self.notes.append(
                f"gave {counted(len(changed), 'feature')} with a blank or shared symbol a unique name "
                f"({name_some(changed, 3)})"
            )
        return names

    def _take_measure_row(self) -> Row | None:
        """Take a second header row, which names what each column measures, out of the body."""
        row, names = self._preview[0], self.table.header[1:]
        from_portal = self.table.format is not None or any(map(formats.SAMPLE_ID.fullmatch, names))
        words = [cell for cell in row[1:] if cell]
        if not words or not all(map(is_text, words)) or not (from_portal or len(set(names)) < len(names)):
            return None
        if len(self._preview) == 1 or not any(map(looks_numeric, self._preview[1][1:])):
            return None
        self._above_body += 1
        self._preview = self._preview[1:]
        return row

    def _cells(self, column: int) -> Iterator[str]:
        return (row[column] for row in self._preview)

    def _holds_text(self, column: int) -> bool:
        return not any(map(looks_numeric, self._cells(column))) and any(map(is_text, self._cells(column)))

    def _find_id_column(self) -> int:
        keys = self.table.keys
        first = next(column for column, key in enumerate(keys) if key or any(self._cells(column)))
        ids = list(self._cells(first))
        if self.table.format or formats.is_id_name(keys[first]) or any(map(is_text, ids)):
            return first
        others = [c for c in range(first + 1, len(keys)) if self._holds_text(c)]
        named = [c for c in range(first + 1, len(keys)) if formats.is_id_name(keys[c])]
        row_numbers = counts_up(ids)
        # R keeps the old row numbers of a subset, so before a column of sample ids they need not be in order.
        row_numbers |= not keys[first] and any(formats.SAMPLE_ID_NAME.fullmatch(keys[c]) for c in named)
        if (named or others) and (keys[first] or row_numbers):
            self._row_numbers = first if row_numbers else None
            return (named or others)[0]
        heads_a_sample = formats.SAMPLE_ID.fullmatch(self.table.header[first])
        if heads_a_sample or (keys[first] and not all(map(str.isdecimal, filter(None, ids)))):
            raise InputError(
                f"{self.name} has no column of ids: it starts with {name_some(ids, 3)}. Tables are matched by "
                "id, so put the ids in the first column."
            )
        return first

    def _find_value_columns(self) -> list[int]:
        table = self.table
        values: list[int] = []
        annotations: list[int] = []
        outcomes = survival_columns(table.header)
        for column, (name, key) in enumerate(zip(table.header, table.keys, strict=True)):
            if column in (self._id, self._row_numbers) or not (name or any(self._cells(column))):
                continue
            if table.declared_shape:
                is_annotation = column <= table.annotation_columns
            else:
                is_known = formats.ANNOTATION_NAME.fullmatch(key) or formats.SUMMARY_LABEL.fullmatch(name)
                is_annotation = bool(is_known) or name in outcomes or self._holds_text(column)
            if not name and not is_annotation:
                raise InputError(
                    f"{self.name}: column {column + 1} has values but no name. Name or remove it."
                )
            (annotations if is_annotation else values).append(column)
        if not values:
            raise NotATable(f"{self.name} has no column of numbers, so it cannot be a platform.")
        measured = {table.header[column] for column in values}
        if names := [name for column in annotations if (name := table.header[column]) not in measured]:
            self.notes.append(f"left out columns that are not measurements ({name_some(names)})")
        return values

    def _one_measure(self, columns: list[int], measures: Row | None, wanted: str | None) -> list[int]:
        if measures is None:
            if wanted is not None:
                raise InputError(
                    f"{self.name} has one measure per sample, so measure={wanted!r} does not apply."
                )
            return columns
        columns = [
            c for c in columns if not formats.ANNOTATION_NAME.fullmatch(formats.column_key(measures[c]))
        ]
        offered = {formats.column_key(measures[column]): measures[column] for column in columns}
        if wanted is None and len({self.table.header[column] for column in columns}) == len(columns):
            self.notes.append(f"passed over a second header row ({name_some(offered.values(), 3)})")
            return columns
        choices = formats.PREFERRED_MEASURES if wanted is None else [formats.column_key(wanted)]
        chosen = next((key for key in choices if key in offered), None)
        if chosen is None:
            raise InputError(
                f"{self.name} has the measures {name_some(offered.values())}. Choose with measure=."
            )
        self.notes.append(f"read {offered[chosen]!r} of the measures {name_some(offered.values())}")
        return [column for column in columns if formats.column_key(measures[column]) == chosen]

    def _require_header(self) -> None:
        names, first_id = self.column_ids, self._preview[0][self._id]
        if any(map(is_text, names)):
            return
        corner_is_an_id = self.corner and re.sub(r"\d", "", self.corner) == re.sub(r"\d", "", first_id)
        has_fractions = 2 * sum(not name.isdecimal() for name in names) > len(names)
        named = formats.SAMPLE_ID_NAME.fullmatch(formats.column_key(self.corner)) or not self.corner
        if corner_is_an_id or (has_fractions and not named):
            raise InputError(
                f"{self.name} has no header row: it starts with {name_some([self.corner, *names[:3]])}. "
                "Add a first row that names the columns."
            )

    def _find_notation(self, decimal: str | None) -> Notation:
        if decimal is not None:
            return Notation(decimal, thousands=True)
        every_cell = (row[column] for row in self._preview for column in self._columns)
        cells = list(islice(every_cell, _CELLS_INSPECTED))
        notation = Notation.shown_by(cells) or Notation.usual(cells, self.table.grid.delimiter, self.name)
        if notation.decimal == ",":
            self.notes.append("read commas as decimal marks")
        return notation

    def _parse(self, chunk: Any) -> Block:
        id_columns = [self._id] if self._spare is None else [self._id, self._spare]
        columns = Columns(len(self.table.header), id_columns, self._columns)
        parsed = self.table.grid.parse(chunk, columns, self._notation.decimal)
        labels, values = parsed or self._parse_with_care(chunk, id_columns)
        ids = ["\t".join(names).rstrip("\t") for names in zip(*map(clean_row, labels), strict=True)]
        # Rows of bare separators, comments and end marks have no id of their own and no values.
        used = [name[:1] not in "#!" or not np.isnan(values[row]).all() for row, name in enumerate(ids)]
        if not all(used):
            ids, values = list(compress(ids, used)), values[used]
        if (infinite := np.isinf(values)).any():
            row, column = np.argwhere(infinite)[0]
            raise InputError(
                f"{self.name} has an infinite value at row {ids[row]!r}, column {self.column_ids[column]!r}. "
                "Replace infinities with numbers, or leave them empty."
            )
        return Block(ids, values)

    def _parse_with_care(self, chunk: Any, id_columns: list[int]) -> Parsed:
        width = len(self.table.header)
        rows = [row for row in self.table.grid.rows(chunk) if not is_remark(row)]
        for row in rows:
            if len(row) <= max(self._id, self._columns[-1]) or any(map(str.strip, row[width:])):
                raise self.table.wrong_width(row)
        return Parsed([[row[column] for row in rows] for column in id_columns], self._numbers(rows))

    def _numbers(self, rows: list[Row]) -> np.ndarray:
        cells = list(chain.from_iterable([row[column] for column in self._columns] for row in rows))
        values, bad = self._notation.numbers(cells)
        if len(bad):
            row, column = divmod(int(bad[0]), len(self._columns))
            cell = cells[bad[0]].strip()
            remedy = "Replace text with numbers, leave the cells empty, or remove the row."
            if looks_numeric(cell):
                remedy = 'Write all numbers alike, or name the decimal mark with decimal="." or decimal=",".'
            raise InputError(
                f"{self.name} has text where a number belongs: {cell[:40]!r} at row {rows[row][self._id]!r}, "
                f"column {self.column_ids[column]!r}{f', and {len(bad) - 1:,} more' if len(bad) > 1 else ''}. "
                f"{remedy}"
            )
        return values.reshape(len(rows), len(self._columns))

    def _check_row_count(self, rows: int) -> None:
        declared, found = self.table.declared_shape, (rows, len(self._columns))
        if declared and declared != found:
            raise InputError(
                f"{self.name} declares {declared[0]} rows and {declared[1]} samples on its second line, but has "
                f"{found[0]} and {found[1]}. It may be cut short: download it again, or correct that line."
            )
        stated = next((row[1] for row in self.table.grid.head if row[0] == "!Sample_data_row_count"), "")
        if stated.isdecimal() and int(stated) > rows:
            self.notes.append(
                f"warning: has {rows:,} of the {int(stated):,} rows it declares; it may be cut short"
            )


def _no_rows(table: Table) -> str:
    if not (table.format and table.format.sample_lines):
        return f"{table.name} has a header but no rows. Export or download it again."
    links = [row[1] for row in table.grid.head if row[0] == "!Series_supplementary_file"]
    files = f" ({name_some(link.rpartition('/')[2] for link in links)})" if links else ""
    return (
        f"{table.name} is a GEO series matrix with an empty table, as is usual for sequencing series. Read the "
        f"values from the series' supplementary files{files}; this file can serve as the clinical table."
    )
