"""The selection sampler against posteriors that are computed without it."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

import omicsbnp as ob
from omicsbnp.sampling import normal
from omicsbnp.selection import likelihood
from omicsbnp.selection.moves import ADD, DROP, EXCHANGE_FAR, EXCHANGE_NEAR
from omicsbnp.selection.posterior import model_terms

GROUPS = {"a": ["p0", "p1"], "b": ["p2"], "c": ["p3", "p4"], "d": ["p5"]}
PATIENTS = 18
TINY_RUN = {"chains": 1, "warmup": 0, "draws": 1, "progress": False}


def small_cohort(censored):
    rng = np.random.default_rng(4)
    values = rng.normal(size=(PATIENTS, 6)) + 0.8 * rng.normal(size=(PATIENTS, 1))
    values[:, 4] = np.arange(PATIENTS) % 3 == 0  # cannot have a spline
    values[:, 5] = values[:, 2]  # cannot be in a model with its twin
    age = rng.normal(60, 10, PATIENTS)
    log_time = 5 + 0.3 * values[:, 0] + 0.7 * np.abs(values[:, 2]) + rng.normal(0, 0.7, PATIENTS)
    event = np.arange(PATIENTS) >= censored
    ids = [f"s{number:02}" for number in range(PATIENTS)]
    clinical = pd.DataFrame({"time": np.exp(log_time - 0.8 * ~event), "event": event, "age": age}, ids)
    table = pd.DataFrame(values, ids, [f"p{number}" for number in range(6)])
    return ob.prepare(ob.Cohort({"omics": table}, clinical), transform="identity")


def log_evidence(design, y, event, g):
    """Differences from one patient's outcome are multivariate t; the censored ones are integrated by sampling."""
    design = design - design.mean(axis=0)
    covariance = np.eye(len(y)) + g * design @ np.linalg.pinv(design)
    contrasts = np.column_stack([np.eye(len(y) - 1), -np.ones(len(y) - 1)])
    z, covariance, seen = contrasts @ y, contrasts @ covariance @ contrasts.T, event[:-1]
    inverse = np.linalg.inv(covariance[np.ix_(seen, seen)])
    df, squares = seen.sum(), z[seen] @ inverse @ z[seen]
    density = np.linalg.slogdet(inverse)[1] / 2 - df / 2 * np.log(squares)
    if seen.all():
        return density
    slopes = covariance[np.ix_(~seen, seen)] @ inverse
    shape = (covariance[np.ix_(~seen, ~seen)] - slopes @ covariance[np.ix_(seen, ~seen)]) * squares / df
    hidden = slopes @ z[seen] + standard_t(len(shape), df) @ np.linalg.cholesky(shape).T
    return density + np.log((hidden > z[~seen]).all(axis=1).mean() + 1e-12)


@cache
def standard_t(dimensions, df):
    points = stats.qmc.Sobol(dimensions + 1, rng=1).random(2**15)
    return stats.norm.ppf(points[:, 1:]) / np.sqrt(stats.chi2.ppf(points[:, :1], df) / df)


@cache
def exact_shares(censored, out_weight, max_columns, covariates, degree=1):
    """Return probes × (linear, spline): the posterior probability of each term, summed over every model."""
    cohort = small_cohort(censored)
    table, clinical = cohort.platforms["omics"], cohort.clinical
    y, event = np.log(clinical["time"].to_numpy()), clinical["event"].to_numpy()
    options = [[None, *product(probes, (0, 1))] for probes in GROUPS.values()]
    weights = pd.DataFrame(0.0, table.columns, [0, 1])
    total = 0.0
    for model in product(*options):
        terms = [term for term in model if term]
        columns = []
        for probe, spline in terms:
            x = table[probe].to_numpy()
            powers = [x**power for power in range(1, degree + 1)]
            columns += [*powers, np.maximum(x - np.median(x), 0) ** degree] if spline else [x]
        design = np.column_stack([np.ones(PATIENTS), clinical[list(covariates)], *columns])
        if len(columns) > max_columns or np.linalg.matrix_rank(design) < design.shape[1]:
            continue
        splines = sum(spline for _, spline in terms)
        counts = np.array([len(GROUPS) - len(terms), len(terms) - splines, splines])
        prior = special.gammaln(counts + np.array([out_weight, 1, 1])).sum()
        prior -= sum(np.log(len(probes)) for probes, term in zip(GROUPS.values(), model, strict=True) if term)
        weight = np.exp(prior + log_evidence(design[:, 1:], y, event, PATIENTS))
        total += weight
        for term in terms:
            weights.loc[term] += weight
    return weights.to_numpy() / total


