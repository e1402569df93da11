"""A bicluster fit, and the paper's summaries of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

import numpy as np
import pandas as pd

from omicsbnp.bicluster.cells import Cells
from omicsbnp.bicluster.features import AVERAGED_DRAWS, Features, powered_views
from omicsbnp.bicluster.notes import model_notes
from omicsbnp.bicluster.probes import least_squares_partition, thinned
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, as_list, check_choice, name_some
from omicsbnp.limits import require_memory
from omicsbnp.mixture.pilot import feature_spread
from omicsbnp.mixture.views import View, standardised
from omicsbnp.partitions import UNASSIGNED, Clustering, Cut, named_groups
from omicsbnp.partitions.clustering import worst_chain_agreement
from omicsbnp.partitions.labels import group_codes
from omicsbnp.partitions.similarity import similarity_matrix
from omicsbnp.sampling.chains import Arrays
from omicsbnp.sampling.result import Result, predictions_for

if TYPE_CHECKING:
    import xarray as xr

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class BiclusterResult(Result):
    """Patient subtypes, each platform's probe clusters, and the latent values where the two cross."""

    _remembered: dict[tuple[Any, ...], Any] = field(default_factory=dict)  # a run's snapshots share it

    @property
    def platforms(self) -> list[str]:
        """The platforms that were modelled: all but the binary ones."""
        return [
            name for name, used in zip(self.cohort.platforms, self.setup["modelled"], strict=True) if used
        ]

    @cached_property
    def samples(self) -> pd.Index:
        """The patients whom a modelled platform measured."""
        return self.cohort.samples[self.cohort.coverage()[self.platforms].any(axis=1)]

    @property
    def on_means(self) -> bool:
        """Whether patients are clustered on the probe clusters' means, rather than by the paper's likelihood."""
        return self.model.patient_likelihood == "means" and bool(self.setup["structured"].any())

    @property
    def power(self) -> float:
        """η, the power of the patient stage's likelihood; 1 under the paper's."""
        if not self.on_means:
            return 1.0
        return self.views()[self.platforms[0]].power * len(self._features(self.platforms[0]).partitions)

    def clustering(self) -> Clustering:
        """Return the patients' clustering: its similarities, trees, labels and confidence."""
        stage = self._stage(None)
        return self._given(stage, ("clustering",), lambda: self._clustering(stage))

    def clusterings(self) -> dict[str, Clustering]:
        """Return the one clustering by name, as a TWL fit returns its several."""
        return {"patients": self.clustering()}

    def similarity(self) -> pd.DataFrame:
        """Return patients × patients: the share of draws in which two patients are in one cluster."""
        return self.clustering().similarity()

    def labels(self, **cut: Unpack[Cut]) -> pd.Series:
        """Return each patient's subtype. See `Cut` for the options."""
        return self.clustering().labels(**cut)

    def confidence(self, **cut: Unpack[Cut]) -> pd.Series:
        """Return each patient's mean similarity to the rest of their subtype."""
        return self.clustering().confidence(**cut)

    def chain_agreement(self) -> pd.Series:
        """Return, under "patients", the agreement of the two chains whose similarity matrices differ most."""
        return worst_chain_agreement([self.clustering()])

    def modelled(self, platform: str) -> pd.DataFrame:
        """Return a platform's patients × probes as the model saw them: prepared, and by default standardised."""
        table = self._table(platform)
        return self._standardised(platform, table) if self.model.standardise else table.copy()

    def probe_labels(self, platform: str) -> pd.Series:
        """Return each probe's cluster, by Dahl's least-squares criterion; "1" is the largest."""
        probes = self._table(platform).columns
        groups = self._given(
            "probes", ("labels", platform), lambda: least_squares_partition(self._probe_draws(platform))
        )
        return named_groups(groups, probes, name="probe cluster")

    def probe_similarity(self, platform: str, probes: Sequence[str] | None = None) -> pd.DataFrame:
        """Return, for all or the chosen probes, the share of draws in which two are in one cluster."""
        known = self._table(platform).columns
        chosen = known if probes is None else pd.Index(as_list(probes))
        if len(unknown := chosen.difference(known)) or not len(chosen):
            raise InputError(
                f"Choose among the probes in fit.modelled({platform!r}), not {name_some(unknown) or 'none'}."
            )
        require_memory(4 * len(chosen) ** 2, "This similarity matrix", "Choose fewer probes, with probes=.")
        draws = self._probe_draws(platform)[:, :, known.get_indexer(chosen)]
        return pd.DataFrame(similarity_matrix(draws), chosen, chosen, copy=False)

    def probe_chain_agreement(self) -> pd.Series:
        """Return, per platform, the agreement of the two chains whose probe similarities differ most."""
        clusterings = (
            Clustering(p, self._table(p).columns, self._probe_draws(p), {}) for p in self.platforms
        )
        return worst_chain_agreement(clusterings).rename("probe chain agreement")

    def discounts(self) -> pd.DataFrame:
        """Return each platform's discount d: its mean, 95% interval, and the probability that it is 0."""
        draws = self.draws("probes")["discount"].reshape(-1, len(self.platforms))
        lower, upper = np.quantile(draws, [0.025, 0.975], axis=0)
        columns = {
            "mean": draws.mean(axis=0),
            "lower": lower,
            "upper": upper,
            "P(d = 0)": (draws == 0).mean(axis=0),
        }
        return pd.DataFrame(columns, pd.Index(self.platforms, name="platform"))

    def latent_matrix(self, platform: str, **cut: Unpack[Cut]) -> pd.DataFrame:
        """Return subtypes × probe clusters: the cells' posterior means, on the scale of `modelled`.

        A subtype none of whose patients the platform measured has NaN. Under a cut of your own, a subtype's
        value is the mean of its patients' cells.
        """
        clusters = self.probe_labels(platform).cat.categories
        codes, names = group_codes(self.labels(**cut))
        rows = self.rows(platform)
        by_patient = pd.DataFrame(self._cells.means(self.platforms.index(platform))[self._cells.labels[rows]])
        matrix = by_patient.groupby(codes[rows]).mean().reindex(range(len(names)))
        axes = pd.Index(names, name="subtype"), pd.Index(clusters, name="probe cluster")
        return pd.DataFrame(matrix.to_numpy(), *axes)

    def latent_atoms(self, platform: str) -> np.ndarray:
        """Return the atom that each cell holds, as draws of all chains × patient clusters × probe clusters.

        Clusters are in the order of their labels; patient clusters too small for one follow. Within a draw,
        equal numbers mean the same atom, on any platform.
        """
        self._table(platform)
        return self._cells.held(self.platforms.index(platform)).copy()

    def atoms(self) -> pd.DataFrame:
        """Return the atoms in use, lowest first: each one's `value`, and how many cells of each platform hold it.

        Atoms have no identity across draws, so these are of the draw closest to the latent matrices.
        """
        values, uses = self._cells.typical_atoms()
        table = pd.DataFrame(uses, pd.RangeIndex(1, len(values) + 1, name="atom"), self.platforms)
        table.insert(0, "value", values, allow_duplicates=True)
        return table

    def r_squared(self) -> pd.Series:
        """Return, per platform, the share of the modelled values' variance that the latent matrix explains."""
        shares = {}
        for index, name in enumerate(self.platforms):
            values, columns = self.modelled(name).to_numpy(), self.probe_labels(name).cat.codes.to_numpy()
            cells = np.ix_(self._cells.labels[self.rows(name)], columns)
            fitted = self._cells.means(index).astype(values.dtype)[cells]
            shares[name] = 1 - np.square(values - fitted).mean(dtype=float) / values.var(dtype=float)
        return pd.Series(shares, name="R²").rename_axis("platform")

    def predict_proba(self, new: Cohort, **cut: Unpack[Cut]) -> pd.DataFrame:
        """Return new patients × subtypes, from a raw cohort.

        The stored preprocessing is applied, and the probes and platforms that a patient lacks are left out.
        `attrs["notes"]` counts what was absent.
        """
        clustering, scaled = self.clustering(), self.prepared(new)
        tables = dict(scaled.platforms)
        for name, table in tables.items():
            if self.on_means and "patients" in self.traces:
                tables[name] = pd.DataFrame(self._feature_values(name, table), table.index, copy=False)
            elif self.model.standardise:
                tables[name] = self._standardised(name, table)
        return predictions_for(new.samples, clustering.membership(self.labels(**cut), tables), scaled.notes)

    def summary(self) -> pd.DataFrame:
        """Return each platform's size, probe clusters, discount and R², beside the subtypes that they share."""
        labels = self.labels()
        columns = {
            "samples": [len(self._table(name)) for name in self.platforms],
            "subtypes": len(group_codes(labels)[1]),
            UNASSIGNED: [(labels.iloc[self.rows(name)] == UNASSIGNED).sum() for name in self.platforms],
            "probes": [self._table(name).shape[1] for name in self.platforms],
            "probe clusters": [self.probe_labels(name).nunique() for name in self.platforms],
            "discount": self.discounts()["mean"],
            "R²": self.r_squared() if "cells" in self.traces else np.nan,
        }
        return pd.DataFrame(columns, pd.Index(self.platforms, name="platform"))

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *model_notes(self)]

    def rows(self, platform: str) -> np.ndarray:
        """Return the positions in `samples` of the patients whom a platform measured."""
        return np.asarray(self.samples.get_indexer(self._table(platform).index))

    def stage_labels(self) -> np.ndarray:
        """Return the patient clusters that the "cells" stage is given, numbered from 0 for the largest."""
        if "cells" in self.traces:
            return self.traces["cells"].chains[0].state["labels"]
        return group_codes(self.labels(min_size=1))[0]

    def views(self) -> dict[str, View]:
        """Return each platform's probe cluster means, as the Gaussian core sees them."""

        def build() -> dict[str, View]:
            values = {p: (self._feature_values(p, self._table(p)), self.rows(p)) for p in self.platforms}
            draws = len(self._features(self.platforms[0]).partitions)
            return powered_views(
                values,
                structured=self.setup["structured"],
                independence=self.setup["independence"],
                draws=draws,
                resolution=self.model.resolution,
            )

        return self._given("probes", ("views",), build)

    def _clustering(self, stage: str) -> Clustering:
        draws = self.draws(stage)
        if self.on_means and stage == "patients":
            kappas = zip(self.views().items(), np.median(draws["kappa"], axis=(0, 1)), strict=True)
            views = {name: replace(view, learned_kappa=float(kappa)) for (name, view), kappa in kappas}
            return Clustering("patients", self.samples, draws["labels"][:, :, 0], views)
        views = {}
        for name, variance in zip(self.platforms, draws["variance"].mean(axis=(0, 1)), strict=True):
            values = self.modelled(name).to_numpy()
            noise = np.full(values.shape[1], np.sqrt(variance) * self.setup["base"][1])
            views[name] = View(values, self.rows(name), noise)
        return Clustering("patients", self.samples, draws["labels"], views)

    def _monitored(self, stage: str, draws: Arrays) -> Arrays:
        shape = draws["log_likelihood"].shape[:2]
        overall = [name for name in ("clusters", "log_likelihood", "entropy") if name in draws]
        quantities: Arrays = {name: draws[name].reshape(shape) for name in overall}
        by_platform = {"kappa": draws["kappa"]} if "kappa" in draws else {}
        if stage == "probes":
            by_platform = {"probe_clusters": draws["probe_clusters"], "discount": draws["discount"]}
        if "variance" in draws:
            by_platform["sigma"] = np.sqrt(draws["variance"]) * self.setup["base"][1]
        for quantity, values in by_platform.items():
            quantities |= {f"{quantity}[{name}]": values[:, :, j] for j, name in enumerate(self.platforms)}
        return quantities | ({"atoms": draws["atoms_used"]} if stage == "cells" else {})

    def _labelled_draws(self) -> dict[str, xr.DataArray]:
        import xarray as xr

        labels = self.draws(include_warmup=True)["labels"]
        coords = {"sample": self.samples.to_numpy(dtype=str)}
        return {
            "labels": xr.DataArray(labels.reshape(*labels.shape[:2], -1), coords, ("chain", "draw", "sample"))
        }

    def _table(self, platform: str) -> pd.DataFrame:
        check_choice("platform", platform, self.platforms)
        return self.cohort.platforms[platform]

    def _standardised(self, platform: str, table: pd.DataFrame) -> pd.DataFrame:
        fitted = self._table(platform).to_numpy()
        values = standardised(table.to_numpy(), fitted.mean(axis=0, dtype=float), feature_spread(fitted))
        return pd.DataFrame(values, table.index, table.columns, copy=False)

    def _probe_draws(self, platform: str) -> np.ndarray:
        first = sum(self._table(name).shape[1] for name in self.platforms[: self.platforms.index(platform)])
        return self.draws("probes")["probe_labels"][:, :, first : first + self._table(platform).shape[1]]

    def _features(self, platform: str) -> Features:
        def fit() -> Features:
            table, partitions = self._table(platform), thinned(self._probe_draws(platform), AVERAGED_DRAWS)
            relative_sd = (
                feature_spread(table.to_numpy()) / self.setup[f"scale_{self.platforms.index(platform)}"]
            )
            return Features.fitted(self._standardised(platform, table).to_numpy(), partitions, relative_sd)

        return self._given("probes", ("features", platform), fit)

    def _feature_values(self, platform: str, table: pd.DataFrame) -> np.ndarray:
        return self._features(platform).of(self._standardised(platform, table).to_numpy())

    @cached_property
    def _cells(self) -> Cells:
        draws = {name: values.reshape(-1, *values.shape[2:]) for name, values in self.draws("cells").items()}
        centre, spread = self.setup["base"]
        widths = draws["probe_clusters"][0]
        return Cells(
            self.stage_labels(), draws["cells"], centre + spread * draws["atoms"], np.cumsum([0, *widths])
        )

    def _given(self, stage: str, name: tuple[str, ...], compute: Callable[[], T]) -> T:
        """Return what follows from a stage's draws, computed once for all the snapshots that have those draws."""
        run = self.model, self.cohort, self.seed, self.schedules["probes"]
        draws = *run, self.warmup(stage), self.iterations(stage)
        if (found := self._remembered.get((stage, name))) is None or found[0] != draws:
            found = self._remembered[stage, name] = draws, compute()
        value: T = found[1]
        return value
