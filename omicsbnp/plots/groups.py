"""What sets groups apart: clinical columns, marker features, and new patients' chances of belonging."""

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.display import SIGNIFICANT, p_equals
from omicsbnp.partitions.similarity import evenly_spaced
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import frame, notice
from omicsbnp.plots.ticks import named_ticks, padded, round_ticks, shortened

_ROW_HEIGHT = 21  # pixels
_SIGNIFICANCE_KEY = {f"adjusted p < {SIGNIFICANT}": theme.ACCENT, "could be chance": theme.RULE}
_MAX_PATIENTS = 500
_MARKER_NAMES, _MARKER_BARS, _MARKER_PANEL = 118, 140, 270  # widths in pixels


def associations(table: pd.DataFrame, *, most: int = 15) -> hv.Overlay:
    """Plot the first rows of `clinical.associations`: how strongly each column goes with the groups."""
    shown = table.dropna(subset="p").head(most)
    if shown.empty:
        return notice("No clinical column could be tested against the groups.")
    y = -np.arange(len(shown))
    hover = {
        "column": shown.index,
        "measure": shown["measure"],
        "test": shown["test"],
        "patients": shown["n"],
    }
    return frame(
        [
            marks.boxes(0, y - 0.34, shown["effect"], y + 0.34, _significance(shown), hover=hover),
            marks.texts(shown["effect"] + 0.015, y, _p_values(shown), theme.MUTED, align="left"),
            marks.key({"": _SIGNIFICANCE_KEY}),
        ],
        size=(480, _ROW_HEIGHT * len(shown)),
        xlim=(0, 1.22),
        ylim=(0.5 - len(shown), 0.5),
        title="Clinical columns that go with the groups",
        xlabel="Strength of association, from 0 to 1",
        xticks=[(level, f"{level:g}") for level in (0, 0.25, 0.5, 0.75, 1)],
        yticks=named_ticks(shown.index, down=True),
        grid="x",
    )


def enrichment(table: pd.DataFrame, *, most: int = 12) -> hv.Overlay:
    """Plot the first categories of `clinical.enrichment`: their shares of the top samples and of the rest."""
    shown = table.dropna(subset="fold").head(most)
    if shown.empty:
        return notice("No clinical category can be compared between the top samples and the rest.")
    y = -np.arange(len(shown))
    names = [f"{shortened(row.column, 26)}: {shortened(row.level, 20)}" for row in shown.itertuples()]
    hover = {"column": shown["column"], "value": shown["level"], "fold": shown["fold"].map("{:.2f}".format)}
    top = f"top {len(table.attrs['samples']):,}" if "samples" in table.attrs else "top"
    return frame(
        [
            marks.rules(shown["rest"], y, shown["top"], y, theme.RULE, width=2),
            marks.dots(shown["rest"], y, theme.GREY, size=9),
            marks.dots(shown["top"], y, theme.ACCENT, hover=hover, size=9),
            marks.texts(1.06, y, _p_values(shown), theme.MUTED, align="left"),
            marks.key({"": {top: theme.ACCENT, "the rest": theme.GREY}}),
        ],
        size=(440, _ROW_HEIGHT * len(shown)),
        xlim=(-0.03, 1.32),
        ylim=(0.5 - len(shown), 0.5),
        title="The top samples against the rest, with adjusted p-values",
        xlabel="Share of samples",
        xticks=[(level, f"{level:.0%}") for level in (0, 0.25, 0.5, 0.75, 1)],
        yticks=[(-place, name) for place, name in enumerate(names)],
        grid="x",
    )


