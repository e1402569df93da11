"""Whether a matrix has samples or features in its rows, and how that is known."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from omicsbnp.data_loaders import formats
from omicsbnp.data_loaders.matrix import Matrix
from omicsbnp.data_loaders.samples import patients
from omicsbnp.errors import InputError, check_choice, name_some

SAMPLES_IN_ROWS, FEATURES_IN_ROWS = ORIENTATIONS = ("samples_in_rows", "features_in_rows")

_IDS_INSPECTED = 5000
_CLEAR_LEAD = 3  # one axis must share this many times the ids of the other


class Verdict(NamedTuple):
    """One of `ORIENTATIONS`, and the evidence."""

    orientation: str
    reason: str


def orient(
    matrices: Mapping[str, Matrix], known_samples: Iterable[str], chosen: Mapping[str, str | None]
) -> dict[str, Verdict]:
    """Return the orientations that can be told, from the strongest evidence down.

    Args:
        matrices: By platform.
        known_samples: Ids from tables whose orientation is not in doubt, such as the clinical table.
        chosen: The user's overrides.
    """
    for orientation in chosen.values():
        check_choice("orientation", orientation, (*ORIENTATIONS, None))
    axes = {name: (patients(m.first_block.ids), patients(m.column_ids)) for name, m in matrices.items()}
    known = patients(known_samples)

    def by_user(name: str) -> Verdict | None:
        return Verdict(orientation, "it was asked for") if (orientation := chosen.get(name)) else None

    def by_known_ids(name: str) -> Verdict | None:
        decided = (axes[other][ORIENTATIONS.index(v.orientation)] for other, v in verdicts.items())
        return _by_shared_ids(axes[name], known.union(*decided))

    def by_each_other(name: str) -> Verdict | None:
        return _by_shared_ids(axes[name], set().union(*(r | c for o, (r, c) in axes.items() if o != name)))

    verdicts: dict[str, Verdict] = {}
    for evidence in (
        by_user,
        lambda name: _by_format(matrices[name], declared=True),
        by_known_ids,
        lambda name: _by_style_of_ids(matrices[name]),
        lambda name: _by_format(matrices[name], declared=False),
        by_known_ids,
        lambda name: _by_corner(matrices[name]),
        by_known_ids,
        by_each_other,
    ):
        for name in matrices:
            if name not in verdicts and (verdict := evidence(name)):
                verdicts[name] = verdict
    return verdicts


def undecided(matrix: Matrix, known_samples: list[str]) -> InputError:
    """Word the question for a matrix whose orientation cannot be told."""
    others = f" The other tables have {name_some(known_samples, 3)}." if known_samples else ""
    return InputError(
        f"Cannot tell whether the samples of {matrix.name} are its rows ({name_some(matrix.first_block.ids, 3)}) "
        f"or its columns ({name_some(matrix.column_ids, 3)}), as neither alone shares ids with another table."
        f'{others} Set orientation="{SAMPLES_IN_ROWS}" or "{FEATURES_IN_ROWS}".'
    )


def _by_format(matrix: Matrix, declared: bool) -> Verdict | None:
    """A format that shows only in the corner cell proves less, as that cell stays when a table is transposed."""
    found = matrix.table.format
    if found is None or bool(found.first_cell) != declared:
        return None
    return Verdict(FEATURES_IN_ROWS, f"in every {found.name} file")


def _by_shared_ids(axes: tuple[set[str], set[str]], others: set[str]) -> Verdict | None:
    shared = [len(ids & others) for ids in axes]
    # Numbers serve as ids of genes and of patients alike, so a few shared among many prove nothing.
    for axis, ids in enumerate(axes):
        if 2 * shared[axis] < len(ids) and all(name.isdecimal() for name in ids & others):
            shared[axis] = 0
    if max(shared) <= _CLEAR_LEAD * min(shared):
        return None
    axis = shared.index(max(shared))
    return Verdict(ORIENTATIONS[axis], f"its {('row', 'column')[axis]} ids are found in other tables")


def _by_style_of_ids(matrix: Matrix) -> Verdict | None:
    def leaning(ids: list[str]) -> int:
        """Return 1 for ids of samples, -1 for ids of features, and 0 if they could be either."""
        genes = sum(map(bool, map(formats.GENE_SYMBOL.fullmatch, ids)))
        numbered = len({re.sub(r"\d", "", name) for name in ids}) == 1  # col1, col2, ...
        are_features = formats.mostly(formats.FEATURE_ID, ids) or (genes >= 2 and not numbered)
        return formats.mostly(formats.SAMPLE_ID, ids) - are_features

    balance = leaning(matrix.first_block.ids[:_IDS_INSPECTED]) - leaning(matrix.column_ids[:_IDS_INSPECTED])
    return Verdict(ORIENTATIONS[balance < 0], "the style of its ids shows") if balance else None


def _by_corner(matrix: Matrix) -> Verdict | None:
    key, reason = formats.column_key(matrix.corner), f"its ids are headed {matrix.corner!r}"
    if formats.FEATURE_ID_NAME.fullmatch(key):
        return Verdict(FEATURES_IN_ROWS, reason)
    if not formats.SAMPLE_ID_NAME.fullmatch(key):
        return None
    # UCSC Xena writes "sample" in the corner of its tab-separated matrices, where it heads the columns.
    like_xena = key == "sample" and matrix.table.grid.delimiter == "\t"
    in_rows, in_columns = (
        formats.mostly(formats.SHORT_SAMPLE_ID, ids) for ids in (matrix.first_block.ids, matrix.column_ids)
    )
    if (like_xena and not in_rows) or (in_columns and not in_rows):
        return Verdict(FEATURES_IN_ROWS, "the style of its ids shows") if in_columns else None
    return Verdict(SAMPLES_IN_ROWS, reason)
