"""Summaries of sampled probe partitions that need no probes × probes matrix."""

import numpy as np

from omicsbnp.sampling.compiled import kernel, step

DAHL_DRAWS = 64


def thinned(draws: np.ndarray, most: int) -> np.ndarray:
    """Return about `most` of chains × draws × probes, spread evenly over each chain, as draws × probes."""
    chains, length, probes = draws.shape
    each = min(length, max(1, most // chains))
    return draws[:, (np.arange(1, each + 1) * length) // each - 1].reshape(-1, probes)


def least_squares_partition(draws: np.ndarray) -> np.ndarray:
    """Return the thinned draw closest to their similarity matrix (Dahl's criterion), refined by single moves.

    With J(a, b) the pairs that two draws both join, draw a's loss is J(a, a) − 2·mean_b J(a, b) and a constant.
    """
    candidates = np.ascontiguousarray(thinned(draws, DAHL_DRAWS), dtype=np.int16)
    clusters = int(candidates.max()) + 1
    tables = np.zeros((len(candidates), clusters, clusters), np.int32)
    joined = np.zeros((len(candidates), len(candidates)))
    _count_joined_pairs(candidates, tables[0], joined)
    labels = candidates[(joined.diagonal() - 2 * joined.mean(axis=1)).argmin()].astype(np.int64)
    _refine(candidates, labels, tables)
    return np.asarray(labels)


@kernel
def _count_joined_pairs(draws: np.ndarray, table: np.ndarray, joined: np.ndarray) -> None:
    """Overwrite `joined` with J, from each pair of draws' contingency table, which is left empty again."""
    for first in range(len(draws)):
        for second in range(first + 1):
            pairs = 0
            for probe in range(draws.shape[1]):
                pairs += table[draws[first, probe], draws[second, probe]]
                table[draws[first, probe], draws[second, probe]] += 1
            for probe in range(draws.shape[1]):
                table[draws[first, probe], draws[second, probe]] = 0
            joined[first, second] = joined[second, first] = pairs


@kernel
def _refine(draws: np.ndarray, labels: np.ndarray, tables: np.ndarray) -> None:
    """Move probes between the clusters, in place, while that lowers the loss.

    A probe joins only a cluster that it is with in most draws. An uncertain one would otherwise cut its loss by
    joining any small, unrelated cluster.

    tables[b, l, k], empty at first, counts the probes of cluster k that have label l in draw b.
    """
    size, gain = np.zeros(tables.shape[2], np.int64), np.zeros(tables.shape[2], np.int64)
    for probe in range(len(labels)):
        _count_probe(draws, probe, labels[probe], 1, size, tables)
    moved = True
    while moved:
        moved = False
        for probe in range(len(labels)):
            best = labels[probe]
            _count_probe(draws, probe, best, -1, size, tables)
            for cluster in range(len(size)):
                gain[cluster] = -len(draws) * size[cluster]
            for draw in range(len(draws)):
                together = tables[draw, draws[draw, probe]]
                for cluster in range(len(size)):
                    gain[cluster] += 2 * together[cluster]
            for cluster in range(len(size)):
                if gain[cluster] > max(gain[best], 0):
                    best, moved = cluster, True
            labels[probe] = best
            _count_probe(draws, probe, best, 1, size, tables)


@step
def _count_probe(
    draws: np.ndarray, probe: int, cluster: int, sign: int, size: np.ndarray, tables: np.ndarray
) -> None:
    size[cluster] += sign
    for draw in range(len(draws)):
        tables[draw, draws[draw, probe], cluster] += sign


def cluster_means(values: np.ndarray, partitions: np.ndarray) -> np.ndarray:
    """Return samples × the clusters of all the partitions: the mean of the probes that a sample has, or NaN.

    `partitions` is draws × probes, each row numbered without gaps.
    """
    counts = partitions.max(axis=1).astype(int) + 1
    clusters = (partitions + (np.cumsum(counts) - counts)[:, None]).astype(np.uint32, order="C")
    means = np.zeros((len(values), counts.sum()), np.float32)
    _average_by_cluster(np.require(values, np.float32, ["C", "W"]), clusters, means)
    return means


@kernel
def _average_by_cluster(values: np.ndarray, clusters: np.ndarray, means: np.ndarray) -> None:
    """Fill in `means`, which starts at 0. `clusters` is draws × probes of its columns."""
    known = np.empty(means.shape[1], np.float32)
    for sample in range(len(values)):
        totals = means[sample]
        known.fill(0)
        for probe in range(values.shape[1]):
            value = values[sample, probe]
            if not np.isnan(value):
                for draw in range(len(clusters)):
                    totals[clusters[draw, probe]] += value
                    known[clusters[draw, probe]] += 1
        for cluster in range(len(totals)):
            totals[cluster] /= known[cluster]
