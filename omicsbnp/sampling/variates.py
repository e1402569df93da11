"""Random draws that several samplers need, for use inside kernels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from omicsbnp.sampling.compiled import step, template

_NEGLIGIBLE = -36.0  # exp of this vanishes beside 1 in double precision


@step
def draw_below(count: int, rng: np.random.Generator) -> int:
    """Draw uniformly from 0 to count − 1."""
    return int(rng.random() * count)


@step
def draw_weighted(weights: np.ndarray, count: int, rng: np.random.Generator) -> int:
    """Draw an index below `count`, in proportion to the weights."""
    total = 0.0
    for index in range(count):
        total += weights[index]
    return draw_from_total(weights, count, total, rng)


@step
def draw_from_total(weights: np.ndarray, count: int, total: float, rng: np.random.Generator) -> int:
    """Do as `draw_weighted`, where the weights' sum is known."""
    remaining = rng.random() * total
    for index in range(count):
        remaining -= weights[index]
        if remaining < 0:
            return index
    last_possible = count - 1  # rounding left a remainder
    while last_possible > 0 and weights[last_possible] == 0:
        last_possible -= 1
    return last_possible


@step
def exponentiate(log_weights: np.ndarray, count: int) -> float:
    """Overwrite the first `count` log weights with weights whose largest is 1; return the log of the scale."""
    largest = log_weights[0]
    for index in range(1, count):
        largest = max(largest, log_weights[index])
    for index in range(count):
        gap = log_weights[index] - largest
        log_weights[index] = math.exp(gap) if gap > _NEGLIGIBLE else 0.0
    return largest


@step
def shuffle(values: np.ndarray, count: int, rng: np.random.Generator) -> None:
    """Put the first `count` values in random order."""
    for index in range(count - 1, 0, -1):
        other = draw_below(index + 1, rng)
        values[index], values[other] = values[other], values[index]


@template
def slice_step(
    log_density: Callable[[float, Any], float],
    given: Any,
    start: float,
    width: float,
    rng: np.random.Generator,
) -> float:
    """Update a scalar under `log_density(x, given)` by shrinking a window (Neal, "Slice sampling")."""
    level = log_density(start, given) + math.log1p(-rng.random())
    low = start - width * rng.random()
    high = low + width
    while True:
        proposal = low + (high - low) * rng.random()
        if log_density(proposal, given) >= level or high - low < 1e-12:
            return proposal
        if proposal < start:
            low = proposal
        else:
            high = proposal
