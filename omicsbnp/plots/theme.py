"""The colours of every plot. Subtypes take Okabe and Ito's palette, and clinical values Paul Tol's."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice

import numpy as np

from omicsbnp.partitions import UNASSIGNED

INK = "#22303C"
MUTED = "#66727E"
RULE = "#B8C0C8"
GRID = "#E9ECEF"
GREY = "#B4B4B4"
MISSING = "#EDEDED"
ACCENT = "#27496D"
ALERT = "#C2410C"
FONT_SIZE = 12  # pixels
TITLE_SIZE = 14
CHARACTER_WIDTH = 6.5

SUBTYPE_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9",
    "#5D3A9B", "#C9BB1E", "#7A4A1E", "#004949", "#FF9DA7", "#8FD7B0",
)  # fmt: skip
CATEGORY_COLOURS = (
    "#332288", "#88CCEE", "#882255", "#DDCC77", "#117733", "#CC6677", "#44AA99", "#AA4499", "#999933",
)  # fmt: skip
SEQUENTIAL = ("#FAFBFC", "#C5D3E2", "#7C9BBD", "#3F6590", "#14304F")
DIVERGING = ("#2166AC", "#7FB4D6", "#F7F7F7", "#EE9A7A", "#B2182B")


def group_colours(groups: Iterable[object]) -> dict[str, str]:
    """Return a colour per group. Subtype "2" always has the same one, and "unassigned" is grey."""
    names = [str(group) for group in groups]
    named = [name for name in names if name != UNASSIGNED]
    if all(name.isdecimal() for name in named):
        colours = [SUBTYPE_COLOURS[(int(name) - 1) % len(SUBTYPE_COLOURS)] for name in named]
    else:
        colours = category_colours(len(named))
    chosen = dict(zip(named, colours, strict=True))
    return {name: chosen.get(name, GREY) for name in names}


def category_colours(count: int) -> list[str]:
    """Return colours for things that are not subtypes, such as chains and platforms."""
    return list(islice(cycle(CATEGORY_COLOURS), count))


def ramp(stops: Sequence[str], steps: int) -> list[str]:
    """Return evenly spaced colours from the first stop to the last."""
    channels = np.array([_channels(stop) for stop in stops]).T
    places = np.linspace(0, len(stops) - 1, steps)
    mixed = np.column_stack([np.interp(places, range(len(stops)), channel) for channel in channels])
    return ["#" + bytes(colour).hex() for colour in mixed.round().astype(np.uint8)]


def shades(values: np.ndarray, stops: Sequence[str] = SEQUENTIAL) -> list[str]:
    """Return the colours of values from 0 to 1."""
    palette = [*ramp(stops, 101), MISSING]
    return [palette[int(step)] for step in np.nan_to_num(100 * np.clip(values, 0, 1), nan=101)]


def ink_on(colour: str) -> str:
    """Return the colour of text that can be read on this one."""
    return INK if np.dot(_channels(colour), (0.299, 0.587, 0.114)) > 140 else "#FFFFFF"


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))
