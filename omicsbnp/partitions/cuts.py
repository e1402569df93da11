"""The options that turn a clustering into labels."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from omicsbnp.errors import InputError, check_between, check_choice, check_count, check_options
from omicsbnp.partitions.tree import LINKAGES


class Cut(TypedDict, total=False):
    """How samples get their labels. With none of `k`, `height` and `grouped`, they are the point estimate's.

    Attributes:
        k: Go down the tree until there are this many groups of at least `min_size`.
        height: Cut the tree at this height.
        grouped: Cut where this share of the samples is grouped with at least one other.
        min_size: Smaller groups are "unassigned". By default 2% of the samples, but from 3 to 20.
        keep: Label only this many of the largest groups.
        linkage: The tree: "groups" (the default) joins the point estimate's groups by their features and
            uses similarity within them; "average" and "complete" use 1 − similarity throughout.
        method: The point estimate: "vi" (the default) minimises the expected variation of information, and
            "dahl" is the draw closest to the similarity matrix.
    """

    k: int | None
    height: float | None
    grouped: float | None
    min_size: int | None
    keep: int | None
    linkage: str
    method: str


def check_cut(cut: Cut) -> None:
    """Refuse options that are unknown, out of range or in conflict."""
    check_options("cut options", cut, Cut.__annotations__)
    if len(rules := cut_rules(cut)) > 1:
        raise InputError(f"Give only one of k, height and grouped, not {' and '.join(rules)}.")
    check_choice("linkage", cut.get("linkage", "groups"), LINKAGES)
    if rules and cut.get("linkage", "groups") != "groups" and cut.get("method", "vi") != "vi":
        raise InputError(
            f"A cut of the {cut['linkage']} tree by {rules[0]} has no use for method={cut['method']!r}."
        )
    for name in ("k", "min_size", "keep"):
        if cut.get(name) is not None:
            check_count(name, cut.get(name))
    for name, highest in (("height", np.inf), ("grouped", 1)):
        if cut.get(name) is not None:
            check_between(name, cut.get(name), 0, highest)
    if (cut.get("keep") or 0) > (cut.get("k") or np.inf):
        raise InputError(f"keep={cut['keep']} asks for more groups than k={cut['k']} makes.")


def cut_rules(cut: Mapping[str, object]) -> list[str]:
    """Return which of the options that choose a height are given."""
    return [name for name in ("k", "height", "grouped") if cut.get(name) is not None]
