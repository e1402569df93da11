import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from omicsbnp import Cohort, InputError
from omicsbnp.data_loaders import from_anndata, read_cohort, to_anndata, to_mudata, write_labels

anndata = pytest.importorskip("anndata")
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


@pytest.fixture
def raw():
    rna = pd.DataFrame([[1, 2], [3, np.nan]], ["007", "b"], ["A", "B"])
    protein = pd.DataFrame([[5.0], [6.0]], ["b", "c"], ["P"])
    clinical = pd.DataFrame(
        {"time": [1, 2, 3], "event": [1, 0, 1], "sex": ["F", None, "M"]}, ["007", "b", "c"]
    )
    return Cohort({"rna": rna, "protein": protein}, clinical, time_unit="months")


def test_mudata_round_trip(raw, tmp_path):
    to_mudata(raw).write(tmp_path / "study.h5mu")
    read = read_cohort(tmp_path)
    for name, table in raw.platforms.items():
        pd.testing.assert_frame_equal(read.platforms[name], table)
    assert read.clinical["sex"].dropna().to_dict() == {"007": "F", "c": "M"}
    assert (read.clinical["time"].tolist(), read.time_unit) == ([1, 2, 3], "months")


def test_a_sparse_layer_is_read(raw):
    data = to_anndata(raw, "rna")
    data.layers["counts"] = sparse.csr_matrix([[0, 7], [8, 0]])
    cohort = from_anndata(data, layer="counts")
    assert cohort.platforms["expression"].to_numpy().tolist() == [[0, 7], [8, 0]]
    assert cohort.clinical["event"].tolist() == [1, 0]


def test_labels_go_back_by_id_and_never_to_normal_tissue():
    ids = ["TCGA-AA-0002-01A", "TCGA-AA-0001-11A", "TCGA-AA-0001-01A"]
    data = anndata.AnnData(pd.DataFrame(np.eye(3), ids, list("ABC")))
    labels = pd.Series(["1", "2"], from_anndata(data).samples, dtype="category")
    write_labels(data, labels)
    assert data.obs["subtype"].dropna().to_dict() == {ids[0]: "2", ids[2]: "1"}
    with pytest.raises(InputError, match="already has"):
        write_labels(data, labels)


def test_numbered_samples_are_in_step_within_one_object_only(tmp_path):
    data = anndata.AnnData(np.eye(2))
    data.obs["age"] = [50, 60]
    assert from_anndata(data).clinical["age"].to_dict() == {"0": 50, "1": 60}
    data.write(tmp_path / "rna.h5ad")
    assert read_cohort(tmp_path).clinical["age"].to_dict() == {"0": 50, "1": 60}
    data.write(tmp_path / "protein.h5ad")
    with pytest.raises(InputError, match="are row numbers"):
        read_cohort(tmp_path)
