"""A whole report: its sections as one page, and the files beside it."""

import json
from dataclasses import asdict
from pathlib import Path

from bokeh.util.paths import static_path

from omicsbnp.errors import InputError, counted, name_some
from omicsbnp.report import layout, wording
from omicsbnp.report.analysis import Analysis
from omicsbnp.report.folder import OutputFolder
from omicsbnp.report.pages import render
from omicsbnp.report.parameters import FilePath
from omicsbnp.report.progress import say
from omicsbnp.report.saved_fits import save_fits
from omicsbnp.report.section import Section
from omicsbnp.spreadsheet import to_csv


class Report:
    """The sections that a template adds, in order. The page opens with all their findings."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.sections: dict[str, Section] = {}

    def add(self, section: Section) -> Section:
        """Add a section, in the place of an earlier one with its title, and return it for the notebook to show."""
        others = {
            file for each in self.sections.values() if each.title != section.title for file in each.files
        }
        if taken := others & set(section.files):
            raise InputError(
                f"Another section saves {name_some(taken)}. Give each table and figure its own name."
            )
        self.sections[section.title] = section
        say(f"Wrote the section {section.title!r}")
        return section

    def html(self) -> str:
        """Return the page, which holds its figures and scripts."""
        figures = [figure for section in self.sections.values() for figure in section.figures()]
        return render(
            "report",
            title=self.analysis.title,
            subtitle=self._subtitle(),
            sections=list(self.sections.values()),
            plots={figure.file: figure.interactive for figure in figures if figure.interactive},
            bokeh=(static_path() / "js" / "bokeh.min.js").read_text("utf-8"),
        )

    def write(self, out: FilePath) -> Path:
        """Write the page with its tables, figures, fits and parameters, and return the page's path."""
        findings = [asdict(each) for section in self.sections.values() for each in section.findings]
        brief = {"title": self.analysis.title, "subtitle": self._subtitle(), "findings": findings}
        files = {
            layout.PAGE: self.html().encode(),
            layout.PARAMETERS: self.analysis.parameters.to_yaml().encode(),
            layout.FINDINGS: json.dumps(brief, indent=1, ensure_ascii=False).encode(),
            layout.LABELS: to_csv(self.analysis.labels()),
            **{name: content for each in self.sections.values() for name, content in each.files.items()},
        }
        folder = OutputFolder(Path(out))
        with folder.replacing() as new:
            for name, content in files.items():
                (new / name).parent.mkdir(exist_ok=True)
                (new / name).write_bytes(content)
            save_fits(self.analysis.fits, self.analysis.saved, self.analysis.origin, new / layout.FITS)
        return folder.path / layout.PAGE

    def _subtitle(self) -> str:
        cohort = self.analysis.cohort
        platforms = f"{counted(len(cohort.platforms), 'platform')} ({wording.listed(cohort.platforms)})"
        return f"{counted(len(cohort.samples), 'patient')}, measured on {platforms}."
