"""Missing cells, filled in from the nearest samples.

The result is that of scikit-learn's `KNNImputer`, which ranks the samples anew for every feature.
"""

import numpy as np

NEIGHBOURS = 10
_SAMPLES_PER_BLOCK = 512


def imputed(values: np.ndarray) -> np.ndarray:
    """Return samples × features with each gap set to the mean of the nearest samples that have the feature.

    Distance is the mean squared difference over the features that two samples both have.
    """
    known, centre = ~np.isnan(values), np.nanmean(values, axis=0)
    centred = np.where(known, values - centre, 0)
    weights, squares = known.astype(centred.dtype), np.square(centred)
    filled, receivers = values.copy(), np.flatnonzero(~known.all(axis=1))
    for block in np.array_split(receivers, 1 + len(receivers) // _SAMPLES_PER_BLOCK):
        shared = weights[block] @ weights.T
        total = squares[block] @ weights.T + weights[block] @ squares.T - 2 * centred[block] @ centred.T
        for sample, totals, counts in zip(block, total, shared, strict=True):
            donors, gaps = np.flatnonzero(counts), np.flatnonzero(~known[sample])
            nearest = donors[np.argsort(totals[donors] / counts[donors], kind="stable")]
            filled[sample, gaps] = _mean_of_first(values, nearest, gaps)
    return np.where(np.isnan(filled), centre, filled)


def _mean_of_first(values: np.ndarray, order: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Return each feature's mean over the first samples of `order` that have it; NaN if none does."""
    depth = 3 * NEIGHBOURS
    while True:
        cells = values[np.ix_(order[:depth], features)]
        used = ~np.isnan(cells)
        used &= used.cumsum(axis=0) <= NEIGHBOURS
        if depth >= len(order) or used.sum() == NEIGHBOURS * len(features):
            with np.errstate(invalid="ignore"):
                return np.asarray(cells.sum(axis=0, where=used) / used.sum(axis=0))
        depth *= 4
