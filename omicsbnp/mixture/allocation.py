"""The steps that split-merge proposals share, whatever the likelihood.

A split starts from two items and allocates the rest of their cluster one by one (Dahl and Newcomb, "Sequentially
allocated merge-split samplers for conjugate Bayesian nonparametric models"). A merge retraces that allocation.
"""

import math

import numpy as np

from omicsbnp.sampling.compiled import step


@step
def list_members(label: np.ndarray, first: int, second: int, members: np.ndarray) -> int:
    """Write the two items, then the rest of their clusters, into `members`; return how many there are."""
    members[0], members[1] = first, second
    count, one, other = 2, label[first], label[second]
    for item in range(len(label)):
        if (label[item] == one or label[item] == other) and first != item != second:
            members[count] = item
            count += 1
    return count


@step
def allocate_side(
    sides: np.ndarray, index: int, log_odds: float, drawing: bool, rng: np.random.Generator
) -> float:
    """Return the log chance of `sides[index]` under these odds of side 1, first drawing it if asked."""
    smaller, likelier = math.exp(-abs(log_odds)), 1 if log_odds > 0 else 0
    if drawing:
        sides[index] = likelier if rng.random() * (1 + smaller) < 1 else 1 - likelier
    return -math.log(1 + smaller) - (0.0 if sides[index] == likelier else abs(log_odds))
