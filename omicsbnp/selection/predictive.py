"""A patient's predictive distribution: an equal mixture of normals, one per draw."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from omicsbnp.sampling.compiled import kernel, step
from omicsbnp.sampling.normal import density, tail

_TOLERANCE = 1e-10  # in probability
_MAX_STEPS = 60


class Predictive(NamedTuple):
    """The mixtures' `means` (patients × draws) and `sds` (draws)."""

    means: np.ndarray
    sds: np.ndarray

    def above(self, values: np.ndarray) -> np.ndarray:
        """Return patients × values: the probability of a larger one."""
        chances = np.empty((len(self.means), len(values)))
        _write_chances(np.ascontiguousarray(self.means), 1 / self.sds, np.array(values, float), chances)
        return chances

    def quantile(self, probability: float) -> np.ndarray:
        """Return each patient's quantile."""
        own = self.means + ndtri(probability) * self.sds
        values = own.mean(axis=1)
        bracket = own.min(axis=1), own.max(axis=1)
        _solve_quantiles(np.ascontiguousarray(self.means), 1 / self.sds, probability, *bracket, values)
        return np.asarray(values)


@step
def _chance_above(value: float, means: np.ndarray, inverse_sds: np.ndarray) -> float:
    total = 0.0
    for draw in range(len(means)):
        total += tail((value - means[draw]) * inverse_sds[draw])
    return min(total / len(means), 1.0)


@kernel
def _write_chances(
    means: np.ndarray, inverse_sds: np.ndarray, values: np.ndarray, chances: np.ndarray
) -> None:
    for patient in range(len(means)):
        for index in range(len(values)):
            chances[patient, index] = _chance_above(values[index], means[patient], inverse_sds)


@kernel
def _solve_quantiles(
    means: np.ndarray,
    inverse_sds: np.ndarray,
    probability: float,
    lows: np.ndarray,
    highs: np.ndarray,
    values: np.ndarray,
) -> None:
    """Move each patient's value to their quantile, by Newton's method within a shrinking bracket."""
    for patient in range(len(means)):
        own, low, value, high = means[patient], lows[patient], values[patient], highs[patient]
        for _ in range(_MAX_STEPS):
            excess = 1 - _chance_above(value, own, inverse_sds) - probability
            if abs(excess) < _TOLERANCE:
                break
            low, high = (value, high) if excess < 0 else (low, value)
            slope = 0.0
            for draw in range(len(own)):
                slope += density((value - own[draw]) * inverse_sds[draw]) * inverse_sds[draw]
            newton = value - excess * len(own) / slope
            value = newton if low < newton < high else (low + high) / 2
        values[patient] = value
