"""How the platforms' clusters agree: per sample, per pair of platforms, and as a flow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.clinical import matching_table
from omicsbnp.clinical.groups import as_groups
from omicsbnp.partitions.similarity import evenly_spaced
from omicsbnp.plots import marks, theme
from omicsbnp.plots.annotations import categorised
from omicsbnp.plots.frames import frame, notice
from omicsbnp.plots.tables import shaded_table
from omicsbnp.plots.ticks import drawn_of, named_ticks

if TYPE_CHECKING:
    from omicsbnp.twl import TWLResult

_MAX_BARS = 720  # a pixel each
_NODE = 0.05  # half a node's width, where platforms are 1 apart
_ONE_PLATFORM = "Correspondence needs samples that are clustered on at least two platforms."


def correspondence_bars(scores: pd.Series, colour_by: pd.Series | None = None, *, top: int = 0) -> hv.Overlay:
    """Plot a bar per sample, highest correspondence first.

    Args:
        scores: What `sample_correspondence` returns. Of more than 720, evenly spaced ranks are drawn.
        colour_by: A clinical column or labels, by sample id.
        top: Mark off this many of the highest.
    """
    ranked = scores.dropna().sort_values(ascending=False, kind="stable")
    if ranked.empty:
        return notice(_ONE_PLATFORM)
    shown = ranked.iloc[evenly_spaced(len(ranked), _MAX_BARS)]
    edges = np.linspace(0, len(ranked), len(shown) + 1)
    hover = {"sample": shown.index, "correspondence": shown.map("{:.2f}".format)}
    colours: marks.Colours = theme.ACCENT
    extra = []
    if colour_by is not None:
        classes, palette = categorised(colour_by, shown.index)
        colours, hover["value"] = classes.map(palette).tolist(), classes
        extra.append(marks.key({str(colour_by.name or ""): palette}))
    if top:
        extra.append(marks.rules(top, -0.06, top, 1.1, theme.INK, dashed=True))
        extra.append(marks.texts(top, 1.06, f"  ← top {top:,}", align="left"))
    return frame(
        [
            marks.boxes(edges[:-1], 0, edges[1:], shown, colours, hover=hover),
            marks.boxes(edges[:-1], -0.06, edges[1:], -0.015, colours, hover=hover),
            *extra,
        ],
        size=(_MAX_BARS, 220),
        xlim=(0, len(ranked)),
        ylim=(-0.06, 1.12 if top else 1.02),
        title="How often the platforms give a sample the same label",
        xlabel=f"Samples{drawn_of(len(shown), len(ranked))}, ranked",
        ylabel="Correspondence",
        grid="y",
    )


def correspondence_table(fit: TWLResult) -> hv.Overlay:
    """Plot the correspondence of each pair of platforms, above its chance level."""
    observed, chance = fit.correspondence().iloc[1:, :-1], fit.chance_correspondence().iloc[1:, :-1]
    if observed.isna().all(axis=None):
        return notice(_ONE_PLATFORM)
    row, column = np.tril_indices(len(observed))
    values, levels = observed.to_numpy()[row, column], chance.to_numpy()[row, column]
    inks = [theme.ink_on(colour) for colour in theme.shades(values)]
    words = ["none" if np.isnan(value) else f"{value:.2f}" for value in values]
    beneath = ["" if np.isnan(level) else f"chance {level:.2f}" for level in levels]
    spare_row, spare_column = np.triu_indices(len(observed), 1)
    return shaded_table(
        observed,
        [""] * observed.size,
        None,
        cell=(96, 52),
        title="Share of samples with the same label",
        extra=[
            marks.boxes(spare_column - 0.5, -spare_row - 0.5, spare_column + 0.5, 0.5 - spare_row, "#FFFFFF"),
            marks.texts(np.tile(column, 2), np.append(0.16 - row, -0.18 - row), words + beneath, inks * 2),
        ],
    )


def cluster_flow(labels: Mapping[str, pd.Series], *, width: int = 720) -> hv.Overlay:
    """Plot how samples flow from the groups of each labelling to those of the next.

    A ribbon holds the samples that both labellings have, in the colour of the group that it leaves.
    """
    if len(labels) < 2:
        return notice("A flow needs at least two labellings.")
    sizes = {name: as_groups(each).value_counts(sort=False) for name, each in labels.items()}
    tables = [
        matching_table(first, second) if first.index.isin(second.dropna().index).any() else pd.DataFrame()
        for first, second in pairwise(labels.values())
    ]
    return flow(
        list(sizes.values()), tables, names=list(labels), title="Samples from group to group", width=width
    )


def flow(
    sizes: Sequence[pd.Series],
    tables: Sequence[pd.DataFrame],
    *,
    names: Sequence[str],
    title: str,
    width: int,
    xlabel: str = "",
) -> hv.Overlay:
    """Return columns of groups of these sizes, joined by the tables of counts between neighbours."""
    gap = 0.015 * max(size.sum() for size in sizes)
    tops = [(size + gap).sum() / 2 - (size + gap).cumsum() + size + gap / 2 for size in sizes]
    palettes = [theme.group_colours(size.index) for size in sizes]
    along = np.linspace(0, 1, 20)
    eased = along**2 * (3 - 2 * along)
    ribbons, colours = [], []
    for step, table in enumerate(tables):
        leaving, arriving = tops[step].to_dict(), tops[step + 1].to_dict()
        for row, column in zip(*table.to_numpy().nonzero(), strict=True):
            source, target, count = table.index[row], table.columns[column], table.iat[row, column]
            upper = leaving[source] + eased * (arriving[target] - leaving[source])
            ribbons.append(marks.band(step + _NODE + along * (1 - 2 * _NODE), upper - count, upper))
            colours.append(palettes[step][source])
            leaving[source] -= count
            arriving[target] -= count

    x = np.repeat(np.arange(len(sizes)), [len(size) for size in sizes])
    size, top = pd.concat(sizes), np.concatenate(tops)
    fills = [colour for palette in palettes for colour in palette.values()]
    words = [name if len(name) <= 3 and count > 2.5 * gap else "" for name, count in size.items()]
    hover = {"labels": np.array(names)[x], "group": size.index, "samples": size}
    named = {
        names[i]: each for i, each in enumerate(palettes) if any(len(name) > 3 for name in list(each)[:1])
    }
    return frame(
        [
            marks.areas(ribbons, colours, alpha=0.4),
            marks.boxes(x - _NODE, top - size.to_numpy(), x + _NODE, top, fills, hover=hover),
            marks.texts(x, top - size.to_numpy() / 2, words, list(map(theme.ink_on, fills))),
            *([marks.key(named)] if named else []),
        ],
        size=(width, 340),
        xlim=(-0.2, len(sizes) - 0.8),
        ylim=(-top.max(), top.max() + gap),
        title=title,
        xlabel=xlabel,
        xticks=named_ticks(names),
        yticks=[],
    )
