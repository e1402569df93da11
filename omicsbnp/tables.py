"""One of a user's tables, checked: text labels on both axes, and numbers in its cells."""

import numpy as np
import pandas as pd

from omicsbnp.errors import InputError, counted, name_some


def with_text_labels(place: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with unique text labels on both axes."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"{place} must be a pandas DataFrame indexed by sample id, not {type(table).__name__}."
        )
    axes = []
    for labels, noun in ((table.index, "sample id"), (table.columns, "column name")):
        text = pd.Index([str(label).strip() for label in labels], dtype=str)
        if blank := int((labels.to_flat_index().isna() | (text == "")).sum()):
            raise InputError(f"{place} has {counted(blank, f'blank {noun}')}. Fill in or remove them.")
        if text.has_duplicates:
            raise InputError(
                f"{place} has duplicate {noun}s: {name_some(text[text.duplicated()].unique())}. "
                "Rename, average or drop them."
            )
        axes.append(text)
    table = table.copy()
    table.index, table.columns = axes[0].rename("sample"), axes[1]
    return table


def numeric_table(place: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return the table as one block of finite or missing floats; single precision stays single."""
    dtypes = set(table.dtypes)
    if not all(pd.api.types.is_numeric_dtype(dtype) for dtype in dtypes):
        numbers = table.astype(object).apply(pd.to_numeric, errors="coerce")
        _refuse_cells(place, table, (numbers.isna() & table.notna()).to_numpy(), "text")
        table = numbers
    values = table.to_numpy(dtype=np.float32 if dtypes == {np.dtype("float32")} else np.float64)
    _refuse_cells(place, table, np.isinf(values), "infinities")
    return pd.DataFrame(values, table.index, table.columns, copy=False)


def _refuse_cells(place: str, table: pd.DataFrame, bad: np.ndarray, kind: str) -> None:
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        raise InputError(
            f"{place} has {kind} in {counted(bad.sum(), 'cell')}, first {str(table.iat[row, column])!r} at "
            f"sample {table.index[row]!r}, feature {table.columns[column]!r}. "
            "Replace them with numbers, or leave them empty."
        )
