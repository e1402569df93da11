"""Short runs on one platform that fix its σ and its likelihood power, and tell whether it has structure.

The pilot has its own fixed seed, so every chain of every run of the same data has the same target.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from omicsbnp.mixture.kernel import Settings
from omicsbnp.mixture.power import automatic_power, correlatedness, critical_power, effective_dimension
from omicsbnp.mixture.sampler import MixtureSampler
from omicsbnp.mixture.views import View, standardised, sums_by_group
from omicsbnp.preprocessing.transforms import is_binary

PILOT_SAMPLES = 1000  # more adds little to a variance
_WINDOWS, _WINDOW_LENGTH = 4, 25
_CLUSTERS, _CONCENTRATION = 30, 0.05
_FEW_FEATURES = 20
_WITHIN_SHARE = 0.8  # of the variance, at most; subtypes of real tumours explain about a fifth
_PILOT_OVERFIT = 1.5  # the pilot's many clusters leave less variance than subtypes do
_LARGEST_RELATIVE_SD = 4


class Pilot(NamedTuple):
    """What the pilot found on one platform.

    Attributes:
        view: The platform with its σ and η.
        effective_dimension: e, the number of independent features that the scaled data amount to.
        independence: ρ, that number's share of d for the residuals; near 1 if noise is independent.
        structured: Whether the data differ from independent noise.
    """

    view: View
    effective_dimension: float
    independence: float
    structured: bool


def run_pilot(values: np.ndarray, *, power: float | None = None, resolution: float = 1) -> Pilot:
    """Fit one platform alone. With `power` None, σ and η allow for correlation; `resolution` multiplies η."""
    samples, features = values.shape
    chosen = np.sort(np.random.default_rng(0).permutation(samples)[:PILOT_SAMPLES])
    part = values if samples <= PILOT_SAMPLES else values[chosen]
    spread = feature_spread(part)
    start = View(part, np.arange(len(part)), spread / math.sqrt(2), binary=is_binary(values))
    # With few features, even distant clusters do not pay for themselves at so wide a σ.
    narrow = [replace(start, scale=spread / 6)] if features <= _FEW_FEATURES and not start.binary else []
    view, labels, log_odds = max(
        (_fit_scale(each, spread) for each in [start, *narrow]), key=lambda fit: fit[2]
    )
    gram = _small_gram(part, spread)
    structured = log_odds > 0 or (not view.binary and _has_outlying_eigenvalue(gram, features))
    residuals = _residuals(part, labels)
    freedom = len(part) - len(np.unique(labels))
    independence = (
        effective_dimension(_small_gram(residuals, feature_spread(residuals)), features, freedom) / features
    )

    if power is None and (correlated := correlatedness(independence)) > 0 and not view.binary:
        shared = _platform_scale(spread, float(np.mean((view.scale / spread) ** 2)))
        view = replace(view, scale=view.scale ** (1 - correlated) * shared**correlated)
        gram = _small_gram(part, view.scale)
    dimension = effective_dimension(gram, features, len(part) - 1)
    if power is None:
        ceiling = 1.0 if view.binary else critical_power(gram, len(part))
        power = automatic_power(dimension / features, independence, samples, ceiling)
    view = replace(view, values=values, rows=np.arange(samples), power=min(1.0, resolution * power))
    return Pilot(view, dimension, independence, structured)


def _platform_scale(spread: np.ndarray, pilot_share: float) -> np.ndarray:
    """Return one σ for a platform, so that its more variable features count for more.

    Where features are correlated, a pilot's clusters are one solution of many, and a σ for each feature would
    favour it. A feature far more variable than the rest is scaled down, so that none can dominate.
    """
    within = min(_WITHIN_SHARE, _PILOT_OVERFIT * pilot_share)
    limited = np.minimum(spread, _LARGEST_RELATIVE_SD * np.median(spread))
    return np.asarray(spread / limited * math.sqrt(within * np.mean(limited**2)))


def _residuals(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the values less their cluster's mean."""
    sizes, sums = sums_by_group(values, labels, labels.max() + 1)
    return np.asarray(values - (sums / np.maximum(sizes, 1)[:, None]).astype(values.dtype)[labels])


