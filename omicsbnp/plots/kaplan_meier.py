"""Kaplan-Meier curves, above the numbers at risk."""

import holoviews as hv
import numpy as np

from omicsbnp.clinical import GroupSurvival
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import frame
from omicsbnp.plots.ticks import round_ticks, shortened

_CURVES_HEIGHT = 260  # pixels
_CROSS_SPACING = 2  # closer censor marks on one curve would merge, and so are drawn as one
_MANY_CROSSES = 500  # more are drawn smaller, so as not to hide the curves
_ROW = 19 / _CURVES_HEIGHT


def survival(
    result: GroupSurvival, *, time_unit: str | None = None, bands: bool = True, width: int = 660
) -> hv.Overlay:
    """Plot survival by group, with censor marks, numbers at risk, medians and the log-rank test.

    Args:
        result: What `clinical.survival_by_group` returns. Groups that the test left out are starred.
        time_unit: Names the times, as the cohort's `time_unit` does.
        bands: Whether the tested groups' confidence bands are drawn.
        width: In pixels.
    """
    summary = result.summary()
    palette = theme.group_colours(summary.index)
    colours = list(palette.values())
    end = result.curves["time"].max() or 1
    ticks = round_ticks(0, end)

    curves, outlines, shading = [], [], []
    for name, curve in result.curves.groupby("group", observed=True):
        steps = curve[(curve["events"] > 0) | curve.index.isin(curve.index[[0, -1]])]
        times = np.repeat(steps["time"].to_numpy(), 2)[1:]
        estimates = steps[["survival", "lower", "upper"]].fillna(0).to_numpy()
        levels, low, high = np.repeat(estimates, 2, axis=0)[:-1].T
        curves.append((times, levels))
        if bands and summary.loc[name, "tested"]:
            outlines.append(marks.band(times, low, high))
            shading.append(palette[name])
    censored = result.curves[result.curves["censored"] > 0]
    spots = censored[["group"]].assign(pixel=(censored["time"] * width / end / _CROSS_SPACING).round())
    censored = censored[~spots.duplicated()]
    reached = summary.dropna(subset="median")

    heading = -2.3 * _ROW
    rows = heading - _ROW * np.arange(1, len(summary) + 1)
    at_risk = result.at([time for time, _ in ticks])
    medians = [
        "not reached" if np.isnan(median) else f"{median:,.4g}" if median < 1000 else f"{median:,.0f}"
        for median in summary["median"]
    ]
    table = [
        *zip(
            at_risk["time"], np.repeat(rows, len(ticks)), map("{:,}".format, at_risk["at_risk"]), strict=True
        ),
        *((time, -0.95 * _ROW, name) for time, name in ticks),
        *(
            (1.08 * end, y, words)
            for y, words in zip(
                [heading, *rows], ["Events", *map("{:,}".format, summary["events"])], strict=True
            )
        ),
        *((1.26 * end, y, words) for y, words in zip([heading, *rows], ["Median", *medians], strict=True)),
    ]
    names = [shortened(name, 18) + ("" if tested else "*") for name, tested in summary["tested"].items()]
    levels = np.linspace(0, 1, 5)
    bottom = rows[-1] - 0.6 * _ROW
    return frame(
        [
            marks.rules(0, levels, end, levels, [theme.RULE, *[theme.GRID] * 4]),
            marks.areas(outlines, shading, alpha=0.1),
            marks.rules(
                reached["median"], 0, reached["median"], 0.5, [palette[n] for n in reached.index], dashed=True
            ),
            marks.lines(curves, colours, width=2),
            marks.dots(
                censored["time"],
                censored["survival"],
                [palette[n] for n in censored["group"]],
                marker="cross",
                size=7 if len(censored) <= _MANY_CROSSES else 4,
            ),
            marks.rules(-0.09 * end, rows, -0.065 * end, rows, colours, width=10),
            marks.texts(*zip(*table, strict=True)),
        ],
        size=(width, round(_CURVES_HEIGHT * (1.03 - bottom))),
        xlim=(-0.09 * end, 1.37 * end),
        ylim=(bottom, 1.03),
        title=str(result.log_rank),
        xlabel="" if summary["tested"].all() else "* Not in the test",
        ylabel="Share without an event",
        xticks=[],
        yticks=[
            *((level, f"{level:.0%}") for level in levels),
            (-0.95 * _ROW, (time_unit or "time").capitalize()),
            (heading, "At risk"),
            *zip(rows, names, strict=True),
        ],
    )
