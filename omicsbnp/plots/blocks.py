"""A bicluster fit's blocks of patients and probes: the data in their order, and their latent values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.partitions import Cut
from omicsbnp.partitions.similarity import evenly_spaced
from omicsbnp.plots import marks, theme
from omicsbnp.plots.annotations import GUTTER, STRIP_HEIGHT, Strips, subtype_strip
from omicsbnp.plots.frames import arrange, frame, notice
from omicsbnp.plots.hooks import SharedZoom
from omicsbnp.plots.ticks import drawn_of, named_ticks

if TYPE_CHECKING:
    from omicsbnp.bicluster.result import BiclusterResult

_HEIGHT = 440  # pixels
_LEAST_BORDERED = 5  # pixels of a subtype or probe cluster; borders around thinner ones would hide the data
_LEAST_NAMED = 11


def bicluster(
    fit: BiclusterResult,
    platform: str,
    clinical: pd.DataFrame | None = None,
    *,
    max_size: int = 500,
    **cut: Unpack[Cut],
) -> hv.Layout:
    """Plot a platform ordered by subtype and by probe cluster, as in Figure 5 of Yan and Guha.

    Args:
        fit: A bicluster fit.
        platform: One of its platforms.
        clinical: The columns to draw as strips, by sample id.
        max_size: At most this many patients and this many probes are drawn, evenly spaced.
        **cut: The options of `labels`.
    """
    view = BlockView(fit, platform, fit.labels(**cut), clinical, max_patients=max_size, max_probes=max_size)
    return arrange([view.strips(), view.matrix()], columns=1)


class BlockView:
    """The two frames of `bicluster`, and which block lies where in them."""

    def __init__(
        self,
        fit: BiclusterResult,
        platform: str,
        labels: pd.Series,
        clinical: pd.DataFrame | None,
        *,
        max_patients: int,
        max_probes: int,
        width: int = 560,
    ) -> None:
        table = fit.modelled(platform)
        along_tree = labels.iloc[fit.clustering().tree().order]
        self._patients = along_tree[along_tree.index.isin(table.index)].sort_values(kind="stable")
        self._probes = fit.probe_labels(platform).sort_values(kind="stable")
        self._columns = self._patients.iloc[evenly_spaced(len(self._patients), max_patients)]
        self._rows = self._probes.iloc[evenly_spaced(len(self._probes), max_probes)]
        values = table.loc[self._columns.index, self._rows.index].to_numpy().T
        self._image, self._scale = marks.heatmap(
            values,
            (0, 0, len(self._patients), len(self._probes)),
            name="Value",
            limits=_symmetric_limits(values),
            stops=theme.DIVERGING,
            rows={"probe": self._rows.index, "probe cluster": self._rows},
            columns={"patient": self._columns.index, "subtype": self._columns},
        )
        self._strips = Strips(clinical, self._columns.index)
        self._platform, self._width, self._zoom = platform, width, SharedZoom()

    def block_at(self, x: float, y: float) -> tuple[str, str] | None:
        """Return the subtype and the probe cluster at a point of the matrix, if it is inside."""
        if 0 <= x < len(self._patients) and 0 < y <= len(self._probes):
            return self._patients.iloc[int(x)], self._probes.iloc[int(len(self._probes) - y)]
        return None

    def strips(self) -> hv.Overlay:
        """Return the subtypes and clinical columns."""
        count, rows = len(self._patients), 1 + len(self._strips)
        return frame(
            [*subtype_strip(self._patients, 0, 1), *self._strips.layers(count, 0, 1)],
            size=(self._width, STRIP_HEIGHT * rows),
            xlim=(0, count),
            ylim=(1 - rows, 1),
            title=f"{self._platform}: {len(self._probes):,} probes in {self._probes.nunique():,} clusters",
            xticks=[],
            yticks=[(0.5, "This cut"), *self._strips.ticks(0, 1)],
            gutter=GUTTER,
            hooks=[self._zoom.lead],
        )

    def matrix(self, marked: tuple[str, str] | None = None) -> hv.Overlay:
        """Return the values, with borders around the larger subtypes and probe clusters, and one block marked."""
        width, height = len(self._patients), len(self._probes)
        lefts, rights = marks.runs(self._patients.cat.codes.to_numpy())
        sides = rights[((rights - lefts) * self._width / width >= _LEAST_BORDERED) & (rights < width)]
        starts, stops = marks.runs(self._probes.cat.codes.to_numpy())
        pixels = (stops - starts) * _HEIGHT / height
        borders, named = height - stops[pixels >= _LEAST_BORDERED], pixels >= _LEAST_NAMED
        return frame(
            [
                self._image,
                marks.rules(0, borders, width, borders, theme.INK, width=0.5),
                marks.rules(sides, 0, sides, height, theme.INK, width=1.2),
                marks.lines([self._outline(marked)], "#000000", width=2.5),
                marks.key(self._scale | self._strips.legends()),
            ],
            size=(self._width, _HEIGHT),
            xlim=(0, width),
            ylim=(0, height),
            xlabel=f"{width:,} patients{drawn_of(len(self._columns), width)}, by subtype",
            ylabel=f"Probes{drawn_of(len(self._rows), height)}, by cluster, largest first",
            xticks=[],
            yticks=list(
                zip(height - (starts + stops)[named] / 2, self._probes.iloc[starts[named]], strict=True)
            ),
            zoom=True,
            gutter=GUTTER,
            hooks=[self._zoom.follow],
        )

    def _outline(self, block: tuple[str, str] | None) -> marks.Shape:
        subtype, cluster = block or (None, None)
        x, y = (
            np.flatnonzero(self._patients == subtype),
            len(self._probes) - np.flatnonzero(self._probes == cluster),
        )
        if not len(x) or not len(y):
            return [np.nan], [np.nan]
        return np.take([x[0], x[-1] + 1], [0, 1, 1, 0, 0]), np.take([y[0], y[-1] - 1], [0, 0, 1, 1, 0])


def latent_matrix(matrix: pd.DataFrame, *, title: str = "Latent values", most: int = 60) -> hv.Overlay:
    """Plot a fit's `latent_matrix`, for the `most` largest probe clusters."""
    shown = matrix.iloc[:, :most]
    if shown.isna().all(axis=None):
        return notice("There is no subtype on this platform, and so no latent value.")
    rows, columns = shown.shape
    image, scale = marks.heatmap(
        shown.to_numpy(),
        (-0.5, 0.5 - rows, columns - 0.5, 0.5),
        name="Latent value",
        limits=_symmetric_limits(shown.to_numpy()),
        stops=theme.DIVERGING,
        rows={"subtype": shown.index},
        columns={"probe cluster": shown.columns},
    )
    y, swatch = -np.arange(rows), columns / 60
    colours = list(theme.group_colours(shown.index).values())
    left_out = f" ({columns} of {matrix.shape[1]:,})" if columns < matrix.shape[1] else ""
    return frame(
        [
            image,
            marks.boxes(-0.5 - 1.3 * swatch, y - 0.46, -0.5 - 0.3 * swatch, y + 0.46, colours),
            marks.key(scale),
        ],
        size=(660, max(24 * rows, 48)),
        xlim=(-0.5 - 1.3 * swatch, columns - 0.5),
        ylim=(0.5 - rows, 0.5),
        title=title,
        xlabel=f"Probe clusters, largest first{left_out}",
        ylabel="Subtype",
        xticks=named_ticks(shown.columns)[:: 1 + columns // 25],
        yticks=named_ticks(shown.index, down=True),
    )


def _symmetric_limits(values: np.ndarray) -> tuple[float, float]:
    """Return round limits that hold nearly all the values, around 0 unless they all lie to one side."""
    low, high = np.nanquantile(values, [0.02, 0.98])
    centre = 0.0 if low <= 0 <= high else float(f"{(low + high) / 2:.2g}")
    reach = float(f"{max(high - centre, centre - low):.1g}") or 1.0
    return centre - reach, centre + reach
