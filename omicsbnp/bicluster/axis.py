"""One axis of the matrices, with the other held fixed, and the moves that serve both axes.

The items are the patients, or one platform's probes. The bands are the other axis's clusters, so a cell is a
cluster in a band. An item enters only through the sum S of its values in each band, and the platforms that
measured it: the number m of those values is the band's width, or 0.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.bicluster.atoms import Atoms, weigh_atoms
from omicsbnp.mixture.allocation import allocate_side, list_members
from omicsbnp.mixture.priors import PitmanYor, log_weight_of_split
from omicsbnp.sampling.arithmetic import add_multiple, dot, exp_nonpositive
from omicsbnp.sampling.compiled import allocating_step, step
from omicsbnp.sampling.variates import draw_below, draw_from_total, shuffle

_BLOCK = 128  # items scored by one matrix product
_MOST_CANDIDATES = 64  # for the partner in a split or merge


class Axis(NamedTuple):
    """I items in at most C clusters, across B bands of T platforms."""

    label: np.ndarray  # (I,)
    size: np.ndarray  # (C,)
    statistics: np.ndarray  # (I, B + T) S in each band, then 1 for each platform that measured the item
    platform: np.ndarray  # (B,)
    width: np.ndarray  # (B,)
    precision: np.ndarray  # (B,) 1/σ²
    cells: np.ndarray  # (C, B + T) φ/σ², then −Σ width·φ²/2σ²: times an item's statistics, its log likelihood


@allocating_step
def new_axis(label: np.ndarray, ceiling: int, statistics: np.ndarray, bands: int) -> Axis:
    """Return an axis around `label`, with its clusters counted and its bands and cells yet to be filled in."""
    size, cells = np.zeros(ceiling, np.int64), np.zeros((ceiling, statistics.shape[1]))
    count_labels(label, size)
    return Axis(label, size, statistics, np.zeros(bands, np.uint32), np.zeros(bands), np.zeros(bands), cells)


@step
def count_labels(label: np.ndarray, size: np.ndarray) -> None:
    """Overwrite `size` with the number of items that have each label."""
    size.fill(0)
    for cluster in label:
        size[cluster] += 1


@step
def values_in(axis: Axis, statistics: np.ndarray, band: int) -> float:
    """Return m, the number of values that an item or a cluster with these statistics has in a band."""
    return float(axis.width[band] * statistics[len(axis.platform) + axis.platform[band]])


@step
def set_cell(axis: Axis, cluster: int, band: int, value: float) -> None:
    """Enter a cell's φ in a row of `cells` that was cleared."""
    scaled = axis.cells[cluster, band] = axis.precision[band] * value
    axis.cells[cluster, len(axis.platform) + axis.platform[band]] -= 0.5 * axis.width[band] * scaled * value


@step
def cell_value(axis: Axis, cluster: int, band: int) -> float:
    return float(axis.cells[cluster, band] / axis.precision[band])


@step
def survey(size: np.ndarray) -> tuple[int, int, int]:
    """Return how many clusters are occupied, the end of their range, and the first free one (or the ceiling)."""
    occupied, end, free = 0, 0, len(size)
    for cluster in range(len(size)):
        if size[cluster] > 0:
            occupied, end = occupied + 1, cluster + 1
        else:
            free = min(free, cluster)
    return occupied, end, free


@step
def log_marginal(axis: Axis, atoms: Atoms, statistics: np.ndarray) -> float:
    """Return the log likelihood of a cluster with these statistics, its cells summed over the atoms."""
    value = 0.0
    for band in range(len(axis.platform)):
        total, count = statistics[band], values_in(axis, statistics, band)
        if count > 0:
            summed, scale = weigh_atoms(atoms, axis.platform[band], total, count, axis.precision[band])
            value += math.log(summed) + scale
    return value


