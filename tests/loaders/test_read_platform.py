import gzip
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omicsbnp import InputError
from omicsbnp.data_loaders import delimited, read_clinical, read_platform

CLEAN = "gene,s1,s2,s3\nA,1.5,2,1234.5\nB,-0.25,,4\nC,7,8,9\n"
EXPECTED = {"s1": [1.5, -0.25, 7], "s2": [2, np.nan, 8], "s3": [1234.5, 4, 9]}


@pytest.fixture(params=["narrow", "wide"])
def either_width(request, monkeypatch):
    """Very wide tables are parsed in another way."""
    if request.param == "wide":
        monkeypatch.setattr(delimited, "WIDE", 1)


def assert_holds(table, values, features=("A", "B", "C")):
    assert list(table.index) == list(values)
    assert list(table.columns) == list(features)
    np.testing.assert_array_equal(table.to_numpy(), list(values.values()))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace(",", "|").replace("1234", "1\u00a0234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",,", ",NA,").replace(",", "   "),
        CLEAN.replace("\n", ",\n") + ",,,,\n\n",
        "Expression, second batch\n\n" + CLEAN,
        "Exported,2020-01-01\nRows,3\n,Batch 1,,\n" + CLEAN,
        "sep=,\n" + CLEAN.replace("\nB", "\n,,,\n  \nB"),
        "# made by a pipeline\n#" + CLEAN,
        CLEAN + ",,,\nSource: our lab,,,\n",
        CLEAN + "# end\n",
        CLEAN + "Total,8.25,10,1247.5\n",
        CLEAN.replace("-0.25", "−2.5E-1"),
        '"","gene","s1","s2","s3"\n"1","A",1.5,2,1234.5\n"2","B",-0.25,NA,4\n"3","C",7,8,9\n',
        "s1,s2,s3,gene\n1.5,2,1234.5,A\n-0.25,,4,B\n7,8,9,C\n",
        "gene,Chr,Length,s1,s2,s3\nA,1,90,1.5,2,1234.5\nB,X,80,-0.25,,4\nC,2,70,7,8,9\n",
        "patient,A,B,C\ns1,1.5,-0.25,7\ns2,2,,8\ns3,1234.5,4,9\n",
        "sample|s1|s2|s3\nA|1.5|2|1234.5\nB|-0.25|NA|4\nC|7|8|9\n",
        *(
            CLEAN.replace(",,", f",{missing},")
            for missing in ("n/a", "#N/A", "NULL", "-", ".", "[Not Available]")
        ),
    ],
)
def test_a_matrix_reads_the_same_however_it_was_saved(write, either_width, text):
    assert_holds(read_platform(write("m.txt", text)), EXPECTED)


