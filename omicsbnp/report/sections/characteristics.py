"""What sets the subtypes apart: clinical variables, and marker features."""

import re

import pandas as pd

from omicsbnp import clinical, plots
from omicsbnp.display import SIGNIFICANT, p_value
from omicsbnp.errors import counted
from omicsbnp.report.analysis import Analysis
from omicsbnp.report.grouping import Grouping
from omicsbnp.report.section import Section
from omicsbnp.report.wording import listed

_QUESTION = "Do subtypes match the clinical data?"
_NO_SUBTYPES = "There are not two subtypes to compare."
# Names of variables that subtypes should not follow, the strength that is worth a warning, and its advice.
_SUSPECTS = (
    (
        r"batch|plate(?!let)|sequencer|source.site|(^|[\W_])(cent(er|re)|run|lane|chip|slide|tss|lab)([\W_\d]|$)",
        0.3,
        "Rule out a batch effect before reading them as biology.",
    ),
    (r"^(sex|gender)$", 0.6, "Features on the sex chromosomes can cause this: consider leaving them out."),
)
_VARIABLES_SHOWN = 8
_MARKERS_NAMED = 5
_SUBTYPES_DRAWN = 12


def clinical_variables(analysis: Analysis) -> Section:
    """Each set of subtypes against every clinical column."""
    section, table = Section("Clinical variables"), analysis.cohort.clinical
    groupings = analysis.comparable_groupings()
    if not table.shape[1] or not groupings:
        section.text(_NO_SUBTYPES if table.shape[1] else "There are no clinical data.")
        return section
    results = {grouping: clinical.associations(grouping.labels, table) for grouping in groupings}
    tested = {grouping: _ranked(found) for grouping, found in results.items() if found["p"].notna().any()}
    if not tested:
        section.text("No clinical variable can be tested against the subtypes.")
        return section
    section.text(
        "The subtypes were found without the clinical data, and then compared with each clinical variable. "
        "A strong link to a known classification supports them. One to a batch or a laboratory is a warning."
    )
    lead, *others = tested
    section.save(results[lead], f"clinical-{lead.key}")
    _leading(section, lead, tested[lead], table)
    for grouping in others:
        shown = tested[grouping].head(_VARIABLES_SHOWN)[["n", "effect", "p_adjusted"]]
        section.folded(f"Clinical variables and the {grouping.title}").table(
            shown.set_axis(["Patients", "Strength", "Adjusted p"], axis=1).rename_axis("Variable"),
            "The variables that go most with these subtypes, with a strength from 0 to 1.",
            name=f"clinical-{grouping.key}",
            full=results[grouping],
            formats={"Strength": "{:.2f}".format, "Adjusted p": p_value},
        )
    _warn_of_artefacts(section, tested)
    return section


def marker_features(analysis: Analysis) -> Section:
    """The features that differ most between each subtype and the others."""
    section = Section("Markers of the subtypes")
    if not (groupings := analysis.comparable_groupings()):
        section.text(_NO_SUBTYPES)
        return section
    section.text(
        "These features differ most between a subtype and the other patients, and so help to name it. They "
        "have no p-values: the subtypes were made from the same features, which are bound to differ."
    )
    for grouping in groupings:
        platform = None if grouping.key == "bicluster" else grouping.name
        found = clinical.markers(grouping.labels, analysis.cohort, platform=platform, top=20)
        if grouping is groupings[0]:
            section.figure(
                plots.markers(found[found["group"].isin(grouping.sizes.index[:_SUBTYPES_DRAWN])], most=6),
                f"The strongest markers: {grouping.title}",
                "A bar to the right is a feature that is higher in the subtype than in the other patients, "
                "and one to the left is lower. Its length is the difference in standard deviations (SDs).",
                name=f"markers-{grouping.key}",
            )
        rows = [
            (*place, _leading_markers(markers, 1), _leading_markers(markers, -1))
            for place, markers in found.groupby(["group", "platform"], observed=True, sort=False)
        ]
        section.folded(f"Markers of the {grouping.title}").table(
            pd.DataFrame(rows, columns=["Subtype", "Platform", "Higher", "Lower"]),
            "The leading markers, strongest first.",
            name=f"markers-{grouping.key}",
            full=found,
        )
    return section


def _leading_markers(markers: pd.DataFrame, sign: int) -> str:
    return ", ".join(markers["feature"][sign * markers["effect"] > 0].head(_MARKERS_NAMED))


def _ranked(found: pd.DataFrame) -> pd.DataFrame:
    """Return the tested variables, the significant ones first, and strongest first among them."""
    by_strength = found.dropna(subset="p").sort_values("effect", ascending=False, kind="stable")
    return by_strength.sort_values("p_adjusted", key=lambda p: p >= SIGNIFICANT, kind="stable")


def _leading(section: Section, grouping: Grouping, found: pd.DataFrame, table: pd.DataFrame) -> None:
    linked = found[found["p_adjusted"] < SIGNIFICANT]
    if len(linked):
        strongest = listed(f"“{name}” ({effect:.2f})" for name, effect in linked["effect"].head(3).items())
        detail = f"On a scale from 0 (unrelated) to 1, the {grouping.title} go most with {strongest}."
        section.finding(_QUESTION, f"Yes, {len(linked)} of {counted(len(found), 'variable')}", detail)
    else:
        detail = f"The {grouping.title} were tested against {counted(len(found), 'variable')}."
        section.finding(_QUESTION, "No clear link", detail)
    section.figure(
        plots.associations(found),
        f"Clinical variables against the {grouping.title}",
        "A longer bar is a closer link. The p-values are adjusted for the number of variables tested.",
        name=f"clinical-{grouping.key}",
    )
    for name in linked.index[linked["kind"] == "categorical"][:2]:
        counts = clinical.matching_table(grouping.labels.rename(grouping.title), table[name])
        section.save(counts, f"matching-{name}")
        section.figure(
            plots.matching(counts),
            f"The {grouping.title} against the variable “{name}”",
            "Each row is a subtype of this report, and each cell counts its patients with that value.",
            name=f"matching-{name}",
        )


def _warn_of_artefacts(section: Section, tested: dict[Grouping, pd.DataFrame]) -> None:
    details = []
    for pattern, notable, advice in _SUSPECTS:
        links = [
            f"the {grouping.title} follow “{name}” ({row['effect']:.2f})"
            for grouping, found in tested.items()
            for name, row in found[
                (found["p_adjusted"] < SIGNIFICANT) & (found["effect"] >= notable)
            ].iterrows()
            if re.search(pattern, name, re.IGNORECASE)
        ]
        if links:
            details.append(f"T{listed(links, 3)[1:]}. {advice}")
    if details:
        section.finding("Could subtypes be an artefact?", "Possibly", " ".join(details), caution=True)
