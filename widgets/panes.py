"""The Panel objects from which components are laid out, in one style."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import holoviews as hv
import panel as pn
import param

from omicsbnp.plots.frames import Plot
from omicsbnp.plots.marks import styled
from omicsbnp.widgets import markup
from omicsbnp.widgets.binding import after_entries, bind, locked

TEXT_CSS, CONTROLS_CSS = (
    (files("omicsbnp.widgets") / name).read_text("utf-8") for name in ("text.css", "controls.css")
)
# Panel would otherwise make a layout at least as wide as its children, so that no row could wrap.
WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "stylesheets": [":host { min-width: 0 !important }"]}
_MARGIN = (4, 8)


class _Text(pn.pane.HTML):
    """Panel 1.9 would send its online stylesheets again with each new text, which an offline notebook cannot load."""

    def _update(self, ref: str, model: Any) -> None:
        model.text = self._get_properties(model.document)["text"]


class _FloatInput(pn.widgets.FloatInput):
    """Panel would show an emptied field as "NaN", in place of its placeholder."""

    def _process_param_change(self, params: dict[str, Any]) -> dict[str, Any]:
        emptied = {"value": None} if params.get("value", 0) is None else {}
        return super()._process_param_change(params) | emptied


def text(html: str = "", **layout: Any) -> pn.pane.HTML:
    """Return a pane for the pieces of `markup`; it is as wide as its place unless given a width."""
    look = {"stylesheets": [TEXT_CSS], "css_classes": ["tex2jax_ignore", "mathjax_ignore"], "margin": _MARGIN}
    return _Text(html, disable_math=True, **({} if "width" in layout else WIDE) | look | layout)


def row(*objects: Any, align: str = "flex-start", style: str = "") -> pn.Row:
    """Return objects side by side, which wrap where the page is narrow."""
    css = f":host {{ flex-wrap: wrap; {style} }} * {{ align-self: {align} !important }}"
    return pn.Row(*objects, **WIDE | {"stylesheets": [*WIDE["stylesheets"], css]})


def toolbar(*controls: Any) -> pn.Row:
    """Return a row of controls."""
    return row(*controls, align="flex-end")


def control(
    parameter: param.Parameter, kind: type | None = None, *, width: int | None = 130, **options: Any
) -> Any:
    """Return the widget that shows and sets a parameter. Sliders set it when they are released."""
    kind = kind or next(widget for base, widget in _WIDGETS.items() if isinstance(parameter, base))
    margin = (11, 8) if kind is pn.widgets.Checkbox else _MARGIN
    look = {"width": width, "margin": margin, "stylesheets": [CONTROLS_CSS]}
    widget = kind(label=parameter.label, **look | options)
    slides = kind in (pn.widgets.FloatSlider, pn.widgets.IntSlider, pn.widgets.DiscreteSlider)

    def show(state: dict[str, Any]) -> None:
        if (bounds := state.pop("bounds", None)) and slides:
            state |= {"start": bounds[0], "end": bounds[1], "step": parameter.step or 1}
        if slides:
            with param.edit_constant(widget):
                state["value_throttled"] = state["value"]
                widget.param.update(state)
        else:
            widget.param.update(state)

    enter = bind(parameter, show)
    widget.param.watch(lambda event: enter(event.new), "value_throttled" if slides else "value")
    return widget


def checklist(parameter: param.ListSelector, *, width: int = 190) -> pn.Column:
    """Return a labelled list of boxes to tick, which scrolls if it is long."""
    label = text(markup.paragraph(str(parameter.label), "label"), width=width)
    label.margin = 0
    frame = {"max-height": "66px", "overflow": "auto", "border": "1px solid #b8c0c8", "border-radius": "4px"}
    boxes = control(
        parameter, pn.widgets.CheckBoxGroup, width=width, margin=0, styles=frame | {"padding": "2px 6px"}
    )
    return pn.Column(label, boxes, margin=_MARGIN)


def button(label: str, action: Callable[[], object], *, primary: bool = False) -> pn.widgets.Button:
    """Return a button that calls a function."""
    look = {"color": "primary" if primary else "default", "margin": _MARGIN, "stylesheets": [CONTROLS_CSS]}
    return pn.widgets.Button(label=label, on_click=lambda _: after_entries(action), **look)


def download(label: str, filename: str, content: Callable[[], Any]) -> pn.widgets.FileDownload:
    """Return a button that saves what the function returns, a file object, as the user's file."""
    look = {"margin": _MARGIN, "stylesheets": [CONTROLS_CSS], "height": 30}
    return pn.widgets.FileDownload(callback=content, filename=filename, label=label, **look)


class LivePlot:
    """A place for a plot. One with the same kinds of mark as the last is redrawn in place, frame by frame.

    Attributes:
        pane: What goes into a layout.
    """

    def __init__(
        self, on_point: Callable[[float, float], None] | None = None, *, frame: int = 0, drag: bool = False
    ) -> None:
        """`on_point` is told where one of the frames was clicked or, with `drag`, where a drag ended."""
        self.pane = pn.Column(margin=_MARGIN)
        self._on_point, self._frame, self._drag = on_point, frame, drag
        self._pipes: list[hv.streams.Pipe] = []
        self._structure: object = None

    def show(self, plot: Plot, *, subject: object = None) -> None:
        """Draw a plot; afresh if it has other marks or another subject than the last."""
        frames = list(plot) if isinstance(plot, hv.Layout) else [plot]
        if self._on_point is not None:
            hooks = frames[self._frame].opts.get(backend="bokeh", defaults=False).kwargs["hooks"]
            styled(frames[self._frame], hooks=[*hooks, self._listen])
        structure = subject, [[type(layer) for layer in frame] for frame in frames]
        if structure == self._structure:
            for pipe, frame in zip(self._pipes, frames, strict=True):
                if frame.data != pipe.data.data:
                    pipe.send(frame)
            return
        self._structure, self._pipes = structure, [hv.streams.Pipe(frame) for frame in frames]
        live = [hv.DynamicMap(lambda data: data, streams=[pipe]) for pipe in self._pipes]
        figures = [pn.pane.HoloViews(each, linked_axes=False, backend="bokeh", margin=0) for each in live]
        columns = plot.shape[1] if isinstance(plot, hv.Layout) else 1
        self.pane.objects = [
            pn.Row(*figures[first : first + columns]) for first in range(0, len(figures), columns)
        ]

    def _listen(self, plot: Any, overlay: hv.Overlay) -> None:
        if "listener" not in plot.handles:
            plot.handles["listener"] = self
            for gesture in ("tap", "panend") if self._drag else ("tap",):
                plot.state.on_event(gesture, self._pointed)

    def _pointed(self, event: Any) -> None:
        assert self._on_point is not None
        locked(self._on_point)(event.x, max(event.y, 0) if event.event_name == "panend" else event.y)


_WIDGETS = {
    param.Selector: pn.widgets.Select,
    param.Boolean: pn.widgets.Checkbox,
    param.Integer: pn.widgets.IntInput,
    param.Number: _FloatInput,
    param.String: pn.widgets.TextInput,
}
