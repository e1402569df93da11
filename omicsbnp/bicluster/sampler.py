"""The joint kernel as a `Sampler` for the run driver, and where its chains start."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from omicsbnp.bicluster.kernel import Draws, Matrices, Moves, Priors, State, run_iterations
from omicsbnp.mixture.sampler import size_summaries
from omicsbnp.mixture.views import sums_by_group
from omicsbnp.sampling.chains import Arrays

_STARTING_CLUSTERS = (8, 5, 16, 11)
_STARTING_PROBE_CLUSTERS = (3, 2, 6, 4)  # times the square root of the number of probes
_K_MEANS_STEPS = 5


def gather_matrices(platforms: Sequence[tuple[np.ndarray, np.ndarray]], samples: int) -> Matrices:
    """Return the kernel's data, from each platform's values and its rows' positions among all the samples."""
    first_probe = np.cumsum([0, *(values.shape[1] for values, _ in platforms)])
    joined = np.zeros((samples, first_probe[-1]), np.float32)
    measured = np.zeros((len(platforms), samples), dtype=bool)
    for index, (values, rows) in enumerate(platforms):
        joined[rows, first_probe[index] : first_probe[index + 1]] = values
        measured[index, rows] = True
    squares = np.add.reduceat(np.einsum("ij,ij->j", joined, joined, dtype=float), first_probe[:-1])
    return Matrices(joined, measured, first_probe, squares)


@dataclass(frozen=True, eq=False)
class JointSampler:
    """Samples the cells, and each partition that is not given.

    Its draws are those of `Draws`, with the patients' `clusters` and `entropy`. A given partition is not
    recorded, and `cells` and `atoms` are recorded only when both are given.

    Attributes:
        data: The matrices.
        priors: The priors' fixed values.
        atoms: L.
        mass: α₁ and α₂, or their starting values.
        patient_moves: What an iteration does to the patients, unless they are given.
        probe_moves: Likewise for each platform's probes.
        labels: The patients' clusters, numbered without gaps, if given.
        probe_labels: The probes' clusters, likewise within each platform.
        chunk: Iterations per call of `advance`.
    """

    data: Matrices
    priors: Priors
    atoms: int
    mass: tuple[float, float]
    patient_moves: Moves
    probe_moves: Moves
    labels: np.ndarray | None = None
    probe_labels: np.ndarray | None = None
    chunk: int = 10

    def initial_state(self, rng: np.random.Generator, chain: int) -> Arrays:
        """Start from k-means, with few or many clusters by chain, and atoms spread over the cells' means."""
        data, turn = self.data, chain % len(_STARTING_CLUSTERS)
        blocks = [data.values[:, first:stop] for first, stop in pairwise(data.first_probe)]
        labels = self.labels
        if labels is None:
            clusters = min(_STARTING_CLUSTERS[turn], self.priors.max_clusters)
            labels = _k_means(blocks, data.measured, clusters, rng)
        probe_labels, means, variance = [], [], []
        for platform, block in enumerate(blocks):
            counts, sums = sums_by_group(
                block, np.where(data.measured[platform], labels, -1), labels.max() + 1
            )
            if self.probe_labels is None:
                wanted = int(_STARTING_PROBE_CLUSTERS[turn] * block.shape[1] ** 0.5)
                profiles = (sums / np.sqrt(np.maximum(counts, 1))[:, None]).T
                everywhere = np.ones((1, len(profiles)), dtype=bool)
                columns = _k_means([profiles], everywhere, min(wanted, self.priors.max_probe_clusters), rng)
            else:
                columns = self.probe_labels[data.first_probe[platform] : data.first_probe[platform + 1]]
            widths, totals = sums_by_group(sums.T, columns, columns.max() + 1)
            sizes = np.outer(widths, counts)
            mean = totals[sizes > 0] / sizes[sizes > 0]
            probe_labels.append(columns)
            means.append(mean)
            variance.append(max((data.squares[platform] - mean @ totals[sizes > 0]) / sizes.sum(), 1e-6))
        even = np.full(self.atoms, -np.log(self.atoms))
        return State(
            labels.astype(np.int64),
            np.concatenate(probe_labels).astype(np.int64),
            _spread_over(np.concatenate(means), self.atoms),
            even,
            np.tile(even, (len(blocks), 1)),
            np.array(variance),
            np.array(self.mass, dtype=float),
            rng.uniform(-0.5, 0.5, len(blocks)),
        )._asdict()

    def advance(self, state: Arrays, rng: np.random.Generator, first_iteration: int) -> Arrays:
        """Run one chunk."""
        platforms, samples = self.data.measured.shape
        cells = (0, 0)
        if self.labels is not None and self.probe_labels is not None:
            columns = np.maximum.reduceat(self.probe_labels, self.data.first_probe[:-1]) + 1
            cells = (self.labels.max() + 1, columns.sum())
        draws = Draws(
            np.zeros((self.chunk, samples if self.labels is None else 0), np.int8),
            np.zeros((self.chunk, self.data.first_probe[-1] if self.probe_labels is None else 0), np.int16),
            np.zeros((self.chunk, *cells), np.uint8),
            np.zeros((self.chunk, self.atoms if cells[0] else 0)),
            np.zeros(self.chunk, np.int64),
            np.zeros(self.chunk),
            np.zeros((self.chunk, platforms), np.int64),
            np.zeros((self.chunk, platforms)),
            np.zeros((self.chunk, platforms)),
            np.zeros((self.chunk, 2)),
        )
        patient_moves = self.patient_moves if self.labels is None else Moves()
        probe_moves = self.probe_moves if self.probe_labels is None else Moves()
        run_iterations(self.data, self.priors, patient_moves, probe_moves, State(**state), draws, rng)
        recorded = {name: values for name, values in draws._asdict().items() if values.size}
        if self.labels is None:
            sizes = [np.bincount(labels, minlength=self.priors.max_clusters) for labels in draws.labels]
            recorded |= size_summaries(np.array(sizes))
        return recorded


def _k_means(
    blocks: Sequence[np.ndarray], measured: np.ndarray, clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Return labels after a few steps from random items. An item is compared on the blocks that measured it."""
    items = measured.shape[1]
    labels = np.full(items, -1)
    labels[rng.permutation(items)[:clusters]] = np.arange(min(clusters, items))
    for _ in range(_K_MEANS_STEPS):
        closeness = np.zeros((items, labels.max() + 1), np.float32)
        for block, known in zip(blocks, measured, strict=True):
            counts, sums = sums_by_group(block, np.where(known, labels, -1), labels.max() + 1)
            centres = (sums / np.maximum(counts, 1)[:, None]).astype(block.dtype)
            closeness += block @ centres.T - np.outer(known, 0.5 * np.square(centres).sum(axis=1))
        labels = np.unique(closeness.argmax(axis=1), return_inverse=True)[1]
    return labels


def _spread_over(values: np.ndarray, count: int) -> np.ndarray:
    """Return half the points at the values' quantiles, and half evenly over their range."""
    dense = np.quantile(values, (np.arange(count // 2) + 0.5) / max(count // 2, 1))
    return np.concatenate([dense, np.linspace(values.min(), values.max(), count - len(dense))])
