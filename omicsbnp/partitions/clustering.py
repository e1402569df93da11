"""The posterior of one partition of samples, whichever model drew it."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import softmax

from omicsbnp.display import summary_html
from omicsbnp.errors import InputError, check_choice, counted
from omicsbnp.mixture.prediction import explained_share, group_sums, log_predictive
from omicsbnp.mixture.views import View, sums_by_group
from omicsbnp.partitions.cuts import Cut, check_cut, cut_rules
from omicsbnp.partitions.estimates import least_squares_draw, least_variation_partition
from omicsbnp.partitions.labels import UNASSIGNED, default_min_size, group_codes, named_groups
from omicsbnp.partitions.similarity import evenly_spaced, similarity_matrix
from omicsbnp.partitions.tree import GROUP_HEIGHT, LINKAGES, Tree

_SAMPLES_COMPARED = 1000  # between chains
_PAIR_DRAWS, _FEWEST_DRAWS = 10**11, 2000  # similarities of many samples use evenly thinned draws


class Clustering:
    """Sampled partitions of some samples, and their summaries. A fit's `clustering()` returns one.

    Attributes:
        name: What was clustered: a platform, or "patients".
        samples: The ids of the clustered samples.
        draws: Labels, as chains × draws × samples.
        views: The features behind the partition, by platform; their rows are positions in `samples`.
    """

    def __init__(self, name: str, samples: pd.Index, draws: np.ndarray, views: Mapping[str, View]) -> None:
        self.name = name
        self.samples = samples
        self.draws = draws
        self.views = dict(views)
        self._shares: np.ndarray | None = None
        self._trees: dict[tuple[str, str], Tree] = {}
        self._estimates: dict[str, np.ndarray] = {}

    def similarity(self) -> pd.DataFrame:
        """Return samples × samples: the share of draws in which two samples are in one cluster."""
        return pd.DataFrame(self._similarity.copy(), self.samples, self.samples, copy=False)

    def ordered_similarity(self, order: np.ndarray | None = None, *, max_size: int = 1000) -> np.ndarray:
        """Return the similarities in an order, by default the tree's, thinned evenly to `max_size` rows."""
        order = self.tree().order if order is None else order
        shown = order[evenly_spaced(len(order), max_size)]
        return self._similarity[np.ix_(shown, shown)]

    def thinned_draws(self, most: int) -> np.ndarray:
        """Return at most this many draws × samples, spread evenly over the chains."""
        chains, length, _ = self.draws.shape
        return self.draws[np.divmod(evenly_spaced(chains * length, most), length)]

    def tree(self, linkage: str = "groups", method: str = "vi") -> Tree:
        """Return the dendrogram; see `Cut` for the options."""
        check_choice("linkage", linkage, LINKAGES)
        key = linkage, method if linkage == "groups" else ""
        if key not in self._trees:
            if linkage == "groups":
                groups = self._estimate(method)
                statistics = [group_sums(view, groups, groups.max() + 1) for view in self.views.values()]
                powers = [view.power for view in self.views.values()]
                weighted = [(n, sums * np.sqrt(p)) for (n, sums), p in zip(statistics, powers, strict=True)]
                self._trees[key] = Tree.of_groups(self._similarity, groups, weighted)
            else:
                self._trees[key] = Tree.of_similarity(self._similarity, linkage)
        return self._trees[key]

    def cut_height(self, **cut: Unpack[Cut]) -> float | None:
        """Return the height at which these options cut their tree, or None if the labels are not a cut of it."""
        check_cut(cut)
        linkage = cut.get("linkage", "groups")
        if (height := cut.get("height")) is not None:
            return height
        if (k := cut.get("k")) is not None:
            return self.tree(linkage, cut.get("method", "vi")).height_for_groups(k, self.min_size(**cut))
        if (grouped := cut.get("grouped")) is not None:
            return self.tree(linkage, cut.get("method", "vi")).height_for_share(grouped)
        return GROUP_HEIGHT if linkage == "groups" else None

    def min_size(self, **cut: Unpack[Cut]) -> int:
        """Return the size below which these options leave a group unassigned."""
        return cut.get("min_size") or default_min_size(len(self.samples))

    def labels(self, **cut: Unpack[Cut]) -> pd.Series:
        """Return each sample's group: "1" is the largest, and the rest of the samples are "unassigned"."""
        height, method, k = self.cut_height(**cut), cut.get("method", "vi"), cut.get("k")
        if height is None or not cut_rules(cut):
            groups = self._estimate(method)
        else:
            groups = self.tree(cut.get("linkage", "groups"), method).groups(height)
        labels = named_groups(groups, self.samples, min_size=self.min_size(**cut), keep=cut.get("keep") or k)
        if k is not None and (found := len(group_codes(labels)[1])) < (cut.get("keep") or k):
            warnings.warn(
                f"{self.name}: no cut has {k} groups of at least {counted(self.min_size(**cut), 'sample')}; the "
                f"most is {found}. Fit with n_clusters={k} or a higher resolution for more.",
                stacklevel=2,
            )
        return labels

    def confidence(self, **cut: Unpack[Cut]) -> pd.Series:
        """Return each sample's mean similarity to the rest of its group; NaN if it is alone or unassigned."""
        codes, names = group_codes(self.labels(**cut))
        sizes, support = sums_by_group(self._similarity, codes, len(names))
        confidence = np.full(len(codes), np.nan)
        for group in np.flatnonzero(sizes > 1):
            members = codes == group
            confidence[members] = (support[group, members] - 1) / (sizes[group] - 1)
        return pd.Series(confidence.clip(0, 1), self.samples, name="confidence")

    def groups(self, **cut: Unpack[Cut]) -> pd.DataFrame:
        """Return each group's size, share of the samples and mean confidence."""
        by_group = self.confidence(**cut).groupby(self.labels(**cut), observed=True)
        sizes = by_group.size()
        return pd.DataFrame({"samples": sizes, "share": sizes / sizes.sum(), "confidence": by_group.mean()})

    def contributions(self, **cut: Unpack[Cut]) -> pd.Series:
        """Return, per platform, the share of the features' variance that the groups explain."""
        codes, names = group_codes(self.labels(**cut))
        shares = {name: explained_share(view, codes, len(names)) for name, view in self.views.items()}
        return pd.Series(shares, name="variance explained")

    def chain_agreement(self) -> pd.DataFrame:
        """Return chains × chains: 1 − Σ|A − B| / Σ(A + B) over two chains' similarities of distinct samples."""
        chosen = evenly_spaced(len(self.samples), _SAMPLES_COMPARED)
        thinned = evenly_spaced(self.draws.shape[1], _FEWEST_DRAWS)
        pairs = [
            similarity_matrix(chain[thinned][:, chosen])[np.tril_indices(len(chosen), -1)]
            for chain in self.draws
        ]
        agreement = np.eye(len(pairs))
        for first, second in combinations(range(len(pairs)), 2):
            difference, total = (
                np.abs(pairs[first] - pairs[second]).sum(),
                (pairs[first] + pairs[second]).sum(),
            )
            agreement[first, second] = agreement[second, first] = 1 - difference / (total or 1)
        return pd.DataFrame(agreement).rename_axis(index="chain", columns="chain")

    def membership(
        self, labels: pd.Series, new: Mapping[str, pd.DataFrame], views: Mapping[str, View] | None = None
    ) -> pd.DataFrame:
        """Return new samples × groups of probabilities, from their values of the views' features.

        NaN values are left out. `views` stands in for the clustering's own.
        """
        codes, names = group_codes(labels)
        if not names:
            raise InputError("Every sample is unassigned, so there is no group to predict. Lower min_size.")
        if not new:
            raise InputError(f"The new patients have no platform that says anything of {self.name}.")
        views = self.views if views is None else views
        scores = [
            pd.DataFrame(log_predictive(views[name], codes, len(names), table.to_numpy()), table.index)
            for name, table in new.items()
        ]
        total = pd.concat(scores).groupby(level=0).sum() + np.log(np.bincount(codes[codes >= 0]))
        return pd.DataFrame(softmax(total.to_numpy(), axis=1), total.index, pd.Index(names, name="subtype"))

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.groups().to_string()}"

    def _repr_html_(self) -> str:
        return summary_html(self._title(), self.groups())

    def _title(self) -> str:
        small = f"groups under {self.min_size()} are {UNASSIGNED}"
        return f"Clustering of {counted(len(self.samples), 'sample')} ({self.name}); {small}"

    @property
    def _similarity(self) -> np.ndarray:
        if self._shares is None:  # in Python 3.11, cached_property would make all clusterings take turns
            draws = self.thinned_draws(max(_FEWEST_DRAWS, _PAIR_DRAWS // len(self.samples) ** 2))
            self._shares = similarity_matrix(draws)
        return self._shares

    def _estimate(self, method: str) -> np.ndarray:
        check_choice("method", method, ("vi", "dahl"))
        if method not in self._estimates:
            if method == "vi":
                groups = least_variation_partition(self._similarity, self.tree("average"))
            else:
                groups = least_squares_draw(self.draws, self._similarity)
            self._estimates[method] = np.unique(groups, return_inverse=True)[1]
        return self._estimates[method]


def worst_chain_agreement(clusterings: Iterable[Clustering]) -> pd.Series:
    """Return, by name, the agreement of each clustering's two chains that differ most."""
    worst = {each.name: each.chain_agreement().min(axis=None) for each in clusterings}
    return pd.Series(worst, name="chain agreement")
