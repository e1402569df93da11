import hashlib
import json
import shutil
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from browser import offline_page
from click.testing import CliRunner
from report_helpers import contents, write_study

import omicsbnp as ob
from omicsbnp.cli import main
from omicsbnp.report import make_report, template_path

MARKUP = "</script><img src=x onerror=alert(1)>"
SHORT = ["--chains", "2", "--warmup", "100", "--draws", "200"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def labels_in(folder):
    return pd.read_csv(folder / "labels.csv", index_col=0, dtype=str)


def papermill(folder, *arguments):
    command = [sys.executable, "-m", "papermill", template_path("twl"), "executed.ipynb", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A part of the demo cohort, with markup and formulas for names."""
    demo = ob.simulate.demo_cohort(samples=120)
    ids = {"SIM-0001": MARKUP, "SIM-0002": "=1+1"}
    expression = demo.platforms["expression"].iloc[:, :150].rename(index=ids).add_prefix("<b>")
    platforms = {"expression": expression, "<i>mirna & {co}": demo.platforms["mirna"].rename(index=ids)}
    clinical = demo.clinical.rename(index=ids, columns={"subtype": MARKUP}).replace({"A": "@<u>A"})
    return write_study(tmp_path_factory.mktemp("data") / "my {study}", platforms, clinical)


@pytest.fixture(scope="module")
def made(study, tmp_path_factory):
    """The full report, made where the user's own "python3" kernel is another program."""
    root = tmp_path_factory.mktemp("made")
    (root / "kernels" / "python3").mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "Another Python", "language": "python"}
    (root / "kernels" / "python3" / "kernel.json").write_text(json.dumps(spec))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_PATH", str(root))
        patch.chdir(study.parent)
        result = run("report", study.name, "--out", root / "out {1}", "--seed", 3, *SHORT)
    assert result.exit_code == 0, result.output
    return root / "out {1}", result


def test_the_report_has_all_its_parts(made, study):
    out, result = made
    files, page = contents(out), (out / "report.html").read_text("utf-8")
    assert result.stdout == f"{out / 'report.html'}\n"
    assert "Reading the data" in result.stderr
    assert {"report.ipynb", "parameters.yaml", "fits/selection.nc", "figures/heatmap-expression.svg"} <= set(
        files
    )
    assert hashlib.sha256((study / "clinical.csv").read_bytes()).hexdigest() in page
    assert "The saved fits hold patient data" in page
    assert str(study.parent) not in page
    labels = labels_in(out)
    assert "'=1+1" in labels.index
    assert labels.loc[MARKUP, "twl_expression"] == ob.load(out / "fits/twl.nc").labels("expression")[MARKUP]
    outputs = [
        output for cell in nbformat.read(out / "report.ipynb", 4).cells for output in cell.get("outputs", [])
    ]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert any("Kaplan-Meier curves" in output.get("data", {}).get("text/html", "") for output in outputs)


def test_the_page_works_offline_and_its_cut_moves(made):
    title = (
        "() => [...Bokeh.documents[0].all_models].find(m => m.title?.text?.startsWith('Cut at')).title.text"
    )
    with offline_page() as visit:
        page = visit.page
        page.set_default_timeout(60_000)
        page.goto((made[0] / "report.html").as_uri())
        page.wait_for_function(
            "() => Bokeh.documents.length == 3 && Bokeh.documents.every(each => each.is_idle)"
        )
        assert page.evaluate("() => [...document.images].every(image => image.naturalWidth > 100)")
        assert MARKUP in page.inner_text("#findings")
        assert page.locator("main u, main i, img[src=x]").count() == 0
        before, tree = page.evaluate(title), page.locator(".live").first
        tree.click(position={"x": 400, "y": 150})
        page.wait_for_function(f"before => ({title})() != before", arg=before)
        assert page.evaluate(title).startswith("Cut at 0.")
        assert (visit.errors, visit.outside_requests) == ([], [])


def test_plain_papermill_with_the_saved_parameters_gives_the_same_labels(made, tmp_path):
    result = papermill(
        tmp_path, "-f", made[0] / "parameters.yaml", "-p", "template", "twl", "-p", "out", "again"
    )
    assert result.returncode == 0, result.stderr
    pd.testing.assert_frame_equal(labels_in(tmp_path / "again"), labels_in(made[0]).filter(like="twl_"))
    assert (tmp_path / "again" / "report.html").exists()


def test_plain_papermill_refuses_a_misspelt_parameter(tmp_path):
    result = papermill(tmp_path, "-p", "sead", "2")
    assert result.returncode
    assert "Did you mean 'seed'?" in result.stderr


def test_a_report_from_saved_fits_replaces_the_earlier_one_and_a_failure_leaves_it(made, tmp_path):
    out = tmp_path / "out"
    shutil.copytree(made[0], out)
    (out / "figures" / "mine.svg").write_text("mine")
    result = run(
        "report", "--from-fits", out, "--out", out, "--template", "twl", "--set", "cuts.expression.k=2"
    )
    assert result.exit_code == 0
    assert "Sampling" not in result.stderr
    assert labels_in(out)["twl_expression"].nunique() == 2
    files = contents(out)
    assert files["figures/mine.svg"] == b"mine"
    assert [name for name in files if "bicluster" in name or "heatmap" in name] == ["fits/bicluster.nc"]
    for name in ("twl", "bicluster", "selection"):  # sampling is never lost to a report that needs less of it
        assert files[f"fits/{name}.nc"] == (made[0] / "fits" / f"{name}.nc").read_bytes()

    (tmp_path / "empty").mkdir()
    result = run("report", tmp_path / "empty", "--out", out, "--quiet")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: Found no omics matrix")
    assert "Traceback" not in result.output
    assert contents(out) == files


def test_a_batch_goes_on_after_a_failure_and_indexes_both(study, tmp_path):
    result = run(
        "batch", study, "--vary", "endpoint=pfi,overall", "--template", "bicluster", "--out", tmp_path, *SHORT
    )
    index = (tmp_path / "index.html").read_text("utf-8")
    assert result.exit_code == 1
    assert "endpoint = pfi: endpoint must be one of 'overall'" in result.stderr
    assert "This report failed. endpoint must be" in index
    assert 'href="my-study-endpoint-overall/report.html"' in index
    assert "joint subtypes" in index
    assert (tmp_path / "my-study-endpoint-overall" / "fits" / "selection.nc").exists()


def test_a_fault_in_a_users_notebook_is_named(tmp_path):
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")]), tmp_path / "mine.ipynb"
    )
    result = run("report", "--notebook", tmp_path / "mine.ipynb", "--out", tmp_path / "out")
    assert result.stderr.startswith("Error: mine.ipynb failed with ZeroDivisionError")
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="The notebook sends a POSIX signal")
def test_ctrl_c_stops_the_kernel_and_leaves_nothing(tmp_path):
    cell = "import os, signal, time; time.sleep(0.9); os.kill(os.getppid(), signal.SIGINT); time.sleep(600)"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)]), tmp_path / "slow.ipynb")
    code = "from signal import *; signal(SIGINT, default_int_handler); from omicsbnp.cli import main; main()"
    command = [sys.executable, "-c", code, "report", "--notebook", "slow.ipynb", "--out", "out"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.stderr.strip() == "Aborted!"
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "twl.resolutoin=2"], "Did you mean 'resolution'"),
        (["--set", "seed"], "Expected NAME=VALUE"),
        (["--set", "fdr.x=1"], "'fdr' has no entries"),
        (["--draws", "0"], "draws must be"),
        (["--parameters", "absent.yaml"], "absent.yaml: The file cannot be read"),
        (["--notebook", "absent.ipynb"], "There is no notebook"),
    ],
)
def test_a_bad_option_is_refused_at_once(tmp_path, arguments, message):
    result = run("report", "--out", tmp_path / "out", *arguments)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_python_refuses_a_misspelt_parameter_and_a_users_page(tmp_path):
    with pytest.raises(ob.InputError, match="Did you mean 'chains'"):
        make_report(out=tmp_path, chain=2)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ob.InputError, match="which no report wrote"):
        make_report(out=tmp_path)


def test_help_imports_nothing_heavy():
    code = "import sys, omicsbnp.cli as cli; cli.main(['report', '-h'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "--from-fits" in words
    assert not {"numpy", "pandas", "papermill"} & set(words)
    assert ob.__version__ in run("--version").stdout


def test_app_serves_the_folder(study, monkeypatch):
    calls = []
    monkeypatch.setattr(ob.widgets, "serve", lambda folder, **options: calls.append((folder, options)))
    assert run("app", study, "--port", 0, "--no-show").exit_code == 0
    assert calls == [(study, {"port": 0, "show": False})]


def test_tutorials_are_copied_and_an_edited_one_is_kept(tmp_path):
    run("tutorials", tmp_path)
    first, second, *_ = sorted(tmp_path.glob("*.ipynb"))
    first.write_text("my answers")
    second.unlink()
    result = run("tutorials", tmp_path)
    assert result.stdout.count("Kept your") == 1
    assert first.read_text() == "my answers"
    assert second.exists()
    assert (tmp_path / "templates" / "full.ipynb").exists()
