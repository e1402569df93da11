"""One iteration of the joint sampler (Yan and Guha, section 3.1), and the loop that Python calls.

Shapes: N patients, T platforms, P probes on all platforms together, L atoms. An iteration begins by drawing
every cell from its conditional, so the cells are no part of a chain's state.
"""

import math
from typing import NamedTuple

import numpy as np

from omicsbnp.bicluster.atoms import Atoms, update_values, update_weights
from omicsbnp.bicluster.axis import (
    Axis,
    cell_value,
    count_labels,
    draw_atom,
    gibbs_sweep,
    new_axis,
    set_cell,
    split_or_merge,
    survey,
    values_in,
)
from omicsbnp.mixture.priors import SAMPLE_MASS, PitmanYor, draw_discount, draw_mass
from omicsbnp.sampling.arithmetic import add_multiple
from omicsbnp.sampling.compiled import allocating_step, kernel, step

NOISE_SHAPE, NOISE_RATE = 1.0, 0.01  # σ²/τ₀² is inverse Gamma: two observations' worth
PROBE_MASS = 10.0  # the prior mean of α₁


class Matrices(NamedTuple):
    """The data, which never change."""

    values: np.ndarray  # (N, P), 0 where not measured
    measured: np.ndarray  # (T, N)
    first_probe: np.ndarray  # (T + 1,)
    squares: np.ndarray  # (T,) the sum of the squared values


class Priors(NamedTuple):
    """What is fixed of the priors."""

    max_clusters: int
    max_probe_clusters: int
    platform_mass: float  # α₃
    shared_mass: float  # α₄
    patient_discount: float = 0.0  # −1 for a finite mixture
    learn_probe_mass: bool = True
    learn_patient_mass: bool = True
    learn_atoms: bool = True  # and their weights, and σ
    shared_noise: bool = False


class Moves(NamedTuple):
    """What an iteration does to one axis. By default nothing: the partition is given."""

    sweeps: int = 0
    birth_chance: float = 0.0
    split_merges: int = 0


class State(NamedTuple):
    """Where a chain stands."""

    labels: np.ndarray  # (N,)
    probe_labels: np.ndarray  # (P,) numbered within each platform
    atoms: np.ndarray  # (L,) θ
    shared_weights: np.ndarray  # (L,) log w
    weights: np.ndarray  # (T, L) log π
    variance: np.ndarray  # (T,) σ²
    mass: np.ndarray  # (2,) α₁, α₂
    signed_discount: np.ndarray  # (T,) d is its positive part


class Draws(NamedTuple):
    """Where the iterations are recorded, along the first axis. What is not wanted has a last axis of length 0."""

    labels: np.ndarray  # (I, N)
    probe_labels: np.ndarray  # (I, P)
    cells: np.ndarray  # (I, patient clusters, probe clusters of all platforms) atoms' indices
    atoms: np.ndarray  # (I, L)
    atoms_used: np.ndarray  # (I,)
    log_likelihood: np.ndarray  # (I,)
    probe_clusters: np.ndarray  # (I, T)
    variance: np.ndarray  # (I, T)
    discount: np.ndarray  # (I, T)
    mass: np.ndarray  # (I, 2)


@kernel
def run_iterations(
    data: Matrices,
    priors: Priors,
    patient_moves: Moves,
    probe_moves: Moves,
    state: State,
    draws: Draws,
    rng: np.random.Generator,
) -> None:
    """Fill `draws`, updating `state`. A draw is recorded while its cells are known, before the labels move."""
    platforms = len(data.measured)
    atoms = Atoms(state.atoms, state.shared_weights, state.weights, np.zeros(len(state.atoms)))
    first_band = np.zeros(platforms + 1, np.int64)
    probe_sizes = np.zeros((platforms, priors.max_probe_clusters), np.int64)
    probes_move = probe_moves.sweeps + probe_moves.split_merges > 0
    patients_move = patient_moves.sweeps + patient_moves.split_merges > 0
    most_bands = min(len(state.probe_labels), platforms * priors.max_probe_clusters)
    space = np.empty(len(state.labels) * (most_bands + platforms))  # reused, as fresh pages are slow
    for iteration in range(len(draws.mass)):
        if iteration == 0 or probes_move:
            patients = _patient_axis(data, priors, state, first_band, space)
        if iteration == 0 or probes_move or patients_move:
            by_cluster = _cluster_statistics(patients)
        _update_cells(data, priors, state, patients, by_cluster, atoms, draws, iteration, rng)
        _record(state, first_band, draws, iteration)

        _move(patients, atoms, PitmanYor(state.mass[1], priors.patient_discount), patient_moves, rng)
        if priors.learn_patient_mass:
            sizes = np.zeros((1, priors.max_clusters), np.int64)
            count_labels(state.labels, sizes[0])
            state.mass[1] = draw_mass(state.mass[1], SAMPLE_MASS, np.zeros(1), sizes, rng)
        if not probes_move:
            continue
        for platform in range(platforms):
            probes = _probe_axis(data, priors, state, patients, platform, first_band)
            signed = state.signed_discount[platform]
            _move(probes, atoms, PitmanYor(state.mass[0], max(signed, 0.0)), probe_moves, rng)
            count_labels(probes.label, probe_sizes[platform])
            state.signed_discount[platform] = draw_discount(signed, state.mass[0], probes.size, rng)
        if priors.learn_probe_mass:
            state.mass[0] = draw_mass(state.mass[0], PROBE_MASS, state.signed_discount, probe_sizes, rng)


