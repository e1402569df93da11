"""The updates of one partition. Each leaves prior × Π m^η invariant, unless a likelihood floor is set."""

import math

import numpy as np

from omicsbnp.mixture.allocation import allocate_side, list_members
from omicsbnp.mixture.labels import (
    Labelling,
    Scratch,
    affinity,
    draw_empty,
    empty_weight,
    label_count,
    list_occupied,
    relabel,
    weigh_empties,
)
from omicsbnp.mixture.likelihood import (
    ABSENT,
    Evidence,
    Sums,
    combine_slots,
    log_evidence,
    score_sample,
    shift_sample,
)
from omicsbnp.mixture.priors import log_weight_of_split
from omicsbnp.sampling.compiled import step
from omicsbnp.sampling.variates import draw_below, draw_weighted, exponentiate, shuffle

_CHEAP_SHARE = 1 / 12  # of the samples; smaller proposals are always made


@step
def gibbs_sweep(
    evidence: Evidence,
    sums: Sums,
    labelling: Labelling,
    scratch: Scratch,
    partition: int,
    floor: float,
    rng: np.random.Generator,
) -> None:
    """Draw each sample's label given the rest: ∝ (n_k + a)·(1 + r_ik / b)·(likelihood ratio^η + floor).

    The empty labels share one likelihood, so they are weighed as one and told apart only when chosen.
    """
    slots, weights = scratch.slots, scratch.weights
    labels = label_count(labelling)
    occupied = list_occupied(labelling, partition, slots)
    for sample in range(labelling.label.shape[1]):
        own = labelling.label[partition, sample]
        if own == ABSENT:
            continue
        alone = labelling.size[partition, own] == 1
        empties = labels - occupied + (1 if alone else 0)
        score_sample(evidence, sums, partition, sample, own, slots, occupied + 1, weights)
        if empties == 0:
            weights[occupied] = -np.inf
        exponentiate(weights, occupied + 1)

        lift = 0.0
        if floor > 0:
            lift = floor * (labels - occupied) * weights[occupied]
            for index in range(occupied):
                lift += floor * weights[index]
        empty_affinity = float(labels)
        for other in range(labelling.label.shape[0]):
            if other != partition and labelling.label[other, sample] != ABSENT:
                empty_affinity += labelling.sharing
        sizes, uses = labelling.size[partition], labelling.uses[sample]
        for index in range(occupied):
            slot, itself = np.uint64(slots[index]), 1 if slots[index] == own else 0
            pull = 1 + labelling.sharing * (uses[slot] - itself) if sizes[slot] > itself else 0.0
            weights[index] = (weights[index] + lift) * (sizes[slot] - itself + labelling.concentration) * pull
            empty_affinity -= pull
        if empties > 0:
            weights[occupied] = (weights[occupied] + lift) * empty_weight(labelling, empties) * empty_affinity

        choice = draw_weighted(weights, occupied + 1, rng)
        new = slots[choice]
        if choice == occupied:
            new = draw_empty(labelling, partition, sample, own if alone else ABSENT, weights, rng)
        if new != own:
            shift_sample(evidence, sums, partition, own, sample, -1)
            shift_sample(evidence, sums, partition, new, sample, 1)
            relabel(labelling, partition, sample, new)
            if alone or choice == occupied:
                occupied = list_occupied(labelling, partition, slots)


