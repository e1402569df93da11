"""The few kinds of mark from which every plot is built, and which `export` can also draw without a browser."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.models import CustomJSHover, HoverTool
from numpy.typing import ArrayLike

from omicsbnp.plots import theme
from omicsbnp.plots.ticks import shortened

Colours: TypeAlias = str | Sequence[str]
Hover: TypeAlias = Mapping[str, Iterable[object]] | None
Shape: TypeAlias = tuple[ArrayLike, ArrayLike]
Hook: TypeAlias = Callable[[Any, Any], None]

KEY = "Key"
# Frames state their limits, so HoloViews need not search the data for them, which would double a drawing's time.
BARE = {"normalize": False, "default_tools": [], "show_legend": False}
_LEVELS = 200


def styled(plot: Any, **options: Any) -> Any:
    """Set Bokeh options, whichever backend HoloViews currently has."""
    return plot.opts(backend="bokeh", **options)


def lines(
    shapes: Sequence[Shape],
    colours: Colours = theme.ACCENT,
    *,
    width: float = 1.5,
    alpha: float = 1,
    dashed: bool = False,
) -> hv.Contours:
    """Return a line through each pair of x and y arrays; NaN leaves a gap."""
    element = hv.Contours(_paths(shapes, colours), vdims="colour")
    dash = "dashed" if dashed else "solid"
    return _mark(element, color="colour", line_width=width, alpha=alpha, line_dash=dash)


def areas(shapes: Sequence[Shape], colours: Colours = theme.ACCENT, *, alpha: float = 0.15) -> hv.Polygons:
    """Return a filled outline for each pair of x and y arrays."""
    element = hv.Polygons(_paths(shapes, colours), vdims="colour")
    return _mark(element, fill_color="colour", alpha=alpha, line_width=0, line_color=None)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike) -> Shape:
    """Return the outline of the area between two curves."""
    return np.append(x, np.flip(x)), np.append(low, np.flip(high))


def boxes(
    left: ArrayLike,
    bottom: ArrayLike,
    right: ArrayLike,
    top: ArrayLike,
    colours: Colours = theme.ACCENT,
    *,
    hover: Hover = None,
    border: float = 0,
    alpha: float = 1,
) -> hv.Rectangles:
    """Return rectangles, with a white border of this width."""
    places = {"x0": left, "y0": bottom, "x1": right, "y1": top}
    # A hairline in the box's own colour closes the seams between narrow neighbours.
    outline = {"line_width": border or 0.5, "line_color": "white" if border else "colour"}
    return _table(hv.Rectangles, places, colours, hover, fill_color="colour", alpha=alpha, **outline)


def rules(
    x0: ArrayLike,
    y0: ArrayLike,
    x1: ArrayLike,
    y1: ArrayLike,
    colours: Colours = theme.MUTED,
    *,
    width: float = 1,
    dashed: bool = False,
) -> hv.Segments:
    """Return straight segments."""
    style = {"color": "colour", "line_width": width, "line_dash": "dashed" if dashed else "solid"}
    return _table(hv.Segments, {"x0": x0, "y0": y0, "x1": x1, "y1": y1}, colours, None, **style)


def dots(
    x: ArrayLike,
    y: ArrayLike,
    colours: Colours = theme.ACCENT,
    *,
    hover: Hover = None,
    size: float = 7,
    marker: str = "circle",
) -> hv.Points:
    """Return markers: "circle", "diamond" or "cross"."""
    return _table(hv.Points, {"x": x, "y": y}, colours, hover, color="colour", size=size, marker=marker)


def texts(
    x: ArrayLike,
    y: ArrayLike,
    words: str | Sequence[str],
    colours: Colours = theme.INK,
    *,
    align: str = "center",
    bold: bool = False,
) -> hv.Labels:
    """Return pieces of plain text."""
    columns = _columns(
        {
            "x": np.asarray(x, float),
            "y": np.asarray(y, float),
            "text": np.asarray(words, object),
            "colour": np.asarray(colours, object),
        }
    )
    element = hv.Labels(columns, ["x", "y"], ["text", "colour"], datatype=["dictionary"])
    font = {"text_font_size": f"{theme.FONT_SIZE}px", "text_font_style": "bold" if bold else "normal"}
    return _mark(element, text_color="colour", text_align=align, text_baseline="middle", **font)


def mosaic(
    codes: np.ndarray,
    palette: Sequence[str],
    bounds: tuple[float, float, float, float],
    *,
    rows: Mapping[str, Iterable[object]],
    columns: Mapping[str, Iterable[object]],
    cells: Mapping[str, Iterable[object]],
) -> hv.Image:
    """Return an image of positions in a palette, first row on top, within (left, bottom, right, top).

    Hovering looks up the row, the column and the code in the lists given, so a cell costs one byte.
    """
    left, bottom, right, top = bounds
    places = {
        f"Math.floor((special_vars.x - {left}) / {right - left} * names.length)": columns,
        f"Math.floor(({top} - special_vars.y) / {top - bottom} * names.length)": rows,
        "value": cells,
    }
    lookups = [
        (heading, place, _as_text(names))
        for place, named in places.items()
        for heading, names in named.items()
    ]

    def add_hover(plot: Any, element: hv.Image) -> None:
        if "lookup" not in plot.handles:
            plot.handles["lookup"] = HoverTool(renderers=[plot.handles["glyph_renderer"]])
            plot.state.add_tools(plot.handles["lookup"])
        cases = "".join(
            f'if (format == "{index}") {{ const names = lists[{index}]; return names[{place}] ?? "" }}'
            for index, (_, place, _) in enumerate(lookups)
        )
        formatter = CustomJSHover(args={"lists": [names for *_, names in lookups]}, code=cases)
        tooltips = [(heading, f"@image{{{index}}}") for index, (heading, *_) in enumerate(lookups)]
        plot.handles["lookup"].update(tooltips=tooltips, formatters={"@image": formatter})

    element = hv.Image(codes.astype(np.uint8 if len(palette) < 256 else np.uint16), bounds=bounds)
    return _mark(element, cmap=list(palette), clim=(-0.5, len(palette) - 0.5), hooks=[add_hover])


def heatmap(
    values: np.ndarray,
    bounds: tuple[float, float, float, float],
    *,
    name: str,
    limits: tuple[float, float],
    stops: Sequence[str] = theme.SEQUENTIAL,
    rows: Mapping[str, Iterable[object]],
    columns: Mapping[str, Iterable[object]],
) -> tuple[hv.Image, dict[str, dict[str, str]]]:
    """Return a `mosaic` of numbers clipped to the limits, with NaN pale grey, and its legend for `key`."""
    low, high = limits
    codes = np.nan_to_num(np.clip((values - low) / (high - low), 0, 1) * _LEVELS, nan=_LEVELS + 1).round()
    readings = [*(f"{level:.2f}" for level in np.linspace(low, high, _LEVELS + 1)), "not measured"]
    if (values < low).any() or (values > high).any():
        readings[0], readings[_LEVELS] = f"{low:.2f} or less", f"{high:.2f} or more"
    steps = 5 if stops == theme.DIVERGING else 3
    palette = [*theme.ramp(stops, _LEVELS + 1), theme.MISSING]
    legend = {
        f"{level:.3g}": colour
        for level, colour in zip(np.linspace(low, high, steps), theme.ramp(stops, steps), strict=True)
    }
    return mosaic(codes, palette, bounds, rows=rows, columns=columns, cells={name: readings}), {name: legend}


def key(legends: Mapping[str, Mapping[str, str]]) -> hv.Points:
    """Return the legends beneath a plot: for each heading, the colour of each value."""
    entries = [(heading, *entry) for heading, colours in legends.items() for entry in colours.items()]
    headings, names, colours = np.array(entries, object).reshape(-1, 3).T
    columns = _columns({"x": np.nan, "y": np.nan, "colour": colours, "heading": headings, "name": names})
    element = hv.Points(columns, vdims=["colour", "heading", "name"], group=KEY, datatype=["dictionary"])
    return _mark(
        element, fill_color="colour", line_color=theme.RULE, line_width=0.5, marker="square", size=12
    )


def legend_rows(key: hv.Points, width: int) -> list[tuple[str, list[int]]]:
    """Return the rows of a `key` that fit a width: a heading, and the positions of its entries."""
    rows: list[tuple[str, list[int]]] = []
    previous, used = None, 0.0
    for index, (heading, name) in enumerate(zip(key["heading"], key["name"], strict=True)):
        needed = 30 + theme.CHARACTER_WIDTH * len(name)
        if heading != previous or used + needed > width:
            rows.append(("" if heading == previous else shortened(heading), []))
            previous, used = heading, theme.CHARACTER_WIDTH * len(rows[-1][0])
        rows[-1][1].append(index)
        used += needed
    return rows


def runs(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each stretch of equal values starts and stops."""
    edges = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1], True])
    return edges[:-1], edges[1:]


