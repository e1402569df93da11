import pandas as pd
import pytest

from omicsbnp import InputError
from omicsbnp.data_loaders import list_files, read_cohort, survey_files

ROWS = ",A,B\nx,1,2\ny,3,4\nz,5,6\n"
COLUMNS = ",z,x\nC,7,8\nD,9,10\n"
CLINICAL = "id,time,event\ny,5,1\nx,6,0\nq,1,1\n"


def test_orientation_follows_the_shared_ids(write, tmp_path):
    write("rna.csv", ROWS)
    write("protein.CSV", COLUMNS)
    cohort = read_cohort(tmp_path)
    assert cohort.platforms["protein"].loc["x"].to_dict() == {"C": 8, "D": 10}
    assert cohort.coverage()["protein"].to_dict() == {"x": True, "y": False, "z": True}
    assert cohort.notes[0].startswith("protein: features in rows")


def test_orientation_is_asked_for_when_both_axes_are_shared(write, tmp_path):
    write("rna.csv", ROWS)
    write("copy_number.csv", ROWS)
    with pytest.raises(InputError, match="Cannot tell whether"):
        read_cohort(tmp_path)
    assert [file.orientation for file in survey_files(tmp_path)] == [None, None]
    assert list(read_cohort(tmp_path, orientation={"rna": "features_in_rows"}).samples) == ["A", "B"]
    write("clinical.csv", CLINICAL)
    assert list(read_cohort(tmp_path).samples) == ["x", "y", "z"]
    clinical, *platforms = survey_files(tmp_path)
    assert (clinical.time, clinical.event, platforms[0].orientation) == ("time", "event", "samples_in_rows")


def test_no_overlap_shows_ids_from_both_sides(write):
    rna = write("rna.csv", "patient,A,B\n007,1,2\n008,3,4\n")
    with pytest.raises(InputError, match=r"'7', '8'.*'007', '008'"):
        read_cohort([rna, write("clinical.csv", "id,age\n7,50\n8,60\n")])
    with pytest.raises(InputError, match=r"'007', '008'.*'7', '8'"):
        read_cohort([rna, write("protein.csv", "patient,A,B\n7,1,2\n8,3,4\n")])


@pytest.fixture
def tcga(write, tmp_path):
    write("rna.tsv", "gene|TCGA.AA.0001.11A|TCGA.AA.0001.01A|TCGA.AA.0002.06A|TCGA.AA.0003.06A\nA|1|2|3|4\n")
    write(
        "protein.csv",
        "sample,P,Q\ntcga-aa-0001-01a-21-1932-20,5,0\ntcga-aa-0002-01a,6,0\ntcga-aa-0003-11a,7,0\n",
    )
    write(
        "clinical.csv",
        "sample,tissue\nTCGA-AA-0001-11,normal\nTCGA-AA-0001-01,tumour\nTCGA-AA-0003-11,normal\n",
    )
    write("survival.csv", "patient,OS.time,OS\nTCGA-AA-0001,10,1\nTCGA-AA-0003,30,0\n")
    return tmp_path


def test_barcodes_match_and_tissues_never_merge(tcga):
    cohort = read_cohort(tcga)
    assert cohort.platforms["rna"]["A"].to_dict() == {"TCGA-AA-0001": 2, "TCGA-AA-0003": 4}
    assert cohort.platforms["protein"]["P"].to_dict() == {"TCGA-AA-0001": 5, "TCGA-AA-0002": 6}
    assert cohort.clinical["tissue"].dropna().to_dict() == {"TCGA-AA-0001": "tumour"}
    assert cohort.clinical["time"].dropna().to_dict() == {"TCGA-AA-0001": 10, "TCGA-AA-0003": 30}
    assert cohort.clinical.loc["TCGA-AA-0001", "rna_barcode"] == "TCGA.AA.0001.01A"
    assert cohort.time_unit == "days"


