"""How to get a fit again, as Python and as the parameters of a report."""

from dataclasses import dataclass
from typing import Any

from omicsbnp.report import model_parameters
from omicsbnp.sampling.result import Result
from omicsbnp.widgets.fits import fit_name
from omicsbnp.widgets.script import call


@dataclass(frozen=True)
class Recipe:
    """A model and the options that give a fit's draws, even if it stopped early or its burn-in was moved.

    Attributes:
        fit: The fit.
        outcome: The options of `Selection.fit` that name the outcome and the covariates.
    """

    fit: Result
    outcome: dict[str, Any]

    def code(self, source: str) -> str:
        """Return the Python that fits the model to a variable."""
        preset, changes = self.fit.repeating_model().nearest_preset()
        model = call(
            f"ob.{type(self.fit.model).__name__}" + ".published" * (preset == "published"), **changes
        )
        return f"{fit_name(self.fit)} = {call(f'{model}.fit', source, **self.outcome, **self._run_options())}"

    def parameters(self) -> dict[str, Any]:
        """Return the model's entry of `ReportParameters`."""
        return model_parameters(self.fit.repeating_model()) | self._run_options()

    def _run_options(self) -> dict[str, int]:
        fit = self.fit
        chains = fit.schedules[fit.model.main_stage].chains
        kept = {"chains": chains, "warmup": fit.warmup(), "draws": fit.iterations() - fit.warmup()}
        usual = vars(fit.model.usual_schedule(fit.cohort))
        return {"seed": fit.seed} | {name: each for name, each in kept.items() if each != usual[name]}
