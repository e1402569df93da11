"""What a selection fit found, and what it predicts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.errors import counted
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import frame, notice
from omicsbnp.plots.ticks import named_ticks, padded, shortened

if TYPE_CHECKING:
    from omicsbnp.selection.result import SelectionResult
    from omicsbnp.selection.validation import CrossValidation

_LINEAR, _NONLINEAR = theme.ACCENT, theme.CATEGORY_COLOURS[4]
_LINEAR_FADED, _NONLINEAR_FADED = "#A9B6C5", "#A0C9AD"


def inclusion(
    fit: SelectionResult, *, fdr: float = 0.2, most: int = 15, marked: str | None = None
) -> hv.Overlay:
    """Plot the likeliest candidates' probabilities of being predictors. Those not selected at `fdr` are pale.

    Args:
        fit: A selection fit.
        fdr: The Bayesian false discovery rate.
        most: How many candidates are drawn, unless more are selected.
        marked: A candidate to highlight.
    """
    selected = len(fit.selected(fdr))
    shown = fit.inclusion().head(max(most, selected + 1))
    y = -np.arange(len(shown))
    chosen, highlight = -y < selected, y[shown.index == marked]
    hover = {
        "candidate": shown.index,
        "likeliest probe": shown["probe"],
        "probes": shown["size"],
        "probability": shown["probability"].round(3),
    }
    linear = np.where(chosen, _LINEAR, _LINEAR_FADED).tolist()
    nonlinear = np.where(chosen, _NONLINEAR, _NONLINEAR_FADED).tolist()
    names = [
        shortened(row.probe, 20) + (f" + {row.size - 1:,} more" if row.size > 1 else "")
        for row in shown.itertuples()
    ]
    return frame(
        [
            marks.boxes(
                0,
                y - 0.5,
                1.1,
                y + 0.5,
                np.where(np.isin(y, highlight), theme.GRID, "#FFFFFF").tolist(),
                hover=hover,
            ),
            marks.boxes(0, y - 0.32, shown["linear"], y + 0.32, linear),
            marks.boxes(shown["linear"], y - 0.32, shown["probability"], y + 0.32, nonlinear),
            marks.texts(
                shown["probability"] + 0.012,
                y,
                shown["probability"].map("{:.2f}".format),
                theme.MUTED,
                align="left",
            ),
            marks.rules(0, 0.5 - selected, 1.1, 0.5 - selected, theme.ALERT, width=1.5, dashed=True),
            marks.key({"Effect": {"linear": _LINEAR, "curved": _NONLINEAR}}),
        ],
        size=(380, 22 * len(shown)),
        xlim=(0, 1.1),
        ylim=(0.5 - len(shown), 0.55),
        title=f"{counted(selected, 'predictor')} at a false discovery rate of {fdr:g}",
        xlabel="Probability of being a predictor",
        yticks=list(zip(y, names, strict=True)),
    )


def effect_curve(curve: pd.DataFrame, *, outcome: str = "log survival time") -> hv.Overlay:
    """Plot a fit's `effect_curve`, with its credible band. `outcome` names what the probe acts on."""
    x, (low, high) = curve["value"], padded(np.r_[curve["lower"], curve["upper"], 0])
    probe = shortened(curve.attrs.get("probe", "The probe"))
    return frame(
        [
            marks.areas([marks.band(x, curve["lower"], curve["upper"])], alpha=0.18),
            marks.rules(x.min(), 0, x.max(), 0, dashed=True),
            marks.lines([(x, curve["effect"])], width=2),
        ],
        size=(320, 200),
        xlim=padded(x, 0),
        ylim=(low, high),
        title=probe,
        xlabel=f"{shortened(curve.attrs.get('platform', 'Value'))}, on the prepared scale",
        ylabel=f"Effect on {shortened(outcome)}",
        grid="y",
    )


def cross_validation(result: CrossValidation) -> hv.Overlay:
    """Plot each held-out fold's concordance, their mean, and the one half that chance gives."""
    folds = result.folds
    y, bottom = -np.arange(len(folds)), 0.5 - len(folds)
    hover = {name: folds[name].round(3) for name in ("concordance", "patients", "events", "selected")}
    return frame(
        [
            marks.rules(0.5, bottom, 0.5, 0.5, dashed=True),
            marks.rules(result.concordance, bottom, result.concordance, 0.5, theme.ALERT, width=1.5),
            marks.dots(folds["concordance"], y, hover=hover, size=9),
            marks.key({"": {"a fold": theme.ACCENT, "their mean": theme.ALERT, "chance": theme.MUTED}}),
        ],
        size=(440, 24 * len(folds)),
        xlim=(min(0.4, padded(folds["concordance"])[0]), 1.01),
        ylim=(bottom, 0.5),
        title=f"Concordance in held-out patients: {result.concordance:.2f}",
        xlabel="Share of pairs whose order is predicted",
        ylabel="Fold",
        yticks=named_ticks(folds.index, down=True),
        grid="y",
    )


def predicted_survival(curves: pd.DataFrame, *, time_unit: str | None = None, most: int = 9) -> hv.Overlay:
    """Plot a fit's `survival_curves`: of more than `most` patients, an even spread from the worst to the best."""
    known = curves.dropna()
    if known.empty:
        return notice("No patient has a prediction.")
    ranked = known.iloc[np.argsort(-known.mean(axis=1).to_numpy(), kind="stable")]
    shown = ranked.iloc[np.linspace(0, len(ranked) - 1, min(most, len(ranked))).round().astype(int)]
    times = shown.columns.to_numpy(dtype=float)
    colours = theme.ramp((theme.DIVERGING[0], theme.GREY, theme.DIVERGING[-1]), len(shown))
    spread = (
        f", for {len(shown)} of {len(ranked):,} patients, best to worst" if len(shown) < len(ranked) else ""
    )
    return frame(
        [
            marks.lines([(times, row) for row in shown.to_numpy()], colours, width=2),
            marks.key({"Patient": dict(zip(shown.index, colours, strict=True))}),
        ],
        size=(560, 240),
        xlim=padded(times, 0),
        ylim=(0, 1.02),
        title=f"Predicted survival{spread}",
        xlabel=(time_unit or "time").capitalize(),
        ylabel="Probability of no event",
        grid="y",
    )