def run(sampler, rng, chain=0, warmup=1):
    state = sampler.initial_state(rng, chain)
    for _ in range(warmup):
        sampler.advance(state, rng, 0)
    return sampler.advance(state, rng, 0)


def assert_matches(fit, exact, **changes):
    """Independent chains give the Monte Carlo error."""
    sampler = replace(fit.model.sampler("predictors", fit), chunk=500, **changes)
    shares = np.zeros((24, *exact.shape))
    for chain, counts in enumerate(shares):
        draws = run(sampler, np.random.default_rng(chain), chain)
        terms = model_terms({name: values[None] for name, values in draws.items()}, fit.model.spline_width)
        np.add.at(counts, (terms["probe"], terms["nonlinear"].astype(int)), 1 / sampler.chunk)
    error = shares.std(axis=0, ddof=1) / np.sqrt(len(shares))
    assert error.max() < 0.008
    assert np.all(np.abs(shares.mean(axis=0) - exact) <= 4 * error + 0.002)


@pytest.mark.parametrize("censored", [0, 7])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"moves": (ADD, DROP), "window": 1, "rounds": 32},
        {"moves": (ADD, DROP, *[EXCHANGE_NEAR] * 4), "window": 3, "rounds": 24},
        {"moves": (ADD, DROP, *[EXCHANGE_FAR] * 4), "window": 2, "rounds": 24},
    ],
    ids=["all", "add and drop", "near", "far"],
)
def test_every_move_matches_enumeration(censored, changes):
    fit = ob.Selection().fit(small_cohort(censored), groups=GROUPS, **TINY_RUN)
    assert_matches(fit, exact_shares(censored, 4, (PATIENTS - censored) // 2, ()), **changes)


@pytest.mark.parametrize("censored", [0, 7])
def test_published_prior_with_a_covariate_matches_enumeration(censored):
    fit = ob.Selection.published().fit(small_cohort(censored), groups=GROUPS, covariates=["age"], **TINY_RUN)
    assert_matches(fit, exact_shares(censored, 1, PATIENTS - 3, ("age",)))


def test_quadratic_splines_under_a_tight_cap_match_enumeration():
    model = ob.Selection(spline_degree=2, columns_per_event=0.25)
    assert_matches(model.fit(small_cohort(0), groups=GROUPS, **TINY_RUN), exact_shares(0, 4, 4, (), degree=2))


def test_result_tables_match_enumeration():
    fit = ob.Selection().fit(small_cohort(0), groups=GROUPS, draws=3000, progress=False)
    exact = pd.DataFrame(exact_shares(0, 4, 9, ()), [f"p{number}" for number in range(6)])
    for name, probes in GROUPS.items():
        row, own = fit.inclusion().loc[name], exact.loc[probes]
        assert [row["linear"], row["nonlinear"]] == pytest.approx(list(own.sum()), abs=0.02)
        shares = fit.representatives(name).set_index("probe")["probability"][probes]
        assert list(shares) == pytest.approx(list(own.sum(axis=1) / own.sum().sum()), abs=0.04)


def test_posterior_is_calibrated_under_heavy_censoring():
    """Models come from the prior. Censoring at an order statistic commutes with shifts and scalings, so the
    improper priors of the intercept and τ are calibrated at any true values."""
    rng, patients, events, candidates = np.random.default_rng(1), 30, 12, 4
    study = ob.simulate.survival_study(samples=patients, candidates=candidates, linear=0, nonlinear=0)
    fit = ob.Selection(columns_per_event=None).fit(study.cohort, groups=study.groups, **TINY_RUN)
    template = replace(fit.model.sampler("predictors", fit), chunk=100)
    basis, candidate = template.problem.basis, template.problem.candidate
    ranks, forecasts = [], []
    for _ in range(400):
        states = rng.choice(3, candidates, p=rng.dirichlet([candidates, 1, 1]))
        probes = [rng.choice(np.flatnonzero(candidate == each)) for each in range(candidates)]
        columns = [2 * probe + k for probe, state in zip(probes, states, strict=True) for k in range(state)]
        signal = np.linalg.qr(basis[columns].T)[0] @ rng.normal(0, np.sqrt(patients), len(columns))
        y = rng.normal(signal)
        order = np.argsort(y)
        outcome = np.minimum(y[order], y[order[events - 1]])
        problem = template.problem._replace(basis=basis[:, order].copy(), outcome=outcome, events=events)
        draws = run(replace(template, problem=problem, centre=0.0), rng, chain=1)
        first = (draws["coefficients"] * basis[draws["columns"], order[0]]).sum(axis=1) + draws["fixed"][:, 0]
        ranks.append(
            np.mean([draws["noise_sd"] < 1, draws["fixed"][:, 0] < 0, first < signal[order[0]]], axis=1)
        )
        included = (draws["columns"] >= 0)[..., None] & (
            candidate[draws["columns"] // 2, None] == range(candidates)
        )
        forecasts += zip(included.any(axis=1).mean(axis=0), states > 0, strict=True)
    for uniform in np.transpose(ranks):
        assert stats.kstest(uniform, "uniform").pvalue > 0.005
    forecast, happened = np.transpose(forecasts)
    for low, high in [(0, 0.1), (0.1, 0.4), (0.4, 0.8), (0.8, 1.01)]:
        band = (low <= forecast) & (forecast < high)
        assert abs((happened - forecast)[band].sum()) < 3.5 * np.sqrt((forecast * (1 - forecast))[band].sum())


@pytest.mark.parametrize("bound", [-3.0, -0.01, 0.0, 1.5, 40.0])
def test_truncated_normal_is_exact_far_in_the_tail(bound):
    rng = np.random.default_rng(1)
    draws = [likelihood.draw_above(bound, rng) for _ in range(4000)]
    assert stats.kstest(draws, stats.truncnorm(bound, np.inf).cdf).pvalue > 0.005


@given(st.lists(st.floats(-60, 60), min_size=1, max_size=40), st.integers(0, 5))
def test_likelihood_matches_scipy(residuals, events):
    u, events = np.array(residuals), min(events, len(residuals))
    expected = -0.5 * (u[:events] ** 2).sum() + stats.norm.logsf(u[events:]).sum()
    assert likelihood.log_likelihood(u, events) == pytest.approx(expected, rel=1e-9, abs=1e-9)


@given(st.floats(-10, 1000))
def test_the_normal_tail_matches_scipy(u):
    assert normal.tail(u) == pytest.approx(stats.norm.sf(u), abs=1e-10)
    assert normal.density(u) == pytest.approx(stats.norm.pdf(u), abs=1e-10)
    assert normal.hazard(u) == pytest.approx(np.exp(stats.norm.logpdf(u) - stats.norm.logsf(u)), rel=1e-8)


def test_a_strong_linear_predictor_does_not_stick_as_a_spline():
    """Chains must cross between the two shapes. The spline's idle column costs it a factor of about √n."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 5)))
    log_time, follow_up = rng.normal(1.3 * table[0]), rng.normal(0, 0.8, len(table))
    clinical = pd.DataFrame({"time": np.exp(np.minimum(log_time, follow_up)), "event": log_time <= follow_up})
    fit = ob.Selection().fit(ob.Cohort({"x": table}, clinical), warmup=50, draws=200, progress=False)
    best = fit.inclusion().iloc[0]
    assert (best["probe"], best["probability"]) == ("0", 1)
    assert 0 < best["nonlinear"] < 0.3
