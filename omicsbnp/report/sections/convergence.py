"""Whether the samplers converged."""

import pandas as pd

from omicsbnp import plots
from omicsbnp.bicluster import BiclusterResult
from omicsbnp.report.analysis import Analysis
from omicsbnp.report.section import Section
from omicsbnp.report.wording import listed, percent, sentence
from omicsbnp.sampling.chains import Schedule
from omicsbnp.sampling.diagnostics import R_HAT_LIMIT, unmixed
from omicsbnp.sampling.result import Result
from omicsbnp.twl import TWLResult

_QUESTION = "Did the run converge?"
_NAMES = {"twl": "TWL model", "bicluster": "bicluster model", "selection": "biomarker selection"}
_TRACES, _QUANTITIES = 4, 10
_FORMATS = {"R-hat": "{:.3f}".format, "Effective draws": "{:,.0f}".format}


def diagnostics(analysis: Analysis) -> Section:
    """R-hat, effective sample sizes, traces and the agreement between chains, for each fit."""
    section = Section("Diagnostics")
    fits = {name: analysis.fits[name] for name in _NAMES if name in analysis.fits}
    if not fits:
        section.text("No model was fitted.")
        return section
    _conclude(section, fits)
    section.text(
        "Each model is explored by random searches, called chains, from different starting points. If they "
        "end up giving the same answers, the run has converged. R-hat compares them: 1 is ideal, and above "
        f"{R_HAT_LIMIT} they disagree. Effective draws count the independent information in a run; a few "
        "hundred are ample."
    )
    overview = pd.DataFrame({sentence(_NAMES[name]): _overview(fit) for name, fit in fits.items()}).T
    caption = "The runs, with the worst R-hat and effective draws of each."
    section.table(overview.infer_objects().rename_axis("Model"), caption, name="runs", formats=_FORMATS)
    for name, fit in sorted(fits.items(), key=lambda item: item[1].converged):
        if not fit.converged:
            section.heading(f"The {_NAMES[name]}")
        _details(section.folded(f"Details of the {_NAMES[name]}") if fit.converged else section, name, fit)
    if "bicluster" in fits and fits["bicluster"].schedules["probes"].chains > 1:
        section.text(
            "The bicluster model's verdict is about its subtypes. Probes can usually be clustered in many "
            "nearly equal ways, so read the probe clusters as one good arrangement. The two most different "
            f"chains agree on them to {_shares(fits['bicluster'].probe_chain_agreement())}."
        )
    return section


def _schedule(fit: Result) -> Schedule:
    return fit.schedules[fit.model.main_stage]


def _shares(shares: pd.Series) -> str:
    if len(shares) == 1:
        return percent(shares.iloc[0])
    return listed(f"{percent(share)} for {name}" for name, share in shares.items())


def _overview(fit: Result) -> dict[str, object]:
    return {
        "Chains": _schedule(fit).chains,
        "Draws of each": fit.iterations() - fit.warmup(),
        "R-hat": fit.diagnostics()["r_hat"].max(),
        "Effective draws": fit.diagnostics()["ess_bulk"].min(),
        "Converged": fit.converged,
    }


def _details(section: Section, name: str, fit: Result) -> None:
    worst = fit.diagnostics().sort_values("r_hat", ascending=False, kind="stable", na_position="first")
    section.figure(
        plots.traces(fit, list(worst.index[:_TRACES])),
        f"The chains of the {_NAMES[name]}",
        "The quantities on which they agree least. After the shaded start, they should overlap in one level band.",
        name=f"traces-{name}",
    )
    section.table(
        worst.head(_QUANTITIES).set_axis(["Mean", "SD", *_FORMATS], axis=1).rename_axis("Quantity"),
        "The monitored quantities with the highest R-hat.",
        name=f"diagnostics-{name}",
        full=pd.concat({stage: fit.diagnostics(stage) for stage in fit.traces}, names=["stage"]),
        formats=_FORMATS,
    )
    if isinstance(fit, TWLResult | BiclusterResult) and _schedule(fit).chains > 1:
        agreement = _shares(fit.chain_agreement())
        section.text(
            f"On which patients belong together, the two most different chains agree to {agreement}."
        )


def _conclude(section: Section, fits: dict[str, Result]) -> None:
    if failed := {name: fit for name, fit in fits.items() if not fit.converged}:
        faults = listed(f"the {_NAMES[name]} ({_fault(fit)})" for name, fit in failed.items())
        longer = " ".join(
            f"--set {name}.draws={max(3 * _schedule(fit).draws, 2000)}" for name, fit in failed.items()
        )
        detail = (
            f"The chains of {faults} do not give quite the same answers, so treat those findings as provisional. "
            f"Make the report again with more draws ({longer}). If that does not help, the data support more "
            "than one solution."
        )
        section.finding(_QUESTION, "No" if len(failed) == len(fits) else "Not entirely", detail, caution=True)
        return
    highest = max(fit.diagnostics()["r_hat"].max() for fit in fits.values())
    evidence = f"R-hat is at most {highest:.3f}, against a limit of {R_HAT_LIMIT}"
    if any(_schedule(fit).chains == 1 for fit in fits.values()):
        detail = (
            f"A single chain is steady ({evidence}), but may miss other solutions. Run several to be sure."
        )
        section.finding(_QUESTION, "Perhaps", detail, caution=True)
    else:
        detail = f"Independent runs from different starting points gave the same answers ({evidence})."
        section.finding(_QUESTION, "Yes", detail)


def _fault(fit: Result) -> str:
    if not fit.is_complete():
        return "stopped early"
    r_hat = unmixed(fit.diagnostics()).dropna()
    if r_hat.empty:
        return "too few draws to judge"
    platforms = [name for name in fit.cohort.platforms if any(f"[{name}]" in each for each in r_hat.index)]
    where = f" on {listed(platforms)}" if platforms and isinstance(fit, TWLResult) else ""
    return f"R-hat {r_hat.max():.3f}{where}, against a limit of {R_HAT_LIMIT}"
