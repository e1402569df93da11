"""One iteration of the mixture sampler, its scalar updates, and the loop that Python calls."""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.mixture.labels import Labelling, counted_labels, label_count, new_scratch
from omicsbnp.mixture.likelihood import (
    ABSENT,
    Evidence,
    Sums,
    empty_sums,
    log_evidence,
    log_marginal,
    set_kappa,
    shift_sample,
)
from omicsbnp.mixture.moves import gibbs_sweep, split_or_merge, swap_labels
from omicsbnp.mixture.priors import SAMPLE_MASS, draw_mass
from omicsbnp.sampling.compiled import kernel, step
from omicsbnp.sampling.variates import slice_step

_SLICE_WIDTH = 2.0  # on the log scale of κ


class Settings(NamedTuple):
    """The prior on labels, and what one iteration does to each partition."""

    max_clusters: int  # K
    concentration: float  # a
    sharing: float = 0.0  # 1 / b
    floor: float = 0.0
    learn_kappa: bool = True  # under log κ ~ N(log of its starting value, 1)
    learn_mass: bool = False
    sweeps: int = 1
    split_merges: int = 1
    split_merge_effort: float = 1.0
    swaps: int = 0


class Draws(NamedTuple):
    """Where the iterations are recorded, along the first axis."""

    labels: np.ndarray  # (I, P, N)
    log_likelihood: np.ndarray  # (I, P) Σ η·log m
    sizes: np.ndarray  # (I, P, K)
    kappa: np.ndarray  # (I, V)
    mass: np.ndarray  # (I,)


@kernel
def run_iterations(
    evidence: Evidence,
    settings: Settings,
    prior_kappa: np.ndarray,
    label: np.ndarray,
    kappa: np.ndarray,
    mass: np.ndarray,
    draws: Draws,
    rng: np.random.Generator,
) -> None:
    """Fill `draws`, updating `label`, `kappa` and `mass`. Sums are built afresh, so rounding cannot drift."""
    partitions, samples = label.shape
    labelling = counted_labels(label, settings.max_clusters, settings.concentration, settings.sharing, mass)
    sums = empty_sums(evidence, settings.max_clusters, kappa)
    scratch = new_scratch(partitions, samples, settings.max_clusters)
    for partition in range(partitions):
        for sample in range(samples):
            if label[partition, sample] != ABSENT:
                shift_sample(evidence, sums, partition, label[partition, sample], sample, 1)

    for iteration in range(len(draws.mass)):
        for partition in range(partitions):
            for _ in range(settings.sweeps):
                gibbs_sweep(evidence, sums, labelling, scratch, partition, settings.floor, rng)
            for _ in range(settings.split_merges):
                split_or_merge(
                    evidence, sums, labelling, scratch, partition, settings.split_merge_effort, rng
                )
            if settings.swaps > 0:
                swap_labels(evidence, sums, labelling, scratch, partition, settings.swaps, rng)
        if settings.learn_kappa:
            for view in range(len(kappa)):
                update_kappa(evidence, sums, view, settings.max_clusters, prior_kappa[view], rng)
        if settings.learn_mass:
            mass[0] = draw_mass(mass[0], SAMPLE_MASS, np.zeros(1), labelling.size[:1], rng)
        _record(evidence, sums, labelling, draws, iteration)


@step
def update_kappa(
    evidence: Evidence, sums: Sums, view: int, labels: int, prior_kappa: float, rng: np.random.Generator
) -> None:
    """Slice-sample a view's κ under N(log κ; log prior_kappa, 1) × Π m^η."""
    given = (evidence, sums, view, labels, math.log(prior_kappa))
    log_kappa = slice_step(_kappa_log_density, given, math.log(sums.kappa[view]), _SLICE_WIDTH, rng)
    set_kappa(evidence, sums, view, math.exp(log_kappa))


@step
def _kappa_log_density(log_kappa: float, given: tuple[Evidence, Sums, int, int, float]) -> float:
    evidence, sums, view, labels, centre = given
    value, kappa = 0.0, math.exp(log_kappa)
    for label in range(labels):
        if sums.size[view, label] > 0:
            value += log_marginal(evidence, sums, view, label, kappa)
    return float(evidence.power[view] * value - 0.5 * (log_kappa - centre) ** 2)


@step
def _record(evidence: Evidence, sums: Sums, labelling: Labelling, draws: Draws, iteration: int) -> None:
    partitions, samples = labelling.label.shape
    for partition in range(partitions):
        for sample in range(samples):
            draws.labels[iteration, partition, sample] = labelling.label[partition, sample]
        value = 0.0
        for label in range(label_count(labelling)):
            draws.sizes[iteration, partition, label] = labelling.size[partition, label]
            if labelling.size[partition, label] > 0:
                value += log_evidence(evidence, sums, partition, label)
        draws.log_likelihood[iteration, partition] = value
    for view in range(len(sums.kappa)):
        draws.kappa[iteration, view] = sums.kappa[view]
    draws.mass[iteration] = labelling.mass[0]
