"""One model at several values of a setting, to see how its subtypes split."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Unpack

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_choice
from omicsbnp.robustness.jobs import Job, RefitOptions, refit
from omicsbnp.robustness.refits import Outcome, Refits
from omicsbnp.sampling.model import ClusteringModel, ready_to_fit

_USUAL_VALUES = {"resolution": (0.5, 0.7, 1.0, 1.4, 2.0), "sample_concentration": (0.1, 0.4, 1.6, 6.4)}


class Sweep(Refits):
    """What `sweep` returns: a fit per value. `varied` names the setting."""


def sweep(
    model: ClusteringModel[Any],
    cohort: Cohort,
    setting: str = "resolution",
    values: Sequence[Any] | None = None,
    **options: Unpack[RefitOptions],
) -> Sweep:
    """Fit a model at each value of one setting.

    Args:
        model: `TWL(...)` or `Bicluster(...)`, with the other settings.
        cohort: A raw cohort is first prepared with the defaults.
        setting: Its name, such as "resolution", "n_clusters", or TWL's "sample_concentration".
        values: Needed for settings other than "resolution" and "sample_concentration".
        **options: See `RefitOptions`. Each fit has two chains by default.
    """
    check_choice("setting", setting, asdict(model))
    chosen: list[Any] = list(dict.fromkeys(_USUAL_VALUES.get(setting, ()) if values is None else values))
    if len(chosen) < 2:
        raise InputError(f"A sweep over {setting} needs at least two different values.")
    models = [replace(model, **{setting: value}) for value in chosen]
    outcomes = refit(_fit_model, Job(model, ready_to_fit(cohort), {"chains": 2}), models, options, "Sweeping")
    return Sweep(setting, dict(zip(chosen, outcomes, strict=True)))


def _fit_model(job: Job, seed: int, model: ClusteringModel[Any]) -> Outcome:
    return Outcome.of(job._replace(model=model).fit(seed))
