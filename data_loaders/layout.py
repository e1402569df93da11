"""Which columns of a table of measurements hold the ids and the values, and how its numbers are written."""

import re
from collections.abc import Iterator
from itertools import islice

from omicsbnp.data_loaders import formats
from omicsbnp.data_loaders.grid import Columns, NotATable, Row
from omicsbnp.data_loaders.notation import Notation, is_text, looks_numeric
from omicsbnp.data_loaders.row_numbers import counts_up
from omicsbnp.data_loaders.survival_names import survival_columns
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import InputError, name_some

_CELLS_INSPECTED = 20_000


class Layout:
    """What a matrix's first rows show.

    Attributes:
        columns: The id column, followed by that of the format's spare id, and the columns of values.
        corner: The header of the id column.
        column_ids: The names of the columns of values.
        above_body: As in `Table`, but past a second header row.
        notation: That of the values.
        notes: The table's, and the decisions that were made here.
    """

    def __init__(self, table: Table, measure: str | None, decimal: str | None) -> None:
        self.table, self.name, self.notes = table, table.name, list(table.notes)
        self.above_body, self._preview = table.above_body, table.preview
        if not self._preview:
            raise InputError(_no_rows(table))
        measures = self._take_measure_row()
        self._id, row_numbers = self._find_id_column()
        spare = table.format.spare_id if table.format else ""
        ids = [self._id, table.keys.index(spare)] if spare and spare in table.keys[1:] else [self._id]
        values = self._one_measure(self._find_value_columns(row_numbers), measures, measure)
        self.columns = Columns(len(table.header), ids, values)
        self.corner, self.column_ids = table.header[self._id], [table.header[column] for column in values]
        self._require_header()
        self.notation = self._find_notation(decimal or table.grid.decimal)

    def _take_measure_row(self) -> Row | None:
        """Take a second header row, which names what each column measures, out of the body."""
        row, names = self._preview[0], self.table.header[1:]
        from_portal = self.table.format is not None or any(map(formats.SAMPLE_ID.fullmatch, names))
        words = [cell for cell in row[1:] if cell]
        if not words or not all(map(is_text, words)) or not (from_portal or len(set(names)) < len(names)):
            return None
        if len(self._preview) == 1 or not any(map(looks_numeric, self._preview[1][1:])):
            return None
        self.above_body += 1
        self._preview = self._preview[1:]
        return row

    def _cells(self, column: int) -> Iterator[str]:
        return (row[column] for row in self._preview)

    def _holds_text(self, column: int) -> bool:
        return not any(map(looks_numeric, self._cells(column))) and any(map(is_text, self._cells(column)))

    def _find_id_column(self) -> tuple[int, int | None]:
        """Return the column of ids, and that of the row numbers before it, if there is one."""
        keys = self.table.keys
        first = next(column for column, key in enumerate(keys) if key or any(self._cells(column)))
        ids = list(self._cells(first))
        if self.table.format or formats.is_id_name(keys[first]) or any(map(is_text, ids)):
            return first, None
        others = [c for c in range(first + 1, len(keys)) if self._holds_text(c)]
        named = [c for c in range(first + 1, len(keys)) if formats.is_id_name(keys[c])]
        row_numbers = counts_up(ids)
        # R keeps the old row numbers of a subset, so before a column of sample ids they need not be in order.
        row_numbers |= not keys[first] and any(formats.SAMPLE_ID_NAME.fullmatch(keys[c]) for c in named)
        if (named or others) and (keys[first] or row_numbers):
            return (named or others)[0], first if row_numbers else None
        heads_a_sample = formats.SAMPLE_ID.fullmatch(self.table.header[first])
        if heads_a_sample or (keys[first] and not all(map(str.isdecimal, filter(None, ids)))):
            raise InputError(
                f"{self.name} has no column of ids: it starts with {name_some(ids, 3)}. Tables are matched by "
                "id, so put the ids in the first column."
            )
        return first, None

    def _find_value_columns(self, row_numbers: int | None) -> list[int]:
        table = self.table
        values: list[int] = []
        annotations: list[int] = []
        outcomes = survival_columns(table.header)
        for column, (name, key) in enumerate(zip(table.header, table.keys, strict=True)):
            if column in (self._id, row_numbers) or not (name or any(self._cells(column))):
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
        every_cell = (row[column] for row in self._preview for column in self.columns.numbers)
        cells = list(islice(every_cell, _CELLS_INSPECTED))
        notation = Notation.shown_by(cells) or Notation.usual(cells, self.table.grid.delimiter, self.name)
        if notation.decimal == ",":
            self.notes.append("read commas as decimal marks")
        return notation


def _no_rows(table: Table) -> str:
    if not (table.format and table.format.sample_lines):
        return f"{table.name} has a header but no rows. Export or download it again."
    links = [row[1] for row in table.grid.head if row[0] == "!Series_supplementary_file"]
    files = f" ({name_some(link.rpartition('/')[2] for link in links)})" if links else ""
    return (
        f"{table.name} is a GEO series matrix with an empty table, as is usual for sequencing series. Read the "
        f"values from the series' supplementary files{files}; this file can serve as the clinical table."
    )
