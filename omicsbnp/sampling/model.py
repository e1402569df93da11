"""What every model is: named settings, stages to sample, and one way to start them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, Unpack

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_count, check_options
from omicsbnp.limits import require_memory, require_sample_limit
from omicsbnp.preprocessing.pipeline import prepare, require_enough_samples
from omicsbnp.sampling.chains import Arrays, Sampler, Schedule
from omicsbnp.sampling.run import DriverOptions, R, Run

if TYPE_CHECKING:
    from omicsbnp.sampling.result import Result


class RunOptions(DriverOptions, total=False):
    """The options of every model's `fit` and `start`, beside those of `DriverOptions`.

    Attributes:
        seed: Decides every draw; 1 by default.
        chains: How many chains start from dispersed states.
        warmup: Iterations that each chain discards.
        draws: Iterations that each chain keeps.
    """

    seed: int
    chains: int
    warmup: int
    draws: int


@dataclass(frozen=True, kw_only=True)
class Model(ABC, Generic[R]):
    """A model's settings. Subclasses add fields that JSON can hold, and check them in `__post_init__`."""

    stages: ClassVar[tuple[str, ...]]
    main_stage: ClassVar[str]
    """The stage to which a user's `warmup` and `draws` refer."""
    default_schedule: ClassVar[Schedule]
    published_settings: ClassVar[dict[str, Any]]
    """Those in which the paper differs from the defaults."""
    result_type: ClassVar[type[Result]]

    @abstractmethod
    def sampler(self, stage: str, fit: R) -> Sampler:
        """Return a stage's sampler, from the fit's cohort, its `setup` and its earlier stages."""

    @abstractmethod
    def memory_needed(self, cohort: Cohort, inputs: Arrays, schedules: dict[str, Schedule]) -> int:
        """Return an estimate of the bytes that a fit and its summaries allocate."""

    def pilot(self, cohort: Cohort, inputs: Arrays) -> Arrays:
        """Return what all chains share and the fit stores as `setup`. It must not depend on the seed."""
        return {}

    @classmethod
    def published(cls, **changes: Any) -> Self:
        """Return the paper's model and settings, with any changes."""
        return cls(**(cls.published_settings | changes))

    def nearest_preset(self) -> tuple[str, dict[str, Any]]:
        """Return "default" or "published", and the settings in which the model differs from it."""
        presets = {"default": type(self)(), "published": self.published()}
        differences = {
            name: {key: value for key, value in vars(self).items() if value != getattr(preset, key)}
            for name, preset in presets.items()
        }
        return min(differences.items(), key=lambda item: len(item[1]))

    def usual_schedule(self, cohort: Cohort) -> Schedule:
        """Return the main stage's chains, warm-up and draws for a user who gives none."""
        return self.default_schedule

    def schedules(self, main: Schedule) -> dict[str, Schedule]:
        """Return every stage's schedule, given the main stage's."""
        return dict.fromkeys(self.stages, main)

    def _start(self, cohort: Cohort, inputs: Arrays, options: RunOptions) -> Run[R]:
        """Check the options and the job's size, and start on a prepared cohort and the model's own inputs."""
        check_options("run options", options, RunOptions.__annotations__)
        driver: dict[str, Any] = dict(options)
        seed = driver.pop("seed", 1)
        check_count("seed", seed, 0)
        main = Schedule(
            **{key: driver.pop(key, value) for key, value in vars(self.usual_schedule(cohort)).items()}
        )
        schedules = self.schedules(main)
        require_memory(self.memory_needed(cohort, inputs, schedules), f"This {type(self).__name__} fit")
        fit: Any = self.result_type(self, cohort, int(seed), schedules, inputs)
        return Run(fit, **driver)


@dataclass(frozen=True, kw_only=True)
class ClusteringModel(Model[R]):
    """A model that needs nothing but a cohort."""

    n_clusters: int | None = None

    def start(self, cohort: Cohort, **options: Unpack[RunOptions]) -> Run[R]:
        """Start sampling in the background. A raw cohort is first prepared with the defaults."""
        cohort = ready_to_fit(cohort)
        if (self.n_clusters or 0) > len(cohort.samples):
            raise InputError(f"n_clusters={self.n_clusters} is more than the {len(cohort.samples)} samples.")
        return self._start(cohort, {}, options)

    def fit(self, cohort: Cohort, **options: Unpack[RunOptions]) -> R:
        """Sample until done, or until Ctrl-C, and return the result. See `RunOptions`."""
        return self.start(cohort, **options).wait()


def ready_to_fit(cohort: Cohort) -> Cohort:
    """Return the cohort prepared, after refusing one that is too large or too small."""
    if isinstance(cohort, Cohort):
        require_sample_limit(len(cohort.samples))
        if cohort.preprocessing is not None:
            for name, table in cohort.platforms.items():
                require_enough_samples(name, table)
                if table.isna().any(axis=None):
                    raise InputError(f"Platform {name!r} has missing cells. Fit the raw cohort instead.")
            return cohort
    return prepare(cohort)
