"""The current regression model as a QR factorisation, which terms enter and leave in O(patients × columns).

A term is one probe's linear column or all of its spline columns. Along the orthonormal directions the
g-prior is spherical: coefficients divided by the noise SD, here called effects, are independent N(0, g).
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.sampling.arithmetic import add_multiple, copy, dot
from omicsbnp.sampling.compiled import step

_COLLINEAR = 1e-9  # the share of a column's variance that the others must leave unexplained


class Problem(NamedTuple):
    """The data and the prior. Patients with events come first, and a candidate's probes are adjacent."""

    basis: np.ndarray  # (probes · width) × patients: each probe's orthonormal columns, the linear one first
    width: int  # columns of a spline
    candidate: np.ndarray  # per probe
    log_share: np.ndarray  # per probe: its log prior chance of representing its candidate
    outcome: np.ndarray  # per patient: the value, or its lower bound if censored
    events: int
    fixed: int  # leading columns that are in every model: the intercept and the covariates
    max_size: int  # the most columns in all
    g: float
    out_weight: float  # the Dirichlet parameter of "out"; those of "linear" and "spline" are 1


class Design(NamedTuple):
    """The model's columns U = QR, and its effects. Entries from `counts[SIZE]` on are unused."""

    directions: np.ndarray  # Q, a row per direction
    loadings: np.ndarray  # R, a row per column of U
    effects: np.ndarray
    columns: np.ndarray  # rows of the basis; a term's are adjacent and in order
    included: np.ndarray  # per candidate
    counts: np.ndarray  # SIZE, LINEAR, SPLINE


SIZE, LINEAR, SPLINE = range(3)


class Term(NamedTuple):
    """A term outside the design, as it would stand at the design's end."""

    identity: np.ndarray  # its probe, and how many columns it has
    directions: np.ndarray
    loadings: np.ndarray
    effects: np.ndarray


@step
def build_term(problem: Problem, design: Design, term: Term) -> bool:
    """Orthogonalise the columns that `term.identity` names against the design; tell whether any is left of each."""
    size = design.counts[SIZE]
    for column in range(term.identity[1]):
        direction, loadings = term.directions[column], term.loadings[column]
        values = problem.basis[term.identity[0] * problem.width + column]
        for patient in range(len(direction)):
            direction[patient] = values[patient]
        for row in range(size + column):
            earlier = design.directions[row] if row < size else term.directions[row - size]
            loadings[row] = dot(earlier, direction)
            add_multiple(direction, -loadings[row], earlier)
        left = dot(direction, direction)
        if left < _COLLINEAR:
            return False
        norm = loadings[size + column] = math.sqrt(left)
        for patient in range(len(direction)):
            direction[patient] /= norm
    return True


@step
def push_term(problem: Problem, design: Design, term: Term) -> None:
    """Append a term that was built on, or popped from, this design."""
    probe, width, size = term.identity[0], term.identity[1], design.counts[SIZE]
    for column in range(width):
        copy(design.directions[size + column], term.directions[column])
        copy(design.loadings[size + column, : size + column + 1], term.loadings[column])
        design.effects[size + column] = term.effects[column]
        design.columns[size + column] = probe * problem.width + column
    _count(problem, design, probe, width, 1)


@step
def pop_term(problem: Problem, design: Design, index: int, term: Term) -> None:
    """Move the design's term number `index` into `term`. What stays is the fit's projection on the rest."""
    size, start, width = design.counts[SIZE], problem.fixed, 0
    for _ in range(index + 1):
        start += width
        is_spline = start + 1 < size and design.columns[start + 1] % problem.width != 0
        width = problem.width if is_spline else 1
    for column in range(width - 1, -1, -1):
        for place in range(start + column, size - width + column):
            _exchange_with_next(design, place)
    rest = size - width
    for column in range(width):
        copy(term.directions[column], design.directions[rest + column])
        copy(term.loadings[column, : rest + column + 1], design.loadings[rest + column])
        term.effects[column] = design.effects[rest + column]
    term.identity[0], term.identity[1] = design.columns[rest] // problem.width, width
    _count(problem, design, term.identity[0], width, -1)


@step
def solve_coefficients(design: Design, noise_sd: float, coefficients: np.ndarray) -> None:
    """Write the coefficients of the design's own columns, β = τ·R⁻¹·effects."""
    size = design.counts[SIZE]
    for row in range(size - 1, -1, -1):
        total = noise_sd * design.effects[row]
        for column in range(row + 1, size):
            total -= design.loadings[column, row] * coefficients[column]
        coefficients[row] = total / design.loadings[row, row]


@step
def _count(problem: Problem, design: Design, probe: int, width: int, change: int) -> None:
    design.counts[SIZE] += change * width
    design.counts[LINEAR if width == 1 else SPLINE] += change
    design.included[problem.candidate[probe]] = change > 0


@step
def _exchange_with_next(design: Design, place: int) -> None:
    """Exchange two adjacent columns of U, and make R triangular again by a Givens rotation."""
    loadings, effects, columns, other = design.loadings, design.effects, design.columns, place + 1
    columns[place], columns[other] = columns[other], columns[place]
    loadings[place, other] = 0.0
    for row in range(other + 1):
        loadings[place, row], loadings[other, row] = loadings[other, row], loadings[place, row]
    radius = math.sqrt(loadings[place, place] ** 2 + loadings[place, other] ** 2)
    cos, sin = loadings[place, place] / radius, loadings[place, other] / radius
    for column in range(place, design.counts[SIZE]):
        turned = _rotated(loadings[column, place], loadings[column, other], cos, sin)
        loadings[column, place], loadings[column, other] = turned
    effects[place], effects[other] = _rotated(effects[place], effects[other], cos, sin)
    first, second = design.directions[place], design.directions[other]
    for patient in range(len(first)):
        first[patient], second[patient] = _rotated(first[patient], second[patient], cos, sin)


@step
def _rotated(first: float, second: float, cos: float, sin: float) -> tuple[float, float]:
    return cos * first + sin * second, cos * second - sin * first
