"""Kaplan-Meier curves of groups of patients, and the log-rank test between them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from omicsbnp.clinical.groups import (
    MIN_TESTED,
    clinical_by_id,
    left_out_note,
    matched_groups,
    untested_groups,
)
from omicsbnp.display import p_equals, summary_html
from omicsbnp.errors import as_list, check_between, counted, name_some
from omicsbnp.outcomes import survival_outcome

_FEW_EVENTS = 10


class LogRank(NamedTuple):
    """The log-rank test of equal survival. With fewer than two groups to compare, `statistic` and `p` are NaN.

    Attributes:
        statistic: The chi-squared statistic.
        df: Its degrees of freedom.
        p: The p-value.
        tested: The groups that were compared.
        left_out: The other groups, each with the reason.
    """

    statistic: float
    df: int
    p: float
    tested: list[str]
    left_out: dict[str, str]

    def __str__(self) -> str:
        if not self.df:
            return "No log-rank test: there are not two groups to compare"
        return f"Log-rank χ² = {self.statistic:.1f} on {self.df} df, {p_equals(self.p)}"


@dataclass(frozen=True, eq=False, repr=False)
class GroupSurvival:
    """Survival by group, as `survival_by_group` returns it.

    Attributes:
        curves: A row per group and time at which something happens, after a first row at time 0 with survival
            1: `group`, `time`, `survival`, its Greenwood `error`, the band's `lower` and `upper`, `at_risk`
            just before, `events` and `censored`. Each value holds until the next row.
        log_rank: The test between the groups.
        level: The confidence level of bands and intervals.
        notes: Who was left out, and why.
    """

    curves: pd.DataFrame
    log_rank: LogRank
    level: float
    notes: list[str]

    def summary(self) -> pd.DataFrame:
        """Return each group's `n`, `events`, `median` with `lower` and `upper` limits, and if it was `tested`.

        They are the first times at which the curve and its band reach one half; NaN means not reached.
        """
        rows = {}
        for name, curve in self._by_group():
            halved = curve[["survival", "lower", "upper"]].to_numpy() <= 0.5 + 1e-12
            medians = np.where(halved.any(axis=0), curve["time"].to_numpy()[halved.argmax(axis=0)], np.nan)
            rows[name] = (
                curve["at_risk"].iat[0],
                curve["events"].sum(),
                *medians,
                name in self.log_rank.tested,
            )
        columns = ["n", "events", "median", "lower", "upper", "tested"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("group")

    def at(self, times: float | Iterable[float]) -> pd.DataFrame:
        """Return a row per `group` and `time`: `survival`, `error`, `lower`, `upper` and the number `at_risk`.

        Past a group's last follow-up its survival is unknown, and NaN, unless the curve has reached zero.
        """
        chosen = as_list(times)
        for time in chosen:
            check_between("Each time", time, 0)
        wanted, tables = np.array(chosen, dtype=float), []
        for name, curve in self._by_group():
            known = curve["time"].to_numpy()
            rows = curve.iloc[known.searchsorted(wanted, "right") - 1][
                ["survival", "error", "lower", "upper"]
            ]
            rows = rows.reset_index(drop=True)
            rows.loc[(wanted > known[-1]) & (rows["survival"] > 0)] = np.nan
            at_risk = np.append(curve["at_risk"], 0)[known.searchsorted(wanted)]
            tables.append(pd.DataFrame({"group": name, "time": wanted, **rows, "at_risk": at_risk}))
        return pd.concat(tables, ignore_index=True).astype({"group": self.curves["group"].dtype})

    def __repr__(self) -> str:
        return "\n".join([self._title(), self.summary().to_string(), *self.notes])

    def _repr_html_(self) -> str:
        return summary_html(self._title(), self.summary(), self.notes)

    def _title(self) -> str:
        return f"Survival by group. {self.log_rank}"

    def _by_group(self) -> Iterable[tuple[str, pd.DataFrame]]:
        return iter(self.curves.groupby("group", observed=True))


def survival_by_group(
    labels: pd.Series,
    clinical: pd.DataFrame,
    *,
    time: str = "time",
    event: str = "event",
    min_size: int = MIN_TESTED,
    level: float = 0.95,
    event_codes: Mapping | None = None,
) -> GroupSurvival:
    """Estimate each group's Kaplan-Meier curve, with a pointwise log-log band, and test that they are equal.

    The p-value does not hold for labels that were chosen by looking at survival.

    Args:
        labels: A group per sample id.
        clinical: A row per sample id.
        time: The column with the time to the event or to censoring. Zeros are kept.
        event: The column that says whether the event happened.
        min_size: Groups with fewer known outcomes have a curve but stay out of the test, as "unassigned" does.
        level: The confidence level.
        event_codes: The meaning of unusual event codes, such as `{1: 0, 2: 1}`.
    """
    check_between("level", level, 0.5, 0.9999)
    clinical = clinical_by_id(clinical)
    groups, notes = matched_groups(labels, clinical.index, "the clinical table")
    outcome = survival_outcome(clinical.loc[groups.index], time, event, event_codes=event_codes)
    if len(unknown := groups.index.difference(outcome.index)):
        notes.append(f"Left out {counted(len(unknown), 'patient')} with no outcome ({name_some(unknown)}).")
    if len(zeros := outcome.index[outcome["time"] == 0]):
        notes.append(f"Kept {counted(len(zeros), 'patient')} with a time of zero ({name_some(zeros)}).")
    groups = groups.loc[outcome.index]
    times, events, codes = (
        outcome["time"].to_numpy(),
        outcome["event"].to_numpy(),
        groups.cat.codes.to_numpy(),
    )

    parts = {code: _kaplan_meier(times[codes == code], events[codes == code]) for code in np.unique(codes)}
    columns = {name: np.concatenate([part[name] for part in parts.values()]) for name in parts[codes[0]]}
    owners = np.repeat(list(parts), [len(part["time"]) for part in parts.values()])
    curves = pd.DataFrame({"group": pd.Categorical.from_codes(owners, dtype=groups.dtype), **columns})
    curves["group"] = curves["group"].cat.remove_unused_categories()
    lower, upper = _log_log_band(columns["survival"], columns["error"], level)
    curves.insert(4, "lower", lower)
    curves.insert(5, "upper", upper)

    test = _log_rank(times, events, groups, untested_groups(groups, min_size))
    notes += left_out_note("the test", test.left_out)
    if test.df and (count := events[groups.isin(test.tested)].sum()) < _FEW_EVENTS:
        notes.append(f"With only {counted(count, 'event')}, the p-value is a rough approximation.")
    return GroupSurvival(curves, test, level, notes)


def _kaplan_meier(times: np.ndarray, events: np.ndarray) -> dict[str, np.ndarray]:
    from statsmodels.duration.survfunc import SurvfuncRight

    distinct, position, leaving = np.unique(times, return_inverse=True, return_counts=True)
    deaths = np.bincount(position[events], minlength=len(distinct))
    fit = SurvfuncRight(times, events.astype(float))
    steps = np.append(0, np.cumsum(deaths > 0))
    return {
        "time": np.append(0.0, distinct),
        "survival": np.append(1.0, fit.surv_prob)[steps],
        "error": np.append(0.0, fit.surv_prob_se)[steps],
        "at_risk": np.append(len(times), leaving[::-1].cumsum()[::-1]),
        "events": np.append(0, deaths),
        "censored": np.append(0, leaving - deaths),
    }


def _log_log_band(survival: np.ndarray, error: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a normal interval for log(−log S), mapped back. Where S is 0 it has no upper limit."""
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.exp(ndtri((1 + level) / 2) * error / (-survival * np.log(survival)))
        return np.where(survival > 0, survival**spread, 0.0), survival ** (1 / spread)


def _log_rank(times: np.ndarray, events: np.ndarray, groups: pd.Series, left_out: dict[str, str]) -> LogRank:
    from statsmodels.duration.survfunc import survdiff

    kept = ~groups.isin(list(left_out)).to_numpy()
    # Only an event that somebody outlives has any variance; a group that is gone by then cannot be compared.
    informative = times[kept & events]
    if len(informative) and events[kept & (times >= informative.min())].all() and np.ptp(informative) == 0:
        informative = informative[:0]
    last_seen = pd.Series(times[kept]).groupby(groups.array[kept], observed=True).max()
    early = last_seen.index[last_seen < informative.min(initial=np.inf)]
    left_out = left_out | dict.fromkeys(early, "no event to compare during its follow-up")
    tested = [name for name in groups.cat.categories if name not in left_out]
    if len(tested) < 2:
        return LogRank(np.nan, 0, np.nan, [], left_out)
    kept = groups.isin(tested).to_numpy()
    statistic, _ = survdiff(times[kept], events[kept].astype(float), groups.cat.codes.to_numpy()[kept])
    df = len(tested) - 1
    return LogRank(float(statistic), df, float(chdtrc(df, max(statistic, 0))), tested, left_out)
