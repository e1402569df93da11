"""From a report's parameters to its cohort, fits and labels."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import omicsbnp
from omicsbnp.errors import ConvergenceWarning, InputError, check_choice
from omicsbnp.outcomes import endpoints, survival_outcome
from omicsbnp.preprocessing.transforms import is_binary
from omicsbnp.report.grouping import Grouping, cut_groupings
from omicsbnp.report.parameters import MODELS, TEMPLATES, ReportParameters
from omicsbnp.report.progress import ProgressLines, say
from omicsbnp.report.reading import read_data
from omicsbnp.report.saved_fits import SavedFit, load_fits, outcome_of, parameters_of
from omicsbnp.selection.covariates import Covariates
from omicsbnp.selection.response import read_response

_CONNECT_SECONDS = 10
_ENDPOINT_TITLES = {
    "overall": "survival",
    "dss": "disease-specific survival",
    "dfs": "disease-free survival",
    "dfi": "the disease-free interval",
    "pfs": "progression-free survival",
    "pfi": "the progression-free interval",
    "rfs": "recurrence-free survival",
}


class Endpoint(NamedTuple):
    """A survival endpoint's name and clinical columns."""

    name: str
    time: str
    event: str

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        return _ENDPOINT_TITLES.get(self.name, f"survival ({self.name})")


