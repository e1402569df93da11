"""Blocks of patients and probes."""

from typing import Any

import pandas as pd
import panel as pn
import param

from omicsbnp import clinical, plots
from omicsbnp.bicluster.result import BiclusterResult
from omicsbnp.plots.blocks import BlockView
from omicsbnp.plots.frames import arrange
from omicsbnp.sampling.result import Result
from omicsbnp.widgets import markup, panes
from omicsbnp.widgets.component import Component, choice
from omicsbnp.widgets.cutter import Cutter, cutter_of
from omicsbnp.widgets.fits import fullest_platform
from omicsbnp.widgets.script import call, literal

_MAX_PATIENTS, _MAX_PROBES = 1000, 2000


class BiclusterExplorer(Component):
    """The doubly ordered heatmap, the probes of a clicked block, and each subtype's markers.

    Args:
        source: A `Cutter`, whose cut and strips the heatmap follows, or a bicluster fit.
        **params: Any of the parameters.

    Attributes:
        platform: The platform that is drawn.
        subtype: With `probe_cluster`, the block that is chosen.
    """

    platform = choice("Platform")
    subtype = choice("Subtype")
    probe_cluster = choice("Probe cluster")

    def __init__(self, source: Cutter | Result | None = None, **params: Any) -> None:
        self.cutter, self._probes = cutter_of(source), panes.text(width=480)
        self._heatmap, self._markers = panes.LivePlot(self._choose_at, frame=1), panes.LivePlot()
        self._drawn: Any = None
        super().__init__()
        self._redraw()
        self.cutter.param.watch(self._redraw, ["fit", "cuts", "strips"], precedence=1)
        self._configure(params, first="platform")

    @property
    def probes(self) -> pd.DataFrame | None:
        """The chosen block's probes, with their mean in its subtype and in the other patients."""
        if self._missing():
            return None
        fit = self.cutter.fit
        block = fit.modelled(self.platform).loc[:, fit.probe_labels(self.platform) == self.probe_cluster]
        inside = self.cutter.labels_of("patients")[block.index] == self.subtype
        return pd.DataFrame({"mean": block[inside].mean(), "mean_rest": block[~inside].mean()}).rename_axis(
            "probe"
        )

    @property
    def markers(self) -> pd.DataFrame | None:
        """Each subtype's markers on the chosen platform."""
        if self._missing():
            return None
        return clinical.markers(
            self.cutter.labels_of("patients"), self.cutter.fit.cohort, platform=self.platform
        )

    @property
    def code(self) -> str:
        """The Python that gives the block's probes and `markers`."""
        if self._missing():
            return ""
        markers = call(
            "ob.clinical.markers", self.cutter.labels_code("patients"), "cohort", platform=self.platform
        )
        return (
            f"probe_labels = bic.probe_labels({literal(self.platform)})\n"
            f"probes = probe_labels.index[probe_labels == {literal(self.probe_cluster)}]\n"
            f"markers = {markers}"
        )

    def _missing(self) -> str:
        return (
            ""
            if isinstance(self.cutter.fit, BiclusterResult)
            else "Fit Bicluster, and its blocks will appear here."
        )

    def _layout(self) -> list[Any]:
        controls = [panes.control(self.param[name]) for name in ("platform", "subtype", "probe_cluster")]
        return [
            panes.toolbar(*controls, panes.text(markup.paragraph("Or click a block."), width=200, height=24)),
            panes.row(self._heatmap.pane, pn.Column(self._probes, self._markers.pane)),
        ]

    def _draw(self) -> None:
        cutter, probes = self.cutter, self.probes
        assert probes is not None
        if self._drawn != (subject := (cutter.fit, self.platform, cutter.cuts, tuple(cutter.strips))):
            strips, labels = cutter.fit.cohort.clinical[cutter.strips], cutter.labels_of("patients")
            limits = {"max_patients": _MAX_PATIENTS, "max_probes": _MAX_PROBES, "width": 520}
            self._frames = BlockView(cutter.fit, self.platform, labels, strips, **limits)
            self._strips, self._drawn = self._frames.strips(), subject
            self._markers.show(plots.markers(self.markers, most=6, columns=2), subject=subject)
        matrix = self._frames.matrix((self.subtype, self.probe_cluster))
        self._heatmap.show(arrange([self._strips, matrix], columns=1), subject=subject)
        table = probes.reset_index().set_axis(["Probe", f"Mean in {self.subtype}", "In the others"], axis=1)
        title = f"Probe cluster {self.probe_cluster} in subtype {self.subtype}"
        self._probes.object = markup.heading(title) + markup.table(table)

    def _choose_at(self, x: float, y: float) -> None:
        if block := self._frames.block_at(x, y):
            self.param.update(subtype=block[0], probe_cluster=block[1])

    @param.depends("platform", "subtype", "probe_cluster", watch=True)
    def _redraw(self, *events: object) -> None:
        if self._quiet:
            return
        if not self._missing():
            fit = self.cutter.fit
            self._offer("platform", fit.platforms, fullest_platform(fit))
            self._offer("subtype", self.cutter.labels_of("patients").cat.categories)
            self._offer("probe_cluster", fit.probe_labels(self.platform).cat.categories)
        self._refresh()
