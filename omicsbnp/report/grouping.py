"""One set of subtypes, as a report names and describes it."""

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from omicsbnp.errors import counted
from omicsbnp.partitions import UNASSIGNED, Clustering
from omicsbnp.report.wording import percent

_TREES_AT_ONCE = 2  # each needs memory for samples × samples


class Grouping:
    """A clustering of the patients, cut into subtypes.

    Attributes:
        key: Names its files and columns: "bicluster", or "twl_" and the platform.
        label: Names it for the reader: "joint" or the platform, or the model if there is only one platform.
        name: What was clustered: a platform, or "patients".
        clustering: Its posterior.
        cut: The options of `labels`.
        labels: The subtypes.
        confidence: Each patient's mean similarity to the rest of their subtype.
        cautions: What cutting the tree warned of.
        sizes: The number of patients in each subtype.
        unassigned: The number of patients in none.
        min_size: The size below which a group is unassigned.
    """

    def __init__(self, key: str, label: str, clustering: Clustering, cut: Mapping[str, Any]) -> None:
        self.key, self.label, self.name, self.clustering = key, label, clustering.name, clustering
        self.cut: Any = dict(cut)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            self.labels = clustering.labels(**self.cut)
            self.confidence = clustering.confidence(**self.cut)
        self.cautions = sorted({str(each.message) for each in caught if each.category is UserWarning})
        self.sizes = self.labels.value_counts(sort=False).drop(UNASSIGNED, errors="ignore")
        self.unassigned = int(len(self.labels) - self.sizes.sum())
        self.min_size = clustering.min_size(**cut)

    @property
    def title(self) -> str:
        """Such as "joint subtypes"."""
        return f"{self.label} subtypes"

    @property
    def rule(self) -> str | None:
        """How its tree was cut, in words; None for the point estimate."""
        if (k := self.cut.get("k")) is not None:
            return f"into {counted(k, 'group')}"
        if (height := self.cut.get("height")) is not None:
            return f"at a height of {height:g}"
        if (grouped := self.cut.get("grouped")) is not None:
            return f"where {percent(grouped)} of the patients were grouped with another"
        return None


def cut_groupings(fits: Mapping[str, Any], cuts: Mapping[str, Mapping[str, Any]]) -> list[Grouping]:
    """Return the bicluster model's subtypes, then TWL's on each platform."""
    wanted: list[tuple[str, str, Callable[[], Clustering]]] = []
    if fit := fits.get("bicluster"):
        wanted.append(("bicluster", "joint" if len(fit.platforms) > 1 else "bicluster", fit.clustering))
    if fit := fits.get("twl"):
        wanted += [
            (f"twl_{name}", name if len(fit.platforms) > 1 else "TWL", partial(fit.clustering, name))
            for name in fit.platforms
        ]
    with ThreadPoolExecutor(_TREES_AT_ONCE) as pool:
        clusterings = list(pool.map(_with_tree, [clustering for *_, clustering in wanted]))
    return [
        Grouping(key, label, each, cuts.get(each.name, {}))
        for (key, label, _), each in zip(wanted, clusterings, strict=True)
    ]


def _with_tree(make: Callable[[], Clustering]) -> Clustering:
    """Take the slow steps, which release the GIL, and which the clustering remembers."""
    (clustering := make()).tree()
    return clustering
