import re
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from xena_hub import simulated_hub

from omicsbnp.report.execution import execute

NOTEBOOKS = Path(str(files("omicsbnp.notebooks")))
TUTORIALS = sorted((NOTEBOOKS / "tutorials").glob("*.ipynb"))
ONLINE_STYLESHEET = re.compile(r'url\\":\\"(https://[^"]+\.css)')

# What each tutorial's text says of its results, checked in a last cell.
CLAIMS = {
    "01_tour": [
        "ob.partitions.adjusted_rand_index(labels, cohort.clinical['subtype']) > 0.9",
        "len(sel.selected()) == 2 and (sel.selected()['probe'] <= 'GENE030').all()",
        "twl.summary()['subtypes'].tolist() == [4, 3, 3]",
        "page.exists()",
    ],
    "02_your_data": [
        "(raw.clinical['event'] == demo.clinical['event']).all()",
        "(raw.platforms['methylation'] - demo.platforms['methylation']).abs().max(axis=None) < 1e-6",
        "loader.cohort is not None",
    ],
    "03_twl": [
        "fit.correspondence()['data1'].is_monotonic_decreasing",
        "sharing['accuracy'][0.4] > sharing['accuracy'][math.inf]",
        "sharing['correspondence'].is_monotonic_decreasing",
        "accuracy(published) > 0.9 and accuracy(nested_fit) > 0.9",
        "with_noise.labels('data5').nunique() == 1",
        "harm['accuracy'][0.4] < harm['accuracy'][math.inf]",
    ],
    "04_biclustering": [
        "pair_accuracy(fit, simulated).min() > 0.98",
        "noisy_accuracy.idxmax() == 'patients'",
    ],
    "05_survival_selection": [
        "study.truth.index.isin(fit.selected().index).sum() >= 4",
        "validation.concordance > 0.6 and null.selected().empty",
    ],
    "06_diagnostics": [
        "extended.converged and not (hasty.converged or plain.converged or longer.converged)",
        "powered.converged and powered.labels().nunique() == 3 < plain.labels().nunique()",
    ],
    "07_priors": [
        "abs(simulated - expected_clusters(100, 1, 0.5)[-1]) < 2",
        "expected_clusters(1000, 1, 0)[[99, 999]].round(1).tolist() == [5.2, 7.5]",
        "all(abs(expected_clusters(1000, *pair)[-1] - 46) < 2 for pair in ((10, 0), (1, 0.42)))",
    ],
    "08_lung_cancer": [
        "ob.partitions.adjusted_rand_index(labels, cohort.clinical['Expression_Subtype']) > 0.9"
    ],
}


@pytest.mark.parametrize("tutorial", TUTORIALS, ids=lambda file: file.stem)
def test_a_tutorial_runs_with_its_solutions_and_tells_the_truth(tutorial, tmp_path):
    notebook = nbformat.read(tutorial, 4)
    assert sum("solution" in cell.metadata.get("tags", []) for cell in notebook.cells) >= 2
    notebook.cells.append(nbformat.v4.new_code_cell("\n".join(f"assert {c}" for c in CLAIMS[tutorial.stem])))
    nbformat.write(notebook, tmp_path / tutorial.name)
    with simulated_hub(tmp_path / "cache") as hub:
        executed = execute(tmp_path / tutorial.name, folder=tmp_path)
    assert not ONLINE_STYLESHEET.findall(executed)
    assert bool(hub.requests) == ("needs the network" in notebook.cells[0].source)


def test_the_notebooks_are_stored_without_outputs_and_link_in_order():
    assert [file.stem for file in TUTORIALS] == list(CLAIMS)
    for file in NOTEBOOKS.glob("*/*.ipynb"):
        assert not any(cell.get("outputs") for cell in nbformat.read(file, 4).cells), file.name
    for file, following in pairwise(TUTORIALS):
        assert f"({following.name})" in nbformat.read(file, 4).cells[-1].source
