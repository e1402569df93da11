"""The workbench as a user meets it: on the served app and in JupyterLab, offline."""

import io
import json
import re
import secrets
import socket

import nbformat
import pandas as pd
import pytest
from browser import Figure, offline_page, running

LOADER_AND_CUTTER = """
cohort = loader.cohort
print("features kept:", cohort.platforms["expression"].shape[1])
ob.widgets.Cutter(bench.monitors["TWL"].fit, platform="mirna", k=2)
"""


def app(folder, study=None):
    return running(["-c", f"import omicsbnp; omicsbnp.widgets.serve({study!r}, port=0, show=False)"], folder)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def enter(page, label, value):
    field = page.get_by_label(label, exact=True).first
    field.fill(str(value))
    field.press("Tab")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_text(button, exact=True).click()
    return download.value.path().read_text("utf-8-sig")


def load_watch_and_cut(page):
    """Return the height at which the tree ends up cut."""
    press(page, "Use the demo cohort")
    Figure(page, "Kept 450 of 450").read("title")
    press(page, "Fit")
    enter(page, "Chains", 2)
    enter(page, "Burn-in", 100)
    enter(page, "Draws", 300_000)
    press(page, "Start")
    traces, reach = Figure(page, "Occupied clusters"), "data[1].xs[0].at(-1)"
    traces.wait_until(f"{reach} > Math.max(200, {traces.read(reach)})")
    press(page, "Stop")
    page.get_by_text("Stopped early").wait_for()

    press(page, "Subtypes")
    tree, curves = Figure(page, "Cut at"), Figure(page, "Log-rank")
    assert tree.read("title").startswith("Cut at 1.000")
    before = curves.read("[title, data[3].xs.length]")
    tree.drag((100, 1), (100, 1.39))
    curves.wait_until(f"title != {json.dumps(before[0])} && data[3].xs.length < {before[1]}")
    height = float(page.get_by_label("Height", exact=True).input_value())
    assert height == pytest.approx(1.39, abs=0.02)
    return height


def labels_from(script):
    exec(script, variables := {})
    return variables["labels"]


def test_served_app_goes_from_the_demo_to_labels_that_its_code_reproduces(tmp_path):
    with app(tmp_path) as url, offline_page() as visit:
        page = visit.page
        page.goto(url)
        height = load_watch_and_cut(page)
        labels = pd.read_csv(io.StringIO(downloaded(page, "Download labels")), index_col=0, dtype=str)
        press(page, "Correspondence")
        Figure(page, "Samples from group to group").read("title")
        page.reload()
        press(page, "Show the code")
        script = page.locator("pre").text_content()
        assert downloaded(page, "Download the script").strip() == script.strip()
        assert f"height: {height}" in downloaded(page, "Save as report parameters")
    assert visit.errors == visit.outside_requests == []
    assert labels_from(script).astype(str).to_dict() == labels["expression"].to_dict()


def test_jupyterlab_runs_the_workbench_and_single_components(tmp_path):
    pytest.importorskip("jupyterlab")
    cells = [
        "import omicsbnp as ob\nbench = ob.widgets.Workbench()\nbench",
        "bench.labels.to_csv('labels.csv'); open('script.py', 'w').write(bench.code); print('files', 'written')",
        "loader = ob.widgets.Loader()\nloader",
        LOADER_AND_CUTTER,
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel)
    nbformat.write(notebook, tmp_path / "work.ipynb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex()
    command = [
        *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *("--expose-app-in-browser", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    homes = {
        name: str(tmp_path / "home") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    }
    with running(command, tmp_path, JUPYTER_TOKEN=token, **homes) as url, offline_page(height=1600) as visit:
        page = visit.page

        def run_cell(index):
            page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {index}")
            page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")

        page.goto(f"{url.partition('/lab')[0]}/lab/tree/work.ipynb?token={token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        run_cell(0)
        height = load_watch_and_cut(page)
        run_cell(1)
        page.get_by_text("files written").wait_for()

        run_cell(2)
        page.locator(".jupyter-button", has_text="Use the demo cohort").click()
        Figure(page, "Kept 450 of 450").read("title")
        page.locator(".jupyter-widgets .noUi-handle").first.press("Home")
        Figure(page, "Kept 50 of 450").read("title")
        run_cell(3)
        page.get_by_text("features kept: 50").wait_for()
        Figure(page, "Cut at").wait_until("title.includes('2 subtypes') && view.model.x_range.end == 203")
    assert visit.errors == visit.outside_requests == []
    script = (tmp_path / "script.py").read_text()
    assert f"height={height}" in script
    labels = pd.read_csv(tmp_path / "labels.csv", index_col=0, dtype=str)["subtype"]
    assert labels_from(script).astype(str).to_dict() == labels.to_dict()


def test_uploaded_study_keeps_html_as_text_and_its_blocks_and_bars_answer_clicks(tmp_path, hostile_study):
    with app(tmp_path) as url, offline_page() as visit:
        page = visit.page
        page.goto(url)
        page.locator("input[type=file]").set_input_files(sorted(hostile_study.iterdir()))
        Figure(page, "Kept").read("title")
        press(page, "Fit")
        page.get_by_text("Independence").wait_for()
        for model, own_control in (("Bicluster", "Resolution"), ("Selection", "Covariates")):
            press(page, model)
            page.get_by_text("Independence").wait_for(state="detached")
            page.get_by_text(own_control, exact=True).wait_for()
            enter(page, "Chains", 1)
            press(page, "Start")
            page.get_by_text("Finished").wait_for()

        press(page, "Subtypes")
        tree = Figure(page, "Cut at")
        x, y = tree.pixel(10.5, 0)
        page.mouse.move(x, y + 150, steps=2)
        page.locator(".bk-tooltip-row-value", has_text="<img src=x onerror=alert(1)>").first.wait_for()
        page.get_by_role("columnheader", name="<b>A</b>").wait_for()

        press(page, "Biclusters")
        page.get_by_text("Probe cluster 1 in subtype 1").wait_for()
        x, y = Figure(page, "expression:").pixel(59, 0.5)
        page.mouse.click(x, y + 300)
        page.get_by_text(re.compile(r"Probe cluster \d+ in subtype [^1]")).wait_for()

        press(page, "Biomarkers")
        chosen = page.get_by_label("Cluster", exact=True)
        second = chosen.locator("option").nth(1).inner_text()
        Figure(page, r"\d+ predictor").click(0.5, -1)
        page.get_by_text(f"The probes of {second}").wait_for()
        assert page.locator("img[src=x]").count() == page.locator("b", has_text="A").count() == 0
    assert visit.errors == visit.outside_requests == []
