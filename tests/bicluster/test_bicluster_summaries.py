"""The numerical pieces, against plain statements of what they compute."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import logsumexp

from omicsbnp import InputError
from omicsbnp.bicluster.atoms import Atoms, weigh_atoms
from omicsbnp.bicluster.probes import cluster_means, least_squares_partition
from omicsbnp.sampling.arithmetic import exp_nonpositive
from omicsbnp.simulate import bicluster_blocks, gaussian_mixture


@given(st.floats(-36, 0))
def test_the_vectorisable_exponential_is_accurate(x):
    assert exp_nonpositive(x) == pytest.approx(np.exp(x), rel=1e-10, abs=0)


@given(st.floats(-30, 30), st.integers(1, 10_000), st.floats(0.1, 1000))
def test_a_cell_is_priced_exactly_however_far_from_the_atoms(mean, count, precision):
    values, weights = np.array([-1.0, 0.0, 0.4, 2.0]), np.array([[-0.2, -2.0, -1e200, -3.0]])
    summed, scale = weigh_atoms(
        Atoms(values, weights[0], weights, np.zeros(4)), 0, mean * count, count, precision
    )
    exact = logsumexp(weights[0] + precision * count * (values * mean - values**2 / 2))
    assert np.log(summed) + scale == pytest.approx(exact, rel=1e-9, abs=1e-6)


@given(arrays(np.int16, (2, 6, 9), elements=st.integers(0, 3), fill=st.nothing()))
def test_the_probe_estimate_is_no_worse_than_any_draw_or_single_move(draws):
    flat = draws.reshape(-1, 9)
    similarity = (flat[:, :, None] == flat[:, None]).mean(axis=0)

    def loss(labels):
        return np.square((labels[:, None] == labels) - similarity).sum()

    estimate = least_squares_partition(draws)
    moved = [
        np.where(np.arange(9) == probe, label, estimate)
        for probe in range(9)
        for label in set(estimate)
        if similarity[probe, estimate == label].mean() > 0.5 + 1e-9
    ]
    assert loss(estimate) <= min(map(loss, [*flat, *moved])) + 1e-9


def test_an_uncertain_probe_does_not_join_a_cluster_that_it_never_shared():
    """The last probe visits three clusters in turn, and is never with the lone one before it."""
    draws = np.array([[[0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, visited] for visited in range(3)]])
    estimate = least_squares_partition(draws)
    assert estimate[-1] != estimate[-2]


def test_cluster_means_use_the_probes_that_a_patient_has():
    values = np.array([[1.0, 3.0, 8.0], [np.nan, 2.0, np.nan]])
    means = cluster_means(values, np.array([[0, 0, 1], [0, 0, 0]]))
    np.testing.assert_allclose(means, [[2, 8, 4], [2, np.nan, 2]])


def test_simulated_blocks_follow_the_model():
    truths = [bicluster_blocks(samples=12, noise=0.3, discounts=(0.0, 0.5), seed=seed) for seed in range(20)]
    for name, discount in (("data1", 0.0), ("data2", 0.5)):
        expected = 0
        for seated in range(250):
            expected += (10 + discount * expected) / (10 + seated)
        assert np.mean([each.probe_labels[name].nunique() for each in truths]) == pytest.approx(
            expected, rel=0.1
        )
    cohort, labels, signal = truths[0]
    assert np.std((cohort.platforms["data1"] - signal["data1"]).to_numpy()) == pytest.approx(0.3, rel=0.05)
    assert (signal["data1"].groupby(cohort.clinical["truth"]).nunique() == 1).all(axis=None)
    assert (signal["data1"].T.groupby(labels["data1"]).nunique() == 1).all(axis=None)
    assert np.intersect1d(signal["data1"], signal["data2"]).size > 1


def test_a_simulated_mixture_has_the_overlap_asked_for():
    cohort = gaussian_mixture(samples=20_000, probes=6, clusters=2, overlap=0.2, platforms=1)
    table, truth = cohort.platforms["data1"], cohort.clinical["truth"]
    means = table.groupby(truth).mean()
    nearest = means.index[np.square(table.to_numpy()[:, None] - means.to_numpy()).sum(axis=2).argmin(axis=1)]
    assert (truth != nearest).groupby(truth).mean().sum() == pytest.approx(0.2, abs=0.015)
    assert np.abs(np.triu(table[truth == "1"].corr(), 1)).max() > 0.3


@pytest.mark.parametrize(
    ("simulator", "options"),
    [
        (bicluster_blocks, {"discounts": (1.0,)}),
        (bicluster_blocks, {"noise": 0}),
        (bicluster_blocks, {"samples": 2}),
        (gaussian_mixture, {"overlap": 0}),
        (gaussian_mixture, {"clusters": 1}),
    ],
)
def test_simulators_refuse_impossible_options(simulator, options):
    with pytest.raises(InputError):
        simulator(**options)
