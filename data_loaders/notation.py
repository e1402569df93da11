"""Numbers as people write them: either decimal mark, thousands marks, and many spellings of missing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from omicsbnp.errors import InputError, check_choice, name_some
from omicsbnp.outcomes import is_placeholder

MISSING = ["", "NA", "NaN", "null"]  # the common spellings; `is_placeholder` knows the rest
_NUMERIC = re.compile(r"[-+−]?([.,]?\d[\d.,．'’\s]*([eE][-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be about 1 or about 1000
_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_SPACED = re.compile(r"(?<=\d)[ '’](?=\d{3}(\D|$))")
_SWAP_MARKS = str.maketrans(".,", ",.")


def looks_numeric(cell: str) -> bool:
    """Tell whether a cell is a number in some notation."""
    return bool(_NUMERIC.fullmatch(cell))


def is_text(cell: str) -> bool:
    """Tell whether a cell is neither a number nor missing."""
    return not looks_numeric(cell) and not is_placeholder(cell)


def _marked(cells: Iterable[str]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if ("," in cell or "." in cell) and looks_numeric(cell)]


@dataclass(frozen=True)
class Notation:
    """A decimal mark, and whether the other mark is known to stand between thousands."""

    decimal: str = "."
    thousands: bool = False

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (".", ","))

    @classmethod
    def shown_by(cls, cells: Iterable[str]) -> "Notation | None":
        """Return the notation of the cells that can be read in only one way, if there are any."""
        clear = [cell for cell in _marked(cells) if not _EITHER_WAY.fullmatch(cell)]
        if not clear:
            return None
        text = "".join(clear)
        for mark, other in (".,", ",."):
            if other not in text and text.count(mark) == len(clear):
                return cls(mark)
        readable = {m: [cell for cell in clear if cls(m, True).number(cell) is not None] for m in ".,"}
        mark = max(readable, key=lambda mark: len(readable[mark]))
        if not readable[mark]:
            return None  # dates, say
        return cls(mark, any(mark.translate(_SWAP_MARKS) in cell for cell in readable[mark]))

    @classmethod
    def usual(cls, cells: Iterable[str], delimiter: str, place: str) -> "Notation":
        """Return the notation that goes with the delimiter, or ask if the cells do not fit it."""
        marked, expected = _marked(cells), "," if delimiter == ";" else "."
        if unclear := [cell for cell in marked if expected not in cell]:
            raise InputError(
                f"{place}: in numbers such as {name_some(unclear[:3])}, the mark could be a decimal mark or "
                'stand between thousands. Name the decimal mark with decimal="." or decimal=",".'
            )
        return cls(expected if marked else ".")

    def number(self, cell: str) -> float | None:
        """Return a cell's value, NaN if it is missing, and None if it is anything else."""
        cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
        if is_placeholder(cell):
            return np.nan
        cell = _SPACED.sub("", cell.translate(_SWAP_MARKS) if self.decimal == "," else cell)
        if self.thousands and _GROUPED.fullmatch(cell):
            cell = cell.replace(",", "")
        return float(cell) if _PLAIN.fullmatch(cell) else None

    def numbers(self, cells: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Return the cells' values, and the positions of those that are not numbers."""
        text = pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
        pointed = text
        if self.decimal == ",":
            pointed = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
        plain = pc.match_substring_regex(pointed, r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$")
        values = pc.if_else(plain, pointed, None).cast(pa.float64()).to_numpy(zero_copy_only=False).copy()
        unusual = np.flatnonzero(np.isnan(values))
        spellings = text.take(unusual).dictionary_encode()
        parsed = [self.number(cell) for cell in spellings.dictionary.to_pylist()]
        which = spellings.indices.to_numpy()
        values[unusual] = np.array(parsed, dtype=float)[which]
        return values, unusual[np.array([value is None for value in parsed], dtype=bool)[which]]
