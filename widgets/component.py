"""What all components share: errors shown in place, an empty state, and drawing only what is on screen."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import panel as pn
import param

from omicsbnp import plots
from omicsbnp.errors import InputError
from omicsbnp.widgets import markup, panes
from omicsbnp.widgets.binding import STATE_LOCK


def choice(label: str, **options: Any) -> param.Selector:
    """Return a parameter whose choices depend on the data, and are set by `Component._offer`."""
    return param.Selector(label=label, objects=[], check_on_set=True, allow_None=True, **options)


def choices(label: str) -> param.ListSelector:
    """Return a `choice` of several."""
    return param.ListSelector(default=[], label=label, objects=[], check_on_set=True)


class Component(pn.viewable.Viewer):
    """An interactive view. Its parameters are its state, so a script can do whatever the mouse can.

    Attributes:
        error: What went wrong last, as shown in place; empty if nothing did.
    """

    error = param.String()

    def __init__(self, **params: Any) -> None:
        self._on_screen, self._stale, self._quiet, self._drawing_failed = False, True, False, False
        self._message, self._empty = panes.text(visible=False), panes.text(visible=False)
        super().__init__(**params)

    def __panel__(self) -> pn.Column:
        with STATE_LOCK:
            self._on_screen = True
            if self._stale:
                self._refresh()
        return self._view

    def _ipython_display_(self) -> None:
        from IPython.display import display

        load_extension()
        display(self.__panel__())

    def suspend(self) -> None:
        """Put off drawing until the component is displayed again."""
        self._on_screen = False

    def _layout(self) -> list[Any]:
        """Return the controls and panes, from top to bottom."""
        raise NotImplementedError

    def _draw(self) -> None:
        """Bring the panes up to date."""
        raise NotImplementedError

    def _missing(self) -> str:
        """Say what must happen before there is anything to draw."""
        return ""

    @cached_property
    def _body(self) -> pn.Column:
        return pn.Column(*self._layout(), **panes.WIDE)

    @cached_property
    def _view(self) -> pn.Column:
        return pn.Column(self._message, self._empty, self._body, styles={"background": "white"}, **panes.WIDE)

    def _refresh(self, *events: object) -> None:
        self._stale = True
        if not self._on_screen or self._quiet:
            return
        self._stale, missing = False, self._missing()
        self._empty.param.update(object=markup.paragraph(missing, "empty"), visible=bool(missing))
        self._body.visible = not missing
        earlier = "" if self._drawing_failed else self.error
        failure = ""
        try:
            if not missing:
                self._draw()
        except Exception as error:
            failure = explain(error)
        self.error, self._drawing_failed = failure or earlier, bool(failure)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show what goes wrong in an action, since a callback's traceback reaches nobody."""
        self.error = ""
        try:
            with STATE_LOCK:
                yield
        except Exception as error:
            self.error, self._drawing_failed = explain(error), False

    @contextmanager
    def _busy(self) -> Iterator[None]:
        """Show a spinner over work that takes seconds in a large cohort."""
        with self._view.param.update(loading=True) if self._on_screen else nullcontext():
            yield

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Set parameters to match the state, without the effects of a user's setting them."""
        was, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = was

    def _configure(self, params: Mapping[str, Any], *, first: str) -> None:
        """Set parameters together, after the one on which the others' choices depend."""
        self.param.update({name: value for name, value in params.items() if name == first})
        self.param.update({name: value for name, value in params.items() if name != first})

    def _offer(self, name: str, options: Iterable[Any] | Mapping[str, Any], default: Any = None) -> None:
        """Set a parameter's choices. Its value stays if it can, and is otherwise the default or the first."""
        parameter, value = self.param[name], getattr(self, name)
        named = dict(options) if isinstance(options, Mapping) else {str(each): each for each in options}
        values = list(named.values())
        if isinstance(parameter, param.ListSelector):
            value = [each for each in value if each in values] or list(default or [])
        elif value not in values or (value is None and default is not None):
            value = default if default in values else next(iter(values), None)
        with self._quietly():
            if parameter.get_range() != named:
                parameter.objects = named
            setattr(self, name, value)

    @param.depends("error", watch=True)
    def _show_error(self) -> None:
        self._message.param.update(object=markup.paragraph(self.error, "error"), visible=bool(self.error))


def explain(error: BaseException) -> str:
    """Return an error's message. One that is no fault of the input is also logged, with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("omicsbnp").error("A widget failed", exc_info=error)
    return f"{type(error).__name__}: {error}"


def load_extension() -> None:
    """Make the notebook ready to show components, unless `plots.extension` has."""
    if not (pn.extension._loaded and pn.config.inline):
        plots.extension()
