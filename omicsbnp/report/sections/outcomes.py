"""Whether survival differs between the subtypes."""

from typing import NamedTuple

import pandas as pd
from scipy.stats import false_discovery_control

from omicsbnp import clinical, plots
from omicsbnp.clinical import GroupSurvival
from omicsbnp.display import SIGNIFICANT, p_equals, p_value
from omicsbnp.errors import counted
from omicsbnp.outcomes import endpoints, survival_outcome
from omicsbnp.report.analysis import Analysis, Endpoint
from omicsbnp.report.grouping import Grouping
from omicsbnp.report.section import Section
from omicsbnp.report.wording import listed, number, percent

_PER_YEAR = {"days": 365.25, "weeks": 365.25 / 7, "months": 12.0, "years": 1.0}
_YEARS = (3, 5)
_LEAST_QUOTED = 10  # patients in a subtype whose survival the findings quote


class _Test(NamedTuple):
    grouping: Grouping
    result: GroupSurvival
    p: float
    adjusted: float

    @property
    def counts(self) -> pd.DataFrame:
        return self.result.summary().loc[self.result.log_rank.tested, ["n", "events"]]


def survival(analysis: Analysis) -> Section:
    """Kaplan-Meier curves and the log-rank test for each set of subtypes."""
    section, endpoint = Section("Survival"), analysis.endpoint
    question = f"Does {endpoint.title if endpoint else 'survival'} differ?"
    if endpoint is None or not (tests := _tests(analysis, endpoint)):
        reason = analysis.missing.get("survival", "There are not two subtypes with follow-up to compare.")
        section.text(reason)
        section.finding(question, "Not analysed", reason)
        return section

    table, unit = analysis.cohort.clinical, analysis.cohort.time_unit
    outcome = survival_outcome(table, endpoint.time, endpoint.event)
    horizons = _horizons(outcome["time"], unit)
    lead, best = tests[0], min(tests, key=lambda test: test.p)
    quoted = lead if lead.adjusted < SIGNIFICANT or best.p >= SIGNIFICANT else best
    section.finding(question, *_conclusion(quoted, tests, horizons))

    section.text(
        f"The clinical columns “{endpoint.time}” and “{endpoint.event}” record "
        f"{counted(outcome['event'].sum(), 'event')}, such as deaths, in {counted(len(outcome), 'patient')}. "
        "Survival played no part in finding the subtypes. The comparison is not adjusted for age, stage or "
        "treatment, and its p-value does not hold for a cut that was chosen by looking at these curves."
    )
    if unit is None:
        hint = (
            "The data do not state the unit of time. If it is days, make the report from the data again, with "
            "--set read.time_unit=days."
        )
        section.text(hint, style="remark")
    if others := [name for name in endpoints(table) if name != endpoint.name]:
        section.text(
            f"The data have other endpoints, which --endpoint chooses: {listed(others)}.", style="remark"
        )
    rows = [
        (each.grouping.title, len(each.counts), *each.counts.sum(), each.p, each.adjusted) for each in tests
    ]
    section.table(
        pd.DataFrame(
            rows, columns=["Comparison", "Subtypes tested", "Patients", "Events", "p", "Adjusted p"]
        ),
        "The log-rank test of equal survival. The adjusted p-value allows for the number of tests.",
        name="survival-tests",
        formats=dict.fromkeys(["p", "Adjusted p"], p_value),
    )
    for test in sorted(tests, key=lambda test: test is not lead and test is not quoted):
        is_open = test is lead or test is quoted
        _curves(
            section if is_open else section.folded(f"Survival of the {test.grouping.title}"),
            test,
            horizons,
            unit,
        )
    return section


def _tests(analysis: Analysis, endpoint: Endpoint) -> list[_Test]:
    table = analysis.cohort.clinical
    events = survival_outcome(table, endpoint.time, endpoint.event)["event"]
    results = {
        grouping: clinical.survival_by_group(grouping.labels, table, time=endpoint.time, event=endpoint.event)
        for grouping in analysis.comparable_groupings()
        if events.reindex(grouping.labels.index, fill_value=False).any()
    }
    p = {grouping: result.log_rank.p for grouping, result in results.items() if result.log_rank.df}
    adjusted = false_discovery_control(list(p.values())) if p else []
    return [_Test(each, results[each], p[each], value) for each, value in zip(p, adjusted, strict=True)]


