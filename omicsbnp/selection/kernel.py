"""One chain's iterations: jumps between models, in turn with Gibbs updates of the parameters."""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.sampling.arithmetic import dot
from omicsbnp.sampling.compiled import kernel, step
from omicsbnp.sampling.variates import draw_below
from omicsbnp.selection.design import SIZE, Design, Problem, solve_coefficients
from omicsbnp.selection.likelihood import draw_above, log_likelihood
from omicsbnp.selection.moves import Workspace, jump, write_residuals


class Draws(NamedTuple):
    """What each iteration records. The intercept and the covariates lead `coefficients`."""

    columns: np.ndarray
    coefficients: np.ndarray
    noise_sd: np.ndarray
    log_likelihood: np.ndarray


@kernel
def run_iterations(
    problem: Problem,
    design: Design,
    noise_sd: float,
    moves: np.ndarray,
    rounds: int,
    work: Workspace,
    draws: Draws,
    rng: np.random.Generator,
) -> None:
    """Fill in `draws`, updating `design`. An iteration is `rounds` parameter updates, each with two of the `moves`."""
    for iteration in range(len(draws.noise_sd)):
        for _ in range(rounds):
            noise_sd = update_parameters(problem, design, noise_sd, work.trial[0], rng)
            for _ in range(2):
                jump(problem, design, noise_sd, moves[draw_below(len(moves), rng)], work, rng)
        for column in range(design.counts[SIZE]):
            draws.columns[iteration, column] = design.columns[column]
        solve_coefficients(design, noise_sd, draws.coefficients[iteration])
        write_residuals(problem, design, noise_sd, work.trial[0])
        fit = log_likelihood(work.trial[0], problem.events)
        draws.log_likelihood[iteration] = fit - problem.events * math.log(noise_sd)
        draws.noise_sd[iteration] = noise_sd


@step
def update_parameters(
    problem: Problem, design: Design, noise_sd: float, completed: np.ndarray, rng: np.random.Generator
) -> float:
    """Impute the censored outcomes y, then draw τ, which is returned, and the effects given y.

    With w = Qᵀy, s = g / (1 + g) and y centred, τ² is (yᵀy − s·wᵀw) / χ²(n − 1), and each effect is
    N(s·w / τ, s). The intercept's flat prior has s = 1.
    """
    patients, size = len(completed), design.counts[SIZE]
    write_residuals(problem, design, noise_sd, completed)
    for patient in range(patients):
        bound = completed[patient]
        beyond = 0.0 if patient < problem.events else noise_sd * (draw_above(bound, rng) - bound)
        completed[patient] = problem.outcome[patient] + beyond

    shrinkage, unexplained = problem.g / (1 + problem.g), dot(completed, completed)
    for row in range(size):
        design.effects[row] = dot(design.directions[row], completed)
        unexplained -= (shrinkage if row else 1.0) * design.effects[row] ** 2
    noise_sd = math.sqrt(unexplained / (2 * rng.standard_gamma(0.5 * (patients - 1))))
    for row in range(size):
        kept = shrinkage if row else 1.0
        design.effects[row] = kept * design.effects[row] / noise_sd + math.sqrt(kept) * rng.standard_normal()
    return noise_sd
