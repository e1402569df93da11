"""From files to a prepared cohort."""

import inspect
import math
import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import panel as pn
import param

from omicsbnp import data_loaders, plots, simulate
from omicsbnp.cohort import Cohort
from omicsbnp.data_loaders.samples import DUPLICATE_POLICIES, SAMPLE_TYPES
from omicsbnp.data_loaders.survival_names import DAYS_IN
from omicsbnp.errors import InputError, check_choice
from omicsbnp.preprocessing import TRANSFORMS, prepare
from omicsbnp.preprocessing.pipeline import all_moments
from omicsbnp.widgets import forms, markup, panes
from omicsbnp.widgets.component import Component, choice, choices, load_extension
from omicsbnp.widgets.detection import cohort_html, files_html, folder_entries
from omicsbnp.widgets.script import call, literal, typed_options

_START = "Load a folder with a table for each platform and a clinical table, or try the demo cohort."
_DETECT = {"detect": None}
_COUNTS = {
    **{f"{count:,}": count for count in (50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000)},
    "all": None,
}
_READING = ("time", "event", "time_unit", "sample_type", "duplicates")
_SURVEYED = {"platforms", "orientation", "measure", "decimal", "sheet"}
_FILTERS = (
    "transform",
    "max_missing",
    "min_mean",
    "min_sd",
    "max_features",
    "max_correlation",
    "random_features",
)