def _mark(element: hv.Element, **options: Any) -> Any:
    return styled(element, **{"apply_ranges": False, "hooks": [], **BARE, **options})


def _as_text(values: Iterable[object]) -> np.ndarray:
    return np.array([str(value) for value in values], object)


def _columns(values: Mapping[str, Any]) -> dict[str, np.ndarray]:
    columns = np.broadcast_arrays(*map(np.atleast_1d, values.values()))
    if not len(columns[0]):  # HoloViews cannot colour an empty mark, so it gets one row that is not drawn
        return {
            name: np.array([np.nan if each.dtype == float else theme.INK], each.dtype)
            for name, each in zip(values, columns, strict=True)
        }
    return {name: column.copy() for name, column in zip(values, columns, strict=True)}


def _table(kind: type, places: Mapping[str, ArrayLike], colours: Colours, hover: Hover, **style: Any) -> Any:
    # Numbered columns keep users' names out of the tooltip's template.
    details = {f"detail{index}": _as_text(values) for index, values in enumerate((hover or {}).values())}
    numbers = {name: np.asarray(place, float) for name, place in places.items()}
    columns = _columns({**numbers, "colour": np.asarray(colours, object), **details})
    if hover:
        style["hover_tooltips"] = [
            (heading, f"@{name}") for heading, name in zip(hover, details, strict=True)
        ]
    return _mark(kind(columns, list(places), ["colour", *details], datatype=["dictionary"]), **style)


def _paths(shapes: Sequence[Shape], colours: Colours) -> list[dict[str, Any]]:
    if not shapes:
        shapes, colours = [([0, 0], [0, 0])], theme.INK
    colours = [colours] * len(shapes) if isinstance(colours, str) else colours
    return [
        {"x": np.asarray(x, np.float32), "y": np.asarray(y, np.float32), "colour": colour}
        for (x, y), colour in zip(shapes, colours, strict=True)
    ]
