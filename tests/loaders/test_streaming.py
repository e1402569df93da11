import numpy as np
import pandas as pd
import pytest

from omicsbnp import InputError, prepare
from omicsbnp.data_loaders import delimited, parquet, platforms, read_cohort, read_platform

SCALES = {
    "logs": lambda z: z,
    "proportions": lambda z: 1 / (1 + np.exp(-z)),
    "abundances": lambda z: np.exp(z + 3),
    "logs that start like proportions": lambda z: np.where(
        np.arange(z.shape[1]) < 100, 1 / (1 + np.exp(-z)), z
    ),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 12_000)
    for limit, value in {"WHOLE_CELLS": 2000, "CHUNK_CELLS": 2000, "HEAD_ROWS": 10}.items():
        monkeypatch.setattr(parquet, limit, value)


def simulated(scale):
    rng = np.random.default_rng(1)
    z = rng.normal(rng.normal(0, 2, 200), rng.uniform(0.2, 2, 200), (30, 200))
    samples = [f"TCGA-ZZ-{n:04d}-{'01' if n < 24 else '11'}" for n in range(30)]
    table = pd.DataFrame(SCALES[scale](z), samples, [f"f{n}" for n in range(200)]).round(5)
    return table.mask(rng.random(z.shape) < rng.choice([0, 0.05, 0.5], 200))


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    "name", ["samples_in_rows.csv", "features_in_rows.csv.gz", "features_in_rows.parquet"]
)
def test_streaming_keeps_what_prepare_would(tmp_path, scale, name):
    table = simulated(scale) if name.startswith("samples") else simulated(scale).T
    (table.to_parquet if name.endswith("parquet") else table.to_csv)(path := tmp_path / name)
    whole, streamed = read_cohort({"m": path}), read_cohort({"m": path}, max_features=25).platforms["m"]
    kept = prepare(whole, max_features=25).platforms["m"].columns
    pd.testing.assert_frame_equal(streamed, whole.platforms["m"][kept])


@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_matrix_is_refused_with_remedies_that_work(tmp_path, monkeypatch, transposed):
    monkeypatch.setattr(platforms, "MAX_CELLS", 3000)
    table = simulated("logs")
    (table.T if transposed else table).to_csv(path := tmp_path / "m.csv")
    with pytest.raises(InputError, match="max_features="):
        read_platform(path)
    assert read_platform(path, max_features=50).shape == (30, 50)
    np.testing.assert_array_equal(
        read_platform(path, features=["f199", "f0", "absent"]), table[["f0", "f199"]]
    )


def test_a_fault_far_down_the_file_is_found(tmp_path):
    table = simulated("logs").T.astype(object)
    table.iloc[190, 3] = "failed"
    table.to_csv(path := tmp_path / "m.csv")
    with pytest.raises(InputError, match="'failed' at row 'f190'"):
        read_platform(path, max_features=5)


@pytest.mark.parametrize("whole_cells", [10, 10**6])
def test_a_parquet_file_keeps_consecutive_patient_numbers(whole_cells, tmp_path, monkeypatch):
    for limit in ("WHOLE_CELLS", "CHUNK_CELLS"):
        monkeypatch.setattr(parquet, limit, whole_cells)
    ids = pd.RangeIndex(101, 1501, 2, name="patient")
    table = pd.DataFrame(np.random.default_rng(0).integers(5000, size=(len(ids), 4)), ids).add_prefix("g")
    table.to_parquet(path := tmp_path / "m.parquet")
    found = read_platform(path, orientation="samples_in_rows")
    assert list(found.index) == list(map(str, ids))
    np.testing.assert_array_equal(found, table)
