"""Making a report from Python: run a template, and put its files in place."""

import sys
from pathlib import Path
from typing import Any

from omicsbnp.errors import InputError
from omicsbnp.report.execution import execute
from omicsbnp.report.folder import OutputFolder
from omicsbnp.report.layout import NOTEBOOK, PAGE, PARAMETERS, fixed_names
from omicsbnp.report.parameters import FilePath, ReportParameters
from omicsbnp.report.shipped import template_path


def make_report(
    parameters: ReportParameters | FilePath | None = None,
    *,
    out: FilePath,
    notebook: FilePath | None = None,
    progress: bool = True,
    **changes: Any,
) -> Path:
    """Run a report template with papermill, and return the path of `report.html`.

    An earlier report in the folder is replaced only once the new one is complete.

    Example:
        >>> make_report(data="study", template="twl", seed=2, out="out")

    Args:
        parameters: The parameters, or their YAML file. By default, those of the report that `fits` names,
            or else the full report of the demo cohort.
        out: The folder for the report and its tables, figures and fits.
        notebook: Your own copy of a template, to run instead.
        progress: Whether to say on standard error what is being done.
        **changes: Any of `ReportParameters`, which take precedence.

    Raises:
        InputError: The data, a parameter or the folder cannot be used.
    """
    chosen = resolved_parameters(parameters, changes).anchored(Path.cwd())
    template = template_path(chosen.template) if notebook is None else Path(notebook).expanduser().absolute()
    if not template.is_file() or template.suffix != ".ipynb":
        raise InputError(f"There is no notebook {template}. Name a file that ends in .ipynb.")
    folder = OutputFolder(Path(out))
    folder.require_free([NOTEBOOK, *fixed_names(chosen.template)])
    with folder.replacing() as new:
        executed = execute(template, chosen.given() | {"out": "report"}, folder=new, progress=progress)
        if not (new / "report" / PAGE).exists():
            raise InputError(f"{template.name} wrote no report. Its last cell must call report.write(out).")
        for entry in (new / "report").iterdir():
            entry.rename(new / entry.name)
        (new / NOTEBOOK).write_text(executed, encoding="utf-8")
    for file in folder.kept if progress else []:
        print(f"Kept your edited copy as {file}", file=sys.stderr)
    return folder.path / PAGE


def resolved_parameters(
    given: ReportParameters | FilePath | None, changes: dict[str, Any]
) -> ReportParameters:
    """Return the parameters that `make_report` uses for these arguments."""
    if given is None and changes.get("fits") is not None:
        earlier = Path(changes["fits"]).expanduser() / PARAMETERS
        given = earlier if earlier.is_file() else None
    if given is None:
        given = ReportParameters()
    return (given if isinstance(given, ReportParameters) else ReportParameters.load(given)).updated(changes)
