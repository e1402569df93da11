"""Which files are platforms, which are clinical tables, and which are neither."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from omicsbnp.data_loaders import formats
from omicsbnp.data_loaders.files import (
    COMPRESSIONS,
    PERHAPS_TABLES,
    SCVERSE,
    TABLES,
    UNREADABLE,
    FilePath,
    stem,
    table_suffix,
)
from omicsbnp.data_loaders.grid import NotATable
from omicsbnp.data_loaders.notation import is_text, looks_numeric
from omicsbnp.data_loaders.survival_names import find_overall
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import InputError, as_list, name_some

Source: TypeAlias = FilePath | Iterable[FilePath] | Mapping[str, FilePath | pd.DataFrame | Iterable[FilePath]]
TableOpener: TypeAlias = Callable[[Path, str], Table]

_NEVER_TABLES = re.compile(
    r"\.(md|rst|html?|ipynb|ya?ml|toml|json|xml|nc|h5|np[yz]|pkl|pdf|png|jpe?g|svg|docx?|pptx?|py|r|rmd|sh|"
    r"log|bib|seg|maf|vcf|bed|gmt|cls|cel|idat|bam|fastq|gtf|soft|bak|tmp|part|db|ini)"
)
# Patterns for a file's stem, as `column_key` spells it.
_CLINICAL = re.compile(
    r"(.*_)?(clin(ical(matrix|data)?)?|survival|pheno(types?|data)?|pdata|coldata|meta_?data|"
    r"(sample|patient)_?(info|sheet|annotations?))(_.*)?|patients|covariates|demographics|outcomes?"
)
_PAPERWORK = re.compile(r"(.*_)?(readme|licen[cs]e|changelog|manifest|md5sums?)(_.*)?")
_TEXT_PAPERWORK = re.compile(r"notes?|source|citation|(meta|cases)_(?!data$).*")
_NOT_OMICS = re.compile(r"data_(timeline|resource|gene_panel|genetic_ancestry|sv|fusions|mutations)(_.*)?")
# And for a stem or a column of a narrow table.
_RESULTS = re.compile(
    r"(.*_)?(labels?|clusters?|subtypes?|assignments?|confidence|correspondence|diagnostics|biomarkers)(_.*)?"
)
_NARROW = 30  # columns; a wider table is a matrix, whatever some of its names suggest
_COLUMNS_INSPECTED, _CELLS_INSPECTED = 2000, 10_000
_TABLES_KEPT = 16  # each holds its first chunk


@dataclass(frozen=True)
class DataFile:
    """A file, and what `read_cohort` takes it for.

    Attributes:
        path: Where it is.
        name: The name of its platform, which is also its key in options that are given by name.
        role: "platform", "clinical" or "skipped".
        reason: Why it is skipped, or why its rows are taken as they are.
        orientation: A platform's "samples_in_rows" or "features_in_rows"; None if it cannot be told.
        columns: A clinical table's columns.
        time: Its column of survival times, if one is recognised.
        event: Its column of events, likewise.
    """

    path: Path
    name: str
    role: str
    reason: str = ""
    orientation: str | None = None
    columns: tuple[str, ...] = ()
    time: str | None = None
    event: str | None = None


def list_files(source: Source, *, sheet: str | Mapping[str, str] | None = None) -> list[DataFile]:
    """Say which files `read_cohort` reads as what, from their names and first rows.

    `survey_files` adds orientations and survival columns.

    Args:
        source: As for `read_cohort`.
        sheet: The sheet of Excel files, or a dict of them by name.
    """
    return sort_files(source, table_opener(sheet))


def sort_files(source: Source, open_table: TableOpener) -> list[DataFile]:
    """Do the work of `list_files`, for a caller that goes on to read the tables."""
    if isinstance(source, Mapping):
        return [
            DataFile(Path(path).expanduser(), str(name), "clinical" if is_clinical_name(name) else "platform")
            for name, paths in source.items()
            if not isinstance(paths, pd.DataFrame)
            for path in _checked_paths(paths)
        ]
    paths = [Path(path).expanduser() for path in _checked_paths(source)]
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no file or folder {name_some(absent)}. Check the path.")
    files = []
    for path in paths:
        if path.is_dir():
            entries = [entry for entry in sorted(path.iterdir()) if not entry.name.startswith((".", "~$"))]
            files += [_classify(entry, entries, open_table) for entry in entries]
        else:
            files.append(_named_file(path, open_table))
    names = Counter(file.name for file in files if file.role == "platform")
    if twins := [file.path.name for file in files if file.role == "platform" and names[file.name] > 1]:
        raise InputError(f"The files {name_some(twins)} would give platforms one name. Remove or rename one.")
    return files


def is_clinical_name(name: object) -> bool:
    """Tell whether a file's stem or a key names a clinical table."""
    return bool(_CLINICAL.fullmatch(formats.column_key(str(name))))


def for_name(option: Any, name: str) -> Any:
    """Return an option that is given for all files, or in a dict by name."""
    return option.get(name) if isinstance(option, Mapping) else option


