import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import omicsbnp as ob
from omicsbnp.partitions import adjusted_rand_index

SHORT = {"chains": 2, "warmup": 200, "draws": 300, "progress": False}


def cohort_of(**platforms):
    return ob.Cohort(
        {name: pd.DataFrame(v, [f"s{n:04}" for n in range(len(v))]) for name, v in platforms.items()}
    )


def clusters(rng, truth, features=40, separation=1.5):
    return rng.normal(rng.normal(0, separation, (truth.max() + 1, features))[truth])


def recovers(labels, truth):
    return adjusted_rand_index(labels.to_numpy(), truth) > 0.97


@pytest.fixture(scope="module")
def demo():
    raw = ob.simulate.demo_cohort()
    return raw, ob.TWL().fit(raw, **SHORT)


@pytest.mark.parametrize("samples", [24, 1000])
def test_clear_clusters_are_found_in_small_and_large_cohorts(samples):
    truth = np.arange(samples) % 3
    fit = ob.TWL().fit(cohort_of(x=clusters(np.random.default_rng(0), truth)), **SHORT)
    assert recovers(fit.labels(), truth)
    assert fit.pilot_summary().loc["x", "power"] > 0.8


@pytest.mark.parametrize("shape", [(24, 500), (60, 2), (300, 10), (200, 400)])
@pytest.mark.parametrize(
    "law", [stats.norm, stats.uniform, stats.bernoulli(0.1)], ids=["normal", "uniform", "0/1"]
)
def test_pure_noise_is_one_cluster(law, shape):
    fit = ob.TWL().fit(cohort_of(x=law.rvs(size=shape, random_state=1)), **SHORT)
    assert set(fit.labels()) == {"1"}
    assert fit.converged


@pytest.mark.parametrize(("samples", "groups"), [(24, 1), (300, 1), (24, 4), (300, 12), (1500, 2)])
def test_correlated_features_neither_hide_clusters_nor_make_them(samples, groups):
    rng, truth = np.random.default_rng(0), np.arange(samples) % groups
    modules = clusters(rng, truth, features=30, separation=3)
    fit = ob.TWL().fit(cohort_of(x=rng.normal(np.repeat(modules, 10, axis=1), 0.7)), **SHORT)
    assert recovers(fit.labels(), truth)


@pytest.mark.parametrize(("samples", "features", "separation"), [(60, 1, 10), (24, 2000, 0.3)])
def test_clusters_are_found_in_one_feature_or_spread_thinly_over_many(samples, features, separation):
    rng, truth = np.random.default_rng(0), np.arange(samples) % 3
    values = (
        clusters(rng, truth, features, separation)
        if features > 1
        else rng.normal(separation * truth[:, None])
    )
    assert recovers(ob.TWL().fit(cohort_of(x=values), **SHORT).labels(), truth)


def test_a_noise_platform_does_not_copy_the_others():
    rng, truth = np.random.default_rng(1), np.arange(90) % 3
    fit = ob.TWL().fit(
        cohort_of(a=clusters(rng, truth), noise=rng.normal(size=(90, 40)), b=clusters(rng, truth)), **SHORT
    )
    assert set(fit.labels("noise")) == {"1"}
    assert fit.correspondence()["noise"].isna().all()
    assert fit.correspondence().loc["a", "b"] > 0.95
    assert any(note.startswith("noise: no structure") for note in fit.notes)


def test_mutations_are_clustered_as_binary():
    rng, truth = np.random.default_rng(2), np.arange(120) % 3
    chance = np.where(np.arange(90) % 3 == truth[:, None], 0.5, 0.03)
    raw = cohort_of(mutation=rng.random(chance.shape) < chance)
    fit = ob.TWL().fit(raw, **SHORT)
    assert fit.pilot_summary().loc["mutation", "likelihood"] == "Bernoulli"
    assert recovers(fit.labels(), truth)
    assert (fit.predict_proba(raw).idxmax(axis=1) == fit.labels()).all()


