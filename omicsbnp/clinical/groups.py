"""Anyone's labels as named groups, matched to other tables by sample id."""

import re

import pandas as pd

from omicsbnp.errors import InputError, check_count, counted, name_some
from omicsbnp.outcomes import is_placeholder
from omicsbnp.partitions.labels import UNASSIGNED
from omicsbnp.tables import with_text_labels

MIN_TESTED = 5  # patients in a group


def by_id(place: str, values: pd.Series) -> pd.Series:
    """Return the values under unique text ids, as a cohort spells them."""
    if not isinstance(values, pd.Series):
        raise InputError(
            f"{place} must be a pandas Series indexed by sample id, not {type(values).__name__}."
        )
    return with_text_labels(place, values.to_frame("values"))["values"].rename(values.name)


def clinical_by_id(clinical: pd.DataFrame) -> pd.DataFrame:
    """Return the clinical table under unique text ids and column names."""
    return with_text_labels("The clinical table", clinical)


def as_groups(values: pd.Series) -> pd.Series:
    """Return a text Categorical without unused levels, in which placeholders such as "NA" are missing.

    A Categorical keeps its order; other levels sort with their numbers as numbers. "unassigned" is last.
    """
    codes, levels = pd.factorize(values, sort=isinstance(values.dtype, pd.CategoricalDtype))
    names = [_level_name(level) for level in levels]
    order = list(dict.fromkeys(name for name in names if name is not None))
    if not isinstance(values.dtype, pd.CategoricalDtype):
        order.sort(key=_natural_order)
    order.sort(key=lambda name: name == UNASSIGNED)
    positions = pd.Index(order, dtype=object).get_indexer([*names, None])
    return pd.Series(pd.Categorical.from_codes(positions[codes], order), values.index, name=values.name)


def matched_groups(labels: pd.Series, ids: pd.Index, place: str) -> tuple[pd.Series, list[str]]:
    """Return the groups of the labelled samples among `ids`, sorted by id, and notes on the others."""
    groups = as_groups(by_id("The labels", labels)).sort_index()
    require_shared_ids("The labels", groups.index, place, ids)
    if groups.isna().all():
        raise InputError("Every label is missing. Give a group for each sample.")
    notes = []
    if len(blank := groups.index[groups.isna()]):
        notes.append(f"Left out {counted(len(blank), 'sample')} with no label ({name_some(blank)}).")
    groups = groups.dropna()
    if len(absent := groups.index[~groups.index.isin(ids)]):
        notes.append(f"Left out {counted(len(absent), 'sample')} not in {place} ({name_some(absent)}).")
    return groups.drop(absent), notes


def require_shared_ids(place: str, ids: pd.Index, other_place: str, other_ids: pd.Index) -> None:
    """Refuse two tables with no sample in common."""
    if not ids.isin(other_ids).any():
        raise InputError(
            f"{place} share no sample id with {other_place}: they have {name_some(ids, 3) or 'none'}, and it "
            f"has {name_some(other_ids, 3) or 'none'}. Index both by sample id, spelt alike."
        )


def untested_groups(groups: pd.Series, min_size: int) -> dict[str, str]:
    """Return the groups that stay out of tests, each with the reason."""
    check_count("min_size", min_size)
    return {
        str(name): "not a group" if name == UNASSIGNED else f"fewer than {counted(min_size, 'patient')}"
        for name, size in groups.value_counts(sort=False).items()
        if name == UNASSIGNED or size < min_size
    }


def left_out_note(of: str, reasons: dict[str, str]) -> list[str]:
    """Return a note that names the groups left out of something, or none."""
    by_reason = {reason: [name for name in reasons if reasons[name] == reason] for reason in reasons.values()}
    listed = "; ".join(f"{name_some(names)} ({reason})" for reason, names in by_reason.items())
    return [f"Left out of {of}: {listed}."] if reasons else []


def _level_name(level: object) -> str | None:
    name = str(int(level)) if isinstance(level, float) and level.is_integer() else str(level).strip()
    # A lone "-" is a level, as in receptor status.
    if name != "-" and is_placeholder(name):
        return None
    return UNASSIGNED if name.lower() == UNASSIGNED else name


def _natural_order(name: str) -> list[float | str]:
    parts = re.split(r"(^-\d+|\d+)", name)
    return [float(part) if index % 2 else part.lower() for index, part in enumerate(parts)]
