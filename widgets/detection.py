"""What the loader shows of a study: its folder, and what the readers and `prepare` made of it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.data_loaders import DataFile
from omicsbnp.errors import InputError, counted
from omicsbnp.outcomes import survival_outcome
from omicsbnp.preprocessing import TRANSFORMS
from omicsbnp.widgets import markup


def folder_entries(path: Path) -> dict[str, str]:
    """Return the paths that can be reached from a folder, or from a file's folder, by their labels."""
    entries = {}
    with suppress(OSError):  # Loading the path will say what is wrong with it.
        folder = path if path.is_dir() else path.parent
        entries["↑ up one folder"] = str(folder.parent)
        for entry in sorted(folder.iterdir(), key=lambda entry: (entry.is_file(), entry.name)):
            if not entry.name.startswith("."):
                entries[entry.name + "/" * entry.is_dir()] = str(entry)
    return entries


def files_html(files: Sequence[DataFile]) -> str:
    """Return what each file is taken for."""

    def detail(file: DataFile) -> str:
        if file.role == "clinical":
            return (
                f"time in {file.time!r}, event in {file.event!r}"
                if file.time
                else "no survival columns found"
            )
        if file.role == "skipped":
            return file.reason
        if file.orientation is None:
            return "orientation not known: choose it above"
        return f"{file.orientation.replace('_', ' ')}, as {file.reason}"

    rows = [(file.path.name, file.role, detail(file)) for file in files]
    return markup.heading("Files") + markup.table(
        pd.DataFrame(rows, columns=["File", "Taken as", "Detected"])
    )


def cohort_html(raw: Cohort, cohort: Cohort) -> str:
    """Return each platform's size before and after the filters, with its transform, and who has an outcome."""
    assert cohort.preprocessing is not None
    fitted = cohort.preprocessing.platforms
    rows = [
        (name, len(table), raw.platforms[name].shape[1], table.shape[1], TRANSFORMS[fitted[name].transform])
        for name, table in cohort.platforms.items()
    ]
    table = pd.DataFrame(rows, columns=["Platform", "Samples", "Features", "Kept", "Scale"])
    return markup.heading("Platforms") + markup.table(table) + markup.paragraph(_survival_line(cohort))


def _survival_line(cohort: Cohort) -> str:
    try:
        outcome = survival_outcome(cohort.clinical)
    except InputError:
        return "There is no usable overall survival, so there will be no curves or biomarkers for it."
    unit = f", in {cohort.time_unit}" if cohort.time_unit else ""
    events = counted(outcome["event"].sum(), "event")
    return f"Survival is known for {counted(len(outcome), 'patient')}{unit}, with {events}."