@allocating_step
def _move(axis: Axis, atoms: Atoms, prior: PitmanYor, moves: Moves, rng: np.random.Generator) -> None:
    for _ in range(moves.sweeps):
        gibbs_sweep(axis, atoms, prior, moves.birth_chance, rng)
    split_or_merge(axis, atoms, prior, moves.split_merges, rng)


@allocating_step
def _patient_axis(
    data: Matrices, priors: Priors, state: State, first_band: np.ndarray, space: np.ndarray
) -> Axis:
    """Close the gaps in the probes' labels; return the patients across every platform's probe clusters.

    Overwrites `first_band` with where each platform's bands begin, and `space` with the statistics.
    """
    platforms = len(data.measured)
    renamed = np.zeros(priors.max_probe_clusters, np.int64)
    band_of, band_size = np.zeros(len(state.probe_labels), np.uint32), np.zeros(len(state.probe_labels))
    bands = 0
    for platform in range(platforms):
        first, stop = data.first_probe[platform], data.first_probe[platform + 1]
        count_labels(state.probe_labels[first:stop], renamed)
        for cluster in range(len(renamed)):
            if renamed[cluster] > 0:
                band_size[bands], renamed[cluster] = renamed[cluster], bands
                bands += 1
        for probe in range(first, stop):
            band_of[probe] = renamed[state.probe_labels[probe]]
            state.probe_labels[probe] = band_of[probe] - first_band[platform]
        first_band[platform + 1] = bands

    patients, columns = len(state.labels), bands + platforms
    axis = new_axis(
        state.labels, priors.max_clusters, space[: patients * columns].reshape(-1, columns), bands
    )
    for patient in range(patients):
        statistics, values = axis.statistics[patient], data.values[patient]
        for band in range(bands):
            statistics[band] = 0.0
        for probe in range(len(values)):
            statistics[band_of[probe]] += values[probe]
        for platform in range(platforms):
            statistics[bands + platform] = data.measured[platform, patient]
    for platform in range(platforms):
        for band in range(first_band[platform], first_band[platform + 1]):
            axis.platform[band], axis.width[band] = platform, band_size[band]
    return axis


@allocating_step
def _probe_axis(
    data: Matrices, priors: Priors, state: State, patients: Axis, platform: int, first_band: np.ndarray
) -> Axis:
    """Return one platform's probes across the patient clusters, with the cells that `patients` holds."""
    first, stop = data.first_probe[platform], data.first_probe[platform + 1]
    bands = survey(patients.size)[0]
    statistics = np.zeros((stop - first, bands + len(data.measured)))
    for probe in range(len(statistics)):
        statistics[probe, bands + platform] = 1.0
    ceiling = min(priors.max_probe_clusters, stop - first)
    axis = new_axis(state.probe_labels[first:stop], ceiling, statistics, bands)
    band = 0
    for cluster in range(len(patients.size)):
        if patients.size[cluster] == 0:
            continue
        sums, count = np.zeros(stop - first), 0
        for patient in range(len(patients.label)):
            if patients.label[patient] == cluster and data.measured[platform, patient]:
                add_multiple(sums, 1.0, data.values[patient, first:stop])
                count += 1
        for probe in range(len(sums)):
            statistics[probe, band] = sums[probe]
        axis.platform[band], axis.width[band] = platform, count
        axis.precision[band] = 1 / state.variance[platform]
        for column in range(first_band[platform], first_band[platform + 1]):
            set_cell(axis, column - first_band[platform], band, cell_value(patients, cluster, column))
        band += 1
    return axis


