"""The Beta-Bernoulli likelihood of a cluster, whose prior is κ observations at each feature's frequency p.

A cluster is its size n and each feature's count of ones, o. Mutations are rare, so a sample is scored as one
with no ones, corrected for the few that it has. `itself` is 1 if the cluster's counts hold the sample, else 0.
"""

import math

import numpy as np

from omicsbnp.sampling.compiled import step

_PRODUCT_LENGTH = 24  # factors multiplied between logs; too few to underflow or overflow


@step
def log_marginal(
    frequency: np.ndarray, ones: np.ndarray, size: int, kappa: float, tally: np.ndarray
) -> float:
    """Return Σ log B(κp + o, κ(1 − p) + n − o) / B(κp, κ(1 − p)).

    Features are sorted by p, so that those with the same p and o are priced once. `tally` is work space of
    zeros, one for every o.
    """
    value, stop = len(frequency) * (math.lgamma(kappa) - math.lgamma(kappa + size)), 0
    while stop < len(frequency):
        start, most = stop, 0
        while stop < len(frequency) and frequency[stop] == frequency[start]:
            tally[int(ones[stop])] += 1
            most = max(most, int(ones[stop]))
            stop += 1
        a, b = kappa * frequency[start], kappa * (1 - frequency[start])
        value -= (stop - start) * (math.lgamma(a) + math.lgamma(b))
        for count in range(most + 1):
            if tally[count] > 0:
                value += tally[count] * (math.lgamma(a + count) + math.lgamma(b + size - count))
                tally[count] = 0
    return value


@step
def log_chance_of_none(
    frequency: np.ndarray, ones: np.ndarray, size: int, itself: int, kappa: float
) -> float:
    """Return the log predictive probability of a sample with no ones."""
    value, scale = 0.0, 1 / (kappa + size - itself)
    for start in range(0, len(frequency), _PRODUCT_LENGTH):
        shares, counts = frequency[start : start + _PRODUCT_LENGTH], ones[start : start + _PRODUCT_LENGTH]
        product = 1.0
        for feature in range(len(shares)):
            product *= scale * _zeros(shares[feature], counts[feature], size - itself, kappa)
        value += math.log(product)
    return value


@step
def log_odds_of_ones(
    features: np.ndarray, frequency: np.ndarray, ones: np.ndarray, size: int, itself: int, kappa: float
) -> float:
    """Return what a sample's ones, in these features, add to `log_chance_of_none`."""
    value = 0.0
    for start in range(0, len(features), _PRODUCT_LENGTH):
        with_one = with_zero = 1.0
        for feature in features[start : start + _PRODUCT_LENGTH]:
            with_one *= kappa * frequency[feature] + ones[feature] - itself
            with_zero *= _zeros(frequency[feature], ones[feature], size - itself, kappa)
        value += math.log(with_one / with_zero)
    return value


@step
def _zeros(frequency: float, ones: float, others: int, kappa: float) -> float:
    """Return the prior's and the other members' zeros. The floor acts only where the odds cancel the factor."""
    return kappa * (1 - frequency) + max(others - ones, 0.0)
