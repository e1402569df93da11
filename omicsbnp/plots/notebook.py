"""Plots and widgets in a notebook that may have no network."""

from typing import Any

import holoviews as hv
import panel as pn


def extension() -> None:
    """Make a notebook ready to show plots and widgets, with nothing loaded from the network."""
    pn.config.inline = True  # type: ignore[misc]
    hv.extension("bokeh", inline=True, logo=False)
    for kind in (hv.Overlay, hv.Layout):
        hv.Store.set_display_hook("html+js", kind, _shown_by_panel)


def _shown_by_panel(plot: Any) -> Any:
    """HoloViews' own display links to stylesheets online, whatever `inline` says. Panel's holds them."""
    return pn.pane.HoloViews(plot, linked_axes=False).layout._repr_mimebundle_()
