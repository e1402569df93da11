"""What HoloViews has no option for, set on a frame's Bokeh figure each time that it is drawn."""

from typing import Any

import holoviews as hv
from bokeh.models import BoxZoomTool, CustomJS
from bokeh.models.annotations.legends import Legend, LegendItem

from omicsbnp.plots import marks, theme
from omicsbnp.plots.ticks import Ticks


class SharedZoom:
    """Hooks that give one x range to a frame and the one that is rendered after it."""

    def __init__(self) -> None:
        self._range: Any = None

    def lead(self, plot: Any, overlay: hv.Overlay) -> None:
        self._range = plot.state.x_range

    def follow(self, plot: Any, overlay: hv.Overlay) -> None:
        if self._range is not None:
            plot.state.x_range, self._range = self._range, None


def dress(plot: Any, overlay: hv.Overlay, ticks: tuple[Ticks, Ticks], gutter: int) -> None:
    """Give a frame the theme. An axis has a line only if its ticks are automatic."""
    figure, size = plot.state, f"{theme.FONT_SIZE}px"
    figure.update(outline_line_color=None, min_border_right=16, min_border_top=8, min_border_bottom=4)
    figure.output_backend = "canvas"  # WebGL is slow without a graphics card, and frays thin lines
    figure.update(sizing_mode=None, frame_align=False, min_border_left=gutter)
    # A frame that is redrawn in place keeps the user's zoom, until its limits change.
    for name, (start, end) in (("x_range", plot.xlim), ("y_range", plot.ylim)):
        if plot.handles.setdefault(f"{name} limits", (start, end)) != (start, end):
            plot.handles[f"{name} limits"] = start, end
            getattr(figure, name).update(start=start, end=end, reset_start=start, reset_end=end)
    if figure.title is not None:
        figure.title.text_color = theme.INK
    for axis, fixed in zip((plot.handles["xaxis"], plot.handles["yaxis"]), ticks, strict=True):
        axis.update(
            axis_line_color=theme.RULE if fixed is None else None,
            major_tick_line_color=theme.RULE if fixed is None else None,
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
            major_label_text_color=theme.INK,
            major_label_text_font_size=size,
            axis_label_text_color=theme.MUTED,
            axis_label_text_font_size=size,
            axis_label_text_font_style="normal",
        )


def add_zoom(plot: Any, overlay: hv.Overlay) -> None:
    """Let a drag zoom in, and a double click go back."""
    if "zoom" not in plot.handles:
        plot.handles["zoom"] = BoxZoomTool()
        plot.state.add_tools(plot.handles["zoom"])
        plot.state.js_on_event("doubletap", CustomJS(args={"figure": plot.state}, code="figure.reset.emit()"))
    plot.handles["xaxis"].axis_label = f"{plot.xlabel}. Drag to zoom; double-click to go back."
    plot.state.toolbar.active_drag = plot.handles["zoom"]


def add_legends(plot: Any, overlay: hv.Overlay) -> None:
    """Show a `marks.key` beneath the frame."""
    for subplot in plot.subplots.values():
        key = subplot.current_frame
        if key is None or key.group != marks.KEY:
            continue
        rows = marks.legend_rows(key, plot.frame_width)
        legends = plot.handles.setdefault("legends", [])
        while len(legends) < len(rows):
            legends.append(_legend())
            plot.state.add_layout(legends[-1], "below")
        renderers = [subplot.handles["glyph_renderer"]]
        for legend, (heading, entries) in zip(legends, rows + [("", [])] * len(legends), strict=False):
            items = [
                LegendItem(label={"value": key["name"][i]}, renderers=renderers, index=i) for i in entries
            ]
            legend.update(title=heading, items=items, visible=bool(items))


def _legend() -> Legend:
    size = f"{theme.FONT_SIZE}px"
    return Legend(
        orientation="horizontal",
        location="top_left",
        title_location="left",
        title_text_font_style="bold",
        title_text_font_size=size,
        title_text_color=theme.INK,
        label_text_font_size=size,
        label_text_color=theme.INK,
        border_line_color=None,
        label_standoff=1,
        margin=0,
        padding=0,  # type: ignore[arg-type]
        spacing=8,
        stylesheets=[
            ".bk-title { writing-mode: initial !important; rotate: none !important; align-self: center }"
        ],
    )
