"""The components driven through their parameters, as the mouse drives them."""

import time

import pandas as pd
import panel as pn
import pytest
from bokeh.models import Spinner
from hypothesis import given
from hypothesis import strategies as st

import omicsbnp as ob
from omicsbnp import widgets
from omicsbnp.report import ReportParameters
from omicsbnp.twl.sampler import TWLSampler
from omicsbnp.widgets.script import call, typed_options

SHORT = {"chains": 2, "warmup": 40, "draws": 60}


@pytest.fixture(scope="module")
def cohort():
    return ob.prepare(ob.simulate.demo_cohort(samples=80), max_features=60)


@pytest.fixture(scope="module")
def twl(cohort):
    return ob.TWL().fit(cohort, progress=False, **SHORT)


def shown(component):
    """Return the text of a component's HTML panes."""
    return "".join(pane.object for pane in pn.panel(component).select(pn.pane.HTML) if pane.visible)


def run(code, **variables):
    exec(code, variables := {"ob": ob, **variables})
    return variables


def test_workbench_script_and_report_parameters_repeat_every_choice(hostile_study, tmp_path):
    bench = widgets.Workbench(hostile_study)
    pn.panel(bench).get_root()
    bench.loader.param.update(max_features=50, min_sd=0.5)
    bench.monitors["Selection"].settings.more = "spline_knots=0"
    for name, monitor in bench.monitors.items():
        monitor.settings.param.update(seed=3, covariates=["age"], **SHORT)
        monitor.start()
        assert monitor.wait() is not None, monitor.error
        if name == "Bicluster":
            monitor.burn_in = 55
            assert monitor.wait().is_complete()
    bench.cutters["Bicluster"].grouped = 0.9
    bench.param.update(clustering="TWL", page="Subtypes")
    bench.cutter.param.update(height=0.4, keep=2)
    bench.survival["TWL"].subgroup, bench.selection.fdr = "sex", 0.35
    for page in bench.param.page.objects:
        bench.page = page
        assert "<img" not in shown(bench)
        assert 'class="error"' not in shown(bench)

    again = run(bench.code)
    pd.testing.assert_series_equal(again["labels"], bench.labels)
    pd.testing.assert_series_equal(again["all_labels"]["patients"], bench.cutters["Bicluster"].labels)
    pd.testing.assert_frame_equal(again["survival"].curves, bench.survival["TWL"].survival.curves)
    pd.testing.assert_frame_equal(again["enrichment"], bench.correspondence.enrichment)
    pd.testing.assert_frame_equal(again["markers"], bench.biclusters.markers)
    pd.testing.assert_frame_equal(again["sel"].inclusion(), bench.selection.fit.inclusion())
    pd.testing.assert_frame_equal(again["selected"], bench.selection.selected)
    assert list(again["probes"]) == list(bench.biclusters.probes.index)

    bench.parameters.save(tmp_path / "parameters.yaml")
    saved = ReportParameters.load(tmp_path / "parameters.yaml")
    prepared = ob.prepare(ob.data_loaders.read_cohort(saved.data, **saved.read), **saved.prepare)
    fit = saved.model("twl").fit(prepared, progress=False, **saved.run_options("twl"))
    pd.testing.assert_series_equal(fit.labels("expression", **saved.cuts["expression"]), bench.labels)
    assert (saved.template, saved.fdr, saved.covariates) == ("full", 0.35, ("age",))

    bench.loader.max_features = 100
    assert bench.labels is not None
    assert "'expression': 50" in bench.code
    bench.use_loaded_data()
    assert bench.labels is bench.selection.fit is None


def test_every_page_of_an_empty_workbench_says_what_to_do():
    bench = widgets.Workbench()
    for page in bench.param.page.objects:
        bench.page = page
        assert 'class="empty"' in shown(bench) or "Load a cohort first" in shown(bench)


def test_loader_shows_a_fault_in_place_and_takes_the_correction(tmp_path):
    demo = ob.simulate.demo_cohort(samples=30)
    demo.platforms["expression"].iloc[:, :40].T.to_csv(tmp_path / "expression.csv")
    demo.clinical.assign(event=demo.clinical["event"] + 1).to_csv(tmp_path / "clinical.csv")
    loader = widgets.Loader(tmp_path)
    assert loader.cohort is None
    assert "event codes" in shown(loader)
    loader.more = "event_codes={1: 0, 2: 1}"
    assert "features in rows" in shown(loader)
    assert loader.cohort.clinical["event"].sum() == demo.clinical["event"].sum()
    loader.transform = "logit"
    assert (loader.cohort, bool(loader.error)) == (None, True)
    loader.transform = "rank_normal"
    assert loader.error == ""
    pd.testing.assert_frame_equal(
        run(loader.code)["cohort"].platforms["expression"], loader.cohort.platforms["expression"]
    )
    loader.load(tmp_path / "absent")
    assert "There is no file" in shown(loader)


def test_loader_lists_a_faulty_platform_so_that_it_can_be_left_out(hostile_study):
    (hostile_study / "protein.csv").write_text("gene,a,b\nTP53,1,2\nEGFR,3,high\nKRAS,5,6\n")
    loader = widgets.Loader(hostile_study)
    assert "'high'" in loader.error
    loader.platforms = ["mirna"]
    assert list(loader.cohort.platforms) == ["mirna"]
    assert list(loader.param.platforms.objects) == ["expression", "mirna", "protein"]


def test_loader_keeps_filters_by_platform():
    loader = widgets.Loader()
    loader.load_demo()
    loader.max_features = 100
    loader.platform = "mirna"
    assert loader.max_features == 2000
    loader.random_features = 50
    assert loader.cohort.summary()["features"].tolist() == [100, 300, 50]


