"""Swanson et al.'s stability analysis: the same model on random draws of the features or the patients."""

import math
from itertools import combinations
from typing import Any, Unpack

import numpy as np
import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_between, check_count, check_positive
from omicsbnp.partitions.similarity import similarity_matrix
from omicsbnp.robustness.jobs import Job, RefitOptions, refit
from omicsbnp.robustness.refits import Outcome, Refits
from omicsbnp.sampling.model import ClusteringModel, ready_to_fit


class Stability(Refits):
    """What `stability` returns: a fit per replicate, numbered from 1."""

    def consensus(self, name: str | None = None) -> pd.DataFrame:
        """Return samples × samples: their mean similarity over the replicates that drew both, else NaN."""
        name, labels = self._name(name), self.labels(name)
        total = np.zeros((len(labels), len(labels)), np.float32)
        for outcome in self.outcomes.values():
            rows = labels.index.get_indexer(outcome.labels[name].index)
            total[np.ix_(rows, rows)] += similarity_matrix(outcome.draws[name])
        drawn = labels.notna().to_numpy(dtype=np.float32)
        with np.errstate(invalid="ignore"):
            return pd.DataFrame(total / (drawn @ drawn.T), labels.index, labels.index, copy=False)

    def mean_agreement(self) -> pd.Series:
        """Return, per clustering, the mean adjusted Rand index between two replicates."""
        pairs = list(combinations(self.outcomes, 2))
        means = {name: self.agreement(name).stack().loc[pairs].mean() for name in self.names}
        return pd.Series(means, name="mean adjusted Rand index")

    @property
    def notes(self) -> list[str]:
        agreement = ", ".join(f"{name} {value:.2f}" for name, value in self.mean_agreement().items())
        return [f"Mean adjusted Rand index between replicates: {agreement}.", *super().notes]


def stability(
    model: ClusteringModel[Any],
    cohort: Cohort,
    *,
    replicates: int = 10,
    sample_share: float = 0.8,
    feature_share: float = 1.0,
    **options: Unpack[RefitOptions],
) -> Stability:
    """Fit a model to random parts of a cohort, to see which subtypes come back.

    Args:
        model: `TWL(...)` or `Bicluster(...)`.
        cohort: A raw cohort is first prepared with the defaults; parts are drawn from the prepared one.
        replicates: How many fits.
        sample_share: The share of the patients that each fit draws.
        feature_share: The share of each platform's features that it draws. The TWL paper drew features alone,
            as `sample_share=1, feature_share=0.5` does.
        **options: See `RefitOptions`. Each fit has two chains by default.
    """
    check_count("replicates", replicates, 2)
    for name, share in (("sample_share", sample_share), ("feature_share", feature_share)):
        check_positive(name, share)
        check_between(name, share, 0, 1)
    if sample_share == feature_share == 1:
        raise InputError("Every replicate would have the same data. Lower sample_share or feature_share.")
    job = Job(model, ready_to_fit(cohort), {"chains": 2})
    outcomes = refit(_fit_part, job, [(sample_share, feature_share)] * replicates, options, "Resampling")
    return Stability("replicate", dict(enumerate(outcomes, 1)))


def _fit_part(job: Job, seed: int, shares: tuple[float, float]) -> Outcome:
    rng = np.random.default_rng(seed)

    def drawn(labels: pd.Index, share: float) -> pd.Index:
        return labels[np.sort(rng.permutation(len(labels))[: math.ceil(share * len(labels))])]

    patients = job.cohort.subset(drawn(job.cohort.samples, shares[0]))
    tables = {name: table[drawn(table.columns, shares[1])] for name, table in patients.platforms.items()}
    return Outcome.of(job._replace(cohort=Cohort(tables, preprocessing=patients.preprocessing)).fit(seed))
