"""Several tables as one cohort."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.data_loaders.clinical import Records
from omicsbnp.data_loaders.files import SCVERSE, table_suffix
from omicsbnp.data_loaders.folder import (
    DataFile,
    Source,
    for_name,
    is_clinical_name,
    sort_files,
    table_opener,
)
from omicsbnp.data_loaders.matching import matched_rows
from omicsbnp.data_loaders.matrix import Matrix
from omicsbnp.data_loaders.orientation import SAMPLES_IN_ROWS, Verdict, orient, undecided
from omicsbnp.data_loaders.platforms import load_platform
from omicsbnp.data_loaders.row_numbers import check_row_numbers
from omicsbnp.data_loaders.samples import align_barcodes
from omicsbnp.data_loaders.scverse import read_scverse, scverse_tables
from omicsbnp.data_loaders.survival import SurvivalOptions, add_survival
from omicsbnp.data_loaders.survival_names import find_overall, survival_columns
from omicsbnp.errors import InputError, as_list, check_choice, name_some

T = TypeVar("T")
ByName: TypeAlias = T | Mapping[str, T] | None


class Study:
    """A source's tables, opened but with their values not yet read. `read_cohort` documents the options."""

    def __init__(
        self,
        source: Source,
        *,
        platforms: Collection[str] | None = None,
        measure: ByName[str] = None,
        decimal: ByName[str] = None,
        sheet: ByName[str] = None,
    ) -> None:
        self._open = table_opener(sheet)
        self._files = sort_files(source, self._open)
        self._frames: dict[str, pd.DataFrame] = {}
        self._matrices: dict[str, Matrix] = {}
        self._records: list[Records] = []
        self._file_names: dict[str, str] = {}  # by platform
        self._time_unit: str | None = None
        self._notes: list[str] = []
        for name, frame in source.items() if isinstance(source, Mapping) else []:
            if isinstance(frame, pd.DataFrame):
                self._add_frame(str(name), frame, is_clinical_name(name))
        paths: dict[str, Path] = {}
        for file in self._files:
            if file.role == "skipped":
                continue
            if table_suffix(file.path) in SCVERSE:
                self._add_scverse(file)
            elif file.role == "clinical":
                table = self._open(file.path, file.name)
                self._records.append(Records.from_table(table, for_name(decimal, file.name)))
            elif paths.setdefault(file.name, file.path) != file.path:
                raise InputError(f"Platform {file.name!r} is given several files. Give each its own name.")
        self._offered = [*paths, *self._frames]
        self._names = self._choose(platforms)
        self._files = [
            replace(file, role="skipped", reason="not among the chosen platforms")
            if file.role == "platform" and file.name in paths and file.name not in self._names
            else file
            for file in self._files
        ]
        self._by_name("sheet", sheet)
        measures, decimals = self._by_name("measure", measure), self._by_name("decimal", decimal)
        for name in self._names:
            if name in paths:
                self._add_matrix(name, paths[name], measures[name], decimals[name])

    def survey(self, orientation: ByName[str]) -> list[DataFile]:
        """Return the files, with the orientations and survival columns that can be told."""
        verdicts = self._orient(orientation)
        clinical = {records.name: records for records in self._records}
        files = []
        for file in self._files:
            if file.role == "platform" and file.name in self._matrices:
                if verdict := verdicts.get(file.name):
                    file = replace(file, orientation=verdict.orientation, reason=verdict.reason)
            elif file.role == "platform":
                file = replace(file, orientation=SAMPLES_IN_ROWS, reason="in every AnnData file")
            if file.role != "skipped" and (records := clinical.get(file.path.name)):
                columns = tuple(filter(None, records.cells.columns))
                found = find_overall(columns)
                file = replace(file, columns=columns, time=found.time, event=found.event)
            files.append(file)
        return files

    def read_platforms(
        self,
        orientation: ByName[str],
        *,
        max_features: ByName[int],
        features: ByName[Collection[str]],
        sample_type: str,
        duplicates: str,
    ) -> dict[str, pd.DataFrame]:
        """Return each platform's samples × features, with the ids as they are written."""
        verdicts = self._orient(orientation)
        for name, matrix in self._matrices.items():
            if name not in verdicts:
                raise undecided(matrix, self._known_samples())
        counts, lists = self._by_name("max_features", max_features), self._by_name("features", features)
        tables = dict(self._frames)
        for name, matrix in self._matrices.items():
            tables[name] = load_platform(
                matrix,
                verdicts[name],
                duplicates=duplicates,
                max_features=counts[name],
                features=lists[name],
                sample_type=sample_type,
            )
            self._notes += [f"{name}: {note}." for note in matrix.notes]
        return {name: tables[name] for name in self._names}

    def cohort(
        self,
        tables: dict[str, pd.DataFrame],
        options: SurvivalOptions,
        *,
        id_column: str | None,
        sample_type: str,
        duplicates: str,
    ) -> Cohort:
        """Match the platforms and the clinical tables by their ids."""
        ids = [(self._file_names.get(name, name), table.index) for name, table in tables.items()]
        tables, originals, remarks = align_barcodes(tables, sample_type, duplicates)
        notes = [*self._notes, *remarks]
        clinical, unit = None, options.time_unit or self._time_unit
        if self._records:
            clinical, clinical_ids = matched_rows(self._records, originals, id_column, duplicates)
            ids, remarks = ids + clinical_ids, []
            place = " and ".join(records.name for records in self._records)
            clinical, unit = add_survival(clinical, replace(options, time_unit=unit), remarks, place)
            notes.append(f"Clinical data: read from {place}.")
            notes += [f"{records.name}: {note}." for records in self._records for note in records.notes]
            notes += [f"Clinical data: {remark}." for remark in remarks]
        elif options.time or options.event:
            raise InputError(
                "Survival columns were named, but there is no clinical table. Call its file clinical.*."
            )
        notes += check_row_numbers(ids)
        if skipped := [f"{file.path.name} ({file.reason})" for file in self._files if file.role == "skipped"]:
            notes.append(f"Passed over: {'; '.join(skipped)}.")
        cohort = Cohort(tables, clinical, notes=notes, time_unit=unit)
        cohort.clinical = cohort.clinical.assign(**_original_barcodes(originals))
        return cohort

    def _by_name(self, option: str, value: Any) -> dict[str, Any]:
        """Check the names in an option, and return its value for each platform."""
        clinical = [file.name for file in self._files if file.role == "clinical"]
        for name in value if isinstance(value, Mapping) else []:
            check_choice(f"Each name in {option}", name, [*self._offered, *clinical])
        return {name: for_name(value, name) for name in self._names}

    def _known_samples(self) -> list[str]:
        """Return the ids of the tables whose orientation is not in doubt."""
        ids = [name for records in self._records for name in records.ids()]
        return ids + [name for frame in self._frames.values() for name in frame.index]

    def _orient(self, orientation: ByName[str]) -> dict[str, Verdict]:
        return orient(self._matrices, self._known_samples(), self._by_name("orientation", orientation))

    def _add_matrix(self, name: str, path: Path, measure: str | None, decimal: str | None) -> None:
        """Add a platform, and what its file says about the samples."""
        table = self._open(path, name)
        self._matrices[name] = matrix = Matrix(table, measure=measure, decimal=decimal)
        self._file_names[name] = table.name
        if table.sample_annotations() is not None:
            self._records.append(replace(Records.from_table(table), notes=[]))
        elif survival_columns(table.header) and not self._has_survival():
            records = Records.from_table(table, decimal)
            unmeasured = ~records.cells.columns.isin(matrix.column_ids)
            self._records.append(replace(records, cells=records.cells.loc[:, unmeasured], notes=[]))

    def _has_survival(self) -> bool:
        return any(find_overall(records.cells.columns).is_complete for records in self._records)

    def _add_frame(self, name: str, frame: pd.DataFrame, is_clinical: bool) -> None:
        if is_clinical:
            self._records.append(Records.from_frame(name, frame))
            self._time_unit = self._time_unit or frame.attrs.get("time_unit")
        else:
            self._frames[name] = frame.rename(index=lambda label: str(label).strip())

    def _add_scverse(self, file: DataFile) -> None:
        platforms, annotations, unit = scverse_tables(read_scverse(file.path), file.name)
        self._time_unit = self._time_unit or unit
        for name, frame in platforms.items():
            self._add_frame(name, frame, is_clinical=False)
            self._file_names[name] = file.path.name
        for obs in annotations:
            self._add_frame(file.path.name, obs, is_clinical=True)

    def _choose(self, platforms: Collection[str] | None) -> list[str]:
        if not self._offered:
            found = [f"{f.path.name} ({f.reason or 'a clinical table'})" for f in self._files]
            raise InputError(
                f"Found no omics matrix. The files are: {'; '.join(found[:12]) or 'none'}. Give each platform a "
                'table of its own, or name the files, as in {"expression": path, "clinical": path}.'
            )
        if twins := {name for name in self._offered if self._offered.count(name) > 1}:
            raise InputError(f"Several platforms are named {name_some(sorted(twins))}. Remove or rename one.")
        names = as_list(platforms or self._offered)
        for name in names:
            check_choice("Each of platforms", name, self._offered)
        return list(dict.fromkeys(names))


def _original_barcodes(originals: pd.DataFrame) -> pd.DataFrame:
    """Return the ids as they were written, for the platforms in which some were shortened or respelled."""
    changed = [name for name, ids in originals.items() if (ids.dropna() != ids.dropna().index).any()]
    return originals[changed].add_suffix("_barcode")