@pytest.mark.parametrize("scenario", [ob.simulate.misaligned, ob.simulate.telescoping, ob.simulate.nested])
def test_the_papers_scenarios_are_recovered(scenario):
    raw = scenario()
    fit = ob.TWL().fit(raw, **SHORT)
    scores = [adjusted_rand_index(fit.labels(f"data{j}"), raw.clinical[f"truth_{j}"]) for j in range(1, 6)]
    assert np.mean(scores) > 0.9
    assert fit.correspondence().loc["data1", "data2"] > fit.correspondence().loc["data1", "data5"]


def test_settings_change_the_number_of_groups():
    truth = np.arange(80) % 4
    raw = cohort_of(x=clusters(np.random.default_rng(3), truth))
    assert ob.TWL(n_clusters=2).fit(raw, **SHORT).labels().nunique() == 2
    assert ob.TWL(n_clusters=1).fit(raw, **SHORT).labels().nunique() == 1
    assert ob.TWL(resolution=0.005).fit(raw, **SHORT).labels().nunique() == 1
    assert "labels are in use" in ob.TWL(max_clusters=3).fit(raw, **SHORT).notes[-1]


def test_less_sharing_gives_less_correspondence():
    raw = ob.simulate.misaligned().subset(platforms=["data1", "data2"])
    shared, apart = (ob.TWL(sample_concentration=b).fit(raw, **SHORT) for b in (0.4, math.inf))
    assert shared.correspondence().iloc[0, 1] > 0.6
    assert apart.correspondence().iloc[0, 1] < 0.15


def test_correspondence_follows_its_definition(demo):
    fit = demo[1]
    labels = fit.draws()["labels"].reshape(-1, 3, 240)
    both = (labels[0, 1] >= 0) & (labels[0, 2] >= 0)
    equal = np.where(both, (labels[:, 1] == labels[:, 2]).mean(axis=0), np.nan)
    shares = (labels[:, 1:, both, None] == np.arange(30)).mean(axis=2)
    np.testing.assert_allclose(fit.sample_correspondence(["mirna", "methylation"]), equal)
    assert fit.correspondence().loc["mirna", "methylation"] == pytest.approx(np.nanmean(equal))
    assert fit.chance_correspondence().loc["methylation", "mirna"] == pytest.approx(
        shares.prod(axis=1).sum(axis=1).mean()
    )
    assert fit.diagnostics().loc["correspondence[methylation, mirna]", "mean"] == pytest.approx(
        np.nanmean(equal)
    )


def test_the_demo_has_partly_agreeing_subtypes_and_missing_platforms(demo):
    raw, fit = demo
    assert adjusted_rand_index(fit.labels("expression"), raw.clinical["subtype"]) > 0.9
    assert 0.5 < fit.correspondence().loc["expression", "methylation"] < 0.9
    assert fit.labels("mirna").index.equals(raw.platforms["mirna"].index)
    assert (fit.pilot_summary()["power"] < 0.5).all()


def test_probabilities_are_the_models_predictive_density():
    rng, truth = np.random.default_rng(4), np.arange(30) % 2
    raw = cohort_of(x=rng.normal(truth[:, None] * 3.0, 1, (30, 4)))
    fit = ob.TWL.published(likelihood_power=0.9, n_clusters=2).fit(raw, **SHORT)
    view, labels = fit.clustering().views["x"], fit.labels()
    new = np.array([[1.2, np.nan, 1.9, 1.4]])
    scores = []
    for group in ("1", "2"):
        members = view.scaled()[labels == group]
        weight = len(members) + view.kappa
        density = stats.norm.logpdf(view.scaled(new), members.sum(axis=0) / weight, np.sqrt(1 + 1 / weight))
        scores.append(np.log(len(members)) + 0.9 * np.nansum(density))
    np.testing.assert_allclose(fit.predict_proba(cohort_of(x=new)).iloc[0], special.softmax(scores), 1e-4)


