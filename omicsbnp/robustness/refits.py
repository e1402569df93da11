"""Many fits of one model, each reduced to its labels, and how they compare."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicsbnp.clinical import matching_table
from omicsbnp.display import summary_html
from omicsbnp.errors import check_choice, name_some
from omicsbnp.partitions import UNASSIGNED, adjusted_rand_index
from omicsbnp.sampling.diagnostics import R_HAT_LIMIT

_DRAWS_RETURNED = 250


class Outcome(NamedTuple):
    """One fit's labels and a few of its draws, by clustering, and its worst R-hat."""

    labels: dict[str, pd.Series]
    draws: dict[str, np.ndarray]
    r_hat: float

    @classmethod
    def of(cls, fit: Any) -> Outcome:
        clusterings = fit.clusterings()
        return cls(
            {name: each.labels() for name, each in clusterings.items()},
            {name: each.thinned_draws(_DRAWS_RETURNED) for name, each in clusterings.items()},
            float(fit.diagnostics()["r_hat"].max()),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Refits:
    """Several fits' labels. `name` is a platform for TWL, and may be left out where there is one clustering.

    Attributes:
        varied: What differs between the fits.
        outcomes: Each fit's outcome, by its value of that.
    """

    varied: str
    outcomes: Mapping[Any, Outcome]

    @property
    def names(self) -> list[str]:
        """The clusterings: TWL's platforms, or "patients"."""
        return list(next(iter(self.outcomes.values())).labels)

    def labels(self, name: str | None = None) -> pd.DataFrame:
        """Return samples × fits of labels, NaN where a fit left the sample out."""
        columns = {key: outcome.labels[self._name(name)] for key, outcome in self.outcomes.items()}
        return pd.DataFrame(columns).rename_axis(columns=self.varied)

    def matching_table(self, first: Any, second: Any, name: str | None = None) -> pd.DataFrame:
        """Return the counts of samples in the groups of one fit (rows) and another (columns)."""
        labels = self.labels(name)
        for key in (first, second):
            check_choice(self.varied, key, self.outcomes)
        return matching_table(*(labels[key].rename(f"{self.varied} {key}") for key in (first, second)))

    def agreement(self, name: str | None = None) -> pd.DataFrame:
        """Return fits × fits of adjusted Rand indices, on the samples that both have."""
        labels = self.labels(name)
        table = pd.DataFrame(1.0, labels.columns, labels.columns)
        for first, second in combinations(labels, 2):
            index = adjusted_rand_index(labels[first], labels[second])
            table.loc[first, second] = table.loc[second, first] = index
        return table

    def summary(self) -> pd.DataFrame:
        """Return each fit's number of subtypes per clustering, and its worst R-hat."""
        rows = {
            key: {
                f"subtypes[{name}]": each[each != UNASSIGNED].nunique()
                for name, each in outcome.labels.items()
            }
            | {"r_hat": outcome.r_hat}
            for key, outcome in self.outcomes.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis(self.varied)

    @property
    def notes(self) -> list[str]:
        """What to bear in mind when reading the labels."""
        unmixed = [key for key, outcome in self.outcomes.items() if not outcome.r_hat <= R_HAT_LIMIT]
        remedy = "so part of their disagreement is the sampler's. Raise warmup and draws."
        return (
            [f"The fits for {self.varied} {name_some(unmixed)} have not converged, {remedy}"]
            if unmixed
            else []
        )

    def __repr__(self) -> str:
        return "\n".join([self._title(), self.summary().to_string(), *self.notes])

    def _repr_html_(self) -> str:
        return summary_html(self._title(), self.summary(), self.notes)

    def _title(self) -> str:
        return f"{type(self).__name__} over {len(self.outcomes)} fits"

    def _name(self, name: str | None) -> str:
        if name is None and len(self.names) == 1:
            return self.names[0]
        check_choice("name", name, self.names)
        return str(name)
