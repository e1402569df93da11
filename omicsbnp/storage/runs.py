"""The part of a file that sampling produces, which fits and checkpoints share."""

import json
from dataclasses import asdict

import numpy as np
import xarray as xr

from omicsbnp.sampling.chains import Arrays, Chain, Schedule, Trace
from omicsbnp.sampling.result import Result
from omicsbnp.storage.netcdf import Group, arrays_dataset


def to_json(value: object) -> str:
    """Return settings as JSON, NumPy's numbers included."""
    return json.dumps(value, default=lambda item: np.asarray(item).tolist())


def run_groups(fit: Result) -> dict[str, xr.Dataset]:
    """Return the schedules, the pilot's choices, the draws, and each chain's state and generator."""
    schedules = {stage: asdict(schedule) for stage, schedule in fit.schedules.items()}
    groups = {
        "run": xr.Dataset(attrs={"schedules": to_json(schedules)}),
        "run/setup": arrays_dataset(fit.setup),
    }
    for stage, trace in fit.traces.items():
        groups[f"run/{stage}/draws"] = arrays_dataset(trace.draws)
        for index, chain in enumerate(trace.chains):
            groups[f"run/{stage}/chain_{index}"] = arrays_dataset(
                chain.state, generator=to_json(chain.generator)
            )
    return groups


def read_run(tree: Group) -> tuple[dict[str, Schedule], Arrays, dict[str, Trace]]:
    """Return the schedules, setup and traces that `run_groups` stored."""
    run = tree.children["run"]
    schedules = {stage: Schedule(**lengths) for stage, lengths in json.loads(run.attrs["schedules"]).items()}
    traces = {}
    for stage, schedule in schedules.items():
        if stage in run.children:
            groups = run.children[stage].children
            ends = [groups[f"chain_{index}"] for index in range(schedule.chains)]
            chains = [Chain(end.arrays, json.loads(end.attrs["generator"])) for end in ends]
            traces[stage] = Trace(chains, groups["draws"].arrays)
    return schedules, run.children["setup"].arrays, traces