def markers(table: pd.DataFrame, *, most: int = 8, columns: int = 3) -> hv.Overlay:
    """Plot each group's strongest rows of `clinical.markers`, in rows of `columns` groups."""
    if table.empty:
        return notice("There are no markers: that needs two groups to compare.")
    ranked = table.sort_values("effect", key=abs, ascending=False, kind="stable")
    shown = ranked.groupby("group", observed=True).head(most)
    by_group = shown.groupby("group", observed=True)
    sizes, panel = by_group.size(), by_group.ngroup().to_numpy()
    palette = theme.group_colours(sizes.index)
    titles = [f"Subtype {name}" if name.isdecimal() else shortened(name, 20) for name in palette]

    # The panels share one frame, which is drawn in a fraction of the time of several. x is in pixels, y in rows.
    low, high = padded(np.append(shown["effect"], 0))
    scale, depth = _MARKER_BARS / (high - low), sizes.max()
    panel_row, panel_column = np.divmod(np.arange(len(sizes)), columns)
    left, top = _MARKER_NAMES + panel_column * _MARKER_PANEL, -panel_row * (depth + 3)
    zero, y = left - low * scale, top[panel] - 1 - by_group.cumcount().to_numpy()
    ends = zero[panel] + scale * shown["effect"].to_numpy()
    places, numbers = zip(*round_ticks(low, high, 5), strict=True)
    hover = {name: shown[name] for name in ("feature", "platform")} | {"effect": shown["effect"].round(2)}
    width, rows = _MARKER_PANEL * min(columns, len(sizes)), depth + 2.2 - top[-1]
    return frame(
        [
            marks.boxes(
                np.minimum(zero[panel], ends),
                y - 0.36,
                np.maximum(zero[panel], ends),
                y + 0.36,
                [palette[str(name)] for name in shown["group"]],
                hover=hover,
            ),
            marks.rules(zero, top - 0.5, zero, top - depth - 0.5),
            marks.rules(left, top - depth - 0.5, left + _MARKER_BARS, top - depth - 0.5, theme.RULE),
            marks.texts(left, top + 0.1, titles, align="left", bold=True),
            marks.texts(
                left[panel] - 4, y, [shortened(name, 16) for name in shown["feature"]], align="right"
            ),
            marks.texts(
                np.add.outer(zero, scale * np.array(places)).ravel(),
                np.repeat(top - depth - 1.1, len(places)),
                numbers * len(sizes),
            ),
        ],
        size=(width, round(18 * rows)),
        xlim=(0, width),
        ylim=(0.6 - rows, 0.6),
        xlabel="SDs above the other patients",
        xticks=[],
        yticks=[],
    )


def membership(probabilities: pd.DataFrame) -> hv.Overlay:
    """Plot `predict_proba`: a stacked bar per patient, by likeliest subtype. At most 500 are drawn."""
    known = probabilities.dropna()
    if known.empty:
        return notice("No patient has a prediction.")
    order = np.lexsort((-known.max(axis=1).to_numpy(), known.to_numpy().argmax(axis=1)))
    shown = known.iloc[order[evenly_spaced(len(order), _MAX_PATIENTS)]]
    shares = shown.to_numpy()
    patient, group = np.nonzero(shares > 0.001)
    tops, step = shares.cumsum(axis=1)[patient, group], len(known) / len(shown)
    palette = theme.group_colours(shown.columns)
    hover = {
        "patient": shown.index[patient],
        "subtype": shown.columns[group],
        "probability": shares[patient, group].round(2),
    }
    colours = [palette[str(name)] for name in shown.columns[group]]
    few = len(shown) <= 30
    bars = marks.boxes(
        step * (patient - 0.5),
        tops - shares[patient, group],
        step * (patient + 0.5),
        tops,
        colours,
        hover=hover,
        border=2 * few,
    )
    return frame(
        [bars, marks.key({"Subtype": palette})],
        size=(min(720, 240 + 24 * len(shown)), 180),
        xlim=(-step / 2, len(known) - step / 2),
        ylim=(0, 1),
        title="Each patient's probability of each subtype",
        xlabel="" if few else "Patients, by likeliest subtype",
        ylabel="Probability",
        xticks=named_ticks(shown.index) if few else None,
        slanted=few,
    )


def _significance(table: pd.DataFrame) -> list[str]:
    return np.where(table["p_adjusted"] < SIGNIFICANT, *_SIGNIFICANCE_KEY.values()).tolist()


def _p_values(table: pd.DataFrame) -> list[str]:
    return [p_equals(p) for p in table["p_adjusted"]]