def feature_spread(values: np.ndarray) -> np.ndarray:
    """Return each feature's SD; 1 for a constant one, as a subset of a prepared cohort may have."""
    spread = values.std(axis=0, ddof=1, dtype=float)
    return np.where(spread > 1e-12, spread, 1.0)


def _small_gram(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return the smaller Gram matrix of the centred, scaled columns; both have the same spectrum."""
    scaled = standardised(values, values.mean(axis=0, dtype=float), scale)
    return np.asarray(scaled @ scaled.T if len(scaled) <= scaled.shape[1] else scaled.T @ scaled)


def _fit_scale(view: View, spread: np.ndarray) -> tuple[View, np.ndarray, float]:
    """Alternate short windows of sampling with σ² = (RSS + s²) / (N − clusters − 1).

    That makes 1/σ² nearly unbiased. A smaller σ would credit the pilot's clusters with a little false evidence
    in each feature, which thousands of features add up.

    Returns the view with the last σ, the last labels, and their log odds against one cluster.
    """
    samples = len(view.values)
    settings = Settings(max(2, min(_CLUSTERS, samples // 4)), _CONCENTRATION, split_merges=4)
    rng = np.random.default_rng(0)
    state: dict[str, np.ndarray] = {}
    for _ in range(_WINDOWS):
        sampled = view
        sampler = MixtureSampler([[view]], samples, settings, chunk=_WINDOW_LENGTH)
        state = state or sampler.initial_state(rng, 0)
        draws = sampler.advance(state, rng, 0)
        residuals = _residuals(view.values, state["labels"][0])
        squares = np.einsum("ij,ij->j", residuals, residuals)
        view = replace(view, scale=np.sqrt((squares + spread**2) / (samples - draws["clusters"][-1, 0] - 1)))
    log_likelihood = draws["log_likelihood"][-1, 0] + (0 if view.binary else _gaussian_constant(sampled))
    return view, state["labels"][0], _log_odds(view, state["labels"][0], log_likelihood)


def _gaussian_constant(view: View) -> float:
    """Return the terms of the log likelihood that depend on σ but not on the partition."""
    return float(
        -len(view.values) * np.log(view.scale).sum() - 0.5 * np.square(view.scaled(), dtype=float).sum()
    )


def _log_odds(view: View, labels: np.ndarray, log_likelihood: float) -> float:
    """Return how much more probable a partition is, prior included, than one cluster at its best fit."""
    sizes = np.unique(labels, return_counts=True)[1]
    if len(sizes) == 1:
        return 0.0
    samples = len(view.values)
    if view.binary:
        ones, frequency = view.values.sum(axis=0), view.frequency()
        alone = ones @ np.log(frequency) + (samples - ones) @ np.log1p(-frequency)
    else:
        alone = _gaussian_constant(replace(view, scale=feature_spread(view.values)))
    mass = _CLUSTERS * _CONCENTRATION
    log_prior_odds = (len(sizes) - 1) * math.log(mass) + gammaln(sizes).sum() - gammaln(samples)
    return float(log_likelihood + log_prior_odds - alone)


def _has_outlying_eigenvalue(gram: np.ndarray, features: int) -> bool:
    """Tell whether the top eigenvalue lies beyond those of independent noise (Tracy-Widom, p < 0.001)."""
    freedom = float(np.trace(gram, dtype=float)) / features
    roots = math.sqrt(freedom), math.sqrt(features)
    spread = sum(roots) * (1 / roots[0] + 1 / roots[1]) ** (1 / 3)
    return bool(np.linalg.eigvalsh(gram)[-1] > sum(roots) ** 2 + 3.3 * spread)
