"""The masses and discounts of the partitions' priors."""

import math

import numpy as np

from omicsbnp.mixture.priors import PitmanYor, log_mass_prior, log_partition_probability
from omicsbnp.sampling.compiled import step
from omicsbnp.sampling.variates import slice_step

_SLICE_WIDTH = 2.0


@step
def draw_discount(signed: float, mass: float, size: np.ndarray, rng: np.random.Generator) -> float:
    """Update u ~ U(−1, 1), whose positive part is a discount with the prior ½δ₀ + ½U(0, 1)."""
    return slice_step(_discount_log_density, (mass, size), signed, _SLICE_WIDTH, rng)


@step
def _discount_log_density(signed: float, given: tuple[float, np.ndarray]) -> float:
    mass, size = given
    return log_partition_probability(PitmanYor(mass, max(signed, 0.0)), size) if -1 < signed < 1 else -np.inf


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
    value = log_mass_prior(log_mass, prior_mean)
    for index in range(len(signed)):
        value += log_partition_probability(PitmanYor(mass, max(signed[index], 0.0)), sizes[index])
    return value
