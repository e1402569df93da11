"""The Pitman-Yor prior on partitions, and the updates of its mass and discount.

The Chinese restaurant process and finite mixtures are cases of it.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.sampling.compiled import step
from omicsbnp.sampling.variates import slice_step

MASS_SHAPE = 2.0  # of every mass's Gamma prior
SAMPLE_MASS = 1.0  # the mean of that prior, in a partition of samples
_SLICE_WIDTH = 2.0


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
def draw_mass(
    mass: float, prior_mean: float, signed: np.ndarray, sizes: np.ndarray, rng: np.random.Generator
) -> float:
    """Update the mass that some partitions share, given a signed discount and a row of sizes for each."""
    given = (prior_mean, signed, sizes)
    return math.exp(slice_step(_mass_log_density, given, math.log(mass), _SLICE_WIDTH, rng))


@step
def _mass_log_density(log_mass: float, given: tuple[float, np.ndarray, np.ndarray]) -> float:
    prior_mean, signed, sizes = given
    mass = math.exp(log_mass)
    value = MASS_SHAPE * (log_mass - mass / prior_mean)
    for index in range(len(signed)):
        value += log_partition_probability(PitmanYor(mass, max(signed[index], 0.0)), sizes[index])
    return value


@step
def draw_discount(signed: float, mass: float, size: np.ndarray, rng: np.random.Generator) -> float:
    """Update u ~ U(−1, 1), whose positive part is a discount with the prior ½δ₀ + ½U(0, 1)."""
    return slice_step(_discount_log_density, (mass, size), signed, _SLICE_WIDTH, rng)


@step
def _discount_log_density(signed: float, given: tuple[float, np.ndarray]) -> float:
    mass, size = given
    return log_partition_probability(PitmanYor(mass, max(signed, 0.0)), size) if -1 < signed < 1 else -np.inf
