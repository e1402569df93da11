"""A section of a report: its findings, and the words, tables and figures that support them."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import holoviews as hv
import pandas as pd
from bokeh.embed import json_item

from omicsbnp.plots.export import Page
from omicsbnp.report import wording
from omicsbnp.report.layout import FIGURES, TABLES, file_stem
from omicsbnp.report.pages import render
from omicsbnp.spreadsheet import to_csv

_ROWS_SHOWN = 40
_LARGEST_SVG = 600_000  # bytes
_SCALE = 1.5  # image pixels for each pixel on screen

Formats = Mapping[str, Callable[[Any], str]]


@dataclass(frozen=True)
class Finding:
    """A question that a reader would ask, its short answer, and the detail. `caution` highlights it."""

    question: str
    answer: str
    detail: str = ""
    caution: bool = False


@dataclass(frozen=True)
class _Words:
    kind: str
    text: str = ""
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Table:
    kind: ClassVar = "table"
    caption: str
    header: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    file: str | None


@dataclass(frozen=True)
class Figure:
    """A plot as an image file, and as a Bokeh document too if it answers to the mouse."""

    kind: ClassVar = "figure"
    title: str
    caption: str
    file: str
    image: bytes
    width: int
    interactive: Any

    @property
    def data_url(self) -> str:
        kind = "svg+xml" if self.file.endswith(".svg") else "png"
        return f"data:image/{kind};base64,{base64.b64encode(self.image).decode()}"


@dataclass(repr=False)
class Section:
    """A titled part of a report. All text is shown as it is, never as HTML.

    Example:
        >>> section = Section("Stage")
        >>> section.text("Stage as it was recorded at diagnosis.")
        >>> section.table(counts, "Patients by subtype and stage.", name="stage")
        >>> report.add(section)
    """

    kind: ClassVar = "folded"
    title: str
    findings: list[Finding] = field(default_factory=list)
    blocks: list[Any] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def anchor(self) -> str:
        return file_stem(self.title)

    def finding(self, question: str, answer: str, detail: str = "", *, caution: bool = False) -> None:
        """Add an entry to the findings with which the report opens."""
        self.findings.append(Finding(question, answer, detail.strip(), bool(caution)))

    def heading(self, text: str) -> None:
        """Add a subheading."""
        self.blocks.append(_Words("heading", text))

    def text(self, text: str, *, style: str = "text") -> None:
        """Add a paragraph, in the style "text", "remark", "caution" or "code"."""
        self.blocks.append(_Words(style, text))

    def points(self, lines: Iterable[str]) -> None:
        """Add a list, if it has any lines."""
        if lines := tuple(lines):
            self.blocks.append(_Words("list", lines=lines))

    def folded(self, title: str) -> Section:
        """Add and return a part that the reader opens with a click."""
        self.blocks.append(part := Section(title, files=self.files))
        return part

    def table(
        self,
        table: pd.DataFrame,
        caption: str,
        *,
        name: str | None = None,
        full: pd.DataFrame | None = None,
        formats: Formats | None = None,
    ) -> None:
        """Add a table. Its row labels are shown if they have a name.

        Args:
            table: What the reader sees, of which at most 40 rows.
            caption: What it holds.
            name: Saves it as a CSV file too.
            full: What to save, if that is more than what is shown.
            formats: How to write the cells of some columns.
        """
        file = None if name is None else self.save(table if full is None else full, name)
        if len(table) > _ROWS_SHOWN:
            caption += f" The first {_ROWS_SHOWN} of {len(table):,} rows are shown."
        shown = table.head(_ROWS_SHOWN)
        shown = shown.reset_index(allow_duplicates=True) if _has_row_labels(shown) else shown
        header = list(map(str, shown.columns))
        numeric = [dtype.kind in "iuf" for dtype in shown.dtypes]
        columns = [
            ["–" if pd.isna(cell) else (formats or {}).get(str(label), _cell_text)(cell) for cell in column]
            for label, column in shown.items()
        ]
        self.blocks.append(_Table(caption, header, numeric, list(zip(*columns, strict=True)), file))

    def save(self, table: pd.DataFrame, name: str) -> str:
        """Save a table as a CSV file without showing it, and return the file's place."""
        return self._add_file(TABLES, name, "csv", to_csv(table, index=_has_row_labels(table)))

    def figure(self, plot: Any, title: str, caption: str, *, name: str, interactive: bool = False) -> None:
        """Add a plot of `omicsbnp.plots`, and save it as SVG, or as PNG if it has very many marks.

        An interactive one answers to the mouse.
        """
        page = Page(plot)
        extension, image = "svg", page.to_bytes("svg", _SCALE)
        if len(image) > _LARGEST_SVG:
            extension, image = "png", page.to_bytes("png", _SCALE)
        file = self._add_file(FIGURES, name, extension, image)
        live = json_item(hv.render(plot, backend="bokeh")) if interactive else None
        self.blocks.append(Figure(title, caption, file, image, page.width, live))

    def figures(self) -> Iterator[Figure]:
        """Yield the figures, those in folded parts included."""
        for block in self.blocks:
            if isinstance(block, Section):
                yield from block.figures()
            elif isinstance(block, Figure):
                yield block

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"{each.question} {each.answer}." for each in self.findings)])

    def _repr_html_(self) -> str:
        return render("preview", section=self)

    def _add_file(self, folder: str, name: str, extension: str, content: bytes) -> str:
        taken = [Path(file).stem for file in self.files if file.startswith(folder)]
        file = f"{folder}/{file_stem(name, taken)}.{extension}"
        self.files[file] = content
        return file


def _has_row_labels(table: pd.DataFrame) -> bool:
    return any(name is not None for name in table.index.names)


def _cell_text(cell: object) -> str:
    if pd.api.types.is_bool(cell):
        return "yes" if cell else "no"
    if pd.api.types.is_integer(cell):
        return f"{cell:,}"
    return wording.number(cell) if isinstance(cell, float) else str(cell)
