"""A report's fits on disk, with a record of the files and options that they came from."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from omicsbnp.errors import InputError, name_some
from omicsbnp.outcomes import endpoints
from omicsbnp.report.checksums import checksums
from omicsbnp.report.layout import FITS, FITS_ORIGIN
from omicsbnp.report.parameters import DATA_PARAMETERS, MODELS, TEMPLATES, ReportParameters, model_parameters
from omicsbnp.report.reading import Origin, described
from omicsbnp.sampling.result import Result
from omicsbnp.storage import load


class SavedFit(NamedTuple):
    """A fit, the file that it was loaded from, and that file's `_stamp` at the time."""

    fit: Result
    file: Path
    stamp: tuple[int, ...] | None


def save_fits(
    fits: Mapping[str, Result], saved: Mapping[str, SavedFit], origin: Origin, folder: Path
) -> None:
    """Write the fits and their origin into a new folder, with the saved ones that the report did not use."""
    folder.mkdir()
    every = {name: each.fit for name, each in saved.items()} | dict(fits)
    for name, fit in every.items():
        source, target = saved.get(name), folder / f"{name}.nc"
        if source and source.fit is fit and source.stamp == _stamp(source.file):
            shutil.copyfile(source.file, target)
        else:
            fit.save(target)
    record = origin._asdict() | {"fits": list(checksums(folder / f"{name}.nc" for name in every).values())}
    (folder / FITS_ORIGIN).write_text(json.dumps(record, indent=1))


def load_fits(path: Path, template: str) -> tuple[dict[str, Result], dict[str, SavedFit], Origin]:
    """Return the template's fits from a file, a folder or a report's folder; the fits to keep; and their origin.

    Those to keep include the rest of the same report's, since a new report in its folder must not lose them.
    """
    path = path / FITS if (path / FITS).is_dir() else path
    found: dict[str, SavedFit] = {}
    for file in [path] if path.is_file() else sorted(path.glob("*.nc")):
        fit = load(file)
        if (name := type(fit.model).__name__.lower()) in found:
            raise InputError(
                f"{path} has two {name} fits, {found[name].file.name} and {file.name}. Keep one."
            )
        found[name] = SavedFit(fit, file, _stamp(file))
    if not (used := {name: found[name] for name in TEMPLATES[template] if name in found}):
        raise InputError(
            f"There is no saved fit for the {template} template at {path}. Name an earlier report's folder, "
            "or the files that fit.save() wrote."
        )
    if "twl" in used and "bicluster" in used and not _share_data(used["twl"].fit, used["bicluster"].fit):
        names = used["twl"].file.name, used["bicluster"].file.name
        raise InputError(f"The fits {name_some(names)} are of different cohorts.")
    folder = path.parent if path.is_file() else path
    record, beside = _record(folder), [folder / f"{name}.nc" for name in MODELS if name not in used]
    digests, others = checksums(each.file for each in used.values()), checksums(filter(Path.is_file, beside))
    kept = {
        file.stem: found.get(file.stem) or SavedFit(load(file), file, _stamp(file))
        for file, digest in others.items()
        if digest in record["fits"]
    }
    is_recorded = all(digest in record["fits"] for digest in digests.values())
    origin = (
        Origin(record["parameters"], record["files"]) if is_recorded else Origin(None, described(digests))
    )
    return {name: each.fit for name, each in used.items()}, used | kept, origin


def parameters_of(fits: Mapping[str, Result], origin: Origin, given: ReportParameters) -> ReportParameters:
    """Return the parameters that reproduce saved fits, and refuse given ones that would need new sampling."""
    asked, defaults = given.to_dict(), ReportParameters().to_dict()
    known = origin.parameters or defaults
    conflicts = [name for name in DATA_PARAMETERS if asked[name] not in (defaults[name], known[name])]
    changes = {name: known[name] for name in DATA_PARAMETERS} | {"fits": None if origin.parameters else FITS}
    for name, fit in fits.items():
        run = {"seed": fit.seed, **vars(fit.schedules[fit.model.main_stage])}
        usual = {"seed": 1, **vars(fit.model.usual_schedule(fit.cohort))} | given.run_options(name)
        conflicts += [option for option, value in given.run_options(name).items() if value != run[option]]
        settings = (
            {} if given.model(name) == fit.repeating_model() else model_parameters(fit.repeating_model())
        )
        actual = settings | vars(fit.repeating_model())
        if any(value != actual.get(key, value) for key, value in asked[name].items()):
            conflicts.append(name)
        own = {option: value for option, value in run.items() if value != usual[option]}
        changes[name] = settings | asked[name] | own
    if "selection" in fits:
        endpoint, covariates = outcome_of(fits["selection"])
        changes["endpoint"] = given.endpoint or (None if endpoint == "overall" else endpoint)
        changes["covariates"] = given.covariates or sorted(covariates)
    if conflicts:
        raise InputError(
            f"The saved fits were made with other values of {name_some(dict.fromkeys(conflicts))}. "
            "Leave these out to use the fits as they are, or leave out the fits to sample again."
        )
    return given.updated(changes)


def outcome_of(selection: Result) -> tuple[str | None, set[str]]:
    """Return a selection fit's endpoint, or None if its outcome is not one, and its covariates."""
    names = {columns: name for name, columns in endpoints(selection.cohort.clinical).items()}
    covariates = set(selection.inputs["covariate_names"].tolist())
    return names.get(tuple(selection.inputs["outcome_columns"])), covariates


def _record(folder: Path) -> Any:
    """Return what `save_fits` recorded. Fits that a user saved have no record, and are themselves the inputs."""
    try:
        return {"fits": []} | json.loads((folder / FITS_ORIGIN).read_bytes())
    except (OSError, ValueError, TypeError):
        return {"fits": []}


def _share_data(first: Result, second: Result) -> bool:
    mine, theirs = first.cohort.platforms, second.cohort.platforms
    return mine.keys() == theirs.keys() and all(table.equals(theirs[name]) for name, table in mine.items())


def _stamp(file: Path) -> tuple[int, ...] | None:
    """Return what changes when a file is replaced or removed."""
    return ((status := file.stat()).st_ino, status.st_size, status.st_mtime_ns) if file.exists() else None
