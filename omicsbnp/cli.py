"""The `omicsbnp` command. Each command imports what it needs, so that help appears at once."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

import omicsbnp
from omicsbnp.errors import InputError

_PATH = click.Path(path_type=Path)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(omicsbnp.__version__, prog_name="omicsbnp")
def main() -> None:
    """Find disease subtypes and survival biomarkers in multi-omics data."""


def _report_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that a report and a batch share."""
    options = [
        click.option("-o", "--out", type=_PATH, required=True, metavar="DIR", help="The folder to write to."),
        click.option(
            "-p",
            "--parameters",
            "file",
            type=_PATH,
            metavar="FILE",
            help="A YAML file of parameters, which the other options override.",
        ),
        click.option(
            "--template",
            type=click.Choice(["full", "twl", "bicluster"]),
            help="Which models to fit.  [default: full]",
        ),
        click.option("--title", help="The report's heading."),
        click.option("--seed", type=int, help="Decides every draw.  [default: 1]"),
        click.option("--chains", type=int, help="Chains per model."),
        click.option("--warmup", type=int, help="Iterations that each chain discards."),
        click.option("--draws", type=int, help="Iterations that each chain keeps."),
        click.option(
            "--endpoint", metavar="NAME", help="The survival endpoint, such as pfi.  [default: overall]"
        ),
        click.option(
            "--covariate",
            "covariates",
            multiple=True,
            metavar="COLUMN",
            help="A clinical column to adjust the biomarkers for. Repeatable.",
        ),
        click.option(
            "--fdr", type=float, help="The biomarkers' Bayesian false discovery rate.  [default: 0.2]"
        ),
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="NAME=VALUE",
            help="Any other parameter, such as twl.resolution=1.5 or cuts.expression.k=3. Repeatable.",
        ),
        click.option(
            "--checkpoint",
            type=_PATH,
            metavar="DIR",
            help="Save the runs here as they go, and resume from here.",
        ),
        click.option("--scheduler", metavar="ADDRESS", help="Run the chains on this Dask scheduler."),
        click.option("-q", "--quiet", is_flag=True, help="Show no progress."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@main.command(short_help="Analyse a cohort and write an HTML report.")
@click.argument("data", metavar="[FOLDER]", type=_PATH, required=False)
@_report_options
@click.option(
    "--from-fits",
    "fits",
    type=_PATH,
    metavar="PATH",
    help="Use the saved fits of an earlier report, a folder or a file, with no sampling.",
)
@click.option("--notebook", type=_PATH, metavar="FILE", help="Run your own copy of a template.")
def report(
    out: Path,
    file: Path | None,
    notebook: Path | None,
    quiet: bool,
    settings: tuple[str, ...],
    **options: Any,
) -> None:
    """Analyse the cohort in FOLDER, and write DIR/report.html with its tables, figures and fits.

    FOLDER holds a table per platform and, if there is one, a clinical table. Without it, the report is of a
    simulated demo cohort.
    """
    from omicsbnp.report.execution import NotebookError
    from omicsbnp.report.make import make_report, resolved_parameters

    parameters = resolved_parameters(file, _changes(options, settings))
    try:
        click.echo(make_report(parameters, out=out, notebook=notebook, progress=not quiet))
    except NotebookError as error:
        raise click.ClickException(str(error)) from None


@main.command(short_help="Write several reports and an index page.")
@click.argument("sources", metavar="[SOURCE]...", type=_PATH, nargs=-1)
@_report_options
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=A,B",
    help="Make a report for each value, as in twl.resolution=0.5,1,2. Repeatable.",
)
def batch(
    sources: tuple[Path, ...],
    out: Path,
    file: Path | None,
    quiet: bool,
    settings: tuple[str, ...],
    vary: tuple[str, ...],
    **options: Any,
) -> None:
    """Write a report for each SOURCE and each varied setting, and DIR/index.html with their findings.

    A SOURCE is a cohort's folder, or a YAML file of parameters that stands in for --parameters.
    """
    from omicsbnp.report.batch import combinations, make_batch
    from omicsbnp.report.make import resolved_parameters

    changes = _changes(options, settings)
    named = [
        (source.stem, resolved_parameters(source, changes))
        if source.suffix.lower() in (".yaml", ".yml")
        else (source.resolve().name, resolved_parameters(file, changes | {"data": source}))
        for source in sources
    ] or [("demo" if file is None else file.stem, resolved_parameters(file, changes))]
    made = make_batch(combinations(named, _assignments(vary, "[{}]")), out=out, progress=not quiet)
    click.echo(made.index)
    if made.failures:
        raise click.ClickException("\n".join(f"{name}: {cause}" for name, cause in made.failures.items()))


@main.command(short_help="Open the workbench in a browser.")
@click.argument("folder", type=click.Path(exists=True, path_type=Path), required=False)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=5006, show_default=True, help="0 takes any free port."
)
@click.option("--show/--no-show", default=True, help="Whether to open a browser.")
def app(folder: Path | None, port: int, show: bool) -> None:
    """Serve the workbench on 127.0.0.1, starting from the cohort in FOLDER if one is given."""
    omicsbnp.widgets.serve(folder, port=port, show=show)


@main.command(short_help="Copy the tutorials to a folder.")
@click.argument("folder", metavar="DIR", type=_PATH)
def tutorials(folder: Path) -> None:
    """Copy the tutorial notebooks and report templates to DIR. Copies that you have changed are kept."""
    from omicsbnp.report.shipped import copy_tutorials

    copies = copy_tutorials(folder)
    for file in copies.edited:
        click.echo(f"Kept your {file}, which differs from the original. Remove it to get a fresh copy.")
    click.echo(f"The notebooks are in {folder}. Open the first in JupyterLab.")


def _changes(options: dict[str, Any], settings: Iterable[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())} | _assignments(
        settings
    )


def _assignments(texts: Iterable[str], pattern: str = "{}") -> dict[str, Any]:
    """Return the values of NAME=VALUE options, read as YAML after they are put in the pattern."""
    from omicsbnp.report import yaml_text

    values = {}
    for text in texts:
        name, _, value = map(str.strip, text.partition("="))
        if not name or not value:
            raise InputError(f"Expected NAME=VALUE, such as twl.resolution=1.5, not {text!r}.")
        values[name] = yaml_text.parse(pattern.format(value))
    return values