def test_other_sample_types(tcga):
    normal = read_cohort(tcga, sample_type="normal", platforms=["rna"])
    assert (normal.platforms["rna"]["A"].tolist(), normal.clinical["tissue"].tolist()) == ([1], ["normal"])
    every = read_cohort(tcga, sample_type="all")
    assert len(every.samples) == 6
    assert every.clinical.loc[["TCGA-AA-0001-01", "TCGA-AA-0001-11"], "time"].tolist() == [10, 10]


def test_collisions_from_shortening_name_the_barcodes(write):
    path = write("rna.csv", "gene,TCGA-AA-0001-01A,TCGA-AA-0001-01B\nA,1,3\n")
    with pytest.raises(InputError, match="'TCGA-AA-0001-01A', 'TCGA-AA-0001-01B'"):
        read_cohort(path)
    assert read_cohort(path, duplicates="mean").platforms["rna"].loc["TCGA-AA-0001", "A"] == 2


def test_a_cbioportal_study(write, tmp_path):
    matrix = "Hugo_Symbol|Entrez_Gene_Id|T1|T2|T3\nA|1|1|2|3\nB|2|4|5|6\n"
    for name in ("data_mrna_seq_v2_rsem", "data_mrna_seq_v2_rsem_zscores_ref_all_samples", "data_cna"):
        write(f"{name}.txt", matrix)
    write(
        "data_clinical_patient.txt",
        "#a|b|c\n#1|1|1\nPATIENT_ID|OS_STATUS|OS_MONTHS\nP1|1:DECEASED|3\nP2|0:LIVING|4\n",
    )
    write(
        "data_clinical_sample.txt", "#a|b|c\nPATIENT_ID|SAMPLE_ID|SITE\nP2|T1|lung\nP1|T2|liver\nP1|T3|bone\n"
    )
    write("data_mutations.txt", "Hugo_Symbol|Start_Position|Variant_Classification\nA|5|Silent\n")
    write("data_cna_hg19.seg", "ID|chrom|seg.mean\nT1|1|0.5\n")
    write("meta_study.txt", "type_of_cancer: luad\n")
    write("case_lists/cases_all.txt", "stable_id: all\n")
    cohort = read_cohort(tmp_path)
    assert list(cohort.platforms) == ["data_cna", "data_mrna_seq_v2_rsem"]
    assert cohort.clinical[["time", "SITE"]].to_numpy().tolist() == [[4, "lung"], [3, "liver"], [3, "bone"]]


STRAYS = {
    "README.txt": "Read me.\n",
    "how it was made.txt": "We took 12 tumours, and\nsequenced them in 2019, twice.\nAsk the lab for more.\n",
    "report.html": "<html>",
    "parameters.yaml": "seed: 1\n",
    "twl.nc": b"\x89HDF",
    "scan.tiff": b"\xff\xfe\x00\x01",
    "labels.csv": "sample,rna,protein\nx,1,2\ny,2,2\n",
    "groups.csv": "sample,rna,protein\nx,1,2\ny,unassigned,2\n",
    "psm.csv": ",x,y,z\nx,1,0,0\ny,0,1,0\nz,0,0,1\n",
    "genes.txt": "A\nB\n",
    "probe_map.csv": "probe,gene,start,end\ncg1,A,1,2\ncg2,B,3,4\n",
    "tables/coverage.csv": ROWS,
}


def test_stray_files_are_passed_over_with_a_note(write, tmp_path):
    for name, text in {**STRAYS, "rna.csv": ROWS, "patients.csv": CLINICAL, "~$rna.xlsx": "lock"}.items():
        write(name, text)
    cohort = read_cohort(tmp_path)
    assert list(cohort.platforms) == ["rna"]
    assert all(name.partition("/")[0] in " ".join(cohort.notes) for name in STRAYS)
    read = {file.path.name: file.role for file in list_files(tmp_path) if file.role != "skipped"}
    assert read == {"patients.csv": "clinical", "rna.csv": "platform"}


