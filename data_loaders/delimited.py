"""Delimited text, compressed or not, as a grid."""

import csv
import io
import lzma
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv

from omicsbnp.data_loaders.grid import (
    FEWEST_HEAD_ROWS,
    HEAD_BYTES,
    HEAD_ROWS,
    Columns,
    Grid,
    NotATable,
    Parsed,
    Row,
    clean_row,
    is_comment,
    reading,
)
from omicsbnp.data_loaders.notation import MISSING
from omicsbnp.errors import InputError

CHUNK_BYTES = 8 * 2**20
WIDE = 4000  # columns; beyond this, Arrow's cost per column outweighs its speed per cell
_GEO_END_MARK = b"!series_matrix_table_end\n"
_DELIMITERS = "\t;,| "  # in order of preference


class DelimitedGrid(Grid):
    """Text whose chunks are whole lines. The first chunk is kept, so that a small file is read only once.

    Args:
        name: The file's name.
        open_stored: Opens its bytes as they are stored.
        compression: "zip", "xz", or Arrow's name for it.
        delimiter: By default, the one that the head shows.
    """

    def __init__(
        self, name: str, open_stored: Callable[[], IO[bytes]], *, compression: str = "", delimiter: str = ""
    ) -> None:
        self.name, self.delimiter = name, delimiter
        self._open_stored, self._compression = open_stored, compression
        self.read_head()

    def read_head(self, skipped: int = 0) -> None:
        """Fill the head, which then reaches past this many lines."""
        with reading(self.name), self._open_stored() as stored, self._unpacked(stored) as stream:
            self._first, rows = b"", 0
            # GEO's descriptions, or a few very long rows, can fill more than a chunk.
            while rows < skipped + FEWEST_HEAD_ROWS and (chunk := _next_chunk(stream)):
                self._first += chunk
                rows = self._first.count(b"\n") - self._first.count(b"\n!")
            self._has_more = bool(stream.read(1))
            share = stored.tell() / stored.seek(0, io.SEEK_END) if self._has_more else 1
            self.estimated_rows = round(rows / share)
            lines = _leading_lines(self._first, skipped)
            text = self._decode(b"".join(lines))
            self.delimiter = self.delimiter or _choose_delimiter(text)
            self.head, self._row_ends = [], []
            reader = self._reader(text)
            for row in filter(any, map(clean_row, reader)):
                self.head.append(row)
                self._row_ends.append(sum(map(len, lines[: reader.line_num])))
        if not self.head:
            raise InputError(f"{self.name} is empty. Export or download it again.")

    def chunks(self, after: int) -> Iterator[bytes]:
        """Yield the rest of the file below a row of the head."""
        yield self._first[self._row_ends[after] :]
        if self._has_more:
            with reading(self.name), self._open_stored() as stored, self._unpacked(stored) as stream:
                stream.read(len(self._first))
                while chunk := _next_chunk(stream):
                    yield chunk

    def rows(self, chunk: bytes) -> list[Row]:
        """Split a chunk into its rows that are not empty."""
        with reading(self.name):
            rows = [row for row in self._reader(self._decode(chunk)) if any(map(str.strip, row))]
        for row in rows:
            if "\n" in "".join(row):
                self._refuse_open_quote(row)
        return rows

    def parse(self, chunk: bytes, columns: Columns, decimal: str) -> Parsed | None:
        """Parse a tidy chunk with Arrow. Return None if it needs the care of `rows`."""
        chunk = chunk.removesuffix(_GEO_END_MARK)
        try:
            if columns.width > WIDE:
                return self._parse_wide(chunk, columns, decimal)
            table = self._arrow_table(chunk, columns, decimal)
        except pa.ArrowInvalid:
            return None
        ids, numbers = range(len(columns.ids)), range(len(columns.ids), table.num_columns)
        return Parsed.of(table.select(ids), table.select(numbers)) if len(table) else None

    def _parse_wide(self, chunk: bytes, columns: Columns, decimal: str) -> Parsed | None:
        """Give Arrow all the numbers as one column, if the rows hold nothing else after their labels."""
        start, count, mark = columns.numbers[0], len(columns.numbers), self.delimiter.encode()
        lines = chunk.splitlines()
        if start + count != columns.width or max(columns.ids) > start:
            return None
        if any(line.count(mark) != columns.width - 1 for line in lines):
            return None
        rows = [line.split(mark, start) for line in lines]
        labels = b"".join(mark.join(row[:start]) + b"\n" for row in rows)
        cells = b"".join(row[start] + b"\n" for row in rows).replace(mark, b"\n")
        ids = self._arrow_table(labels, Columns(start, columns.ids, []), decimal)
        numbers = self._arrow_table(cells, Columns(1, [], [0]), decimal)
        if (len(ids), len(numbers)) != (len(rows), len(rows) * count):
            return None
        return Parsed([each.to_pylist() for each in ids.columns], numbers[0].to_numpy().reshape(-1, count))

    def _arrow_table(self, text: bytes, columns: Columns, decimal: str) -> pa.Table:
        types = {str(c): pa.string() for c in columns.ids} | {str(c): pa.float64() for c in columns.numbers}
        return pa.csv.read_csv(
            pa.BufferReader(text),
            pa.csv.ReadOptions(
                column_names=list(map(str, range(columns.width))), use_threads=False, block_size=len(text) + 1
            ),
            # In a single column, empty lines are missing cells.
            pa.csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=columns.width > 1),
            pa.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=MISSING, decimal_point=decimal
            ),
        )

    def _refuse_open_quote(self, row: Row) -> None:
        """Refuse a cell that has swallowed whole rows."""
        separators = max(2, *map(len, self.head)) - 1
        for cell in row:
            if any(line.count(self.delimiter) >= separators for line in cell.split("\n")[1:]):
                raise InputError(
                    f"{self.name} has a quotation mark that is never closed, in row {row[0][:40]!r}. "
                    "Close or remove it."
                )

    def _reader(self, text: str) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=self.delimiter, skipinitialspace=True)

    def _decode(self, chunk: bytes) -> str:
        try:
            return chunk.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{self.name} is not UTF-8 text, near {chunk[max(0, error.start - 15) : error.end + 15]!r}. "
                'Save it with the encoding UTF-8 (in Excel, as "CSV UTF-8").'
            ) from None

    def _unpacked(self, stored: IO[bytes]) -> IO[bytes]:
        if self._compression == "zip":
            archive = zipfile.ZipFile(stored)
            members = [name for name in archive.namelist() if not re.search(r"^__MACOSX|/$", name)]
            if len(members) != 1:
                raise NotATable(f"{self.name} is an archive of several files. Unpack it first.")
            return archive.open(members[0])
        if self._compression == "xz":
            return lzma.open(stored)
        if self._compression:
            return io.BufferedReader(pa.CompressedInputStream(stored, self._compression))
        return stored


