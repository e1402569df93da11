"""What the portals' files look like, and the names that give a column or an axis away."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """How one family of matrices departs from a plain table. All of them have features in rows.

    Attributes:
        name: As the notes call it.
        first_cell: A pattern for the first cell of the file.
        corner: Or a pattern for the first name in the header, as `column_key` spells it.
        declares_size: The second line counts rows, samples, and perhaps annotation columns and rows.
        sample_lines: The prefix of the lines above the table that describe the samples.
        spare_id: A pattern for the column that names a feature whose own name is blank or shared.
    """

    name: str
    first_cell: str = ""
    corner: str = ""
    declares_size: bool = False
    sample_lines: str = ""
    spare_id: str = ""


FORMATS = (
    Format("GEO series matrix", first_cell=r"!(Series|Sample|series)_\w+", sample_lines="!Sample_"),
    Format("GCT", first_cell=r"#1\.[23]", declares_size=True),
    Format("cBioPortal", corner="hugo_symbol|entrez_gene_id|entity_stable_id", spare_id="entrez_gene_id"),
    Format("Firehose", corner="(hybridization|sample|composite_element)_ref"),
    Format("TCGA-Assembler", corner="genesymbol", spare_id="entrezid"),
)

# Of several measures per sample, the first of these that the file has.
PREFERRED_MEASURES = (
    "beta_value", "normalized_count", "reads_per_million_mirna_mapped", "tpm", "rpkm", "scaled_estimate",
    "raw_count", "raw_counts", "read_count",
)  # fmt: skip

PATIENT_TRAITS = {"age", "sex", "gender", "stage", "grade"}
# The columns of a probe map that hold genes, the best first.
GENE_COLUMN_NAMES = (
    "gene_symbol",
    "hugo_symbol",
    "symbol",
    "ucsc_refgene_name",
    "gene_name",
    "gene",
    "genes",
)

# Patterns for column names, as `column_key` spells them.
SAMPLE_ID_NAME = re.compile(
    r"(bcr_|tumor_|tumour_|cases_)?(sample|patient|subject|case|participant|donor|individual|specimen)s?"
    r"(_?(id|name|barcode|identifier|submitter_id))?|submitter_id|barcode|geo_accession|"
    r"(patient|subject|case|participant)_?(no|nr|number)"
)
FEATURE_ID_NAME = re.compile(
    r"(gene|probe|probe_?set|feature|protein|mirna|cpg|transcript|metabolite|antibody|ensembl(_gene)?|entrez)s?"
    r"(_?(id|name|symbol))?|symbol|id_ref|ilmnid|hugo_symbol|entrez_gene_id"
)
ANNOTATION_NAME = re.compile(
    r"entrez(_gene)?_?id|(gene|locus)_?id|gene_?(symbol|name|type|biotype|length)|hugo_symbol|symbol|name|"
    r"description|cytoband|chr|chrom(osome)?(_?id)?|(chrom_?)?(start|end)|strand|length|coordinate_?id|"
    r"genomic_coordinate|transcript_id|time|event|os|os_(time|status|months)|futime|fustat|"
    r"entrez_?gene|mapinfo|pos(ition)?|eff(ective)?_?length|(.*_)?detection_p_?(val(ue)?)?(_\d+)?|"
    r"basemean|log2?_?(fc|fold_?change)|lfcse|aveexpr|logcpm|(adj_)?p_?val(ue)?|p_?adj|fdr|q_?value|"
    r"age|sex|gender|stage|grade|batch|subtype|label|cluster|class|group"
)
LONG_TABLE_NAME = re.compile(r"variant_classification|seg(ment)?_mean|site1_hugo_symbol|event_type|effect")
SUMMARY_LABEL = re.compile(  # the last two are the counters of HTSeq and STAR
    r"(grand )?totals?:?|sum|mean|average|__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)

_BETWEEN_WORDS = re.compile(r"[\W_]+")

# Patterns for ids.
SAMPLE_ID = re.compile(
    r"(TCGA|TARGET|GTEX)[-._ ].+|(GSM|[SED]RR)\d+|(sample|patient|subject|case|tumou?r)[-._ ]?\d+",
    re.IGNORECASE,
)
FEATURE_ID = re.compile(
    r"cg\d{8}.*|ENS[A-Z]*[GTP]\d{11}.*|MIMAT\d+|[a-z]{3}[-.](mir|let).+|.+_at|ILMN_\d+|A_\d+_P\d+|[NX][MR]_\d+.*|"
    r".+\|\d+|(gene|probe|feature|protein|cpg|mir)[-._ ]?\d+",
    re.IGNORECASE,
)
SHORT_SAMPLE_ID = re.compile(r"(s|p|pt|id)[-._ ]?\d{1,4}", re.IGNORECASE)
# Genes that are much studied or that come first in the alphabet, and the large families.
GENE_SYMBOL = re.compile(
    r"TP53|EGFR|KRAS|PTEN|MYC|ERBB2|ESR1|BRCA[12]|GAPDH|ACTB|PIK3CA|CDKN[12][AB]|A1BG|A1CF|A2M|A2ML1|AAAS|AACS|"
    r"(ZNF|SLC|KRT|TMEM|RPL|RPS|CCDC|FAM|LINC|CXCL|MMP|COL|CYP|ABC[A-G])\d+([A-Z]\d*)?|C\d+orf\d+",
    re.IGNORECASE,
)


def column_key(name: str) -> str:
    """Return one spelling for `OS.time`, `OS_TIME` and `os (time)`."""
    return _BETWEEN_WORDS.sub("_", name.lower()).strip("_")


def names_samples(name: str) -> bool:
    """Tell whether a column is named like the ids of samples."""
    key = column_key(name)
    return key == "id" or bool(SAMPLE_ID_NAME.fullmatch(key))


def is_id_name(name: str) -> bool:
    """Tell whether a column is named like the ids of samples or features."""
    return names_samples(name) or bool(FEATURE_ID_NAME.fullmatch(column_key(name)))


def mostly(pattern: re.Pattern[str], ids: list[str]) -> bool:
    """Tell whether over half of the ids match a pattern."""
    return 2 * sum(map(bool, map(pattern.fullmatch, ids))) > len(ids)


def format_by_first_cell(cell: str) -> Format | None:
    """Return the format that a file's first cell declares, if any."""
    return next((each for each in FORMATS if each.first_cell and re.fullmatch(each.first_cell, cell)), None)


def format_by_corner(name: str) -> Format | None:
    """Return the format that the first name in a header suggests, if any."""
    key = column_key(name)
    return next((each for each in FORMATS if each.corner and re.fullmatch(each.corner, key)), None)
