"""The joint sampler against an enumerated posterior and against its own prior, both stated separately here."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from omicsbnp.bicluster.kernel import NOISE_RATE, NOISE_SHAPE, PROBE_MASS, Moves, Priors
from omicsbnp.bicluster.sampler import JointSampler, gather_matrices
from omicsbnp.mixture.priors import MASS_SHAPE, SAMPLE_MASS

PATIENTS, WIDTHS = 4, (4, 2)
ROWS = (np.arange(4), np.array([0, 1, 3]))
BLOCKS = (slice(0, 4), slice(4, 6))
ATOMS = np.array([-1.0, 0.1, 0.9])
WEIGHTS = np.array([[0.5, 0.2, 0.3], [0.1, 0.6, 0.3]])
VARIANCE = np.array([0.5, 0.3])
MASS = (1.5, 0.8)
DISCOUNTS = np.append(0, (np.arange(100) + 0.5) / 100)
DISCOUNT_PRIOR = np.append(0.5, np.full(100, 0.005))
FIXED = Priors(4, 4, 1.0, 1.0, learn_probe_mass=False, learn_patient_mass=False, learn_atoms=False)
GIBBS, RARE_BIRTHS, SPLIT_MERGE, EVERYTHING = (
    Moves(1, 1.0, 0),
    Moves(1, 0.3, 0),
    Moves(0, 0.0, 3),
    Moves(1, 0.5, 1),
)
BATCHES = 40


def observed():
    rng = np.random.default_rng(3)
    return [rng.normal(size=(len(rows), width)).round(2) for rows, width in zip(ROWS, WIDTHS, strict=True)]


def partitions(items, ceiling):
    rows = product(range(min(items, ceiling)), repeat=items)
    return [np.array(row) for row in rows if list(dict.fromkeys(row)) == list(range(max(row) + 1))]


def seating_chance(labels, mass, discount):
    """Return a partition's probability, by seating its items in turn."""
    chance = np.ones_like(discount, dtype=float)
    for item in range(1, len(labels)):
        before = np.sum(labels[:item] == labels[item])
        chance = chance * (before - discount if before else mass + len(set(labels[:item])) * discount)
        chance = chance / (mass + item)
    return chance


def likelihood(values, rows, columns, platform):
    by_atom = stats.norm.logpdf(values[:, :, None], ATOMS, np.sqrt(VARIANCE[platform]))
    cells = (by_atom[rows == h][:, columns == k].sum(axis=(0, 1)) for h in set(rows) for k in set(columns))
    return np.exp(sum(logsumexp(cell, b=WEIGHTS[platform]) for cell in cells))


def label_events(labels):
    """Return whether each two items are together, and whether there are 1, 2, ... clusters."""
    first, second = np.triu_indices(labels.shape[1], 1)
    clusters = 1 + np.count_nonzero(np.diff(np.sort(labels)), axis=1)
    return np.hstack(
        [labels[:, first] == labels[:, second], clusters[:, None] == np.arange(1, labels.shape[1] + 1)]
    )


def sampled_events(draws):
    columns = [label_events(draws["labels"])]
    for block, discount in zip(BLOCKS, draws["discount"].T, strict=True):
        columns += [label_events(draws["probe_labels"][:, block]), discount == 0, discount]
    return np.column_stack(columns)


def exact_events(priors, mass):
    """Return the expectations of `sampled_events`. Given the patients' partition, platforms are independent."""
    weights, expectations = [], []
    for rows in partitions(PATIENTS, priors.max_clusters):
        weight, events = seating_chance(rows, mass[1], priors.patient_discount), [label_events(rows[None])[0]]
        for platform, values in enumerate(observed()):
            options = partitions(WIDTHS[platform], priors.max_probe_clusters)
            joint = DISCOUNT_PRIOR * [
                likelihood(values, rows[ROWS[platform]], c, platform) * seating_chance(c, mass[0], DISCOUNTS)
                for c in options
            ]
            weight, joint = weight * joint.sum(), joint / joint.sum()
            events += [joint.sum(axis=1) @ label_events(np.array(options))]
            events += [[joint[:, 0].sum(), joint.sum(axis=0) @ DISCOUNTS]]
        weights.append(weight)
        expectations.append(np.concatenate(events))
    return softmax(np.log(weights)) @ expectations


def enumeration_error(moves, priors=FIXED, mass=MASS, variance=VARIANCE):
    """Return the largest gap between sampled and exact expectations, in Monte Carlo standard errors."""
    data = gather_matrices(list(zip(observed(), ROWS, strict=True)), PATIENTS)
    sampler = JointSampler(data, priors, len(ATOMS), mass, moves, moves, chunk=1500)
    rng = np.random.default_rng(1)
    state = sampler.initial_state(rng, 0) | {"atoms": ATOMS, "weights": np.log(WEIGHTS), "variance": variance}
    batches = np.array(
        [sampled_events(sampler.advance(state, rng, 0)).mean(axis=0) for _ in range(BATCHES + 1)]
    )[1:]
    error = batches.std(axis=0, ddof=1) / np.sqrt(BATCHES) + 1e-4
    return np.max(np.abs(batches.mean(axis=0) - exact_events(priors, mass)) / error)


