"""Clusters' sufficient statistics, and their marginal likelihoods with the means integrated out.

Shapes: P partitions of the same N samples, with K labels each, and V views (platforms), each of which
informs one partition. TWL has a view per partition; the bicluster model has one partition for all views.

A Gaussian cluster of n samples with Q = |Σ y|² has log m = −(d/2)·log(1 + n/κ) + Q / (2(n + κ)), so the
data enter only through the Gram matrix. A binary view has the likelihood of `bernoulli`.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.mixture import bernoulli
from omicsbnp.sampling.arithmetic import add_multiple
from omicsbnp.sampling.compiled import allocating_step, step

ABSENT = -1
SPARE_SLOTS = 3  # beyond the K labels: two for a proposal's clusters, and the last always empty


class Evidence(NamedTuple):
    """The data, which never change."""

    gram: np.ndarray  # (V, N, N) of a Gaussian view
    width: np.ndarray  # (V,) N for a Gaussian view and d for a binary one; W is the largest
    measured: np.ndarray  # (V, N)
    dimension: np.ndarray  # (V,) d
    power: np.ndarray  # (V,) η
    binary: np.ndarray  # (V,)
    frequency: np.ndarray  # (V, W) of a binary view's features, in rising order
    ones: np.ndarray  # the features that are 1, by view and sample
    first_one: np.ndarray  # (V, N + 1) where each sample's begin
    first_view: np.ndarray  # (P + 1,) partition p has the views first_view[p] to first_view[p + 1] − 1


class Sums(NamedTuple):
    """Each view's statistics of each cluster, and tables that depend on κ alone."""

    size: np.ndarray  # (V, K + 3) n
    total: np.ndarray  # (V, K + 3, W) T, the sum of the members' Gram rows or binary features
    square: np.ndarray  # (V, K + 3) Q
    kappa: np.ndarray  # (V,)
    log_shrinkage: np.ndarray  # (V, N + 2) −(d/2)·log(1 + n/κ), by n
    half_variance: np.ndarray  # (V, N + 2) 1 / (2(n + κ)), by n
    log_none: np.ndarray  # (V, K + 3, 2) `log_chance_of_none` for others and for members; NaN until needed
    tally: np.ndarray  # (N + 1,) work space


@allocating_step
def empty_sums(evidence: Evidence, labels: int, kappa: np.ndarray) -> Sums:
    """Return the statistics of `labels` empty clusters and the spare slots."""
    views, samples = evidence.measured.shape
    slots = labels + SPARE_SLOTS
    sums = Sums(
        np.zeros((views, slots), np.int64),
        np.zeros((views, slots, evidence.frequency.shape[1])),
        np.zeros((views, slots)),
        kappa,
        np.zeros((views, samples + 2)),
        np.zeros((views, samples + 2)),
        np.zeros((views, slots, 2)),
        np.zeros(samples + 1, np.int64),
    )
    for view in range(views):
        set_kappa(evidence, sums, view, kappa[view])
    return sums


@step
def set_kappa(evidence: Evidence, sums: Sums, view: int, kappa: float) -> None:
    """Store a view's κ, and rebuild its tables."""
    sums.kappa[view] = kappa
    sums.log_none[view].fill(np.nan)
    for count in range(sums.log_shrinkage.shape[1]):
        sums.log_shrinkage[view, count] = -0.5 * evidence.dimension[view] * math.log(1 + count / kappa)
        sums.half_variance[view, count] = 0.5 / (count + kappa)


@step
def shift_sample(evidence: Evidence, sums: Sums, partition: int, slot: int, sample: int, sign: int) -> None:
    """Add a sample to a cluster's statistics (sign 1) or take it out (−1), in O(N)."""
    for view in range(evidence.first_view[partition], evidence.first_view[partition + 1]):
        if not evidence.measured[view, sample]:
            continue
        row, total = evidence.gram[view, sample], sums.total[view, slot]
        sums.size[view, slot] += sign
        if evidence.binary[view]:
            for place in range(evidence.first_one[view, sample], evidence.first_one[view, sample + 1]):
                total[evidence.ones[place]] += sign
            sums.log_none[view, slot].fill(np.nan)
        else:
            sums.square[view, slot] += 2 * sign * total[sample] + row[sample]
            add_multiple(total[: len(row)], float(sign), row)


