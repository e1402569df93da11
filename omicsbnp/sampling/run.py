"""The handle on a sampler that runs in the background."""

from __future__ import annotations

import math
import threading
import time
import warnings
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Generic, TypedDict, TypeVar

import numpy as np

from omicsbnp.display import summary_html
from omicsbnp.errors import ConvergenceWarning
from omicsbnp.sampling.blas import single_threaded_blas
from omicsbnp.sampling.chains import Arrays, Trace, advance_chain
from omicsbnp.sampling.progress import Progress, Status, is_compiling, reporter
from omicsbnp.sampling.workers import Workers, check_executor

if TYPE_CHECKING:
    from omicsbnp.sampling.result import Result

R = TypeVar("R", bound="Result")

# All chains advance in rounds of about this long, so a stop or a snapshot finds them level.
_ROUND_SECONDS = {"in process": 0.2, "remote": 1.0}
_POLL_SECONDS = 0.1


class DriverOptions(TypedDict, total=False):
    """Where a run executes and how it reports. None of these changes a draw.

    Attributes:
        progress: True for a bar while waiting (the default), False for none, or a function of a `Status`.
        executor: A `concurrent.futures.Executor` or a Dask `Client`; by default, threads.
        checkpoint: A file to which the run is saved as it goes, and from which it resumes if it exists.
        checkpoint_seconds: The time between checkpoints; 30 by default.
    """

    progress: Progress
    executor: Executor | None
    checkpoint: str | PathLike[str] | None
    checkpoint_seconds: float


