"""Cut a dendrogram into subtypes."""

import io
import warnings
from typing import Any

import pandas as pd
import panel as pn
import param

from omicsbnp import clinical, plots
from omicsbnp.bicluster.result import BiclusterResult
from omicsbnp.errors import check_choice
from omicsbnp.partitions import LINKAGES, Clustering
from omicsbnp.plots.annotations import categorised
from omicsbnp.plots.dendrogram import SimilarityView
from omicsbnp.plots.frames import arrange
from omicsbnp.sampling.result import Result
from omicsbnp.spreadsheet import to_csv
from omicsbnp.twl import TWLResult
from omicsbnp.widgets import markup, panes
from omicsbnp.widgets.component import Component, choice, choices
from omicsbnp.widgets.fits import clustering_of, fit_name, fullest_platform
from omicsbnp.widgets.script import call, literal

_RULES = ("k", "height", "grouped")
_OPTIONS = (*_RULES, "keep", "min_size", "linkage")
_PLOT_SIZE = (500, 400)
SIDE_WIDTH = 600


class Cutter(Component):
    """A dendrogram above its similarity matrix. Click or drag on the tree to cut it, or set the options of `Cut`.

    The options belong to the chosen `platform`. Setting one of `k`, `height` and `grouped` clears the other two.

    Args:
        fit: A TWL or bicluster fit.
        **params: Any of the parameters, such as `platform="expression", k=3`.

    Attributes:
        cuts: The options of every clustering that has any, by name.
        strips: The clinical columns that are drawn beneath the tree.
        compare: The clinical column, or other platform, of the matching table.
    """

    fit: Any = param.ClassSelector(class_=(TWLResult, BiclusterResult))
    cuts = param.Dict({})
    platform = choice("Platform")
    k = param.Integer(None, allow_None=True, label="Groups, k")
    height = param.Number(None, allow_None=True, step=0.05, label="Height")
    grouped = param.Number(None, allow_None=True, step=0.05, label="Share grouped")
    keep = param.Integer(None, allow_None=True, label="Keep largest")
    min_size = param.Integer(None, allow_None=True, label="Least size")
    linkage: Any = param.Selector(label="Tree", objects=list(LINKAGES))
    strips = choices("Clinical strips")
    compare = choice("Compare with")

    def __init__(self, fit: Result | None = None, **params: Any) -> None:
        self._plot = panes.LivePlot(self._cut_at, drag=True)
        self._groups = panes.text(width=SIDE_WIDTH - 16)
        self.beside = pn.Column(width=SIDE_WIDTH)  # below the table, for another view
        self._drawn: Any = None
        super().__init__()
        self.param.watch(self._keep_cut, list(_OPTIONS))
        self.fit = fit
        self._configure(params, first="platform")

    @property
    def labels(self) -> pd.Series | None:
        """The chosen platform's subtypes under its cut, by sample; None while there is no fit."""
        return None if self.fit is None else self.labels_of(self.platform)

    def labels_of(self, platform: str) -> pd.Series:
        """Return any platform's subtypes, under its own cut."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # shown beside the table instead
            return self._clustering(platform).labels(**self.cuts.get(platform, {}))

    def all_labels(self) -> pd.DataFrame:
        """Return samples × clusterings, as the download has them."""
        return pd.DataFrame({name: self.labels_of(name) for name in self.param.platform.objects})

    def reset(self) -> None:
        """Go back to this platform's point estimate."""
        self.error = ""
        self.cuts = {name: cut for name, cut in self.cuts.items() if name != self.platform}

    def labels_code(self, platform: str) -> str:
        """Return the expression that gives a platform's labels."""
        named = [literal(platform)] if isinstance(self.fit, TWLResult) else []
        return call(f"{fit_name(self.fit)}.labels", *named, **self.cuts.get(platform, {}))

    @property
    def code(self) -> str:
        """The Python that gives `labels`; empty while there is no fit."""
        return "" if self.fit is None else f"labels = {self.labels_code(self.platform)}"

    def _clustering(self, platform: str) -> Clustering:
        check_choice("platform", platform, self.param.platform.objects)
        return clustering_of(self.fit, platform)

    def _missing(self) -> str:
        return "Fit TWL or Bicluster, and its dendrogram will appear here." if self.fit is None else ""

    def _layout(self) -> list[Any]:
        self._platform = panes.control(self.param.platform)
        numbers = [panes.control(self.param[name], width=88, placeholder="auto") for name in _OPTIONS[:-1]]
        save = panes.download("Download labels", "labels.csv", lambda: io.BytesIO(to_csv(self.all_labels())))
        side = pn.Column(
            panes.toolbar(
                panes.checklist(self.param.strips),
                panes.control(self.param.compare, width=190),
                save,
            ),
            self._groups,
            self.beside,
            width=SIDE_WIDTH,
        )
        return [
            panes.toolbar(
                self._platform,
                *numbers,
                panes.control(self.param.linkage, width=95),
                panes.button("Reset", self.reset),
            ),
            panes.row(
                pn.Column(
                    panes.text(markup.paragraph("Click or drag on the tree to move the cut."), width=400),
                    self._plot.pane,
                ),
                side,
            ),
        ]

    def _draw(self) -> None:
        clustering, cut = self._clustering(self.platform), self.cuts.get(self.platform, {})
        tree_options = cut.get("linkage", "groups"), cut.get("method", "vi")
        if self._drawn != (subject := (clustering, tree_options, tuple(self.strips))):
            with self._busy():
                tree, strips = clustering.tree(*tree_options), self.fit.cohort.clinical[self.strips]
                self._frames = SimilarityView(clustering, tree, strips, movable=True, size=_PLOT_SIZE)
                self._matrix, self._drawn = self._frames.matrix(), subject
        labels = self.labels_of(self.platform)
        self._plot.show(
            arrange([self._frames.dendrogram(labels, cut), self._matrix], columns=1), subject=subject
        )
        self._platform.visible = isinstance(self.fit, TWLResult)
        self._groups.object = self._groups_html(clustering, cut, labels)

    def _groups_html(self, clustering: Clustering, cut: Any, labels: pd.Series) -> str:
        with warnings.catch_warnings(record=True, action="always") as caught:
            groups = clustering.groups(**cut)
        names = groups.index.astype(str)
        table = pd.DataFrame(
            {"Subtype": names, "Samples": groups["samples"], "Confidence": groups["confidence"]}
        )
        shades = None
        if self.compare is not None:
            counts = clinical.matching_table(labels, self._compared(labels.index)).reindex(
                names, fill_value=0
            )
            shades = counts.div(groups["samples"].to_numpy(), axis=0)
            table = pd.concat([table.set_axis(names), counts], axis=1)
        remark = markup.paragraph(str(caught[0].message), "caution") if caught else ""
        return markup.table(table, swatches=plots.group_colours(names), shades=shades) + remark

    def _compared(self, samples: pd.Index) -> pd.Series:
        if isinstance(self.compare, tuple):
            return self.labels_of(self.compare[1]).astype(object).reindex(samples).fillna("not measured")
        classes, colours = categorised(self.fit.cohort.clinical[self.compare], samples)
        return classes.astype(pd.CategoricalDtype(list(colours)))

    def _cut_at(self, x: float, y: float) -> None:
        if y >= 0:
            self.height = round(min(y, self._frames.top), 3)

    def _keep_cut(self, *events: param.parameterized.Event) -> None:
        if self._quiet or self.fit is None:
            return
        changes, cut = {event.name: event.new for event in events}, self.cuts.get(self.platform, {})
        if any(changes.get(name) is not None for name in _RULES):
            cut = {name: value for name, value in cut.items() if name not in _RULES}
        cut = {name: value for name, value in (cut | changes).items() if value not in (None, "groups")}
        with self._reporting():
            self._clustering(self.platform).cut_height(**cut)
            self.cuts = {name: each for name, each in (self.cuts | {self.platform: cut}).items() if each}
        self._fill_form()

    def _fill_form(self) -> None:
        cut = self.cuts.get(self.platform, {})
        with self._quietly():
            for name in _OPTIONS:
                setattr(self, name, cut.get(name, self.param[name].default))

    @param.depends("fit", watch=True)
    def _take_fit(self) -> None:
        fit = self.fit
        names = [] if fit is None else list(fit.clusterings())
        table = pd.DataFrame() if fit is None else fit.cohort.clinical
        usual = plots.annotation_columns(table)
        others = {f"subtypes on {name}": ("platform", name) for name in names if len(names) > 1}
        self._offer("platform", names, fullest_platform(fit))
        self._offer("strips", dict.fromkeys([*usual, *table]).keys(), usual)
        self._offer(
            "compare", {"nothing": None} | {name: name for name in table} | others, next(iter(usual), None)
        )
        self._refresh()

    @param.depends("platform", "cuts", "strips", "compare", watch=True)
    def _redraw(self) -> None:
        self._fill_form()
        self._refresh()


def cutter_of(source: Cutter | Result | None) -> Cutter:
    """Return the cutter that an explorer follows: the one given, or one at a fit's point estimates."""
    return source if isinstance(source, Cutter) else Cutter(source)
