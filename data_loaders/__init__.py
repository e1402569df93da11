"""From files and portals to a `Cohort`."""

from omicsbnp.data_loaders.folder import DataFile, list_files
from omicsbnp.data_loaders.orientation import ORIENTATIONS
from omicsbnp.data_loaders.readers import (
    from_anndata,
    read_clinical,
    read_cohort,
    read_platform,
    survey_files,
)
from omicsbnp.data_loaders.scverse import to_anndata, to_mudata, write_labels
from omicsbnp.data_loaders.selecting import collapse_probes, keep_features, keep_samples
from omicsbnp.data_loaders.xena import fetch_tcga

__all__ = [
    "ORIENTATIONS",
    "DataFile",
    "collapse_probes",
    "fetch_tcga",
    "from_anndata",
    "keep_features",
    "keep_samples",
    "list_files",
    "read_clinical",
    "read_cohort",
    "read_platform",
    "survey_files",
    "to_anndata",
    "to_mudata",
    "write_labels",
]
