"""Whether the platforms group the patients alike."""

from itertools import combinations

import pandas as pd

from omicsbnp import clinical, plots
from omicsbnp.partitions import UNASSIGNED, adjusted_rand_index
from omicsbnp.report.analysis import Analysis
from omicsbnp.report.grouping import Grouping
from omicsbnp.report.section import Section
from omicsbnp.report.wording import percent
from omicsbnp.twl import TWLResult

_QUESTION = "Do the platforms agree?"
_LARGELY, _IN_PART = 0.6, 0.15  # of the mean adjusted Rand index
_TOP, _TOP_SHARE = 50, 0.1  # the patients who are compared with the rest: whichever is more
_INDEX = "Agreement of subtypes"


def platform_agreement(analysis: Analysis) -> Section:
    """TWL's correspondence between platforms, overall and patient by patient."""
    section = Section("Agreement between platforms")
    if (fit := analysis.fits.get("twl")) is None:
        section.text(analysis.missing["twl"])
        return section
    divided = [grouping for grouping in analysis.groupings_of("twl") if len(grouping.sizes) > 1]
    if (pairs := _pairs(fit, divided)).empty:
        reason = (
            "There is only one platform."
            if len(fit.platforms) == 1
            else "No two platforms both divide the same patients into subtypes."
        )
        section.text(reason)
        section.finding(_QUESTION, "Nothing to compare", reason)
        return section

    indices = pairs[_INDEX]
    best, worst = (" and ".join(pairs.iloc[row, :2]) for row in (0, -1))
    detail = f"On a scale from 0 (chance) to 1 (the same subtypes), {best} agree "
    if len(pairs) == 1:
        detail += f"at {indices.max():z.2f}."
    else:
        detail += f"most ({indices.max():z.2f}), and {worst} least ({indices.min():z.2f})."
    answer = "Largely" if indices.mean() >= _LARGELY else "In part" if indices.max() >= _IN_PART else "Hardly"
    section.finding(_QUESTION, answer, detail)

    section.text(
        "Platforms measure different biology, so their subtypes often overlap only in part. The agreement of "
        "subtypes is the adjusted Rand index: 0 is what chance gives, and 1 is the same subtypes. The findings "
        f"say “largely” from a mean of {_LARGELY}, and “hardly” if no pair reaches {_IN_PART}."
    )
    formats = {_INDEX: "{:z.2f}".format, "Correspondence": percent, "By chance": percent}
    caption = (
        "Each pair of platforms, closest first. Correspondence is how often the model gives a patient the same "
        "label on both."
    )
    section.table(pairs, caption, name="platform-agreement", formats=formats)
    section.text(
        "The model lines labels up across platforms and draws them together, so even unrelated platforms "
        "correspond somewhat more often than chance. A small excess is no evidence of shared biology.",
        style="remark",
    )
    section.save(fit.pair_correspondence().round(4).pipe(_flat_pairs), "correspondence-by-pair")
    section.figure(
        plots.cluster_flow({grouping.name: grouping.labels for grouping in divided}),
        "Patients from platform to platform",
        "Each column holds one platform's subtypes. A broad ribbon is a set of patients who stay together from one "
        "platform to the next; a subtype that fans out is one that the next platform divides. Grey is unassigned.",
        name="platform-flow",
    )
    _by_patient(section, fit, analysis)
    return section


def _pairs(fit: TWLResult, groupings: list[Grouping]) -> pd.DataFrame:
    observed, chance, rows = fit.correspondence(), fit.chance_correspondence(), []
    assigned = {each.name: each.labels[each.labels != UNASSIGNED] for each in groupings}
    for pair in combinations(assigned, 2):
        first, second = (assigned[name] for name in pair)
        if (shared := first.index.isin(second.index).sum()) > 2:
            rows.append(
                (*pair, shared, adjusted_rand_index(first, second), observed.loc[pair], chance.loc[pair])
            )
    columns = [
        "Platform",
        "Other platform",
        "Patients assigned on both",
        _INDEX,
        "Correspondence",
        "By chance",
    ]
    return pd.DataFrame(rows, columns=columns).sort_values(_INDEX, ascending=False, ignore_index=True)


def _flat_pairs(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis([" and ".join(pair) for pair in table.columns], axis=1)


def _by_patient(section: Section, fit: TWLResult, analysis: Analysis) -> None:
    scores, table = fit.sample_correspondence(), analysis.cohort.clinical
    section.save(scores.round(4).to_frame(), "correspondence-by-patient")
    enriched = clinical.enrichment(scores, table, top=max(_TOP, round(_TOP_SHARE * scores.count())))
    colour = next(iter(analysis.strips()), None)
    top = len(enriched.attrs["samples"]) if enriched["fold"].notna().any() else 0
    section.heading("Patients on whom the platforms agree")
    section.figure(
        plots.correspondence_bars(scores, None if colour is None else table[colour], top=top),
        "Correspondence, patient by patient",
        "Each bar is a patient. Those on the left have the same label on most platforms, and those on the "
        "right on few.",
        name="correspondence-by-patient",
    )
    if top:
        section.save(enriched, "correspondence-enrichment")
        section.figure(
            plots.enrichment(enriched, most=8),
            f"What marks the {top:,} patients with the highest correspondence",
            "How common each clinical value is among them, and among the rest. Members of a large subtype "
            "correspond more easily, which can explain an excess.",
            name="correspondence-enrichment",
        )