def _horizons(times: pd.Series, unit: str | None) -> dict[str, float]:
    """Return times at which to quote survival, by name: 3 and 5 years, or else a round typical follow-up."""
    per_year = _PER_YEAR.get(unit or "", float("inf"))
    years = {f"{count} years": count * per_year for count in _YEARS if count * per_year <= times.max()}
    typical = float(f"{times.median():.1g}")
    return years or {f"{number(typical)} {unit or 'time units'}": typical}


def _conclusion(test: _Test, tests: list[_Test], horizons: dict[str, float]) -> tuple[str, str]:
    """Return the answer and its detail, from the test that speaks for them all."""
    events = counted(test.counts["events"].sum(), "event")
    between = f"between the {test.grouping.title} (log-rank {p_equals(test.p)}, {events})"
    if test.adjusted < SIGNIFICANT:
        detail = f"It differs {between}.{_spread(test, horizons)}"
        if also := [
            each.grouping.label for each in tests if each.adjusted < SIGNIFICANT and each is not test
        ]:
            detail += f" It also differs between the {listed(also)} subtypes."
        if test is tests[0]:
            return "Yes", detail
        return (
            "On some platforms",
            f"{detail} Between the {tests[0].grouping.title}, the differences could be chance.",
        )
    if test.p < SIGNIFICANT:
        return "Possibly", (
            f"There is a sign of a difference {between}, but it could be chance, given that {len(tests)} sets "
            f"of subtypes were tested (adjusted {p_equals(test.adjusted)})."
        )
    others = ", as could those between the other sets of subtypes" if len(tests) > 1 else ""
    return (
        "No clear difference",
        f"The differences {between} could be chance{others}. A modest one is not ruled out.",
    )


def _spread(test: _Test, horizons: dict[str, float]) -> str:
    """Quote the sizeable subtypes with the lowest and the highest survival at the first horizon."""
    name, time = next(iter(horizons.items()))
    sizeable = test.counts.index[test.counts["n"] >= _LEAST_QUOTED]
    rates = test.result.at(time).set_index("group").loc[sizeable, "survival"].dropna()
    if rates.nunique() < 2:
        return ""
    return (
        f" After {name}, an estimated {percent(rates.max())} of subtype {rates.idxmax()} have had no event, "
        f"against {percent(rates.min())} of subtype {rates.idxmin()}."
    )


def _curves(section: Section, test: _Test, horizons: dict[str, float], unit: str | None) -> None:
    result, key = test.result, test.grouping.key
    section.figure(
        plots.survival(result, time_unit=unit, bands=len(test.counts) <= 5),
        f"Kaplan-Meier curves: {test.grouping.title}",
        "A curve steps down at each event, and crosses mark the end of a patient's follow-up. Any shading is "
        "a 95% confidence band. The right-hand end, where few patients are still at risk, is unreliable.",
        name=f"survival-{key}",
    )
    summary, rates = result.summary(), result.at(horizons.values())
    section.save(summary, f"survival-medians-{key}")
    shown = summary[["n", "events"]].set_axis(["Patients", "Events"], axis=1).rename_axis("Subtype")
    for name, time in horizons.items():
        shown[f"After {name}"] = [_rate(row) for _, row in rates[rates["time"] == time].iterrows()]
    caption = "The share of patients without an event, with its 95% confidence interval."
    section.table(shown, caption, name=f"survival-rates-{key}", full=rates)
    if result.notes:
        section.text(" ".join(result.notes), style="remark")


def _rate(row: pd.Series) -> str:
    if pd.isna(row["survival"]):
        return "not followed this long"
    interval = f" ({percent(row['lower'])} to {percent(row['upper'])})" if row["lower"] < row["upper"] else ""
    return percent(row["survival"]) + interval
