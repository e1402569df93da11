import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.impute import KNNImputer

import omicsbnp as ob
from omicsbnp.preprocessing import TRANSFORMS
from omicsbnp.preprocessing.imputation import NEIGHBOURS, imputed


def cohort_of(values):
    rows, columns = np.shape(values)
    ids, features = [f"s{n:02}" for n in range(rows)], [f"f{n:03}" for n in range(columns)]
    return ob.Cohort({"x": pd.DataFrame(values, ids, features)})


def prepared(values, **options):
    return ob.prepare(cohort_of(values), **options).platforms["x"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda rng, size: rng.normal(8, 2, size), "identity"),
        (lambda rng, size: rng.normal(500, 20, size), "identity"),
        (lambda rng, size: rng.integers(2, size=size), "identity"),
        (lambda rng, size: rng.integers(-2, 3, size=size), "identity"),
        (lambda rng, size: rng.beta(0.5, 0.5, size), "logit"),
        (lambda rng, size: 100 * rng.beta(0.5, 0.5, size), "logit_percent"),
        (lambda rng, size: rng.lognormal(3, 2, size), "log2"),
        (lambda rng, size: rng.lognormal(3, 2, size).round(), "log_cpm"),
    ],
)
def test_the_transform_follows_the_values(rng, make, expected):
    cohort = ob.prepare(cohort_of(make(rng, (20, 120))))
    assert cohort.preprocessing.platforms["x"].transform == expected
    assert TRANSFORMS[expected] in cohort.notes[0]


def test_transforms_match_their_formulas(rng):
    counts = rng.poisson(200, (9, 6)).astype(float)
    per_million = 1e6 * counts / counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(prepared(counts, transform="log2"), np.log2(1 + counts))
    np.testing.assert_allclose(prepared(counts, transform="log_cpm"), np.log2(1 + per_million))
    np.testing.assert_allclose(prepared(counts / 400, transform="logit"), special.logit(counts / 400))
    scores = stats.norm.ppf(stats.rankdata(counts, axis=0) / 10)
    np.testing.assert_allclose(prepared(counts, transform="rank_normal"), scores)


def test_exact_zeros_and_ones_are_clipped_and_counted(rng):
    values = rng.uniform(0.1, 0.9, (8, 3))
    values[0, :2] = 0, 1
    cohort = ob.prepare(cohort_of(values))
    assert cohort.platforms["x"].iloc[0, 1] == pytest.approx(special.logit(0.999))
    assert any("2 proportions clipped" in note for note in cohort.notes)


def test_a_doubtful_choice_of_transform_is_pointed_out(rng):
    logs, counts = rng.uniform(2, 14, (8, 5)), rng.lognormal(4, 2, (8, 50))
    assert "second log" in " ".join(ob.prepare(cohort_of(logs), transform="log2").notes)
    assert "look like counts" in " ".join(ob.prepare(cohort_of(counts), transform="identity").notes)


def test_each_filter_drops_its_own_features(rng):
    values = rng.normal(5, 1, (40, 7)) * [1, 1, 1, 0.01, 3, 1, 1]
    values[:, 0] = 0.1
    values[:11, 1] = np.nan
    values[:, 2] -= 10
    values[:, 3] += 5
    values[:, 5] = -values[:, 4] / 2 + 20
    assert list(prepared(values)) == ["f002", "f003", "f004", "f005", "f006"]
    assert "f001" in prepared(values, max_missing=0.3)
    assert "f002" not in prepared(values, min_mean=0)
    assert "f003" not in prepared(values, min_sd={"x": 0.1})
    assert list(prepared(values, max_features=2)) == ["f004", "f005"]
    assert list(prepared(values, max_correlation=0.95)) == ["f002", "f003", "f004", "f006"]
    draws = {tuple(prepared(values, random_features=2, seed=seed)) for seed in (1, 1, 2, 3, 4)}
    assert 1 < len(draws) < 5
    assert {len(draw) for draw in draws} == {2}


