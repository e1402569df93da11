"""The course of a fit's chains."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import holoviews as hv
import numpy as np

from omicsbnp.errors import check_choice
from omicsbnp.partitions.similarity import evenly_spaced
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import arrange, frame
from omicsbnp.plots.ticks import padded, shortened

if TYPE_CHECKING:
    from omicsbnp.sampling.result import Result

_MAX_POINTS = 400
_MAX_TRACES = 6


def traces(fit: Result, quantities: Sequence[str] | None = None, *, stage: str | None = None) -> hv.Layout:
    """Plot each chain's course, with the burn-in shaded.

    Args:
        fit: Any model's fit, whole or partial.
        quantities: Rows of `fit.diagnostics()`; by default, the six with the highest R-hat.
        stage: By default, the main one.
    """
    r_hat = fit.diagnostics(stage)["r_hat"]
    if quantities is None:
        quantities = r_hat.index[r_hat.fillna(np.inf).rank(method="first", ascending=False) <= _MAX_TRACES]
    for name in quantities:
        check_choice("Each quantity", name, r_hat.index)
    draws = fit.monitored(stage, include_warmup=True)
    frames = [
        trace(
            draws[name].to_numpy(),
            title=f"{shortened(name, 40)}, R-hat {r_hat[name]:.2f}",
            warmup=fit.warmup(stage),
            legend=index == len(quantities) - 1,
        )
        for index, name in enumerate(quantities)
    ]
    return arrange(frames, columns=2)


def trace(
    draws: np.ndarray,
    *,
    title: str,
    warmup: int,
    planned: int = 0,
    legend: bool = True,
    size: tuple[int, int] = (340, 110),
) -> hv.Overlay:
    """Return the lines of chains × iterations, on an axis that reaches at least to the planned iterations."""
    chains, iterations = draws.shape
    shown = evenly_spaced(iterations, _MAX_POINTS)
    colours = theme.category_colours(chains)
    # The first steps, from a random start, would flatten all the rest.
    low, high = padded(draws[:, min(warmup, iterations) // 2 :], 0.08)
    names = {str(chain + 1): colour for chain, colour in enumerate(colours)}
    return frame(
        [
            marks.boxes(0, low, warmup, high, theme.MISSING, alpha=0.7),
            marks.lines([(shown, chain[shown]) for chain in draws], colours, width=1, alpha=0.8),
            *([marks.key({"Chain": names})] if legend else []),
        ],
        size=size,
        xlim=(0, max(iterations, planned)),
        ylim=(low, high),
        title=title,
        gutter=60,
        xlabel="Iteration (burn-in shaded)",
    )
