"""Running many fits of one model, each on a worker."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple, TypedDict, TypeVar

import numpy as np

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_count, check_options
from omicsbnp.sampling.model import ClusteringModel
from omicsbnp.sampling.workers import map_with_bar

T = TypeVar("T")


class RefitOptions(TypedDict, total=False):
    """The options of analyses that fit many times.

    Attributes:
        seed: Decides every resampling and every draw; 1 by default.
        chains: Chains of each fit.
        warmup: Iterations that each chain discards.
        draws: Iterations that each chain keeps.
        executor: Where the fits run: a `concurrent.futures.Executor` or a Dask `Client`; by default, threads.
        progress: Whether to show a bar.
    """

    seed: int
    chains: int
    warmup: int
    draws: int
    executor: Executor | None
    progress: bool


class Job(NamedTuple):
    """What every fit shares, and each worker is sent once."""

    model: ClusteringModel[Any]
    cohort: Cohort
    lengths: dict[str, Any]

    def fit(self, seed: int) -> Any:
        return self.model.start(self.cohort, seed=seed, progress=False, **self.lengths).wait(warn=False)


def refit(
    function: Callable[[Job, int, Any], T],
    job: Job,
    variants: Sequence[Any],
    options: RefitOptions,
    title: str,
) -> list[T]:
    """Return `function(job, seed, variant)` for each variant. The options' lengths override the job's."""
    if not isinstance(job.model, ClusteringModel):
        raise InputError(f"The model must be TWL(...) or Bicluster(...), not {job.model!r}.")
    check_options("options", options, RefitOptions.__annotations__)
    check_count("seed", options.get("seed", 1), 0)
    lengths = {name: value for name, value in options.items() if name in ("chains", "warmup", "draws")}
    seeds = np.random.SeedSequence(options.get("seed", 1)).generate_state(len(variants)).tolist()
    job, tasks = job._replace(lengths=job.lengths | lengths), list(zip(seeds, variants, strict=True))
    shown = title if options.get("progress", True) else None
    return map_with_bar(function, job, tasks, options.get("executor"), shown)
