"""The upper tail of the standard normal law, in a form that vectorises and never underflows."""

import math
from typing import Any

import numpy as np
from scipy.special import erfcx

from omicsbnp.sampling.arithmetic import exp_nonpositive
from omicsbnp.sampling.compiled import step

_PIVOT, _DEGREE = 5.0, 14


def _tail_polynomial() -> np.ndarray:
    """Interpolate (u + pivot)·exp(u²/2)·P(Z > u), which is smooth in t = (u − pivot)/(u + pivot) for u ≥ 0."""

    def smooth(t: np.ndarray) -> Any:
        u = _PIVOT * (1 + t) / (1 - t)
        return (u + _PIVOT) * erfcx(u / math.sqrt(2)) / 2

    chebyshev = np.polynomial.chebyshev
    return chebyshev.cheb2poly(chebyshev.chebinterpolate(smooth, _DEGREE))[::-1].copy()


_COEFFICIENTS = _tail_polynomial()  # highest power first


@step
def scaled_tail(u: float) -> float:
    """Return exp(u²/2)·P(Z > u) for u ≥ 0, with a relative error below 1e-10."""
    inverse = 1 / (u + _PIVOT)
    t, value = 1 - 2 * _PIVOT * inverse, 0.0
    for power in range(_DEGREE + 1):
        value = value * t + _COEFFICIENTS[power]
    return value * inverse


@step
def tail(u: float) -> float:
    """Return P(Z > u), with an absolute error below 1e-10."""
    smaller = scaled_tail(abs(u)) * exp_nonpositive(-0.5 * u * u)
    return smaller if u > 0 else 1 - smaller


@step
def density(u: float) -> float:
    return exp_nonpositive(-0.5 * u * u) / math.sqrt(2 * math.pi)


@step
def hazard(u: float) -> float:
    """Return the density over the tail."""
    scaled, bell = scaled_tail(abs(u)), exp_nonpositive(-0.5 * u * u)
    return (1.0 if u > 0 else bell) / (math.sqrt(2 * math.pi) * (scaled if u > 0 else 1 - scaled * bell))
