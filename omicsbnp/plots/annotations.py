"""Subtypes and clinical columns as colours along a row of samples."""

import holoviews as hv
import numpy as np
import pandas as pd

from omicsbnp.clinical.columns import known_numbers
from omicsbnp.clinical.groups import as_groups
from omicsbnp.outcomes import endpoints
from omicsbnp.plots import marks, theme
from omicsbnp.plots.ticks import shortened

STRIP_HEIGHT, GUTTER = 18, 124  # pixels
ROOM_PER_LETTER = 0.018  # the share of a strip that a letter of a label needs
_NOT_KNOWN = "not known"
_OTHER = "other values"
_BINS = 5


def annotation_columns(clinical: pd.DataFrame, most: int = 3) -> list[str]:
    """Return the first clinical columns that make good strips: a few values, known for most samples."""
    outcomes = {column for pair in endpoints(clinical).values() for column in pair}

    def is_telling(column: pd.Series) -> bool:
        counts = column.value_counts()
        few = 2 <= len(counts) <= len(theme.CATEGORY_COLOURS)
        return few and counts.sum() > len(column) / 2 and counts.max() < 0.95 * counts.sum()

    return [name for name in clinical if name not in outcomes and is_telling(clinical[name])][:most]


def categorised(column: pd.Series, samples: pd.Index, skip: int = 0) -> tuple[pd.Series, dict[str, str]]:
    """Return the samples' values as a few named classes, and each class's colour.

    Classes come from the whole column, so they are the same in every view. Numbers are cut into fifths.
    Categories take their colours after the first `skip`, which other columns have used.
    """
    numbers, most = known_numbers(column), len(theme.CATEGORY_COLOURS)
    if _is_subtypes(column):
        classes, colours = column, theme.group_colours(column.cat.categories)
    elif numbers is not None and numbers.nunique() > most:
        bins = numbers.groupby(pd.qcut(numbers, _BINS, labels=False, duplicates="drop"))
        names = pd.Series([f"{low:.4g}–{high:.4g}" for low, high in zip(bins.min(), bins.max(), strict=True)])
        classes = bins.ngroup().map(names)
        colours = dict(zip(names, theme.ramp(theme.SEQUENTIAL[1:], len(names)), strict=True))
    else:
        levels = as_groups(column).dropna()
        common = levels.value_counts().index[:most]
        shown = [name for name in levels.cat.categories if name in common]
        colours = dict(zip(shown, theme.category_colours(skip + len(shown))[skip:], strict=True))
        colours[_OTHER] = theme.GREY
        classes = levels.astype(object).where(levels.isin(shown), _OTHER)
    classes = classes.astype(object).reindex(samples).fillna(_NOT_KNOWN)
    colours.setdefault(_NOT_KNOWN, theme.MISSING)
    present = set(classes)
    return classes, {name: colour for name, colour in colours.items() if name in present}


class Strips:
    """Clinical columns for samples in a given order, as rows of colour with their legends."""

    def __init__(self, clinical: pd.DataFrame | pd.Series | None, samples: pd.Index) -> None:
        self.samples = samples
        self.columns: dict[str, tuple[pd.Series, dict[str, str]]] = {}
        for name, column in pd.DataFrame(clinical).items():
            used = sum(
                colour in theme.CATEGORY_COLOURS
                for each in self.legends().values()
                for colour in each.values()
            )
            self.columns[str(name)] = categorised(column, samples, used)

    def __len__(self) -> int:
        return len(self.columns)

    def layers(self, width: float, top: float, height: float) -> list[hv.Element]:
        """Return the rows, each this high, from `top` downwards."""
        if not self.columns:
            return []
        palette: list[str] = []
        values: list[str] = []
        codes = []
        for classes, colours in self.columns.values():
            codes.append(len(palette) + pd.Index(list(colours)).get_indexer(classes))
            palette += colours.values()
            values += colours
        bounds = 0, top - height * len(self), width, top
        hover = {
            "rows": {"column": self.columns},
            "columns": {"sample": self.samples},
            "cells": {"value": values},
        }
        edges = top - height * np.arange(len(self))
        return [
            marks.mosaic(np.array(codes), palette, bounds, **hover),
            marks.rules(0, edges, width, edges, "#FFFFFF", width=2),
        ]

    def ticks(self, top: float, height: float) -> list[tuple[float, str]]:
        """Return the columns' names, placed beside their rows."""
        return [(top - height * (row + 0.5), shortened(name, 13)) for row, name in enumerate(self.columns)]

    def legends(self) -> dict[str, dict[str, str]]:
        """Return each column's colours."""
        return {name: colours for name, (_, colours) in self.columns.items()}


def subtype_strip(labels: pd.Series, bottom: float, top: float) -> list[hv.Element]:
    """Return a box for each stretch of samples with one label, named where there is room."""
    names = labels.to_numpy(dtype=str)
    starts, stops = marks.runs(names)
    palette = theme.group_colours(labels.astype("category").cat.categories)
    colours = [palette[name] for name in names[starts]]
    roomy = (stops - starts) / len(names) > ROOM_PER_LETTER * np.char.str_len(names[starts])
    words = np.where(roomy, names[starts], "").tolist()
    # An undrawn black row keeps HoloViews from folding equal colours into one, which cut.js could not change.
    left, right, inks = np.append(starts, np.nan), np.append(stops, np.nan), map(theme.ink_on, colours)
    return [
        marks.boxes(left, bottom, right, top, [*colours, "#000000"]),
        marks.texts((left + right) / 2, (bottom + top) / 2, [*words, ""], [*inks, "#000000"]),
    ]


def _is_subtypes(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and "1" in column.cat.categories
