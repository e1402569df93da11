"""A clinical table: its cells, their types, and its id column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from omicsbnp.data_loaders import formats
from omicsbnp.data_loaders.grid import Row
from omicsbnp.data_loaders.notation import Notation, is_text, looks_numeric
from omicsbnp.data_loaders.row_numbers import sample_index
from omicsbnp.data_loaders.samples import resolve_duplicates
from omicsbnp.data_loaders.survival_names import find_overall
from omicsbnp.data_loaders.table import Table
from omicsbnp.errors import InputError, counted, name_some
from omicsbnp.outcomes import is_placeholder

_SHORTEST_WORD = 4  # shorter labels, such as the genotypes Aa and AA, may differ by case on purpose


@dataclass
class Records:
    """A clinical table whose id column is still one of its columns.

    Attributes:
        delimiter: That of the file, whose cells are all still text; None if the cells have their types.
        decimal: The decimal mark, if it is known beforehand.
        index_name: That of a DataFrame, whose index is the column with the blank name.
    """

    name: str
    cells: pd.DataFrame
    notes: list[str]
    delimiter: str | None = None
    decimal: str | None = None
    index_name: object = None

    @classmethod
    def from_frame(cls, name: str, frame: pd.DataFrame) -> "Records":
        """Take a table that is indexed by id."""
        cells = frame.rename(columns=str).reset_index(drop=True)
        ids = pd.Series([str(label).strip() for label in frame.index], dtype=object, name="")
        return cls(name, pd.concat([ids, cells], axis=1), [], index_name=frame.index.name)

    @classmethod
    def from_table(cls, table: Table, decimal: str | None = None) -> "Records":
        """Read a file's table, or the sample annotations of a GEO or GCT file."""
        annotations = table.sample_annotations()
        if annotations is not None:
            return cls(table.name, annotations, [], "\t")
        notes = list(table.notes)
        header, *rows = _upright([table.header, *_fitted_rows(table, notes)], notes)
        if not rows:
            raise InputError(f"{table.name} has a header but no rows. Export or download it again.")
        used = [c for c, name in enumerate(header) if name or any(row[c] for row in rows)]
        names = [header[c] or (f"column {c + 1}" if c != used[0] else "") for c in used]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            notes.append(f"numbered the columns that share a name ({name_some(repeated)})")
            names = [
                f"{name} ({names[:n].count(name) + 1})" if name in names[:n] else name
                for n, name in enumerate(names)
            ]
        cells = pd.DataFrame(rows, dtype=object).iloc[:, used].set_axis(names, axis=1)
        return cls(table.name, cells, notes, table.grid.delimiter, decimal or table.grid.decimal)

    def id_columns(self) -> list[str]:
        """Return the columns that may hold ids, the most likely first."""
        columns = list(self.cells.columns)
        # The GDC's first ids are its own; the submitter's are those that matrices use.
        named = sorted(
            filter(formats.names_samples, columns), key=lambda name: "submitter" not in name.lower()
        )
        labels = [c for c in columns if self.cells[c].is_unique and is_text(str(self.cells[c].iloc[0]))]
        if columns[0]:
            first = [columns[0]] if columns[0] in labels and not named else []
        elif named and self.delimiter and self.cells[""].str.isdecimal().all():
            return named  # the first column holds the row numbers that R and pandas write
        else:
            first = [""]
        return list(dict.fromkeys([*first, *named, *labels, columns[0]]))

    def text(self, column: str) -> pd.Series:
        """Return a column as text, blank where it is missing."""
        return pd.Series(["" if pd.isna(cell) else str(cell) for cell in self.cells[column]], dtype=object)

    def ids(self) -> list[str]:
        """Return everything in the table that may be a sample id."""
        return [name for column in self.id_columns() for name in self.text(column)]

    def indexed(self, id_column: str) -> pd.DataFrame:
        """Return the other columns with their types, indexed by this one."""
        if id_column not in self.cells:
            raise InputError(f"{self.name} has no column {id_column!r}. It has {name_some(self.cells, 30)}.")
        ids = self.text(id_column)
        if (blank := ids == "").any():
            first = [cell for cell in self.cells[blank].iloc[0] if cell][:4]
            raise InputError(
                f"{self.name} has {counted(blank.sum(), 'row')} with no id in column {id_column!r}, first the "
                f"one with {name_some(first)}. Fill in the ids, or remove these rows."
            )
        table = self.cells.drop(columns=[id_column, ""], errors="ignore")
        table = table.set_axis(pd.Index(ids, dtype=str))
        if (summaries := np.array([bool(formats.SUMMARY_LABEL.fullmatch(name)) for name in ids])).any():
            self.notes.append(f"left out summary rows ({name_some(ids[summaries])})")
            table = table[~summaries]
        table.index = sample_index(table.index.tolist(), id_column or self.index_name)
        if self.delimiter is None:
            return table
        columns = {name: _typed(table[name], self._notation, self.notes) for name in table.columns}
        return pd.DataFrame(columns, index=table.index)

    def own_rows(self, id_column: str | None, duplicates: str) -> pd.DataFrame:
        """Return the whole table, indexed by its ids as they are written."""
        if id_column is None:
            likely = self.id_columns()
            # Ids that repeat are a fault, unless the table also has a finer id, such as samples within patients.
            finer = [name for name in likely if formats.names_samples(name) and self.cells[name].is_unique]
            id_column = likely[0] if self.cells[likely[0]].is_unique or not finer else finer[0]
            if id_column in find_overall(self.cells.columns):
                raise InputError(
                    f"{self.name} has no column of ids. Put the patients' ids in the first column."
                )
        return self.without_duplicates(self.indexed(id_column), duplicates)

    def without_duplicates(self, table: pd.DataFrame, policy: str) -> pd.DataFrame:
        """Apply the policy to rows of this table that share an id."""
        if not table.index.has_duplicates:
            return table
        # The GDC repeats each patient's row for every treatment.
        per_treatment = [name for name in table if formats.column_key(name).startswith("treatment")]
        varies = table.groupby(level=0).transform("nunique") > 1
        if policy == "mean" or (per_treatment and not varies.drop(columns=per_treatment).any(axis=None)):
            repeated = table.index[table.index.duplicated()].unique()
            self.notes.append(
                f"merged the rows of {counted(len(repeated), 'repeated id')}, leaving cells empty where they "
                f"disagree ({name_some(repeated)})"
            )
            return table.mask(varies).groupby(level=0, sort=False).first()
        return resolve_duplicates(table, policy, self.name, "sample", self.notes)

    def _notation(self, cells: Collection[str]) -> Notation:
        """Go by the user, then by the column, then by the rest of the table, and last by the delimiter."""
        if self.decimal is not None:
            return Notation(self.decimal, thousands=True)
        if shown := Notation.shown_by(cells):
            return shown
        if self._table_notation:
            return Notation(self._table_notation.decimal, thousands=True)
        return Notation.usual(cells, str(self.delimiter), self.name)

    @cached_property
    def _table_notation(self) -> Notation | None:
        return Notation.shown_by(self.cells.to_numpy().ravel())


