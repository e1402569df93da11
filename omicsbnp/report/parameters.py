"""Everything that decides a report, checked before any work is done."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

import omicsbnp
from omicsbnp.errors import InputError, check_between, check_choice, check_count, name_some
from omicsbnp.report import yaml_text

MODELS = {"twl": "TWL", "bicluster": "Bicluster", "selection": "Selection"}
TEMPLATES = {"full": tuple(MODELS), "twl": ("twl",), "bicluster": ("bicluster", "selection")}
RUN_OPTIONS = ("seed", "chains", "warmup", "draws")
DATA_PARAMETERS = ("data", "read", "keep_samples", "complete_cases", "prepare")
_PRESETS = ("default", "published")
_PATHS = ("data", "fits", "checkpoint")
_MAPPINGS = ("read", "keep_samples", "prepare", *MODELS, "cuts")

FilePath = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class ReportParameters:
    """The data, settings and cuts of a report. A YAML file or a papermill run names them alike.

    Example:
        >>> parameters = ReportParameters(data="study", twl={"resolution": 1.5}, cuts={"expression": {"k": 3}})
        >>> parameters.save("parameters.yaml")

    Attributes:
        template: "full" for all models, "twl", or "bicluster" with survival selection.
        title: The report's heading; by default it names the data.
        data: A folder, a file, a list of files, or a dict from names to files. None is the demo cohort.
        read: Options of `read_cohort`.
        keep_samples: Conditions on clinical columns, as for `keep_samples`.
        complete_cases: Whether to keep only the samples that every platform measured.
        prepare: Options of `prepare`.
        twl: Settings of `TWL`. `preset` is "default" or "published", and `seed`, `chains`, `warmup` and
            `draws` here take precedence over those below.
        bicluster: Likewise for `Bicluster`.
        selection: Likewise for `Selection`.
        seed: Decides every draw; 1 by default.
        chains: Chains per model; None leaves each model its default, as for the next two.
        warmup: Iterations that each chain discards.
        draws: Iterations that each chain keeps.
        cuts: Options of `labels` by clustering: a platform's name for TWL, "patients" for the bicluster model.
        endpoint: Which survival endpoint, such as "pfi" for the columns `pfi_time` and `pfi_event`. By
            default the first, which is overall survival where there is one.
        covariates: Clinical columns that stay in every survival model.
        fdr: The Bayesian false discovery rate at which biomarkers are selected.
        fits: A saved fit, a folder of them, or an earlier report's folder, to use instead of sampling.
        checkpoint: A folder in which the runs are saved as they go, and from which they resume.
        scheduler: The address of a Dask scheduler on which to run the chains.
    """

    template: str = "full"
    title: str | None = None
    data: FilePath | Sequence[FilePath] | Mapping[str, FilePath | Sequence[FilePath]] | None = None
    read: Mapping[str, Any] = field(default_factory=dict)
    keep_samples: Mapping[str, Any] = field(default_factory=dict)
    complete_cases: bool = False
    prepare: Mapping[str, Any] = field(default_factory=dict)
    twl: Mapping[str, Any] = field(default_factory=dict)
    bicluster: Mapping[str, Any] = field(default_factory=dict)
    selection: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    chains: int | None = None
    warmup: int | None = None
    draws: int | None = None
    cuts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    endpoint: str | None = None
    covariates: Sequence[str] = ()
    fdr: float = 0.2
    fits: FilePath | None = None
    checkpoint: FilePath | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, _tidied(name, value))
        check_choice("template", self.template, TEMPLATES)
        check_choice("complete_cases", self.complete_cases, (False, True))
        check_between("fdr", self.fdr, 0, 1)
        _check_run_options("", vars(self))
        self._check_data_options()
        for name in MODELS:
            if settings := getattr(self, name):
                self.model(name)
                _check_run_options(f"{name}.", settings)
        self._check_cuts()

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Return the parameters with these values, and refuse a name that is not a parameter."""
        _check_names("parameter", values, [each.name for each in fields(cls)])
        return cls(**values)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read a YAML file. Relative paths in it start from the file's folder."""
        file = Path(path).expanduser()
        try:
            return cls.from_dict(yaml_text.read_mapping(file)).anchored(file.parent)
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """Return every parameter as plain text, numbers, lists and dicts."""
        return {name: _plain(name, value) for name, value in vars(self).items()}

    def given(self) -> dict[str, Any]:
        """Return the template, and the parameters that differ from their defaults."""
        defaults = ReportParameters().to_dict()
        given = {name: value for name, value in self.to_dict().items() if value != defaults[name]}
        return {"template": self.template} | given

    def to_yaml(self) -> str:
        """Return what is `given` as YAML."""
        return yaml_text.dump(self.given())

    def save(self, path: FilePath) -> None:
        """Write a YAML file for `load` and `omicsbnp report --parameters`. Paths are written in full."""
        Path(path).expanduser().write_text(self.anchored(Path.cwd()).to_yaml(), encoding="utf-8")

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy with changes. A dotted name, such as "twl.resolution", changes one entry.

        A change of `seed`, `chains`, `warmup` or `draws` also replaces each model's own.
        """
        values = self.to_dict()
        for option in set(RUN_OPTIONS) & set(changes):
            for model in MODELS:
                values[model].pop(option, None)
        for name, value in changes.items():
            *parents, key = name.split(".")
            place = values
            for parent in parents:
                if not isinstance(place := place.setdefault(parent, {}), dict):
                    raise InputError(f"{name!r} cannot be set, as {parent!r} has no entries.")
            place[key] = _plain(name, value)
        return self.from_dict(values)

    def anchored(self, folder: FilePath) -> Self:
        """Return a copy whose relative paths start from this folder."""

        def full(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: full(each) for name, each in value.items()}
            if isinstance(value, list):
                return [full(each) for each in value]
            return None if value is None else os.path.abspath(Path(folder, Path(value).expanduser()))

        return replace(self, **{name: full(getattr(self, name)) for name in _PATHS})

    def model(self, name: str) -> Any:
        """Return the model "twl", "bicluster" or "selection", with its preset and settings."""
        kind = getattr(omicsbnp, MODELS[name])
        given = getattr(self, name)
        known = [each.name for each in fields(kind)]
        _check_names(f"{name} setting", given, ["preset", *known, *RUN_OPTIONS])
        check_choice(f"{name}.preset", preset := given.get("preset", "default"), _PRESETS)
        settings = {key: value for key, value in given.items() if key in known}
        try:
            return kind.published(**settings) if preset == "published" else kind(**settings)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def run_options(self, name: str) -> dict[str, int]:
        """Return those of `seed`, `chains`, `warmup` and `draws` that are given for a model."""
        given = [*vars(self).items(), *getattr(self, name).items()]
        return {key: value for key, value in given if key in RUN_OPTIONS and value is not None}

    def _check_data_options(self) -> None:
        if self.read:
            _check_names("read option", self.read, keywords(omicsbnp.data_loaders.read_cohort))
            if self.data is None:
                raise InputError("The read options need files to read. Name them in data.")
        if self.prepare:
            _check_names("prepare option", self.prepare, keywords(omicsbnp.prepare))

    def _check_cuts(self) -> None:
        for name, cut in self.cuts.items():
            if not isinstance(cut, dict):
                raise InputError(
                    f"cuts needs options for each clustering, as in {{expression: {{k: 3}}}}, not {name}: {cut!r}."
                )
            try:
                omicsbnp.partitions.cuts.check_cut(cut)  # type: ignore[arg-type]
            except InputError as error:
                raise InputError(f"cuts.{name}: {error}") from None


def model_parameters(model: Any) -> dict[str, Any]:
    """Return the entry of `ReportParameters` that gives this model: its nearest preset, and what differs."""
    preset, changes = model.nearest_preset()
    return {"preset": preset, **changes}


def _tidied(name: str, value: Any) -> Any:
    """Return a value as plain data of the parameter's type."""
    value = _plain(name, value)
    if name in _MAPPINGS:
        if not isinstance(value, dict | None):
            raise InputError(f"{name} must hold names with values, as in {{name: value}}, not {value!r}.")
        return {str(key): entry for key, entry in (value or {}).items()}
    if name == "covariates":
        return tuple(map(str, value if isinstance(value, list) else [] if value is None else [value]))
    if value is None:
        return None
    if name in _PATHS:
        nested = name == "data" and isinstance(value, dict)
        listed = [
            each if isinstance(each, list) and name == "data" else [each]
            for each in (value.values() if nested else [value])
        ]
        if not all(isinstance(path, str) and path for paths in listed for path in paths):
            raise InputError(f"{name} must be a path, not {value!r}. Put a name of digits in quotes.")
    return str(value) if name in ("title", "endpoint", "scheduler") else value


