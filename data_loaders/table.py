"""Where the table lies in a file: its header, its body, and what is written above it."""

import re
import statistics
from functools import cached_property
from pathlib import Path

import pandas as pd

from omicsbnp.data_loaders.files import FilePath, open_grid
from omicsbnp.data_loaders.formats import column_key, format_by_corner, format_by_first_cell, is_id_name
from omicsbnp.data_loaders.grid import NotATable, Row, clean_row, is_comment, is_remark
from omicsbnp.data_loaders.notation import is_text, looks_numeric
from omicsbnp.errors import InputError, counted

MAX_TEXT_CELLS = 50_000_000
_MOST_TITLE_ROWS = 10


class Table:
    """A file's table, found from its first rows. Matrices and clinical tables both start here.

    Attributes:
        header: A name per column; blank where the file gives none.
        preview: The first rows of the body, as wide as the header.
        format: The portal's format, if one is recognised.
        declared_shape: The rows and samples that a GCT file says it has.
        annotation_columns: How many columns after the id a GCT file says are annotations.
        above_body: The position in the grid's head of the last row above the body.
    """

    def __init__(self, path: FilePath, sheet: str | None = None) -> None:
        self.grid = open_grid(Path(path).expanduser(), sheet)
        self.name = self.grid.name
        self.notes: list[str] = []
        self.declared_shape: tuple[int, int] | None = None
        self.annotation_columns = 0
        self.format = format_by_first_cell(self.grid.head[0][0])
        if self.format and self.format.declares_size:
            self._header_row, self.above_body = 2, 2 + self._read_declared_sizes()
        else:
            self._header_row = self.above_body = self._find_header()
        head = self.grid.head
        body = [row for row in head[self.above_body + 1 :] if not is_remark(row)]
        header = head[self._header_row]
        if body and statistics.mode(map(len, body)) == len(header) + 1 and any(row[-1] for row in body):
            header = ["", *header]  # R's write.table names no id column
        self.header = [header[0].lstrip("# "), *header[1:]]
        width = len(header)
        self.preview = [row if len(row) == width else (row + [""] * width)[:width] for row in body]
        self.format = self.format or format_by_corner(self.header[0])

    def column(self, position: int) -> list[str]:
        """Return one column of the preview."""
        return [row[position] for row in self.preview]

    @cached_property
    def keys(self) -> list[str]:
        """The header, as `column_key` spells it."""
        return [column_key(name) for name in self.header]

    def body(self) -> list[Row]:
        """Return every row of the body, cleaned."""
        if self.grid.estimated_rows * len(self.header) > MAX_TEXT_CELLS:
            raise InputError(
                f"{self.name} has over {MAX_TEXT_CELLS:,} cells, too many for a clinical table or a probe "
                "map. Save only the columns that you need."
            )
        rows = (row for chunk in self.grid.chunks(self.above_body) for row in self.grid.rows(chunk))
        return [clean_row(row) for row in rows if not is_remark(row)]

    def wrong_width(self, row: Row) -> InputError:
        """Word the error for a row that does not fit the header."""
        return InputError(
            f"{self.name}: row {row[0][:40]!r} has {counted(len(row), 'cell')}, and the header has "
            f"{len(self.header):,}. The file may be cut short, or the row may have a stray or missing separator."
        )

    def sample_annotations(self) -> pd.DataFrame | None:
        """Return what a GEO or GCT 1.3 file says about its samples, with their ids in the first column."""
        first = 1 + self.annotation_columns
        described: dict[str, dict[int, str]] = {}
        for row in self.grid.head[self._header_row + 1 : self.above_body + 1] if self.declared_shape else []:
            described[row[0]] = dict(enumerate(row[first:]))
        prefix = self.format.sample_lines if self.format else ""
        for key, *cells in self.grid.head[: self._header_row] if prefix else []:
            if match := re.fullmatch(rf"{prefix}(title|source_name|characteristics)(_ch1|(_ch\d))?", key):
                for sample, cell in enumerate(cells):
                    # The same line may hold different characteristics for different samples.
                    name, colon, value = cell.partition(":")
                    if match[1] != "characteristics" or not colon:
                        name, value = match[1], cell
                    if cell:
                        described.setdefault(name.strip() + (match[3] or ""), {})[sample] = value.strip()
        if not described:
            return None
        ids = {"sample": dict(enumerate(filter(None, self.header[first:])))}
        others = {name: values for name, values in described.items() if name != "sample"}
        return pd.DataFrame(ids | others).dropna(subset="sample").fillna("").astype(object)

    def _read_declared_sizes(self) -> int:
        """Read a GCT file's second line, and return its number of annotation rows."""
        head = self.grid.head
        sizes = [cell for cell in head[1] if cell] if len(head) > 2 else []
        if len(sizes) not in (2, 4) or not all(size.isdecimal() for size in sizes):
            raise InputError(f"{self.name} starts as a GCT file, but its second line does not give its size.")
        rows, samples, self.annotation_columns, annotation_rows = [*map(int, sizes), 1, 0][:4]
        self.declared_shape = rows, samples
        self.grid.read_head(skipped=3 + annotation_rows)
        if len(self.grid.head) < 3 + annotation_rows:
            raise InputError(f"{self.name} ends within its {annotation_rows} declared annotation rows.")
        return annotation_rows

    def _find_header(self) -> int:
        head = self.grid.head
        rows = [position for position, row in enumerate(head) if not is_comment(row)]
        filled = [len(row) - row[1:].count("") for row in head]
        typical = statistics.median_low([filled[position] for position in rows[len(rows) // 2 :]] or [0])

        def is_all_words(position: int) -> bool:
            return all(is_text(cell) for cell in head[position] if cell)

        def names_ids(position: int) -> bool:
            return filled[position] > 1 and is_id_name(head[position][0]) and is_all_words(position)

        def is_wide_enough(position: int) -> bool:
            return filled[position] >= max(2, typical - 1) or len(head[position]) == typical - 1

        candidates = [position for position in rows if is_wide_enough(position) or names_ids(position)]
        if not candidates or max(filled[position] for position in rows) < 2:
            raise NotATable(f"{self.name} holds no table. It needs a header row and at least two columns.")
        header = candidates[0]
        # Export details and group names are less filled than the header, which is the last row without numbers.
        has_numbers = any(looks_numeric(cell) for position in candidates[-3:] for cell in head[position][1:])
        for position in candidates[1:_MOST_TITLE_ROWS]:
            if is_all_words(position):
                if filled[position] > filled[header] and (has_numbers or names_ids(position)):
                    header = position
            elif filled[position] >= typical:
                break
        if header and head[header - 1][0].startswith("#") and _heads(head[header - 1], head[header]):
            header -= 1
        if titles := [position for position in rows if position < header]:
            first = " ".join(head[titles[0]]).strip()[:40]
            self.notes.append(f"passed over {counted(len(titles), 'row')} above the header ({first!r})")
        return header


def _heads(comment: Row, row: Row) -> bool:
    """Tell whether a comment is the header of the row below it."""
    if len(comment) != len(row) or not all(map(is_text, comment[1:])) or is_id_name(row[0]):
        return False
    return is_id_name(comment[0]) or any(map(looks_numeric, row[1:]))
