"""Plots as SVG, PNG or PDF files, drawn by Matplotlib so that no browser is needed.

Ticks and legends are drawn as plain marks: Matplotlib's own axes and legends would take most of the time.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import holoviews as hv
import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxTransform, TransformedBbox

from omicsbnp.errors import InputError, check_choice
from omicsbnp.plots import marks, theme
from omicsbnp.plots.frames import Plot
from omicsbnp.plots.ticks import round_ticks

_PIXELS_PER_INCH = 72  # so that a pixel of the screen is a point of the page
_GAP, _TICK, _SWATCH, _LEGEND_ROW = 6, 4, 10, 20  # pixels
_PIXELS_PER_TICK = 60, 28  # along x and y
_MARKERS = {"circle": "o", "diamond": "D", "cross": "+"}
_STYLE = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": theme.FONT_SIZE,
    "text.color": theme.INK,
    "text.parse_math": False,
    "image.composite_image": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "omicsbnp",
}


def save(plot: Plot, path: str | PathLike[str], *, scale: float = 2) -> None:
    """Write one of this module's plots to a file.

    Args:
        plot: What a plotting function returned.
        path: Its extension, .svg, .png or .pdf, decides the format.
        scale: Image pixels for each pixel on screen.
    """
    check_choice("A figure's extension", extension := Path(path).suffix.lower(), (".svg", ".png", ".pdf"))
    Path(path).expanduser().write_bytes(Page(plot).to_bytes(extension[1:], scale))


class Page:
    """A plot laid out for print, `width` pixels wide."""

    def __init__(self, plot: Plot) -> None:
        overlays, columns = (list(plot), plot.shape[1]) if isinstance(plot, hv.Layout) else ([plot], 1)
        if not all(isinstance(each, hv.Overlay) and "frame_width" in _options(each) for each in overlays):
            raise InputError(
                "save writes the plots of omicsbnp.plots. For other objects, use holoviews.save."
            )
        with matplotlib.style.context(["default", _STYLE]):
            self._figure = FigureCanvasAgg(Figure(dpi=_PIXELS_PER_INCH)).figure  # Agg measures the text
            axes = self._figure.add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self.width, height = _place([_Frame(axes, each) for each in overlays], columns)
        self._figure.set_size_inches(self.width / _PIXELS_PER_INCH, height / _PIXELS_PER_INCH)

    def to_bytes(self, kind: str, scale: float) -> bytes:
        """Return the content of an "svg", "png" or "pdf" file."""
        content = BytesIO()
        with matplotlib.style.context(["default", _STYLE]):
            self._figure.savefig(content, format=kind, dpi=scale * _PIXELS_PER_INCH)
        return content.getvalue()


class _Frame:
    """A frame's marks and what surrounds them, in pixels from its lower left corner.

    Attributes:
        offset: Moves it to its place on the page.
        extent: All that it covers before that.
    """

    def __init__(self, axes: Axes, overlay: hv.Overlay) -> None:
        self.axes, self._options, self.offset = axes, _options(overlay), Affine2D()
        self._size = width, height = self._options["frame_width"], self._options["frame_height"]
        self.extent = area = Bbox.from_bounds(0, 0, width, height)
        self._from_data = BboxTransform(
            Bbox(np.array([self._options[f"{name}lim"] for name in "xy"]).T), area
        )
        self._pixels = self.offset + Affine2D().scale(1 / _PIXELS_PER_INCH) + axes.figure.dpi_scale_trans
        self._axis(0)
        self._axis(1)
        title = self._options["title"].format()
        self._text(0, height + _GAP, title, va="baseline", size=theme.TITLE_SIZE, weight="bold")
        for element in overlay:
            if element.group == marks.KEY:
                self._legends(element)
                continue
            for artist in _PAINTERS[type(element)](self, element, _options(element)):
                artist.set_transform(self._from_data + self._pixels)
                artist.set_clip_box(TransformedBbox(area, self._pixels))
                self._add(artist)

    def pixels_spanned(self, left: float, bottom: float, right: float, top: float) -> np.ndarray:
        """Return the width and height of a part of the data."""
        return np.ptp(self._from_data.transform([(left, bottom), (right, top)]), axis=0)

    def _add(self, artist: Artist) -> None:
        artist.set_zorder(1)  # the order of adding decides
        self.axes.figure.add_artist(artist)

    def _text(self, x: float, y: float, words: str, **look: Any) -> Bbox:
        """Write outside the marks, and return what the words cover."""
        if not words:
            return Bbox.from_bounds(x, y, 0, 0)
        self._add(text := Text(x, y, words, rotation_mode="anchor", transform=self._pixels, **look))
        self.extent = Bbox.union([self.extent, covered := text.get_window_extent()])
        return covered

    def _axis(self, along: int) -> None:
        """Draw the grid lines, ticks and label of x (0) or y (1)."""
        name, options = "xy"[along], self._options
        length, across = self._size[along], self._size[1 - along]
        (low, high), ticks = options[f"{name}lim"], options[f"{name}ticks"]
        if is_automatic := ticks is None:
            ticks = round_ticks(low, high, min(length // _PIXELS_PER_TICK[along] + 1, 9))
        shown = [(length * (at - low) / (high - low), words) for at, words in ticks if low <= at <= high]

        def rule(segments: list[Any], colour: str) -> None:
            ends = np.reshape(segments, (-1, 2, 2))[:, :, :: -1 if along else 1]
            self._add(LineCollection(list(ends), colors=colour, linewidths=0.8, transform=self._pixels))

        if options["gridstyle"][f"{name}grid_line_color"]:
            rule([(at, 0, at, across) for at, _ in shown], theme.GRID)
        if is_automatic:
            rule([(0, 0, length, 0), *((at, 0, at, -_TICK) for at, _ in shown)], theme.RULE)
        away, label = -_TICK * (1 + is_automatic), {"color": theme.MUTED, "ha": "center"}
        if along:
            for at, words in shown:
                self._text(away, at, words, ha="right", va="center_baseline")
            self._text(
                self.extent.x0 - _GAP, length / 2, options["ylabel"], rotation=90, va="bottom", **label
            )
        else:
            slant = options["xrotation"]
            for at, words in shown:
                self._text(at, away, words, rotation=slant, ha="right" if slant else "center", va="top")
            self._text(length / 2, self.extent.y0 - _GAP, options["xlabel"], va="top", **label)

    def _legends(self, key: hv.Points) -> None:
        top, names, corners = self.extent.y0, key["name"], []
        for row, (heading, entries) in enumerate(marks.legend_rows(key, self._size[0])):
            y = top - _LEGEND_ROW * (row + 0.8)
            x = self._text(0, y, heading, va="center_baseline", weight="bold").x1 + 2 * _GAP * bool(heading)
            for entry in entries:
                corners.append((x, y - _SWATCH / 2, x + _SWATCH, y + _SWATCH / 2))
                x = self._text(x + _SWATCH + _TICK, y, names[entry], va="center_baseline").x1 + 2 * _GAP
        look: dict[str, Any] = {
            "facecolors": list(key["colour"]),
            "edgecolors": theme.RULE,
            "linewidths": 0.3,
        }
        self._add(PolyCollection(_outlines(corners), transform=self._pixels, **look))


def _options(plot: Any) -> dict[str, Any]:
    return dict(plot.opts.get(backend="bokeh", defaults=False).kwargs)


def _place(frames: list[_Frame], columns: int) -> tuple[int, int]:
    """Move frames into a grid that leaves room for what surrounds each, and return its width and height."""
    extents = np.zeros((math.ceil(len(frames) / columns) * columns, 4))
    extents[: len(frames)] = [each.extent.padded(_GAP).extents for each in frames]
    left, bottom, right, top = extents.reshape(-1, columns, 4).transpose(2, 0, 1)
    rights = np.cumsum(right.max(axis=0) - left.min(axis=0))
    bottoms = np.cumsum(top.max(axis=1) - bottom.min(axis=1))
    x, y = rights - right.max(axis=0), bottoms[-1] - bottoms - bottom.min(axis=1)
    for index, each in enumerate(frames):
        each.offset.translate(round(x[index % columns]), round(y[index // columns]))
    return math.ceil(rights[-1]), math.ceil(bottoms[-1])


def _outlines(corners: Any) -> Any:
    """Return the four points of each box, from its left, bottom, right and top."""
    return np.reshape(corners, (-1, 4))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def _lines(frame: _Frame, element: hv.Contours, style: dict[str, Any]) -> list[Artist]:
    look = {"lw": style["line_width"], "ls": style["line_dash"], "alpha": style["alpha"]}
    return [Line2D(path["x"], path["y"], color=path["colour"], **look) for path in element.data]


def _areas(frame: _Frame, element: hv.Polygons, style: dict[str, Any]) -> list[Artist]:
    outlines = [np.column_stack([path["x"], path["y"]]) for path in element.data]
    colours = [path["colour"] for path in element.data]
    return [PolyCollection(outlines, facecolors=colours, alpha=style["alpha"], linewidths=0)]


def _boxes(frame: _Frame, element: hv.Rectangles, style: dict[str, Any]) -> list[Artist]:
    colours = list(element["colour"])
    edges = colours if style["line_color"] == "colour" else style["line_color"]
    look = {"facecolors": colours, "edgecolors": edges, "alpha": style["alpha"]}
    return [PolyCollection(_outlines(element.array(element.kdims)), linewidths=style["line_width"], **look)]


def _rules(frame: _Frame, element: hv.Segments, style: dict[str, Any]) -> list[Artist]:
    look = {"linewidths": style["line_width"], "linestyles": style["line_dash"]}
    ends = element.array(element.kdims).reshape(-1, 2, 2)
    return [LineCollection(ends, colors=list(element["colour"]), **look)]


def _dots(frame: _Frame, element: hv.Points, style: dict[str, Any]) -> list[Artist]:
    points, colours = element.array(element.kdims), element["colour"]
    look = {"ls": "", "marker": _MARKERS[style["marker"]], "markersize": style["size"]}
    return [Line2D(*points[colours == each].T, color=each, **look) for each in dict.fromkeys(colours)]


def _texts(frame: _Frame, element: hv.Labels, style: dict[str, Any]) -> list[Artist]:
    look = {"ha": style["text_align"], "va": "center_baseline", "weight": style["text_font_style"]}
    rows = zip(*element.columns().values(), strict=True)
    return [
        Text(x, y, words, color=colour, clip_on=False, **look)
        for x, y, words, colour in rows
        if words and np.isfinite(x)
    ]


def _image(frame: _Frame, element: hv.Image, style: dict[str, Any]) -> list[Artist]:
    left, bottom, right, top = element.bounds.lbrt()
    # Large cells are made of several pixels, for viewers that smooth an image as they enlarge it.
    wide, high = np.maximum(frame.pixels_spanned(left, bottom, right, top) // element.data.shape[::-1], 1)
    codes = element.data.repeat(int(high), axis=0).repeat(int(wide), axis=1)
    image = AxesImage(frame.axes, interpolation="none", extent=(left, right, bottom, top))
    image.set_data((255 * to_rgba_array(style["cmap"])).round().astype(np.uint8)[codes])
    return [image]


_PAINTERS: dict[type, Callable[[_Frame, Any, dict[str, Any]], list[Artist]]] = {
    hv.Contours: _lines,
    hv.Polygons: _areas,
    hv.Rectangles: _boxes,
    hv.Segments: _rules,
    hv.Points: _dots,
    hv.Labels: _texts,
    hv.Image: _image,
}
