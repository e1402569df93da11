"""Selection as users call it: inputs, tables, predictions, storage and cross-validation."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from time import sleep

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import omicsbnp as ob
from omicsbnp.selection import concordance, cross_validate
from omicsbnp.selection.predictive import Predictive
from omicsbnp.selection.splines import Splines

QUICK = {"chains": 2, "warmup": 50, "draws": 200, "progress": False}
INSTANT = {"chains": 1, "warmup": 0, "draws": 10, "progress": False}


@pytest.fixture(scope="module")
def study():
    return ob.simulate.survival_study(samples=900, candidates=30, linear=2, nonlinear=1, effect=1, seed=2)


@pytest.fixture(scope="module")
def fit(study):
    return ob.Selection().fit(study.cohort.subset(study.cohort.samples[:300]), groups=study.groups, **QUICK)


@pytest.fixture(scope="module")
def new(study):
    return study.cohort.subset(study.cohort.samples[300:])


@pytest.fixture(scope="module")
def demo():
    whole = ob.simulate.demo_cohort(samples=150)
    return ob.Cohort({name: table.iloc[:, :45] for name, table in whole.platforms.items()}, whole.clinical)


def with_clinical(cohort, **columns):
    return ob.Cohort(cohort.platforms, cohort.clinical.assign(**columns))


def test_true_groups_probes_and_shapes_are_found(study, fit):
    found = fit.selected(0.1)
    assert set(found.index) == set(study.truth.index)
    assert (found["probe"][study.truth.index] == study.truth["probe"]).all()
    assert ((found["nonlinear"][study.truth.index] > 0.5) == study.truth["nonlinear"]).all()
    assert list(found["effect"][study.truth.index[:2]].abs()) == pytest.approx([0.8, 0.8], abs=0.2)
    assert list(fit.representatives().groupby("candidate")["probability"].sum()) == pytest.approx([1] * 3)
    assert fit.converged


def test_effect_curve_follows_the_true_v(study, fit):
    curve = fit.effect_curve(study.truth.index[2])
    truth = 0.8 * (curve["value"].abs() - np.sqrt(2 / np.pi)) / np.sqrt(1 - 2 / np.pi)
    truth *= np.sign(curve["effect"].iloc[0])
    assert curve.attrs["probe"] == study.truth["probe"].iloc[2]
    assert truth.between(curve["lower"] - 0.1, curve["upper"] + 0.1).all()
    assert (curve["upper"] - curve["lower"]).median() < 0.7


@pytest.mark.parametrize("model", [ob.Selection(), ob.Selection.published()])
def test_selection_is_the_longest_list_within_the_fdr(study, model):
    fit = model.fit(study.cohort.subset(study.cohort.samples[:120]), groups=study.groups, **QUICK)
    b = np.sort(fit.inclusion()["probability"])[::-1]
    for fdr in (0.05, 0.2, 0.5):
        longest = max(k for k in range(len(b) + 1) if (1 - b[:k]).sum() <= fdr * k + 1e-9)
        assert len(fit.selected(fdr)) == (b[:longest] >= model.min_probability).sum()
    assert (fit.selected(0.5)["probability"] < 0.5).any() == (model.min_probability == 0)


def test_survival_curves_of_new_patients_are_calibrated(fit, new):
    observed = ob.clinical.survival_by_group(pd.qcut(fit.predict(new), 3, labels=False), new.clinical).at(
        1000
    )
    predicted = fit.survival_curves(new, times=[1000])[1000].groupby(
        pd.qcut(fit.predict(new), 3, labels=False)
    )
    assert list(predicted.mean()) == pytest.approx(list(observed["survival"]), abs=0.08)
    assert concordance(fit.predict(new), new.clinical["time"], new.clinical["event"]) > 0.8


def test_medians_intervals_and_curves_agree(fit, new):
    one = new.subset(new.samples[:1])
    limits = fit.predict_interval(one, level=0.8).iloc[0]
    assert list(fit.survival_curves(one, times=[0, *limits]).iloc[0]) == pytest.approx([1, 0.5, 0.9, 0.1])
    assert limits["median"] == pytest.approx(fit.predict(new).iloc[0])


def test_features_are_matched_by_name_and_absent_ones_counted(study, fit, new):
    table = new.platforms["expression"].iloc[:20]
    whole = fit.predict(ob.Cohort({"expression": table}))
    pd.testing.assert_series_equal(fit.predict(ob.Cohort({"expression": table.iloc[::-1, ::-1]})), whole)
    partial = fit.predict(ob.Cohort({"expression": table.drop(columns=study.truth["probe"])}))
    assert np.log(partial).std() < 0.1 * np.log(whole).std()
    assert any("3 of" in note for note in partial.attrs["notes"])


def test_continuous_outcome_and_covariates_match_least_squares(demo):
    rng, gene = np.random.default_rng(1), demo.platforms["expression"]["GENE020"]
    design = np.column_stack([np.ones(150), gene, demo.clinical["age"], demo.clinical["sex"] == "male"])
    size = design @ [1e6, 2, 0.1, 3] + rng.normal(size=150)
    fit = ob.Selection().fit(
        with_clinical(demo, size=size), outcome="size", covariates=["age", "sex"], **QUICK
    )
    assert list(fit.selected()["probe"]) == ["GENE020"]
    expected = np.linalg.lstsq(design, size)[0]
    assert list(fit.covariate_effects()["effect"].abs()) == pytest.approx(expected[2:], rel=0.05)
    limits = fit.predict_interval(demo)
    assert ((limits["lower"] < size) & (size < limits["upper"])).mean() > 0.92
    assert (limits["upper"] - limits["lower"]).mean() < 5
    with pytest.raises(ob.InputError, match="covariates 'age', 'sex'"):
        fit.predict(ob.Cohort(demo.platforms))
    assert "sex: missing or of an unknown" in " ".join(
        fit.predict(with_clinical(demo, sex="x")).attrs["notes"]
    )


def test_zeros_gaps_and_lacking_platforms_are_counted(demo):
    time, event = demo.clinical["time"].copy(), demo.clinical["event"].copy()
    time.iloc[:3], event.iloc[:3] = [0, 0, np.nan], [1, 0, 1]
    fit = ob.Selection().fit(with_clinical(demo, time=time, event=event), **INSTANT)
    notes = " ".join(fit.notes)
    assert set(demo.samples) - set(fit.patients) == {"SIM-0002", "SIM-0003"}
    assert f"to {time[time > 0].min() / 2:g}, half the smallest positive time ('SIM-0001')" in notes
    assert "censored at time 0 ('SIM-0002')" in notes
    assert "no outcome ('SIM-0003')" in notes
    assert "mirna: its probes' mean effects stand in" in notes
    complete = ob.Selection(complete_cases=True).fit(demo, **INSTANT)
    assert set(complete.patients) == set(demo.complete_cases().samples)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"time": lambda c: c["time"].mask(c.index == "SIM-0009", -1)}, {}, "negative.*SIM-0009"),
        ({"event": lambda c: c["event"].mask(c.index == "SIM-0009", 2)}, {}, "unknown meaning.*SIM-0009"),
        ({"event": 0}, {}, "no event"),
        ({"event": lambda c: c.index == "SIM-0009"}, {}, "two different times.*SIM-0009"),
        ({}, {"outcome": "sex"}, "finite numbers.*SIM-0001"),
        ({}, {"covariates": ["agee"]}, "Each covariate must be one of"),
        ({}, {"covariates": ["time"]}, "is the outcome"),
        ({"months": lambda c: 12 * c["age"]}, {"covariates": ["age", "months"]}, "'months' repeat"),
        (
            {"age": lambda c: c["age"].astype(object).mask(c.index == "SIM-0009", ">89")},
            {"covariates": "age"},
            "SIM-0009",
        ),
        ({}, {"groups": {"a": ["nope"]}}, "names no probe"),
        ({}, {"groups": {"a": ["GENE001"], "b": ["GENE001"]}}, "'GENE001' in several groups"),
        ({}, {"groups": [1, 2]}, "Series or a dict"),
    ],
)
def test_bad_input_is_refused_before_sampling(demo, columns, options, message):
    with pytest.raises(ob.InputError, match=message):
        ob.Selection().start(with_clinical(demo, **columns), **options, **INSTANT)


@pytest.mark.parametrize(
    ("groups", "sizes"),
    [
        ({"x": ["GENE001", "GENE002", "cg00001", "gone"]}, {"x": 3}),
        (pd.Series({"GENE001": 1, "cg00001": 1, "cg00002": np.nan}), {"1": 2}),
        (
            {"expression": pd.Series(1, ["GENE001", "GENE002"]), "methylation": {"cg00001": 1, "cg00002": 1}},
            {"expression 1": 2, "methylation 1": 2},
        ),
    ],
)
def test_every_form_of_groups(demo, groups, sizes):
    found = ob.Selection().fit(demo, groups=groups, **INSTANT).inclusion()["size"]
    assert found[found > 1].to_dict() == sizes
    assert found.sum() == 135


def test_clusters_merge_by_their_atoms_and_by_default_their_correlation():
    rng = np.random.default_rng(1)
    signals = rng.normal(size=(40, 3))
    tables = {"rna": pd.DataFrame(signals[:, :2]), "protein": pd.DataFrame(signals[:, [0, 2, 0]] + 0.1)}
    clinical = pd.DataFrame({"time": rng.exponential(size=40), "event": 1})
    # Columns of two patient clusters, in three draws: the last protein cluster agrees in one draw only.
    atoms = {
        "rna": [[[1, 3], [2, 4]]] * 3,
        "protein": [[[1, 3, 1], [2, 4, 2]]] + [[[1, 3, 5], [2, 4, 2]]] * 2,
    }

    @dataclass
    class Clusters:
        cohort: ob.Cohort
        platforms: list

        def probe_labels(self, platform):
            probes = self.cohort.platforms[platform].columns
            return pd.Series(pd.Categorical([str(number + 1) for number in range(len(probes))]), probes)

        def latent_atoms(self, platform):
            return np.array(atoms[platform])

    clusters = Clusters(ob.prepare(ob.Cohort(tables, clinical)), list(tables))
    default, published = (
        m.fit(clusters, **INSTANT).inclusion() for m in (ob.Selection(), ob.Selection.published())
    )
    assert set(default.index) == {"rna 1 + protein 1", "rna 2", "protein 2", "protein 3"}
    assert set(published.index) == {"rna 1 + protein 1", "rna 2 + protein 2", "protein 3"}


def test_a_bicluster_fit_leads_to_the_demos_two_modules(demo):
    fit = ob.Selection().fit(ob.Bicluster().fit(demo, **QUICK), covariates=["age"], **QUICK)
    modules = fit.representatives().groupby("candidate")["probe"].agg(["min", "max"])
    assert sorted(modules.to_numpy().tolist()) == [["GENE001", "GENE015"], ["GENE016", "GENE030"]]


def test_saving_resuming_and_executors_change_nothing(demo, tmp_path):
    options = {"covariates": ["stage", "age"], "chains": 2, "warmup": 10, "progress": False, "seed": 3}
    whole = ob.Selection().fit(demo, draws=100, **options)
    ob.Selection().fit(demo, draws=30, checkpoint=tmp_path / "run.nc", **options).save(tmp_path / "fit.nc")
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        extended = ob.load(tmp_path / "fit.nc").extend(70, progress=False, executor=executor)
    resumed = ob.Selection().fit(demo, draws=100, checkpoint=tmp_path / "run.nc", **options)
    for other in (extended, resumed):
        np.testing.assert_array_equal(other.draws()["columns"], whole.draws()["columns"])
        assert other.predict(demo).equals(whole.predict(demo))
        assert other.notes == whole.notes
    states = whole.to_datatree()["posterior"]["state"]
    shares = (states > 0).mean(("chain", "draw")).to_series()
    assert list(shares[whole.inclusion().index]) == pytest.approx(list(whole.inclusion()["probability"]))


def test_a_checkpoint_refuses_another_outcome_and_a_plain_fit_loads(demo, tmp_path):
    fit = ob.Selection.published().fit(demo, checkpoint=tmp_path / "run.nc", **INSTANT)
    fit.save(tmp_path / "fit.nc")
    assert ob.load(tmp_path / "fit.nc").extend(20, progress=False).predict().notna().all()
    shuffled = with_clinical(demo, time=demo.clinical["time"].to_numpy()[::-1])
    with pytest.raises(ob.InputError, match=r"run\.nc"):
        ob.Selection.published().fit(shuffled, checkpoint=tmp_path / "run.nc", **INSTANT)


def test_a_stopped_run_reports_and_predicts(demo):
    run = ob.Selection().start(demo, **(QUICK | {"draws": 20_000}))
    while run.running and not run.has_draws:
        sleep(0.01)
    run.stop()
    stopped = run.wait()
    assert "stopped after" in stopped._repr_html_()
    assert stopped.predict(demo).notna().all()


def test_a_fit_with_no_predictor_in_any_draw_still_predicts(demo):
    noise = with_clinical(demo, size=np.random.default_rng(1).normal(size=150))
    fit = ob.Selection(out_weight=1e15).fit(noise, outcome="size", **QUICK)
    assert fit.inclusion()["probability"].sum() == 0
    assert fit.selected(1.0).empty
    assert fit.representatives().empty
    assert np.ptp(fit.predict(demo)) == 0
    with pytest.raises(ob.InputError, match="no curve"):
        fit.effect_curve("expression: GENE001")


def test_cross_validation_never_sees_the_held_out_fold(demo):
    folds = pd.Series(np.arange(150) % 2, demo.samples)
    options = {"folds": folds, "clustering": None, "preparation": {"max_features": 30}, **QUICK}
    honest = cross_validate(demo, **options)
    assert honest.concordance > 0.65
    assert list(honest.folds["patients"]) == [75, 75]
    table = demo.platforms["expression"].copy()
    table.loc["SIM-0001", "GENE045"] = 500
    clinical = demo.clinical.assign(time=demo.clinical["time"].mask(folds == 0, 1 + np.arange(150)))
    changed = cross_validate(ob.Cohort({**demo.platforms, "expression": table}, clinical), **options)
    others = folds.index[folds == 0][1:]
    assert changed.predictions.loc[others].equals(honest.predictions.loc[others])
    with pytest.raises(ob.InputError, match="raw Cohort"):
        cross_validate(ob.prepare(demo))


def test_cross_validation_clusters_within_stratified_folds(demo):
    found = cross_validate(demo, folds=2, **QUICK)
    assert np.ptp(found.folds["events"]) <= 1
    assert all(fit.inclusion()["size"].max() > 5 for fit in found.fits.values())
    assert not set(found.fits["1"].cohort.samples) & set(found.predictions.query("fold == '1'").index)
    assert f"{found.concordance:.3f}" in found._repr_html_()


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 6)), min_size=2, max_size=20))
def test_concordance_without_censoring_is_somers_d(rows):
    predicted, time = (pd.Series(side) for side in zip(*rows, strict=True))
    found = concordance(predicted[::-1], time, time >= 0)
    if time.nunique() == 1:
        assert np.isnan(found)
    elif predicted.nunique() > 1:
        assert found == pytest.approx((1 + stats.somersd(time, predicted).statistic) / 2)


def test_concordance_compares_only_pairs_whose_order_is_known():
    time, event = pd.Series([1, 2, 2, 3]), pd.Series([0, 1, 0, 1])
    assert concordance(pd.Series([9, 2, 1, 3]), time, event) == 0.5


@given(st.integers(0, 999), st.integers(1, 3), st.integers(0, 3))
def test_spline_columns_are_orthonormal_or_zero(seed, degree, knots):
    rng = np.random.default_rng(seed)
    values = np.array([1e4 + rng.normal(size=40), np.arange(40) % 2, rng.exponential(size=40)])
    values[2, :10] = np.nan
    columns = Splines(values, degree, knots).columns(values).reshape(3, -1, 40)
    for own, rank in zip(columns, [degree + knots, 1, degree + knots], strict=True):
        np.testing.assert_allclose(own @ own.T, np.diag(np.arange(len(own)) < rank), atol=1e-6)
    np.testing.assert_allclose(columns.sum(axis=2), 0, atol=1e-6)


@given(st.integers(0, 999), st.floats(0.001, 0.999))
def test_quantiles_of_far_apart_mixtures(seed, probability):
    rng = np.random.default_rng(seed)
    means, sds = rng.normal(0, 30, (4, 3)), rng.uniform(0.01, 2, (4, 1))
    found = Predictive(means.T, sds[:, 0]).quantile(probability)
    np.testing.assert_allclose(stats.norm.cdf(found, means, sds).mean(axis=0), probability, atol=1e-8)


def test_concordance_reads_event_codes_as_everything_else_does():
    predicted, time = pd.Series([1, 3, 2]), pd.Series([1, 2, 3])
    assert ob.selection.concordance(predicted, time, pd.Series(["Dead", "Alive", "Dead"])) == 1
    with pytest.raises(ob.InputError, match="unknown meaning"):
        ob.selection.concordance(predicted, time, pd.Series([2, 1, 2]))
