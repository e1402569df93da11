"""A clustering's dendrogram and its cut, above the similarity matrix."""

from functools import partial
from importlib.resources import files
from typing import Any, Unpack

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJS

from omicsbnp.partitions import UNASSIGNED, Clustering, Cut, Tree
from omicsbnp.partitions.similarity import evenly_spaced
from omicsbnp.plots import marks, theme
from omicsbnp.plots.annotations import GUTTER, ROOM_PER_LETTER, STRIP_HEIGHT, Strips, subtype_strip
from omicsbnp.plots.frames import arrange, frame
from omicsbnp.plots.hooks import SharedZoom
from omicsbnp.plots.ticks import drawn_of

MAX_SHOWN = 600
_TREE_HEIGHT = 140  # pixels
_SIZES_LISTED = 8
_DRAWS_PREVIEWED = 100


def similarity(
    clustering: Clustering,
    clinical: pd.DataFrame | None = None,
    *,
    movable: bool = False,
    max_size: int = MAX_SHOWN,
    **cut: Unpack[Cut],
) -> hv.Layout:
    """Plot the dendrogram, the subtypes and clinical strips above the similarity matrix, all in one order.

    Args:
        clustering: What a fit's `clustering()` returns.
        clinical: The columns to draw as strips, by sample id.
        movable: Whether a click or a drag moves the cut, in the browser alone, so that a saved page can do it.
        max_size: The matrix and the clinical strips show at most this many samples, evenly spaced.
        **cut: The options of `labels`.
    """
    tree = clustering.tree(cut.get("linkage", "groups"), cut.get("method", "vi"))
    view = SimilarityView(clustering, tree, clinical, movable=movable, max_size=max_size)
    return arrange([view.dendrogram(clustering.labels(**cut), cut), view.matrix()], columns=1)


class SimilarityView:
    """The two frames of `similarity`. A new cut reuses the marks that it does not change."""

    def __init__(
        self,
        clustering: Clustering,
        tree: Tree,
        clinical: pd.DataFrame | None,
        *,
        movable: bool,
        max_size: int = MAX_SHOWN,
        size: tuple[int, int] = (560, 440),
    ) -> None:
        self._clustering, self._tree, self._movable, self._size = clustering, tree, movable, size
        self._count = len(tree.order)
        self._shown = tree.order[evenly_spaced(self._count, max_size)]
        self._strips = Strips(clinical, clustering.samples[self._shown])
        self.top = round(1.06 * max(float(tree.heights.max(initial=0)), 1), 3)
        """The highest cut."""
        self._row = self.top * STRIP_HEIGHT / _TREE_HEIGHT
        x, y = tree.branches
        self._fixed = [
            marks.lines([(x + 0.5, y)], theme.INK, width=0.8),
            *self._strips.layers(self._count, -1.2 * self._row, self._row),
        ]
        self._zoom = SharedZoom()

    def dendrogram(self, labels: pd.Series, cut: Cut) -> hv.Overlay:
        """Return the tree and strips, with these labels and the cut that gave them."""
        height, row = self._clustering.cut_height(**cut), self._row
        place = np.nan if height is None else min(height, self.top)
        line = marks.rules(0, place, self._count, place, theme.ALERT, width=2)
        moving = [line, *subtype_strip(labels.iloc[self._tree.order], -1.2 * row, -0.2 * row)]
        ticks = [(level, f"{level:g}") for level in (0.25, 0.5, 0.75, 1)]
        rows = 1.2 + len(self._strips)
        return frame(
            [*self._fixed, *moving],
            size=(self._size[0], round(_TREE_HEIGHT + STRIP_HEIGHT * rows)),
            xlim=(0, self._count),
            ylim=(-rows * row, self.top),
            title=_describe(labels, height),
            ylabel="Height",
            xticks=[],
            yticks=[*ticks, (-0.7 * row, "This cut"), *self._strips.ticks(-1.2 * row, row)],
            gutter=GUTTER,
            hooks=[self._zoom.lead, *[partial(self._let_move, cut=cut)] * self._movable],
        )

    def matrix(self) -> hv.Overlay:
        """Return the similarity matrix, with the strips' legends."""
        values = self._clustering.ordered_similarity(self._shown, max_size=len(self._shown))
        return similarity_frame(
            values,
            self._clustering.samples[self._shown],
            self._count,
            size=self._size,
            legends=self._strips.legends(),
            zoom=True,
            gutter=GUTTER,
            hooks=[self._zoom.follow],
        )

    def _let_move(self, plot: Any, overlay: hv.Overlay, cut: Cut) -> None:
        line, strip, names = (layer.handles["source"] for layer in list(plot.subplots.values())[-3:])
        line.tags = [self._clustering.min_size(**cut), cut.get("keep")]
        if "mover" in plot.handles:
            return
        colours = [*theme.SUBTYPE_COLOURS, theme.GREY]
        style = {
            "colours": colours,
            "inks": list(map(theme.ink_on, colours)),
            "unassigned": UNASSIGNED,
            "room": ROOM_PER_LETTER,
            "listed": _SIZES_LISTED,
        }
        tree = {"gaps": self._tree.gaps, "order": self._tree.order.astype(np.int32), "top": self.top}
        arguments = {
            "figure": plot.state,
            "line": line,
            "strip": strip,
            "names": names,
            "style": style,
            **tree,
        }
        code = (files("omicsbnp.plots") / "cut.js").read_text("utf-8")
        plot.handles["mover"] = CustomJS(args=arguments, code=code)
        for event in ("tap", "pan"):
            plot.state.js_on_event(event, plot.handles["mover"])


def similarity_frame(
    values: np.ndarray, samples: pd.Index, count: int, *, legends: dict[str, dict[str, str]], **options: Any
) -> hv.Overlay:
    """Return the similarities of the samples that stand for `count` of them; options go to `frame`."""
    names: dict[str, Any] = {"rows": {"with": samples}, "columns": {"sample": samples}}
    image, scale = marks.heatmap(values, (0, 0, count, count), name="Similarity", limits=(0, 1), **names)
    return frame(
        [image, marks.key(scale | legends)],
        xlim=(0, count),
        ylim=(0, count),
        xlabel=f"{count:,} samples{drawn_of(len(samples), count)}, in tree order",
        xticks=[],
        yticks=[],
        **options,
    )


def similarity_preview(clustering: Clustering, *, side: int = 290) -> hv.Overlay:
    """Plot the similarity matrix of a few samples and draws, which is quick enough to watch during a run."""
    samples = evenly_spaced(len(clustering.samples), side)
    draws = clustering.draws[:, evenly_spaced(clustering.draws.shape[1], _DRAWS_PREVIEWED)]
    few = Clustering(clustering.name, clustering.samples[samples], draws.take(samples, axis=2), {})
    order = few.tree("average").order
    values, count = few.ordered_similarity(order), len(clustering.samples)
    return similarity_frame(values, few.samples[order], count, legends={}, size=(side, side), title=few.name)


def _describe(labels: pd.Series, height: float | None) -> str:
    sizes = labels.value_counts(sort=False).drop(UNASSIGNED, errors="ignore").tolist()
    listed = ", ".join(map(str, sizes[:_SIZES_LISTED])) + (", …" if len(sizes) > _SIZES_LISTED else "")
    found = f"{len(sizes)} subtype{'' if len(sizes) == 1 else 's'}" + (listed and f" ({listed})")
    rule = "Point estimate" if height is None else f"Cut at {height:.3f}"
    return f"{rule}: {found}, {len(labels) - sum(sizes)} {UNASSIGNED}"
