"""Axes, titles and legends around marks, and frames side by side."""

import textwrap
from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import holoviews as hv
import numpy as np

from omicsbnp.plots import marks, theme
from omicsbnp.plots.hooks import add_legends, add_zoom, dress
from omicsbnp.plots.ticks import Ticks

Plot: TypeAlias = hv.Overlay | hv.Layout


def frame(
    layers: Sequence[hv.Element],
    *,
    size: tuple[int, int],
    xlim: tuple[float, float],
    ylim: tuple[float, float],
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    xticks: Ticks = None,
    yticks: Ticks = None,
    grid: str = "",
    slanted: bool = False,
    zoom: bool = False,
    gutter: int = 0,
    hooks: Sequence[marks.Hook] = (),
) -> hv.Overlay:
    """Return marks within axes of this width and height in pixels.

    Ticks are automatic if None, and an axis with neither ticks nor a label is hidden. `grid` names the axes
    that have grid lines, and `slanted` tilts the labels along x. Frames with the same `gutter`, the pixels
    left of the axes, line up when stacked.
    """
    overlay = hv.Overlay(list(layers))
    return marks.styled(
        overlay,
        frame_width=size[0],
        frame_height=size[1],
        xlim=tuple(map(float, xlim)),
        ylim=tuple(map(float, ylim)),
        title=title.replace("{", "{{").replace("}", "}}"),
        xlabel=xlabel,
        ylabel=ylabel,
        xticks=_ticks(xticks),
        yticks=_ticks(yticks),
        xaxis=None if xticks is not None and not xticks and not xlabel else "bottom",
        yaxis=None if yticks is not None and not yticks and not ylabel else "left",
        xrotation=35 if slanted else 0,
        show_grid=bool(grid),
        gridstyle={f"{axis}grid_line_color": theme.GRID if axis in grid else None for axis in "xy"},
        shared_axes=False,
        fontsize={"title": f"{theme.TITLE_SIZE}px"},
        toolbar=None,
        hooks=[
            partial(dress, ticks=(xticks, yticks), gutter=gutter),
            add_legends,
            *[add_zoom] * zoom,
            *hooks,
        ],
        **marks.BARE,
    )


def arrange(frames: Sequence[hv.Overlay | hv.DynamicMap], *, columns: int) -> hv.Layout:
    """Return frames in rows of this many."""
    layout = hv.Layout(list(frames)).cols(columns)
    return marks.styled(layout, shared_axes=False, normalize=False, merge_tools=False, toolbar=None, title="")


def notice(message: str, *, width: int = 600) -> hv.Overlay:
    """Return a plot that says why there is nothing to draw."""
    lines = textwrap.wrap(message, int(width / theme.CHARACTER_WIDTH))
    words = marks.texts(0, -np.arange(len(lines)), lines, theme.MUTED)
    size = width, 18 * (len(lines) + 2)
    return frame([words], size=size, xlim=(-1, 1), ylim=(-len(lines) - 0.5, 1.5), xticks=[], yticks=[])


def _ticks(ticks: Ticks) -> list[tuple[float, str]] | None:
    return None if ticks is None else [(float(place), name) for place, name in ticks] or [(-1e9, "")]
