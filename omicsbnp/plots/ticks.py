"""The limits of an axis, and the numbers and names along it."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

Ticks: TypeAlias = Sequence[tuple[float, str]] | None


def named_ticks(names: Iterable[object], *, down: bool = False) -> list[tuple[float, str]]:
    """Return ticks at 0, 1, 2, …, or going down from 0, with long names cut short."""
    return [(-place if down else place, shortened(name)) for place, name in enumerate(names)]


def round_ticks(low: float, high: float, count: int = 6) -> list[tuple[float, str]]:
    """Return about this many ticks at round numbers."""
    places = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [
        (place, f"{place + 0:,.10g}".replace("-", "−"))
        for place in map(float, places)
        if low <= place <= high
    ]


def padded(values: ArrayLike, share: float = 0.05) -> tuple[float, float]:
    """Return limits a little beyond the finite values."""
    finite = np.asarray(values, float)[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    margin = share * (high - low) or 0.5
    return float(low - margin), float(high + margin)


def drawn_of(drawn: int, count: int) -> str:
    """Return what an axis label must add if not all of its items are drawn."""
    return f" ({drawn:,} drawn)" if drawn < count else ""


def shortened(name: object, most: int = 28) -> str:
    """Return a name cut to the width of this many ordinary letters."""
    text = str(name)
    widths = np.cumsum([1.8 if c in "MWmw@%" or ord(c) > 0x2000 else 1.3 if c.isupper() else 1 for c in text])
    return text if (widths <= most).all() else text[: np.searchsorted(widths, most - 1.8, "right")] + "…"
