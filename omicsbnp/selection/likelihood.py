"""The censored normal likelihood, in residuals u = (outcome − fit) / τ, of which the first `events` are exact."""

import math

import numpy as np

from omicsbnp.sampling.compiled import step
from omicsbnp.sampling.normal import hazard, scaled_tail, tail

_PRODUCT_LENGTH = 32  # factors multiplied between logs; too few to underflow


@step
def log_likelihood(residuals: np.ndarray, events: int) -> float:
    """Return Σ −u²/2 over events, plus Σ log P(Z > u) over the censored."""
    total = 0.0
    for patient in range(events):
        total -= 0.5 * residuals[patient] ** 2
    for start in range(events, len(residuals), _PRODUCT_LENGTH):
        block, product = residuals[start : start + _PRODUCT_LENGTH], 1.0
        for patient in range(len(block)):
            u = block[patient]
            total -= 0.5 * u * u if u > 0 else 0.0
            scaled, whole = scaled_tail(abs(u)), tail(u)
            product *= scaled if u > 0 else whole
        total += math.log(product)
    return total


@step
def differentiate(residuals: np.ndarray, events: int, score: np.ndarray, curvature: np.ndarray) -> None:
    """Write each patient's first and negated second derivative of the log likelihood, with respect to fit / τ."""
    for patient in range(events):
        score[patient], curvature[patient] = residuals[patient], 1.0
    residuals, score, curvature = residuals[events:], score[events:], curvature[events:]
    for patient in range(len(residuals)):
        rate = hazard(residuals[patient])
        score[patient], curvature[patient] = rate, rate * (rate - residuals[patient])


@step
def draw_above(bound: float, rng: np.random.Generator) -> float:
    """Draw a standard normal above a bound, exactly (Robert, "Simulation of truncated normal variables")."""
    while bound < 0:
        value = rng.standard_normal()
        if value > bound:
            return value
    rate = 0.5 * (bound + math.sqrt(bound * bound + 4))
    while True:
        value = bound - math.log1p(-rng.random()) / rate
        if rng.random() < math.exp(-0.5 * (value - rate) ** 2):
            return value
