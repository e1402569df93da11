import importlib
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from small_runs import MODELS, SHORT, assert_same_draws, cohort, finished, start

import omicsbnp as ob
from omicsbnp.sampling.workers import Workers


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as executor:
        yield executor


class Arrivals:
    """Data that leaves a file in a folder each time that a process unpickles it."""

    def __init__(self, folder):
        self.folder = folder

    def __setstate__(self, state):
        self.folder = state["folder"]
        (self.folder / f"{os.getpid()}-{time.time_ns()}").touch()


def double(data, number):
    time.sleep(0.01)
    return 2 * number


@pytest.mark.parametrize("name", MODELS)
def test_no_executor_changes_a_draw(name, client, processes):
    with ThreadPoolExecutor(1) as one_thread:
        for executor in (one_thread, processes, client, client.get_executor()):
            assert_same_draws(start(name, executor=executor).wait(), finished(name))


@pytest.mark.parametrize("engine", ["client", "processes"])
def test_data_is_not_sent_with_every_task(engine, request, tmp_path):
    executor = request.getfixturevalue(engine)
    with Workers(Arrivals(tmp_path), executor) as workers:
        for _ in range(5):
            assert list(workers.map(double, [(n,) for n in range(8)])) == list(range(0, 16, 2))
            if engine == "client":
                executor.amm.run_once()  # drops surplus copies, as Dask does every two seconds
    senders = [file.name.split("-")[0] for file in tmp_path.iterdir()]
    elsewhere = [pid for pid in senders if pid != str(os.getpid())]
    assert 1 <= len(elsewhere) <= (2 if engine == "client" else 8)  # a plain pool cannot address its workers


def test_workers_forget_the_data_afterwards(client):
    start("twl", executor=client).wait()
    assert set(
        client.run(lambda: len(importlib.import_module("omicsbnp.sampling.workers")._delivered)).values()
    ) == {0}


def test_files_are_written_and_read_beside_a_dask_client(client, tmp_path):
    start("twl", executor=client, checkpoint=tmp_path / "run.nc").wait().save(tmp_path / "fit.nc")
    assert_same_draws(ob.load(tmp_path / "fit.nc"), start("twl", checkpoint=tmp_path / "run.nc").wait())


def test_replicates_on_a_cluster_equal_local_ones(client):
    local, remote = (
        ob.stability(ob.TWL(), cohort(), replicates=3, executor=e, **SHORT) for e in (None, client)
    )
    pd.testing.assert_frame_equal(local.consensus("expression"), remote.consensus("expression"))


def test_a_lost_worker_changes_nothing(client):
    run = start("twl", draws=25_000, executor=client)
    run.snapshot()
    holder = next(
        address for address, keys in client.has_what().items() if any("omicsbnp" in str(k) for k in keys)
    )
    os.kill(client.run(os.getpid)[holder], 9)
    assert run.running
    remote, local = run.wait(), start("twl", draws=25_000).wait()
    assert_same_draws(remote, local)
    np.testing.assert_array_equal(remote.labels("mirna"), local.labels("mirna"))
