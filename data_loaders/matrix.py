"""The values of a table of measurements, a block at a time."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from omicsbnp.data_loaders.grid import Parsed, Row, clean_row, is_remark
from omicsbnp.data_loaders.layout import Layout
from omicsbnp.data_loaders.notation import looks_numeric
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import InputError, counted, name_some

T = TypeVar("T")

_MOST_THREADS = 8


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
        self._layout = layout = Layout(table, measure, decimal)
        self.table, self.name, self.notes = table, table.name, layout.notes
        self.corner, self.column_ids = layout.corner, layout.column_ids

    @cached_property
    def first_block(self) -> Block:
        """The first rows: all of them, unless the file is large."""
        return self._parse(next(self.table.grid.chunks(self._layout.above_body)))

    def map_blocks(self, work: Callable[[Block], T]) -> Iterator[T]:
        """Parse the file on several threads, and yield what `work` makes of each block, in order."""

        def job(position: int, chunk: Any) -> tuple[int, T]:
            block = self._parse(chunk) if position else self.first_block
            return len(block.ids), work(block)

        threads = min(_MOST_THREADS, os.cpu_count() or 1)
        chunks = enumerate(self.table.grid.chunks(self._layout.above_body))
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

    def _parse(self, chunk: Any) -> Block:
        parsed = self.table.grid.parse(chunk, self._layout.columns, self._layout.notation.decimal)
        labels, values = parsed or self._parse_with_care(chunk)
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

    def _parse_with_care(self, chunk: Any) -> Parsed:
        width, id_columns, value_columns = self._layout.columns
        rows = [row for row in self.table.grid.rows(chunk) if not is_remark(row)]
        for row in rows:
            if len(row) <= max(id_columns[0], value_columns[-1]) or any(map(str.strip, row[width:])):
                raise self.table.wrong_width(row)
        return Parsed([[row[column] for row in rows] for column in id_columns], self._numbers(rows))

    def _numbers(self, rows: list[Row]) -> np.ndarray:
        _, id_columns, value_columns = self._layout.columns
        cells = list(chain.from_iterable([row[column] for column in value_columns] for row in rows))
        values, bad = self._layout.notation.numbers(cells)
        if len(bad):
            row, column = divmod(int(bad[0]), len(self.column_ids))
            cell = cells[bad[0]].strip()
            remedy = "Replace text with numbers, leave the cells empty, or remove the row."
            if looks_numeric(cell):
                remedy = 'Write all numbers alike, or name the decimal mark with decimal="." or decimal=",".'
            raise InputError(
                f"{self.name} has text where a number belongs: {cell[:40]!r} at row {rows[row][id_columns[0]]!r}, "
                f"column {self.column_ids[column]!r}{f', and {len(bad) - 1:,} more' if len(bad) > 1 else ''}. "
                f"{remedy}"
            )
        return values.reshape(len(rows), len(self.column_ids))

    def _check_row_count(self, rows: int) -> None:
        declared, found = self.table.declared_shape, (rows, len(self.column_ids))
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
