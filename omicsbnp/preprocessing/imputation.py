"""Missing cells, filled in from the nearest samples.

scikit-learn's `KNNImputer` gives the same values, but counts shared features by an integer matrix product, which
takes most of its time. Keep them the same to the last bit: a checkpoint knows its data by a digest.
"""

import numpy as np

NEIGHBOURS = 10
_DISTANCES_PER_BLOCK = 2**25


def imputed(values: np.ndarray) -> np.ndarray:
    """Return samples × features with each gap set to the mean of the nearest samples that have the feature."""
    gaps, filled = np.isnan(values), values.copy()
    incomplete, length = np.flatnonzero(gaps.any(axis=1)), _DISTANCES_PER_BLOCK // len(values)
    for start in range(0, len(incomplete), length):
        block = incomplete[start : start + length]
        distances = _distances(values[block], values)
        for feature in np.flatnonzero(gaps[block].any(axis=0)):
            lacking, donors = gaps[block, feature], ~gaps[:, feature]
            means = _mean_of_nearest(values[donors, feature], distances[lacking].compress(donors, axis=1))
            no_neighbour = np.nansum(values[:, feature]) / donors.sum()
            filled[block[lacking], feature] = np.where(np.isnan(means), no_neighbour, means)
    return filled


def _distances(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    """Return Euclidean distances over the features that two samples share, scaled up to all; NaN if none."""
    from sklearn.metrics.pairwise import euclidean_distances

    our_gaps, their_gaps = (np.isnan(table).astype(table.dtype) for table in (some, every))
    ours, theirs = np.nan_to_num(some), np.nan_to_num(every)
    squares = euclidean_distances(ours, theirs, squared=True)
    squares -= np.square(ours) @ their_gaps.T
    squares -= our_gaps @ np.square(theirs).T
    shared = (1 - our_gaps) @ (1 - their_gaps).T
    return np.asarray(np.sqrt(squares.clip(0) / np.where(shared > 0, shared, np.nan) * every.shape[1]))


def _mean_of_nearest(donated: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return, for each row of distances, the mean of the nearest donors' values; NaN if none has a distance."""
    count = min(NEIGHBOURS, len(donated))
    nearest = np.argpartition(distances, count - 1)[:, :count]
    usable = (~np.isnan(np.take_along_axis(distances, nearest, axis=1))).astype(donated.dtype)
    with np.errstate(invalid="ignore"):
        return np.asarray((donated[nearest] * usable).sum(axis=1) / usable.sum(axis=1))
