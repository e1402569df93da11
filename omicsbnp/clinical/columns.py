"""Whether a clinical column holds numbers, categories, or nothing to test."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbnp.clinical.groups import as_groups
from omicsbnp.errors import InputError, as_list, check_choice, counted, name_some
from omicsbnp.outcomes import endpoints, is_placeholder

_MAX_CODES = 12  # whole numbers with no more distinct values than this are taken as codes
_CODE_NAME = re.compile(
    r"batch|plate(?!let)|cluster|subtype|(^|_)(site|cent(er|re)|run|lane|chip|slide|tss)(_|\d|$)"
)
_ID_NAME = re.compile(r"barcode|uuid|(^|_)id$")
_SURVIVAL_NAME = re.compile(
    r"_?(os|pfs|pfi|dfs|dfi|dss|rfs|efs|(overall_)?survival)(_(time|event|status|ind|days|months|years))*"
    r"|vital_status|days_to_(death|last_.*)|(death|last_contact)_days_to"
)


class Column(NamedTuple):
    """A column's known values, as floats ("numeric") or a Categorical ("categorical"), or why it is skipped."""

    kind: str
    values: pd.Series
    reason: str = ""


def typed_columns(
    clinical: pd.DataFrame, categorical: Iterable[str], numeric: Iterable[str]
) -> dict[str, Column]:
    """Return every column with its kind. Those named in `categorical` and `numeric` are taken as told."""
    told = {}
    for kind, names in (("categorical", categorical), ("numeric", numeric)):
        for name in as_list(names):
            check_choice(f"Each column in {kind}", name, clinical.columns)
            told[name] = kind
    survival = {name for pair in endpoints(clinical).values() for name in pair}
    columns = {}
    for name, values in clinical.items():
        spelling = re.sub(r"\W+", "_", name.lower())
        if name not in told and (name in survival or _SURVIVAL_NAME.fullmatch(spelling)):
            columns[name] = Column("skipped", values.dropna(), "survival: use survival_by_group")
        else:
            columns[name] = _typed(values, spelling, told.get(name))
    return columns


def known_numbers(values: pd.Series) -> pd.Series | None:
    """Return the known values as floats, dates as days, or None if some are not numbers."""
    if pd.api.types.is_datetime64_any_dtype(values):
        values = values - values.min()
    if pd.api.types.is_timedelta64_dtype(values):
        values = values / pd.Timedelta(days=1)
    if not pd.api.types.is_numeric_dtype(values):
        cells = values.astype(object)
        values = pd.to_numeric(cells[~cells.map(is_placeholder).astype(bool)].map(str), errors="coerce")
        if values.isna().any():
            return None
    return values.dropna().astype(float)


def finite_numbers(values: pd.Series) -> pd.Series:
    """Return a column's known values as floats, and refuse text and infinities."""
    numbers = known_numbers(values)
    if numbers is None or np.isinf(numbers).any():
        cells = values.astype(object)[~values.astype(object).map(is_placeholder).astype(bool)]
        bad = cells[~np.isfinite(pd.to_numeric(cells.map(str), errors="coerce"))]
        raise InputError(
            f"Column {str(values.name)!r} must hold finite numbers, and does not for "
            f"{counted(len(bad), 'patient')} ({name_some(bad.index)}), first {str(bad.iloc[0])!r}. "
            "Correct these cells, or leave them empty."
        )
    return numbers


def _typed(values: pd.Series, name: str, told: str | None) -> Column:
    levels, numbers = as_groups(values).dropna(), known_numbers(values)
    distinct = levels.cat.categories
    if len(distinct) < 2:
        return Column("skipped", levels, "only one value" if len(distinct) else "no values")
    if told == "categorical":
        return Column(told, levels)
    named_code = _CODE_NAME.search(name) or _ID_NAME.search(name)
    if numbers is None:
        text = distinct[pd.to_numeric(distinct, errors="coerce").isna()]
        if told == "numeric" or (len(distinct) - len(text) > max(_MAX_CODES, len(text)) and not named_code):
            patients = name_some(levels.index[levels.isin(text)], 3)
            return Column("skipped", levels, f"text among numbers: {name_some(text, 3)}, for {patients}")
    elif told == "numeric":
        return Column(told, numbers)
    if len(distinct) > len(levels) / 2:
        if numbers is None or _ID_NAME.search(name):
            return Column("skipped", levels, "id-like: values rarely repeat")
        return Column("numeric", numbers)
    if numbers is None or named_code or isinstance(values.dtype, pd.CategoricalDtype):
        return Column("categorical", levels)
    few_codes = len(distinct) <= _MAX_CODES and np.all(numbers == numbers.round())
    return Column("categorical", levels) if few_codes else Column("numeric", numbers)
