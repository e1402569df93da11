"""Loops and functions that vectorise, for use inside kernels."""

import numpy as np

from omicsbnp.sampling.compiled import step

_LOWEST_EXPONENT = -64.0


@step
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@step
def add_multiple(target: np.ndarray, factor: float, values: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] += factor * values[index]


@step
def copy(target: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(target)):
        target[index] = values[index]


@step
def exp_nonpositive(x: float) -> float:
    """Return exp(x) for x ≤ 0 as exp(x/256)^256, which vectorises where the C library's call does not.

    The relative error is below 1e-10 down to x = −36, and the result is 0 below −64.
    """
    y = (x if x > _LOWEST_EXPONENT else _LOWEST_EXPONENT) / 256
    tail = 1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320))))
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * tail)))
    for _ in range(8):
        power *= power
    return power if x > _LOWEST_EXPONENT else 0.0