@step
def draw_atom(axis: Axis, atoms: Atoms, statistics: np.ndarray, band: int, rng: np.random.Generator) -> int:
    """Draw the atom of one cell of a cluster with these statistics."""
    total, count = statistics[band], values_in(axis, statistics, band)
    summed, _ = weigh_atoms(atoms, axis.platform[band], total, count, axis.precision[band])
    return draw_from_total(atoms.chance, len(atoms.chance), summed, rng)


@step
def _draw_cells(
    axis: Axis, atoms: Atoms, cluster: int, statistics: np.ndarray, rng: np.random.Generator
) -> None:
    axis.cells[cluster].fill(0.0)
    for band in range(len(axis.platform)):
        set_cell(axis, cluster, band, atoms.value[draw_atom(axis, atoms, statistics, band, rng)])


@allocating_step
def gibbs_sweep(
    axis: Axis, atoms: Atoms, prior: PitmanYor, birth_chance: float, rng: np.random.Generator
) -> None:
    """Draw each item's cluster given the cells.

    Pricing a new cluster is the costly part, so an item is offered one only with `birth_chance`. Otherwise
    it chooses among the existing clusters, or stays if it is alone. Either update is an exact conditional.
    """
    items, ceiling = len(axis.label), len(axis.size)
    chance = np.zeros(ceiling + 1)
    occupied, end, free = survey(axis.size)
    for start in range(0, items, _BLOCK):
        stop = min(start + _BLOCK, items)
        scored = min(ceiling, end + 8)  # with room for a few births
        scores = np.dot(axis.statistics[start:stop], axis.cells[:scored].T)
        for item in range(start, stop):
            own, offered = axis.label[item], rng.random() < birth_chance
            if axis.size[own] == 1 and not offered:
                continue
            axis.size[own] -= 1
            if axis.size[own] == 0:
                occupied, free = occupied - 1, min(free, own)
            opening = -np.inf
            if offered and occupied < ceiling:
                weight = prior.mass + occupied * prior.discount if occupied else 1.0
                opening = math.log(weight) + log_marginal(axis, atoms, axis.statistics[item])
            new = _draw_cluster(axis.size, scores[item - start], end, prior.discount, opening, chance, rng)
            born = new == end
            axis.label[item] = new = free if born else new
            axis.size[new] += 1
            if born:
                _draw_cells(axis, atoms, new, axis.statistics[item], rng)
                occupied, end, free = survey(axis.size)
                if end > scored:
                    scored = min(ceiling, end + 8)
                    scores = np.dot(axis.statistics[start:stop], axis.cells[:scored].T)
                for later in range(item + 1, stop):
                    scores[later - start, new] = dot(axis.statistics[later], axis.cells[new])


@step
def _draw_cluster(
    size: np.ndarray,
    scores: np.ndarray,
    end: int,
    discount: float,
    opening: float,
    chance: np.ndarray,
    rng: np.random.Generator,
) -> int:
    """Draw a cluster below `end` ∝ (n − d)·exp(score), or `end` itself ∝ exp(opening)."""
    largest = opening
    for cluster in range(end):
        if scores[cluster] > largest and size[cluster] > 0:
            largest = scores[cluster]
    summed = chance[end] = exp_nonpositive(opening - largest)
    for cluster in range(end):
        weight = (size[cluster] - discount) * exp_nonpositive(scores[cluster] - largest)
        chance[cluster] = weight if size[cluster] > 0 else 0.0
        summed += chance[cluster]
    return draw_from_total(chance, end + 1, summed, rng)


