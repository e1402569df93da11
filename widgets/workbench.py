"""All the components in one linked flow."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn
import param

from omicsbnp.bicluster import Bicluster
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError
from omicsbnp.outcomes import endpoints
from omicsbnp.report import ReportParameters
from omicsbnp.selection import Selection
from omicsbnp.twl import TWL
from omicsbnp.widgets import markup, panes
from omicsbnp.widgets.biclusters import BiclusterExplorer
from omicsbnp.widgets.component import Component
from omicsbnp.widgets.correspondence import CorrespondenceExplorer
from omicsbnp.widgets.cutter import Cutter
from omicsbnp.widgets.loader import Loader
from omicsbnp.widgets.monitor import Monitor
from omicsbnp.widgets.selection import SelectionExplorer
from omicsbnp.widgets.survival import SurvivalExplorer

_MODELS = {"TWL": TWL, "Bicluster": Bicluster, "Selection": Selection}
_PAGES = ["Data", "Fit", "Subtypes", "Correspondence", "Biclusters", "Biomarkers", "Show the code"]
_OTHER_DATA = "The fits belong to the data as they were before this change."


class Workbench(Component):
    """Load, fit, cut and explore, and take away the script or the report parameters that repeat it.

    Args:
        source: A folder or a file to read at once.

    Attributes:
        page: The page that is shown.
        model: The model of the "Fit" page.
        clustering: The model of the "Subtypes" page.
        cohort: The prepared cohort that the models fit. It follows the loader until a model has been run.
        loader: The `Loader`.
        monitors: A `Monitor` for each of "TWL", "Bicluster" and "Selection".
        cutters: A `Cutter` for each of the first two.
        survival: A `SurvivalExplorer` for each cutter.
        correspondence: The `CorrespondenceExplorer`.
        biclusters: The `BiclusterExplorer`.
        selection: The `SelectionExplorer`.
    """

    page: Any = param.Selector(objects=_PAGES)
    model: Any = param.Selector(objects=list(_MODELS))
    clustering: Any = param.Selector(objects=["TWL", "Bicluster"])
    cohort = param.ClassSelector(class_=Cohort)

    def __init__(self, source: str | Path | None = None) -> None:
        self.loader = Loader(source)
        self.monitors = {name: Monitor(model=kind()) for name, kind in _MODELS.items()}
        self.cutters = {name: Cutter() for name in self.param.clustering.objects}
        self.survival = {name: SurvivalExplorer(cutter) for name, cutter in self.cutters.items()}
        self.correspondence = CorrespondenceExplorer(self.cutters["TWL"])
        self.biclusters = BiclusterExplorer(self.cutters["Bicluster"])
        self.selection = SelectionExplorer()
        self._script, self._content = panes.text(), pn.Column(**panes.WIDE)
        self._shown: list[Component] = []
        super().__init__()
        self.use_loaded_data()
        self.loader.param.watch(self._follow_loader, "cohort")
        for name, monitor in self.monitors.items():
            monitor.param.watch(partial(self._pass_on, name), "fit")

    @property
    def cutter(self) -> Cutter:
        """The cutter of the "Subtypes" page."""
        return self.cutters[self.clustering]

    @property
    def labels(self) -> pd.Series | None:
        """The subtypes on that page."""
        return self.cutter.labels

    @property
    def code(self) -> str:
        """The script that reproduces the present state."""
        if self.cohort is None:
            return "# Load a cohort first.\n"
        other_cuts = [
            f"    {name!r}: {cutter.labels_code(name)},"
            for cutter in self.cutters.values()
            for name in cutter.param.platform.objects
        ]
        blocks = [
            "import omicsbnp as ob",
            self._data_code,
            "\n".join(filter(None, (monitor.code for monitor in self.monitors.values()))),
            f"{self.cutter.code}\n{self.survival[self.clustering].code}",
            "\n".join(["all_labels = {", *other_cuts, "}"]) if len(other_cuts) > 1 else "",
            self.correspondence.code,
            self.biclusters.code,
            self.selection.code,
        ]
        return "\n\n".join(block.strip() for block in blocks if block.strip()) + "\n"

    @property
    def parameters(self) -> ReportParameters:
        """The same choices as the parameters of a report; `parameters.save(path)` writes them."""
        if self.cohort is None:
            raise InputError("There is no cohort to report on. Load one first.")
        values = dict(self._data_parameters)
        for name, monitor in self.monitors.items():
            if (recipe := monitor.recipe) is not None:
                values[name.lower()] = recipe.parameters()
                values["covariates"] = recipe.outcome.get("covariates", ())
        fitted = [name.lower() for name in self.cutters if name.lower() in values]
        endpoint = self.survival[self.clustering].endpoint
        if (selection := self.monitors["Selection"].fit) is not None:
            columns = tuple(selection.inputs["outcome_columns"])
            endpoint = next(name for name, pair in endpoints(self.cohort.clinical).items() if pair == columns)
        return ReportParameters(
            template=fitted[0] if len(fitted) == 1 else "full",
            cuts={name: cut for cutter in self.cutters.values() for name, cut in cutter.cuts.items()},
            endpoint=endpoint,
            fdr=self.selection.rate,
            **values,
        )

    def use_loaded_data(self) -> None:
        """Give the loader's present cohort to the models, which discards their fits."""
        self.cohort = self.loader.cohort
        if self.cohort is not None:
            self._data_code, self._data_parameters = self.loader.code, self.loader.parameters
        for name in self.cutters:
            self.monitors[name].source = self.cohort
        self._refresh()

    def _layout(self) -> list[Any]:
        buttons = pn.widgets.RadioButtonGroup
        self._model = panes.control(self.param.model, buttons, width=270)
        self._clustering = panes.control(self.param.clustering, buttons, width=180)
        keep = panes.button("Use the new data, and discard the fits", self.use_loaded_data)
        self._outdated = pn.Row(panes.text(markup.paragraph(_OTHER_DATA, "caution")), keep, **panes.WIDE)
        self._downloads = panes.toolbar(
            panes.download("Download the script", "analysis.py", lambda: io.StringIO(self.code)),
            panes.download(
                "Save as report parameters", "parameters.yaml", lambda: io.StringIO(self.parameters.to_yaml())
            ),
            panes.text(
                markup.paragraph("Then: omicsbnp report --parameters parameters.yaml --out report"),
                width=460,
                height=24,
            ),
        )
        header = panes.row(
            panes.text("<h1>omicsbnp</h1>", width=110),
            panes.control(self.param.page, buttons, width=720),
            self._model,
            self._clustering,
            align="center",
            style="border-bottom: 1px solid #e9ecef; padding: 4px 0",
        )
        return [header, self._outdated, self._content]

    def _draw(self) -> None:
        self._model.visible, self._clustering.visible = self.page == "Fit", self.page == "Subtypes"
        self._outdated.visible = self.loader.cohort is not None and self.loader.cohort is not self.cohort
        pages: dict[str, list[Component]] = {
            "Data": [self.loader],
            "Fit": [self.monitors[self.model]],
            "Subtypes": [self.cutter, self.survival[self.clustering]],
            "Correspondence": [self.correspondence],
            "Biclusters": [self.biclusters],
            "Biomarkers": [self.selection],
        }
        shown = pages.get(self.page, [])
        if not shown:
            self._script.object = markup.preformatted(self.code)
            self._downloads.visible = self.cohort is not None
        if shown == self._shown and self._content.objects:
            return
        for component in self._shown:
            component.suspend()
        self._shown = shown
        with self._busy():
            views: list[Any] = [component.__panel__() for component in shown]
        if self.page == "Subtypes":
            self.cutter.beside.objects = [views.pop()]
        self._content.objects = views or [self._downloads, self._script]

    def _follow_loader(self, event: object) -> None:
        if any(monitor.run is not None or monitor.fit is not None for monitor in self.monitors.values()):
            self._refresh()
        else:
            self.use_loaded_data()

    def _pass_on(self, name: str, event: param.parameterized.Event) -> None:
        fit = event.new
        if name == "Selection":
            self.selection.fit = fit
        else:
            self.cutters[name].fit = fit
            if fit is None:
                self.cutters[name].cuts = {}
            else:
                self.clustering = name
        if name == "Bicluster":
            self.monitors["Selection"].source = fit if fit is not None and fit.is_complete() else None
        self._refresh()

    @param.depends("page", "model", "clustering", watch=True)
    def _redraw(self) -> None:
        self._refresh()
