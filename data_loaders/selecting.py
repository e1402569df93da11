"""Narrow a raw cohort: probes to genes, features by a list, samples by clinical columns."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.data_loaders.clinical import Records
from omicsbnp.data_loaders.files import FilePath
from omicsbnp.data_loaders.formats import GENE_COLUMN_NAMES, column_key
from omicsbnp.data_loaders.platforms import list_note, listed_names
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import InputError, check_choice, counted, name_some
from omicsbnp.outcomes import is_placeholder
from omicsbnp.preprocessing.transforms import choose_transform, transform_cells

_BETWEEN_GENES = r"///|[;,]"  # as Affymetrix, Illumina and UCSC Xena list a probe's genes


def collapse_probes(
    cohort: Cohort,
    platform: str,
    probe_map: FilePath | pd.Series | Mapping[str, str],
    *,
    method: str = "mean",
    gene_column: str | None = None,
) -> Cohort:
    """Replace a platform's probes by genes. A probe may count for several genes; unmapped ones are dropped.

    Swanson et al. ("A Bayesian two-way latent structure model for genomic data integration reveals few
    pan-genomic cluster subtypes in a breast cancer cohort") take the mean for expression, and the first
    principal component for methylation.

    Args:
        cohort: A raw cohort.
        platform: The platform to collapse.
        probe_map: Genes by probe, or a file with a column of each. Several genes are separated by `;`, `,`
            or `///`.
        method: "mean", or "pc1" for the score on the first principal component of the gene's centred probes,
            signed to rise with their mean. A missing cell is left out of a mean, and takes its probe's mean
            in a score. Abundances that have not been logged are scored as log2(1 + x).
        gene_column: The file's column of genes, if it is not found.
    """
    check_choice("method", method, ("mean", "pc1"))
    table = _raw_platform(cohort, platform)
    genes = _genes_by_probe(probe_map, gene_column, table.columns)
    mapped = genes[genes.index.isin(table.columns)]
    if mapped.empty:
        raise InputError(
            f"The probe map ({name_some(genes.index, 3)}) names no probe of platform {platform!r} "
            f"({name_some(table.columns, 3)}). Map its probes to genes, spelled alike."
        )
    values, positions = table.to_numpy(), table.columns.get_indexer(mapped.index)
    # Scores are centred, so `prepare` could no longer tell that they need a log.
    logged = method == "pc1" and choose_transform(values)[0] in ("log2", "log_cpm")
    if logged:
        values = transform_cells("log2", np.maximum(values, 0))
    collapse = _mean if method == "mean" else _first_component
    members = mapped.groupby(mapped.to_numpy()).indices
    scores = [collapse(values[:, positions[rows]]) for rows in members.values()]
    collapsed = pd.DataFrame(np.column_stack(scores), table.index, list(members))
    used = mapped.index.nunique()
    note = (
        f"{platform}: collapsed {counted(used, 'probe')} to {counted(len(members), 'gene')} by "
        f"{'their mean' if method == 'mean' else 'the first principal component'}"
        f"{' of log2(1 + x)' if logged else ''}, and dropped "
        f"{table.shape[1] - used:,} with no gene."
    )
    return _with_tables(cohort, {platform: collapsed}, [note])


def keep_features(cohort: Cohort, features: Collection[str], *, platform: str | None = None) -> Cohort:
    """Keep only the listed features.

    Args:
        cohort: A raw cohort.
        features: Their names.
        platform: The platform to filter. By default, every platform that has any of them.
    """
    wanted = listed_names(features)
    tables = {name: _raw_platform(cohort, name) for name in ([platform] if platform else cohort.platforms)}
    kept, notes = {}, []
    for name, table in tables.items():
        listed = table.columns.isin(wanted)
        if not listed.any():
            notes.append(f"{name}: has none of the listed features, and was left whole.")
            continue
        kept[name] = table.loc[:, listed]
        notes.append(f"{name}: {list_note(wanted, listed.sum(), sorted(wanted.difference(table.columns)))}.")
    if not kept:
        offered = "; ".join(f"{name} has {name_some(table.columns, 3)}" for name, table in tables.items())
        raise InputError(
            f"None of the listed features ({name_some(sorted(wanted), 3)}) is there: {offered}. Spell them alike."
        )
    return _with_tables(cohort, kept, notes)


def keep_samples(cohort: Cohort, where: Mapping[str, object]) -> Cohort:
    """Keep the samples that meet a condition on each of some clinical columns.

    Args:
        cohort: Raw or prepared.
        where: By column, a value, a list of values, or `{"min": ..., "max": ...}` with either or both
            bounds, which are included. Text matches in any letter case. A missing cell meets no condition.

    Example:
        `keep_samples(raw, {"sex": "female", "stage": ["I", "II"], "age": {"min": 40}})`
    """
    if not isinstance(where, Mapping):
        raise InputError(f'where must be a dict such as {{"sex": "female"}}, not {where!r}.')
    kept = pd.Series(True, cohort.samples)
    for column, condition in where.items():
        check_choice("Each clinical column in where", column, cohort.clinical.columns)
        kept &= _meets(cohort.clinical[column], condition)
    if not kept.any():
        raise InputError(f"No sample meets all of {dict(where)}. Loosen the conditions.")
    subset = cohort.subset(cohort.samples[kept])
    subset.notes.append(f"Samples were chosen by {dict(where)}.")
    return subset


def _meets(values: pd.Series, condition: object) -> pd.Series:
    if isinstance(condition, Mapping):
        bounds = pd.to_numeric(pd.Series(condition, dtype=object), errors="coerce")
        if (
            not set(condition) <= {"min", "max"}
            or bounds.isna().any()
            or not pd.api.types.is_numeric_dtype(values)
        ):
            raise InputError(
                f'A range needs numbers as "min" or "max", and a column of numbers; {values.name!r} has '
                f"{name_some(values.dropna().unique(), 3)}, and the range is {dict(condition)}."
            )
        return values.between(bounds.get("min", -np.inf), bounds.get("max", np.inf))

    def spelling(value: object) -> str:
        return str(value).strip().casefold().removesuffix(".0")

    choices = list(condition) if pd.api.types.is_list_like(condition) else [condition]  # type: ignore[call-overload]
    cells = values.dropna().astype(object).map(spelling)
    if absent := [choice for choice in choices if not (cells == spelling(choice)).any()]:
        raise InputError(
            f"Clinical column {values.name!r} has no value {name_some(absent)}, only "
            f"{name_some(values.dropna().unique(), 12)}."
        )
    return cells.isin(list(map(spelling, choices))).reindex(values.index, fill_value=False)


def _raw_platform(cohort: Cohort, name: str) -> pd.DataFrame:
    if cohort.preprocessing is not None:
        raise InputError(
            "This cohort is prepared already. Change the raw cohort's features, then prepare it."
        )
    return cohort.platform(name)


def _with_tables(cohort: Cohort, tables: dict[str, pd.DataFrame], notes: list[str]) -> Cohort:
    return Cohort(
        cohort.platforms | tables, cohort.clinical, notes=[*cohort.notes, *notes], time_unit=cohort.time_unit
    )


def _genes_by_probe(
    probe_map: FilePath | pd.Series | Mapping[str, str], gene_column: str | None, probes: pd.Index
) -> pd.Series:
    """Return a row for each pair of probe and gene."""
    if isinstance(probe_map, pd.DataFrame):
        raise InputError(
            'The probe map must be one column, indexed by probe, as in table.set_index("probe")["gene"].'
        )
    if isinstance(probe_map, Mapping | pd.Series):
        genes = pd.Series(probe_map, dtype=object)
    else:
        genes = _read_map(Records.from_table(Table(probe_map)), gene_column, probes)
    genes = genes.explode().dropna().astype(str).str.split(_BETWEEN_GENES, regex=True).explode().str.strip()
    pairs = pd.DataFrame({"probe": genes.index.astype(str), "gene": genes.to_numpy()}).drop_duplicates()
    return pairs[~pairs["gene"].map(is_placeholder).astype(bool)].set_index("probe")["gene"]


def _read_map(records: Records, gene_column: str | None, probes: pd.Index) -> pd.Series:
    cells = records.cells
    probe_column = max(cells.columns, key=lambda name: cells[name].isin(probes).sum())
    others = [name for name in cells.columns if name != probe_column]
    if gene_column is None:
        named = [name for key in GENE_COLUMN_NAMES for name in others if column_key(name) == key]
        if not named and len(others) != 1:
            raise InputError(
                f"{records.name} has the columns {name_some(others, 12)}. Choose with gene_column=."
            )
        gene_column = (named or others)[0]
    check_choice("gene_column", gene_column, others)
    return cells.set_index(probe_column)[gene_column]


def _mean(probes: np.ndarray) -> np.ndarray:
    known = (~np.isnan(probes)).sum(axis=1)
    return np.nansum(probes, axis=1) / np.where(known, known, np.nan)


def _first_component(probes: np.ndarray) -> np.ndarray:
    centred = np.nan_to_num(probes - _mean(probes.T))
    loadings = np.linalg.svd(centred, full_matrices=False)[2][0]
    scores = centred @ (loadings if loadings.sum() >= 0 else -loadings)
    return np.where(np.isnan(probes).all(axis=1), np.nan, scores)