def test_gaps_are_filled_from_similar_samples(rng):
    values = rng.normal(np.repeat([[-5], [5]], 15, axis=0), 0.1, (30, 10))
    values[0, 0] = values[29, 3] = np.nan
    values[5, 1:] = np.nan
    cohort = ob.prepare(cohort_of(values))
    filled = cohort.platforms["x"]
    assert (filled.iloc[0, 0], filled.iloc[-1, 3]) == pytest.approx((-5, 5), abs=0.2)
    assert "s05" not in filled.index
    assert any("imputed 2 cells" in note for note in cohort.notes)


@given(
    st.integers(2, 150), st.integers(1, 12), st.floats(0, 0.9), st.sampled_from([0, 9]), st.integers(0, 100)
)
def test_imputation_equals_scikit_learns(samples, features, missing, decimals, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(50, 3, (samples, features)).round(decimals)
    gaps = rng.random(values.shape) < missing
    gaps[rng.integers(samples, size=features), range(features)] = False
    values[gaps] = np.nan
    np.testing.assert_array_equal(imputed(values), KNNImputer(n_neighbors=NEIGHBOURS).fit_transform(values))


@given(st.sampled_from(list(TRANSFORMS)), st.integers(0, 100))
def test_fitted_steps_give_new_patients_the_same_values(transform, seed):
    rng = np.random.default_rng(seed)
    raw = cohort_of(rng.uniform(0.05, 0.95, (12, 8)))
    cohort = ob.prepare(raw, transform=transform, max_features=5)
    shuffled = raw.platforms["x"].iloc[:6, rng.permutation(8)].assign(extra=0.5)
    new = cohort.preprocessing.apply(ob.Cohort({"x": shuffled}))
    pd.testing.assert_frame_equal(new.platforms["x"], cohort.platforms["x"].iloc[:6])


def test_a_smaller_panel_keeps_its_counts_per_million(rng):
    raw = cohort_of(rng.poisson(rng.uniform(500, 5000, 120), (10, 120)))
    cohort = ob.prepare(raw, transform="log_cpm")
    new = cohort.preprocessing.apply(ob.Cohort({"x": raw.platforms["x"].iloc[:, :40]}))
    np.testing.assert_allclose(new.platforms["x"].iloc[:, :40], cohort.platforms["x"].iloc[:, :40], atol=0.02)
    assert "80 of 120 features absent" in new.notes[0]


def test_new_patients_on_another_scale_are_refused(rng):
    raw = cohort_of(rng.normal(8, 1, (20, 10)))
    with pytest.raises(ob.InputError, match="another scale"):
        ob.prepare(raw).preprocessing.apply(ob.Cohort({"x": 2 ** raw.platforms["x"]}))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": "logit"}, "from 0 to 1, but they run from -.*identity"),
        ({"transform": "log"}, "transform must be one of"),
        ({"max_features": {"y": 3}}, "platform in max_features.*'y'"),
        ({"max_features": 0}, "max_features must be"),
        ({"min_sd": 50}, "no feature left.*SD below 50"),
    ],
)
def test_bad_options_are_refused(rng, options, message):
    with pytest.raises(ob.InputError, match=message):
        prepared(rng.normal(size=(8, 4)), **options)


def test_abundances_just_below_zero_are_still_logged():
    values = np.random.default_rng(0).lognormal(3, 2, (20, 30))
    values[0, 0] = -0.4
    cohort = ob.prepare(ob.Cohort({"x": pd.DataFrame(values, range(10, 30))}))
    np.testing.assert_allclose(cohort.platforms["x"], np.log2(1 + values.clip(0)))
    assert "1 value just below 0" in " ".join(cohort.notes)


def test_a_code_for_missing_is_not_fitted_as_a_value():
    values = np.random.default_rng(0).normal(size=(20, 30))
    values[:2, 0] = -999
    raw = ob.Cohort({"x": pd.DataFrame(values)})
    with pytest.raises(ob.InputError, match="-999 in 2 cells"):
        ob.prepare(raw)
    assert ob.prepare(raw, transform="identity").platforms["x"].min(axis=None) == -999
