"""A Parquet file, as a grid."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from omicsbnp.data_loaders.grid import (
    FEWEST_HEAD_ROWS,
    HEAD_BYTES,
    HEAD_ROWS,
    Columns,
    Grid,
    Parsed,
    Row,
    clean_row,
    reading,
)

WHOLE_CELLS, CHUNK_CELLS = 25_000_000, 2**20  # a table within the first is one chunk


class ParquetGrid(Grid):
    """Column names as the header row, with the index that pandas stored in front. The first chunk is kept."""

    decimal = "."

    def __init__(self, path: Path) -> None:
        self._path, self.name = path, path.name
        with reading(self.name), self._open() as file:
            self.estimated_rows, schema = file.metadata.num_rows, file.schema_arrow
            stored_index = (schema.pandas_metadata or {}).get("index_columns", [])
            index = [name for name in stored_index if isinstance(name, str)]
            # Evenly spaced numbers, as patients' often are, are stored as a rule and not as a column.
            self._ranges = [each for each in stored_index if isinstance(each, dict) and each["name"]]
            self._names = [*index, *(name for name in schema.names if name not in index)]
            self._first = next(self._batches(file), None) or self._with_ids(schema.empty_table(), 0)
        self.read_head()

    def read_head(self, skipped: int = 0) -> None:
        """Fill the head, which then reaches past this many rows."""
        header = clean_row(
            ["" if name.startswith("__index_level_") else name for name in self._first.column_names]
        )
        count = min(HEAD_ROWS, max(FEWEST_HEAD_ROWS, HEAD_BYTES // (8 * len(header))))
        self.head = [header, *self.rows(self._first.slice(0, skipped + count))]

    def chunks(self, after: int) -> Iterator[pa.Table]:
        """Yield the rest of the file below a row of the head."""
        yield self._first.slice(after)
        if len(self._first) < self.estimated_rows:
            with reading(self.name), self._open() as file:
                yield from islice(self._batches(file), 1, None)

    def rows(self, chunk: pa.Table) -> list[Row]:
        """Return a chunk's rows that are not empty, as text."""
        columns = [["" if value is None else str(value) for value in c.to_pylist()] for c in chunk.columns]
        return [list(row) for row in zip(*columns, strict=True) if any(row)]

    def parse(self, chunk: pa.Table, columns: Columns, decimal: str) -> Parsed | None:
        """Cast the columns. Return None if some need the care of `rows`."""
        try:
            ids = _cast(chunk.select(columns.ids), pa.string())
            return Parsed.of(ids, _cast(chunk.select(columns.numbers), pa.float64()))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None

    def _open(self) -> pa.parquet.ParquetFile:
        return pa.parquet.ParquetFile(self._path, pre_buffer=False, buffer_size=2**16)

    def _batches(self, file: pa.parquet.ParquetFile) -> Iterator[pa.Table]:
        width = len(self._names)
        cells = WHOLE_CELLS if self.estimated_rows * width <= WHOLE_CELLS else CHUNK_CELLS
        first_row = 0
        for batch in file.iter_batches(max(HEAD_ROWS, cells // width)):
            yield self._with_ids(pa.Table.from_batches([batch]), first_row)
            first_row += len(batch)

    def _with_ids(self, table: pa.Table, first_row: int) -> pa.Table:
        table = table.select(self._names)
        for rule in self._ranges:
            ids = rule["start"] + rule["step"] * np.arange(first_row, first_row + len(table))
            table = table.add_column(0, str(rule["name"]), pa.array(ids))
        return table


def _cast(table: pa.Table, kind: pa.DataType) -> pa.Table:
    if all(each == kind for each in table.schema.types):
        return table
    return table.cast(pa.schema([(name, kind) for name in table.column_names]))
