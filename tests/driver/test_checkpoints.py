import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from small_runs import MODELS, SHORT, assert_same_draws, cohort, finished, start

import omicsbnp as ob
from omicsbnp.sampling import run as driver

# Dies without any clean-up, between writing its third checkpoint and moving it into place.
KILLED_IN_MID_WRITE = """
import os, sys, small_runs
writes = []
def sync(file):
    writes.append(file)
    if len(writes) == 3:
        os._exit(9)
os.fsync = sync
small_runs.start(sys.argv[1], draws=600, checkpoint=sys.argv[2], checkpoint_seconds=0).wait()
"""


@pytest.mark.parametrize("name", MODELS)
def test_a_killed_run_resumes_to_the_draws_of_an_unbroken_one(name, tmp_path, monkeypatch):
    path = tmp_path / "run.nc"
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_IN_MID_WRITE, name, path], cwd=Path(__file__).parent
    )
    assert killed.returncode == 9
    unbroken = start(name, draws=600).wait()

    firsts, advance = [], driver.advance_chain
    monkeypatch.setattr(driver, "advance_chain", lambda *task: firsts.append(task[3]) or advance(*task))
    assert_same_draws(start(name, draws=600, checkpoint=path).wait(), unbroken)
    assert firsts[0] > 0
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", MODELS)
def test_a_finished_checkpoint_extends_and_is_never_cut_back(name, tmp_path):
    path = tmp_path / "run.nc"
    start(name, checkpoint=path).wait()
    assert_same_draws(start(name, draws=400, checkpoint=path).wait(), start(name, draws=400).wait())
    assert_same_draws(start(name, checkpoint=path).wait(), finished(name))
    assert start(name, draws=400, checkpoint=path).snapshot().iterations() == 460


def test_a_checkpoint_of_another_run_is_refused_and_kept(tmp_path):
    path = tmp_path / "run.nc"
    start("twl", checkpoint=path).wait()
    saved = path.read_bytes()
    others = {
        "seed": lambda: start("twl", seed=2, checkpoint=path),
        "chains": lambda: start("twl", chains=3, checkpoint=path),
        "warmup": lambda: start("twl", warmup=100, checkpoint=path),
        "model": lambda: start("selection", checkpoint=path),
        "resolution": lambda: ob.TWL(resolution=2).start(cohort(), checkpoint=path, **SHORT),
        "data": lambda: ob.TWL().start(cohort().subset(cohort().samples[1:]), checkpoint=path, **SHORT),
    }
    for difference, other in others.items():
        with pytest.raises(ob.InputError, match=f"run with other {difference}"):
            other()
    assert path.read_bytes() == saved


def test_a_file_that_is_no_checkpoint_is_not_overwritten(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ob.InputError, match="not an omicsbnp checkpoint"):
        start("twl", checkpoint=path)
    assert path.read_text() == "mine"


def test_a_full_disk_loses_neither_the_checkpoint_nor_the_run(tmp_path, monkeypatch):
    def full(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "run.nc"
    start("twl", checkpoint=path).wait()
    saved = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.warns(UserWarning, match="No space left"):
        assert start("twl", draws=400, checkpoint=path).wait().is_complete()
    with pytest.raises(OSError, match="No space left"):
        finished("twl").save(path)
    assert path.read_bytes() == saved
    assert list(tmp_path.iterdir()) == [path]


def test_a_checkpoint_of_format_version_1_always_resumes(tmp_path, monkeypatch):
    """It holds 50 iterations on the cohort of the saved fit beside it. Never write it again."""
    folder = Path(__file__).with_name("format_1")
    path = shutil.copy(folder / "twl_checkpoint.nc", tmp_path)
    firsts, advance = [], driver.advance_chain
    monkeypatch.setattr(driver, "advance_chain", lambda *task: firsts.append(task[3]) or advance(*task))
    saved = ob.load(folder / "twl.nc").cohort
    fit = ob.TWL().fit(saved, chains=2, warmup=20, draws=80, progress=False, checkpoint=path)
    assert (firsts, fit.iterations()) == ([50, 50], 100)