@pytest.mark.parametrize("text", ["", COLUMNS.replace("9", "nine"), COLUMNS.encode("utf-16")])
def test_a_broken_platform_is_never_passed_over(write, tmp_path, text):
    write("rna.csv", ROWS)
    write("protein.csv", text)
    with pytest.raises(InputError, match=r"protein\.csv"):
        read_cohort(tmp_path)


def test_frames_and_files_mix(write):
    clinical = pd.DataFrame({"OS_MONTHS": [5.0], "OS_STATUS": ["Dead"]}, ["y"])
    protein = pd.DataFrame({"P": [1.0, 2.0]}, ["x", "w"])
    cohort = read_cohort({"rna": write("a.csv", ROWS), "protein": protein, "clinical": clinical})
    assert (list(cohort.samples), cohort.clinical.loc["y", "event"]) == (["w", "x", "y", "z"], 1)
    assert list(cohort.platforms) == ["rna", "protein"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"orientation": "sideways"}, "orientation must be"),
        ({"max_features": {"dna": 5}}, "'rna'"),
        ({"max_features": 0}, "max_features must be"),
        ({"platforms": ["dna"]}, "'rna'"),
        ({"sample_type": "stroma"}, "sample_type must be"),
        ({"time": "days"}, "no column 'days'"),
        ({"features": ["E"]}, "none of the listed"),
    ],
)
def test_bad_options_are_named(write, tmp_path, options, message):
    write("rna.csv", ROWS)
    write("clinical.csv", CLINICAL)
    with pytest.raises(InputError, match=message):
        read_cohort(tmp_path, **options)


def test_a_matrix_with_survival_columns_is_a_platform_without_them(write, tmp_path):
    genes = {f"G{gene}": [gene + row / 10 for row in range(6)] for gene in range(40)}
    table = pd.DataFrame({"survival_days": range(5, 11), "status": [0, 1] * 3, **genes}, list("uvwxyz"))
    write("expression.csv", table.to_csv())
    write("rna.csv", ROWS)
    cohort = read_cohort(tmp_path)
    assert list(cohort.platforms["expression"]) == list(genes)
    assert list(cohort.clinical) == ["time", "event", "survival_days", "status"]
    assert cohort.clinical.loc["v", ["time", "event"]].tolist() == [6, 1]


def test_the_counters_of_star_are_not_genes(write):
    path = write("counts.tsv", "gene_id|a|b\nN_unmapped|900|800\nN_noFeature|70|60\nTP53|1|2\nEGFR|3|4\n")
    assert list(read_cohort(path).platforms["counts"]) == ["TP53", "EGFR"]


def test_clinical_rows_are_not_lost_to_letter_case(write, tmp_path):
    write("rna.csv", ROWS)
    write("clinical.csv", CLINICAL.replace("y", "Y"))
    with pytest.raises(InputError, match="'Y' for 'y'"):
        read_cohort(tmp_path)


def test_text_among_duplicates_is_named():
    frame = pd.DataFrame({"A": [1, "high"]}, ["x", "x"])
    with pytest.raises(InputError, match="'high'"):
        read_cohort({"rna": frame}, duplicates="mean")


@pytest.mark.parametrize(
    "text",
    [
        "gene|a|b\nOS.time|100|200\nOS|1|0\nAge|50|60\nTP53|1|2\nEGFR|3|4\n",
        "gene|MAPINFO|baseMean|padj|a|b\nTP53|7668402|9|0.1|1|2\nEGFR|55019017|9|0.2|3|4\n",
        "gene|a|Detection Pval|b|b.Detection Pval\nTP53|1|0.01|2|0\nEGFR|3|0|4|0.02\n",
    ],
)
def test_outcomes_and_statistics_are_neither_features_nor_samples(write, text):
    table = read_cohort(write("rna.tsv", text)).platforms["rna"]
    assert table.to_dict("index") == {"a": {"TP53": 1, "EGFR": 3}, "b": {"TP53": 2, "EGFR": 4}}
