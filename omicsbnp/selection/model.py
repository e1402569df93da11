"""Selection's settings, and how they and a cohort become a sampler."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Unpack

import numpy as np

from omicsbnp.cohort import Cohort
from omicsbnp.errors import (
    InputError,
    as_list,
    check_between,
    check_choice,
    check_count,
    check_positive,
    counted,
)
from omicsbnp.sampling.chains import Arrays, Schedule
from omicsbnp.sampling.model import Model, RunOptions, ready_to_fit
from omicsbnp.sampling.run import Run
from omicsbnp.selection.candidates import (
    Groups,
    Names,
    ProbeClusters,
    candidate_arrays,
    merged_clusters,
    users_groups,
)
from omicsbnp.selection.covariates import Covariates
from omicsbnp.selection.design import Problem
from omicsbnp.selection.response import read_response
from omicsbnp.selection.result import SelectionResult
from omicsbnp.selection.sampler import SelectionSampler

_PROBES_PER_BLOCK = 1000
_MIN_ROUNDS, _MAX_ROUNDS = 8, 80


@dataclass(frozen=True, kw_only=True)
class Selection(Model[SelectionResult]):
    """Stage 2 of Yan and Guha: which clusters of probes predict survival, and which probe speaks for each.

    Log survival time is a sum of effects plus normal noise. Each candidate cluster is out of the model, or
    acts through one of its probes, linearly or by a spline. `Selection.published()` has the paper's settings.

    Example:
        >>> fit = Selection().fit(bicluster_fit, covariates=["age"], seed=1)
        >>> fit.selected(fdr=0.2)

    Attributes:
        out_weight: The prior on the shares of candidates that are out, linear and splines is
            Dirichlet(`out_weight`, 1, 1). None is the number of candidates, which expects about two predictors.
        columns_per_event: The most selected columns, as a share of the events. None allows as many as fit.
        min_probability: `selected` leaves out candidates with a lower inclusion probability.
        merge_correlation: Probe clusters with the same atoms merge only if their means correlate above this.
            None asks for the same atoms alone.
        g: The scale of the coefficients' g-prior. None is the number of patients.
        spline_degree: The degree of a spline's pieces.
        spline_knots: Its knots, at quantiles of the probe. With none and degree 1, all effects are linear.
        complete_cases: Whether to fit only the patients whom every platform measured.
    """

    out_weight: float | None = None
    columns_per_event: float | None = 0.5
    min_probability: float = 0.5
    merge_correlation: float | None = 0.9
    g: float | None = None
    spline_degree: int = 1
    spline_knots: int = 1
    complete_cases: bool = False

    stages: ClassVar = ("predictors",)
    main_stage: ClassVar = "predictors"
    default_schedule: ClassVar = Schedule(chains=4, warmup=250, draws=1000)
    result_type: ClassVar = SelectionResult
    published_settings: ClassVar = {
        "out_weight": 1.0,
        "columns_per_event": None,
        "min_probability": 0.0,
        "merge_correlation": None,
    }

    def __post_init__(self) -> None:
        for name in ("out_weight", "columns_per_event", "g"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        check_between("min_probability", self.min_probability, 0, 1)
        if self.merge_correlation is not None:
            check_between("merge_correlation", self.merge_correlation, -1, 1)
        check_count("spline_degree", self.spline_degree, 1, 3)
        check_count("spline_knots", self.spline_knots, 0, 5)
        check_choice("complete_cases", self.complete_cases, (True, False))

    @property
    def spline_width(self) -> int:
        """How many columns a spline has."""
        return int(self.spline_degree + self.spline_knots)

    def start(
        self,
        source: Cohort | ProbeClusters,
        *,
        time: str = "time",
        event: str = "event",
        outcome: str | None = None,
        covariates: Iterable[str] = (),
        groups: Groups | None = None,
        event_codes: Mapping | None = None,
        **options: Unpack[RunOptions],
    ) -> Run[SelectionResult]:
        """Start sampling in the background.

        Args:
            source: A bicluster fit, whose probe clusters are the candidates, or a cohort. A raw cohort is
                first prepared with the defaults.
            time: The clinical column with the time to the event or to censoring.
            event: The clinical column that says whether the event happened.
            outcome: A clinical column of continuous values, to predict in place of survival.
            covariates: Clinical columns that are in every model. They are numbers or categories as in
                `omicsbnp.clinical.associations`.
            groups: For a cohort, the candidates: a Series or dict from probe to group; a dict from group to
                its probes; or a dict from platform to either, if each platform has its own groups. A probe in
                no group is a candidate of its own.
            event_codes: The meaning of unusual event codes, such as `{1: 0, 2: 1}`.
            options: See `RunOptions`.
        """
        cohort = _cohort_of(source, groups)
        clinical, notes = cohort.clinical, []
        if self.complete_cases:
            clinical = clinical.loc[cohort.complete_cases().samples]
            notes.append(
                f"Left out {counted(len(cohort.samples) - len(clinical), 'patient')} lacking a platform."
            )
        response, response_notes = read_response(clinical, time, event, outcome, event_codes)
        covariates = as_list(covariates)
        if own := set(covariates) & ({time, event} if outcome is None else {outcome}):
            raise InputError(f"Column {own.pop()!r} is the outcome, so it cannot also be a covariate.")
        coding = Covariates.learn(clinical.loc[response.index], covariates)
        adjusters, covariate_notes = coding.columns(clinical.loc[response.index])
        notes += response_notes + covariate_notes
        names, name_notes = self._candidate_names(source, cohort, groups)
        probes, probe_notes = candidate_arrays(cohort, response.index, names)
        inputs = {
            "patients": cohort.samples.get_indexer(response.index),
            "outcome": response["value"].to_numpy(float),
            "event": response["event"].to_numpy(np.int8),
            "covariates": adjusters,
            "outcome_columns": np.array([time, event] if outcome is None else [outcome], str),
            "notes": np.array(notes + name_notes + probe_notes, str),
        }
        return self._start(cohort, inputs | probes | coding.arrays(), options)

    def fit(
        self,
        source: Cohort | ProbeClusters,
        *,
        time: str = "time",
        event: str = "event",
        outcome: str | None = None,
        covariates: Iterable[str] = (),
        groups: Groups | None = None,
        event_codes: Mapping | None = None,
        **options: Unpack[RunOptions],
    ) -> SelectionResult:
        """Sample until done, or until Ctrl-C, and return the result. See `start` for the arguments."""
        return self.start(
            source,
            time=time,
            event=event,
            outcome=outcome,
            covariates=covariates,
            groups=groups,
            event_codes=event_codes,
            **options,
        ).wait()

    def sampler(self, stage: str, fit: SelectionResult) -> SelectionSampler:
        outcome, candidate = fit.inputs["outcome"], fit.inputs["candidate"]
        covariates = fit.inputs["covariates"]
        blocks = np.array_split(np.arange(len(candidate)), -(-len(candidate) // _PROBES_PER_BLOCK))
        fixed = 1 + len(covariates)
        problem = Problem(
            basis=np.vstack([fit.basis(block).astype(np.float32) for block in blocks]),
            width=self.spline_width,
            candidate=np.array(candidate, np.int64),
            log_share=-np.log(np.bincount(candidate))[candidate],
            outcome=outcome - outcome.mean(),
            events=int(fit.inputs["event"].sum()),
            fixed=fixed,
            max_size=fixed + self.max_columns(fit.inputs),
            g=float(self.g or len(outcome)),
            out_weight=float(self.out_weight or len(fit.inputs["names"])),
        )
        # Many probes per event make separate modes, and a prior on large models makes many terms to renew.
        expected_terms = min(2 * len(fit.inputs["names"]) / (problem.out_weight + 2), problem.max_size)
        rounds = min(_MIN_ROUNDS + len(candidate) // problem.events + int(expected_terms / 2), _MAX_ROUNDS)
        return SelectionSampler(problem, covariates, float(outcome.mean()), rounds)

    def max_columns(self, inputs: Arrays) -> int:
        """Return the most columns that the selected candidates of one model may have."""
        room = len(inputs["outcome"]) - 2 - len(inputs["covariates"])
        if self.columns_per_event is not None:
            room = min(room, max(1, int(self.columns_per_event * inputs["event"].sum())))
        return min(room, self.spline_width * len(inputs["names"]))

    def memory_needed(self, cohort: Cohort, inputs: Arrays, schedules: dict[str, Schedule]) -> int:
        schedule, columns = schedules[self.main_stage], self.max_columns(inputs)
        patients = len(cohort.samples)
        basis = self.spline_width * patients * (8 * len(inputs["candidate"]) + 40 * _PROBES_PER_BLOCK)
        return basis + schedule.chains * columns * (16 * schedule.iterations + 8 * (patients + columns))

    def _candidate_names(
        self, source: Cohort | ProbeClusters, cohort: Cohort, groups: Groups | None
    ) -> tuple[Names, list[str]]:
        if not isinstance(source, Cohort):
            return merged_clusters(source, self.merge_correlation)
        return ({}, []) if groups is None else users_groups(cohort, groups)


def _cohort_of(source: object, groups: Groups | None) -> Cohort:
    if isinstance(source, Cohort):
        return ready_to_fit(source)
    if not isinstance(source, ProbeClusters):
        raise InputError(
            f"Selection needs a Bicluster fit or a Cohort, not {type(source).__name__}. "
            "For another model's fit, pass fit.cohort."
        )
    if groups is not None:
        raise InputError(
            "A bicluster fit brings its own probe groups. To use yours, pass fit.cohort instead."
        )
    return source.cohort
