"""A TWL fit, and the paper's summaries of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_choice, counted, name_some
from omicsbnp.mixture.views import View
from omicsbnp.partitions import UNASSIGNED, Clustering, Cut
from omicsbnp.partitions.clustering import worst_chain_agreement
from omicsbnp.sampling.chains import Arrays
from omicsbnp.sampling.result import Result, predictions_for
from omicsbnp.twl.correspondence import compare_platforms

if TYPE_CHECKING:
    import xarray as xr

SAMPLE_CONCENTRATION = 0.4  # the paper's


class TWLResult(Result):
    """A clustering per platform, and how they correspond. `platform` may be left out if there is only one."""

    @property
    def sampled_platforms(self) -> list[str]:
        """The platforms that have structure, and so take part in the sharing."""
        return [name for name, sampled in zip(self.platforms, self.setup["sampled"], strict=True) if sampled]

    @property
    def sample_concentration(self) -> float:
        """The sharing parameter in force: the model's, or 0.4·max(1, Σ(1 − η) − 1) over the sampled platforms."""
        tempered = float(np.sum(1 - self.setup["power"][self.setup["sampled"]]))
        return float(self.model.sample_concentration or SAMPLE_CONCENTRATION * max(1, tempered - 1))

    def clustering(self, platform: str | None = None) -> Clustering:
        """Return one platform's clustering: its similarities, trees, labels and confidence."""
        platform = self._platform(platform)
        if platform not in self._clusterings:
            samples = self.cohort.platforms[platform].index
            view = self.view(platform, samples)
            draws = np.zeros((self.schedules["clusters"].chains, 1, len(samples)), np.int8)
            if platform in self.sampled_platforms:
                index, kept = self.sampled_platforms.index(platform), self.draws()
                draws = kept["labels"][:, :, index]
                if len(samples) < len(self.cohort.samples):
                    draws = draws.take(self.cohort.samples.get_indexer(samples), axis=2)
                view = replace(view, learned_kappa=float(np.median(kept["kappa"][:, :, index])))
            self._clusterings[platform] = Clustering(platform, samples, draws, {platform: view})
        return self._clusterings[platform]

    def clusterings(self) -> dict[str, Clustering]:
        """Return every platform's clustering."""
        return {platform: self.clustering(platform) for platform in self.platforms}

    def similarity(self, platform: str | None = None) -> pd.DataFrame:
        """Return samples × samples: the share of draws in which two samples are in one cluster."""
        return self.clustering(platform).similarity()

    def labels(self, platform: str | None = None, **cut: Unpack[Cut]) -> pd.Series:
        """Return the subtype of each sample that the platform measured. See `Cut` for the options."""
        return self.clustering(platform).labels(**cut)

    def confidence(self, platform: str | None = None, **cut: Unpack[Cut]) -> pd.Series:
        """Return each sample's mean similarity to the rest of its subtype."""
        return self.clustering(platform).confidence(**cut)

    def chain_agreement(self) -> pd.Series:
        """Return, per platform, the agreement of the two chains whose similarity matrices differ most."""
        return worst_chain_agreement(self.clusterings().values())

    def pair_correspondence(self) -> pd.DataFrame:
        """Return samples × platform pairs: the share of draws with equal labels, NaN where one is lacking."""
        pairs = list(combinations(self.platforms, 2))
        columns = pd.MultiIndex.from_tuples(pairs, names=["platform", "other"])
        shares = np.reshape([self._compared[pair][0] for pair in pairs], (-1, len(self.cohort.samples)))
        return pd.DataFrame(shares.T, self.cohort.samples, columns)

    def correspondence(self) -> pd.DataFrame:
        """Return platforms × platforms: the share of samples and draws with equal labels."""
        return self._platform_table(self.pair_correspondence().mean().to_dict())

    def chance_correspondence(self) -> pd.DataFrame:
        """Return what `correspondence` would be if each draw's labels were shuffled among the samples.

        Labels are swapped to line up, so unrelated platforms exceed it; `omicsbnp.correspondence_test` is the test.
        """
        return self._platform_table({pair: chance for pair, (_, chance) in self._compared.items()})

    def sample_correspondence(self, platforms: Sequence[str] | None = None) -> pd.Series:
        """Return each sample's correspondence, averaged over the pairs of all or the chosen platforms."""
        chosen = self.platforms if platforms is None else [self._platform(name) for name in platforms]
        if platforms is not None and len(set(chosen)) < 2:
            raise InputError(
                f"Correspondence needs at least two platforms, not {name_some(chosen) or 'none'}."
            )
        pairs = self.pair_correspondence()
        wanted = [set(pair) <= set(chosen) for pair in pairs.columns]
        return pairs.loc[:, wanted].mean(axis=1).astype(float).rename("correspondence")

    def predict_proba(self, new: Cohort, platform: str | None = None, **cut: Unpack[Cut]) -> pd.DataFrame:
        """Return new patients × the platform's subtypes, from a raw cohort.

        The stored preprocessing is applied, and features that a patient lacks are left out. A patient who
        lacks the platform is placed by how its subtypes look on their other platforms. `attrs["notes"]`
        counts what was absent.
        """
        clustering = self.clustering(platform)
        labels = clustering.labels(**cut)
        scaled = self.prepared(new)
        own = scaled.platforms.get(clustering.name, pd.DataFrame())
        tables = {
            name: table if name == clustering.name else table.drop(index=own.index, errors="ignore")
            for name, table in scaled.platforms.items()
            if name == clustering.name or name in self.sampled_platforms
        }
        views = {name: self.view(name, clustering.samples) for name in tables} | clustering.views
        notes = list(scaled.notes)
        if lacking := len(scaled.samples) - len(own):
            notes.append(
                f"{counted(lacking, 'patient')} without {clustering.name} placed by their other platforms."
            )
        return predictions_for(new.samples, clustering.membership(labels, tables, views), notes)

    def pilot_summary(self) -> pd.DataFrame:
        """Return, per platform, the likelihood power η and the measurements that chose it."""
        columns = {
            "likelihood": np.where(self.setup["binary"], "Bernoulli", "Gaussian"),
            "features": [table.shape[1] for table in self.cohort.platforms.values()],
            "effective features": self.setup["effective_dimension"],
            "residual independence": self.setup["independence"],
            "power": self.setup["power"],
            "in the sharing": self.setup["sampled"],
        }
        return pd.DataFrame(columns, pd.Index(self.platforms, name="platform"))

    def summary(self) -> pd.DataFrame:
        """Return each platform's samples, subtypes, unassigned samples, mean confidence and power."""
        rows = {}
        for (name, clustering), power in zip(self.clusterings().items(), self.setup["power"], strict=True):
            labels = clustering.labels()
            assigned = labels[labels != UNASSIGNED]
            rows[name] = (
                len(labels),
                assigned.nunique(),
                len(labels) - len(assigned),
                clustering.confidence().mean(),
                power,
            )
        columns = ["samples", "subtypes", UNASSIGNED, "confidence", "power"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("platform")

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        for name, row in self.pilot_summary().iterrows():
            if not row["in the sharing"]:
                notes.append(
                    f"{name}: no structure beyond noise, so it is one cluster and has no correspondence."
                )
            elif row["power"] < 1:
                notes.append(
                    f"{name}: its {row['features']:,} features amount to about {row['effective features']:,.0f} "
                    f"independent ones; the likelihood was raised to the power {row['power']:.3g}."
                )
        if self.model.n_clusters is None:
            full = (self.draws()["clusters"] == self.model.max_clusters).mean(axis=(0, 1)) > 0.5
            notes += [
                f"{name}: all {self.model.max_clusters} labels are in use. Raise max_clusters or lower resolution."
                for name in np.compress(full, self.sampled_platforms)
            ]
        return notes

    def repeating_model(self) -> Any:
        annealing = int(self.inputs["annealing"])
        is_implied = annealing == self.model.annealed_iterations(self.warmup())
        return self.model if is_implied else replace(self.model, annealing=annealing)

    def view(self, platform: str, samples: pd.Index) -> View:
        """Return a platform as the mixture sees it, for those of the samples that it measured."""
        index, table = self.platforms.index(platform), self.cohort.platforms[platform]
        rows = samples.get_indexer(table.index)
        values = table.to_numpy() if (rows >= 0).all() else table.to_numpy()[rows >= 0]
        power, binary = float(self.setup["power"][index]), bool(self.setup["binary"][index])
        return View(values, rows[rows >= 0], self.setup[f"scale_{index}"], power, binary)

    def _monitored(self, stage: str, draws: Arrays) -> Arrays:
        sampled, coverage = self.sampled_platforms, self.cohort.coverage()
        quantities = {f"clusters[{name}]": np.ones(draws["mass"].shape) for name in self.platforms}
        learned = ["kappa"] if self.model.learn_shrinkage else []
        for quantity in ("clusters", "log_likelihood", "entropy", *learned):
            quantities |= {f"{quantity}[{name}]": draws[quantity][:, :, j] for j, name in enumerate(sampled)}
        for (j, name), (k, other) in combinations(enumerate(sampled), 2):
            if shared := (coverage[name] & coverage[other]).sum():
                quantities[f"correspondence[{name}, {other}]"] = draws["matches"][:, :, j, k] / shared
        return quantities

    def _labelled_draws(self) -> dict[str, xr.DataArray]:
        import xarray as xr

        coords = {
            "platform": np.array(self.sampled_platforms, dtype=str),
            "sample": self.cohort.samples.to_numpy(dtype=str),
        }
        return {
            "labels": xr.DataArray(
                self.draws(include_warmup=True)["labels"], coords, ("chain", "draw", *coords)
            )
        }

    def _platform(self, platform: str | None) -> str:
        if platform is None and len(self.platforms) == 1:
            return self.platforms[0]
        check_choice("platform", platform, self.platforms)
        return str(platform)

    def _platform_table(self, by_pair: dict[tuple[str, str], float]) -> pd.DataFrame:
        table = pd.DataFrame(np.nan, self.platforms, self.platforms)
        for (name, other), value in by_pair.items():
            table.loc[name, other] = table.loc[other, name] = value
        for name in self.sampled_platforms:
            table.loc[name, name] = 1.0
        return table

    @cached_property
    def _compared(self) -> dict[tuple[str, str], tuple[np.ndarray, float]]:
        unknown = np.full(len(self.cohort.samples), np.nan), np.nan
        compared = dict.fromkeys(combinations(self.platforms, 2), unknown)
        labels = self.draws()["labels"]
        for (j, name), (k, other) in combinations(enumerate(self.sampled_platforms), 2):
            compared[name, other] = compare_platforms(labels, j, k)
        return compared

    @cached_property
    def _clusterings(self) -> dict[str, Clustering]:
        return {}
