"""Row numbers in place of sample ids, by which tables would be matched by position."""

import re
from collections.abc import Sequence

import pandas as pd

from omicsbnp.data_loaders.formats import column_key
from omicsbnp.errors import InputError, name_some

# What pandas, R and people write above a counter, as `column_key` spells it. Mostly they write nothing.
_COUNTER_NAME = re.compile(r"|unnamed_0|index|level_0|[xv]?_?1|x|rn|n[or]?|row_?(id|names?|no|num(ber)?)?")


def counts_up(ids: Sequence[str], prefix: str = "") -> bool:
    """Tell whether the ids are 0, 1, 2, … or 1, 2, 3, …, in that order."""
    return any(all(name == f"{prefix}{n}" for n, name in enumerate(ids, start)) for start in (0, 1))


def are_row_numbers(ids: Sequence[str], header: object) -> bool:
    """Tell whether ids count up, perhaps as R's V1, V2, …, with no header that says they are the patients'."""
    is_counter = _COUNTER_NAME.fullmatch(column_key("" if header is None else str(header)))
    return bool(is_counter) and len(ids) > 1 and (counts_up(ids) or counts_up(ids, "V"))


def sample_index(ids: Sequence[str], header: object) -> pd.Index:
    """Return the index of a table's samples. Row numbers stay unnamed, so that they can still be told."""
    return pd.Index(ids, dtype=str, name=None if are_row_numbers(ids, header) else "sample")


def check_row_numbers(tables: Sequence[tuple[str, pd.Index]]) -> list[str]:
    """Refuse to match tables by row numbers, unless another's real ids are those numbers. Return notes.

    Args:
        tables: Each table's source and sample ids. The tables of one source are in step.
    """
    numbered = {source: ids for source, ids in tables if are_row_numbers(list(ids), ids.name)}
    if len({source for source, _ in tables}) == 1:
        return []
    identified = [(source, ids) for source, ids in tables if source not in numbered]
    witnesses = {
        source: next((other for other, ids in identified if ids.isin(numbers).all()), None)
        for source, numbers in numbered.items()
    }
    if unproven := [source for source, witness in witnesses.items() if witness is None]:
        raise InputError(
            f"The only sample ids in {name_some(unproven)} are row numbers ({name_some(numbered[unproven[0]], 3)}), "
            "so the tables would be matched by position, which may pair the wrong patients. Give each table "
            "the patients' ids. If these numbers are their ids, say so: head their column 'patient' or, in a "
            "DataFrame, name the index with table.rename_axis('patient')."
        )
    return [
        f"{source}: its ids look like row numbers, and were taken for the patients' numbers of {witness}."
        for source, witness in witnesses.items()
    ]
