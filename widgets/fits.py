"""What components ask of a fit, whichever model made it."""

from typing import Any

from omicsbnp.partitions import Clustering
from omicsbnp.sampling.result import Result
from omicsbnp.twl import TWLResult


def fit_name(fit: Result) -> str:
    """Return the variable that holds this kind of fit in the code."""
    return {"TWL": "twl", "Bicluster": "bic", "Selection": "sel"}[type(fit.model).__name__]


def fullest_platform(fit: Result | None) -> str | None:
    """Return the platform to show first: that with the most samples."""
    return None if fit is None else max(fit.platforms, key=lambda name: len(fit.cohort.platforms[name]))


def clustering_of(fit: Any, platform: str) -> Clustering:
    """Return a platform's clustering in a TWL fit, or the one clustering of a bicluster fit."""
    return fit.clustering(platform) if isinstance(fit, TWLResult) else fit.clustering()