class Loader(Component):
    """Pick or upload files, correct what was detected, and filter the features.

    `orientation`, `transform` and the filters belong to the chosen `platform`.

    Args:
        source: A folder or a file to read at once.

    Attributes:
        raw: The cohort as it was read.
        cohort: The prepared cohort, or None while there is none.
    """

    raw: Any = param.ClassSelector(class_=Cohort)
    cohort: Any = param.ClassSelector(class_=Cohort)
    has_files = param.Boolean()
    has_data = param.Boolean()

    path = param.String(label="Folder or file")
    browse = choice("Browse")

    platforms = choices("Platforms to read")
    time = choice("Survival time")
    event = choice("Survival event")
    time_unit: Any = param.Selector(label="Time unit", objects=_DETECT | {unit: unit for unit in DAYS_IN})
    sample_type: Any = param.Selector(label="TCGA tissue", objects=list(SAMPLE_TYPES))
    duplicates: Any = param.Selector(label="Duplicate ids", objects=list(DUPLICATE_POLICIES))
    more = param.String(label="Other options of read_cohort")

    platform = choice("Platform")
    orientation: Any = param.Selector(
        label="Orientation",
        objects=_DETECT | {name.replace("_", " "): name for name in data_loaders.ORIENTATIONS},
    )
    transform: Any = param.Selector(
        label="Scale", objects={"detect": "auto"} | {v: k for k, v in TRANSFORMS.items()}
    )
    complete_cases = param.Boolean(label="Only samples with every platform")
    max_features: Any = param.Selector(label="Most variable", objects=_COUNTS, default=2000)
    random_features: Any = param.Selector(label="Random draw", objects=_COUNTS, default=None)
    max_missing = param.Number(0.25, bounds=(0, 1), step=0.01, label="Most missing")
    min_mean = param.Number(0, softbounds=(0, 1), step=0.01, label="Least mean")
    min_sd = param.Number(0, softbounds=(0, 1), step=0.01, label="Least SD")
    max_correlation = param.Number(1, bounds=(0.5, 1), step=0.01, label="Most correlation")

    def __init__(self, source: str | Path | None = None) -> None:
        self._source: str | None = None
        self._files: list[data_loaders.DataFile] = []
        self._by_platform: dict[str, dict[str, Any]] = {}
        self._summary, self._notes = panes.text(width=540), panes.text()
        self._start = panes.text()
        self._coverage, self._features = panes.LivePlot(), panes.LivePlot()
        super().__init__(path=str(source or Path.cwd()))
        self._list_folder()
        self._offer_from_files()
        if source is not None:
            self.load()

    def load(self, source: str | Path | None = None) -> None:
        """Read a folder or a file, by default `path`, with nothing corrected yet."""
        self.path = str(source or self.path).strip().strip("\"'")
        self._begin(str(Path(self.path).expanduser().absolute()))

    def load_demo(self) -> None:
        """Take the simulated demo cohort."""
        self._begin(None)

    def upload(self, files: Mapping[str, bytes]) -> None:
        """Save files in a new folder in the working directory, where the code can find them again, and read it."""
        with self._reporting():
            folder = Path(tempfile.mkdtemp(prefix="uploads-", dir=Path.cwd()))
            for name, content in files.items():
                (folder / Path(name).name).write_bytes(content)
            self.load(folder)

    @property
    def parameters(self) -> dict[str, Any]:
        """The `data`, `read`, `complete_cases` and `prepare` parameters of a report on this cohort."""
        filters = {name: self._by_platform[name] for name in _FILTERS if self._by_platform.get(name)}
        read = self.raw.platforms if self.raw is not None else {}
        filters = {name: {key: each[key] for key in each if key in read} for name, each in filters.items()}
        return {
            "data": self._source,
            "read": {} if self._source is None else self._read_options(),
            "complete_cases": self.complete_cases,
            "prepare": {name: each for name, each in filters.items() if each},
        }

    @property
    def code(self) -> str:
        """The Python that gives `raw` and `cohort`."""
        chosen = self.parameters
        read = "ob.simulate.demo_cohort()"
        if self._source is not None:
            read = call("ob.data_loaders.read_cohort", literal(self._source), **chosen["read"])
        samples = "raw.complete_cases()" if self.complete_cases else "raw"
        return f"raw = {read}\ncohort = {call('ob.prepare', samples, **chosen['prepare'])}"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        load_extension()
        self._on_screen = True
        self._refresh()
        display(
            forms.notebook_form(self, self._sections), pn.Column(self._message, *self._preview, **panes.WIDE)
        )

    @cached_property
    def _sections(self) -> list[forms.Section]:
        actions = {"Load": self.load, "Use the demo cohort": self.load_demo}
        filters = ["max_features", "min_sd", "min_mean", "max_missing", "max_correlation", "random_features"]
        return [
            forms.Section("", ["path", "browse"], actions, self.upload),
            forms.Section("Reading", ["platforms", *_READING, "more"], shown_if="has_files"),
            forms.Section(
                "Each platform",
                ["platform", "orientation", "transform", "complete_cases"],
                shown_if="has_data",
            ),
            forms.Section("", filters, shown_if="has_data"),
        ]

    @cached_property
    def _preview(self) -> list[Any]:
        return [self._features.pane, self._start, panes.row(self._summary, self._coverage.pane), self._notes]

    def _layout(self) -> list[Any]:
        return [*forms.panel_form(self, self._sections), *self._preview]

    def _draw(self) -> None:
        summary = "" if self._source is None else files_html(self._files)
        self._features.pane.visible = self.cohort is not None and self.platform in self.cohort.platforms
        self._coverage.pane.visible = self.cohort is not None
        if self.cohort is not None:
            summary += cohort_html(self.raw, self.cohort)
            self._coverage.show(plots.coverage(self.cohort))
        if self._features.pane.visible:
            self._features.show(plots.kept_features(self.raw, self.cohort, self.platform))
        self._summary.object, self._start.visible = summary, not (self.has_data or self.has_files)
        self._start.object = markup.paragraph(_START, "empty")
        self._notes.object = markup.notes(
            self.cohort.notes if self.cohort else [], "Every decision that was made"
        )

    def _begin(self, source: str | None) -> None:
        self._source, self._files, self._by_platform = source, [], {}
        with self._quietly():
            self.param.update({name: self.param[name].default for name in (*_READING, "more", "platforms")})
        self._read()

    def _read_options(self) -> dict[str, Any]:
        options = {
            name: getattr(self, name) for name in _READING if getattr(self, name) != self.param[name].default
        }
        if self.platforms and set(self.platforms) != set(self.param.platforms.objects):
            options["platforms"] = list(self.platforms)
        if self._by_platform.get("orientation"):
            options["orientation"] = dict(self._by_platform["orientation"])
        typed = typed_options(self.more)
        for name in typed:
            check_choice(
                "Each option", name, list(inspect.signature(data_loaders.read_cohort).parameters)[1:]
            )
        return options | typed

    @param.depends("platforms", *_READING, "more", watch=True)
    def _read(self) -> None:
        if self._quiet:
            return
        raw = None
        self._start.param.update(object=markup.paragraph("Reading…", "empty"), visible=True)
        with self._reporting(), self._busy():
            raw = simulate.demo_cohort() if self._source is None else self._read_files(self._source)
        self.raw = raw
        self._offer("platform", list(raw.platforms if raw else self.param.platforms.objects))
        self.param.update(has_files=self._source is not None, has_data=self.platform is not None)
        self._prepare()

    def _read_files(self, source: str) -> Cohort:
        options = self._read_options()
        try:
            self._files = data_loaders.survey_files(
                source, **{k: options[k] for k in options.keys() & _SURVEYED}
            )
        except InputError:  # The files are listed all the same, so that a faulty one can be left out.
            self._files = data_loaders.list_files(source, sheet=options.get("sheet"))
            raise
        finally:
            self._offer_from_files()
        return data_loaders.read_cohort(source, **options)

    def _offer_from_files(self) -> None:
        names = [file.name for file in self._files if file.role == "platform"]
        names = list(dict.fromkeys([*(self.param.platforms.objects if self.platforms else []), *names]))
        self._offer("platforms", names, names)
        columns = {column: column for file in self._files for column in file.columns}
        for name in ("time", "event"):
            self._offer(name, _DETECT | columns)

    @param.depends("complete_cases", watch=True)
    def _prepare(self) -> None:
        cohort = None
        if self.raw is not None:
            with self._reporting(), self._busy():
                samples = self.raw.complete_cases() if self.complete_cases else self.raw
                cohort = prepare(samples, **self.parameters["prepare"])
        self.cohort = cohort
        self._show_platform()

    @param.depends("platform", watch=True)
    def _show_platform(self) -> None:
        if self._quiet:
            return
        with self._quietly():
            if self.cohort is not None and self.platform in self.cohort.platforms:
                moments = all_moments(self.raw, self.cohort, self.platform)
                lowest = {"mean": math.floor(100 * moments["mean"].min()) / 100, "sd": 0}
                for name, low in lowest.items():
                    self.param[f"min_{name}"].softbounds = (
                        low,
                        math.ceil(100 * moments[name].max()) / 100 + 0.01,
                    )
            for name in ("orientation", *_FILTERS):
                setattr(self, name, self._by_platform.get(name, {}).get(self.platform, self._neutral(name)))
        self._refresh()

    def _neutral(self, name: str) -> Any:
        """Return the value of a control at which the library's default applies."""
        return self.param.min_mean.softbounds[0] if name == "min_mean" else self.param[name].default

    @param.depends("orientation", *_FILTERS, watch=True)
    def _keep_platform_options(self) -> None:
        if self._quiet or self.platform is None:
            return
        before = dict(self._by_platform.get("orientation", {}))
        for name in ("orientation", *_FILTERS):
            chosen, value = self._by_platform.setdefault(name, {}), getattr(self, name)
            chosen.pop(self.platform, None)
            if value != self._neutral(name):
                chosen[self.platform] = round(value, 6) if isinstance(value, float) else value
        (self._prepare if before == self._by_platform["orientation"] else self._read)()

    @param.depends("path", watch=True)
    def _list_folder(self) -> None:
        with self._quietly():
            self.browse = None
        self._offer("browse", {"choose…": None} | folder_entries(Path(self.path).expanduser().absolute()))

    @param.depends("browse", watch=True)
    def _enter(self) -> None:
        if self.browse is not None:
            self.path = self.browse
