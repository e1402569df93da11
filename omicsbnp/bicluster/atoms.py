"""The values that cells take: L shared atoms, and each platform's weights on them.

The hierarchical Dirichlet process is truncated: θ_l ~ N(0, 1), w ~ Dirichlet(α₄/L), π_t ~ Dirichlet(α₃·w).
The data arrive centred by μ₀ and divided by τ₀.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.sampling.arithmetic import exp_nonpositive
from omicsbnp.sampling.compiled import step

_SMALLEST_TOTAL = 1e-12  # beside this, what `exp_nonpositive` takes as 0 is lost in rounding


class Atoms(NamedTuple):
    """The atoms and their weights."""

    value: np.ndarray  # (L,) θ
    shared_weight: np.ndarray  # (L,) log w
    weight: np.ndarray  # (T, L) log π
    chance: np.ndarray  # (L,) work space: the last cell's unnormalised probabilities


@step
def weigh_atoms(
    atoms: Atoms, platform: int, total: float, count: float, precision: float
) -> tuple[float, float]:
    """Set `atoms.chance` in proportion to π_l·exp((θ_l·S − m·θ_l²/2)/σ²), for m values that sum to S.

    Returns the sum of the chances and the log of their scale. Together they are the cell's marginal likelihood.
    """
    mean, curvature = total / max(count, 1.0), 0.5 * precision * count
    value, weight, chance = atoms.value, atoms.weight[platform], atoms.chance
    shift = 0.0
    while True:
        summed = 0.0
        for atom in range(len(value)):
            chance[atom] = exp_nonpositive(weight[atom] - curvature * (value[atom] - mean) ** 2 - shift)
            summed += chance[atom]
        if summed > _SMALLEST_TOTAL or shift != 0:
            return summed, shift + curvature * mean**2
        shift = -np.inf  # no atom is near, so scale by the best one
        for atom in range(len(value)):
            shift = max(shift, weight[atom] - curvature * (value[atom] - mean) ** 2)


@step
def update_values(
    atoms: Atoms, totals: np.ndarray, counts: np.ndarray, variance: np.ndarray, rng: np.random.Generator
) -> None:
    """Draw each θ_l, given Σ S and Σ m over the cells that hold it, as platforms × atoms."""
    for atom in range(len(atoms.value)):
        total, precision = 0.0, 1.0
        for platform in range(len(variance)):
            total += totals[platform, atom] / variance[platform]
            precision += counts[platform, atom] / variance[platform]
        atoms.value[atom] = total / precision + rng.standard_normal() / math.sqrt(precision)


@step
def update_weights(
    atoms: Atoms, uses: np.ndarray, platform_mass: float, shared_mass: float, rng: np.random.Generator
) -> None:
    """Draw w through table counts (Teh et al., "Hierarchical Dirichlet processes"), and then each π_t.

    `uses` is platforms × atoms, the number of cells that hold each atom.
    """
    platforms, count = uses.shape
    shapes = atoms.chance
    for atom in range(count):
        mass = platform_mass * math.exp(atoms.shared_weight[atom])
        shapes[atom] = shared_mass / count
        for platform in range(platforms):
            for seated in range(uses[platform, atom]):
                shapes[atom] += seated == 0 or rng.random() * (mass + seated) < mass
    draw_log_dirichlet(shapes, atoms.shared_weight, rng)
    for platform in range(platforms):
        for atom in range(count):
            shapes[atom] = platform_mass * math.exp(atoms.shared_weight[atom]) + uses[platform, atom]
        draw_log_dirichlet(shapes, atoms.weight[platform], rng)


@step
def draw_log_dirichlet(shapes: np.ndarray, out: np.ndarray, rng: np.random.Generator) -> None:
    """Overwrite `out` with the logs of a Dirichlet draw. Gamma(a) is Gamma(a + 1)·U^(1/a), which cannot underflow."""
    largest = -np.inf
    for index in range(len(shapes)):
        shape = max(shapes[index], 1e-200)
        out[index] = math.log(rng.standard_gamma(shape + 1)) + math.log(1 - rng.random()) / shape
        largest = max(largest, out[index])
    summed = 0.0
    for index in range(len(shapes)):
        summed += exp_nonpositive(out[index] - largest)
    for index in range(len(shapes)):
        out[index] -= largest + math.log(summed)