class Analysis:
    """A report's data and results. Making one reads and prepares the cohort, or loads the saved fits.

    Attributes:
        parameters: Those that reproduce the labels.
        cohort: The prepared cohort.
        origin: The files that it came from.
        endpoint: The survival endpoint, if there is one.
        fits: The fits so far, under "twl", "bicluster" and "selection".
        missing: Why there is no such fit, or no "survival".
    """

    def __init__(self, parameters: ReportParameters) -> None:
        given = self._given = parameters.anchored(Path.cwd())
        self.fits: dict[str, Any] = {}
        self.saved: dict[str, SavedFit] = {}  # the loaded fits that the report keeps, with their files
        self.missing: dict[str, str] = {}
        if given.fits is None:
            self.cohort, self.origin = read_data(given)
            settled = replace(given, seed=1 if given.seed is None else given.seed)
        else:
            say("Loading the saved fits")
            self.fits, self.saved, self.origin = load_fits(Path(given.fits), given.template)
            self.cohort = next(iter(self.fits.values())).cohort
            settled = parameters_of(self.fits, self.origin, given)
        self.parameters = replace(settled, checkpoint=None, scheduler=None)
        for name in given.cuts:
            check_choice("Each clustering in cuts", name, [*self.cohort.platforms, "patients"])
        for name in given.covariates:
            check_choice("Each clinical column in covariates", name, self.cohort.clinical.columns)
        self.endpoint = self._endpoint()
        if self.endpoint is None:
            self.fits.pop("selection", None)
        elif "selection" in TEMPLATES[given.template]:
            self._check_selection(self.endpoint)

    def fit(self) -> None:
        """Sample each of the template's models that the data allow. With saved fits, sample none."""
        with _executor(self._given.scheduler if self._given.fits is None else None) as executor:
            for name in TEMPLATES[self.parameters.template]:
                if name in self.fits:
                    continue
                if obstacle := self._obstacle(name):
                    self.missing[name] = obstacle
                else:
                    self._sample(name, executor)
        vars(self).pop("groupings", None)

    @property
    def title(self) -> str:
        """The report's heading."""
        data = self.parameters.data
        if self.parameters.title is not None:
            return self.parameters.title
        if data is None and self.parameters.fits is None:
            return "Molecular subtypes of a simulated cohort"
        return f"Molecular subtypes of {Path(data).name}" if isinstance(data, str) else "Molecular subtypes"

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The bicluster model's subtypes, then TWL's on each platform."""
        return cut_groupings(self.fits, self.parameters.cuts)

    def groupings_of(self, model: str) -> list[Grouping]:
        """Return the groupings of "twl" or "bicluster"."""
        return [grouping for grouping in self.groupings if grouping.key.startswith(model)]

    def comparable_groupings(self) -> list[Grouping]:
        """Return those with subtypes to compare. The first leads: the bicluster model's, or the best covered."""
        several = [grouping for grouping in self.groupings if len(grouping.sizes) > 1]
        return sorted(several, key=lambda grouping: (grouping.key != "bicluster", -len(grouping.labels)))

    def strips(self) -> pd.DataFrame:
        """Return the clinical columns that heatmaps show beside the subtypes."""
        return self.cohort.clinical[omicsbnp.plots.annotation_columns(self.cohort.clinical)]

    def labels(self) -> pd.DataFrame:
        """Return each patient's subtype and confidence in every grouping."""
        columns = {}
        for grouping in self.groupings:
            columns[grouping.key] = grouping.labels
            columns[f"{grouping.key}_confidence"] = grouping.confidence.round(3)
        return pd.DataFrame(columns, self.cohort.samples)

    def _endpoint(self) -> Endpoint | None:
        clinical, asked = self.cohort.clinical, self.parameters.endpoint
        found = endpoints(clinical)
        if not found and asked is not None:
            raise InputError(
                f"The endpoint {asked!r} needs the clinical columns {asked}_time and {asked}_event."
            )
        if not found:
            what = (
                "The clinical data have no survival times and events"
                if clinical.shape[1]
                else "There are no clinical data"
            )
            self.missing["survival"] = f"{what}."
            return None
        name = next(iter(found)) if asked is None else asked.lower()
        check_choice("endpoint", name, found)
        try:
            survival_outcome(clinical, *found[name])
        except InputError as error:
            if asked is not None:
                raise
            self.missing["survival"] = str(error)
            return None
        return Endpoint(name, *found[name])

    def _check_selection(self, endpoint: Endpoint) -> None:
        """Find out before any sampling whether the outcome and covariates can be fitted."""
        clinical, covariates = self.cohort.clinical, self.parameters.covariates
        try:
            response = read_response(clinical, endpoint.time, endpoint.event, None, None)[0]
        except InputError as error:
            self.missing["selection"] = str(error)
        else:
            Covariates.learn(clinical.loc[response.index], covariates)
        if (fit := self.fits.get("selection")) and outcome_of(fit) != (endpoint.name, set(covariates)):
            del self.fits["selection"]
            self.missing["selection"] = (
                "The saved selection is of another outcome or other covariates. Sample again for these."
            )

    def _obstacle(self, name: str) -> str | None:
        """Say why a model cannot be fitted."""
        if name != "twl" and all(is_binary(table.to_numpy()) for table in self.cohort.platforms.values()):
            return f"The {name} model needs a continuous platform, and these hold only 0 and 1."
        if name == "selection" and (reason := self.missing.get("survival") or self.missing.get(name)):
            return reason
        return None if self._given.fits is None else f"The saved fits include no {MODELS[name]} fit."

    def _sample(self, name: str, executor: Any) -> None:
        options: dict[str, Any] = {"progress": ProgressLines(MODELS[name]), "executor": executor}
        if self._given.checkpoint is not None:
            options["checkpoint"] = _made_folder(Path(self._given.checkpoint)) / f"{name}.checkpoint"
        data = self.cohort
        if name == "selection" and self.endpoint is not None:
            data = self.fits["bicluster"]
            options |= {
                "time": self.endpoint.time,
                "event": self.endpoint.event,
                "covariates": self.parameters.covariates,
            }
        run = self.parameters.model(name).start(data, **options, **self.parameters.run_options(name))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit = run.wait()
        if not fit.is_complete():
            raise KeyboardInterrupt
        self.fits[name] = fit
        say(f"{MODELS[name]}: {'converged' if fit.converged else 'NOT converged; see the diagnostics'}")


def _made_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The checkpoint folder {folder} cannot be made ({error.strerror}).") from None
    return folder


@contextmanager
def _executor(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except ImportError:
        raise InputError('A scheduler needs Dask. Install it with: pip install "dask[distributed]"') from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Check its address."
        ) from None
    with client:
        if not client.nthreads():
            say("Waiting for a worker to join the scheduler")
        yield client
