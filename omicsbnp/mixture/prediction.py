"""Groups of fitted samples in feature space: what they explain, and which of them new samples resemble."""

import numpy as np

from omicsbnp.mixture.views import View, sums_by_group

_CELLS_PER_BLOCK = 1_000_000


def group_sums(view: View, codes: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's size and sum of scaled features. `codes` covers all samples; −1 is no group."""
    # Centred first, as sums of large values in single precision would lose the groups' differences.
    return sums_by_group(view.values if view.binary else view.scaled(), codes[view.rows], groups)


def log_predictive(view: View, codes: np.ndarray, groups: int, new: np.ndarray) -> np.ndarray:
    """Return new samples × groups of η·log(m with the sample / m without), over the features it has."""
    sizes, sums = group_sums(view, codes, groups)
    weight = (sizes + view.kappa)[:, None]
    blocks = np.array_split(new, 1 + new.size // _CELLS_PER_BLOCK)
    if view.binary:
        chance = (sums + view.kappa * view.frequency()) / weight
        log_one, log_zero = np.log(chance).T, np.log1p(-chance).T
        scores = [(block == 1) @ log_one + (block == 0) @ log_zero for block in blocks]
    else:
        means, variance = sums / weight, 1 + 1 / weight.T
        scores = [_normal_log_density(view.scaled(block), means, variance) for block in blocks]
    return np.asarray(view.power * np.concatenate(scores))


def _normal_log_density(scaled: np.ndarray, means: np.ndarray, variance: np.ndarray) -> np.ndarray:
    known = ~np.isnan(scaled)
    values = np.where(known, scaled, np.float64(0))
    distance = np.vecdot(values, values)[:, None] - 2 * values @ means.T + known @ np.square(means).T
    return np.asarray(-0.5 * (distance / variance + known.sum(axis=1)[:, None] * np.log(variance)))


def explained_share(view: View, codes: np.ndarray, groups: int) -> float:
    """Return the share of a feature's variance that lies between the groups, averaged over features."""
    grouped = codes[view.rows] >= 0
    values = view.values[grouped]
    if len(values) < 2:
        return np.nan
    centred = values - values.mean(axis=0)
    sizes, sums = sums_by_group(centred, codes[view.rows][grouped], groups)
    between = (np.square(sums) / np.maximum(sizes, 1)[:, None]).sum(axis=0)
    total = np.einsum("ij,ij->j", centred, centred)
    return float(np.mean(between / np.where(total > 0, total, 1)))
