"""What every kind of file is to the readers: rows of text cells, a chunk at a time."""

import csv
import lzma
import re
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from omicsbnp.errors import InputError

Row = list[str]

HEAD_ROWS, FEWEST_HEAD_ROWS, HEAD_BYTES = 300, 6, 2**20
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\u200b\ufeff]")
_DAMAGE = (OSError, EOFError, KeyError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


class NotATable(InputError):
    """The file holds something other than a table, such as prose."""


class Columns(NamedTuple):
    """The positions of the columns that hold ids and numbers, among `width` columns."""

    width: int
    ids: list[int]
    numbers: list[int]


class Parsed(NamedTuple):
    """A chunk's id columns, and its rows × numbers."""

    ids: list[list[str]]
    numbers: np.ndarray

    @classmethod
    def of(cls, ids: pa.Table, numbers: pa.Table) -> "Parsed":
        """Take Arrow's columns of text and of doubles."""
        [batch] = numbers.combine_chunks().to_batches()
        values = batch.to_tensor(null_to_nan=True).to_numpy()
        return cls([column.fill_null("").to_pylist() for column in ids.columns], values)


class Grid(ABC):
    """An open file.

    Attributes:
        name: The file's name.
        head: The first rows that are not empty, cleaned: enough to see how the table is laid out.
        estimated_rows: The number of rows, extrapolated from the first chunk.
        delimiter: What separates the cells of a text.
        decimal: The decimal mark, where the file's type fixes it.
    """

    name: str
    head: list[Row]
    estimated_rows: int
    delimiter = ""
    decimal: str | None = None

    @abstractmethod
    def read_head(self, skipped: int = 0) -> None:
        """Fill the head, which then reaches past this many lines."""

    @abstractmethod
    def chunks(self, after: int) -> Iterator[Any]:
        """Yield the rest of the file below a row of the head, in chunks for `rows` and `parse`."""

    @abstractmethod
    def rows(self, chunk: Any) -> list[Row]:
        """Split a chunk into its rows that are not empty."""

    @abstractmethod
    def parse(self, chunk: Any, columns: Columns, decimal: str) -> Parsed | None:
        """Parse a tidy chunk at speed. Return None if it needs the care of `rows`."""


def clean(cell: str) -> str:
    """Return a label without stray spaces or invisible characters, and with one spelling of its accents."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def clean_row(cells: Row) -> Row:
    """Clean every cell. A row of numbers needs nothing, which one look at all of it shows."""
    text = "".join(cells)
    return cells if text.isascii() and text.isprintable() and " " not in text else list(map(clean, cells))


def is_comment(row: Row) -> bool:
    """Tell whether a row is marked as a remark or as metadata."""
    return row[0].startswith(("#", "!", "```"))


def is_remark(row: Row) -> bool:
    """Tell whether a row of the body is a comment or an end mark."""
    return is_comment(row) and not any(map(str.strip, row[1:]))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn what the libraries raise on a damaged file into an error that names it."""
    try:
        yield
    except csv.Error as error:
        raise InputError(f"{name} cannot be split into cells ({error}). Check its quotes.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{name} cannot be read ({error}). It may be damaged, cut short, or not what its "
            "extension says: download it again, or rename it."
        ) from None
