"""The readers: of a whole study, of one platform, and of one clinical table."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.data_loaders.clinical import Records
from omicsbnp.data_loaders.files import FilePath
from omicsbnp.data_loaders.folder import DataFile, Source
from omicsbnp.data_loaders.matrix import Matrix
from omicsbnp.data_loaders.orientation import orient, undecided
from omicsbnp.data_loaders.platforms import date_warning, excel_dates, load_platform
from omicsbnp.data_loaders.samples import DUPLICATE_POLICIES, checked_sample_type, resolve_duplicates
from omicsbnp.data_loaders.scverse import scverse_tables
from omicsbnp.data_loaders.study import ByName, Study
from omicsbnp.data_loaders.survival import SurvivalOptions, add_survival
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import check_choice


def read_cohort(
    source: Source,
    *,
    platforms: Collection[str] | None = None,
    orientation: ByName[str] = None,
    sample_type: str = "tumour",
    duplicates: str = "error",
    max_features: ByName[int] = None,
    features: ByName[Collection[str]] = None,
    measure: ByName[str] = None,
    decimal: ByName[str] = None,
    sheet: ByName[str] = None,
    id_column: str | None = None,
    survival: bool = True,
    time: str | None = None,
    event: str | None = None,
    event_codes: Mapping | None = None,
    time_unit: str | None = None,
    negative_times: str = "error",
) -> Cohort:
    """Read a study's files as a raw cohort, matched by sample id, with every decision in its `notes`.

    The other options are those of `read_clinical` and `read_platform`. The latter's take one value for all
    platforms, or a dict by platform name.

    Args:
        source: A folder, a file, or a list of files, each named by its stem; or a dict from names to files
            or to DataFrames of samples × features, in which "clinical" holds the clinical table or tables.
        platforms: Read only the platforms with these names.
        sample_type: Which TCGA samples to keep, one per patient: "tumour", "normal" or a code such as "06".
            "all" keeps every tissue as a sample of its own.

    Raises:
        InputError: A file cannot be read or can be read in more than one way, the tables share no ids, or their
            only ids are row numbers.
    """
    check_choice("duplicates", duplicates, DUPLICATE_POLICIES)
    sample_type = checked_sample_type(sample_type)
    options = SurvivalOptions(survival, time, event, event_codes, time_unit, negative_times)
    study = Study(source, platforms=platforms, measure=measure, decimal=decimal, sheet=sheet)
    tables = study.read_platforms(
        orientation,
        max_features=max_features,
        features=features,
        sample_type=sample_type,
        duplicates=duplicates,
    )
    return study.cohort(tables, options, id_column=id_column, sample_type=sample_type, duplicates=duplicates)


def read_platform(
    path: FilePath,
    *,
    orientation: str | None = None,
    duplicates: str = "error",
    max_features: int | None = None,
    features: Collection[str] | None = None,
    measure: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a matrix as samples × features, with every sample and its id as the file writes it.

    The decisions that were made are listed in the table's `attrs["notes"]`.

    Args:
        path: Delimited text, compressed or not, an Excel workbook or a Parquet file.
        orientation: "samples_in_rows" or "features_in_rows", if the file does not show it.
        duplicates: What becomes of samples or features that share an id: "error", "first", "mean" or "drop".
        max_features: Keep only this many of the most variable features, while reading. A matrix of more
            than 100 million values needs this or `features`.
        features: Keep only the features in this list, while reading.
        measure: Which of several measures per sample to read, such as "read_count".
        decimal: "." or ",", if the numbers do not show it. The other mark may then separate thousands.
        sheet: The sheet of a workbook that has several tables.

    Raises:
        InputError: The file cannot be read, or can be read in more than one way.
    """
    check_choice("duplicates", duplicates, DUPLICATE_POLICIES)
    matrix = Matrix(Table(path, sheet), measure=measure, decimal=decimal)
    verdict = orient({"": matrix}, [], {"": orientation}).get("")
    if verdict is None:
        raise undecided(matrix, [])
    table = load_platform(
        matrix, verdict, duplicates=duplicates, max_features=max_features, features=features
    )
    table = resolve_duplicates(table, duplicates, matrix.name, "sample", matrix.notes)
    if dates := excel_dates(table.columns):
        warnings.warn(f"{matrix.name}: {date_warning(dates).removeprefix('warning: ')}.", stacklevel=2)
    table.attrs["notes"] = [f"{note}." for note in matrix.notes]
    return table


def read_clinical(
    path: FilePath,
    *,
    id_column: str | None = None,
    survival: bool = True,
    time: str | None = None,
    event: str | None = None,
    event_codes: Mapping | None = None,
    time_unit: str | None = None,
    negative_times: str = "error",
    duplicates: str = "error",
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a clinical table, indexed by id, and add `time` and `event` (1 or 0) if it records survival.

    Other endpoints become pairs such as `pfi_time` and `pfi_event`. The table's `attrs` hold the "notes"
    and the "time_unit".

    Args:
        path: A table, or a GEO series matrix or GCT 1.3 file, whose sample annotations are read.
        id_column: The column of ids, if it is not found.
        survival: False leaves the survival columns as they are.
        time: The column of survival times, if it is not found or another is wanted.
        event: The column of events, likewise.
        event_codes: The meaning of unusual event codes, such as `{1: 0, 2: 1}`.
        time_unit: The unit that the file's times are in: "days", "weeks", "months" or "years".
        negative_times: "error", or "missing" to read them as not known.
        duplicates: What becomes of rows that share an id: "error", "first", "drop", or "mean", which keeps
            the cells on which they agree.
        decimal: "." or ",", if the numbers do not show it.
        sheet: The sheet of a workbook that has several tables.

    Raises:
        InputError: The file cannot be read, or its survival columns cannot be understood.
    """
    check_choice("duplicates", duplicates, DUPLICATE_POLICIES)
    options = SurvivalOptions(survival, time, event, event_codes, time_unit, negative_times)
    records = Records.from_table(Table(path, sheet), decimal)
    table, unit = add_survival(records.own_rows(id_column, duplicates), options, records.notes, records.name)
    table.attrs = {"notes": [f"{note}." for note in records.notes], "time_unit": unit}
    return table


def survey_files(source: Source, *, orientation: ByName[str] = None, **options: Any) -> list[DataFile]:
    """Say how `read_cohort` would read each file, without reading large ones to the end.

    An orientation or survival column that cannot be told is None here, for the caller to ask about.

    Args:
        source: As for `read_cohort`.
        orientation: Overrides, which may settle the other platforms too.
        **options: `platforms`, `measure`, `decimal` and `sheet`, as for `read_cohort`.
    """
    return Study(source, **options).survey(orientation)


def from_anndata(data: Any, *, name: str = "expression", layer: str | None = None, **options: Any) -> Cohort:
    """Make a raw cohort of AnnData, or of MuData with a platform per modality. `.obs` is the clinical table.

    Args:
        data: AnnData or MuData.
        name: The platform's name, for AnnData.
        layer: Read this layer in place of `.X`.
        **options: The options of `read_cohort` that concern samples and survival.
    """
    platforms, annotations, unit = scverse_tables(data, name, layer)
    clinical = {f"clinical {number + 1}": obs for number, obs in enumerate(annotations)}
    # One object keeps its tables in step, even if it only numbers its samples.
    tables = {key: table.rename_axis("sample") for key, table in (platforms | clinical).items()}
    return read_cohort(tables, **{"time_unit": unit, **options})
