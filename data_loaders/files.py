"""The kinds of file, told by their extensions."""

import os
from pathlib import Path
from typing import TypeAlias

from omicsbnp.data_loaders.delimited import DelimitedGrid
from omicsbnp.data_loaders.grid import Grid
from omicsbnp.data_loaders.parquet import ParquetGrid
from omicsbnp.data_loaders.workbook import open_sheet
from omicsbnp.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".xz": "xz", ".zip": "zip"}
_WORKBOOKS = (".xlsx", ".xlsm")
_PARQUET = (".parquet", ".pq")
SCVERSE = (".h5ad", ".h5mu")
TABLES = (".csv", ".tsv", ".tab", ".gct", *_WORKBOOKS, *_PARQUET, *SCVERSE)
PERHAPS_TABLES = (".txt", ".dat", ".data", ".xena")
UNREADABLE = {
    **dict.fromkeys((".xls", ".ods", ".numbers"), "Save it as .xlsx or CSV."),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar"), "Unpack it, and read the folder."),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "Export it from R with write.csv."),
}


def table_suffix(path: Path) -> str:
    """Return the file's extension in lower case, looking past any compression."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def stem(path: Path) -> str:
    """Return a file's name without the extensions of compression and format."""
    name = path.stem if path.suffix.lower() in COMPRESSIONS else path.name
    return Path(name).stem if table_suffix(path) in (*TABLES, *PERHAPS_TABLES) else name


def open_grid(path: Path, sheet: str | None = None) -> Grid:
    """Open a file as the kind that its extension names; any other extension is text."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the path.")
    suffix = table_suffix(path)
    if suffix in UNREADABLE:
        raise InputError(f"{path.name} is a {suffix} file, which cannot be read. {UNREADABLE[suffix]}")
    if suffix in _WORKBOOKS:
        return open_sheet(path, sheet)
    if suffix in _PARQUET:
        return ParquetGrid(path)
    compression = COMPRESSIONS.get(path.suffix.lower(), "")
    return DelimitedGrid(path.name, lambda: path.open("rb"), compression=compression)
