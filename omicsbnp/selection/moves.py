"""Reversible jumps that add, drop or exchange a term, under the censored likelihood itself.

Moves given imputed times would stick, since those times were drawn from the current model and so favour it.

Every move compares two extensions of one base model: by nothing, by a term that it had, or by a new term.
A new term is chosen from a window of adjacent probes by a rough Bayes factor, and its effects are drawn
from a normal fitted to their conditional. Each extension's weight is its posterior density over its chance
of being proposed, and the ratio of the two weights is the Metropolis-Hastings ratio.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.sampling.arithmetic import add_multiple, copy, dot
from omicsbnp.sampling.compiled import step
from omicsbnp.sampling.variates import draw_below, draw_weighted, exponentiate
from omicsbnp.selection.design import (
    LINEAR,
    SIZE,
    SPLINE,
    Design,
    Problem,
    Term,
    build_term,
    pop_term,
    push_term,
)
from omicsbnp.selection.likelihood import differentiate, log_likelihood

ADD, DROP, EXCHANGE_NEAR, EXCHANGE_FAR = range(4)
_OVERWHELMING = 10.0  # in log odds
_MOST_NEWTON_STEPS = 12


class Workspace(NamedTuple):
    """Scratch arrays of one chain."""

    old: Term
    new: Term
    base: np.ndarray  # residuals, score and curvature of the base model × patients
    trial: np.ndarray  # the same, with a term added
    unexplained: np.ndarray  # the base score, less its part along the design; single precision, as the basis
    log_odds: np.ndarray  # linear and spline, for each probe of the window
    odds: np.ndarray
    normal: np.ndarray  # mean and precision × a term's columns


@step
def jump(
    problem: Problem, design: Design, noise_sd: float, move: int, work: Workspace, rng: np.random.Generator
) -> None:
    """Try one move. ADD and DROP are each other's reverse, and must be tried equally often."""
    terms = design.counts[LINEAR] + design.counts[SPLINE]
    if move != ADD:
        if terms == 0:
            return
        pop_term(problem, design, draw_below(terms, rng), work.old)
        terms -= 1
    information = _expand_at_base(problem, design, noise_sd, work)
    probes, window = len(problem.candidate), len(work.odds) // 2
    old_weight = new_weight = 0.0
    if move in (ADD, DROP):
        old_weight = new_weight = math.log(terms + 1) + log_likelihood(work.base[0], problem.events)

    first, log_total = 0, 0.0
    if move != ADD:
        place = draw_below(window, rng)
        first = (work.old.identity[0] - place) % probes
        log_total = _score_window(problem, design, first, information, work)
        old_weight = log_total - work.log_odds[2 * place + (work.old.identity[1] > 1)]
    if move != DROP:
        if move != EXCHANGE_NEAR:
            first = draw_below(probes, rng)
            log_total = _score_window(problem, design, first, information, work)
        choice = draw_weighted(work.odds, 2 * window, rng)
        work.new.identity[0] = (first + choice // 2) % probes
        work.new.identity[1] = problem.width if choice % 2 else 1
        if log_total == -np.inf or (move != ADD and _same(work)) or not build_term(problem, design, work.new):
            new_weight = -np.inf
        else:
            new_weight = (
                log_total - work.log_odds[choice] + _weigh(problem, design, work.new, work, True, rng)
            )
    if move != ADD and new_weight > -np.inf:
        old_weight += _weigh(problem, design, work.old, work, False, rng)

    if math.log1p(-rng.random()) < new_weight - old_weight:
        if move != DROP:
            push_term(problem, design, work.new)
    elif move != ADD:
        push_term(problem, design, work.old)


@step
def write_residuals(problem: Problem, design: Design, noise_sd: float, residuals: np.ndarray) -> None:
    """Write (outcome − fit) / τ."""
    for patient in range(len(residuals)):
        residuals[patient] = problem.outcome[patient] / noise_sd
    for row in range(design.counts[SIZE]):
        add_multiple(residuals, -design.effects[row], design.directions[row])


@step
def _expand_at_base(problem: Problem, design: Design, noise_sd: float, work: Workspace) -> float:
    """Fill in `base` and `unexplained`, and return the mean curvature: the information in a unit column."""
    write_residuals(problem, design, noise_sd, work.base[0])
    differentiate(work.base[0], problem.events, work.base[1], work.base[2])
    score = work.trial[1]
    copy(score, work.base[1])
    for row in range(design.counts[SIZE]):
        add_multiple(score, -dot(design.directions[row], score), design.directions[row])
    information = 0.0
    for patient in range(len(score)):
        work.unexplained[patient] = score[patient]
        information += work.base[2, patient]
    return information / len(score)


@step
def _score_window(problem: Problem, design: Design, first: int, information: float, work: Workspace) -> float:
    """Write rough odds of adding each term of the window that starts at a probe.

    Returns the log of their total, scaled up to all probes.
    """
    probes, window = len(problem.candidate), len(work.odds) // 2
    per_column, gain = 0.5 * math.log1p(problem.g * information), 0.5 / (information + 1 / problem.g)
    linear = _log_prior_odds(problem, design, 1) - per_column
    spline = -np.inf
    if problem.width > 1:
        spline = _log_prior_odds(problem, design, problem.width) - problem.width * per_column
    largest = -np.inf
    for place in range(window):
        probe = first + place if first + place < probes else first + place - probes
        log_odds = -np.inf if design.included[problem.candidate[probe]] else problem.log_share[probe]
        for column in range(problem.width):
            log_odds += (
                gain * _single_dot(problem.basis[probe * problem.width + column], work.unexplained) ** 2
            )
            if column == 0:
                work.log_odds[2 * place] = _tempered(log_odds + linear)
        work.log_odds[2 * place + 1] = _tempered(log_odds + spline)
        largest = max(largest, work.log_odds[2 * place], work.log_odds[2 * place + 1])
    if largest == -np.inf:
        return largest
    copy(work.odds, work.log_odds)
    exponentiate(work.odds, 2 * window)
    total = 0.0
    for choice in range(2 * window):
        total += work.odds[choice]
    return largest + math.log(total * probes / window)


@step
def _tempered(log_odds: float) -> float:
    """Return the log of the odds' root if they are above 1, and less still if they are overwhelming.

    Rough odds overrate some terms, which must not crowd out the rest: with a strong predictor left out, censoring
    bends the score, and its spline would always be proposed before its line.
    """
    if log_odds <= 2 * _OVERWHELMING:
        return min(log_odds, 0.5 * log_odds)
    return _OVERWHELMING + math.log1p(0.5 * log_odds - _OVERWHELMING)


@step
def _weigh(
    problem: Problem, design: Design, term: Term, work: Workspace, draw: bool, rng: np.random.Generator
) -> float:
    """Return log(prior × likelihood / proposal density of the effects), first drawing the effects if asked."""
    probe, width = term.identity[0], term.identity[1]
    mean, precision = work.normal[0], work.normal[1]
    for column in range(width):
        mean[column] = 0.0
    _newton_step(problem, term, work.base, mean, precision)
    for _ in range(_MOST_NEWTON_STEPS if problem.events < len(problem.outcome) else 0):
        _shift_residuals(term, mean, work)
        differentiate(work.trial[0], problem.events, work.trial[1], work.trial[2])
        if _newton_step(problem, term, work.trial, mean, precision) < 1:
            break

    weight = _log_prior_odds(problem, design, width) + problem.log_share[probe]
    for column in range(width):
        if draw:
            term.effects[column] = mean[column] + rng.standard_normal() / math.sqrt(precision[column])
        effect = term.effects[column]
        weight += 0.5 * (precision[column] * (effect - mean[column]) ** 2 - effect**2 / problem.g)
        weight -= 0.5 * math.log(problem.g * precision[column])
    _shift_residuals(term, term.effects, work)
    return weight + log_likelihood(work.trial[0], problem.events)


@step
def _newton_step(
    problem: Problem, term: Term, at: np.ndarray, mean: np.ndarray, precision: np.ndarray
) -> float:
    """Move each of the term's effects in `mean` towards its conditional mode, from the derivatives `at` it.

    Returns the squared length of the step, in SDs.
    """
    score, curvature, length = at[1], at[2], 0.0
    for column in range(term.identity[1]):
        direction, total = term.directions[column], 1 / problem.g
        for patient in range(len(direction)):
            total += curvature[patient] * direction[patient] ** 2
        precision[column] = total
        change = (dot(direction, score) - mean[column] / problem.g) / total
        mean[column] += change
        length += total * change**2
    return length


@step
def _shift_residuals(term: Term, effects: np.ndarray, work: Workspace) -> None:
    copy(work.trial[0], work.base[0])
    for column in range(term.identity[1]):
        add_multiple(work.trial[0], -effects[column], term.directions[column])


@step
def _log_prior_odds(problem: Problem, design: Design, width: int) -> float:
    """Return the odds that one more candidate has a term of this width, with the Dirichlet weights integrated out."""
    others_out = len(design.included) - design.counts[LINEAR] - design.counts[SPLINE] - 1
    if others_out < 0 or design.counts[SIZE] + width > problem.max_size:
        return -np.inf
    return math.log((1 + design.counts[LINEAR if width == 1 else SPLINE]) / (problem.out_weight + others_out))


@step
def _same(work: Workspace) -> bool:
    return bool(work.old.identity[0] == work.new.identity[0] and work.old.identity[1] == work.new.identity[1])


@step
def _single_dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return float(total)
