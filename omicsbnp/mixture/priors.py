"""The Pitman-Yor prior on partitions, of which the Chinese restaurant process and finite mixtures are cases."""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.sampling.compiled import step

MASS_SHAPE = 2.0  # of every mass's Gamma prior
SAMPLE_MASS = 1.0  # the mean of that prior, in a partition of samples


class PitmanYor(NamedTuple):
    """An item joins a cluster of n with weight n − d, and opens one beside K others with weight α + K·d.

    A finite mixture of k components with concentration 1 is the case α = k, d = −1.
    """

    mass: float
    discount: float


@step
def log_partition_probability(prior: PitmanYor, size: np.ndarray) -> float:
    """Return log of Π_{k=1..K−1}(α + k·d) · Π_k (1 − d)_{n_k − 1} / (α + 1)_{p − 1}."""
    value, clusters, items = 0.0, 0, 0
    alone = math.lgamma(1 - prior.discount)
    for members in size:
        if members > 0:
            if clusters > 0:
                value += math.log(prior.mass + clusters * prior.discount)
            if members > 1:
                value += math.lgamma(members - prior.discount) - alone
            clusters, items = clusters + 1, items + members
    return value + math.lgamma(prior.mass + 1) - math.lgamma(prior.mass + items)


@step
def log_weight_of_split(discount: float, count: int, moved: int) -> float:
    """Return the log ratio of Π (1 − d)_{n_k − 1} after and before a cluster of `count` parts with `moved`."""
    parts = math.lgamma(count - moved - discount) + math.lgamma(moved - discount)
    return parts - math.lgamma(count - discount) - math.lgamma(1 - discount)


@step
def log_mass_prior(log_mass: float, mean: float) -> float:
    """Return the log density of log α, up to a constant, where α is Gamma with this mean."""
    return MASS_SHAPE * (log_mass - math.exp(log_mass) / mean)
