"""From a matrix and its orientation to samples × features."""

import re
from collections.abc import Collection, Iterable
from typing import NoReturn

import numpy as np
import pandas as pd

from omicsbnp.data_loaders import formats
from omicsbnp.data_loaders.matrix import Block, Matrix
from omicsbnp.data_loaders.orientation import FEATURES_IN_ROWS, Verdict
from omicsbnp.data_loaders.row_numbers import sample_index
from omicsbnp.data_loaders.samples import has_sample_type, resolve_duplicates
from omicsbnp.data_loaders.survival_names import survival_columns
from omicsbnp.data_loaders.variable import most_variable
from omicsbnp.errors import InputError, check_count, counted, name_some

MAX_CELLS = 100_000_000  # 800 MB of doubles

_MONTH = "(jan|feb|mar|mär|mrz|apr|sep|sept|oct|okt|nov|dec|dez)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.](\d\d|\d{{4}})",
    re.IGNORECASE,
)
_DATE_SERIAL = re.compile(r"(3[6-9]|4[0-8])\d{3}")  # Excel's day numbers, from 1998 to 2034


def load_platform(
    matrix: Matrix,
    verdict: Verdict,
    *,
    duplicates: str,
    max_features: int | None,
    features: Collection[str] | None,
    sample_type: str = "all",
) -> pd.DataFrame:
    """Read the values, and add to the matrix's notes. Duplicate samples are left for the caller.

    `sample_type` names the samples that features are ranked on; it drops none.
    """
    if max_features is not None:
        check_count("max_features", max_features)
    features_in_rows = verdict.orientation == FEATURES_IN_ROWS
    matrix.notes.insert(0, f"{verdict.orientation.replace('_', ' ')} of {matrix.name}, as {verdict.reason}")
    wanted = None if features is None else listed_names(features)

    def is_feature(ids: list[str]) -> np.ndarray:
        if wanted is None:
            return np.ones(len(ids), dtype=bool)
        return np.array([matrix.main_id(name) in wanted for name in ids], dtype=bool)

    rows, columns_in_file = matrix.table.grid.estimated_rows, len(matrix.column_ids)
    samples, offered = (columns_in_file, rows) if features_in_rows else (rows, columns_in_file)
    most_kept = min(offered, max_features or offered, offered if wanted is None else len(wanted))
    if samples * most_kept > MAX_CELLS:
        _refuse_size(matrix)
    if max_features is not None:
        block, columns = most_variable(
            matrix,
            features_in_rows,
            max_features,
            lambda ids: has_sample_type(ids, sample_type) & ~_is_summary(ids),
            lambda ids: is_feature(ids) & ~_is_summary(ids),
        )
    elif features_in_rows:
        block, columns = _read_all(matrix, wanted, slice(None)), matrix.column_ids
    else:
        kept = np.flatnonzero(is_feature(matrix.column_ids))
        block = _read_all(matrix, None, slice(None) if wanted is None else kept)
        columns = [matrix.column_ids[position] for position in kept]

    table = _labelled(matrix, block, columns)
    table = _without_clinical_rows(table, matrix.notes) if features_in_rows else table.T
    if wanted is not None:
        _report_list(matrix, wanted, table.index, features_in_rows, ranked=max_features is not None)
    place = matrix.name
    if dates := excel_dates(table.index):
        matrix.notes.append(date_warning(dates))
        place += f", in which Excel has turned gene names into dates ({name_some(dates)}),"
    table = resolve_duplicates(table, duplicates, place, "feature", matrix.notes).T
    ids, header = table.index.tolist(), matrix.corner
    if features_in_rows:  # pandas numbers columns from 0 and R from V1, so only people write 1, 2, 3
        header = "sample" if ids[:1] == ["1"] else ""
    table.index, table.columns = sample_index(ids, header), table.columns.rename("feature")
    return table


def listed_names(features: Collection[str]) -> set[str]:
    """Return a user's list of features as a set of text."""
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise InputError(f"features must be a list of names, not {features!r}.")
    return {str(name).strip() for name in features}


