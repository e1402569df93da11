"""How well a selection predicts patients whom no step of the analysis has seen."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from omicsbnp.bicluster import Bicluster
from omicsbnp.clinical.groups import by_id, matched_groups
from omicsbnp.cohort import Cohort
from omicsbnp.display import summary_html
from omicsbnp.errors import InputError, as_list, check_count, check_options, counted, name_some
from omicsbnp.outcomes import event_indicator
from omicsbnp.preprocessing import prepare
from omicsbnp.sampling.workers import map_with_bar
from omicsbnp.selection.candidates import Groups
from omicsbnp.selection.model import Selection
from omicsbnp.selection.response import read_response
from omicsbnp.selection.result import SelectionResult

_SELECTION, _CLUSTERING = Selection(), Bicluster()


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """What `cross_validate` returns.

    Attributes:
        folds: A row per fold: its held-out `patients` and `events`, their `concordance`, the mean number of
            `predictors` in a sampled model, how many were `selected` at an FDR of 0.2, and if it `converged`.
        predictions: A row per patient: the `fold` that held them out, and their predicted `median`.
        fits: By fold, the selection that was fitted without it.
        notes: Who was left out, and what to be wary of.
    """

    folds: pd.DataFrame
    predictions: pd.DataFrame
    fits: dict[str, SelectionResult]
    notes: list[str]

    @property
    def concordance(self) -> float:
        """The mean of the folds' concordances: 0.5 is chance, and 1 a perfect order."""
        return float(self.folds["concordance"].mean())

    def __repr__(self) -> str:
        return "\n".join([self._title(), self.folds.to_string(), *self.notes])

    def _repr_html_(self) -> str:
        return summary_html(self._title(), self.folds, self.notes)

    def _title(self) -> str:
        spread = self.folds["concordance"].std()
        return f"Cross-validated concordance {self.concordance:.3f} (SD over {len(self.folds)} folds {spread:.3f})"


def concordance(predicted: pd.Series, time: pd.Series, event: pd.Series) -> float:
    """Return Harrell's C: the share of comparable pairs in which the patient who fails first has the lower prediction.

    The three are matched by id. Tied predictions count one half. With no comparable pair it is NaN.
    """
    named = {"predicted": predicted, "time": time, "event": event}
    table = pd.DataFrame({name: by_id(name, values) for name, values in named.items()})
    table = table.assign(event=event_indicator(table["event"])).dropna()
    scores, times, events = (table[name].to_numpy(float) for name in named)
    pairs = agreeing = 0.0
    for first in np.flatnonzero(events):
        outlive = scores[(times > times[first]) | ((times == times[first]) & (events == 0))]
        pairs += len(outlive)
        agreeing += (outlive > scores[first]).sum() + (outlive == scores[first]).sum() / 2
    return agreeing / pairs if pairs else np.nan


