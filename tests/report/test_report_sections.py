import html
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from report_helpers import SHORT, findings_of, fitted, report_of, write_study

import omicsbnp as ob
from omicsbnp.display import p_equals
from omicsbnp.plots import marks
from omicsbnp.plots.frames import frame
from omicsbnp.report import Analysis, Report, ReportParameters, Section, sections, wording
from omicsbnp.report.progress import ProgressLines
from omicsbnp.sampling.progress import Status

IDS = [f"p{number}" for number in range(60)]
GROUP = np.arange(60) % 3


def clustered(seed=1):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(rng.normal(0, 2, (3, 20))[GROUP]), IDS).add_prefix("g")


def words(page):
    return html.unescape(re.sub(r"<(script|style).*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL))


def sound(analysis):
    """Return the report's answers and text, having checked that no section is empty or garbled."""
    report = report_of(analysis)
    text = words(report.html())
    assert all(section.blocks for section in report.sections.values())
    assert not re.search(
        r"\b(nan|None(?! with)|inf)\b|[{}]", text[: text.index("Provenance", text.index("Methods", 2000))]
    )
    return {question: each.answer for question, each in findings_of(*report.sections.values()).items()}, text


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two platforms with the same three groups, which are batches too, and which set survival."""
    rng = np.random.default_rng(1)
    times = np.array([2, 12, 60])[GROUP] * rng.lognormal(0, 0.3, 60)
    clinical = pd.DataFrame({"time": times, "event": 1, "batch": GROUP, "age": rng.normal(60, 9, 60)}, IDS)
    clinical["pfi_time"], clinical["pfi_event"] = np.arange(60) // 3 + 1, 1
    return write_study(tmp_path_factory.mktemp("study"), {"a": clustered(1), "b": clustered(2)}, clinical)


@pytest.fixture(scope="module")
def saved(study, tmp_path_factory):
    out = tmp_path_factory.mktemp("saved")
    Report(fitted(data=study, read={"time_unit": "months"}, covariates="age", seed=4, **SHORT)).write(out)
    return out


def test_the_findings_are_the_truth(saved):
    analysis = fitted(fits=saved)
    parts = (sections.platform_agreement, sections.survival, sections.clinical_variables)
    found = findings_of(*(part(analysis) for part in parts))
    assert found["Do the platforms agree?"].answer == "Largely"
    assert found["Does survival differ?"].answer == "Yes"
    assert "After 3 years, an estimated 100% of" in found["Does survival differ?"].detail
    assert "“batch” (1.00)" in found["Could subtypes be an artefact?"].detail


def test_another_endpoint_has_its_own_answer_and_not_the_saved_biomarkers(saved):
    analysis = fitted(fits=saved, endpoint="pfi")
    found = findings_of(sections.survival(analysis), sections.biomarkers(analysis))
    assert found["Does the progression-free interval differ?"].answer == "No clear difference"
    assert "another outcome" in found["Which biomarkers?"].detail


def test_saved_fits_bring_the_parameters_and_checksums_that_made_them(saved, study):
    analysis = fitted(fits=saved)
    again = analysis.parameters
    assert (again.data, again.fits, again.covariates) == (str(study), None, ("age",))
    assert again.run_options("twl") == {"seed": 4, **SHORT}
    assert [entry["file"] for entry in analysis.origin.files] == ["a.csv", "b.csv", "clinical.csv"]


def test_a_users_own_fit_is_its_own_input(saved, tmp_path):
    shutil.copy(saved / "fits" / "twl.nc", tmp_path / "mine.nc")
    analysis = fitted(fits=tmp_path / "mine.nc")
    assert (analysis.parameters.fits, analysis.origin.files[0]["file"]) == ("fits", "mine.nc")
    assert analysis.missing["bicluster"] == "The saved fits include no Bicluster fit."


def test_the_fits_written_are_those_in_memory_whatever_became_of_their_files(saved, tmp_path):
    source = shutil.copytree(saved / "fits", tmp_path / "source")
    analysis = fitted(fits=source, endpoint="pfi")
    analysis.fits["twl"] = analysis.fits["twl"].with_warmup(150)
    (source / "bicluster.nc").write_text("overwritten")
    Report(analysis).write(tmp_path / "out")
    again = fitted(fits=tmp_path / "out")
    assert list(again.fits) == ["twl", "bicluster", "selection"]
    assert again.fits["twl"].warmup() == 150


@pytest.mark.parametrize("source", ["one file", "a changed fit"])
def test_a_report_in_the_folder_of_its_fits_loses_none(source, saved, tmp_path):
    out = shutil.copytree(saved, tmp_path / "out")
    twl = out / "fits" / "twl.nc"
    if source == "a changed fit":
        ob.load(twl).with_warmup(150).save(twl)
    Report(fitted(fits=twl if source == "one file" else out, template="twl")).write(out)
    assert list(fitted(fits=out).fits) == ["twl", "bicluster", "selection"]


def test_a_stray_fit_is_not_copied_or_mixed_in(saved, tmp_path):
    shutil.copy(saved / "fits" / "bicluster.nc", tmp_path)
    ob.TWL().fit(ob.Cohort({"a": clustered(3)}), progress=False, **SHORT).save(tmp_path / "other.nc")
    assert list(fitted(fits=tmp_path, template="bicluster").saved) == ["bicluster"]
    with pytest.raises(ob.InputError, match="different cohorts"):
        fitted(fits=tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 5},
        {"twl": {"resolution": 2}},
        {"twl": {"preset": "published"}},
        {"prepare": {"max_features": 5}},
    ],
)
def test_saved_fits_are_not_passed_off_as_made_with_other_settings(saved, change):
    with pytest.raises(ob.InputError, match=f"other values of '{next(iter(change))}'"):
        Analysis(ReportParameters(fits=saved, template="twl", **change))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cuts": {"c": {"k": 2}}}, "'a', 'b', 'patients', not 'c'"),
        ({"endpoint": "dss"}, "'overall', 'pfi', not 'dss'"),
        ({"covariates": ["aeg"]}, "not 'aeg'"),
        ({"covariates": ["event"]}, "'event' cannot be a covariate"),
    ],
)
def test_what_the_data_lack_is_refused_before_sampling(study, change, message):
    with pytest.raises(ob.InputError, match=message):
        Analysis(ReportParameters(data=study, **change))


def test_advice_from_the_readers_says_how_a_report_takes_it(tmp_path):
    data = write_study(tmp_path, {"a": clustered()}, pd.DataFrame({"time": 1, "event": [1, 2] * 30}, IDS))
    with pytest.raises(ob.InputError, match=re.escape("--set read.event_codes=VALUE")):
        Analysis(ReportParameters(data=data))
    assert (
        Analysis(ReportParameters(data=data, read={"event_codes": {1: 0, 2: 1}}))
        .cohort.clinical["event"]
        .sum()
        == 30
    )


def test_the_methods_follow_the_settings(study, saved):
    usual = words(sections.methods(fitted(fits=saved))._repr_html_())
    twl = {"preset": "published", "likelihood_floor": 0.02, "seed": 7}
    cuts = {"b": {"grouped": 0.95, "linkage": "complete"}}
    analysis = fitted(template="twl", data=study, twl=twl, cuts=cuts, **SHORT)
    published = words(sections.methods(analysis)._repr_html_())
    for phrase in (
        "concentration of 7",
        "floor of 0.02",
        "seed 7",
        "95% of the patients",
        "complete-linkage",
    ):
        assert phrase in published
        assert phrase not in usual
    for phrase in ("Yan and Guha. A Clustering Approach", "Every model included age", "seed 4"):
        assert phrase in usual
        assert phrase not in published


@pytest.mark.filterwarnings("ignore:a. no cut has")
def test_a_short_run_and_an_impossible_cut_are_pointed_out(study):
    analysis = fitted(template="twl", data=study, warmup=0, draws=4, cuts={"a": {"k": 40}})
    subtypes = sections.platform_subtypes(analysis)
    found = findings_of(subtypes, sections.diagnostics(analysis))
    assert (found["How sure are they?"].answer, found["Did the run converge?"].answer) == (
        "Provisional",
        "No",
    )
    assert "no cut has 40 groups" in subtypes._repr_html_()


def test_one_platform_with_no_clinical_data(tmp_path):
    data = write_study(tmp_path, {"a": clustered()})
    answers, text = sound(fitted(data=data, read={"orientation": "samples_in_rows"}, **SHORT))
    assert answers["How many subtypes?"] == "3 bicluster subtypes"
    assert answers["Do the platforms agree?"] == "Nothing to compare"
    assert answers["Does survival differ?"] == answers["Which biomarkers?"] == "Not analysed"
    assert "There are no clinical data." in text


def test_noise_has_no_subtypes_and_no_biomarkers(tmp_path):
    rng = np.random.default_rng(1)
    platforms = {name: pd.DataFrame(rng.normal(size=(60, 20)), IDS).add_prefix(name) for name in "ab"}
    clinical = pd.DataFrame({"time": rng.exponential(size=60), "event": 1}, IDS)
    answers, _ = sound(fitted(data=write_study(tmp_path, platforms, clinical), **SHORT))
    assert answers["How many subtypes?"] == answers["And on each platform?"] == "No distinct subtypes"
    assert answers["Which biomarkers?"] == "None with enough evidence"


@pytest.mark.parametrize(("template", "answer"), [("full", "3 subtypes"), ("bicluster", "Not analysed")])
def test_binary_platforms_with_no_events(tmp_path, template, answer):
    clinical = pd.DataFrame({"time": 5, "event": 0, "sex": ["f", "m"] * 30}, IDS)
    mutations = (np.random.default_rng(1).random((60, 30)) < 0.05 + 0.9 * np.eye(3)[GROUP].repeat(10, 1)) * 1
    data = write_study(tmp_path, {"mutation": pd.DataFrame(mutations, IDS).add_prefix("g")}, clinical)
    answers, text = sound(fitted(template=template, data=data, **SHORT))
    assert answers["How many subtypes?"] == answer
    assert "hold only 0 and 1" in text
    assert "records no event" in text


def test_dask_and_a_checkpoint_change_no_label(study, saved, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"template": "twl", "data": study, "seed": 4, "checkpoint": tmp_path / "runs", **SHORT}
    local = {"n_workers": 1, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(processes=False, **local) as cluster:
        on_dask = fitted(scheduler=cluster.scheduler_address, **options)
        assert cluster.scheduler.n_tasks > 0
    monkeypatch.setattr("omicsbnp.sampling.run.advance_chain", None)
    for analysis in (on_dask, fitted(**options)):
        pd.testing.assert_frame_equal(analysis.labels(), fitted(template="twl", fits=saved).labels())
        assert analysis.parameters.scheduler is analysis.parameters.checkpoint is None


def test_the_xena_kidney_files_need_no_option(shared_data, tmp_path):
    for file in (shared_data / "raw").glob("xena_KIRC*"):
        shutil.copy(file, tmp_path)
    answers, _ = sound(fitted(template="twl", data=tmp_path, **SHORT))
    assert answers["Does survival differ?"] != "Not analysed"


def test_a_users_section_keeps_text_as_text_and_its_files_apart(saved):
    report, first, second = Report(fitted(template="twl", fits=saved)), Section("Mine"), Section("Other")
    for section in (first, second):
        section.table(pd.DataFrame({"<i>": np.arange(50)}), "A caption.", name="counts")
    page = report.add(first)._repr_html_()
    assert "&lt;i&gt;" in page
    assert "The first 40 of 50 rows" in page
    assert first.files["tables/counts.csv"].count(b"\n") == 51
    with pytest.raises(ob.InputError, match="Another section saves"):
        report.add(second)


def test_a_figure_with_very_many_marks_is_a_png():
    section = Section("Mine")
    for count in (10, 9000):
        dots = frame([marks.dots(np.arange(count), 0)], size=(200, 50), xlim=(0, count), ylim=(-1, 1))
        section.figure(dots, "Dots", "A caption.", name=f"of-{count}")
    assert list(section.files) == ["figures/of-10.svg", "figures/of-9000.png"]
    assert section.files["figures/of-9000.png"].startswith(b"\x89PNG")
    assert "data:image/png" in section._repr_html_()


def test_numbers_are_never_rounded_into_certainty():
    assert [wording.percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == [
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]
    assert [p_equals(p) for p in (1e-9, 0.0432)] == ["p < 0.001", "p = 0.043"]
    assert [wording.listed(items, 3) for items in ("", "a", "abc", "abcde")] == [
        "",
        "a",
        "a, b and c",
        "a, b, c and 2 more",
    ]


def test_progress_announces_a_compilation_once(capsys):
    show, compiling = ProgressLines("TWL"), "Compiling the sampler (first use only)"
    for activity, done in [("Starting", 0), (compiling, 0), ("Sampling", 5), (compiling, 5), ("Sampling", 6)]:
        show(Status(activity, "clusters", done, 10, None))
    assert capsys.readouterr().out.splitlines() == [f"TWL: {compiling}", "TWL: Sampling, 50% done"]
