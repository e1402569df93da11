"""From the survival columns that portals and people write to `time` and `event`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from omicsbnp.data_loaders.formats import column_key
from omicsbnp.data_loaders.samples import barcode
from omicsbnp.data_loaders.survival_names import (
    DAYS_IN,
    OTHER_ENDPOINTS,
    OVERALL,
    VITAL_STATUS,
    Endpoint,
    find_column,
    find_overall,
    named_endpoint,
    named_unit,
)
from omicsbnp.errors import InputError, check_choice, counted, name_some
from omicsbnp.outcomes import event_indicator, survival_times

_TELLING = 5  # patients; a pattern among fewer may be chance


@dataclass(frozen=True)
class SurvivalOptions:
    """The user's say on survival columns. `read_clinical` documents them."""

    survival: bool = True
    time: str | None = None
    event: str | None = None
    event_codes: Mapping | None = None
    time_unit: str | None = None
    negative_times: str = "error"

    def __post_init__(self) -> None:
        check_choice("negative_times", self.negative_times, ("error", "missing"))
        if self.time_unit is not None:
            check_choice("time_unit", self.time_unit, DAYS_IN)


def add_survival(
    clinical: pd.DataFrame, options: SurvivalOptions, notes: list[str], place: str
) -> tuple[pd.DataFrame, str | None]:
    """Return the table with `time`, `event` and the other endpoints' pairs in front, and the unit of time."""
    if not options.survival:
        return clinical, options.time_unit
    main = _with_choices(find_overall(clinical.columns), list(clinical.columns), options)
    if not main.is_complete:
        if lone := main.time or main.event:
            notes.append(
                f"found {lone!r} but not its partner; name the survival columns with time= and event="
            )
        return clinical, options.time_unit
    try:
        time, event = _outcome(clinical, main, options, notes)
    except InputError as error:
        raise InputError(f"{place}: {error} To do without survival, set survival=False.") from None
    unit = options.time_unit or _unit(clinical, str(main.time))
    if named_unit(str(main.time)) not in (None, unit):
        raise InputError(
            f"{place}: column {main.time!r} is not in {unit}. time_unit names the file's unit and converts "
            "nothing: leave it out, or rename the column."
        )
    derived, sources = {"time": time, "event": event}, {"time": main.time, "event": main.event}
    events, censored = (int(((event == code) & time.notna()).sum()) for code in (1, 0))
    notes.append(
        f"survival from {name_some(filter(None, main))}, in {unit or 'a unit that the file does not state'}: "
        f"{counted(events, 'event')}, {censored:,} censored, {len(time) - events - censored:,} not known"
    )
    for name in OTHER_ENDPOINTS:
        if not (found := named_endpoint(list(clinical.columns), name)).is_complete:
            continue
        try:
            time, event = _outcome(
                clinical, found, SurvivalOptions(negative_times=options.negative_times), notes
            )
        except InputError as error:
            notes.append(f"the endpoint {name!r} was left as it is. {str(error).rstrip('.')}")
            continue
        own_unit = _unit(clinical, str(found.time))
        scale = DAYS_IN[own_unit] / DAYS_IN[unit] if own_unit and unit else 1
        derived |= {f"{name}_time": time * scale, f"{name}_event": event}
        sources |= {f"{name}_time": found.time, f"{name}_event": found.event}
    displaced = {name: f"{name}_original" for name in derived if name in clinical and sources[name] != name}
    rest = clinical.rename(columns=displaced).drop(columns=list(derived), errors="ignore")
    return pd.concat([pd.DataFrame(derived), rest], axis=1), unit


def _with_choices(found: Endpoint, columns: list[str], options: SurvivalOptions) -> Endpoint:
    def column(name: str) -> str:
        if match := name if name in columns else find_column(columns, re.escape(column_key(str(name)))):
            return match
        raise InputError(f"The clinical table has no column {name!r}. It has {name_some(columns, 30)}.")

    time, event = (None if name is None else column(name) for name in (options.time, options.event))
    if event and re.search("cens", column_key(event)) and options.event_codes is None:
        raise InputError(
            f"In a column named {event!r}, 1 may mean censored or not. Say which, as in event_codes={{1: 0, 0: 1}}."
        )
    if time in (None, found.time) and event in (None, found.event):
        return found
    if time and event:
        return Endpoint(time, event)
    # One column of another endpoint brings its own partner, never that of overall survival.
    for other in (named_endpoint(columns, stem) for stem in (OVERALL, *OTHER_ENDPOINTS)):
        if other.is_complete and (time or event) in other:
            return other
    chosen = Endpoint(time or found.time, event or found.event)
    if found.is_complete or not chosen.is_complete:
        raise InputError(f"Name both survival columns, with time= and event=, not only {time or event!r}.")
    return chosen


