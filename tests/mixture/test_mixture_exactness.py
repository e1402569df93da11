"""The mixture sampler against posteriors enumerated from a separate statement of the model."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, gammaln, logsumexp, softmax

from omicsbnp.mixture.kernel import Settings
from omicsbnp.mixture.priors import MASS_SHAPE, SAMPLE_MASS
from omicsbnp.mixture.sampler import MixtureSampler
from omicsbnp.mixture.views import View

SAMPLES = 5
BATCHES = 40
LOG_GRID = np.linspace(-6, 6, 61)
GIBBS = {"sweeps": 1, "split_merges": 0, "swaps": 0}
SPLIT_MERGE = {"sweeps": 0, "split_merges": 6, "swaps": 0}
RARE_SPLIT_MERGE = SPLIT_MERGE | {"split_merges": 24, "split_merge_effort": 0.02}
EVERYTHING = {"sweeps": 1, "split_merges": 2, "swaps": 3}


def two_views(power=1.0, binary=False):
    rng = np.random.default_rng(4)
    first = View(rng.normal(size=(5, 2)), np.arange(5), np.array([0.35, 0.5]), power)
    values = rng.integers(2, size=(4, 30)).astype(float) if binary else rng.normal(size=(4, 1))
    return first, View(values, np.array([0, 1, 3, 4]), np.full(values.shape[1], 0.3), power, binary)


def log_likelihood_of(view, kappas):
    """Return a function from a tuple of samples to their log likelihood as one cluster, at each κ."""

    @cache
    def cluster(members):
        chosen = np.isin(view.rows, members)
        if not chosen.any():
            return np.zeros(len(kappas))
        if view.binary:
            ones, a = view.values[chosen].sum(axis=0), kappas[:, None] * view.frequency()
            b = kappas[:, None] - a
            return view.power * (betaln(a + ones, b + chosen.sum() - ones) - betaln(a, b)).sum(axis=1)
        columns = view.scaled()[chosen].T
        laws = (stats.multivariate_normal(cov=np.eye(chosen.sum()) + 1 / kappa) for kappa in kappas)
        return view.power * np.array([np.sum(law.logpdf(columns)) for law in laws])

    return cluster


def log_marginals(view, labellings, learn_kappa):
    """Return each labelling's log likelihood, with κ integrated out on a grid if it is learned."""
    offsets = LOG_GRID if learn_kappa else np.zeros(1)
    cluster = log_likelihood_of(view, view.prior_kappa * np.exp(offsets))
    by_kappa = [sum(cluster(tuple(np.flatnonzero(row == k))) for k in set(row) - {-1}) for row in labellings]
    return logsumexp(np.array(by_kappa) + stats.norm.logpdf(offsets), axis=1)


def all_labellings(rows, labels):
    labellings = np.full((labels ** len(rows), SAMPLES), -1)
    labellings[:, rows] = list(product(range(labels), repeat=len(rows)))
    return labellings


def exact_twl(views, settings):
    """Return every joint labelling, as (states, platforms, samples), and its probability."""
    labels = np.arange(settings.max_clusters)
    each = [all_labellings(view.rows, len(labels)) for view in views]
    first, second = (
        log_marginals(v, rows, settings.learn_kappa) for v, rows in zip(views, each, strict=True)
    )
    states = np.array(list(product(*each)))
    indicators = states[..., None] == labels
    platform_prior = gammaln(indicators.sum(axis=2) + settings.concentration).sum(axis=(1, 2))
    sample_prior = gammaln(indicators.sum(axis=1) + 1 / settings.sharing).sum(axis=(1, 2))
    return states, softmax(np.add.outer(first, second).ravel() + platform_prior + sample_prior)


