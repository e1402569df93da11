"""A selection fit: the predictors that it finds, their effects, and predictions for new patients."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, as_list, check_between, check_choice, check_count, counted, name_some
from omicsbnp.sampling.chains import Arrays
from omicsbnp.sampling.result import Result, predictions_for
from omicsbnp.selection.candidates import probe_values
from omicsbnp.selection.covariates import Covariates
from omicsbnp.selection.posterior import bayesian_fdr, model_terms
from omicsbnp.selection.predictive import Predictive
from omicsbnp.selection.splines import Splines

if TYPE_CHECKING:
    import xarray as xr

_SHOWN = 10  # candidates in the summary
_CHAIN_GAP = 0.25  # between inclusion probabilities, worth a note
_PREDICTIVE_DRAWS = 2000
_PATIENTS_PER_BLOCK = 500


class SelectionResult(Result):
    """The posterior over which candidates predict the outcome, and how."""

    @property
    def patients(self) -> pd.Index:
        """The patients whose outcomes were fitted."""
        return self.cohort.samples[self.inputs["patients"]]

    @property
    def is_survival(self) -> bool:
        """Whether the outcome is a censored time, whose logarithm is modelled."""
        return len(self.inputs["outcome_columns"]) == 2

    def inclusion(self) -> pd.DataFrame:
        """Return a row per candidate, most probable first.

        `probability` is that of being a predictor, the sum of `linear` and `nonlinear`. `platform` and `probe`
        name its likeliest representative, and `size` counts its probes. `effect` is the mean slope of that
        probe per SD, in log time or in the outcome's unit, when it is in the model: negative is shorter survival.
        `fdr` is the expected share of false picks among the candidates down to this row.
        """
        return self._inclusion.copy()

    def selected(self, fdr: float = 0.2) -> pd.DataFrame:
        """Return the most rows of `inclusion` whose expected share of false picks is at most `fdr`."""
        check_between("fdr", fdr, 0, 1)
        table = self.inclusion()
        probable = (table["probability"] >= self.model.min_probability) & (table["probability"] > 0)
        return table[(table["fdr"] <= fdr + 1e-12) & probable]

    def representatives(self, candidate: str | None = None, *, fdr: float = 0.2) -> pd.DataFrame:
        """Return the probes of one candidate, or of all that are selected at `fdr`: the paper's Table 4.

        A row has the `candidate` and its `inclusion` probability, a `platform` and `probe`, and the
        `probability` that this probe is the representative, given that the candidate is a predictor.
        """
        names = self.selected(fdr).index if candidate is None else pd.Index([self._candidate(candidate)])
        probes = self._probes[self._probes["candidate"].isin(names)]
        inclusion = self._inclusion["probability"].loc[probes["candidate"]].to_numpy()
        table = probes.assign(
            inclusion=inclusion, probability=self._usage["share"].loc[probes.index] / inclusion
        )
        table = table.iloc[np.lexsort((-table["probability"], names.get_indexer(table["candidate"])))]
        return table[["candidate", "inclusion", "platform", "probe", "probability"]].reset_index(drop=True)

    def effect_curve(
        self, candidate: str, *, probe: str | None = None, level: float = 0.95, points: int = 101
    ) -> pd.DataFrame:
        """Return a candidate's effect along one of its probes, over the draws in which that probe represents it.

        Args:
            candidate: A name from `inclusion`.
            probe: By default, the likeliest representative.
            level: The probability within the pointwise credible band.
            points: How many values span the probe's range.

        Returns:
            The probe's `value` on the prepared scale, and the `effect` on log time (or on the outcome) against
            the average patient, with `lower` and `upper`. `attrs` has the `platform`, `probe` and `draws`.
        """
        check_count("points", points, 2, 10_000)
        members = self._probes[self._probes["candidate"] == self._candidate(candidate)]
        if probe is not None:
            check_choice("probe", probe, members["probe"])
            members = members[members["probe"] == probe]
        index = self._usage["share"].loc[members.index].idxmax()
        if not len(draws := self._terms["draw"][self._terms["probe"] == index]):
            raise InputError(
                f"No draw has {probe or candidate!r} in the model, so it has no curve. See fit.selected()."
            )
        splines, width = self._splines(np.array([index])), self.model.spline_width
        values = np.linspace(splines.low[0, 0], splines.high[0, 0], points)
        coefficients = self._coefficients[draws.to_numpy()][:, index * width : (index + 1) * width]
        curves = coefficients @ splines.columns(values[None])
        table = pd.DataFrame({"value": values, **_estimates(curves, level)})
        table.attrs = {**members.loc[index, ["platform", "probe"]].to_dict(), "draws": len(draws)}
        return table

    def covariate_effects(self, *, level: float = 0.95) -> pd.DataFrame:
        """Return each covariate's `effect` per unit, or against its commonest level, with `lower` and `upper`."""
        labels = pd.Index(Covariates.stored(self.inputs).labels(), name="covariate")
        return pd.DataFrame(_estimates(self._pooled("fixed")[:, 1:], level), labels)

    def predict(self, new: Cohort | None = None) -> pd.Series:
        """Return the median time, or outcome, of each patient of a raw cohort; by default, of the fitted one.

        Predictions average over all sampled models. The stored preprocessing is applied, and a feature that a
        patient lacks has its mean effect. `attrs["notes"]` counts what was absent.
        """
        return self._quantiles(new, {"median": 0.5})["median"]

    def predict_interval(self, new: Cohort | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """Return each patient's `median`, and `lower` and `upper` limits that hold their own time or outcome."""
        low, high = _tails(level)
        return self._quantiles(new, {"median": 0.5, "lower": low, "upper": high})

    def survival_curves(
        self, new: Cohort | None = None, *, times: Iterable[float] | None = None
    ) -> pd.DataFrame:
        """Return patients × times: the probability of surviving. By default, 101 times span the follow-up."""
        if not self.is_survival:
            raise InputError("This fit has a continuous outcome, not survival. Use predict_interval().")
        if times is None:
            times = np.linspace(0, np.exp(self.inputs["outcome"].max()), 101)
        chosen = as_list(times)
        for time in chosen:
            check_between("Each time", time, 0)
        columns = pd.Index(chosen, dtype=float, name="time")
        with np.errstate(divide="ignore"):
            logs = np.log(columns.to_numpy())
        return self._predicted(new, columns, lambda predictive: predictive.above(logs))

    def summary(self) -> pd.DataFrame:
        """Return the ten most probable candidates, and whether each is `selected` at an FDR of 0.2."""
        table = self.inclusion().head(_SHOWN).drop(columns=["linear", "fdr"])
        return table.assign(selected=table.index.isin(self.selected().index))

    @property
    def notes(self) -> list[str]:
        events = f" with {counted(self.inputs['event'].sum(), 'event')}" if self.is_survival else ""
        candidates = counted(len(self.inputs["names"]), "candidate")
        notes = [
            *super().notes,
            f"Fitted {counted(len(self.patients), 'patient')}{events}, on {candidates} of "
            f"{counted(len(self._probes), 'probe')}; {len(self.selected()):,} selected at an FDR of 0.2.",
            *self.inputs["notes"].tolist(),
        ]
        by_chain = self.chain_inclusion()
        if len(apart := by_chain.index[np.ptp(by_chain.to_numpy(), axis=1) > _CHAIN_GAP]):
            notes.append(
                f"The chains differ on the probability of {name_some(apart, 3)}. Run fit.extend(5000)."
            )
        limit = self.model.max_columns(self.inputs)
        at_limit = (self._pooled("columns")[:, -1] >= 0).mean()
        if at_limit > 0.2 and limit < self.model.spline_width * len(self.inputs["names"]):
            notes.append(f"{at_limit:.0%} of the draws have the most columns that these data allow, {limit}.")
        return notes

    def chain_inclusion(self) -> pd.DataFrame:
        """Return candidates × chains: each chain's own inclusion probabilities, in the order of `inclusion`."""
        chains, draws = self.draws()["noise_sd"].shape
        counts = np.zeros((len(self.inputs["names"]), chains))
        np.add.at(counts, (self.inputs["candidate"][self._terms["probe"]], self._terms["draw"] // draws), 1)
        table = pd.DataFrame(counts / draws, self.inputs["names"].tolist()).rename_axis(columns="chain")
        return table.loc[self._inclusion.index]

    def basis(self, probes: np.ndarray) -> np.ndarray:
        """Return the regression columns × fitted patients of some probes, given by position."""
        return self._splines(probes).columns(
            probe_values(self.cohort, self.patients, self._probes.iloc[probes])
        )

    def _monitored(self, stage: str, draws: Arrays) -> Arrays:
        terms, shape = model_terms(draws, self.model.spline_width), draws["noise_sd"].shape
        # A fixed, arbitrary number per candidate: chains with different predictors differ in its sum.
        marks = np.cos(np.arange(len(self.inputs["names"])) ** 2)[self.inputs["candidate"][terms["probe"]]]
        return {
            "predictors": np.bincount(terms["draw"], minlength=np.prod(shape)).reshape(shape),
            "composition": np.bincount(terms["draw"], marks, np.prod(shape)).reshape(shape).round(9),
            "log_likelihood": draws["log_likelihood"],
            "noise_sd": draws["noise_sd"],
            "intercept": draws["fixed"][:, :, 0],
        }

    def _labelled_draws(self) -> dict[str, xr.DataArray]:
        import xarray as xr

        draws = self.draws(include_warmup=True)
        terms, names = model_terms(draws, self.model.spline_width), self.inputs["names"]
        states = np.zeros((draws["noise_sd"].size, len(names)), np.int8)
        states[terms["draw"], self.inputs["candidate"][terms["probe"]]] = 1 + terms["nonlinear"]
        states = states.reshape(*draws["noise_sd"].shape, -1)
        return {"state": xr.DataArray(states, {"candidate": names}, ("chain", "draw", "candidate"))}

    def _candidate(self, name: str) -> str:
        check_choice("candidate", name, self._inclusion.index)
        return name

    def _pooled(self, name: str) -> np.ndarray:
        return np.concatenate(self.draws()[name])

    def _splines(self, probes: np.ndarray) -> Splines:
        values = probe_values(self.cohort, self.patients, self._probes.iloc[probes])
        return Splines(values, self.model.spline_degree, self.model.spline_knots)

    def _quantiles(self, new: Cohort | None, probabilities: dict[str, float]) -> pd.DataFrame:
        def quantiles(predictive: Predictive) -> np.ndarray:
            values = np.column_stack([predictive.quantile(each) for each in probabilities.values()])
            return np.exp(values) if self.is_survival else values

        return self._predicted(new, pd.Index(probabilities), quantiles)

    def _predicted(
        self, new: Cohort | None, columns: pd.Index, summarise: Callable[[Predictive], np.ndarray]
    ) -> pd.DataFrame:
        cohort = self.cohort if new is None else self.prepared(new)
        covariates, notes = Covariates.stored(self.inputs).columns(cohort.clinical)
        kept = slice(None, None, -(-self._coefficients.shape[0] // _PREDICTIVE_DRAWS))
        probes, width = np.unique(self._terms["probe"]), self.model.spline_width
        coefficients = self._coefficients[kept][:, (probes[:, None] * width + np.arange(width)).ravel()]
        fixed, sds = self._pooled("fixed")[kept], self._pooled("noise_sd")[kept]
        splines = self._splines(probes)
        table = pd.DataFrame(np.nan, cohort.samples, columns)
        for first in range(0, len(table), _PATIENTS_PER_BLOCK):
            block = slice(first, first + _PATIENTS_PER_BLOCK)
            values = probe_values(cohort, cohort.samples[block], self._probes.iloc[probes])
            means = (
                fixed[:, :1] + fixed[:, 1:] @ covariates[:, block] + coefficients @ splines.columns(values)
            )
            table.iloc[block] = summarise(Predictive(means.T, sds))
        for name, platform in cohort.platforms.items():
            if len(lacking := cohort.samples.difference(platform.index)):
                notes.append(
                    f"{name}: not measured for {counted(len(lacking), 'patient')} ({name_some(lacking)})."
                )
        return predictions_for((new or cohort).samples, table, notes if new is None else cohort.notes + notes)

    @cached_property
    def _probes(self) -> pd.DataFrame:
        """Every probe's `candidate`, `platform` and `probe` name, by its position in the sampler."""
        platform, tables = self.inputs["probe_platform"], self.cohort.platforms
        starts = np.cumsum([0, *(table.shape[1] for table in tables.values())])
        features = np.concatenate([table.columns for table in tables.values()])
        return pd.DataFrame(
            {
                "candidate": self.inputs["names"][self.inputs["candidate"]],
                "platform": np.array(list(tables))[platform],
                "probe": features[starts[platform] + self.inputs["probe_column"]],
            }
        )

    @cached_property
    def _terms(self) -> pd.DataFrame:
        return model_terms(self.draws(), self.model.spline_width)

    @cached_property
    def _coefficients(self) -> csr_array:
        """Draws × the columns of all probes."""
        columns, shape = self._pooled("columns"), len(self._probes) * self.model.spline_width
        draw, place = np.nonzero(columns >= 0)
        values = self._pooled("coefficients")[draw, place].astype(float)
        return csr_array((values, (draw, columns[draw, place])), shape=(len(columns), shape))

    @cached_property
    def _usage(self) -> pd.DataFrame:
        """Per probe: the `share` of draws that have it, the share that have it `nonlinear`, and its `effect`."""
        by_probe, draws = self._terms.groupby("probe"), self.draws()["noise_sd"].size
        usage = pd.DataFrame({"share": by_probe.size(), "nonlinear": by_probe["nonlinear"].sum()}) / draws
        usage = usage.reindex(self._probes.index, fill_value=0.0)
        measured = np.array(
            [self.patients.isin(table.index).sum() for table in self.cohort.platforms.values()]
        )
        # A linear column has unit length, so its SD is 1 / √(measured − 1).
        sds = np.maximum(measured - 1, 1)[self.inputs["probe_platform"]] ** -0.5
        return usage.assign(effect=by_probe["slope"].mean().reindex(usage.index) * sds)

    @cached_property
    def _inclusion(self) -> pd.DataFrame:
        by_candidate = self._usage.groupby(self.inputs["candidate"])
        shares, best = by_candidate[["share", "nonlinear"]].sum().round(12), by_candidate["share"].idxmax()
        columns = {
            "probability": shares["share"],
            "linear": shares["share"] - shares["nonlinear"],
            "nonlinear": shares["nonlinear"],
            "platform": self._probes["platform"][best].to_numpy(),
            "probe": self._probes["probe"][best].to_numpy(),
            "size": by_candidate.size(),
            "effect": self._usage["effect"][best].to_numpy(),
        }
        table = pd.DataFrame(columns).set_axis(pd.Index(self.inputs["names"].tolist(), name="candidate"))
        table = table.sort_values("probability", ascending=False, kind="stable")
        return table.assign(fdr=bayesian_fdr(table["probability"].to_numpy()))


def _tails(level: float) -> tuple[float, float]:
    check_between("level", level, 0.01, 0.9999)
    return (1 - level) / 2, (1 + level) / 2


def _estimates(draws: np.ndarray, level: float) -> dict[str, np.ndarray]:
    lower, upper = np.quantile(draws, _tails(level), axis=0)
    return {"effect": draws.mean(axis=0), "lower": lower, "upper": upper}
