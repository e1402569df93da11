"""Tables of numbers, shaded by their size."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import frame, notice
from omicsbnp.plots.ticks import named_ticks, shortened

_MAX_LEVELS = 20


def matching(table: pd.DataFrame, *, width: int = 560) -> hv.Overlay:
    """Plot the counts of `clinical.matching_table`, shaded by their share of the row.

    Only the 20 largest rows and columns are drawn, in at most `width` pixels.
    """
    if table.empty:
        return notice("No sample has both labels.")
    whole = table.sum(axis=1)
    largest = [table.sum(axis=axis).rank(method="first", ascending=False) <= _MAX_LEVELS for axis in (1, 0)]
    shown = table.loc[largest[0], largest[1]]
    shares = shown.div(whole[largest[0]], axis=0)
    counts = shown.to_numpy().ravel()
    colours = list(theme.group_colours(shown.index).values())
    return shaded_table(
        shares,
        [f"{count:,}" if count else "" for count in counts],
        {"samples": counts, "share of the row": [f"{share:.0%}" for share in shares.to_numpy().ravel()]},
        cell=(min(64, width // shown.shape[1]), 26),
        title="Samples in common" + ("" if shown.shape == table.shape else " (the largest groups)"),
        extra=[
            marks.boxes(-0.62, -np.arange(len(shown)) - 0.46, -0.52, 0.46 - np.arange(len(shown)), colours)
        ],
    )


def shaded_table(
    shares: pd.DataFrame,
    words: Sequence[str],
    hover: marks.Hover,
    *,
    cell: tuple[int, int],
    title: str,
    extra: Sequence[hv.Element] = (),
) -> hv.Overlay:
    """Return cells shaded from 0 to 1, with words and hover details listed row by row."""
    rows, columns = shares.shape
    row, x = np.indices(shares.shape).reshape(2, -1)
    colours = theme.shades(shares.to_numpy(dtype=float).ravel())
    names = {"row": shares.index[row], "column": shares.columns[x], **(hover or {})}
    cells = marks.boxes(x - 0.5, -row - 0.5, x + 0.5, 0.5 - row, colours, hover=names, border=2)
    return frame(
        [cells, marks.texts(x, -row, words, list(map(theme.ink_on, colours))), *extra],
        size=(max(cell[0] * columns, 8 * len(title)), cell[1] * rows),
        xlim=(-0.62, columns - 0.5),
        ylim=(0.5 - rows, 0.5),
        title=title,
        xlabel=shortened(shares.columns.name or ""),
        ylabel=shortened(shares.index.name or ""),
        xticks=named_ticks(shares.columns),
        yticks=named_ticks(shares.index, down=True),
        slanted=theme.CHARACTER_WIDTH * max(len(str(name)) for name in shares.columns) > cell[0],
    )


def coverage(cohort: Cohort) -> hv.Overlay:
    """Plot who has which platform, with the samples grouped by the platforms that measured them."""
    measured = cohort.coverage()
    patterns = measured.groupby([measured[name].to_numpy() for name in measured])
    blocks = sorted((block for _, block in patterns), key=lambda block: (-block.iloc[0].sum(), -len(block)))
    sizes = np.array([len(block) for block in blocks])
    has = np.array([block.iloc[0] for block in blocks])
    stops = sizes.cumsum()
    block, row = np.indices(has.shape).reshape(2, -1)
    hover: marks.Hover = {
        "samples": sizes[block],
        "measured on": [", ".join(measured.columns[has[index]]) for index in block],
        "such as": [", ".join(blocks[index].index[:3]) for index in block],
    }
    colours = np.where(has.ravel(), theme.ACCENT, theme.MISSING).tolist()
    counts = [f"{size:,}" if size > 0.012 * len(f"{size:,}") * stops[-1] else "" for size in sizes]
    names = [f"{shortened(name)} ({count:,})" for name, count in measured.sum().items()]
    return frame(
        [
            marks.boxes(
                (stops - sizes)[block], -row - 0.42, stops[block], 0.42 - row, colours, hover=hover, border=1
            ),
            marks.texts(stops - sizes / 2, 0.8, counts, theme.MUTED),
            marks.key({"": {"measured": theme.ACCENT, "not measured": theme.MISSING}}),
        ],
        size=(500, 24 * (len(names) + 1)),
        xlim=(0, stops[-1]),
        ylim=(0.5 - len(names), 1.2),
        title=f"{measured.all(axis=1).sum():,} of {len(measured):,} samples have every platform",
        xlabel="Samples, grouped by their platforms",
        yticks=[(-place, name) for place, name in enumerate(names)],
    )
