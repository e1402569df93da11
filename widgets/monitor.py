"""Start a sampler, and watch it without blocking."""

import asyncio
import contextvars
import threading
import time
from typing import Any

import panel as pn
import param

from omicsbnp import plots
from omicsbnp.cohort import Cohort
from omicsbnp.plots.dendrogram import similarity_preview
from omicsbnp.sampling.model import Model
from omicsbnp.sampling.result import Result
from omicsbnp.twl import TWL
from omicsbnp.widgets import chains, markup, panes
from omicsbnp.widgets.binding import STATE_LOCK
from omicsbnp.widgets.component import Component, choice, explain
from omicsbnp.widgets.fits import clustering_of, fit_name, fullest_platform
from omicsbnp.widgets.recipe import Recipe
from omicsbnp.widgets.settings import Settings

_POLL_SECONDS = 0.6
_REDRAW_SECONDS = 3.0
_DRAWING_SHARE = 0.05  # of the time, at most, so that the chains keep the processor
_NOT_STARTED, _WAITING = "Press Start to run the chains.", "The traces will appear with the first draws."


class Monitor(Component):
    """Settings, Start, Stop and Continue for any model, with its traces and diagnostics as it runs.

    Args:
        source: A cohort or, for `Selection`, a bicluster fit.
        model: The settings to begin with; by default `TWL()`.
        **run_options: Likewise `chains`, `warmup`, `draws` and `seed`.

    Attributes:
        fit: The result, once a run has ended with draws of its main stage. Set it to inspect or continue a fit.
        run: The latest `Run`.
        running: Whether its chains are advancing.
        settings: The form's parameters.
        burn_in: Setting it moves the fit's burn-in.
    """

    source: Any = param.ClassSelector(class_=(Cohort, Result))
    fit: Any = param.ClassSelector(class_=Result)
    running = param.Boolean()
    stage = choice("Stage")
    platform = choice("Platform")
    quantity = choice("Trace")
    burn_in = param.Integer(0, bounds=(0, None), softbounds=(0, 1), label="Burn-in of this fit")

    def __init__(
        self, source: Cohort | Result | None = None, model: Model | None = None, **run_options: int
    ) -> None:
        self.settings = Settings(model or TWL(), **run_options)
        self.run: Any = None
        self._latest: Any = None
        self._outcome: dict[str, Any] = {}
        self._next_redraw = 0.0
        self._status, self._verdict, self._table = panes.text(), panes.text(), panes.text(width=360)
        self._traces, self._summary = panes.LivePlot(), panes.LivePlot()
        self._start = panes.button("Start", self.start, primary=True)
        self._stop, self._continue = panes.button("Stop", self.stop), panes.button("Continue", self.resume)
        super().__init__()
        self.source = source

    def start(self) -> None:
        """Start a new run with the settings. It replaces the fit."""
        with self._reporting():
            outcome = self.settings.outcome_options(self._cohort)
            options = outcome | self.settings.run_options()
            run = self.settings.model().start(self.source, progress=False, **options)
            self.fit, self._outcome = None, outcome
            self._watch(run)

    def stop(self) -> None:
        """Ask the chains to stop. The draws so far become the fit."""
        if self.run is not None:
            self.run.stop()

    def resume(self) -> None:
        """Finish a run that stopped early, or add `settings.draws` to one that finished."""
        with self._reporting():
            more = self.settings.draws if self._latest.is_complete() else 0
            self._watch(self._latest.resume(draws=more, progress=False))

    def wait(self) -> Result | None:
        """Block until the run ends, and return the fit."""
        while self._still_running():
            time.sleep(_POLL_SECONDS)
        return self.fit

    @property
    def recipe(self) -> Recipe | None:
        """How to get the same draws as `fit` again, even if the run was stopped or its burn-in moved."""
        return None if self.fit is None else Recipe(self.fit, self._outcome)

    @property
    def code(self) -> str:
        """The Python that gives `fit`; empty while there is none."""
        source = fit_name(self.source) if isinstance(self.source, Result) else "cohort"
        return "" if self.recipe is None else self.recipe.code(source)

    @property
    def _cohort(self) -> Cohort:
        return self.source.cohort if isinstance(self.source, Result) else self.source

    def _missing(self) -> str:
        if self.source is not None or self._latest is not None:
            return ""
        return (
            "Load a cohort first."
            if self.settings.clusters
            else "Fit Bicluster first: its probe clusters are the candidates."
        )

    def _layout(self) -> list[Any]:
        self._stage = panes.control(self.param.stage, width=110)
        self._platform = panes.control(self.param.platform)
        self._burn_in = panes.control(self.param.burn_in, pn.widgets.IntSlider, width=260)
        self._results = pn.Column(
            panes.toolbar(
                self._stage, self._platform, panes.control(self.param.quantity, width=250), self._burn_in
            ),
            panes.row(self._traces.pane, self._summary.pane, self._table),
            **panes.WIDE,
        )
        return [
            panes.toolbar(*self.settings.controls()),
            pn.Row(self._start, self._stop, self._continue, self._status, **panes.WIDE),
            self._verdict,
            self._results,
        ]

    def _draw(self) -> None:
        fit = self._latest
        self._start.disabled, self._stop.disabled = self.running or self.source is None, not self.running
        self._continue.disabled = self.running or fit is None
        self._results.visible = fit is not None
        self._draw_status()
        if fit is None:
            self._verdict.object = markup.paragraph(_WAITING if self.running else _NOT_STARTED, "empty")
            return
        self._verdict.object = chains.verdict_html(fit, self.running)
        self._offer("stage", {"main": None} | {name: name for name in fit.traces})
        self._offer("platform", fit.platforms, fullest_platform(fit))
        self._stage.visible, self._platform.visible = len(fit.schedules) > 1, isinstance(fit.model, TWL)
        self._burn_in.disabled = self.running or self.fit is None
        self.param.burn_in.softbounds = 0, max(self._longest_burn_in(fit), 1)
        with self._quietly():
            self.burn_in = fit.warmup()
        usual = chains.quantity_name(fit, self.stage, "log_likelihood", self.platform)
        self._offer("quantity", fit.diagnostics(self.stage).index, usual)
        self._traces.show(chains.traces(fit, self.stage, self.quantity, self.platform))
        self._table.object = chains.diagnostics_html(fit, self.stage)
        if self.settings.clusters:
            self._summary.show(similarity_preview(clustering_of(fit, self.platform)))
        else:
            self._summary.show(plots.inclusion(fit, most=10))

    def _draw_status(self) -> None:
        self._status.object = ""
        if self.run is not None:
            status = self.run.status()
            left = "" if status.seconds_left is None else f", {status.seconds_left:.0f} s left"
            words = f"{status.activity}: {status.done:,} of {status.total:,} iterations{left}"
            self._status.object = markup.progress(words, status.done / status.total)

    @staticmethod
    def _longest_burn_in(fit: Any) -> int:
        return int(fit.iterations() - 1 if fit.is_complete(fit.model.main_stage) else fit.iterations() // 2)

    def _watch(self, run: Any) -> None:
        self.stop()
        self.run, self._next_redraw, self.running = run, 0.0, True
        self._latest = run.snapshot() if run.has_draws else None
        self._refresh()
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # in a script, or on a server whose callbacks run on threads
            threading.Thread(target=asyncio.run, args=[self._follow()], daemon=True).start()
        else:  # An empty context ties the task to no one page.
            self._task = loop.create_task(self._follow(), context=contextvars.Context())

    async def _follow(self) -> None:
        while self._still_running():
            await asyncio.sleep(_POLL_SECONDS)

    def _still_running(self) -> bool:
        with STATE_LOCK:
            if self.running:
                self._poll()
            return bool(self.running)

    def _poll(self) -> None:
        ended = not self.run.running
        self._latest = self.run.snapshot() if self.run.has_draws else None
        if ended:
            self.running = False
            if self.run.error is not None:
                self.error = f"The run failed. {explain(self.run.error)}"
            if self._latest is not None and self._latest.model.main_stage in self._latest.traces:
                self.fit = self._latest
            else:
                self._refresh()
        elif self._latest is not None and time.monotonic() >= self._next_redraw:
            began = time.thread_time()
            self._refresh()
            cost = min(time.thread_time() - began, 0.5)  # the first drawing also imports libraries
            self._next_redraw = time.monotonic() + max(_REDRAW_SECONDS, cost / _DRAWING_SHARE)
        else:
            self._draw_status()

    @param.depends("source", watch=True)
    def _begin_again(self) -> None:
        self.stop()
        self.run, self._outcome = None, {}
        if self.source is not None:
            self.settings.suit(self._cohort)
        self.param.update(running=False, error="", fit=None)
        self._take_fit()

    @param.depends("fit", watch=True)
    def _take_fit(self) -> None:
        self._latest = self.fit
        self._refresh()

    @param.depends("platform", watch=True)
    def _follow_platform(self) -> None:
        if not self._quiet:
            self.quantity = None

    @param.depends("stage", "quantity", watch=True)
    def _redraw(self) -> None:
        self._refresh()

    @param.depends("burn_in", watch=True)
    def _move_burn_in(self) -> None:
        if self._quiet or self.fit is None:
            return
        with self._reporting():
            # Later stages were given this stage's labels, so they run again.
            moved = self.fit.rescheduled(self.fit.with_warmup(self.burn_in).schedules)
            if self.fit.is_complete() and not moved.is_complete():
                self._watch(moved.resume(progress=False))
            else:
                self.fit = moved