def _next_chunk(stream: IO[bytes]) -> bytes:
    return stream.read(CHUNK_BYTES) + stream.readline()


def _leading_lines(chunk: bytes, skipped: int) -> list[bytes]:
    lines, count, size, quotes = [], -skipped, 0, 0
    for line in chunk.splitlines(keepends=True):
        lines.append(line)
        quotes += line.count(b'"')
        if not line.startswith((b"#", b"!")):
            count, size = count + 1, size + len(line) * (count >= 0)
        enough = count >= HEAD_ROWS or (count >= FEWEST_HEAD_ROWS and size >= HEAD_BYTES)
        if enough and (quotes % 2 == 0 or count >= 2 * HEAD_ROWS):
            break
    return lines


def _choose_delimiter(text: str) -> str:
    """Return the delimiter that splits the most lines into equally many cells."""
    unquoted = re.sub(r'"[^"]*"', "x", text)
    lines = [line for line in unquoted.splitlines() if line.strip() and not is_comment([line])]
    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"

    def regularity(delimiter: str) -> int:
        counts = [len(line.split()) - 1 if delimiter == " " else line.count(delimiter) for line in lines]
        usual, frequency = max(Counter(filter(None, counts)).items(), key=lambda c: c[1], default=(0, 0))
        return frequency + (usual > 1 and counts[0] == usual - 1)  # R leaves its header one cell short

    best = max(_DELIMITERS, key=regularity)
    # Spaces can be regular by chance, so they give way to a delimiter that the header shares with most rows.
    rivals = [mark for mark in ";," if all(mark in line for line in lines)]
    return max(rivals, key=regularity) if best == " " and rivals else best
