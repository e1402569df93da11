"""What every fit holds and can do: its draws, diagnostics, saving and going on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, Unpack

import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.display import summary_html
from omicsbnp.errors import InputError, check_choice, check_count, counted, name_some
from omicsbnp.limits import require_memory
from omicsbnp.preprocessing import Preprocessing
from omicsbnp.sampling import diagnostics
from omicsbnp.sampling.chains import Arrays, Schedule, Trace
from omicsbnp.sampling.run import DriverOptions, Run

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """A fit, whole or partial. It never changes, and holds all that is needed to summarise or resume it.

    Attributes:
        model: The settings.
        cohort: The prepared cohort, with its fitted preprocessing.
        seed: The seed of the run.
        schedules: Each stage's chains, warm-up and draws.
        inputs: The model's data other than the cohort, such as an outcome.
        setup: What the model's pilot chose for all chains.
        traces: Each stage's raw draws, if it has begun.
    """

    model: Any
    cohort: Cohort
    seed: int
    schedules: dict[str, Schedule]
    inputs: Arrays = field(default_factory=dict)
    setup: Arrays = field(default_factory=dict)
    traces: dict[str, Trace] = field(default_factory=dict)

    @abstractmethod
    def _monitored(self, stage: str, draws: Arrays) -> Arrays:
        """Return named chains × iterations arrays that do not depend on how clusters are numbered."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """Return the main findings as a small table."""

    @property
    def platforms(self) -> list[str]:
        """The names of the platforms that were fitted."""
        return list(self.cohort.platforms)

    @property
    def notes(self) -> list[str]:
        """Every decision that was made for the user, by the readers, `prepare` and the model."""
        return list(self.cohort.notes)

    def prepared(self, new: Cohort) -> Cohort:
        """Return new patients on the fitted platforms' scale; what they lack is NaN, and counted in the notes."""
        assert self.cohort.preprocessing is not None
        fitted = self.cohort.preprocessing.platforms
        return Preprocessing({name: fitted[name] for name in self.platforms}).apply(new)

    def iterations(self, stage: str | None = None) -> int:
        """Return how many of a stage's iterations every chain has done, warm-up included."""
        stage = self._stage(stage)
        return (
            min(self.traces[stage].iterations, self.schedules[stage].iterations)
            if stage in self.traces
            else 0
        )

    def warmup(self, stage: str | None = None) -> int:
        """Return how many iterations are discarded: as scheduled, or half of a run that stopped early."""
        stage = self._stage(stage)
        scheduled = self.schedules[stage].warmup
        return scheduled if self.is_complete(stage) else min(scheduled, self.iterations(stage) // 2)

    def is_complete(self, stage: str | None = None) -> bool:
        """Tell whether a stage, or by default every stage, has run to its end."""
        stages = self.schedules if stage is None else [stage]
        return all(self.iterations(name) == self.schedules[name].iterations for name in stages)

    def draws(self, stage: str | None = None, *, include_warmup: bool = False) -> Arrays:
        """Return the sampler's kept draws, as arrays of chains × draws × ...."""
        stage = self._stage(stage)
        if stage not in self.traces:
            raise InputError(f"The run stopped before the {stage} stage. Finish it with fit.resume().wait().")
        kept = slice(0 if include_warmup else self.warmup(stage), self.iterations(stage))
        return {name: values[:, kept] for name, values in self.traces[stage].draws.items()}

    def monitored(self, stage: str | None = None, *, include_warmup: bool = False) -> xr.Dataset:
        """Return the quantities that the diagnostics watch, by chain and draw; draws count from the start."""
        import xarray as xr

        stage = self._stage(stage)
        quantities = self._quantities(stage, include_warmup)
        first = 0 if include_warmup else self.warmup(stage)
        coords = {"chain": range(self.schedules[stage].chains), "draw": range(first, self.iterations(stage))}
        return xr.Dataset({name: (("chain", "draw"), values) for name, values in quantities.items()}, coords)

    def diagnostics(self, stage: str | None = None) -> pd.DataFrame:
        """Return each monitored quantity's mean, SD, `r_hat` and `ess_bulk`, by default of the main stage."""
        stage = self._stage(stage)
        if stage not in self._diagnostics:
            self._diagnostics[stage] = diagnostics.table(self._quantities(stage, False))
        return self._diagnostics[stage].copy()

    @property
    def converged(self) -> bool:
        """Whether the run finished and no R-hat of the main stage is above 1.05."""
        return self.is_complete() and not len(diagnostics.unmixed(self.diagnostics()))

    def verdict(self) -> str:
        """Say in plain words whether the run converged, and what to do if not."""
        if not self.is_complete():
            stage = list(self.traces)[-1]
            where = f" of the {stage} stage" if len(self.schedules) > 1 else ""
            return (
                f"The chains have not converged: the run stopped after {self.iterations(stage):,} of "
                f"{self.schedules[stage].iterations:,} iterations{where}. Finish it with fit.resume().wait()."
            )
        return diagnostics.verdict(self.diagnostics(), self.schedules[self.model.main_stage])

    def with_warmup(self, warmup: int) -> Self:
        """Return the same draws with the main stage's burn-in moved."""
        stage = self._stage(None)
        check_count("warmup", warmup, 0, self.iterations(stage) - 1)
        old = self.schedules[stage]
        return replace(
            self, schedules={**self.schedules, stage: Schedule(old.chains, warmup, old.iterations - warmup)}
        )

    def repeating_model(self) -> Any:
        """Return the settings that give these draws when run with this fit's seed, chains, warm-up and draws."""
        return self.model

    def resume(self, *, draws: int = 0, **options: Unpack[DriverOptions]) -> Run[Self]:
        """Go on in the background, to the planned end and `draws` beyond it, exactly as an unbroken run."""
        check_count("draws", draws, 0)
        main = self.schedules[self.model.main_stage]
        schedules = {**self.schedules, self.model.main_stage: replace(main, draws=main.draws + draws)}
        require_memory(self.model.memory_needed(self.cohort, self.inputs, schedules), "The longer run")
        return Run(self.rescheduled(schedules), **options)

    def extend(self, draws: int, **options: Unpack[DriverOptions]) -> Self:
        """Return the fit with this many more draws per chain."""
        return self.resume(draws=draws, **options).wait()

    def rescheduled(self, schedules: dict[str, Schedule]) -> Self:
        """Return the fit under other schedules, without the stages that were given one which has changed."""
        traces = {}
        for stage, trace in self.traces.items():
            traces[stage] = trace
            if schedules[stage] != self.schedules[stage]:
                break
        return replace(self, schedules=schedules, traces=traces)

    def to_datatree(self) -> xr.DataTree:
        """Return the main stage for ArviZ, in the groups `posterior` and `warmup_posterior`."""
        import xarray as xr

        everything = self.monitored(include_warmup=True).merge(self._labelled_draws())
        groups = {"warmup_posterior": slice(self.warmup()), "posterior": slice(self.warmup(), None)}
        return xr.DataTree.from_dict({name: everything.isel(draw=part) for name, part in groups.items()})

    def save(self, path: str | PathLike[str]) -> None:
        """Write one netCDF file, atomically, which `omicsbnp.load` reads. It holds the patients' data."""
        from omicsbnp.storage import save

        save(self, path)

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.summary().to_string()}\n{self.verdict()}"

    def _repr_html_(self) -> str:
        return summary_html(
            self._title(), self.summary(), [self.verdict(), *self.notes[len(self.cohort.notes) :]]
        )

    def _title(self) -> str:
        chains = counted(self.schedules[self._stage(None)].chains, "chain")
        kept = counted(self.iterations() - self.warmup(), "draw")
        samples = counted(len(self.cohort.samples), "sample")
        return f"{type(self.model).__name__} fit of {samples}: {chains} of {kept}, seed {self.seed}"

    def _quantities(self, stage: str, include_warmup: bool) -> Arrays:
        quantities = self._monitored(stage, self.draws(stage, include_warmup=include_warmup))
        # netCDF and xarray keep "/" for paths, so a platform's name gets a division slash.
        return {name.replace("/", "\N{DIVISION SLASH}"): values for name, values in quantities.items()}

    def _labelled_draws(self) -> dict[str, xr.DataArray]:
        """Return further draws for ArviZ, warm-up included, with named dimensions."""
        return {}

    def _stage(self, stage: str | None) -> str:
        """Return the stage meant: by default the main one, or the latest of a run that has not reached it."""
        if stage is None:
            main: str = self.model.main_stage
            return main if main in self.traces or not self.traces else list(self.traces)[-1]
        check_choice("stage", stage, self.schedules)
        return stage

    @cached_property
    def _diagnostics(self) -> dict[str, pd.DataFrame]:
        return {}


def predictions_for(samples: pd.Index, predicted: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Return a row for every new sample, NaN for those with no fitted feature, with the notes attached."""
    predictions = predicted.reindex(samples)
    if len(blank := samples.difference(predicted.index)):
        notes = [
            *notes,
            f"No prediction for {counted(len(blank), 'patient')} with no fitted feature ({name_some(blank)}).",
        ]
    predictions.attrs["notes"] = notes
    return predictions