def cross_validate(
    raw: Cohort,
    *,
    selection: Selection = _SELECTION,
    clustering: Bicluster | None = _CLUSTERING,
    groups: Groups | None = None,
    preparation: Mapping[str, Any] | None = None,
    time: str = "time",
    event: str = "event",
    outcome: str | None = None,
    covariates: Iterable[str] = (),
    event_codes: Mapping | None = None,
    folds: int | pd.Series = 5,
    seed: int = 1,
    executor: Executor | None = None,
    progress: bool = True,
    **schedule: int,
) -> CrossValidation:
    """Prepare, cluster and select on all folds but one, predict that one, and score the predictions.

    Args:
        raw: The cohort as it was read. A prepared one is refused, since its filters have seen every patient.
        selection: The selection's settings.
        clustering: The settings that find the probe clusters. None makes each probe a candidate.
        groups: Probe groups of your own, in place of the clustering; see `Selection.start`.
        preparation: Options of `omicsbnp.prepare`, such as `{"max_features": 500}`.
        time: The clinical column with the time to the event or to censoring.
        event: The clinical column that says whether the event happened.
        outcome: A clinical column of continuous values, in place of survival.
        covariates: Clinical columns that are in every model.
        event_codes: The meaning of unusual event codes.
        folds: How many folds to draw, with events spread evenly; or each patient's fold, such as their hospital.
        seed: Decides the folds and every fit.
        executor: Where the folds run: a `concurrent.futures.Executor` or a Dask `Client`; by default, threads.
        progress: Whether to show a bar.
        schedule: The `chains`, `warmup` and `draws` of each selection.
    """
    if not isinstance(raw, Cohort) or raw.preprocessing is not None:
        raise InputError("cross_validate needs the raw Cohort, as it was read: each fold prepares it anew.")
    check_options("options of cross_validate", schedule, ("chains", "warmup", "draws"))
    check_count("seed", seed, 0)
    response, notes = read_response(raw.clinical, time, event, outcome, event_codes)
    fold_of = _folds(response, folds, seed, notes)
    options = {
        "time": time,
        "event": event,
        "outcome": outcome,
        "covariates": as_list(covariates),
        "groups": groups,
        "event_codes": event_codes,
        **schedule,
    }
    job = _Job(raw, dict(preparation or {}), clustering if groups is None else None, selection, options, seed)
    held_out = {name: fold_of.index[fold_of == name] for name in fold_of.cat.categories}
    done = map_with_bar(
        _run_fold, job, list(held_out.items()), executor, "Cross-validating" if progress else None
    )
    fits, medians = zip(*done, strict=True)
    predictions = pd.DataFrame({"fold": fold_of, "median": pd.concat(medians)})
    scores = [
        {
            "patients": len(ids),
            "events": int(response["event"][ids].sum()),
            "concordance": concordance(predictions["median"][ids], response["value"], response["event"]),
            "predictors": fit.inclusion()["probability"].sum(),
            "selected": len(fit.selected()),
            "converged": fit.converged,
        }
        for ids, fit in zip(held_out.values(), fits, strict=True)
    ]
    table = pd.DataFrame(scores, pd.Index(list(held_out), name="fold"))
    if len(blank := predictions.index[predictions["median"].isna()]):
        notes.append(f"No prediction for {counted(len(blank), 'patient')} ({name_some(blank)}).")
    if len(unscored := table.index[table["concordance"].isna()]):
        notes.append(f"Folds {name_some(unscored)} have no pair of patients to compare. Use fewer folds.")
    if len(unmixed := table.index[~table["converged"]]):
        notes.append(f"The selection did not converge in folds {name_some(unmixed)}. Raise draws.")
    return CrossValidation(table, predictions, dict(zip(held_out, fits, strict=True)), notes)


class _Job(NamedTuple):
    raw: Cohort
    preparation: dict[str, Any]
    clustering: Bicluster | None
    selection: Selection
    options: dict[str, Any]
    seed: int


def _run_fold(job: _Job, fold: str, held_out: pd.Index) -> tuple[SelectionResult, pd.Series]:
    try:
        cohort = prepare(job.raw.subset(job.raw.samples.difference(held_out)), **job.preparation)
        source = (
            cohort if job.clustering is None else job.clustering.fit(cohort, seed=job.seed, progress=False)
        )
        fit = job.selection.fit(source, seed=job.seed, progress=False, **job.options)
        # The whole cohort is predicted, patient by patient, as a fold alone may not make a valid cohort.
        medians = fit.predict(job.raw)[held_out]
    except InputError as error:
        raise InputError(f"With fold {fold!r} held out: {error}") from error
    medians.attrs = {}
    return fit, medians


def _folds(response: pd.DataFrame, folds: int | pd.Series, seed: int, notes: list[str]) -> pd.Series:
    if isinstance(folds, pd.Series):
        given = by_id("folds", folds).reindex(response.index)
        fold_of, remarks = matched_groups(given, response.index, "the patients with an outcome")
        if fold_of.nunique() < 2:
            raise InputError("folds must put the patients with an outcome in at least two folds.")
        notes += [remark.replace("Left out", "Never held out") for remark in remarks]
        return fold_of
    check_count("folds", folds, 2, int(response["event"].sum()))
    shuffled = response.sort_index().sample(frac=1, random_state=np.random.default_rng(seed))
    ids = shuffled.sort_values("event", ascending=False, kind="stable").index
    names = [str(number + 1) for number in range(folds)]
    return pd.Series(pd.Categorical.from_codes(np.arange(len(ids)) % folds, names), ids).sort_index()
