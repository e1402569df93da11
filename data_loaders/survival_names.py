"""The names that portals and people give to survival columns."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from omicsbnp.data_loaders.formats import column_key

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

# Patterns for names as `column_key` spells them, the more certain first.
_UNIT = "_(in_)?(days?|weeks?|months?|years?)"
OVERALL = "(os|overall_survival)"
OTHER_ENDPOINTS = ("pfi", "pfs", "dss", "dfi", "dfs", "rfs", "efs", "dmfs")
_ANY_TIME = (
    f"(surv(ival)?_?time|futime|time_to_event)({_UNIT})?|survival{_UNIT}",
    f"time_to_death({_UNIT})?",
    f"follow_?up(_time)?({_UNIT})?",
    f"(survival|duration)({_UNIT})?",
    "days|months|years",
)
VITAL_STATUS = "(demographic_)?vital_status(_demographic)?"
_ANY_EVENT = ("fustat|surv(ival)?_(status|event)|death(_event)?|dead|died|deceased", "status")
_SPAN = "(days|weeks|months|years|time)"
_DEATH_TIME = f"(demographic_)?{_SPAN}_to_death(_demographic|{_UNIT})?|death_days_to"
_CONTACT_TIME = (
    f"(diagnoses_)?{_SPAN}_(to_)?last_(follow_?up|contact)(_diagnoses|{_UNIT})?|last_contact_days_to",
    f"(last_)?follow_?up(_time)?({_UNIT})?",
)
_MAY_BE_SURVIVAL = re.compile(
    f"{_SPAN}|surv|follow|duration|event|stat|dea|die|dece|os|{'|'.join(OTHER_ENDPOINTS)}"
)


class Endpoint(NamedTuple):
    """The columns of one endpoint. With `last_contact`, `time` holds only the time of death."""

    time: str | None
    event: str | None
    last_contact: str | None = None

    @property
    def is_complete(self) -> bool:
        """Whether both a time and an event can be had."""
        return bool(self.time and (self.event or self.last_contact))


def find_overall(columns: Iterable[str]) -> Endpoint:
    """Return the columns of overall survival, or as many of them as there are."""
    columns = _candidates(columns)
    named = named_endpoint(columns, OVERALL)
    plain = Endpoint(find_column(columns, f"time({_UNIT})?"), find_column(columns, "event"))
    status = (
        named.event or find_column(columns, VITAL_STATUS) or plain.event or find_column(columns, *_ANY_EVENT)
    )
    loose = Endpoint(named.time or plain.time or find_column(columns, *_ANY_TIME), status)
    return next((found for found in (plain, named, _split_endpoint(columns)) if found.is_complete), loose)


def survival_columns(columns: list[str]) -> set[str]:
    """Return the columns of every complete endpoint."""
    columns = _candidates(columns)
    found = [find_overall(columns), *(named_endpoint(columns, stem) for stem in OTHER_ENDPOINTS)]
    return {name for endpoint in found if endpoint.is_complete for name in endpoint if name}


def named_unit(name: str) -> str | None:
    """Return the unit of time that a name states."""
    return next((unit for unit in DAYS_IN if re.search(f"(^|_){unit}?(_|$)", column_key(name))), None)


def _candidates(columns: Iterable[str]) -> list[str]:
    """Narrow the search, as a matrix may have 500,000 columns."""
    return [name for name in columns if _MAY_BE_SURVIVAL.search(name.lower())]


def find_column(columns: list[str], *patterns: str) -> str | None:
    """Return the first column that matches the earliest pattern."""
    matches = (name for pattern in patterns for name in columns if re.fullmatch(pattern, column_key(name)))
    return next(matches, None)


def named_endpoint(columns: list[str], stem: str) -> Endpoint:
    """The bare stem is the event in `OS` with `OS.time`, and the time in `_OS` with `_OS_IND`."""
    time = find_column(columns, f"{stem}(_?time({_UNIT})?|{_UNIT})", f"time_{stem}")
    event = find_column(columns, f"{stem}_?(event|status|ind)", f"(event|status)_{stem}")
    bare = find_column(columns, stem)
    return Endpoint(time or (bare if event else None), event or (bare if time else None))


def _split_endpoint(columns: list[str]) -> Endpoint:
    """A time of death goes with a time of last contact in the same unit."""
    death = find_column(columns, _DEATH_TIME)
    alike = [name for name in columns if death and named_unit(name) == named_unit(death)]
    contact = find_column(alike, *_CONTACT_TIME)
    return Endpoint(death if contact else None, find_column(columns, VITAL_STATUS, _ANY_EVENT[0]), contact)
