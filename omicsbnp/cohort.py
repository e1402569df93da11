"""Omics platforms and clinical data, aligned by sample id."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from omicsbnp.display import summary_html
from omicsbnp.errors import InputError, as_list, check_choice, counted, name_some
from omicsbnp.tables import numeric_table, with_text_labels

if TYPE_CHECKING:
    from omicsbnp.preprocessing import Preprocessing

_ID_COLUMN = re.compile(r"((sample|patient|subject|case)[\W_]?)?id|sample|patient|subject", re.IGNORECASE)


class Cohort:
    """Tables of samples × features, one per platform, with optional clinical data.

    Tables are matched by their index, read as text, and never by position. The cohort holds every sample
    that at least one platform measured, sorted by id, so the order of rows never changes a result.

    Attributes:
        platforms: A numeric table per platform, with the samples that it measured.
        samples: The ids of all samples.
        clinical: A row per sample; it has no columns if none were given.
        notes: Every decision that was made for the user, in plain words.
        time_unit: The unit of the clinical `time` column, such as "days", if it is known.
        preprocessing: The fitted steps, if `prepare` made this cohort.
    """

    def __init__(
        self,
        platforms: Mapping[str, pd.DataFrame],
        clinical: pd.DataFrame | None = None,
        *,
        notes: Iterable[str] = (),
        time_unit: str | None = None,
        preprocessing: Preprocessing | None = None,
    ) -> None:
        if not isinstance(platforms, Mapping) or not platforms:
            raise InputError('A cohort needs at least one named platform: Cohort({"expression": table}).')
        _refuse_row_numbers(
            {f"Platform {name!r}": t for name, t in platforms.items()} | {"The clinical table": clinical}
        )
        self.notes = list(notes)
        self.time_unit = time_unit
        self.preprocessing = preprocessing
        self.platforms = {str(name): self._measured(str(name), table) for name, table in platforms.items()}
        ids = set().union(*(table.index for table in self.platforms.values()))
        self.samples = pd.Index(sorted(ids), name="sample")
        self.clinical = self._aligned_clinical(clinical)

        # A prepared cohort passed this check as raw data, and its subsets may well fall apart.
        if preprocessing is None:
            self._require_shared_ids()

    def coverage(self) -> pd.DataFrame:
        """Return samples × platforms, true where the platform measured the sample."""
        measured = {name: self.samples.isin(table.index) for name, table in self.platforms.items()}
        return pd.DataFrame(measured, index=self.samples)

    def platform(self, name: str) -> pd.DataFrame:
        """Return one platform's table, or say which platforms there are."""
        check_choice("platform", name, self.platforms)
        return self.platforms[name]

    def subset(
        self, samples: Iterable[str] | None = None, *, platforms: Iterable[str] | None = None
    ) -> Cohort:
        """Return the cohort with only these samples and platforms."""
        wanted = self.samples if samples is None else pd.Index([str(sample) for sample in as_list(samples)])
        if len(unknown := wanted.difference(self.samples)):
            raise InputError(f"The cohort has no samples named {name_some(unknown)}.")
        tables = (
            self.platforms
            if platforms is None
            else {name: self.platform(name) for name in as_list(platforms)}
        )
        kept = {name: table[table.index.isin(wanted)] for name, table in tables.items()}
        kept = {name: table for name, table in kept.items() if len(table)}
        if not kept:
            raise InputError("No sample is left. Choose more samples or other platforms.")
        ids = pd.Index(set().union(*(table.index for table in kept.values())))
        note = f"Kept {len(ids):,} of {counted(len(self.samples), 'sample')}, on {', '.join(kept)}."
        return Cohort(
            kept,
            self.clinical.loc[ids],
            notes=[*self.notes, note],
            time_unit=self.time_unit,
            preprocessing=self.preprocessing,
        )

    def complete_cases(self) -> Cohort:
        """Return the samples that every platform measured."""
        return self.subset(self.samples[self.coverage().all(axis=1)])

    def summary(self) -> pd.DataFrame:
        """Return each platform's numbers of samples, features and missing cells."""
        rows = {
            name: (*table.shape, int(np.isnan(table.to_numpy()).sum()))
            for name, table in self.platforms.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=["samples", "features", "missing cells"])

    def __repr__(self) -> str:
        shapes = ", ".join(f"{name} {len(t):,} × {t.shape[1]:,}" for name, t in self.platforms.items())
        return f"{self._title()}: {shapes}"

    def _repr_html_(self) -> str:
        columns = [f"Clinical columns: {name_some(self.clinical, 12)}."] if self.clinical.shape[1] else []
        return summary_html(self._title(), self.summary(), [*columns, *self.notes])

    def _title(self) -> str:
        state = "Raw" if self.preprocessing is None else "Prepared"
        return f"{state} cohort of {counted(len(self.samples), 'sample')}"

    def _measured(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        place = f"Platform {name!r}"
        table = numeric_table(place, with_text_labels(place, table))
        table.columns.name = "feature"
        empty = np.isnan(table.to_numpy()).all(axis=1)
        if empty.all():
            raise InputError(f"{place} holds no values. It needs samples in rows and features in columns.")
        if empty.any():
            self.notes.append(
                f"{name}: {counted(empty.sum(), 'sample')} with no values taken as not measured "
                f"({name_some(table.index[empty])})."
            )
            table = table[~empty]
        return table if table.index.is_monotonic_increasing else table.sort_index()

    def _aligned_clinical(self, clinical: pd.DataFrame | None) -> pd.DataFrame:
        if clinical is None:
            return pd.DataFrame(index=self.samples)
        clinical = with_text_labels("The clinical table", clinical)
        known = self.samples.isin(clinical.index)
        if not known.any():
            raise _no_shared_ids("The clinical table", clinical.index, "the platforms", self.samples)
        refuse_respelled_ids("The clinical table", clinical.index, self.samples)
        if not known.all():
            absent = self.samples[~known]
            self.notes.append(f"No clinical data for {counted(len(absent), 'sample')} ({name_some(absent)}).")
        if unused := len(clinical) - known.sum():
            self.notes.append(f"Left out {counted(unused, 'clinical row')} that no platform measured.")
        return clinical.reindex(self.samples)

    def _require_shared_ids(self) -> None:
        coverage = self.coverage()
        if coverage.shape[1] == 1:
            return
        for name, table in self.platforms.items():
            elsewhere = coverage.drop(columns=name).any(axis=1)
            others = self.samples[elsewhere]
            if not (elsewhere & coverage[name]).any():
                raise _no_shared_ids(f"Platform {name!r}", table.index, "the other platforms", others)
            refuse_respelled_ids(f"Platform {name!r}", table.index, others)


def refuse_respelled_ids(place: str, ids: Iterable[str], others: Iterable[str]) -> None:
    """Refuse ids that miss their match only by letter case, punctuation, or the X that R puts before a digit."""

    def spelling(name: str) -> str:
        return re.sub(r"[\W_]", "-", re.sub(r"^X(?=\d)", "", name)).casefold()

    ids, others = set(ids), set(others)
    unmatched = {spelling(name): name for name in sorted(others - ids)}
    if near := [name for name in sorted(ids - others) if spelling(name) in unmatched]:
        raise InputError(
            f"{place} spells {counted(len(near), 'sample id')} almost as another table does ({name_some(near)}), "
            f"first {near[0]!r} for {unmatched[spelling(near[0])]!r}. Spell them alike, or clearly apart if they "
            "are different samples."
        )


def _refuse_row_numbers(tables: Mapping[str, object]) -> None:
    """Refuse row numbers for ids where a table has real ids, or where the tables cannot be in step."""
    frames = {place: table for place, table in tables.items() if isinstance(table, pd.DataFrame)}
    lengths = {place: len(t) for place, t in frames.items() if t.index.equals(pd.RangeIndex(len(t)))}
    for place in (place for place in lengths if frames[place].index.name is None):
        table, numbers = frames[place], list(map(str, range(lengths[place])))
        for position, name in enumerate(table.columns):
            if _ID_COLUMN.fullmatch(str(name)) and list(table.iloc[:, position].map(str)) != numbers:
                raise InputError(
                    f"{place} is indexed by row numbers, and its ids are in the column {name!r}. "
                    f"Index it by them, with table.set_index({name!r})."
                )
    if len(set(lengths.values())) > 1:
        sizes = "; ".join(f"{place} has {counted(length, 'row')}" for place, length in lengths.items())
        raise InputError(
            f"These tables have row numbers for ids, and would be matched by position: {sizes}. "
            "Index each by sample id, with table.set_index(column)."
        )


def _no_shared_ids(place: str, ids: pd.Index, other_place: str, other_ids: pd.Index) -> InputError:
    return InputError(
        f"{place} shares no sample id with {other_place}: it has {name_some(ids, 3)}, and they have "
        f"{name_some(other_ids, 3)}. Spell the ids alike, with samples in rows."
    )