def list_note(wanted: set[str], kept: int, absent: list[str]) -> str:
    """Word the note on what such a list kept."""
    lacking = f"; it lacks {name_some(absent)}" if absent else ""
    return f"kept {counted(kept, 'feature')} from a list of {len(wanted):,}{lacking}"


def excel_dates(features: Collection[str]) -> list[str]:
    """Return the feature names that look like what Excel makes of MARCH1 or SEPT2."""
    numbers = [name for name in features if name.isdecimal()]
    serials = filter(_DATE_SERIAL.fullmatch, numbers) if 2 * len(numbers) < len(features) else []
    return [*filter(_DATE.fullmatch, features), *serials]


def date_warning(dates: list[str]) -> str:
    """Word the warning about such names."""
    return (
        f"warning: Excel seems to have turned {counted(len(dates), 'gene name')} into dates "
        f"({name_some(dates)}); restore them from the original file"
    )


def _is_summary(ids: list[str]) -> np.ndarray:
    return np.array([bool(formats.SUMMARY_LABEL.fullmatch(name)) for name in ids], dtype=bool)


def _read_all(matrix: Matrix, wanted_rows: set[str] | None, columns: slice | np.ndarray) -> Block:
    def reduce(block: Block) -> Block:
        if wanted_rows is None:
            return Block(block.ids, block.values[:, columns])
        rows = [n for n, name in enumerate(block.ids) if matrix.main_id(name) in wanted_rows]
        return Block([block.ids[n] for n in rows], block.values[rows])

    blocks, cells = [], 0
    for block in matrix.map_blocks(reduce):
        blocks.append(block)
        if (cells := cells + block.values.size) > MAX_CELLS:
            _refuse_size(matrix)
    return Block.stacked(blocks)


def _refuse_size(matrix: Matrix) -> NoReturn:
    raise InputError(
        f"{matrix.name} holds more than the {MAX_CELLS:,} values that a platform may have. Keep its most variable "
        "features while reading, as with max_features=20000, or list the ones you want with features=."
    )


def _labelled(matrix: Matrix, block: Block, columns: list[str]) -> pd.DataFrame:
    ids = matrix.feature_names(block.ids)
    if "" in ids:
        position = ids.index("")
        where = f"below row {ids[position - 1]!r}" if position else "at the top"
        raise InputError(
            f"{matrix.name} has {counted(ids.count(''), 'row')} with values but no id, first {where}. "
            "Fill in the ids, or remove these rows."
        )
    table = pd.DataFrame(block.values, pd.Index(ids, dtype=str), pd.Index(columns, dtype=str), copy=False)
    is_sentence = np.array([name.count(" ") > 1 or ": " in name for name in ids], dtype=bool)
    remarks = _is_summary(ids)
    remarks[is_sentence] |= np.isnan(block.values[is_sentence]).all(axis=1)
    if remarks.any():
        matrix.notes.append(f"left out rows of totals or remarks ({name_some(table.index[remarks])})")
        table = table[~remarks]
    return table


def _without_clinical_rows(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Survival that is left among the features would shape the subtypes, and predict itself."""
    is_trait = table.index.str.lower().isin(formats.PATIENT_TRAITS)
    clinical = is_trait | table.index.isin(survival_columns(table.index.tolist()))
    if not clinical.any():
        return table
    notes.append(f"left out rows that belong in a clinical table ({name_some(table.index[clinical])})")
    return table[~clinical]


def _report_list(
    matrix: Matrix, wanted: set[str], kept: pd.Index, features_in_rows: bool, ranked: bool
) -> None:
    if not len(kept):
        offered = matrix.first_block.ids if features_in_rows else matrix.column_ids
        raise InputError(
            f"{matrix.name} has none of the listed features ({name_some(sorted(wanted), 3)}); it has "
            f"{name_some(offered[:3])}. Spell the names alike."
        )
    matrix.notes.append(list_note(wanted, len(kept), [] if ranked else sorted(wanted.difference(kept))))