def exact_restaurant(views, settings, mass):
    """Return every partition under the ceiling, once each, and its probability."""
    rows = all_labellings(np.arange(SAMPLES), settings.max_clusters)
    rows = np.array([row for row in rows if list(dict.fromkeys(row)) == list(range(row.max() + 1))])
    masses = np.exp(LOG_GRID) if settings.learn_mass else np.array([mass])
    log_weights = stats.gamma.logpdf(masses, MASS_SHAPE, scale=SAMPLE_MASS / MASS_SHAPE) + np.log(masses)
    log_weights += gammaln(masses) - gammaln(masses + SAMPLES)
    prior = [
        logsumexp(log_weights + (row.max() + 1) * np.log(masses)) + gammaln(np.bincount(row)).sum()
        for row in rows
    ]
    return rows[:, None], softmax(
        prior + sum(log_marginals(view, rows, settings.learn_kappa) for view in views)
    )


def events(states):
    """Return, per state, whether each two labels are equal, within and across platforms, and cluster counts."""
    flat = states.reshape(len(states), -1)
    first, second = np.triu_indices(flat.shape[1], 1)
    counts = sum((states == label).any(axis=2) for label in range(SAMPLES))
    by_count = (counts[..., None] == np.arange(1, SAMPLES + 1)).reshape(len(states), -1)
    return np.hstack([flat[:, first] == flat[:, second], by_count])


def largest_error(sampler, states, probabilities):
    """Return the largest gap between sampled and exact event frequencies, in Monte Carlo standard errors."""
    rng = np.random.default_rng(1)
    state = sampler.initial_state(rng, 0)
    batches = np.array(
        [events(sampler.advance(state, rng, 0)["labels"]).mean(axis=0) for _ in range(BATCHES + 1)]
    )[1:]
    error = batches.std(axis=0, ddof=1) / np.sqrt(BATCHES) + 1e-4
    return np.max(np.abs(batches.mean(axis=0) - probabilities @ events(states)) / error)


def twl_sampler(views, settings):
    return MixtureSampler([[view] for view in views], SAMPLES, settings, chunk=2500)


@pytest.mark.parametrize("power", [1.0, 0.4])
@pytest.mark.parametrize(
    "moves",
    [GIBBS, SPLIT_MERGE, SPLIT_MERGE | {"swaps": 3}, GIBBS | {"swaps": 3}, RARE_SPLIT_MERGE, EVERYTHING],
    ids=["gibbs", "split-merge", "split-merge and swaps", "gibbs and swaps", "rare split-merge", "all"],
)
def test_each_move_leaves_the_twl_posterior_invariant(moves, power):
    views, settings = two_views(power), Settings(3, 0.6, 2.5, learn_kappa=False, **moves)
    assert largest_error(twl_sampler(views, settings), *exact_twl(views, settings)) < 4


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("moves", [GIBBS, SPLIT_MERGE], ids=["gibbs", "split-merge"])
def test_twl_with_learned_shrinkage_and_binary_platforms(moves, binary):
    views, settings = two_views(0.7, binary), Settings(3, 0.3, 2.5, **moves)
    assert largest_error(twl_sampler(views, settings), *exact_twl(views, settings)) < 4


@pytest.mark.parametrize("ceiling", [3, 5])
@pytest.mark.parametrize("learn", [False, True])
@pytest.mark.parametrize("moves", [GIBBS, SPLIT_MERGE], ids=["gibbs", "split-merge"])
def test_one_restaurant_process_over_two_views(moves, learn, ceiling):
    views, settings = two_views(0.6), Settings(ceiling, 0, learn_kappa=learn, learn_mass=learn, **moves)
    sampler = MixtureSampler([views], SAMPLES, settings, mass=1.7, chunk=2500)
    assert largest_error(sampler, *exact_restaurant(views, settings, 1.7)) < 4


@pytest.mark.parametrize("fault", [{"sharing": 2.0}, {"concentration": 0.5}, {"floor": 0.02}, {"power": 0.9}])
def test_the_comparison_notices_a_slightly_wrong_sampler(fault):
    views, settings = two_views(), Settings(3, 0.6, 2.5, learn_kappa=False, **GIBBS)
    if "power" in fault:
        sampler = twl_sampler([replace(view, **fault) for view in views], settings)
    else:
        sampler = twl_sampler(views, settings._replace(**fault))
    assert largest_error(sampler, *exact_twl(views, settings)) > 5
