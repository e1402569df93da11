"""Row numbers never pair patients; numbers that are the patients' ids do."""

import pandas as pd
import pytest

from omicsbnp import InputError
from omicsbnp.data_loaders import read_clinical, read_cohort, read_platform

RNA = ",TP53,EGFR\n1,10,0\n2,20,0\n3,30,0\n"
CLINICAL = ",time,event\n1,10,1\n2,20,0\n3,30,1\n"
FROM_ZERO = ",time,event\n0,10,1\n1,20,0\n2,30,1\n"


def study(write, rna, clinical):
    return [write("rna.csv", rna), write("clinical.csv", clinical)]


@pytest.mark.parametrize(
    ("rna", "clinical"),
    [
        (RNA, CLINICAL),
        (RNA[1:], CLINICAL[1:]),
        (RNA, FROM_ZERO),
        (RNA, CLINICAL + "4,40,1\n"),
        ("Unnamed: 0" + RNA, "...1" + CLINICAL),
        ("X" + RNA, "index" + CLINICAL),
        (RNA, "patient" + FROM_ZERO),
        (RNA, "patient,time,event\n2,10,1\n17,20,0\n45,30,1\n"),
        ("patient" + RNA, FROM_ZERO),
        ("gene,0,1,2\nTP53,1,2,3\nEGFR,4,5,6\n", FROM_ZERO),
        ("gene,V1,V2\nTP53,1,2\nEGFR,4,5\n", ",time,event\nV1,10,1\nV2,20,0\n"),
    ],
)
def test_tables_are_not_matched_by_position(write, rna, clinical):
    with pytest.raises(InputError, match=r"\.csv' are row numbers.*by position.*'patient'"):
        read_cohort(study(write, rna, clinical))


@pytest.mark.parametrize(
    ("rna", "clinical"),
    [
        ("patient" + RNA, "patient" + CLINICAL),
        ("record" + RNA, "record" + CLINICAL),
        (RNA, "patient,time,event\n3,30,1\n1,10,1\n2,20,0\n"),
        (",TP53,EGFR\n2,20,0\n1,10,0\n3,30,0\n", CLINICAL),
        ("gene,1,2,3\nTP53,10,20,30\nEGFR,4,5,6\n", ",Case No.,time,event\n1,3,30,1\n2,1,10,0\n3,2,20,1\n"),
        (
            '"","sample","TP53","EGFR"\n"1",2,20,0\n"3",1,10,0\n"4",3,30,0\n',
            '"","patient","time","event"\n"1",3,30,1\n"2",2,20,0\n"3",1,10,1\n',
        ),
    ],
)
def test_numbered_patients_are_matched_by_their_numbers(write, rna, clinical):
    cohort = read_cohort(study(write, rna, clinical))
    expected = {"1": 10, "2": 20, "3": 30}
    assert cohort.platforms["rna"]["TP53"].to_dict() == cohort.clinical["time"].to_dict() == expected
    assert any("look like row numbers" in note for note in cohort.notes) == (
        rna == RNA or clinical == CLINICAL
    )


def test_two_platforms_are_not_matched_by_position(write):
    with pytest.raises(InputError, match=r"'a\.csv', 'b\.csv' are row numbers"):
        read_cohort([write("a.csv", RNA), write("b.csv", RNA)])


def test_one_table_needs_no_ids(write):
    assert list(read_cohort(write("rna.csv", RNA)).samples) == ["1", "2", "3"]


def test_frames_are_held_to_the_same_rule(write):
    rna, clinical = study(write, RNA, CLINICAL)
    numbered = {"rna": pd.DataFrame({"TP53": [10, 20]}), "clinical": pd.DataFrame({"age": [50, 60]})}
    for frames in (numbered, {"rna": read_platform(rna), "clinical": read_clinical(clinical)}):
        with pytest.raises(InputError, match="rename_axis"):
            read_cohort(frames)
        named = read_cohort({name: frame.rename_axis("patient") for name, frame in frames.items()})
        assert named.clinical.notna().all(axis=None)
