"""Imports run one way, as docs/architecture.md says."""

import ast
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"errors", "display", "limits", "spreadsheet"},
    {"tables", "cohort", "outcomes"},
    {"preprocessing"},
    {"data_loaders", "simulate"},
    {"sampling", "storage"},
    {"mixture"},
    {"partitions"},
    {"clinical"},
    {"twl", "bicluster"},
    {"selection", "robustness"},
    {"plots"},
    {"report", "notebooks"},
    {"widgets"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_parts(node):
    """Yield the parts of omicsbnp that are imported at run time."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.ImportFrom):
        paths = [f"{node.module}.{alias.name}".split(".") for alias in node.names]
        yield from (path[1] for path in paths if path[0] == "omicsbnp" and path[1] in LEVEL)
    for child in ast.iter_child_nodes(node):
        yield from imported_parts(child)


def test_no_module_imports_from_a_higher_layer():
    upward = []
    for folder in ("omicsbnp", "data_loaders", "widgets"):
        for file in (ROOT / folder).rglob("*.py"):
            part = file.relative_to(ROOT).with_suffix("").parts[folder == "omicsbnp"]
            imported = imported_parts(ast.parse(file.read_text(encoding="utf-8")))
            upward += [f"{file.relative_to(ROOT)}: {name}" for name in imported if LEVEL[name] > LEVEL[part]]
    assert upward == []


def test_models_load_no_plotting_or_notebook_library():
    heavy = {"arviz", "holoviews", "panel", "matplotlib", "sklearn", "statsmodels", "xarray", "papermill"}
    code = "import sys; from omicsbnp import TWL, Bicluster, Selection; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert heavy.isdisjoint(loaded.split())
