"""A platform as the mixture sees it: centred, scaled features and a likelihood power."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from omicsbnp.mixture.likelihood import Evidence

SAMPLES_PER_KAPPA = 300  # Swanson et al.'s prior variance of a cluster mean, 150·s²/N, with σ² = s²/2
BINARY_KAPPA = 10.0


@dataclass(frozen=True, eq=False)
class View:
    """One platform's features, and the fixed part of its likelihood.

    Attributes:
        values: Measured samples × features.
        rows: Those samples' positions among all the samples.
        scale: Each feature's within-cluster SD, σ.
        power: η.
        binary: Whether the features are Bernoulli, rather than Gaussian.
        learned_kappa: κ's posterior median, once there is one.
    """

    values: np.ndarray
    rows: np.ndarray
    scale: np.ndarray
    power: float = 1.0
    binary: bool = False
    learned_kappa: float | None = None

    @property
    def kappa(self) -> float:
        """The prior precision of a cluster's mean, in units of 1/σ²."""
        return self.prior_kappa if self.learned_kappa is None else self.learned_kappa

    @property
    def prior_kappa(self) -> float:
        """κ's fixed value, or the centre of its prior."""
        return BINARY_KAPPA if self.binary else len(self.rows) / SAMPLES_PER_KAPPA

    @cached_property
    def centre(self) -> np.ndarray:
        """Each feature's mean."""
        return np.asarray(self.values.mean(axis=0, dtype=float))

    def frequency(self) -> np.ndarray:
        """Return the binary features' prior means, which are never 0 or 1."""
        return np.asarray((self.values.sum(axis=0) + 0.5) / (len(self.values) + 1))

    def scaled(self, values: np.ndarray | None = None) -> np.ndarray:
        """Return the features, or new samples' values of them, centred and divided by σ."""
        return standardised(self.values if values is None else values, self.centre, self.scale)


def standardised(values: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return (values − centre) / scale in single precision, with no larger array in between."""
    scaled = np.subtract(values, centre, out=np.empty(values.shape, np.float32))
    scaled /= scale.astype(np.float32)
    return np.asarray(scaled)


def sums_by_group(values: np.ndarray, codes: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's number of rows, and their sum. A code of −1 is no group."""
    membership = (codes == np.arange(groups)[:, None]).astype(values.dtype)
    return membership.sum(axis=1, dtype=float), (membership @ values).astype(float)


def gather_evidence(partitions: Sequence[Sequence[View]], samples: int) -> Evidence:
    """Return the kernels' data for partitions of `samples` samples, each informed by some views."""
    views = [view for group in partitions for view in group]
    width = np.array([view.values.shape[1] if view.binary else samples for view in views], dtype=int)
    gram = np.zeros((len(views), samples, samples), np.float32)
    measured = np.zeros((len(views), samples), dtype=bool)
    frequency = np.zeros((len(views), width.max(initial=samples)))
    ones, counts = [np.zeros(0, int)], np.zeros((len(views), samples + 1), int)
    for index, view in enumerate(views):
        measured[index, view.rows] = True
        if view.binary:
            shares = view.frequency()
            order = np.argsort(shares, kind="stable")
            frequency[index, : width[index]] = shares[order]
            ones.append(np.nonzero(view.values[np.ix_(np.argsort(view.rows), order)])[1])
            counts[index, view.rows + 1] = view.values.sum(axis=1)
        else:
            padded = view.scaled()
            if len(padded) < samples:
                scaled, padded = padded, np.zeros((samples, padded.shape[1]), np.float32)
                padded[view.rows] = scaled
            np.matmul(padded, padded.T, out=gram[index])
    return Evidence(
        gram,
        width,
        measured,
        np.array([view.values.shape[1] for view in views], dtype=float),
        np.array([view.power for view in views], dtype=float),
        np.array([view.binary for view in views], dtype=bool),
        frequency,
        np.concatenate(ones).astype(np.uint32),
        np.cumsum(counts).reshape(counts.shape),
        np.cumsum([0, *map(len, partitions)]),
    )