def test_uploads_stay_inside_their_folder(hostile_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loader = widgets.Loader()
    loader.upload({f"../{file.name}": file.read_bytes() for file in hostile_study.iterdir()})
    assert list(loader.cohort.platforms) == ["expression", "mirna"]
    assert not list(tmp_path.glob("*.csv"))


@pytest.mark.parametrize("warmup", [10, 20_000])
def test_stopped_run_has_code_that_gives_the_same_draws(cohort, warmup):
    monitor = widgets.Monitor(cohort.subset(cohort.samples[:30]), chains=1, warmup=warmup, draws=50_000)
    monitor.start()
    while monitor.run.status().done < 30:
        assert monitor.run.running
        time.sleep(0.001)
    monitor.stop()
    assert not monitor.wait().is_complete()
    monitor.burn_in = 7
    again = run(monitor.code, cohort=monitor.source)["twl"]
    assert (again.draws()["labels"] == monitor.fit.draws()["labels"]).all()
    assert "Stopped early" in shown(monitor)


def test_continue_adds_draws_and_a_bad_setting_keeps_the_fit(cohort):
    monitor = widgets.Monitor(cohort, ob.TWL.published(max_clusters=8), **SHORT)
    monitor.start()
    monitor.wait()
    monitor.resume()
    assert monitor.wait().iterations() == 160
    assert monitor.fit.model == ob.TWL.published(max_clusters=8)
    monitor.settings.resolution = -1
    monitor.start()
    assert "resolution must be" in shown(monitor)
    assert monitor.fit.iterations() == 160


def test_settings_show_the_schedule_that_a_fit_would_use(cohort):
    large = ob.Cohort({"rna": pd.DataFrame({"TP53": range(4000)}).rename_axis("patient")})
    usual = vars(ob.TWL().usual_schedule(large))
    assert usual != vars(ob.TWL().usual_schedule(cohort))
    monitor = widgets.Monitor(large)
    assert monitor.settings.run_options() == usual | {"seed": 1}
    monitor.settings.draws = 77
    monitor.source = cohort
    assert (monitor.settings.warmup, monitor.settings.draws) == (ob.TWL().usual_schedule(cohort).warmup, 77)
    assert widgets.Monitor(large, warmup=2000).settings.warmup == 2000


def test_failure_in_a_chain_is_shown(cohort, monkeypatch):
    def fail(*arguments):
        raise FloatingPointError("a weight is not finite")

    monkeypatch.setattr(TWLSampler, "advance", fail)
    monitor = widgets.Monitor(cohort, **SHORT)
    monitor.start()
    assert monitor.wait() is None
    assert "The run failed. FloatingPointError: a weight is not finite" in shown(monitor)


def test_cutter_keeps_a_cut_per_platform_and_one_rule_at_a_time(twl):
    cutter = widgets.Cutter(twl, platform="mirna", k=2)
    cutter.platform = "expression"
    assert cutter.k is None
    cutter.k = 3
    cutter.grouped = 0.5
    assert cutter.cuts == {"mirna": {"k": 2}, "expression": {"grouped": 0.5}}
    pd.testing.assert_series_equal(cutter.labels, twl.labels("expression", grouped=0.5))
    cutter.grouped = 3
    assert (cutter.grouped, "from 0 to 1" in shown(cutter)) == (0.5, True)
    cutter.k = 40
    assert "no cut has 40 groups" in shown(cutter)
    cutter.reset()
    assert cutter.cuts == {"mirna": {"k": 2}}


def test_survival_follows_the_cut_and_warns_about_its_p_value(twl):
    cutter = widgets.Cutter(twl, k=3)
    explorer = widgets.SurvivalExplorer(cutter, value="male", subgroup="sex")
    cutter.k = 2
    assert list(explorer.survival.summary().index[:2]) == explorer.survival.log_rank.tested == ["1", "2"]
    assert explorer.survival.summary()["n"].sum() == (twl.cohort.clinical["sex"] == "male").sum()
    assert "spoils that p-value" in shown(explorer)


def test_views_on_screen_follow_every_change(twl):
    cutter = widgets.Cutter(twl)
    survival, correspondence = widgets.SurvivalExplorer(cutter), widgets.CorrespondenceExplorer(cutter)
    page = pn.Column(cutter, survival, correspondence).get_root()
    for component, changes in (
        (cutter, {"k": 1}),
        (cutter, {"min_size": 500, "k": None}),
        (cutter, {"min_size": 1, "height": 0.0, "linkage": "complete"}),
        (survival, {"bands": False, "subgroup": "stage"}),
        (cutter, {"strips": [], "compare": ("platform", "mirna"), "min_size": None}),
        (correspondence, {"colour_by": "age", "platforms": ["mirna", "methylation"]}),
    ):
        component.param.update(changes)
        assert (cutter.error, survival.error, correspondence.error) == ("", "", "")
    cutter.reset()
    assert page.select_one({"type": Spinner, "title": "Height"}).value is None
    correspondence.platforms = ["mirna"]
    assert "at least two platforms" in correspondence.error


@given(
    st.dictionaries(
        st.sampled_from(["a", "sheet"]), st.text() | st.integers() | st.dictionaries(st.text(), st.none())
    )
)
def test_options_survive_being_written_and_typed(options):
    assert typed_options(call("f", **options)[2:-1]) == options


@pytest.mark.parametrize("text", ["1", "a=open('x')", "a=1)(b=2", "**{}", "a: 1"])
def test_typed_options_are_only_literals(text):
    with pytest.raises(ob.InputError, match="cannot be read"):
        typed_options(text)
