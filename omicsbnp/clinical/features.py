"""What sets each group apart in the omics data: its marker features, and its gaps."""

import numpy as np
import pandas as pd

from omicsbnp.clinical.groups import left_out_note, matched_groups, untested_groups
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_count
from omicsbnp.mixture.views import sums_by_group
from omicsbnp.partitions.labels import UNASSIGNED
from omicsbnp.preprocessing import prepare

_SD_FLOOR = 0.1  # of a feature's overall SD, so that one which is constant within groups has a finite effect
_MARKER_COLUMNS = ["group", "platform", "feature", "effect", "mean", "mean_rest", "n"]


def markers(
    labels: pd.Series, cohort: Cohort, *, platform: str | None = None, top: int = 10, min_size: int = 3
) -> pd.DataFrame:
    """Rank the features that set each group apart from the other groups.

    There are no p-values: features that made the clusters differ between them by construction.

    Args:
        labels: A group per sample id. "unassigned" samples are on neither side.
        cohort: The prepared cohort; a raw one is prepared with the defaults.
        platform: One platform; by default, each in turn.
        top: How many features to list per group and platform.
        min_size: A group with fewer samples on a platform gets no markers there.

    Returns:
        Rows by `group` and `platform`, largest effect first: the `feature`, its `effect` (Hedges' g, negative
        where the group is lower), the group's `mean` and the others' `mean_rest` on the prepared scale, and
        the group's `n`. `attrs["notes"]` says who was left out.
    """
    check_count("top", top)
    groups, notes = _groups_in(labels, cohort)
    if cohort.preprocessing is None:
        cohort = prepare(cohort if platform is None else cohort.subset(platforms=[platform]))
    order, groups = groups.dtype, groups[groups != UNASSIGNED]
    rows = []
    for name in cohort.platforms if platform is None else [platform]:
        table = cohort.platform(name)
        measured = groups[groups.index.isin(table.index)]
        left_out = untested_groups(measured, min_size)
        if measured.nunique() < 2 or len(measured) < 3:
            notes.append(f"{name}: there are not two groups to compare.")
            continue
        notes += left_out_note(f"the {name} markers", left_out)
        values, codes = table.loc[measured.index].to_numpy(), measured.cat.codes.to_numpy()
        effects, means, means_rest = _hedges_g(values, codes, len(order.categories))
        for code, group in enumerate(order.categories):
            if group not in left_out:
                best = np.argsort(-np.abs(effects[code]).round(9), kind="stable")[
                    :top
                ]  # ties keep their order
                size = np.sum(codes == code)
                rows += [
                    (
                        group,
                        name,
                        table.columns[j],
                        effects[code, j],
                        means[code, j],
                        means_rest[code, j],
                        size,
                    )
                    for j in best[np.isfinite(effects[code, best])]
                ]
    found = pd.DataFrame(rows, columns=_MARKER_COLUMNS).astype({"group": order})
    found = found.sort_values("group", kind="stable", ignore_index=True)
    found["group"] = found["group"].cat.remove_unused_categories()
    found.attrs["notes"] = notes
    return found


def missingness(labels: pd.Series, cohort: Cohort) -> pd.DataFrame:
    """Show whether a group is made of gaps in the data rather than of biology.

    Returns:
        A row per `group` and `platform`: the group's `n` samples, the share `lacking` the platform, and the
        mean `imputed_share` of features in those that have it (in a raw cohort, the share of empty cells).
    """
    groups, notes = _groups_in(labels, cohort)
    tables = []
    for name, table in cohort.platforms.items():
        fitted = cohort.preprocessing
        gaps = table.isna().mean(axis=1) if fitted is None else fitted.platforms[name].imputed_share
        by_sample = pd.DataFrame(
            {"lacking": ~groups.index.isin(table.index), "imputed_share": gaps.reindex(groups.index)}
        )
        by_group = by_sample.groupby(groups.rename("group"), observed=True)
        tables.append(by_group.mean().assign(platform=name, n=by_group.size()).reset_index())
    found = pd.concat(tables).sort_values("group", kind="stable", ignore_index=True)
    found = found[["group", "platform", "n", "lacking", "imputed_share"]]
    found.attrs["notes"] = notes
    return found


def _groups_in(labels: pd.Series, cohort: Cohort) -> tuple[pd.Series, list[str]]:
    if not isinstance(cohort, Cohort):
        raise InputError(f"Expected a Cohort, such as fit.cohort, not {type(cohort).__name__}.")
    return matched_groups(labels, cohort.samples, "the cohort")


def _hedges_g(
    values: np.ndarray, codes: np.ndarray, groups: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return groups × features: the standardised difference from the rest, NaN if constant, and the two means."""
    total, origin = len(values), values[0].astype(float)
    shifted = values - origin  # so that a constant feature is exactly 0
    sizes, sums = sums_by_group(shifted, codes, groups)
    inside, whole = sizes[:, None], sums.sum(axis=0)
    squares = np.einsum("ij,ij->j", shifted, shifted) - whole**2 / total
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, mean_rest = sums / inside, (whole - sums) / (total - inside)
        between = (mean - mean_rest) ** 2 * inside * (total - inside) / total
        within = (squares - between) / (total - 2)
        sd = np.sqrt(np.maximum(within, _SD_FLOOR**2 * (within + between / total)))
        return (1 - 3 / (4 * total - 9)) * (mean - mean_rest) / sd, origin + mean, origin + mean_rest
