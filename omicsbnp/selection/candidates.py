"""Which probes compete to represent each candidate: merged probe clusters, a user's groups, or a probe each."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd

from omicsbnp.bicluster.probes import cluster_means
from omicsbnp.clinical.groups import as_groups
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, counted, name_some
from omicsbnp.mixture.pilot import feature_spread
from omicsbnp.mixture.views import standardised
from omicsbnp.partitions.labels import UNASSIGNED
from omicsbnp.partitions.similarity import similarity_matrix
from omicsbnp.sampling.chains import Arrays

Groups: TypeAlias = pd.Series | Mapping[str, Any]
Names: TypeAlias = dict[str, pd.Series]  # by platform: the candidate's name, by probe

_DRAWS_COMPARED = 200


@runtime_checkable
class ProbeClusters(Protocol):
    """What `Selection` needs of a bicluster fit."""

    @property
    def cohort(self) -> Cohort: ...

    @property
    def platforms(self) -> list[str]: ...

    def probe_labels(self, platform: str) -> pd.Series: ...

    def latent_atoms(self, platform: str) -> np.ndarray: ...


def merged_clusters(fit: ProbeClusters, min_correlation: float | None) -> tuple[Names, list[str]]:
    """Name the probe clusters, merging those that have the same column of atoms in most draws.

    Every two clusters of a merged set qualify, by their atoms and by the correlation of their means.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    labels = {platform: fit.probe_labels(platform) for platform in fit.platforms}
    labels = {
        name: each.cat.rename_categories(f"{name} " + each.cat.categories) for name, each in labels.items()
    }
    names = pd.Series([name for each in labels.values() for name in each.cat.categories])
    sets = np.arange(len(names))
    if len(names) > 1:
        distance = 1 - _share_equal([np.asarray(fit.latent_atoms(platform)) for platform in labels])
        if min_correlation is not None:
            means = [_cluster_means(fit.cohort.platforms[name], each) for name, each in labels.items()]
            correlation = np.block([[_correlations(one, other) for other in means] for one in means])
            distance[~(correlation > min_correlation)] = 1
        sets = fcluster(linkage(squareform(distance, checks=False), "complete"), 0.5 - 1e-9, "distance")
    merged = dict(zip(names, names.groupby(sets).transform(_joined), strict=True))
    note = f"Merged {counted(len(names), 'probe cluster')} into {counted(len(set(sets)), 'candidate')}."
    return {platform: each.astype(object).map(merged) for platform, each in labels.items()}, [note]


def users_groups(cohort: Cohort, groups: Groups) -> tuple[Names, list[str]]:
    """Name the candidates from any of the forms that `Selection.start` takes."""
    if not isinstance(groups, pd.Series | Mapping):
        raise InputError(
            f"groups must be a Series or a dict from probe to group, not {type(groups).__name__}."
        )
    if isinstance(groups, Mapping) and any(isinstance(each, pd.Series | Mapping) for each in groups.values()):
        names = {name: f"{name} " + _by_probe(each) for name, each in groups.items()}
        places = {name: cohort.platform(name).columns for name in names}
        unknown = [probe for name, each in names.items() for probe in each.index.difference(places[name])]
        given = sum(map(len, names.values()))
    else:
        shared = _by_probe(groups)
        names, given = dict.fromkeys(cohort.platforms, shared), len(shared)
        unknown = list(
            shared.index.difference([p for table in cohort.platforms.values() for p in table.columns])
        )
    if len(unknown) == given:
        example = next(iter(cohort.platforms.values())).columns
        raise InputError(
            f"groups names no probe of the prepared cohort: it has {name_some(unknown, 3) or 'none'}, and the "
            f"cohort {name_some(example, 3)}. Give a group for each probe, with the probes as the index or keys."
        )
    note = f"The prepared cohort lacks {counted(len(unknown), 'grouped probe')} ({name_some(unknown)})."
    return names, [note] if unknown else []


