"""How many subtypes there are, and how sure they are."""

import pandas as pd

from omicsbnp import plots
from omicsbnp.errors import counted
from omicsbnp.report.analysis import Analysis
from omicsbnp.report.grouping import Grouping
from omicsbnp.report.section import Section
from omicsbnp.report.wording import listed, percent

_HOW_MANY, _HOW_SURE = "How many subtypes?", "How sure are they?"
_FIRM, _FAIR, _DOUBTFUL = 0.85, 0.65, 0.5  # of confidence
_SIZES_LISTED = 10
_SHOWN = 400  # patients in a similarity matrix
_TREES_IN_FULL = 6  # with more platforms, their matrices are drawn coarser, to keep the page small
_CONFIDENCE = (
    "Confidence is how often the model puts a patient together with the other members of their subtype. It "
    "takes the model and its settings as given, and does not say that other patients would group alike."
)
_MOVING = "Click or drag in the tree to try another cut; the rest of the report keeps the original one."
_READING = (
    "The tree joins similar patients first, and the red line cuts it into the subtypes of the strip “This "
    f"cut”. {_MOVING} In the square, a dark cell is a pair of patients who are nearly always put together, so "
    "firm subtypes are solid blocks."
)


def joint_subtypes(analysis: Analysis) -> Section:
    """The bicluster model's subtypes, which all platforms share."""
    section = Section("Subtypes")
    if (fit := analysis.fits.get("bicluster")) is None:
        section.text(reason := analysis.missing["bicluster"])
        if "twl" not in analysis.fits:
            section.finding(_HOW_MANY, "Not analysed", f"{reason} Use the twl template.", caution=True)
        return section
    (grouping,) = analysis.groupings_of("bicluster")
    source = listed(fit.platforms) + " together" * (len(fit.platforms) > 1)
    detail = f"On {source}, {_division(grouping)}."
    if len(grouping.sizes) > 1:
        count = len(grouping.sizes)
        asked = ", as was asked for" if count in (fit.model.n_clusters, grouping.cut.get("k")) else ""
        section.finding(_HOW_MANY, f"{count} {grouping.title}{asked}", detail)
        _how_sure(section, [grouping], fit.converged)
    else:
        section.finding(_HOW_MANY, "No distinct subtypes", detail)

    section.text(
        f"The bicluster model gives each patient one subtype, from {source}. This report calls these the "
        f"{grouping.title}, and numbers them by size. {_cut_rule(grouping)}"
    )
    caption = "The size of each subtype, and how firmly it holds together."
    formats = dict.fromkeys(["Share", "Confidence"], percent)
    section.table(_sizes(grouping), caption, name=f"sizes-{grouping.key}", formats=formats)
    section.text(_CONFIDENCE, style="remark")
    _tree(section, analysis, grouping, _READING, _SHOWN)
    if len(grouping.sizes) > 1 and len(fit.platforms) > 1:
        shares = grouping.clustering.contributions(**grouping.cut).sort_values(ascending=False)
        explained = listed(f"{percent(share)} for {name}" for name, share in shares.items())
        basis = (
            "the means of each platform's feature clusters" if fit.on_means else "each platform's features"
        )
        section.text(f"Of the variation in {basis}, the subtypes explain {explained}.")
    return section


