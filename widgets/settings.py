"""A model's settings and its run's options, as a form."""

from dataclasses import fields
from typing import Any

import param

from omicsbnp.cohort import Cohort
from omicsbnp.errors import check_choice
from omicsbnp.outcomes import endpoints
from omicsbnp.sampling.model import ClusteringModel, Model
from omicsbnp.widgets import panes
from omicsbnp.widgets.script import literal, typed_options

_OWN_CONTROLS = ("resolution", "n_clusters", "sample_concentration")
_RUN_OPTIONS = ("chains", "warmup", "draws", "seed")


class Settings(param.Parameterized):
    """What Start will run. The model's settings that have no control of their own go in `more`."""

    preset: Any = param.Selector(label="Preset", objects=["default", "published"])
    resolution = param.Number(1.0, step=0.25, label="Resolution")
    n_clusters = param.Integer(None, allow_None=True, label="Clusters")
    sample_concentration = param.Number(None, allow_None=True, step=0.1, label="Independence")
    endpoint: Any = param.Selector(label="Endpoint", objects=[], allow_None=True)
    covariates = param.ListSelector(default=[], label="Covariates", objects=[])
    chains = param.Integer(4, label="Chains")
    warmup = param.Integer(0, step=100, label="Burn-in")
    draws = param.Integer(1, step=100, label="Draws")
    seed = param.Integer(1, label="Seed")
    more = param.String(label="Other settings")

    def __init__(self, model: Model, **run_options: int) -> None:
        self._kind: Any = type(model)
        self._usual_schedule = model.usual_schedule
        self._own = [name for name in _OWN_CONTROLS if hasattr(model, name)]
        for name in run_options:
            check_choice("Each run option", name, _RUN_OPTIONS)
        preset, changes = model.nearest_preset()
        more = ", ".join(
            f"{name}={literal(value)}" for name, value in changes.items() if name not in self._own
        )
        own = {name: getattr(model, name) for name in self._own}
        self._suggested = {k: v for k, v in vars(model.default_schedule).items() if k not in run_options}
        super().__init__(preset=preset, more=more, **own, **self._suggested, **run_options)

    @param.depends("preset", watch=True)
    def _show_preset(self) -> None:
        model = self._kind.published() if self.preset == "published" else self._kind()
        self.param.update({name: getattr(model, name) for name in self._own})

    @property
    def clusters(self) -> bool:
        """Whether the model clusters patients, rather than predicting an outcome."""
        return issubclass(self._kind, ClusteringModel)

    def model(self) -> Any:
        """Return the model with these settings."""
        typed = typed_options(self.more)
        for name in typed:
            check_choice("Each setting", name, [each.name for each in fields(self._kind)])
        make = self._kind.published if self.preset == "published" else self._kind
        return make(**{name: getattr(self, name) for name in self._own} | typed)

    def run_options(self) -> dict[str, int]:
        """Return the chains, their lengths and the seed."""
        return {name: getattr(self, name) for name in _RUN_OPTIONS}

    def outcome_options(self, cohort: Cohort) -> dict[str, Any]:
        """Return the options of `Selection.start` that name the outcome and covariates, if not its defaults."""
        if self.clusters:
            return {}
        pair = endpoints(cohort.clinical).get(self.endpoint, ("time", "event"))
        options: dict[str, Any] = {} if pair == ("time", "event") else {"time": pair[0], "event": pair[1]}
        return options | ({"covariates": list(self.covariates)} if self.covariates else {})

    def suit(self, cohort: Cohort) -> None:
        """Offer this cohort's endpoints and covariates, and its usual schedule where the user chose none."""
        untouched = [name for name, value in self._suggested.items() if getattr(self, name) == value]
        self._suggested = {name: getattr(self._usual_schedule(cohort), name) for name in untouched}
        self.param.update(self._suggested)
        found = endpoints(cohort.clinical)
        columns = [name for name in cohort.clinical if not any(name in pair for pair in found.values())]
        self.param.endpoint.objects, self.param.covariates.objects = list(found), columns
        self.endpoint = self.endpoint if self.endpoint in found else next(iter(found), None)
        self.covariates = [name for name in self.covariates if name in columns]

    def controls(self) -> list[Any]:
        """Return the form's widgets."""
        hints: dict[str, Any] = {
            "n_clusters": {"placeholder": "learn"},
            "sample_concentration": {"placeholder": "auto"},
        }
        own = [panes.control(self.param[name], width=90, **hints.get(name, {})) for name in self._own]
        if not self.clusters:
            own += [
                panes.control(self.param.endpoint, width=100),
                panes.checklist(self.param.covariates, width=160),
            ]
        return [
            panes.control(self.param.preset, width=100),
            *own,
            *(panes.control(self.param[name], width=80) for name in _RUN_OPTIONS),
            panes.control(self.param.more, width=170, placeholder="name=value, …"),
        ]
