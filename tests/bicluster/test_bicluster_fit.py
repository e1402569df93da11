"""What a user of `Bicluster` sees."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

import omicsbnp as ob
from omicsbnp.partitions import UNASSIGNED, adjusted_rand_index, rand_index
from omicsbnp.sampling.chains import Trace, advance_chain

SHORT = {"probe_warmup": 30, "probe_draws": 20, "cell_warmup": 30, "cell_draws": 20}
RUN = {"chains": 2, "warmup": 50, "draws": 100, "progress": False}
PRESETS = {"default": ob.Bicluster(**SHORT), "published": ob.Bicluster.published(**SHORT)}


def cohort_of(*matrices):
    ids = [f"s{number:03}" for number in range(len(matrices[0]))]
    return ob.Cohort({f"data{j}": pd.DataFrame(values, ids) for j, values in enumerate(matrices, 1)})


def assert_same_draws(fit, other):
    for stage in fit.schedules:
        np.testing.assert_equal(fit.draws(stage), other.draws(stage))


@pytest.fixture(scope="module")
def truth():
    """With this seed, no two large probe clusters draw nearly the same atoms."""
    return ob.simulate.bicluster_blocks(samples=60, probes=80, clusters=4, noise=0.3, seed=3)


@pytest.fixture(scope="module")
def cohort(truth):
    """Ten patients lack the first platform, and ten others the second."""
    first, second = truth.cohort.platforms.values()
    return ob.Cohort({"data1": first.iloc[10:], "data2": second.iloc[:50]}, truth.cohort.clinical)


@pytest.fixture(scope="module", params=PRESETS)
def fit(request, cohort):
    return PRESETS[request.param].fit(cohort, **RUN)


def test_patients_are_recovered_though_some_lack_a_platform(fit, cohort):
    assert adjusted_rand_index(fit.labels(), cohort.clinical["truth"]) == 1
    assert fit.labels().index.equals(cohort.samples)
    assert fit.similarity().shape == (60, 60)
    assert fit.confidence().min() > 0.8
    assert fit.chain_agreement()["patients"] > 0.95
    assert fit.clusterings() == {"patients": fit.clustering()}


@pytest.mark.parametrize("max_atoms", [64, 128])
def test_the_published_model_recovers_probes_and_cells_at_either_truncation(truth, max_atoms):
    fit = ob.Bicluster.published(max_atoms=max_atoms).fit(truth.cohort, **RUN)
    for name, signal in truth.signal.items():
        values, probes = truth.cohort.platforms[name], fit.probe_labels(name)
        assert rand_index(probes, truth.probe_labels[name]) > 0.98
        fitted = fit.latent_matrix(name).loc[fit.labels(), probes].to_numpy()
        assert np.sqrt(np.square(fitted - signal).mean(axis=None)) < 0.06
        attainable = 1 - np.square(values - signal).mean(axis=None) / values.to_numpy().var()
        assert fit.r_squared()[name] == pytest.approx(attainable, abs=0.005)
        assert fit.diagnostics("cells").loc[f"sigma[{name}]", "mean"] == pytest.approx(0.3, rel=0.03)


def test_latent_matrices_are_labelled_like_the_patients_and_probes(fit):
    for cut in ({}, {"k": 2}):
        for name in fit.platforms:
            by_subtype = fit.modelled(name).groupby(fit.labels(**cut), observed=True).mean()
            observed = by_subtype.T.groupby(fit.probe_labels(name), observed=True).mean().T
            latent = fit.latent_matrix(name, **cut)
            assert latent.index.tolist() == observed.index.tolist()
            assert latent.columns.tolist() == observed.columns.tolist()
            assert np.corrcoef(latent.to_numpy().ravel(), observed.to_numpy().ravel())[0, 1] > 0.98


def test_atoms_are_shared_and_account_for_every_cell(fit):
    atoms = fit.atoms()
    assert atoms["value"].is_monotonic_increasing
    assert (atoms[fit.platforms] > 0).all(axis=1).any()
    for name in fit.platforms:
        latent = fit.latent_matrix(name)
        assert fit.latent_atoms(name).shape == (40, *latent.shape)
        assert atoms[name].sum() == latent.size
        assert np.average(atoms["value"], weights=atoms[name]) == pytest.approx(
            latent.mean(axis=None), abs=0.05
        )


def test_probe_similarity_is_given_for_chosen_probes(fit):
    everything = fit.probe_similarity("data2")
    chosen = fit.probe_similarity("data2", ["p7", "p2"])
    np.testing.assert_array_equal(chosen, everything.loc[["p7", "p2"], ["p7", "p2"]])
    labels = fit.probe_labels("data2").to_numpy()
    together = labels[:, None] == labels
    assert everything.to_numpy()[together].mean() > 0.5 > 10 * everything.to_numpy()[~together].mean()
    assert fit.probe_chain_agreement().between(0.5, 1).all()
    with pytest.raises(ob.InputError, match="'TP53'"):
        fit.probe_similarity("data2", ["p7", "TP53"])
    with pytest.raises(ob.InputError, match="'data1', 'data2'"):
        fit.probe_labels("expression")


def test_a_discount_is_told_from_none():
    cohort = ob.simulate.bicluster_blocks(samples=40, probes=600, clusters=6, discounts=(0.0, 0.6)).cohort
    discounts = ob.Bicluster.published(probe_mass=10).fit(cohort, **RUN).discounts()
    assert discounts.loc["data1", "P(d = 0)"] > 0.5
    assert discounts.loc["data2", "P(d = 0)"] == 0
    assert discounts.loc["data2", "lower"] < 0.6 < discounts.loc["data2", "upper"]


def test_the_published_model_ignores_the_units(truth):
    shifted = ob.Cohort({name: 1e4 + 50 * table for name, table in truth.cohort.platforms.items()})
    fits = [
        PRESETS["published"].fit(ob.prepare(c, transform="identity"), **RUN) for c in (truth.cohort, shifted)
    ]
    np.testing.assert_allclose(*(fit.r_squared() for fit in fits), atol=0.002)
    assert fits[1].latent_matrix("data1").mean(axis=None) == pytest.approx(1e4, abs=50)


@pytest.mark.parametrize("preset", PRESETS)
def test_n_clusters_bounds_the_patient_clusters(cohort, preset):
    fit = replace(PRESETS[preset], n_clusters=2).fit(cohort, **RUN)
    assert fit.draws()["clusters"].max() == fit.labels().nunique() == 2


def test_more_probe_starts_add_chains_to_the_first_stage_alone(cohort):
    fit = ob.Bicluster(probe_starts=10, **SHORT).fit(cohort, **RUN)
    assert [len(fit.draws(stage)["log_likelihood"]) for stage in fit.schedules] == [20, 2, 2]
    assert adjusted_rand_index(fit.labels(), cohort.clinical["truth"]) == 1


def test_higher_resolution_gives_finer_subtypes():
    demo = ob.prepare(ob.simulate.demo_cohort())
    coarse, usual, fine = (ob.Bicluster(resolution=r, **SHORT).fit(demo, **RUN) for r in (0.1, 1, 10))
    assert coarse.labels().nunique() < usual.labels().nunique() < fine.labels().nunique()
    assert (coarse.power, fine.power) == pytest.approx((0.1 * usual.power, 1))
    assert f"power of {usual.power:.3g}" in usual.notes[-1]


def test_correlated_noise_does_not_split_subtypes():
    cohort = ob.simulate.gaussian_mixture(clusters=3, overlap=0.001)
    assert rand_index(ob.Bicluster().fit(cohort, **RUN).labels(), cohort.clinical["truth"]) > 0.95


def test_pure_noise_is_one_cluster():
    noise = cohort_of(*np.random.default_rng(1).normal(size=(2, 60, 100)))
    fit = ob.Bicluster(**SHORT).fit(noise, **RUN)
    assert set(fit.labels()) == {"1"}
    assert "one cluster" in fit.notes[-1]
    assert (fit.predict_proba(noise) == 1).all(axis=None)


def test_probe_modules_without_subtypes_are_one_cluster():
    rng = np.random.default_rng(1)
    modules = np.arange(200) % 25
    fit = ob.Bicluster().fit(cohort_of(rng.normal(rng.normal(size=(120, 25))[:, modules])), **RUN)
    assert set(fit.labels()) == {"1"}
    assert adjusted_rand_index(fit.probe_labels("data1").to_numpy(), modules) > 0.7


def test_a_rare_subtype_is_found_beside_a_platform_of_noise():
    rng = np.random.default_rng(1)
    subtype = np.repeat([0, 1, 2], [6, 60, 54])
    cohort = cohort_of(rng.normal(rng.normal(0, 0.8, (3, 150))[subtype]), rng.normal(size=(120, 150)))
    fit = ob.Bicluster(**SHORT).fit(cohort, **RUN)
    assert adjusted_rand_index(fit.labels().to_numpy(), subtype) == 1
    assert any(note.startswith("data2: no structure") for note in fit.notes)


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("shape", [(5, 1), (5, 40), (40, 1)])
def test_the_smallest_cohorts_can_be_summarised(preset, shape):
    values = np.random.default_rng(1).normal(size=shape) + 20 * (np.arange(shape[0]) % 2)[:, None]
    fit = replace(PRESETS[preset], detect_noise=False).fit(cohort_of(values), **RUN)
    assert np.isfinite(fit.summary().to_numpy(dtype=float)).all()


def test_binary_platforms_are_left_out_with_a_note(cohort):
    ids = [*cohort.samples, "other"]
    mutations = pd.DataFrame(np.random.default_rng(1).integers(2, size=(61, 10)), ids)
    mixed = ob.Cohort({"mutation": mutations, **cohort.platforms})
    fit = PRESETS["default"].fit(mixed, **RUN)
    assert fit.platforms == ["data1", "data2"]
    assert fit.labels().index.equals(cohort.samples)
    assert "left out of the bicluster model: 'mutation'" in " ".join(fit.notes)
    assert fit.predict_proba(mixed).isna().any(axis=1).pipe(lambda s: s.index[s].tolist()) == ["other"]
    with pytest.raises(ob.InputError, match="Use TWL"):
        ob.Bicluster().fit(ob.Cohort({"mutation": mutations}))


def test_a_subtype_that_a_platform_never_measured_has_no_latent_values(truth):
    first, second = truth.cohort.platforms.values()
    lacking = truth.cohort.clinical["truth"] == "1"
    fit = PRESETS["published"].fit(ob.Cohort({"data1": first, "data2": second[~lacking]}), **RUN)
    blank = fit.latent_matrix("data2").isna().all(axis=1)
    assert blank.index[blank].tolist() == fit.labels()[lacking].unique().tolist()


def test_a_full_ceiling_is_noted(cohort):
    notes = " ".join(
        ob.Bicluster.published(max_clusters=2, max_probe_clusters=3, **SHORT).fit(cohort, **RUN).notes
    )
    assert "Raise max_clusters" in notes
    assert "Raise max_probe_clusters" in notes


@pytest.mark.parametrize(
    "settings",
    [
        {"resolution": 0},
        {"resolution": 2, "patient_likelihood": "cells"},
        {"n_clusters": 2.5},
        {"patient_likelihood": "rows"},
        {"max_atoms": 257},
        {"max_clusters": 128},
        {"probe_mass": -1},
        {"probe_draws": 0},
        {"standardise": "yes"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ob.InputError, match=next(iter(settings))):
        ob.Bicluster(**settings)


def test_new_patients_are_placed_from_what_they_have(fit, truth):
    first, second = truth.cohort.platforms.values()
    chances = fit.predict_proba(ob.Cohort({"data1": first.iloc[:10, ::-2]}))
    assert "40 of 80 features absent" in " ".join(chances.attrs["notes"])
    chances = pd.concat([chances, fit.predict_proba(ob.Cohort({"data2": second.iloc[50:]}))])
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert chances.idxmax(axis=1).tolist() == fit.labels()[chances.index].tolist()
    assert fit.predict_proba(truth.cohort, k=2).columns.tolist() == ["1", "2"]


def test_a_prediction_does_not_depend_on_the_other_new_patients(fit, truth):
    alone = fit.predict_proba(truth.cohort.subset(["s20"]))
    np.testing.assert_allclose(alone.loc["s20"], fit.predict_proba(truth.cohort).loc["s20"], rtol=1e-3)


def test_held_out_breast_tumours_get_the_subtype_of_a_fit_on_all(shared_data):
    raw = ob.data_loaders.read_cohort(shared_data / "cohorts" / "tcga_brca")
    fitted, held_out = np.split(np.random.default_rng(1).permutation(raw.samples), [int(0.7 * 348)])
    options = {"warmup": 200, "draws": 400, "progress": False}
    predicted = ob.Bicluster().fit(raw.subset(fitted), **options).predict_proba(raw.subset(held_out))
    table = pd.crosstab(
        predicted.idxmax(axis=1), ob.Bicluster().fit(raw, **options).labels()[predicted.index]
    )
    counts = table.drop(columns=UNASSIGNED, errors="ignore").to_numpy()
    assert counts[linear_sum_assignment(counts, maximize=True)].sum() >= 0.85 * len(held_out)


def test_a_loaded_fit_does_what_a_fresh_one_does(fit, cohort, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = ob.load(tmp_path / "fit.nc")
    assert (repr(loaded), loaded.notes) == (repr(fit), fit.notes)
    pd.testing.assert_frame_equal(loaded.latent_matrix("data1"), fit.latent_matrix("data1"))
    pd.testing.assert_frame_equal(loaded.predict_proba(cohort), fit.predict_proba(cohort))
    assert loaded.to_datatree()["posterior"]["labels"].shape == (2, 100, 60)
    assert_same_draws(loaded.extend(50, progress=False), fit.model.fit(cohort, **(RUN | {"draws": 150})))


@pytest.mark.parametrize("stage", ob.Bicluster.stages)
def test_a_stopped_run_can_be_read_and_resumes_as_if_unbroken(fit, cohort, stage):
    stages = fit.model.stages[: fit.model.stages.index(stage)]
    stopped = replace(fit, traces={name: fit.traces[name] for name in stages})
    sampler, start = (
        fit.model.sampler(stage, stopped),
        Trace.seeded(fit.seed, len(stages), fit.schedules[stage].chains),
    )
    chains, blocks = zip(
        *(advance_chain(sampler, i, c, 0, 1) for i, c in enumerate(start.chains)), strict=True
    )
    trace = Trace(list(chains), {name: np.stack([block[name] for block in blocks]) for name in blocks[0]})
    stopped = replace(stopped, traces={**stopped.traces, stage: trace})

    assert stopped.labels().index.equals(cohort.samples)
    assert stopped.predict_proba(cohort).notna().all(axis=None)
    assert len(stopped.diagnostics(stage))
    if stage != "cells":
        assert f"of the {stage} stage" in stopped.verdict()
        assert stopped.verdict() in repr(stopped)
        assert "resume" in stopped._repr_html_()
        with pytest.raises(ob.InputError, match="resume"):
            stopped.latent_matrix("data1")
    assert_same_draws(stopped.resume(progress=False).wait(), fit)


def test_a_checkpoint_goes_on_to_a_longer_run(fit, cohort, tmp_path):
    fit.model.fit(cohort, checkpoint=tmp_path / "run.nc", **(RUN | {"draws": 50}))
    assert_same_draws(fit.model.fit(cohort, checkpoint=tmp_path / "run.nc", **RUN), fit)


def test_moving_the_warmup_keeps_the_latent_matrices_in_step(fit):
    moved = fit.with_warmup(120)
    assert moved.clustering().draws.shape[1] == 30
    assert fit.clustering().draws.shape[1] == 100
    assert moved.latent_matrix("data1").index.tolist() == moved.labels().cat.categories.tolist()


def test_other_processes_give_the_same_draws(cohort):
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        remote = PRESETS["default"].fit(cohort, executor=executor, **RUN)
    assert_same_draws(remote, PRESETS["default"].fit(cohort, **RUN))


@pytest.mark.parametrize(("samples", "draws"), [(100, 1500), (1000, 3000), (4000, 4500)])
def test_larger_cohorts_keep_more_draws(samples, draws):
    cohort = ob.simulate.gaussian_mixture(samples=samples, probes=3)
    assert ob.Bicluster().usual_schedule(cohort).draws == draws
