"""Kaplan-Meier curves, above the numbers at risk."""

from collections.abc import Iterable
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.clinical import GroupSurvival
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import frame
from omicsbnp.plots.ticks import round_ticks, shortened

_CURVES_HEIGHT = 260  # pixels
_CROSS_SPACING = 2  # closer censor marks on one curve would merge, and so are drawn as one
_MANY_CROSSES = 500  # more are drawn smaller, so as not to hide the curves
_COLOURED = 8  # groups, where there are more than there are colours
_FIGURE_SPACE, _FIGURE_SPACE_WIDTH = "\N{FIGURE SPACE}", 6.7
_ROW = 19 / _CURVES_HEIGHT
_TIMES, _HEADING = -0.95 * _ROW, -2.3 * _ROW  # heights of the table's first two rows
_PALE = "#D9DDE1"


def survival(
    result: GroupSurvival, *, time_unit: str | None = None, bands: bool = True, width: int = 660
) -> hv.Overlay:
    """Plot survival by group, with censor marks, numbers at risk, medians and the log-rank test.

    Where there are more groups than colours, all but the 8 largest are pale grey.

    Args:
        result: What `clinical.survival_by_group` returns. Groups that the test left out are starred.
        time_unit: Names the times, as the cohort's `time_unit` does.
        bands: Whether the tested groups' confidence bands are drawn.
        width: In pixels.
    """
    summary = result.summary()
    many = len(set(theme.group_colours(summary.index).values())) < len(summary)
    pale = summary.index.difference(summary["n"].nlargest(_COLOURED).index) if many else []
    palette = theme.group_colours(summary.index.drop(pale)) | dict.fromkeys(pale, _PALE)
    end = result.curves["time"].max() or 1
    ticks = round_ticks(0, end)

    steps = {name: _steps(curve) for name, curve in result.curves.groupby("group", observed=True)}
    back_to_front = sorted(steps, key=lambda name: name not in pale)
    banded = [name for name in steps if bands and summary.loc[name, "tested"] and name not in pale]
    reached = summary.drop(pale).dropna(subset="median")
    censored = result.curves[(result.curves["censored"] > 0) & ~result.curves["group"].isin(pale)]
    spots = censored[["group"]].assign(pixel=(censored["time"] * width / end / _CROSS_SPACING).round())
    censored = censored[~spots.duplicated()]

    def colours(groups: Iterable[str]) -> list[str]:
        return [palette[name] for name in groups]

    rows = _HEADING - _ROW * np.arange(1, len(summary) + 1)
    names = [shortened(name, 18) + ("" if tested else "*") for name, tested in summary["tested"].items()]
    levels, bottom = np.linspace(0, 1, 5), rows[-1] - 0.6 * _ROW
    # The axis takes in the table, so spaces push its label up beside the curves.
    lift = _FIGURE_SPACE * round(-bottom * _CURVES_HEIGHT / _FIGURE_SPACE_WIDTH)
    return frame(
        [
            marks.rules(0, levels, end, levels, [theme.RULE, *[theme.GRID] * 4]),
            marks.areas([marks.band(*steps[name][[0, 2, 3]]) for name in banded], colours(banded), alpha=0.1),
            marks.rules(reached["median"], 0, reached["median"], 0.5, colours(reached.index), dashed=True),
            marks.lines([steps[name][:2] for name in back_to_front], colours(back_to_front), width=2),
            marks.dots(
                censored["time"],
                censored["survival"],
                colours(censored["group"]),
                marker="cross",
                size=7 if len(censored) <= _MANY_CROSSES else 4,
            ),
            marks.rules(-0.09 * end, rows, -0.065 * end, rows, colours(summary.index), width=10),
            _risk_table(result, ticks, rows, end),
        ],
        size=(width, round(_CURVES_HEIGHT * (1.03 - bottom))),
        xlim=(-0.09 * end, 1.37 * end),
        ylim=(bottom, 1.03),
        title=str(result.log_rank),
        xlabel="" if summary["tested"].all() else "* Not in the test",
        ylabel=f"{lift}Share without an event",
        xticks=[],
        yticks=[
            *((level, f"{level:.0%}") for level in levels),
            (_TIMES, (time_unit or "time").capitalize()),
            (_HEADING, "At risk"),
            *zip(rows, names, strict=True),
        ],
    )


def _steps(curve: pd.DataFrame) -> Any:
    """Return the corners of one group's staircase, as rows of time, survival, and the band's two limits."""
    steps = curve[(curve["events"] > 0) | curve.index.isin(curve.index[[0, -1]])]
    times, estimates = steps["time"].to_numpy(), steps[["survival", "lower", "upper"]].fillna(0).to_numpy()
    return np.vstack([times.repeat(2)[1:], estimates.repeat(2, axis=0)[:-1].T])


def _risk_table(
    result: GroupSurvival, ticks: list[tuple[float, str]], rows: np.ndarray, end: float
) -> hv.Labels:
    """Return the times and, at each group's height, its numbers at risk, its events and its median."""
    summary, at_risk = result.summary(), result.at([time for time, _ in ticks])
    medians = [
        "not reached" if np.isnan(median) else f"{median:,.4g}" if median < 1000 else f"{median:,.0f}"
        for median in summary["median"]
    ]
    count = "{:,}".format
    cells = list(zip(at_risk["time"], rows.repeat(len(ticks)), map(count, at_risk["at_risk"]), strict=True))
    cells += [(time, _TIMES, name) for time, name in ticks]
    for x, column in ((1.08, ["Events", *map(count, summary["events"])]), (1.26, ["Median", *medians])):
        cells += [(x * end, y, words) for y, words in zip([_HEADING, *rows], column, strict=True)]
    return marks.texts(*zip(*cells, strict=True))
