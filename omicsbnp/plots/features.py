"""Which features the filters keep, and how their values are spread."""

import holoviews as hv
import numpy as np

from omicsbnp.cohort import Cohort
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import arrange, frame
from omicsbnp.plots.ticks import padded
from omicsbnp.preprocessing.pipeline import all_moments

_BINS = 40
_VALUES_COUNTED = 200_000


def kept_features(raw: Cohort, prepared: Cohort, platform: str) -> hv.Layout:
    """Plot the SDs, means and values of a platform's transformed features, with those that were kept in front."""
    kept = prepared.platform(platform)
    moments = all_moments(raw, prepared, platform)
    is_kept = moments.index.isin(kept.columns)
    values = kept.to_numpy()[:, :: 1 + kept.size // _VALUES_COUNTED].ravel()
    title = f"Kept {is_kept.sum():,} of {len(is_kept):,}"
    frames = [
        _histogram(moments["sd"].to_numpy(), is_kept, title, "Standard deviation (kept in blue)", "Features"),
        _histogram(moments["mean"].to_numpy(), is_kept, "Their levels", "Mean (kept in blue)", "Features"),
        _histogram(values, np.ones(len(values), bool), "What the model sees", "Value", "Cells"),
    ]
    return arrange(frames, columns=3)


def _histogram(values: np.ndarray, is_kept: np.ndarray, title: str, xlabel: str, ylabel: str) -> hv.Overlay:
    edges = np.linspace(*padded(values, 0.001), _BINS + 1)
    every, kept = np.histogram(values, edges)[0], np.histogram(values[is_kept], edges)[0]
    return frame(
        [
            marks.boxes(edges[:-1], 0, edges[1:], every, theme.RULE),
            marks.boxes(edges[:-1], 0, edges[1:], kept),
        ],
        size=(210, 130),
        xlim=(edges[0], edges[-1]),
        ylim=(0, 1.05 * every.max()),
        title=title,
        xlabel=xlabel,
        ylabel=ylabel,
    )
