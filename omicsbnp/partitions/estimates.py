"""One partition that stands for the posterior."""

import math

import numpy as np

from omicsbnp.partitions.tree import Tree
from omicsbnp.sampling.compiled import kernel, step

_DAHL_PAIRS = 2e9  # pairs compared, at most, in choosing among the draws


def least_squares_draw(draws: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """Return the draw closest to the similarity matrix (Dahl, "Model-based clustering for expression data")."""
    flat = draws.reshape(-1, draws.shape[-1])
    candidates = flat[:: math.ceil(len(flat) / max(50, _DAHL_PAIRS / similarity.size))].astype(np.int32)
    return np.asarray(candidates[_squared_error_excess(candidates, similarity).argmin()])


def least_variation_partition(similarity: np.ndarray, tree: Tree) -> np.ndarray:
    """Return the tree's cut with the least expected variation of information, refined by single moves.

    The loss is Wade and Ghahramani's lower bound: Σ_i log|group of i| − 2·log Σ_{j in it} similarity_ij.
    """
    losses = _losses_up_the_tree(similarity, tree.order, tree.spans)
    heights = np.append(-1.0, tree.heights)
    losses[:-1][np.diff(heights) == 0] = np.inf  # merges at one height are taken together
    groups = tree.groups(heights[losses.argmin()])
    _refine(similarity, groups)
    return groups


@kernel
def _squared_error_excess(candidates: np.ndarray, similarity: np.ndarray) -> np.ndarray:
    """Return each candidate's squared error, less that of all singletons."""
    excess = np.zeros(len(candidates))
    for item in range(len(similarity)):
        for draw in range(len(candidates)):
            total = 0.0
            for other in range(item):
                together = candidates[draw, other] == candidates[draw, item]
                total += together * (1 - 2 * similarity[item, other])
            excess[draw] += total
    return excess


@step
def _size_loss(size: float) -> float:
    """Return a group's share of Σ_i log|group of i|."""
    return size * math.log(max(size, 1))


@kernel
def _losses_up_the_tree(similarity: np.ndarray, order: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return the loss before any merge and after each. A merge joins order[start:middle] to order[middle:stop]."""
    support = np.ones(len(order))
    losses = np.zeros(len(order))
    for merge in range(len(spans)):
        start, middle, stop = spans[merge, 0], spans[merge, 1], spans[merge, 2]
        change = _size_loss(stop - start) - _size_loss(middle - start) - _size_loss(stop - middle)
        for leaf in range(start, stop):
            gained = 0.0
            for other in range(middle if leaf < middle else start, stop if leaf < middle else middle):
                gained += similarity[order[leaf], order[other]]
            change -= 2 * math.log(1 + gained / support[leaf])
            support[leaf] += gained
        losses[merge + 1] = losses[merge] + change
    return losses


@kernel
def _refine(similarity: np.ndarray, groups: np.ndarray) -> None:
    """Move single items between the groups, in place, while that lowers the loss."""
    items, count = len(groups), groups.max() + 1
    size, support = np.zeros(count), np.zeros(items)
    for item in range(items):
        size[groups[item]] += 1
        for other in range(items):
            support[item] += similarity[item, other] * (groups[other] == groups[item])
    own_support, others_gain = np.empty(count), np.empty(count)
    moved = True
    while moved:
        moved = False
        for item in range(items):
            old = groups[item]
            size[old] -= 1
            own_support.fill(1.0)
            others_gain.fill(0.0)
            for other in range(items):
                link = similarity[item, other]
                if link > 0 and other != item:
                    support[other] -= link * (groups[other] == old)
                    own_support[groups[other]] += link
                    others_gain[groups[other]] += math.log(1 + link / support[other])
            best, least = old, np.inf
            for group in range(count):
                loss = _size_loss(size[group] + 1) - _size_loss(size[group]) - 1e-9 * (group == old)
                loss -= 2 * (math.log(own_support[group]) + others_gain[group])
                if loss < least:
                    best, least = group, loss
            moved |= best != old
            groups[item], support[item] = best, own_support[best]
            size[best] += 1
            for other in range(items):
                support[other] += similarity[item, other] * (groups[other] == best and other != item)
