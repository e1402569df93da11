"""What the monitor shows of a fit's chains."""

from typing import Any

import holoviews as hv

from omicsbnp.plots.chains import trace
from omicsbnp.plots.frames import arrange
from omicsbnp.sampling.diagnostics import unmixed
from omicsbnp.widgets import markup

_TRACE_SIZE = (380, 110)


def quantity_name(fit: Any, stage: str | None, quantity: str, platform: str | None) -> str | None:
    """Return the name under which a stage monitors a quantity, for this platform or for all."""
    names = fit.diagnostics(stage).index
    return next((name for name in (f"{quantity}[{platform}]", quantity) if name in names), None)


def traces(fit: Any, stage: str | None, quantity: str, platform: str | None) -> hv.Layout:
    """Plot a quantity's trace above that of the model's size: its clusters, or its predictors."""
    draws = fit.monitored(stage, include_warmup=True)
    clusters = quantity_name(fit, stage, "clusters", platform)
    size, title = (clusters, "Occupied clusters") if clusters else ("predictors", "Predictors")
    stage = stage or (fit.model.main_stage if fit.model.main_stage in fit.traces else list(fit.traces)[-1])
    options = {"warmup": fit.warmup(stage), "planned": fit.schedules[stage].iterations, "size": _TRACE_SIZE}
    frames = [
        trace(draws[quantity].to_numpy(), title=quantity, legend=False, **options),
        trace(draws[size].to_numpy(), title=title, **options),
    ]
    return arrange(frames, columns=1)


def diagnostics_html(fit: Any, stage: str | None) -> str:
    """Return a table of R-hat and effective sample size, worst first."""
    worst = fit.diagnostics(stage).sort_values("r_hat", ascending=False).reset_index()
    table = worst[["quantity", "r_hat"]].assign(ess=worst["ess_bulk"].round().astype("Int64"))
    return markup.heading("Diagnostics, worst first") + markup.table(
        table.set_axis(["Quantity", "R-hat", "ESS"], axis=1)
    )


def verdict_html(fit: Any, running: bool) -> str:
    """Say whether the chains agree, and what to do next."""
    if not running and fit.is_complete():
        advice = "" if fit.converged else " Continue runs them longer."
        return markup.paragraph(fit.verdict() + advice, "good" if fit.converged else "caution")
    diagnostics = fit.diagnostics()
    apart = len(unmixed(diagnostics))
    state = f"disagree on {apart} of {len(diagnostics)} quantities" if apart else "agree"
    words = (
        "So far the chains {}." if running else "Stopped early, and the chains {}. Continue finishes the run."
    )
    return markup.paragraph(words.format(state), "caution")
