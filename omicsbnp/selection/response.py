"""The outcome, from a clinical table to checked arrays."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from omicsbnp.clinical.columns import finite_numbers
from omicsbnp.errors import InputError, check_choice, counted, name_some
from omicsbnp.outcomes import survival_outcome

MIN_PATIENTS = 5


def read_response(
    clinical: pd.DataFrame, time: str, event: str, outcome: str | None, event_codes: Mapping | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the `value` (log time, or the outcome) and `event` of the patients who inform a fit, and notes."""
    if outcome is None:
        known = survival_outcome(clinical, time, event, event_codes=event_codes)
    else:
        check_choice("outcome", outcome, clinical.columns)
        known = pd.DataFrame({"value": finite_numbers(clinical[outcome]), "event": True})
    notes = []
    if len(unknown := clinical.index.difference(known.index)):
        notes.append(f"Left out {counted(len(unknown), 'patient')} with no outcome ({name_some(unknown)}).")
    exact = known.iloc[:, 0][known["event"]]
    if exact.nunique() < 2:
        needs = f"values of {outcome!r}" if outcome else "times at which events happened"
        raise InputError(
            f"Selection needs at least two different {needs}, and there is {'one' if len(exact) else 'none'} "
            f"({name_some(exact.index)}). Choose another outcome, or add patients."
        )
    if outcome is None:
        known, remarks = _log_times(known)
        notes += remarks
    if len(known) < MIN_PATIENTS:
        raise InputError(
            f"Selection needs {MIN_PATIENTS} patients with an outcome, and has only {name_some(known.index)}."
        )
    return known.sort_values("event", ascending=False, kind="stable"), notes


def _log_times(known: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    times, events, notes = known["time"], known["event"], []
    earliest = times[times > 0].min() / 2
    if len(died := times.index[(times == 0) & events]):
        notes.append(
            f"Moved {counted(len(died), 'event')} at time 0 to {earliest:g}, half the smallest positive time "
            f"({name_some(died)})."
        )
    if len(lost := times.index[(times == 0) & ~events]):
        notes.append(f"Left out {counted(len(lost), 'patient')} censored at time 0 ({name_some(lost)}).")
    return pd.DataFrame({"value": np.log(times.clip(lower=earliest)), "event": events}).drop(lost), notes
