"""The rows of clinical tables, matched to the samples of the platforms."""

from collections.abc import Collection

import pandas as pd

from omicsbnp.cohort import refuse_respelled_ids
from omicsbnp.data_loaders.clinical import Records
from omicsbnp.data_loaders.formats import names_samples
from omicsbnp.data_loaders.samples import barcode, patients
from omicsbnp.data_loaders.survival_names import find_overall
from omicsbnp.errors import InputError, counted, name_some


def matched_rows(
    tables: list[Records], originals: pd.DataFrame, id_column: str | None, duplicates: str
) -> tuple[pd.DataFrame, list[tuple[str, pd.Index]]]:
    """Join clinical tables into one row for each sample that any of them describes.

    Args:
        tables: Where they share a column, the first that describes a sample supplies it.
        originals: Samples × platforms, the ids as each platform wrote them.
        id_column: The user's choice, for the tables that have this column.
        duplicates: The policy for rows that share an id and disagree.

    Returns:
        The joined table, and each table's name with the ids that it was matched by.
    """
    if id_column is not None and not any(id_column in records.cells for records in tables):
        raise InputError(f"No clinical table has a column {id_column!r}.")
    fullest = pd.Series([max(ids, key=len) for ids in originals.fillna("").to_numpy()], originals.index)
    joined, matched_by = pd.DataFrame(index=originals.index[:0]), []

    def priority(records: Records) -> tuple[bool, bool]:
        # A table of samples may name each one's patient, through whom a table of patients is then reached.
        links = len([name for name in records.cells if names_samples(name)]) > 1
        return not links, not find_overall(records.cells.columns).is_complete

    for records in sorted(tables, key=priority):
        links = [fullest, *(joined[name].dropna().astype(str) for name in joined if names_samples(name))]
        columns = [str(id_column)] if id_column in records.cells else records.id_columns()
        column, link = _best_match(records, columns, links)
        table = records.indexed(column)
        matched_by.append((records.name, table.index))
        table = _rows_for(records, table, link, duplicates)
        shared = table.columns.intersection(joined.columns)
        if len(shared):
            records.notes.append(
                f"an earlier table's {name_some(shared)} stand for the samples that both describe"
            )
        later = table.loc[table.index.difference(joined.index), shared]
        parts = [part for part in (joined, later) if len(part)] or [joined]
        joined = pd.concat([pd.concat(parts), table.drop(columns=shared)], axis=1)
    return joined, matched_by


def _best_match(records: Records, columns: list[str], links: list[pd.Series]) -> tuple[str, pd.Series]:
    """Return the id column and the samples' ids that match best. A sample's id beats its patient's."""
    columns = sorted(columns, key=lambda name: name != "" and "sample" not in name.lower())
    offers = []
    for column in columns:
        known = patients(records.text(column))
        is_unique = records.cells[column].is_unique
        for link in links:
            offers.append((sum(bool(patients([name]) & known) for name in link), is_unique, column, link))
    count, _, column, link = max(offers, key=lambda offer: offer[:2])
    if not count:
        raise _no_shared_ids(records, records.cells[records.id_columns()[0]], links[0])
    return column, link


def _no_shared_ids(records: Records, ids: Collection[str], samples: Collection[str]) -> InputError:
    return InputError(
        f"{records.name} shares no sample id with the platforms: it has {name_some(ids, 3)}, and they have "
        f"{name_some(samples, 3)}. Spell the ids alike, or name the column that holds them with id_column=."
    )


def _rows_for(records: Records, table: pd.DataFrame, link: pd.Series, duplicates: str) -> pd.DataFrame:
    """Give each sample the row of its own vial, else of its tissue, else of its patient."""
    by_patient: dict[str, list[str]] = {}
    for name in table.index.unique():
        by_patient.setdefault(parsed.patient if (parsed := barcode(name)) else name, []).append(name)

    def best_row(name: str) -> str | None:
        sample = barcode(name)
        if sample is None:
            return name if name in by_patient else None
        ranked = []
        for row in by_patient.get(sample.patient, []):
            _, tissue, vial = barcode(row) or sample
            if tissue in (sample.tissue, "") or (not sample.tissue and tissue < "10"):
                ranked.append((not tissue, tissue, vial != sample.vial, row))
        return min(ranked)[-1] if ranked else None

    rows = link.map(best_row).dropna()
    if not len(rows):
        raise _no_shared_ids(records, table.index, link)
    refuse_respelled_ids(records.name, patients(table.index), patients(link))
    used = table.index.isin(rows)
    if not used.all():
        records.notes.append(f"left out {counted((~used).sum(), 'row')} with no sample in the cohort")
    table = records.without_duplicates(table[used], duplicates)
    rows = rows[rows.isin(table.index)]
    return table.loc[rows.tolist()].set_axis(rows.index)