@step
def split_or_merge(
    evidence: Evidence,
    sums: Sums,
    labelling: Labelling,
    scratch: Scratch,
    partition: int,
    effort: float,
    rng: np.random.Generator,
) -> None:
    """Pick two samples; propose to split their cluster around them, or to merge their two clusters.

    The first sample's part keeps its label. A proposal that involves a large share of the samples is costly, and is
    made only with the chance `effort`; a split and its reverse involve the same samples, so that chance cancels.
    """
    label, members, sides = labelling.label[partition], scratch.members, scratch.sides
    first, second = draw_below(len(label), rng), draw_below(len(label), rng)
    if first == second or label[first] == ABSENT or label[second] == ABSENT:
        return
    kept, splitting = label[first], label[first] == label[second]
    involved = labelling.size[partition, kept] + (
        0 if splitting else labelling.size[partition, label[second]]
    )
    if effort < 1 and rng.random() > max(effort, (_CHEAP_SHARE * len(label) / involved) ** 2):
        return
    left = label_count(labelling)
    right, empty = left + 1, left + 2
    empties = left - list_occupied(labelling, partition, scratch.slots) + (0 if splitting else 1)
    if empties == 0:
        return
    freed = ABSENT if splitting else label[second]
    other = draw_empty(labelling, partition, second, freed, scratch.weights, rng) if splitting else freed
    # Log ratio, split over merged, of everything but the likelihood and the allocation. The second sample's
    # affinity for its label cancels against the chance of drawing that label.
    all_empties = weigh_empties(labelling, partition, second, freed, scratch.weights)
    log_ratio = math.log(
        empty_weight(labelling, empties) * all_empties / affinity(labelling, partition, second, kept)
    )
    count = list_members(label, first, second, members)
    threshold = math.log1p(-rng.random())

    if not splitting:
        for index in range(count):
            sides[index] = 0 if label[members[index]] == kept else 1
        _pool(evidence, sums, label, partition, left, kept, other)
        log_ratio += _log_prior_of_split(labelling, scratch, partition, count, kept, other)
        log_ratio += _log_evidence_of_split(evidence, sums, partition, left, kept, other)
        if threshold > -log_ratio:
            return  # the reverse split's chance is at most 1, so it need not be computed

    shuffle(members[2:], count - 2, rng)
    log_ratio -= _allocate(evidence, sums, labelling, scratch, partition, count, kept, other, splitting, rng)
    if splitting:
        log_ratio += _log_prior_of_split(labelling, scratch, partition, count, kept, other)
        log_ratio += _log_evidence_of_split(evidence, sums, partition, kept, left, right)
    if threshold > (log_ratio if splitting else -log_ratio):
        return

    if not splitting:
        _pool(evidence, sums, label, partition, left, kept, other)
    combine_slots(evidence, sums, partition, kept, left, empty)
    combine_slots(evidence, sums, partition, other, right if splitting else empty, empty)
    for index in range(count):
        if sides[index] == 1:
            relabel(labelling, partition, members[index], other if splitting else kept)


@step
def _pool(
    evidence: Evidence, sums: Sums, label: np.ndarray, partition: int, target: int, first: int, second: int
) -> None:
    """Overwrite a spare slot with the statistics of two clusters' union."""
    combine_slots(evidence, sums, partition, target, first, second)
    for view in range(evidence.first_view[partition], evidence.first_view[partition + 1]):
        for sample in range(len(label)):
            if label[sample] == second:
                sums.square[view, target] += 2 * sums.total[view, first, sample]


@step
def _log_evidence_of_split(
    evidence: Evidence, sums: Sums, partition: int, whole: int, first: int, second: int
) -> float:
    """Return the log likelihood ratio of two slots to the one that holds their union."""
    apart = log_evidence(evidence, sums, partition, first) + log_evidence(evidence, sums, partition, second)
    return apart - log_evidence(evidence, sums, partition, whole)


@step
def _log_prior_of_split(
    labelling: Labelling, scratch: Scratch, partition: int, count: int, kept: int, other: int
) -> float:
    """Return the log prior ratio of the members' two sides to their union, but for the second sample."""
    moved, log_affinity = 1, 0.0
    for index in range(2, count):
        if scratch.sides[index] == 1:
            sample = scratch.members[index]
            moved += 1
            here = affinity(labelling, partition, sample, kept)
            there = affinity(labelling, partition, sample, other)
            log_affinity += math.log(there / here) if there != here else 0.0
    return log_affinity + log_weight_of_split(-labelling.concentration, count, moved)


