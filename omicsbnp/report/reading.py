"""From a report's files to its prepared cohort."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import omicsbnp
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError
from omicsbnp.limits import require_sample_limit
from omicsbnp.report.checksums import checksums
from omicsbnp.report.parameters import DATA_PARAMETERS, ReportParameters, keywords
from omicsbnp.report.progress import say


class Origin(NamedTuple):
    """What a cohort was made from.

    Attributes:
        parameters: The values of `DATA_PARAMETERS`, or None if they are not known.
        files: The name, size and checksum of each input.
    """

    parameters: dict[str, Any] | None
    files: list[dict[str, Any]]


def described(digests: Mapping[Path, str]) -> list[dict[str, Any]]:
    """Return the `files` of an `Origin`, from their checksums."""
    return [
        {"file": file.name, "bytes": file.stat().st_size, "sha256": each} for file, each in digests.items()
    ]


def read_data(parameters: ReportParameters) -> tuple[Cohort, Origin]:
    """Return the prepared cohort that the parameters name, and what it was made from."""
    loaders, values = omicsbnp.data_loaders, parameters.to_dict()
    if parameters.data is None:
        say("Simulating the demo cohort")
        raw, files = omicsbnp.simulate.demo_cohort(), []
    else:
        say("Reading the data")
        with _naming_options("read", loaders.read_cohort):
            raw = loaders.read_cohort(values["data"], **parameters.read)
        listed = loaders.list_files(values["data"], sheet=parameters.read.get("sheet"))
        files = described(checksums(file.path for file in listed if file.role != "skipped"))
    if parameters.keep_samples:
        raw = loaders.keep_samples(raw, parameters.keep_samples)
    if parameters.complete_cases:
        raw = raw.complete_cases()
    require_sample_limit(len(raw.samples))
    with _naming_options("prepare", omicsbnp.prepare):
        cohort = omicsbnp.prepare(raw, **parameters.prepare)
    say(repr(cohort))
    return cohort, Origin({name: values[name] for name in DATA_PARAMETERS}, files)


@contextmanager
def _naming_options(parameter: str, function: Callable[..., Cohort]) -> Iterator[None]:
    """Where an error advises one of a function's options, add how a report is given it."""
    try:
        yield
    except InputError as error:
        # A name that is also a plain word counts only before an equals sign.
        options = "|".join(name if "_" in name else f"{name}(?==)" for name in keywords(function))
        advised = re.search(rf"\b({options})\b", str(error))
        if not advised:
            raise
        hint = f"In a report, such options go under {parameter}, as in --set {parameter}.{advised[0]}=VALUE."
        raise InputError(f"{error} {hint}") from None