@allocating_step
def split_or_merge(
    axis: Axis, atoms: Atoms, prior: PitmanYor, proposals: int, rng: np.random.Generator
) -> None:
    """Pick two items; propose to split their cluster around them, or to merge their two clusters.

    The cells are summed out, and drawn anew after a change.
    """
    label, columns = axis.label, axis.statistics.shape[1]
    members, sides = np.zeros(len(label), np.int64), np.zeros(len(label), np.int64)
    parts, whole = np.zeros((2, columns)), np.zeros(columns)
    for _ in range(proposals):
        first = draw_below(len(label), rng)
        second = _draw_partner(axis, first, rng)
        kept, splitting = label[first], label[first] == label[second]
        occupied, _, free = survey(axis.size)
        if first == second or (splitting and occupied == len(axis.size)):
            continue
        count = list_members(label, first, second, members)
        shuffle(members[2:], count - 2, rng)
        threshold = math.log(1 - rng.random())

        log_chance = 0.0
        if splitting:
            log_chance = _allocate(axis, prior, members[:count], sides, parts, splitting, rng)
        else:
            parts.fill(0.0)
            for index in range(count):
                sides[index] = label[members[index]] != kept
                add_multiple(parts[sides[index]], 1.0, axis.statistics[members[index]])
        moved = 0
        for index in range(count):
            moved += sides[index]
        for column in range(columns):
            whole[column] = parts[0, column] + parts[1, column]
        log_odds = math.log(prior.mass + (occupied if splitting else occupied - 1) * prior.discount)
        log_odds += log_weight_of_split(prior.discount, count, moved)
        log_odds += log_marginal(axis, atoms, parts[0]) + log_marginal(axis, atoms, parts[1])
        log_odds -= log_marginal(axis, atoms, whole)
        if not splitting and threshold < -log_odds:  # else it fails whatever the reverse split's chance is
            log_chance = _allocate(axis, prior, members[:count], sides, parts, splitting, rng)
        if threshold >= (log_odds - log_chance if splitting else log_chance - log_odds):
            continue

        source, target = (kept, free) if splitting else (label[second], kept)
        for index in range(count):
            if sides[index] == 1:
                label[members[index]] = target
        axis.size[source] -= moved
        axis.size[target] += moved
        _draw_cells(axis, atoms, kept, parts[0] if splitting else whole, rng)
        if splitting:
            _draw_cells(axis, atoms, free, parts[1], rng)


@step
def _draw_partner(axis: Axis, first: int, rng: np.random.Generator) -> int:
    """Return the nearest of a few random items, as two random ones of many clusters would never merge.

    The choice ignores this axis's labels, so it cancels from the acceptance ratio.
    """
    partner, least = first, np.inf
    for _ in range(int(min(_MOST_CANDIDATES, len(axis.size)) ** (rng.random() ** 2) + 0.5)):
        candidate, distance = draw_below(len(axis.label), rng), 0.0
        for band in range(len(axis.platform)):
            distance += (axis.statistics[first, band] - axis.statistics[candidate, band]) ** 2
        if candidate != first and distance < least:
            partner, least = candidate, distance
    return partner


@step
def _allocate(
    axis: Axis,
    prior: PitmanYor,
    members: np.ndarray,
    sides: np.ndarray,
    parts: np.ndarray,
    drawing: bool,
    rng: np.random.Generator,
) -> float:
    """Grow two `parts` from the first two members, drawing `sides` or retracing them; return the log chance."""
    parts.fill(0.0)
    log_chance, moved = 0.0, 0
    for index in range(len(members)):
        statistics = axis.statistics[members[index]]
        if index < 2:
            sides[index] = index
        else:
            log_odds = math.log((moved - prior.discount) / (index - moved - prior.discount))
            log_odds += _misfit(axis, statistics, parts[0]) - _misfit(axis, statistics, parts[1])
            log_chance += allocate_side(sides, index, log_odds, drawing, rng)
        moved += sides[index]
        add_multiple(parts[sides[index]], 1.0, statistics)
    return log_chance


@step
def _misfit(axis: Axis, statistics: np.ndarray, part: np.ndarray) -> float:
    """Return half the item's squared distance from a part, were cells N(0, 1). It only guides proposals."""
    value = 0.0
    for band in range(len(axis.platform)):
        precision, count = axis.precision[band], values_in(axis, statistics, band)
        known = 1 + precision * values_in(axis, part, band)
        gap = statistics[band] * known - count * precision * part[band]
        value += precision * gap**2 / ((count + 1e-9) * known * (known + count * precision))
    return 0.5 * value
