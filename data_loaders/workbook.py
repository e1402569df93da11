"""A sheet of an Excel workbook, as a grid."""

import csv
import io
import re
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from omicsbnp.data_loaders.delimited import DelimitedGrid
from omicsbnp.data_loaders.grid import Grid, Row, reading
from omicsbnp.errors import InputError, name_some

MAX_WORKBOOK_BYTES = 100 * 10**6


def open_sheet(path: Path, sheet: str | None) -> Grid:
    """Open a sheet, by default the only one with a table, as tab-separated text."""
    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise InputError(f"{path.name} is over {MAX_WORKBOOK_BYTES // 10**6} MB. Save it as CSV.")
    with reading(path.name):
        text = _sheet_text(path.read_bytes(), path.name, sheet)
    return DelimitedGrid(path.name, partial(io.BytesIO, text), delimiter="\t")


@lru_cache(maxsize=4)  # workbooks are slow to parse, and the loader reads them again after each correction
def _sheet_text(workbook: bytes, name: str, sheet: str | None) -> bytes:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True)
    if sheet is not None and sheet not in book.sheetnames:
        raise InputError(f"{name} has no sheet {sheet!r}, only {name_some(book.sheetnames, 12)}.")
    sheets = {page.title: _sheet_rows(page) for page in (book.worksheets if sheet is None else [book[sheet]])}
    tables = [title for title, rows in sheets.items() if sum(sum(map(bool, row)) > 1 for row in rows) > 2]
    if len(tables) > 1:
        raise InputError(f"{name} has tables on the sheets {name_some(tables, 12)}. Choose one with sheet=.")
    rows = sheets[(tables or list(sheets))[0]]
    width, text = max(map(len, rows), default=0), io.StringIO()
    csv.writer(text, delimiter="\t").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().encode()


def _sheet_rows(page: Any) -> list[Row]:
    def shown(cell: Any) -> str:
        if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
            return str(cell.value).zfill(len(cell.number_format))  # the id 007, stored as the number 7
        return "" if cell.value is None else str(cell.value).removesuffix(" 00:00:00")

    page.reset_dimensions()  # some writers declare too small a range
    return [[shown(cell) for cell in row] for row in page.iter_rows()]
