"""The probe clusters' means, as features on which the Gaussian core clusters the patients.

The clusters of several draws stand side by side. That averages the Gram matrix over the probe partitions, so
the subtypes do not hang on one of their many modes.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from omicsbnp.bicluster.probes import cluster_means
from omicsbnp.mixture.pilot import PILOT_SAMPLES
from omicsbnp.mixture.power import automatic_power, critical_power, effective_dimension
from omicsbnp.mixture.views import View

AVERAGED_DRAWS = 16
_LONGEST_PROFILE = 1.25  # times the median; isotropic clusters would otherwise be spent on a few outliers


@dataclass(frozen=True, eq=False)
class Features:
    """How one platform's standardised probes become features, in units of the core's σ.

    Attributes:
        partitions: The probe clusters, as draws × probes.
        weight: What each cluster's mean is multiplied by.
        variance: Each feature's variance among the fitted patients.
        longest: The root mean square to which a patient's features are limited, relative to those SDs.
    """

    partitions: np.ndarray
    weight: np.ndarray
    variance: np.ndarray
    longest: float = np.inf

    @classmethod
    def fitted(cls, probes: np.ndarray, partitions: np.ndarray, relative_sd: np.ndarray) -> Features:
        """Weigh each cluster by its probes' SD in units of σ, and by how many of them move together.

        That number is size × the mean's variance: 1 for unrelated probes, and the size for identical ones. It
        is capped at the root of the size, or the few largest modules would decide everything.
        """
        means = cluster_means(probes, partitions)
        squares = np.einsum("ij,ij->j", means, means)  # standardised probes have means of 0
        spread = np.maximum(np.sqrt(squares / (len(means) - 1)), 1e-6)
        sizes = np.concatenate([np.bincount(labels) for labels in partitions])
        together = np.minimum(sizes * spread**2, np.sqrt(sizes))
        variance = together * cluster_means(relative_sd[None], partitions)[0] ** 2
        variance *= np.mean(relative_sd**2) / variance.mean()
        weight = np.sqrt(variance) / spread
        features = cls(partitions, weight.astype(np.float32), variance)
        means *= features.weight
        return replace(features, longest=_LONGEST_PROFILE * float(np.median(features._lengths(means))))

    def of(self, probes: np.ndarray) -> np.ndarray:
        """Return patients × features; NaN where a patient lacks all of a cluster's probes."""
        values = cluster_means(probes, self.partitions)
        values *= self.weight
        values /= np.maximum(self._lengths(values) / max(self.longest, 1e-6), 1, dtype=np.float32)[:, None]
        return values

    def _lengths(self, values: np.ndarray) -> np.ndarray:
        squares, expected = np.vecdot(values, values), np.full(len(values), self.variance.sum())
        gaps = np.isnan(squares)
        squares[gaps] = np.nansum(np.square(values[gaps]), axis=1)
        expected[gaps] = ~np.isnan(values[gaps]) @ self.variance
        return np.asarray(np.sqrt(squares / expected))


def powered_views(
    platforms: Mapping[str, tuple[np.ndarray, np.ndarray]],
    *,
    structured: np.ndarray,
    independence: np.ndarray,
    draws: int,
    resolution: float,
) -> dict[str, View]:
    """Return each platform's features and rows as a view, with one power chosen from them all side by side.

    Platforms without structure of their own have no say in the power, which is shared out among the `draws`
    partitions.
    """
    views = {name: View(values, rows, np.ones(values.shape[1])) for name, (values, rows) in platforms.items()}
    samples = 1 + max(view.rows.max() for view in views.values())
    chosen = np.random.default_rng(0).permutation(samples)[:PILOT_SAMPLES]
    gram, features = np.zeros((len(chosen), len(chosen)), np.float32), 0
    for view in compress(views.values(), structured):
        _, places, rows = np.intersect1d(chosen, view.rows, return_indices=True)
        scaled = view.scaled(view.values[rows])
        gram[np.ix_(places, places)] += scaled @ scaled.T / draws
        features += scaled.shape[1]
    share = effective_dimension(gram, features, len(gram) - 1) * draws / features
    automatic = automatic_power(
        share, independence[structured].min(), samples, critical_power(gram, len(gram))
    )
    power = min(1.0, resolution * automatic)
    return {name: replace(view, power=power / draws) for name, view in views.items()}
