"""Saving and loading whole fits."""

import json
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

import omicsbnp
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError
from omicsbnp.preprocessing import FittedPlatform, Preprocessing
from omicsbnp.sampling.result import Result
from omicsbnp.storage import netcdf
from omicsbnp.storage.runs import read_run, run_groups, to_json

_MODELS = ("TWL", "Bicluster", "Selection")


def save(fit: Result, path: str | PathLike[str]) -> None:
    """Write a fit to one netCDF file, whose `posterior` group ArviZ reads."""
    attrs = {
        "omicsbnp_version": omicsbnp.__version__,
        "model": type(fit.model).__name__,
        "settings": to_json(asdict(fit.model)),
        "seed": str(fit.seed),
    }
    groups = {"posterior": fit.monitored(), "inputs": netcdf.arrays_dataset(fit.inputs)}
    netcdf.write_file(
        Path(path).expanduser(), "fit", attrs, groups | _cohort_groups(fit.cohort) | run_groups(fit)
    )


def load(path: str | PathLike[str]) -> Any:
    """Return the fit that `fit.save(path)` wrote. It can do all that a fresh fit can, resuming included."""
    tree = netcdf.read_file(Path(path).expanduser(), "fit")
    try:
        if tree.attrs["model"] not in _MODELS:
            raise KeyError(tree.attrs["model"])
        model = getattr(omicsbnp, tree.attrs["model"])(**json.loads(tree.attrs["settings"]))
        schedules, setup, traces = read_run(tree)
        cohort, inputs = _read_cohort(tree.children["cohort"]), tree.children["inputs"].arrays
        return model.result_type(model, cohort, int(tree.attrs["seed"]), schedules, inputs, setup, traces)
    except (KeyError, TypeError) as error:
        raise InputError(f"{path} is an omicsbnp fit with a part missing or changed ({error}).") from error


def _cohort_groups(cohort: Cohort) -> dict[str, xr.Dataset]:
    assert cohort.preprocessing is not None
    about = {"platforms": list(cohort.platforms), "notes": cohort.notes, "time_unit": cohort.time_unit}
    groups = {
        "cohort": xr.Dataset(attrs={"about": to_json(about)}),
        "cohort/clinical": netcdf.mixed_table_dataset(cohort.clinical),
    }
    for index, (name, table) in enumerate(cohort.platforms.items()):
        fitted, place = cohort.preprocessing.platforms[name], f"cohort/platform_{index}"
        groups[f"{place}/prepared"] = netcdf.matrix_dataset(table, transform=fitted.transform)
        groups[f"{place}/reference"] = netcdf.matrix_dataset(fitted.reference)
        groups[f"{place}/moments"] = netcdf.matrix_dataset(fitted.moments)
        groups[f"{place}/imputed"] = netcdf.matrix_dataset(fitted.imputed_share.to_frame("share"))
    return groups


def _read_cohort(group: netcdf.Group) -> Cohort:
    about = json.loads(group.attrs["about"])
    tables, fitted = {}, {}
    for index, name in enumerate(about["platforms"]):
        parts = group.children[f"platform_{index}"].children
        tables[name] = netcdf.read_matrix(parts["prepared"])
        fitted[name] = FittedPlatform(
            parts["prepared"].attrs["transform"],
            netcdf.read_matrix(parts["reference"], columns="feature"),
            netcdf.read_matrix(parts["moments"], rows="feature"),
            netcdf.read_matrix(parts["imputed"], rows="sample")["share"].rename(None),
        )
    clinical = netcdf.read_mixed_table(group.children["clinical"])
    return Cohort(
        tables,
        clinical,
        notes=about["notes"],
        time_unit=about["time_unit"],
        preprocessing=Preprocessing(fitted),
    )
