"""Survival by subtype, following the cut."""

from typing import Any

import pandas as pd
import param

from omicsbnp import clinical, plots
from omicsbnp.errors import InputError
from omicsbnp.outcomes import endpoints
from omicsbnp.plots.frames import notice
from omicsbnp.sampling.result import Result
from omicsbnp.widgets import markup, panes
from omicsbnp.widgets.component import Component, choice
from omicsbnp.widgets.cutter import SIDE_WIDTH, Cutter, cutter_of
from omicsbnp.widgets.script import call, literal

_MOST_VALUES = 20
_CAUTION = (
    "Choosing a cut by its p-value spoils that p-value. Settle the cut first, and then look at survival."
)


class SurvivalExplorer(Component):
    """Kaplan-Meier curves of the subtypes, for any endpoint and subgroup.

    Args:
        source: A `Cutter`, whose cut the curves follow, or a fit.
        **params: Any of the parameters.

    Attributes:
        endpoint: A name from `outcomes.endpoints`, such as "overall".
        subgroup: A clinical column, or None for all patients.
        value: Its value in the patients who are kept.
        bands: Whether confidence bands are drawn.
    """

    endpoint = choice("Endpoint")
    subgroup = choice("Subgroup")
    value = choice("Value")
    bands = param.Boolean(True, label="95% bands")

    def __init__(self, source: Cutter | Result | None = None, **params: Any) -> None:
        self.cutter, self._plot, self._notes = cutter_of(source), panes.LivePlot(), panes.text()
        super().__init__()
        self._take_fit()
        self.cutter.param.watch(self._take_fit, "fit", precedence=1)
        self.cutter.param.watch(self._refresh, ["platform", "cuts"], precedence=1)
        self._configure(params, first="subgroup")

    @property
    def survival(self) -> clinical.GroupSurvival | None:
        """The curves and the test; None while there is no fit or no endpoint."""
        if self._missing():
            return None
        labels = self.cutter.labels_of(self.cutter.platform)
        if self.subgroup is not None:
            labels = labels[self._clinical[self.subgroup].isin([self.value])]
        return clinical.survival_by_group(labels, self._clinical, **self._columns)

    @property
    def code(self) -> str:
        """The Python that gives `survival`, from the cutter's `labels`."""
        if self._missing():
            return ""
        chosen = f"[cohort.clinical[{literal(self.subgroup)}].isin({literal([self.value])})]"
        labels = "labels" if self.subgroup is None else f"labels{chosen}"
        return (
            f"survival = {call('ob.clinical.survival_by_group', labels, 'cohort.clinical', **self._columns)}"
        )

    @property
    def _clinical(self) -> pd.DataFrame:
        return pd.DataFrame() if self.cutter.fit is None else self.cutter.fit.cohort.clinical

    @property
    def _columns(self) -> dict[str, Any]:
        time, event = endpoints(self._clinical)[self.endpoint]
        return {} if time == "time" else {"time": time, "event": event}

    def _missing(self) -> str:
        if self.cutter.fit is None:
            return "Fit TWL or Bicluster, and its subtypes' survival will appear here."
        return "" if self.endpoint else "The clinical table has no survival times, so there are no curves."

    def _layout(self) -> list[Any]:
        self._value = panes.control(self.param.value, width=120)
        controls = [
            panes.control(self.param.endpoint, width=100),
            panes.control(self.param.subgroup, width=150),
        ]
        return [
            panes.toolbar(*controls, self._value, panes.control(self.param.bands, width=100)),
            self._plot.pane,
            self._notes,
        ]

    def _draw(self) -> None:
        self._value.visible = self.subgroup is not None
        try:
            result, unit = self.survival, self.cutter.fit.cohort.time_unit
        except InputError as error:  # such as a subgroup with no events
            self._plot.show(notice(str(error), width=SIDE_WIDTH - 40))
            self._notes.object = ""
            return
        assert result is not None
        self._plot.show(plots.survival(result, time_unit=unit, bands=self.bands, width=SIDE_WIDTH - 120))
        self._notes.object = markup.paragraph(_CAUTION, "caution") + markup.notes(
            result.notes, "Who was left out"
        )

    def _take_fit(self, *events: object) -> None:
        table, found = self._clinical, endpoints(self._clinical)
        outcomes = {column for pair in found.values() for column in pair}
        few = [
            name for name in table if name not in outcomes and 2 <= len(_values(table[name])) <= _MOST_VALUES
        ]
        self._offer("endpoint", list(found))
        self._offer("subgroup", {"all patients": None} | {name: name for name in few})
        self._redraw()

    @param.depends("endpoint", "subgroup", "value", "bands", watch=True)
    def _redraw(self) -> None:
        if not self._quiet:
            self._offer("value", [] if self.subgroup is None else _values(self._clinical[self.subgroup]))
            self._refresh()


def _values(column: pd.Series) -> list[Any]:
    return sorted(
        (each for each in set(column.dropna().tolist()) if isinstance(each, str | int | float)), key=str
    )