@pytest.mark.parametrize("moves", [GIBBS, RARE_BIRTHS, SPLIT_MERGE, EVERYTHING])
def test_each_move_matches_enumeration(moves):
    assert enumeration_error(moves) < 4


@pytest.mark.parametrize("moves", [GIBBS, SPLIT_MERGE])
def test_ceilings_truncate_the_posterior(moves):
    assert enumeration_error(moves, FIXED._replace(max_clusters=2, max_probe_clusters=3)) < 4


@pytest.mark.parametrize("moves", [GIBBS, SPLIT_MERGE])
def test_a_finite_mixture_matches_enumeration(moves):
    assert enumeration_error(moves, FIXED._replace(max_clusters=3, patient_discount=-1.0), (1.5, 3.0)) < 4


def test_enumeration_notices_a_slightly_wrong_target():
    assert enumeration_error(EVERYTHING, variance=1.2 * VARIANCE) > 6


def seat(items, mass, discount, rng):
    labels = [0]
    while len(labels) < items:
        weights = np.append(np.bincount(labels) - discount, mass + (max(labels) + 1) * discount)
        labels.append(np.searchsorted(weights.cumsum(), rng.random() * weights.sum()))
    return np.array(labels)


def prior_draw(priors, rng):
    """Return a state and its cells' atoms, drawn forwards."""
    mass = rng.gamma(MASS_SHAPE, np.array([PROBE_MASS, SAMPLE_MASS]) / MASS_SHAPE)
    signed = rng.uniform(-1, 1, 2)
    shared = rng.dirichlet(np.full(len(ATOMS), priors.shared_mass / len(ATOMS)))
    weights = rng.dirichlet(priors.platform_mass * shared, size=2)
    variance = NOISE_RATE / rng.gamma(NOISE_SHAPE, size=2)
    columns = [seat(width, mass[0], max(d, 0), rng) for width, d in zip(WIDTHS, signed, strict=True)]
    state = {
        "labels": seat(PATIENTS, mass[1], 0, rng),
        "probe_labels": np.concatenate(columns),
        "atoms": rng.normal(size=len(ATOMS)),
        "shared_weights": np.log(shared),
        "weights": np.log(weights + 1e-300),
        "variance": variance[[0, 0]] if priors.shared_noise else variance,
        "mass": mass,
        "signed_discount": signed,
    }
    cells = [
        np.searchsorted(w.cumsum(), rng.random((PATIENTS, n))) for w, n in zip(weights, WIDTHS, strict=True)
    ]
    return state, [c[state["labels"]][:, k] for c, k in zip(cells, columns, strict=True)]


def state_statistics(state, values):
    """Return functions of the parameters, and of the parameters with the data."""
    labels, weights = state["labels"], np.exp(state["weights"])
    misfit = [
        np.square(z[0, 0] - state["atoms"]).min() / v for z, v in zip(values, state["variance"], strict=True)
    ]
    return [
        len(set(labels)),
        *(len(set(state["probe_labels"][block])) for block in BLOCKS),
        *np.log(state["mass"]),
        *np.log(state["variance"]),
        *np.maximum(state["signed_discount"], 0),
        *(state["signed_discount"] < 0),
        np.square(state["atoms"]).mean(),
        np.square(np.exp(state["shared_weights"])).sum(),
        np.exp(state["shared_weights"]) @ weights[0],
        np.square(weights).sum(),
        weights[0] @ weights[1],
        weights[0] @ state["atoms"] * np.tanh(values[0].mean()),
        np.log(state["mass"][1]) * len(set(labels)),
        *np.log(misfit),
    ]


@pytest.mark.parametrize("shared_noise", [False, True])
def test_the_joint_distribution_is_invariant(shared_noise):
    """Draw parameters and data forwards, then run the sampler: the pair must keep its law (Geweke)."""
    priors, rng = Priors(4, 4, 3.0, 6.0, shared_noise=shared_noise), np.random.default_rng(2)
    sampler = JointSampler(None, priors, len(ATOMS), MASS, EVERYTHING, EVERYTHING, chunk=8)
    changes = []
    for _ in range(3000):
        state, held = prior_draw(priors, rng)
        noise = np.sqrt(state["variance"])
        values = [
            rng.normal(state["atoms"][h[rows]], s) for h, rows, s in zip(held, ROWS, noise, strict=True)
        ]
        before = state_statistics(state, values)
        data = gather_matrices(list(zip(values, ROWS, strict=True)), PATIENTS)
        replace(sampler, data=data).advance(state, rng, 0)
        changes.append(np.subtract(state_statistics(state, values), before))
    assert np.all(np.std(changes, axis=0) > 0)
    assert np.max(np.abs(np.mean(changes, axis=0)) / stats.sem(changes)) < 3.8