def platform_subtypes(analysis: Analysis) -> Section:
    """TWL's subtypes on each platform."""
    section = Section("Subtypes on each platform")
    if (fit := analysis.fits.get("twl")) is None:
        section.text(analysis.missing["twl"])
        return section
    groupings, leads = analysis.groupings_of("twl"), "bicluster" not in analysis.fits
    _count_by_platform(section, groupings, leads)
    if leads:
        _how_sure(section, [each for each in groupings if len(each.sizes) > 1], fit.converged)

    section.text(
        "The two-way latent structure (TWL) model gives a patient a subtype on each platform that measured "
        "them, and lets the platforms lean on one another without making them agree. Subtypes are numbered "
        "by size on each platform, so subtype 1 of one platform need not be subtype 1 of another."
    )
    rows = {
        each.name: (
            len(each.labels),
            len(each.sizes),
            _listed_sizes(each),
            each.unassigned,
            _mean_confidence(each),
        )
        for each in groupings
    }
    columns = ["Patients", "Subtypes", "Their sizes", "Unassigned", "Confidence"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("Platform")
    section.table(
        table, "The subtypes of each platform.", name="twl-subtypes", formats={"Confidence": percent}
    )
    if leads:
        section.text(_CONFIDENCE, style="remark")
    shown = min(_SHOWN, round(_SHOWN * (_TREES_IN_FULL / len(groupings)) ** 0.5))
    for grouping in groupings:
        section.heading(grouping.name)
        if grouping.name not in fit.sampled_platforms:
            section.text("This platform shows no structure beyond noise, so its patients are one group.")
            continue
        is_first = leads and grouping.name == fit.sampled_platforms[0]
        if grouping.cut or is_first:
            section.text(_cut_rule(grouping))
        section.save(_sizes(grouping), f"sizes-{grouping.key}")
        _tree(section, analysis, grouping, _READING if is_first else _MOVING, shown)
    return section


def _count_by_platform(section: Section, groupings: list[Grouping], leads: bool) -> None:
    several = len(groupings) > 1
    question = _HOW_MANY if leads else "And on each platform?" if several else "And by a second model?"
    counts = {each.name: len(each.sizes) for each in groupings if len(each.sizes) > 1}
    undivided = listed(each.name for each in groupings if each.name not in counts)
    if not counts:
        detail = f"The TWL model does not divide the patients on {undivided}."
        section.finding(question, "No distinct subtypes", detail)
        return
    low, high = min(counts.values()), max(counts.values())
    if several:
        found = listed(f"{count} on {name}" for name, count in counts.items())
        detail = f"The TWL model, which lets each platform have its own subtypes, finds {found}."
        detail += f" It finds none on {undivided}." if undivided else ""
    else:
        detail = f"By the TWL model, {_division(groupings[0])}."
    section.finding(question, f"{low} to {high} subtypes" if low < high else f"{low} subtypes", detail)


def _how_sure(section: Section, groupings: list[Grouping], converged: bool) -> None:
    means = pd.Series({each.name: _mean_confidence(each) for each in groupings}, dtype=float).dropna()
    if means.empty:
        return
    low, high = (
        "Clear-cut" if mean >= _FIRM else "Fairly clear" if mean >= _FAIR else "Blurred"
        for mean in (means.min(), means.max())
    )
    answer = low if low == high else f"{high} to {low.lower()}"
    detail = "On average, the model puts a patient with the rest of their subtype "
    if len(groupings) == 1:
        detail += f"{percent(means.min())} of the time."
        if doubtful := int((groupings[0].confidence < _DOUBTFUL).sum()):
            detail += f" For {counted(doubtful, 'patient')} it does so less than half of the time."
    else:
        detail += f"this often: {listed(f'{percent(mean)} on {name}' for name, mean in means.items())}."
    if any(each.cut for each in groupings) and means.min() < _FIRM:
        detail += " A cut that joins the model's own groups lowers this figure."
    if not converged:
        answer, detail = "Provisional", f"The run did not converge. {detail}"
    section.finding(_HOW_SURE, answer, detail, caution=means.min() < _FAIR or not converged)


def _tree(section: Section, analysis: Analysis, grouping: Grouping, reading: str, shown: int) -> None:
    for caution in grouping.cautions:
        section.text(caution, style="caution")
    strips = analysis.strips()
    section.figure(
        plots.similarity(grouping.clustering, strips, movable=True, max_size=shown, **grouping.cut),
        f"Who belongs together: {grouping.title}",
        reading
        + (" The other strips are clinical data, which the model did not see." if strips.shape[1] else ""),
        name=f"similarity-{grouping.key}",
        interactive=True,
    )


def _sizes(grouping: Grouping) -> pd.DataFrame:
    groups = grouping.clustering.groups(**grouping.cut)
    return groups.set_axis(["Patients", "Share", "Confidence"], axis=1).rename_axis("Subtype")


def _mean_confidence(grouping: Grouping) -> float:
    return float(grouping.confidence.mean()) if len(grouping.sizes) > 1 else float("nan")


def _listed_sizes(grouping: Grouping) -> str:
    sizes = grouping.sizes.tolist()
    return listed(sizes, _SIZES_LISTED) if len(sizes) <= _SIZES_LISTED else f"{sizes[-1]} to {sizes[0]}"


def _division(grouping: Grouping) -> str:
    if not len(grouping.sizes):
        return f"no group reaches {counted(grouping.min_size, 'patient')}"
    groups = "fall into groups" if len(grouping.sizes) > 1 else "form a single group"
    rest = f", with {grouping.unassigned:,} left unassigned" if grouping.unassigned else ""
    return f"the patients {groups} of {_listed_sizes(grouping)}{rest}"


def _cut_rule(grouping: Grouping) -> str:
    rule = "The subtypes are the model's best single estimate."
    if grouping.rule:
        rule = f"The tree was cut {grouping.rule}."
    beyond = f", or outside the {grouping.cut['keep']} largest," if grouping.cut.get("keep") else ""
    return f"{rule} Patients in groups of fewer than {grouping.min_size}{beyond} are unassigned."