class Run(Generic[R]):
    """A fit in progress. `Model.start` and `Result.resume` return one; it never blocks until `wait`."""

    def __init__(
        self,
        fit: R,
        *,
        progress: Progress = True,
        executor: Executor | None = None,
        checkpoint: str | PathLike[str] | None = None,
        checkpoint_seconds: float = 30,
    ) -> None:
        check_executor(executor)
        self._checkpoint = None
        if checkpoint is not None:
            from omicsbnp.storage.checkpoint import Checkpoint

            self._checkpoint = Checkpoint(checkpoint, fit, checkpoint_seconds)
            fit = self._checkpoint.restore(fit)
        self._fit = fit
        self._progress = progress
        self._executor = executor
        self._stage = fit.model.stages[0]
        self._activity = "Starting"
        self._seconds_left: float | None = None
        self._stopping = threading.Event()
        self._ended = threading.Event()
        self.error: BaseException | None = None
        """What made the run fail, if anything. `wait` raises it."""
        threading.Thread(target=self._drive, name="omicsbnp-run", daemon=True).start()

    @property
    def running(self) -> bool:
        """Whether the chains are still advancing."""
        return not self._ended.is_set()

    @property
    def has_draws(self) -> bool:
        """Whether `snapshot` would return without waiting."""
        return bool(self._fit.traces)

    def status(self) -> Status:
        """Return how far the run has come."""
        fit = self._fit
        compiling = self.running and is_compiling()
        activity = "Compiling the sampler (first use only)" if compiling else self._activity
        done = sum(fit.iterations(stage) for stage in fit.schedules)
        total = sum(schedule.iterations for schedule in fit.schedules.values())
        return Status(activity, self._stage, done, total, self._seconds_left)

    def stop(self) -> None:
        """Ask the chains to stop after this round, and return at once. The draws so far are kept."""
        self._stopping.set()

    def snapshot(self) -> R:
        """Return a result of the draws so far, while the run goes on. It waits for the first draws."""
        while not self.has_draws and not self._ended.wait(_POLL_SECONDS / 10):
            pass
        if self.error is not None and not self.has_draws:
            raise self.error
        return self._fit

    def wait(self, timeout: float | None = None, *, warn: bool = True) -> R:
        """Block until the run ends, and return its result. Ctrl-C stops it and returns the draws so far.

        With `warn`, a result that has not converged raises a `ConvergenceWarning`.

        Raises:
            TimeoutError: If it has not ended after `timeout` seconds. It goes on.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        try:
            with reporter(self._progress) as report:
                while not self._ended.wait(_POLL_SECONDS):
                    report(self.status())
                    if time.monotonic() > deadline:
                        raise TimeoutError(f"The run has not ended after {timeout} s.")
                report(self.status())
        except KeyboardInterrupt:
            self.stop()
            if not self.has_draws:
                raise
            self._ended.wait()
        if self.error is not None:
            raise self.error
        fit = self.snapshot()
        if warn and not fit.converged:
            warnings.warn(fit.verdict(), ConvergenceWarning, stacklevel=3)
        return fit

    def __repr__(self) -> str:
        status = self.status()
        model = type(self._fit.model).__name__
        return f"{model} run: {status.activity}; {status.done:,} of {status.total:,} iterations"

    def _repr_html_(self) -> str:
        return summary_html(repr(self), lines=[] if self.error is None else [str(self.error)])

    def _goes_on(self) -> bool:
        """A stop takes effect once there are draws, so that a stopped run always has a result."""
        return not (self._stopping.is_set() and self.has_draws)

    def _drive(self) -> None:
        try:
            self._run_stages()
            self._activity = "Finished" if self._fit.is_complete() else "Stopped"
        except BaseException as error:  # kept for the thread that waits or watches
            self.error, self._activity = error, "Failed"
        self._seconds_left = None
        self._ended.set()

    def _run_stages(self) -> None:
        if not (fit := self._fit).traces:
            self._activity = "Setting up"
            self._fit = replace(fit, setup=fit.model.pilot(fit.cohort, fit.inputs))
        try:
            for stage in fit.model.stages:
                if self._goes_on() and not self._fit.is_complete(stage):
                    self._run_stage(stage)
        finally:
            if self._checkpoint is not None and self.has_draws:
                self._checkpoint.save(self._fit)

    def _run_stage(self, stage: str) -> None:
        model, schedule = self._fit.model, self._fit.schedules[stage]
        self._stage, self._seconds_left = stage, None
        self._activity = "Sampling" if len(model.stages) == 1 else f"Sampling {stage}"
        sampler = model.sampler(stage, self._fit)
        start = Trace.seeded(self._fit.seed, model.stages.index(stage), schedule.chains)
        trace = self._fit.traces.get(stage, start)
        capacity = math.ceil(schedule.iterations / sampler.chunk) * sampler.chunk
        store: Arrays = {}
        chunks = 1
        with Workers(sampler, self._executor) as workers, single_threaded_blas():
            target = _ROUND_SECONDS["in process" if workers.in_process else "remote"]
            while (done := trace.iterations) < capacity and self._goes_on():
                began = time.perf_counter()
                tasks = [(index, chain, done, chunks) for index, chain in enumerate(trace.chains)]
                chains, blocks = zip(*workers.map(advance_chain, tasks), strict=True)
                trace = Trace(list(chains), _appended(store, trace, blocks, capacity))
                self._fit = replace(self._fit, traces={**self._fit.traces, stage: trace})
                chunk_seconds = (time.perf_counter() - began) / chunks
                chunks_left = (capacity - trace.iterations) // sampler.chunk
                self._seconds_left = chunk_seconds * chunks_left
                chunks = max(1, min(int(target / chunk_seconds), 4 * chunks, chunks_left))
                if self._checkpoint is not None and self._checkpoint.is_due():
                    self._checkpoint.save(self._fit)


def _appended(store: Arrays, trace: Trace, blocks: tuple[Arrays, ...], capacity: int) -> Arrays:
    """Write a block per chain into the store, past what snapshots see, and return views of all the draws."""
    done = trace.iterations
    views = {}
    for name, first in blocks[0].items():
        if name not in store:
            store[name] = np.empty((len(blocks), capacity, *first.shape[1:]), first.dtype)
            if done:
                store[name][:, :done] = trace.draws[name]
        store[name][:, done : done + len(first)] = [block[name] for block in blocks]
        views[name] = store[name][:, : done + len(first)]
    return views