def _names_clinical_columns(names: list[str]) -> bool:
    """Tell whether these names include survival columns, or a patient's traits."""
    return (
        bool(formats.PATIENT_TRAITS & set(map(formats.column_key, names))) or find_overall(names).is_complete
    )


def _fitted_rows(table: Table, notes: list[str]) -> list[Row]:
    """Return the body's rows at the header's width."""
    width, rows = len(table.header), table.body()
    # The TCGA biotab files have two more header rows, of which the last holds codes.
    if len(rows) > 1 and any(cell.startswith("CDE_ID:") for cell in rows[1]):
        rows = rows[2:]
    named = max(position for position, name in enumerate(table.header) if name) + 1
    short = [row for row in rows if len(row) < named]
    for row in rows:
        # Editors strip trailing tabs, but no tool drops trailing commas.
        if any(row[width:]) or (1 < len(row) < named and table.grid.delimiter != "\t"):
            raise table.wrong_width(row)
    if short:
        notes.append(
            f"took the cells that rows lack at their end as empty ({name_some(r[0] for r in short)})"
        )
    return [(row + [""] * width)[:width] for row in rows]


def _upright(rows: list[Row], notes: list[str]) -> list[Row]:
    """Transpose a table that has a patient in each column, as Firehose's do."""
    header, first_column = rows[0][1:], [row[0] for row in rows[1:]]
    has_ids = formats.mostly(formats.SAMPLE_ID, header)
    if not has_ids and (_names_clinical_columns(header) or not _names_clinical_columns(first_column)):
        return rows
    notes.append("read with a patient in each column")
    kept = [row for row in rows if formats.column_key(row[0]) != "composite_element_ref"]
    return [list(column) for column in zip(*kept, strict=True)]


def _typed(
    column: pd.Series, notation_of: Callable[[Collection[str]], Notation], notes: list[str]
) -> np.ndarray:
    """Return a column as numbers if it holds nothing else, with placeholders as missing."""
    uses = Counter(cell for cell in column if not is_placeholder(cell))
    if formats.names_samples(str(column.name)) or any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in uses):
        return np.array([cell if cell in uses else np.nan for cell in column], dtype=object)
    words = [cell for cell in uses if not looks_numeric(cell)]
    if not words:
        notation = notation_of(uses)
        numbers = {cell: notation.number(cell) for cell in uses}
        if not (words := [cell for cell, number in numbers.items() if number is None or np.isinf(number)]):
            values = np.array([numbers.get(cell, np.nan) for cell in column], dtype=float)
            return values.astype(int) if all(map(str.isdecimal, column)) else values
    if 5 * sum(uses[cell] for cell in words) <= uses.total():
        notes.append(f"{column.name!r} stays text, because of {name_some(words, 3)} among its numbers")

    def word(cell: str) -> str:
        return (
            cell if len(cell) < _SHORTEST_WORD else unicodedata.normalize("NFKC", cell).casefold().rstrip(".")
        )

    usual = {word(cell): cell for cell, _ in reversed(uses.most_common())}
    spelling = {cell: usual[word(cell)] for cell in uses}
    if changed := [cell for cell in uses if spelling[cell] != cell]:
        notes.append(f"{column.name!r}: spelled {name_some(changed, 3)} as most other rows do")
    return np.array([spelling.get(cell, np.nan) for cell in column], dtype=object)
