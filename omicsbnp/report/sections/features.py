"""The bicluster model's clusters of features, and the data in their order."""

import pandas as pd

from omicsbnp import plots
from omicsbnp.report.analysis import Analysis
from omicsbnp.report.section import Section
from omicsbnp.report.wording import percent

_SHOWN = 300  # patients, and probes, in a heatmap
_HEATMAPS_IN_FULL = 4  # with more platforms they are drawn coarser, to keep the page small


def feature_clusters(analysis: Analysis) -> Section:
    """Each platform's heatmap, ordered by subtype and probe cluster, and its latent matrix."""
    section = Section("Clusters of features")
    if (fit := analysis.fits.get("bicluster")) is None:
        section.text(analysis.missing["bicluster"])
        return section
    cut = analysis.groupings_of("bicluster")[0].cut
    section.text(
        "The bicluster model also sorts each platform's features, or probes, into clusters that rise and fall "
        "together across the patients. Such a cluster may be a pathway, or a stretch of a chromosome."
    )
    summary = fit.summary()[["samples", "probes", "probe clusters", "R²"]].rename_axis("Platform")
    summary.columns = ["Patients", "Probes", "Probe clusters", "Variation explained"]
    caption = (
        "The variation explained (R²) is that in the single probes, by one value for each probe cluster in each "
        "of the model's own groups of patients."
    )
    section.table(summary, caption, name="bicluster-platforms", formats={"Variation explained": percent})
    clusters = pd.concat(
        {name: fit.probe_labels(name).astype(str) for name in fit.platforms}, names=["platform", "probe"]
    )
    section.save(clusters.to_frame(), "probe-clusters")
    section.save(fit.discounts(), "probe-discounts")

    strips = analysis.strips()
    shown = min(_SHOWN, round(_SHOWN * (_HEATMAPS_IN_FULL / len(fit.platforms)) ** 0.5))
    scale = "the probe's mean, in standard deviations" if fit.model.standardise else "the middle of the scale"
    for index, name in enumerate(summary.sort_values("Patients", ascending=False, kind="stable").index):
        part = section.folded(f"Heatmap and latent values: {name}") if index else section
        part.figure(
            plots.bicluster(fit, name, strips, max_size=shown, **cut),
            f"The data, sorted both ways: {name}",
            f"Each column is a patient, and each row a probe. Red is above and blue below {scale}. Lines part the "
            "larger subtypes and probe clusters; a block of even colour is well described by the model.",
            name=f"heatmap-{name}",
        )
        latent = fit.latent_matrix(name, **cut)
        part.save(latent, f"latent-{name}")
        part.figure(
            plots.latent_matrix(latent, title=f"Latent values of {name}"),
            f"The model's summary: {name}",
            "One value for each subtype and probe cluster: the blocks of the heatmap above, without the noise.",
            name=f"latent-{name}",
        )
    return section
