"""The error that bad input raises, and the checks that word it."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Data or a setting cannot be used. The message names the place, the offenders and the remedy."""


class ConvergenceWarning(UserWarning):
    """A fit's chains disagree. The message says what to do."""


def name_some(offenders: Iterable[object], limit: int = 5) -> str:
    """List the first few offenders, quoted, and count the rest."""
    names = [repr(str(offender)) for offender in offenders]
    shown = ", ".join(names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """Return "1 sample" or "2 samples"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_list(given: Any) -> list[Any]:
    """Return an argument that may be one value, several or None as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def check_options(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse keyword arguments that are not among the known ones."""
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"Unknown {kind}: {name_some(unknown)}. Use {name_some(known, 12)}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {name_some(choices, 12)}, not {value!r}.")


def check_count(name: str, value: object, minimum: int = 1, maximum: float = math.inf) -> None:
    """Refuse anything but a whole number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        bounds = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")


def check_between(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    """Refuse anything but a number from low to high, both included."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")


def check_positive(name: str, value: object) -> None:
    """Refuse anything but a finite number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.")