def candidate_arrays(cohort: Cohort, patients: pd.Index, names: Names) -> tuple[Arrays, list[str]]:
    """Return the probes, sorted by candidate, for a fit's inputs. A probe with no name is its own candidate."""
    tables, notes = [], []
    for index, (platform, table) in enumerate(cohort.platforms.items()):
        given = names.get(platform, pd.Series(dtype=object)).reindex(table.columns).astype(object)
        own = np.array([f"{platform}: {probe}" for probe in table.columns], dtype=object)
        values = table.to_numpy()[table.index.isin(patients)]
        varies = (values != values[:1]).any(axis=0)
        if not varies.all():
            notes.append(
                f"{platform}: left out {counted((~varies).sum(), 'probe')} with one value among the patients "
                f"with an outcome ({name_some(table.columns[~varies])})."
            )
        if names and (alone := given.isna()[varies].sum()):
            notes.append(f"{platform}: {counted(alone, 'probe')} in no group, each a candidate of its own.")
        if len(lacking := patients.difference(table.index)):
            notes.append(
                f"{platform}: its probes' mean effects stand in for {counted(len(lacking), 'patient')}."
            )
        probes = {"platform": index, "column": range(len(own)), "name": np.where(given.isna(), own, given)}
        tables.append(pd.DataFrame(probes)[varies])
    probes = pd.concat(tables)
    if probes.empty:
        raise InputError(
            "No probe varies among the patients with an outcome. Check the clinical table's ids."
        )
    candidate, distinct = pd.factorize(probes["name"])
    order = np.argsort(candidate, kind="stable")
    arrays = {f"probe_{key}": probes[key].to_numpy(np.int64)[order] for key in ("platform", "column")}
    return arrays | {"candidate": candidate[order].astype(np.int64), "names": distinct.to_numpy(str)}, notes


def probe_values(cohort: Cohort, patients: pd.Index, probes: pd.DataFrame) -> np.ndarray:
    """Return probes × patients for a table of `platform` and `probe` names, NaN where not measured."""
    values = np.full((len(probes), len(patients)), np.nan)
    for platform, table in cohort.platforms.items():
        own = (probes["platform"] == platform).to_numpy()
        values[own] = table.reindex(index=patients, columns=probes["probe"][own]).to_numpy().T
    return values


def _by_probe(groups: Groups) -> pd.Series:
    if isinstance(groups, Mapping):
        pairs = [
            pair
            for key, value in groups.items()
            for pair in (
                [(probe, key) for probe in value] if pd.api.types.is_list_like(value) else [(key, value)]
            )
        ]
    else:
        pairs = list(groups.items())
    table = pd.DataFrame([(str(probe).strip(), group) for probe, group in pairs], columns=["probe", "group"])
    table["group"] = as_groups(table["group"]).astype(object)
    table = table[table["group"] != UNASSIGNED].dropna().drop_duplicates()
    if len(twice := table["probe"][table["probe"].duplicated()].unique()):
        raise InputError(f"groups puts the probes {name_some(twice)} in several groups. Choose one for each.")
    return table.set_index("probe")["group"]


def _share_equal(atoms: list[np.ndarray]) -> np.ndarray:
    """Return clusters × clusters: the share of draws in which two columns of atoms are the same."""
    chosen = np.unique(np.linspace(0, len(atoms[0]) - 1, _DRAWS_COMPARED).astype(int))
    columns = np.concatenate([each[chosen] for each in atoms], axis=2).transpose(0, 2, 1).copy()
    as_bytes = columns.view(f"S{columns[0, 0].nbytes}")[:, :, 0]
    patterns = [np.unique(draw, return_inverse=True)[1] for draw in as_bytes]
    return similarity_matrix(np.array(patterns, np.int32))


def _cluster_means(table: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    values = table.to_numpy()
    scaled = standardised(values, values.mean(axis=0, dtype=float), feature_spread(values))
    return pd.DataFrame(cluster_means(scaled, labels[table.columns].cat.codes.to_numpy()[None]), table.index)


def _correlations(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """Return columns × columns, over the patients whom both tables have; NaN where there are too few."""
    one, other = (table - table.mean() for table in first.align(second, "inner", axis=0))
    with np.errstate(invalid="ignore"):
        lengths = np.outer(np.linalg.norm(one, axis=0), np.linalg.norm(other, axis=0))
        return np.asarray(one.to_numpy().T @ other.to_numpy() / lengths)


def _joined(names: Iterable[str]) -> str:
    first, *others = names
    return " + ".join([first, *others]) if len(others) < 2 else f"{first} + {len(others)} others"