@step
def _allocate(
    evidence: Evidence,
    sums: Sums,
    labelling: Labelling,
    scratch: Scratch,
    partition: int,
    count: int,
    kept: int,
    other: int,
    drawing: bool,
    rng: np.random.Generator,
) -> float:
    """Grow two clusters in the spare slots, by drawing sides or retracing the present ones.

    Overwrites `scratch.sides`, and returns the log probability of the allocation.
    """
    slots, scores, sides = scratch.slots, scratch.weights, scratch.sides
    left = label_count(labelling)
    for side in range(2):
        slots[side], sides[side] = left + side, side
        combine_slots(evidence, sums, partition, left + side, left + 2, left + 2)
    log_chance, moved = 0.0, 0
    for index in range(count):
        sample = scratch.members[index]
        if index >= 2:
            score_sample(evidence, sums, partition, sample, ABSENT, slots, 2, scores)
            stay = (index - moved + labelling.concentration) * affinity(labelling, partition, sample, kept)
            move = (moved + labelling.concentration) * affinity(labelling, partition, sample, other)
            sides[index] = labelling.label[partition, sample] != kept
            log_odds = scores[1] - scores[0] + math.log(move / stay)
            log_chance += allocate_side(sides, index, log_odds, drawing, rng)
        moved += sides[index]
        shift_sample(evidence, sums, partition, left + sides[index], sample, 1)
    return log_chance


@step
def swap_labels(
    evidence: Evidence,
    sums: Sums,
    labelling: Labelling,
    scratch: Scratch,
    partition: int,
    proposals: int,
    rng: np.random.Generator,
) -> None:
    """Propose to exchange two labels of one partition, which lines its clusters up with the others'.

    Only the affinities change, so after one pass over the samples each proposal costs O(1).
    """
    label, log_affinities, renamed = labelling.label[partition], scratch.affinities, scratch.slots
    labels = label_count(labelling)
    _tabulate_affinities(labelling, partition, log_affinities, scratch.weights)
    occupied = list_occupied(labelling, partition, scratch.members)
    for cluster in range(labels):
        renamed[cluster] = cluster
    for _ in range(proposals):
        first, second = scratch.members[draw_below(occupied, rng)], draw_below(labels, rng)
        gain = log_affinities[first, renamed[second]] + log_affinities[second, renamed[first]]
        gain -= log_affinities[first, renamed[first]] + log_affinities[second, renamed[second]]
        if gain >= 0 or (gain > -30 and rng.random() < math.exp(gain)):
            renamed[first], renamed[second] = renamed[second], renamed[first]

    for sample in range(len(label)):
        if label[sample] != ABSENT and renamed[label[sample]] != label[sample]:
            relabel(labelling, partition, sample, renamed[label[sample]])
    spare, empty = labels, labels + 2
    for cluster in range(labels):
        while renamed[cluster] != cluster:
            target = renamed[cluster]
            combine_slots(evidence, sums, partition, spare, target, empty)
            combine_slots(evidence, sums, partition, target, cluster, empty)
            combine_slots(evidence, sums, partition, cluster, spare, empty)
            renamed[cluster], renamed[target] = renamed[target], target


@step
def _tabulate_affinities(
    labelling: Labelling, partition: int, table: np.ndarray, per_use: np.ndarray
) -> None:
    """Overwrite table[k, l] with Σ log(1 + r_il / b) over the members i of cluster k."""
    partitions, samples = labelling.label.shape
    table.fill(0.0)
    for uses in range(1, partitions):
        per_use[uses] = math.log(1 + labelling.sharing * uses) / uses
    for sample in range(samples):
        own = labelling.label[partition, sample]
        for other in range(partitions):
            there = labelling.label[other, sample]
            if other != partition and own != ABSENT and there != ABSENT:
                table[own, there] += per_use[labelling.uses[sample, there] - (1 if there == own else 0)]
