"""Clinical covariates, from a clinical table to regression columns."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbnp.clinical.columns import finite_numbers, typed_columns
from omicsbnp.clinical.groups import as_groups
from omicsbnp.errors import InputError, check_choice, counted, name_some
from omicsbnp.sampling.chains import Arrays


class Covariates(NamedTuple):
    """How clinical columns become centred regression columns: an entry per number, and per category's level.

    A number's level is "". A category's first level is its reference, and has no column.
    """

    names: np.ndarray
    levels: np.ndarray
    means: np.ndarray

    @classmethod
    def learn(cls, clinical: pd.DataFrame, names: Iterable[str]) -> "Covariates":
        """Choose the coding on the fitted patients, and refuse covariates that cannot be fitted."""
        names = list(dict.fromkeys(names))
        for name in names:
            check_choice("Each covariate", name, clinical.columns)
        entries: list[tuple[object, ...]] = []
        for name, column in typed_columns(clinical[names], (), ()).items():
            if column.kind == "numeric":
                entries.append((name, "", finite_numbers(clinical[name]).mean()))
            elif column.kind == "categorical":
                entries += [(name, *item) for item in column.values.value_counts(normalize=True).items()]
            else:
                raise InputError(
                    f"Column {name!r} cannot be a covariate ({column.reason}). Mend it or leave it out."
                )
        coding = cls(
            *(np.array([entry[i] for entry in entries], kind) for i, kind in enumerate((str, str, float)))
        )
        coding._require_full_rank(coding.columns(clinical)[0])
        return coding

    @classmethod
    def stored(cls, inputs: Arrays) -> "Covariates":
        """Return the coding that `arrays` put in a fit's inputs."""
        return cls(*(inputs[f"covariate_{field}"] for field in cls._fields))

    def arrays(self) -> Arrays:
        """Return the coding for a fit's inputs."""
        return {f"covariate_{field}": values for field, values in self._asdict().items()}

    def labels(self) -> list[str]:
        """Return the regression columns' names, such as "age" and "stage: II against I"."""
        first = dict(zip(self.names[::-1], self.levels[::-1], strict=True))
        pairs = zip(self.names[self._has_column()], self.levels[self._has_column()], strict=True)
        return [f"{name}: {level} against {first[name]}" if level else str(name) for name, level in pairs]

    def columns(self, clinical: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        """Return columns × patients, in which missing values and unknown levels take the mean, and notes."""
        if absent := [name for name in dict.fromkeys(self.names) if name not in clinical.columns]:
            raise InputError(
                f"The fit uses the covariates {name_some(absent)}, which the clinical table lacks. Add them; "
                "cells that are left empty take the fitted patients' mean."
            )
        values, notes = np.zeros((len(self.names), len(clinical))), []
        for name in dict.fromkeys(self.names.tolist()):
            own = self.names == name
            if own.sum() == 1:
                coded = finite_numbers(clinical[name]).reindex(clinical.index).to_numpy()[None]
            else:
                coded = np.array(
                    [as_groups(clinical[name]).astype(object) == level for level in self.levels[own]]
                )
                coded = np.where(coded.any(axis=0), coded, np.nan)
            if len(blank := clinical.index[np.isnan(coded[0])]):
                notes.append(
                    f"{name}: missing or of an unknown level for {counted(len(blank), 'patient')} "
                    f"({name_some(blank)}), who take the mean."
                )
            values[own] = np.nan_to_num(coded - self.means[own, None])
        return values[self._has_column()], notes

    def _has_column(self) -> np.ndarray:
        return np.asarray((self.levels == "") | pd.Index(self.names).duplicated())

    def _require_full_rank(self, columns: np.ndarray) -> None:
        count, patients = columns.shape
        if count > patients - 3:
            raise InputError(
                f"The covariates need {count} columns, too many for {patients} patients. Use fewer."
            )
        unit = columns / np.linalg.norm(columns, axis=1, keepdims=True)
        if (repeated := np.abs(np.diag(np.linalg.qr(unit.T, mode="r"))) < 1e-6).any():
            names = dict.fromkeys(self.names[self._has_column()][repeated])
            raise InputError(
                f"The covariates {name_some(names)} repeat what earlier ones say. Leave them out."
            )
