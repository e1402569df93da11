"""Sample ids across tables: TCGA barcodes, tissue types and duplicates."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbnp.errors import InputError, counted, name_some
from omicsbnp.tables import numeric_table

DUPLICATE_POLICIES = ("error", "first", "mean", "drop")
SAMPLE_TYPES = ("tumour", "normal", "all")

_BARCODE = re.compile(r"TCGA[-._ ](\w\w)[-._ ]([A-Z0-9]{4})(?:[-._ ](\d\d)([A-Z]?)(?:[-._ ][\w.-]+)?)?")


class Barcode(NamedTuple):
    """The parts of a TCGA barcode that matter; `tissue` and `vial` are blank in a patient's barcode."""

    patient: str
    tissue: str
    vial: str


def barcode(name: str) -> Barcode | None:
    """Parse a TCGA barcode of any length, in either letter case, with dashes, dots or underscores."""
    match = _BARCODE.fullmatch(name.upper())
    return Barcode(f"TCGA-{match[1]}-{match[2]}", match[3] or "", match[4] or "") if match else None


def patients(ids: Iterable[str]) -> set[str]:
    """Return the ids with barcodes cut to the patient, which is how tables are compared."""
    return {parsed.patient if (parsed := barcode(name)) else name for name in ids} - {""}


def checked_sample_type(sample_type: object) -> str:
    """Return one of `SAMPLE_TYPES` or a two-digit code."""
    text = str(sample_type).lower().replace("tumor", "tumour")
    if text not in SAMPLE_TYPES and not re.fullmatch(r"\d\d?", text):
        raise InputError(
            f"sample_type must be {name_some(SAMPLE_TYPES)} or a TCGA code such as '06', not {sample_type!r}."
        )
    return text.zfill(2)


def has_sample_type(ids: list[str], sample_type: str) -> np.ndarray:
    """Mark the ids of this type. A patient's barcode counts as a tumour, and other ids as any type."""

    def matches(parsed: Barcode | None) -> bool:
        if parsed is None or sample_type == "all":
            return True
        tissue = parsed.tissue or "01"
        return sample_type in (tissue, {"0": "tumour", "1": "normal"}.get(tissue[0]))

    return np.array([matches(barcode(name)) for name in ids], dtype=bool)


def align_barcodes(
    tables: Mapping[str, pd.DataFrame], sample_type: str, duplicates: str
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame, list[str]]:
    """Give each sample one id on all platforms.

    A patient keeps one tissue, the one with the lowest code, so that a primary tumour on one platform is
    never paired with a metastasis or normal tissue on another.

    Returns:
        The tables; the original ids, as samples × platforms; and notes.
    """
    wanted = {
        name: table.index[has_sample_type(list(table.index), sample_type)] for name, table in tables.items()
    }
    tissues: dict[str, str] = {}
    for parsed in map(barcode, (sample for ids in wanted.values() for sample in ids)):
        if parsed and parsed.tissue:
            tissues[parsed.patient] = min(parsed.tissue, tissues.get(parsed.patient, "99"))

    def shared_id(sample: str) -> str | None:
        parsed = barcode(sample)
        if parsed is None:
            return sample
        if sample_type == "all":
            return f"{parsed.patient}-{parsed.tissue or '01'}"
        return parsed.patient if parsed.tissue in ("", tissues.get(parsed.patient)) else None

    aligned, originals, notes = {}, {}, []
    for name, table in tables.items():
        ids = pd.Series([shared_id(sample) for sample in table.index], dtype=object)
        kept = table.index.isin(wanted[name]) & ids.notna().to_numpy()
        if not kept.any():
            raise InputError(
                f"Platform {name!r} has no samples of type {sample_type!r}, only {name_some(table.index, 3)}. "
                "Choose another sample_type."
            )
        remarks = []
        if not kept.all():
            others = table.index[~kept]
            remarks.append(
                f"kept one tissue per patient, of type {sample_type!r}, and left out "
                f"{counted(len(others), 'other sample')} ({name_some(others, 3)})"
            )
            table, ids = table[kept], ids[kept]
        written = pd.Series(list(table.index), pd.Index(ids.tolist(), name="sample"))
        if len(changed := written[written.index != written]):
            remarks.append(f"matched TCGA barcodes as in {changed.iloc[0]!r} → {changed.index[0]!r}")
        table = table.copy(deep=False)
        table.index = written.index
        aligned[name] = resolve_duplicates(
            table, duplicates, f"Platform {name!r}", "sample", remarks, written
        )
        originals[name] = written[~written.index.duplicated()].reindex(aligned[name].index)
        notes += [f"{name}: {remark}." for remark in remarks]
    return aligned, pd.DataFrame(originals), notes


def resolve_duplicates(
    table: pd.DataFrame,
    policy: str,
    place: str,
    noun: str,
    notes: list[str],
    written: pd.Series | None = None,
) -> pd.DataFrame:
    """Apply the policy to rows that share a label, and add a note. `written` holds the labels in the file."""
    repeated = table.index.duplicated(keep=False)
    if not repeated.any():
        return table
    labels = table.index[repeated].unique()
    shown = name_some(labels)
    if written is not None and written[labels[0]].nunique() > 1:
        shown += f"; the first stands for {name_some(written[labels[0]])}"
    found = f"{counted(len(labels), f'duplicate {noun} id')} ({shown})"
    if policy == "error":
        raise InputError(f'{place} has {found}. Choose duplicates="first", "mean" or "drop", or rename them.')
    notes.append({"first": "kept the first of", "mean": "averaged", "drop": "dropped"}[policy] + f" {found}")
    if policy == "mean":
        return numeric_table(place, table).groupby(level=0, sort=False).mean()
    return table[~(repeated if policy == "drop" else table.index.duplicated())]