def _outcome(
    clinical: pd.DataFrame, found: Endpoint, options: SurvivalOptions, notes: list[str]
) -> tuple[pd.Series, pd.Series]:
    def checked(times: pd.Series) -> pd.Series:
        negative = pd.to_numeric(times, errors="coerce") < 0
        if negative.any() and options.negative_times == "missing":
            notes.append(
                f"negative times in {times.name!r} taken as missing ({name_some(times.index[negative])})"
            )
            times = times.mask(negative)
        try:
            return survival_times(times)
        except InputError as error:
            remedy = ' Or read them as missing, with negative_times="missing".' if negative.any() else ""
            raise InputError(f"{error}{remedy}") from None

    time = checked(clinical[found.time])
    event = event_indicator(clinical[found.event], options.event_codes) if found.event else time.notna() * 1.0
    if found.event and options.event_codes is None:
        _refuse_yes_or_no(clinical[found.event])
    _refuse_implausible(time, event, is_time_of_death=found.last_contact is not None)
    if found.last_contact is None:
        return time, event
    died = time.notna()
    contact = checked(clinical[found.last_contact].mask(died))
    later = pd.to_numeric(clinical[found.last_contact], errors="coerce") > time
    for patients, remark in (
        (died & (event == 0), "marked alive but with days to death, counted as dead"),
        (later, "with a last contact after death, given the time of death"),
        (~died & (event == 1), "marked dead but with no days to death, given no time"),
    ):
        if patients.any():
            notes.append(f"{counted(patients.sum(), 'patient')} {remark} ({name_some(time.index[patients])})")
    return time.fillna(contact.mask(event == 1)), event.mask(died, 1.0)


def _refuse_yes_or_no(status: pd.Series) -> None:
    is_unclear = re.fullmatch(f"{VITAL_STATUS}|surv(ival)?_status", column_key(str(status.name)))
    if is_unclear and any(str(code).lower() in ("yes", "no") for code in status):
        raise InputError(
            f"In a column named {status.name!r}, 'yes' may mean alive or dead. Say which, as in "
            'event_codes={"yes": 0, "no": 1}.'
        )


def _refuse_implausible(time: pd.Series, event: pd.Series, is_time_of_death: bool) -> None:
    """Refuse a column whose values show that it is not what its name suggests."""
    censored = time[event == 0]
    if is_time_of_death:
        wrong = censored.count() >= max(_TELLING, len(censored) / 2)
        cause = "gives a time of death to most patients who are marked alive"
    elif time.count() >= _TELLING and set(time.dropna()) == {0, 1}:
        wrong, cause = True, "holds only 0 and 1, which are not times"
    else:
        wrong = len(censored) >= _TELLING and time.count() > 0 and not censored.count()
        cause = "has no time for any censored patient, so only those with an event would be analysed"
    if wrong:
        raise InputError(
            f"Column {str(time.name)!r} {cause}. Give one column with the time to the event or to the last "
            "contact, and name it with time= and event=."
        )


def _unit(clinical: pd.DataFrame, time: str) -> str | None:
    key = column_key(time)
    stem = key.removesuffix("_time")
    if column := find_column(list(clinical.columns), f"({re.escape(stem)}|{re.escape(key)})_units?"):
        stated = {str(unit).lower() for unit in clinical[column].dropna()}
        if len(stated) > 1:
            raise InputError(
                f"Column {column!r} mixes the units {name_some(sorted(stated))}. Convert to one."
            )
        key += "_" + "".join(stated)
    if unit := named_unit(key):
        return unit
    # The TCGA Clinical Data Resource and UCSC Xena, which spell it so, count in days.
    from_tcga = re.fullmatch(r"[A-Z]+\.time|_[A-Z]+", time) and any(
        barcode(str(name)) for name in clinical.index
    )
    return "days" if from_tcga else None
