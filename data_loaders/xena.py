"""TCGA cohorts from the UCSC Xena hub."""

import gzip
import os
import re
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from omicsbnp.cohort import Cohort
from omicsbnp.data_loaders.files import FilePath
from omicsbnp.data_loaders.orientation import FEATURES_IN_ROWS
from omicsbnp.data_loaders.readers import read_cohort
from omicsbnp.errors import InputError, as_list, check_choice, name_some

HUB = "https://tcga-xena-hub.s3.us-east-1.amazonaws.com"
DATASETS = {
    "expression": "TCGA.{0}.sampleMap/HiSeqV2.gz",
    "methylation": "TCGA.{0}.sampleMap/HumanMethylation450.gz",
    "copy_number": "TCGA.{0}.sampleMap/Gistic2_CopyNumber_Gistic2_all_data_by_genes.gz",
    "mirna": "TCGA.{0}.sampleMap/miRNA_HiSeq_gene.gz",
    "rppa": "TCGA.{0}.sampleMap/RPPA.gz",
}
CLINICAL = ("survival/{0}_survival.txt", "TCGA.{0}.sampleMap/{0}_clinicalMatrix")
COHORTS = (
    "ACC", "BLCA", "BRCA", "CESC", "CHOL", "COAD", "COADREAD", "DLBC", "ESCA", "GBM", "GBMLGG", "HNSC", "KICH",
    "KIRC", "KIRP", "LAML", "LGG", "LIHC", "LUAD", "LUNG", "LUSC", "MESO", "OV", "PAAD", "PCPG", "PRAD", "READ",
    "SARC", "SKCM", "STAD", "TGCT", "THCA", "THYM", "UCEC", "UCS", "UVM",
)  # fmt: skip


def fetch_tcga(
    cohort: str,
    *,
    platforms: Collection[str] = ("expression", "methylation", "copy_number"),
    max_features: int | None = 25_000,
    cache: FilePath | None = None,
    hub: str | None = None,
    progress: bool = True,
    **options: Any,
) -> Cohort:
    """Download a TCGA cohort with its survival and clinical data, or read it from the cache.

    Args:
        cohort: A TCGA abbreviation, such as "BRCA", or "LUNG" for LUAD and LUSC together.
        platforms: Any of "expression", "methylation", "copy_number", "mirna" and "rppa".
        max_features: The most variable features to keep per platform. The default keeps every gene, and
            reduces the methylation array.
        cache: Where downloads are kept. By default `OMICSBNP_CACHE`, or else the user's cache folder.
        hub: The address of a mirror. By default `OMICSBNP_XENA_HUB`, or else the TCGA hub.
        progress: Show a bar for each download.
        **options: For `read_cohort`. Negative survival times, of which TCGA has a few, are read as missing.

    Raises:
        InputError: The hub does not have a file, or a download failed. Finished files stay in the cache.
    """
    import pooch

    code = str(cohort).upper().removeprefix("TCGA-")
    if code not in COHORTS:
        raise InputError(f"TCGA has no cohort {cohort!r}. Choose one of {name_some(COHORTS, len(COHORTS))}.")
    names = as_list(platforms)
    for name in names or [""]:
        check_choice("Each of platforms", name, DATASETS)
    hub = (hub or os.environ.get("OMICSBNP_XENA_HUB") or HUB).rstrip("/")
    root = Path(cache or os.environ.get("OMICSBNP_CACHE") or pooch.os_cache("omicsbnp")).expanduser()
    # A folder per hub, so that a mirror's files never pass for another's.
    folder = root / re.sub(r"[^\w.-]+", "_", "".join(urlsplit(hub)[1:3])) / code

    def fetch(dataset: str) -> Path:
        return _fetch(hub, dataset.format(code), folder, progress)

    clinical = [fetch(dataset) for dataset in CLINICAL]
    files: dict[str, Any] = {name: fetch(DATASETS[name]) for name in names} | {"clinical": clinical}
    defaults = {"orientation": FEATURES_IN_ROWS, "negative_times": "missing", "time_unit": "days"}
    raw = read_cohort(files, max_features=max_features, **defaults | options)  # type: ignore[arg-type]
    raw.notes.insert(
        0, f"TCGA {code} from {hub}, kept in the cache. Credit the TCGA Research Network and UCSC Xena."
    )
    return raw


def _fetch(hub: str, dataset: str, folder: Path, progress: bool) -> Path:
    import pooch
    from tqdm.auto import tqdm

    name, url = dataset.rpartition("/")[2], f"{hub}/download/{quote(dataset, safe='')}"

    def download(url: str, temporary: str, _: object) -> None:
        with tqdm(total=1, desc=name, unit="B", unit_scale=True, disable=not progress) as bar:
            pooch.HTTPDownloader(progressbar=bar, chunk_size=2**18, timeout=60)(url, temporary, None)
        _verify(Path(temporary), compressed=name.endswith(".gz"))

    # Pooch moves a file into the cache only once `download` has returned.
    store = pooch.Pooch(folder, base_url="", registry={name: None}, urls={name: url})
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        return Path(store.fetch(name, downloader=download))
    except (OSError, EOFError, zlib.error) as error:
        if getattr(getattr(error, "response", None), "status_code", None) in (403, 404):
            raise InputError(f"The hub has no file {dataset!r} at {url}. Choose other platforms.") from None
        raise InputError(
            f"Could not download {url} ({error}). Nothing of it was kept: check the connection and run this "
            f"again, or save the file yourself as {str(folder / name)!r}."
        ) from error
    finally:
        logger.disabled = was_disabled


def _verify(path: Path, compressed: bool) -> None:
    """The hub publishes no checksums, so check that the file is a table and, if compressed, whole."""
    with (gzip.open if compressed else open)(path, "rb") as stream:
        if b"\t" not in stream.readline():
            raise OSError("the answer is not a table")
        while stream.read(2**24):
            pass