@step
def combine_slots(
    evidence: Evidence, sums: Sums, partition: int, target: int, first: int, second: int
) -> None:
    """Overwrite a slot with two others' statistics added up. Q lacks the cross terms, unless one is empty."""
    for view in range(evidence.first_view[partition], evidence.first_view[partition + 1]):
        sums.size[view, target] = sums.size[view, first] + sums.size[view, second]
        sums.square[view, target] = sums.square[view, first] + sums.square[view, second]
        sums.log_none[view, target].fill(np.nan)
        totals = sums.total[view]
        for column in range(evidence.width[view]):
            totals[target, column] = totals[first, column] + totals[second, column]


@step
def log_marginal(evidence: Evidence, sums: Sums, view: int, slot: int, kappa: float) -> float:
    """Return log m of one cluster on one view, before the power."""
    count = sums.size[view, slot]
    if count == 0:
        return 0.0
    if evidence.binary[view]:
        frequency = evidence.frequency[view, : evidence.width[view]]
        return bernoulli.log_marginal(frequency, sums.total[view, slot], count, kappa, sums.tally)
    shrinkage = -0.5 * evidence.dimension[view] * math.log1p(count / kappa)
    return float(shrinkage + sums.square[view, slot] / (2 * (count + kappa)))


@step
def log_evidence(evidence: Evidence, sums: Sums, partition: int, slot: int) -> float:
    """Return Σ η·log m of one cluster, over its partition's views."""
    value = 0.0
    for view in range(evidence.first_view[partition], evidence.first_view[partition + 1]):
        value += evidence.power[view] * log_marginal(evidence, sums, view, slot, sums.kappa[view])
    return value


@step
def score_sample(
    evidence: Evidence,
    sums: Sums,
    partition: int,
    sample: int,
    own: int,
    slots: np.ndarray,
    count: int,
    scores: np.ndarray,
) -> None:
    """Overwrite `scores` with Σ η·log(m with the sample / m without it), for the first `count` slots.

    `own` is the slot whose statistics hold the sample now, if any.
    """
    for index in range(count):
        scores[index] = 0.0
    for view in range(evidence.first_view[partition], evidence.first_view[partition + 1]):
        if not evidence.measured[view, sample]:
            continue
        power = evidence.power[view]
        if evidence.binary[view]:
            for index in range(count):
                scores[index] += power * _binary_score(evidence, sums, view, sample, slots[index], own)
            continue
        norm = evidence.gram[view, sample, sample]
        shrinkage, half_variance = sums.log_shrinkage[view], sums.half_variance[view]
        sizes, squares, products = sums.size[view], sums.square[view], sums.total[view, :, sample]
        for index in range(count):
            slot = np.uint64(slots[index])  # unsigned indices need no check for wrapping round
            sign = -1 if slots[index] == own else 1
            size, resized = np.uint64(sizes[slot]), np.uint64(sizes[slot] + sign)
            changed = squares[slot] + 2 * sign * products[slot] + norm
            after = shrinkage[resized] + changed * half_variance[resized]
            scores[index] += sign * power * (after - shrinkage[size] - squares[slot] * half_variance[size])


@step
def _binary_score(evidence: Evidence, sums: Sums, view: int, sample: int, slot: int, own: int) -> float:
    frequency, ones = evidence.frequency[view, : evidence.width[view]], sums.total[view, slot]
    size, itself, kappa = sums.size[view, slot], 1 if slot == own else 0, sums.kappa[view]
    log_none = sums.log_none[view, slot]
    if np.isnan(log_none[itself]):
        log_none[itself] = bernoulli.log_chance_of_none(frequency, ones, size, itself, kappa)
    features = evidence.ones[evidence.first_one[view, sample] : evidence.first_one[view, sample + 1]]
    return float(
        log_none[itself] + bernoulli.log_odds_of_ones(features, frequency, ones, size, itself, kappa)
    )