def test_new_patients_may_lack_features_and_platforms(demo):
    raw, fit = demo
    expression = raw.platforms["expression"].iloc[10:, ::-2]
    new = ob.Cohort({"expression": expression, "methylation": raw.platforms["methylation"]})
    probabilities = fit.predict_proba(new, "expression")
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities.idxmax(axis=1) == fit.labels("expression")[probabilities.index]).mean() > 0.95
    notes = " ".join(probabilities.attrs["notes"])
    assert "225 of 450 features absent" in notes
    assert "mirna: the new patients have none" in notes
    assert "without expression placed by their other platforms" in notes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: ob.TWL(resolution=0), "resolution must be"),
        (lambda c: ob.TWL(n_clusters=2.5), "n_clusters must be"),
        (lambda c: ob.TWL.published(likelihood_floor=-1), "likelihood_floor must be"),
        (lambda c: ob.TWL().start(c, chains=0), "chains must be"),
        (lambda c: ob.TWL().start(c, sead=1), "Unknown run options: 'sead'"),
        (lambda c: ob.TWL().start(c, draws=10**11), "GB of memory.*fewer"),
        (lambda c: ob.TWL(n_clusters=100).start(c.subset(c.samples[:40])), "more than the 40 samples"),
        (lambda c: ob.TWL().start(c.subset(c.samples[:3])), "has 3 samples"),
        (lambda c: ob.TWL().start(c.platforms["mirna"]), "Expected a Cohort"),
        (lambda c: ob.TWL().start(cohort_of(x=np.ones((20_001, 1)))), "limit is 20,000"),
    ],
)
def test_bad_input_is_refused_before_sampling(demo, call, message):
    with pytest.raises(ob.InputError, match=message):
        call(demo[0])


def test_the_kernels_also_run_uncompiled(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    script = (
        "import omicsbnp as ob; raw = ob.simulate.nested();"
        "raw = raw.subset(raw.samples[20:40], platforms=['data1', 'data2']);"
        "print(ob.TWL().fit(raw, chains=1, warmup=20, draws=30, progress=False).labels('data1').nunique())"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        == "2\n"
    )


@pytest.mark.parametrize("floor", [0, 0.02])
def test_published_settings_agree_with_the_authors_output(shared_data, floor):
    raw = ob.data_loaders.read_cohort(shared_data / "cohorts" / "twl_misaligned")
    fit = ob.TWL.published(likelihood_floor=floor).fit(raw, **SHORT | {"warmup": 500, "draws": 1000})
    for number, platform in enumerate(fit.platforms, 1):
        theirs = pd.read_csv(shared_data / "twl_reference" / f"psm_{number}.csv.gz", index_col=0).to_numpy()
        pairs = np.triu_indices(200, 1)
        assert np.corrcoef(theirs[pairs], fit.similarity(platform).to_numpy()[pairs])[0, 1] >= 0.97
    assert fit.correspondence()["data1"].is_monotonic_decreasing
    if not floor:
        theirs = pd.read_csv(shared_data / "twl_reference" / "correspondence.csv", index_col=0)
        assert (fit.correspondence() - theirs).abs().max(axis=None) <= 0.07


def test_defaults_recover_the_authors_blocks(shared_data):
    raw = ob.data_loaders.read_cohort(shared_data / "cohorts" / "twl_misaligned")
    fit = ob.TWL().fit(raw, **SHORT)
    for number, platform in enumerate(fit.platforms, 1):
        assert adjusted_rand_index(fit.labels(platform), raw.clinical[f"truth_{number}"]) >= 0.9


def test_single_precision_with_large_means_predicts_as_double_does():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        1e5 + rng.normal(np.repeat([[0], [0.8]], 450, axis=0), 1, (900, 30)), dtype="float32"
    )
    raw = ob.Cohort({"x": table})
    single = ob.TWL().fit(ob.prepare(raw, transform="identity"), warmup=100, draws=100, progress=False)
    double = replace(single, cohort=ob.prepare(ob.Cohort({"x": table.astype(float)}), transform="identity"))
    np.testing.assert_allclose(single.predict_proba(raw), double.predict_proba(raw), atol=2e-3)