@pytest.mark.parametrize("separator", ["|", " ", ","])
def test_the_short_header_of_r(write, separator):
    text = '"s1","s2","s3"\n"A",1.5,2,1234.5\n"B",-0.25,NA,4\n"C",7,8,9\n'.replace(",", separator)
    assert_holds(read_platform(write("m.txt", text), orientation="features_in_rows"), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(",8,", ",high,"), "'high' at row 'C', column 's2'"),
        (CLEAN.replace(",8,", ",-Inf,"), "infinite value at row 'C', column 's2'"),
        (CLEAN.replace(",8,", ',"1,234",').replace("1234.5", "3"), "'1,234' at row 'C'"),
        (CLEAN.replace(",8,9", ",8"), "row 'C' has 3 cells"),
        (CLEAN.replace(",8,", ",8,5,"), "row 'C' has 5 cells"),
        (CLEAN.replace(",8,", ",8,5,").replace(",,", ","), "row 'B' has 3 cells"),
        ("gene,s1,s2\nA,1,5,2,5\nB,3,5,4,1\n", "row 'A' has 5 cells"),
        (CLEAN.replace("B,", '"B,'), "quotation mark"),
        (CLEAN.replace("B,", ","), "no id, first below row 'A'"),
        (CLEAN.replace("s2", ""), "column 3 has values but no name"),
        (CLEAN.replace("B,", "A,"), r"duplicate feature id \('A'\)"),
        (CLEAN.replace("s2", "s1"), r"duplicate sample id \('s1'\)"),
        (CLEAN.partition("\n")[2], "no header row"),
        (CLEAN.replace("gene", ""), "Cannot tell whether"),
        ("sample|a|b\nx|1|2\ny|3|4\n", "Cannot tell whether"),
        ("gene|s1|s2\nA|1,234|2\nB|5|6,789\n", "decimal="),
        ("gene,s1,s2\n", "no rows"),
        ("", "is empty"),
        (CLEAN.replace("A", "é").encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(write, either_width, text, message):
    with pytest.raises(InputError, match=message):
        read_platform(write("m.txt", text))


def test_the_decimal_mark_settles_ambiguous_numbers(write):
    path = write("m.tsv", "gene|s1|s2\nA|1,234|2\nB|5|6,789\n")
    assert [read_platform(path, decimal=mark).loc["s1", "A"] for mark in ".,"] == [1234, 1.234]


@pytest.mark.parametrize(
    ("policy", "expected"), [("first", {"A": 1, "B": 5}), ("mean", {"A": 2, "B": 5}), ("drop", {"B": 5})]
)
def test_duplicate_policies(write, policy, expected):
    table = read_platform(write("m.csv", "gene,s1,s2\nA,1,0\nA,3,0\nB,5,0\n"), duplicates=policy)
    assert table.loc["s1"].to_dict() == expected
    assert "duplicate feature id ('A')" in table.attrs["notes"][-1]


def test_gene_names_that_became_dates_are_pointed_out(write):
    path = write("m.csv", "gene,s1,s2\nTP53,1,2\n1-Mar,3,4\nKRAS,1,1\n44806,5,6\nSEPT9,1,1\n")
    with pytest.warns(UserWarning, match=r"2 gene names into dates \('1-Mar', '44806'\)"):
        read_platform(path)


def test_damaged_and_foreign_files_are_named(write):
    with pytest.raises(InputError, match="cut short"):
        read_platform(write("m.csv.gz", gzip.compress(CLEAN.encode())[:-12]))
    with pytest.raises(InputError, match="Unpack it"):
        read_platform(write("study.tar.gz", b"x"))
    path = write("m.xlsx", b"")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("other.txt", "x")
    with pytest.raises(InputError, match=r"m\.xlsx cannot be read"):
        read_platform(path)


def test_another_encoding_is_named_far_down_the_file(write, either_width):
    rows = "".join(f"g{number},1,2\n" for number in range(400))
    with pytest.raises(InputError, match="not UTF-8"):
        read_platform(write("m.csv", f"gene,s1,s2\n{rows}é,1,2\n".encode("cp1252")))


def test_an_empty_parquet_file_is_named(tmp_path):
    pd.DataFrame({"gene": ["A"], "s1": [1.0]}).head(0).to_parquet(path := tmp_path / "m.parquet")
    with pytest.raises(InputError, match="no rows"):
        read_platform(path)


def test_a_workbook_keeps_padded_ids_and_asks_for_the_sheet(tmp_path):
    book = openpyxl.Workbook()
    for sheet, value in ((book.active, 1), (book.create_sheet("rna"), 2)):
        for row in (["A title"], [], [None, "patient", "A", "B"], [None, 7, value, 0.5], [None, 12, 3, 4]):
            sheet.append(row)
        sheet["B4"].number_format = "000"
    book.save(path := tmp_path / "m.xlsx")
    with pytest.raises(InputError, match="'Sheet', 'rna'"):
        read_platform(path)
    assert_holds(read_platform(path, sheet="rna"), {"007": [2, 0.5], "12": [3, 4]}, "AB")


def test_cbioportal_features_with_blank_or_shared_symbols_all_stay(write):
    rows = "A|1|1|2\n|22|3|4\nB|5|5|6\nB|6|7|8\nB|6|9|9\n"
    table = read_platform(write("data_cna.txt", "Hugo_Symbol|Entrez_Gene_Id|x|y\n" + rows))
    assert_holds(table, {"x": [1, 3, 5, 7, 9], "y": [2, 4, 6, 8, 9]}, ["A", "22", "B|5", "B|6", "B|6 (2)"])


def test_firehose_methylation_has_annotations_within_each_sample(write):
    measures = "|Beta_value|Gene_Symbol|Chromosome|Genomic_Coordinate"
    text = f"Hybridization REF{'|x' * 4}{'|y' * 4}\nComposite Element REF{measures * 2}\n"
    text += "cg1|0.1|A|1|500|0.2|A|1|500\ncg2|NA|B|2|600|0.4|B|2|600\n"
    assert_holds(read_platform(write("m.txt", text)), {"x": [0.1, np.nan], "y": [0.2, 0.4]}, ["cg1", "cg2"])


def test_one_of_several_measures_is_read(write):
    path = write("m.txt", "Hybridization REF|x|x|y|y\ngene|raw_count|RPKM|raw_count|RPKM\nA|10|0.1|20|0.2\n")
    assert read_platform(path)["A"].tolist() == [0.1, 0.2]
    assert read_platform(path, measure="raw_count")["A"].tolist() == [10, 20]
    with pytest.raises(InputError, match="'raw_count', 'RPKM'"):
        read_platform(path, measure="tpm")


def test_tcga_assembler_annotation_columns(write):
    text = "CpG|GeneSymbol|ChromosomeID|CoordinateID|TCGA-AA-0001-01A|TCGA-AA-0002-01A\ncg1|A|1|500|0.1|0.2\n"
    assert_holds(
        read_platform(write("m.txt", text)), {"TCGA-AA-0001-01A": [0.1], "TCGA-AA-0002-01A": [0.2]}, ["cg1"]
    )


def test_geo_characteristics_are_matched_by_name(write):
    path = write(
        "GSE1_series_matrix.txt",
        '!Series_title|"Simulated"\n\n!Sample_title|"a"|"b"\n'
        '!Sample_characteristics_ch1|"age: 50"|"grade: II"\n!Sample_characteristics_ch1|"grade: I"|""\n'
        '!series_matrix_table_begin\n"ID_REF"|"GSM1"|"GSM2"\n"7"|1.5|null\n8|2|3\n!series_matrix_table_end\n',
    )
    assert_holds(read_platform(path), {"GSM1": [1.5, 2], "GSM2": [np.nan, 3]}, "78")
    clinical = read_clinical(path)
    assert clinical["grade"].to_dict() == {"GSM1": "I", "GSM2": "II"}
    np.testing.assert_array_equal(clinical["age"], [50, np.nan])


@pytest.mark.parametrize(
    "text",
    [
        "#1.2\n2|2\nName|Description|x|y\nA|na|1|2\nB|7|3|4\n",
        "#1.3\n2|2|1|1\nid|entrez|x|y\ndose|na|5|10\nA|6|1|2\nB|7|3|4\n",
        "#1.3\n2|2|0|0\nid|x|y\nA|1|2\nB|3|4\n",
    ],
)
def test_gct(write, text):
    assert_holds(read_platform(write("m.gct", text)), {"x": [1, 3], "y": [2, 4]}, "AB")
    with pytest.raises(InputError, match="declares 2 rows and 2 samples"):
        read_platform(write("m.gct", text[: text.index("\nB")]))


def test_gct_with_more_annotation_rows_than_are_previewed(write):
    annotations = "".join(f"trait{n}|a|b\n" for n in range(400))
    path = write("m.gct", f"#1.3\n2|2|0|400\nid|x|y\n{annotations}A|1|2\nB|3|4\n")
    assert_holds(read_platform(path), {"x": [1, 3], "y": [2, 4]}, "AB")


NAMES = st.one_of(
    st.integers(0, 99).map("{:03d}".format),
    st.text("xyzéß中-_.,; \"'1", max_size=5).map(lambda middle: " ".join(f"x{middle}z".split())),
)
WRITERS = {
    "m.csv": lambda table, path: table.to_csv(path),
    "m.tsv.gz": lambda table, path: table.to_csv(path, sep="\t", na_rep="NA"),
    "m.txt.bz2": lambda table, path: table.to_csv(path, sep=" ", na_rep="NaN"),
    "m.csv.xz": lambda table, path: table.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "m.csv.zip": lambda table, path: table.to_csv(path, quoting=1, lineterminator="\r\n"),
    "r.txt": lambda table, path: table.to_csv(path, sep="\t", index_label=False, na_rep="NA"),
    "m.xlsx": lambda table, path: table.to_excel(path),
    "m.parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
@given(
    samples=st.lists(NAMES, min_size=2, max_size=5, unique=True),
    features=st.lists(NAMES, min_size=2, max_size=5, unique=True),
    transposed=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_round_trip(name, samples, features, transposed, seed):
    rng = np.random.default_rng(seed)
    shape = len(samples), len(features)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-8, 8, shape)
    table = pd.DataFrame(values, samples, features).mask(rng.random(shape) < 0.2)
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[name](table.T if transposed else table, path := Path(folder) / name)
        read = read_platform(path, orientation="features_in_rows" if transposed else "samples_in_rows")
    assert (list(read.index), list(read.columns)) == (samples, features)
    np.testing.assert_allclose(read.to_numpy(), table.to_numpy(), rtol=1e-15 * name.endswith("xlsx"))
