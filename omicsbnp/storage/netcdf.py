"""Whole netCDF files, and plain arrays and tables within them."""

import glob
import io
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import h5netcdf
import h5py
import numpy as np
import pandas as pd
import xarray as xr

from omicsbnp.errors import InputError
from omicsbnp.sampling.chains import Arrays

FORMAT_VERSION = 1


class Group(NamedTuple):
    """A part of a file that has been read."""

    attrs: dict[str, Any]
    arrays: Arrays
    children: dict[str, "Group"]


def write_file(path: Path, kind: str, attrs: Mapping[str, str], groups: Mapping[str, xr.Dataset]) -> None:
    """Write beside the path and rename, so that a kill or a full disk leaves any earlier file whole."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it, such as {path / f'{kind}.nc'}.")
    root = xr.Dataset(attrs={"format": f"omicsbnp {kind}", "format_version": FORMAT_VERSION, **attrs})
    # HDF5 cannot recover from a failed write, so it writes to memory. xarray's own `to_netcdf` would
    # ask a Dask scheduler for a lock on that memory whenever there is a client, and fail.
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as hdf5:
        for name, dataset in {"/": root, **groups}.items():
            dataset.dump_to_store(xr.backends.H5NetCDFStore(hdf5, group=name, mode="w"))
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(path: Path) -> None:
    """Delete what writers of this path left when they were killed."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}.partial"):
        partial.unlink(missing_ok=True)


def read_file(path: Path, kind: str) -> Group:
    """Read a file that `write_file` wrote, or say what else it is."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with h5py.File(path) as file:  # xarray would spend most of its time on the dimensions' names
            found, version = str(file.attrs.get("format")), np.squeeze(file.attrs.get("format_version", 0))
            if found == f"omicsbnp {kind}" and version <= FORMAT_VERSION:
                return _read_group(file)
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} is cut short, damaged, or not an omicsbnp {kind} ({error}).") from error
    if found != f"omicsbnp {kind}":
        other = f"an {found}" if found.startswith("omicsbnp") else "another program's netCDF file"
        raise InputError(f"{path} is not an omicsbnp {kind}: it is {other}.")
    raise InputError(
        f"{path} has format version {version}, and this omicsbnp reads up to {FORMAT_VERSION}. Upgrade omicsbnp."
    )


def _read_group(stored: h5py.Group) -> Group:
    group = Group({name: np.squeeze(value).tolist() for name, value in stored.attrs.items()}, {}, {})
    for name, item in stored.items():
        if isinstance(item, h5py.Group):
            group.children[name] = _read_group(item)
        elif h5py.check_string_dtype(item.dtype):
            group.arrays[name] = item.asstr()[...].astype(str)
        elif not item.is_scale:
            group.arrays[name] = item[...].astype(bool) if item.attrs.get("dtype") == "bool" else item[...]
    return group


def arrays_dataset(arrays: Mapping[str, Any], **attrs: str) -> xr.Dataset:
    """Return unrelated arrays as one group, each on dimensions of its own."""
    variables = {name: ([f"{name}_axis{n}" for n in range(np.ndim(a))], a) for name, a in arrays.items()}
    # A checksum on each array tells a damaged file from a sound one.
    dataset = xr.Dataset(variables, attrs=attrs)
    for variable in dataset.variables.values():
        if variable.dtype.kind in "fiub" and variable.ndim and variable.size:
            variable.encoding["fletcher32"] = True
            if variable.dtype.kind != "f":  # labels repeat, and shrink severalfold
                variable.encoding |= {"zlib": True, "complevel": 1}
    return dataset


def matrix_dataset(table: pd.DataFrame, **attrs: str) -> xr.Dataset:
    """Return a numeric table with text labels as a group."""
    rows, columns = (labels.to_numpy(dtype=str) for labels in table.axes)
    return arrays_dataset({"cells": table.to_numpy(), "rows": rows, "columns": columns}, **attrs)


def read_matrix(group: Group, rows: str | None = None, columns: str | None = None) -> pd.DataFrame:
    """Return the table that `matrix_dataset` stored, with these names on its axes."""
    arrays = group.arrays
    axes = (
        pd.Index(arrays["rows"], name=rows, dtype=str),
        pd.Index(arrays["columns"], name=columns, dtype=str),
    )
    return pd.DataFrame(arrays["cells"], *axes, copy=False)


def mixed_table_dataset(table: pd.DataFrame) -> xr.Dataset:
    """Return a table of any column types as Parquet bytes, which keep categories, dates and missing text."""
    content = pd.DataFrame({name: _storable(table[name]) for name in table}, table.index).to_parquet(
        index=True
    )
    return arrays_dataset({"parquet": np.frombuffer(content, np.uint8)})


def read_mixed_table(group: Group) -> pd.DataFrame:
    """Return the table that `mixed_table_dataset` stored."""
    return pd.read_parquet(io.BytesIO(group.arrays["parquet"].tobytes()))


def _storable(column: pd.Series) -> pd.Series:
    """Parquet restores categories only if they are text, and holds no column of mixed types."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(str)
    return column.astype("string") if pd.api.types.infer_dtype(column).startswith("mixed") else column