def _plain(name: str, value: Any) -> Any:
    """Return a copy that YAML and papermill can hold."""

    def simplified(item: Any) -> Any:
        if isinstance(item, os.PathLike):
            return os.fspath(item)
        if isinstance(item, Mapping):
            return dict(item)
        if isinstance(item, set | frozenset):
            return sorted(item)
        if hasattr(item, "tolist"):
            return item.tolist()
        raise TypeError(f"a {type(item).__name__} cannot be saved in a parameters file")

    try:
        return json.loads(json.dumps(value, default=simplified))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}. Give text, numbers and paths.") from None


def _check_names(noun: str, given: Iterable[object], known: Collection[str]) -> None:
    if unknown := [str(name) for name in given if name not in known]:
        close = [match for name in unknown for match in get_close_matches(name.lower(), known, 1)]
        hint = f"Did you mean {name_some(close)}?" if close else f"Choose from {name_some(known, 30)}."
        raise InputError(f"There is no {noun} {name_some(unknown)}. {hint}")


def _check_run_options(prefix: str, values: Mapping[str, Any]) -> None:
    for name, minimum in zip(RUN_OPTIONS, (0, 1, 0, 1), strict=True):
        if values.get(name) is not None:
            check_count(prefix + name, values[name], minimum)


def keywords(function: Any) -> list[str]:
    """Return the names of a function's options, which follow its first argument."""
    return list(inspect.signature(function).parameters)[1:]