def table_opener(sheet: str | Mapping[str, str] | None) -> TableOpener:
    """Return a function that opens each file once, on the sheet that is given for all files or for its name."""
    return lru_cache(_TABLES_KEPT)(lambda path, name: Table(path, for_name(sheet, name)))


def _checked_paths(paths: object) -> list:
    listed = as_list(paths)
    are_paths = all(isinstance(path, str | os.PathLike) for path in listed)
    if paths is None or isinstance(paths, pd.DataFrame) or not are_paths:
        raise InputError(
            f'Expected a folder, files, or a dict such as {{"expression": path}}, not {type(paths).__name__}.'
        )
    return listed


def _named_file(path: Path, open_table: TableOpener) -> DataFile:
    """A file that the user listed is never skipped."""
    name = stem(path)
    is_clinical = table_suffix(path) not in SCVERSE and (
        is_clinical_name(name) or _holds_patients(open_table(path, name))
    )
    return DataFile(path, name, "clinical" if is_clinical else "platform")


def _classify(path: Path, siblings: list[Path], open_table: TableOpener) -> DataFile:
    name, suffix = stem(path), table_suffix(path)
    if reason := _reason_from_name(path, siblings):
        return DataFile(path, name, "skipped", reason)
    if suffix in SCVERSE or is_clinical_name(name):
        return _named_file(path, open_table)
    try:
        table = open_table(path, name)
    except InputError as error:
        # What may be a platform and cannot be read must not go missing from the cohort.
        may_be_text = suffix in PERHAPS_TABLES or path.suffix.lower() in COMPRESSIONS
        if (suffix in TABLES or may_be_text) and not isinstance(error, NotATable):
            raise
        return DataFile(path, name, "skipped", "not a table")
    if any(map(formats.LONG_TABLE_NAME.fullmatch, table.keys)):
        return DataFile(path, name, "skipped", "a list of variants, segments or events, not a matrix")
    if _holds_patients(table):
        return DataFile(path, name, "clinical")
    is_declared = (table.format and table.format.first_cell) or (suffix in TABLES and not table.preview)
    reason = "" if is_declared else _reason_from_content(table, name)
    return DataFile(path, name, "skipped" if reason else "platform", reason)


def _holds_patients(table: Table) -> bool:
    if table.format and table.format.sample_lines:
        return not table.preview
    has_traits = len(table.header) <= _NARROW and bool(formats.PATIENT_TRAITS.intersection(table.keys[1:]))
    has_survival = find_overall(table.header[:_COLUMNS_INSPECTED]).is_complete
    return has_traits or (has_survival and not _is_mostly_measurements(table))


def _is_mostly_measurements(table: Table) -> bool:
    """Tell a matrix with survival columns from a wide clinical table, which holds words and a few codes."""
    columns = [set(table.column(c)) for c in range(1, min(len(table.header), _COLUMNS_INSPECTED))]
    measured = sum(2 * len(cells) > len(table.preview) and not any(map(is_text, cells)) for cells in columns)
    return measured > max(_NARROW, 0.75 * len(columns))


def _reason_from_name(path: Path, siblings: list[Path]) -> str:
    key, suffix = formats.column_key(stem(path)), table_suffix(path)
    if not path.is_file():
        return "a folder" if path.is_dir() else "not a file"
    if suffix not in TABLES and not path.stat().st_size:
        return "empty"
    if suffix in UNREADABLE:
        return f"a {suffix} file. {UNREADABLE[suffix].rstrip('.')}"
    is_paperwork = _PAPERWORK.fullmatch(key) or (suffix not in TABLES and _TEXT_PAPERWORK.fullmatch(key))
    if is_paperwork or _NEVER_TABLES.fullmatch(suffix):
        return "not a data table"
    if key == "labels" and path.with_name("report.html") in siblings:
        return "part of a report"
    if _NOT_OMICS.fullmatch(key):
        return "not an omics matrix"
    original = re.sub("_(median_)?(all_sample_)?zscores.*", "", key)
    others = {formats.column_key(stem(sibling)) for sibling in siblings if sibling != path}
    if original != key and {original, f"{original}_median"} & others:
        return "z-scores of another file"
    return ""


def _reason_from_content(table: Table, name: str) -> str:
    keys = table.keys[:_COLUMNS_INSPECTED]
    columns = [c for c, key in enumerate(keys) if c and not formats.ANNOTATION_NAME.fullmatch(key)]
    cells = [row[column] for row in table.preview[: _CELLS_INSPECTED // len(keys)] for column in columns]
    others = [cell for cell in cells if not looks_numeric(cell)]
    if not cells or sum(map(is_text, others)) > len(cells) - len(others):
        return "not a table of numbers"
    named_like_results = any(map(_RESULTS.fullmatch, [formats.column_key(name), *keys[1:]]))
    if len(keys) <= _NARROW and (named_like_results or "unassigned" in cells):
        return "labels or other results"
    if len(table.preview) > 2 and table.column(0) == table.header[1 : len(table.preview) + 1]:
        return "a table of samples × samples"
    return ""
