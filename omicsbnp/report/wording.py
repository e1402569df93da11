"""Numbers and lists as a reader would say them."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 8) -> str:
    """Return "a, b and c"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def percent(share: float) -> str:
    """Return a share in whole percent, never rounded to none or all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def number(value: float) -> str:
    """Return three significant digits, or a large number in full."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def sentence(text: str) -> str:
    """Return text with a capital first letter and the rest unchanged."""
    return text[:1].upper() + text[1:]