@allocating_step
def _cluster_statistics(axis: Axis) -> np.ndarray:
    """Return the items' statistics added up by cluster."""
    by_cluster = np.zeros((survey(axis.size)[1], axis.statistics.shape[1]))
    for item in range(len(axis.label)):
        add_multiple(by_cluster[axis.label[item]], 1.0, axis.statistics[item])
    return by_cluster


@step
def _set_precisions(axis: Axis, variance: np.ndarray) -> None:
    for band in range(len(axis.platform)):
        axis.precision[band] = 1 / variance[axis.platform[band]]


@allocating_step
def _update_cells(
    data: Matrices,
    priors: Priors,
    state: State,
    patients: Axis,
    by_cluster: np.ndarray,
    atoms: Atoms,
    draws: Draws,
    iteration: int,
    rng: np.random.Generator,
) -> None:
    """Draw every cell's atom, then θ, w, π and σ. Overwrites the patients' cells, and records the fit."""
    bands, end = len(patients.platform), len(by_cluster)
    _set_precisions(patients, state.variance)
    held = np.zeros((end, bands), np.int64)
    uses = np.zeros(atoms.weight.shape, np.int64)
    totals, counts = np.zeros(atoms.weight.shape), np.zeros(atoms.weight.shape)
    for cluster in range(end):
        for band in range(bands if patients.size[cluster] > 0 else 0):
            held[cluster, band] = atom = draw_atom(patients, atoms, by_cluster[cluster], band, rng)
            platform = patients.platform[band]
            uses[platform, atom] += 1
            totals[platform, atom] += by_cluster[cluster, band]
            counts[platform, atom] += values_in(patients, by_cluster[cluster], band)

    if priors.learn_atoms:
        update_values(atoms, totals, counts, state.variance, rng)
        update_weights(atoms, uses, priors.platform_mass, priors.shared_mass, rng)
    draws.log_likelihood[iteration] = _update_noise(data, priors, state, totals, counts, rng)
    _set_precisions(patients, state.variance)
    patients.cells.fill(0.0)
    for cluster in range(end):
        for band in range(bands):
            set_cell(patients, cluster, band, atoms.value[held[cluster, band]])
        for band in range(draws.cells.shape[-1]):
            draws.cells[iteration, cluster, band] = held[cluster, band]
    for atom in range(len(atoms.value)):
        cells = 0
        for platform in range(len(uses)):
            cells += uses[platform, atom]
        draws.atoms_used[iteration] += cells > 0


@allocating_step
def _update_noise(
    data: Matrices,
    priors: Priors,
    state: State,
    totals: np.ndarray,
    counts: np.ndarray,
    rng: np.random.Generator,
) -> float:
    """Draw σ², one for each platform or for all, given Σ S and Σ m by atom; return the log likelihood."""
    residual, observed = np.zeros(len(totals)), np.zeros(len(totals))
    for platform in range(len(totals)):
        pool = 0 if priors.shared_noise else platform
        residual[pool] += data.squares[platform]
        for atom, value in enumerate(state.atoms):
            residual[pool] += value * (value * counts[platform, atom] - 2 * totals[platform, atom])
            observed[pool] += counts[platform, atom]
    log_likelihood = 0.0
    for platform in range(len(totals)):
        if priors.shared_noise and platform > 0:
            state.variance[platform] = state.variance[0]
        elif priors.learn_atoms:
            shape = NOISE_SHAPE + observed[platform] / 2
            state.variance[platform] = (NOISE_RATE + residual[platform] / 2) / rng.standard_gamma(shape)
        variance = state.variance[platform]
        log_likelihood -= 0.5 * (residual[platform] / variance + observed[platform] * math.log(variance))
    return log_likelihood


@step
def _record(state: State, first_band: np.ndarray, draws: Draws, iteration: int) -> None:
    for patient in range(draws.labels.shape[1]):
        draws.labels[iteration, patient] = state.labels[patient]
    for probe in range(draws.probe_labels.shape[1]):
        draws.probe_labels[iteration, probe] = state.probe_labels[probe]
    for atom in range(draws.atoms.shape[1]):
        draws.atoms[iteration, atom] = state.atoms[atom]
    for platform in range(len(state.variance)):
        draws.probe_clusters[iteration, platform] = first_band[platform + 1] - first_band[platform]
        draws.variance[iteration, platform] = state.variance[platform]
        draws.discount[iteration, platform] = max(state.signed_discount[platform], 0.0)
    draws.mass[iteration, 0], draws.mass[iteration, 1] = state.mass[0], state.mass[1]
