"""The bicluster model's settings, and how they become the samplers of its three stages."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from joblib import cpu_count

from omicsbnp.bicluster.features import AVERAGED_DRAWS
from omicsbnp.bicluster.kernel import PROBE_MASS, Moves, Priors
from omicsbnp.bicluster.probes import DAHL_DRAWS
from omicsbnp.bicluster.result import BiclusterResult
from omicsbnp.bicluster.sampler import JointSampler, gather_matrices
from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_choice, check_count, check_positive, name_some
from omicsbnp.mixture.kernel import Settings
from omicsbnp.mixture.pilot import run_pilot
from omicsbnp.mixture.priors import SAMPLE_MASS
from omicsbnp.mixture.sampler import MAX_CLUSTERS, MixtureSampler, mixture_memory
from omicsbnp.preprocessing.pipeline import MIN_SAMPLES
from omicsbnp.preprocessing.transforms import is_binary
from omicsbnp.sampling.chains import MAX_CHAINS, Arrays, Sampler, Schedule
from omicsbnp.sampling.model import ClusteringModel

_MAX_PROBE_CLUSTERS, _MAX_ATOMS = 2000, 256
_WORKING_CLUSTERS = 20  # of patients, where they serve only to find probes that move together
_SPLIT_MERGES = 8  # per sweep of the Gaussian core; with fewer, chains linger at one number of subtypes
_DRAWS_PER_PATIENT, _MOST_DRAWS = 3, 4500
_PATIENT_BIRTHS = 4  # patients who are offered a new cluster in a sweep, on average
_PROBE_MOVES = Moves(sweeps=1, birth_chance=0.2, split_merges=10)


@dataclass(frozen=True, kw_only=True)
class Bicluster(ClusteringModel[BiclusterResult]):
    """The bidirectional clustering of Yan and Guha.

    Patients have one partition for all platforms, and each platform's probes have their own. A fit has three
    stages: "probes" samples everything, "patients" holds the probe clusters fixed, and "cells" holds both
    partitions fixed. The options `warmup` and `draws` of `fit` refer to "patients". The defaults suit real
    tumours; `Bicluster.published()` is the paper's model.

    Example:
        >>> fit = Bicluster().fit(cohort, seed=1)
        >>> fit.labels(), fit.probe_labels("expression")

    Attributes:
        resolution: Multiplies the likelihood power of the patient stage, up to 1. Higher gives finer subtypes.
        n_clusters: Fit a mixture of this many components, with concentration 1, instead of learning the number.
        patient_likelihood: "means" clusters patients on the probe clusters' means, under a likelihood power.
            "cells" is the paper's likelihood, which splits subtypes unless the noise is truly independent.
        standardise: Whether each probe is centred and scaled. Otherwise clusters mostly sort probes by their mean.
        shared_noise: Whether all platforms have one σ.
        detect_noise: Whether data with no structure are reported as one patient cluster.
        max_clusters: The ceiling on patient clusters.
        max_probe_clusters: The ceiling on a platform's probe clusters.
        max_atoms: L, the number of shared atoms at which the hierarchical Dirichlet process is truncated.
        probe_mass: α₁. None learns it, under a Gamma prior with mean 10.
        patient_mass: α₂. None learns it, under a Gamma prior with mean 1.
        platform_mass: α₃. Larger keeps the platforms' weights on the atoms more alike.
        shared_mass: α₄. Larger uses more atoms.
        probe_starts: How many chains the "probes" stage runs for each of `chains`, up to 64 in all. Real probes
            have many good partitions, and averaging over more of them steadies the subtypes across seeds.
        probe_warmup: Iterations that each chain of the "probes" stage discards.
        probe_draws: Iterations that it keeps.
        cell_warmup: Iterations that each chain of the "cells" stage discards.
        cell_draws: Iterations that it keeps.
    """

    resolution: float = 1.0
    patient_likelihood: str = "means"
    standardise: bool = True
    shared_noise: bool = False
    detect_noise: bool = True
    max_clusters: int = 30
    max_probe_clusters: int = 1000
    max_atoms: int = 64
    probe_mass: float | None = None
    patient_mass: float | None = None
    platform_mass: float = 10.0
    shared_mass: float = 10.0
    probe_starts: int = 1
    probe_warmup: int = 100
    probe_draws: int = 100
    cell_warmup: int = 100
    cell_draws: int = 100

    stages: ClassVar = ("probes", "patients", "cells")
    main_stage: ClassVar = "patients"
    default_schedule: ClassVar = Schedule(chains=4, warmup=500, draws=1500)
    result_type: ClassVar = BiclusterResult
    published_settings: ClassVar = {
        "patient_likelihood": "cells",
        "standardise": False,
        "shared_noise": True,
        "detect_noise": False,
        "max_clusters": 80,
    }

    def __post_init__(self) -> None:
        for name in ("resolution", "platform_mass", "shared_mass"):
            check_positive(name, getattr(self, name))
        for name in ("probe_mass", "patient_mass"):
            if getattr(self, name) is not None:
                check_positive(name, getattr(self, name))
        for name in ("standardise", "shared_noise", "detect_noise"):
            check_choice(name, getattr(self, name), (True, False))
        for stage in ("probe", "cell"):
            check_count(f"{stage}_warmup", getattr(self, f"{stage}_warmup"), 0)
            check_count(f"{stage}_draws", getattr(self, f"{stage}_draws"))
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        check_count("max_clusters", self.max_clusters, 1, MAX_CLUSTERS)
        check_count("max_probe_clusters", self.max_probe_clusters, 1, _MAX_PROBE_CLUSTERS)
        check_count("probe_starts", self.probe_starts)
        check_count("max_atoms", self.max_atoms, 2, _MAX_ATOMS)
        check_choice("patient_likelihood", self.patient_likelihood, ("means", "cells"))
        if self.patient_likelihood == "cells" and self.resolution != 1:
            raise InputError(
                'The "cells" likelihood has no power for resolution to change. Set patient_likelihood="means".'
            )

    def usual_schedule(self, cohort: Cohort) -> Schedule:
        """Return 4 chains of 500 + 1,500 iterations; more for a large cohort, whose small clusters change slowly."""
        draws = min(_DRAWS_PER_PATIENT * len(cohort.samples), _MOST_DRAWS)
        return replace(self.default_schedule, draws=max(draws, self.default_schedule.draws))

    def schedules(self, main: Schedule) -> dict[str, Schedule]:
        return {
            "probes": Schedule(
                min(self.probe_starts * main.chains, MAX_CHAINS), self.probe_warmup, self.probe_draws
            ),
            "patients": main,
            "cells": Schedule(main.chains, self.cell_warmup, self.cell_draws),
        }

    def pilot(self, cohort: Cohort, inputs: Arrays) -> Arrays:
        tables = _continuous(cohort)
        pilots = []
        if self.patient_likelihood == "means" or self.detect_noise:
            pilots = [run_pilot(values) for values in tables.values()]
        structured = [each.structured for each in pilots] if self.detect_noise else [True] * len(tables)
        if not any(structured) and _has_joint_structure([cohort.platforms[name] for name in tables]):
            structured = [True] * len(tables)
        return {
            "modelled": np.array([name in tables for name in cohort.platforms]),
            "structured": np.array(structured),
            "independence": np.array([each.independence for each in pilots]),
            "base": np.array((0.0, 1.0) if self.standardise else _pooled_moments(list(tables.values()))),
            **{f"scale_{index}": each.view.scale for index, each in enumerate(pilots)},
        }

    def sampler(self, stage: str, fit: BiclusterResult) -> Sampler:
        samples = len(fit.samples)
        clusters, mass = self.n_clusters or self.max_clusters, self.patient_mass or SAMPLE_MASS
        finite = self.n_clusters is not None
        if stage == "patients" and fit.on_means:
            learn_mass = self.patient_mass is None and not finite
            settings = Settings(clusters, float(finite), learn_mass=learn_mass, split_merges=_SPLIT_MERGES)
            return MixtureSampler([list(fit.views().values())], samples, settings, mass=0 if finite else mass)

        labels = fit.stage_labels() if stage == "cells" else None
        if labels is not None:
            clusters = labels.max() + 1
        elif not fit.setup["structured"].any():
            clusters = 1
        elif fit.on_means:
            clusters, finite = _WORKING_CLUSTERS, False
        priors = Priors(
            int(clusters),
            int(self.max_probe_clusters),
            float(self.platform_mass),
            float(self.shared_mass),
            patient_discount=-1.0 if finite else 0.0,
            learn_probe_mass=self.probe_mass is None,
            learn_patient_mass=self.patient_mass is None and not finite,
            shared_noise=bool(self.shared_noise),
        )
        centre, spread = fit.setup["base"].tolist()
        matrices = [
            ((fit.modelled(name).to_numpy() - centre) / spread, fit.rows(name)) for name in fit.platforms
        ]
        columns = [] if stage == "probes" else [fit.probe_labels(name).cat.codes for name in fit.platforms]
        return JointSampler(
            gather_matrices(matrices, samples),
            priors,
            self.max_atoms,
            (self.probe_mass or PROBE_MASS, clusters if finite else mass),
            Moves(sweeps=1, birth_chance=_PATIENT_BIRTHS / samples, split_merges=1),
            _PROBE_MOVES,
            labels,
            np.concatenate(columns).astype(np.int64) if columns else None,
            chunk=5 if stage == "probes" else 50,
        )

    def memory_needed(self, cohort: Cohort, inputs: Arrays, schedules: dict[str, Schedule]) -> int:
        widths = np.array([values.shape[1] for values in _continuous(cohort).values()])
        samples, probes = len(cohort.samples), widths.sum()
        bands = np.minimum(widths, self.max_probe_clusters).sum()
        clusters = max(self.n_clusters or self.max_clusters, _WORKING_CLUSTERS)
        first, main, last = (schedules[stage] for stage in self.stages)
        matrices = 12 * samples * probes  # as modelled, as the kernel has them, and a copy between
        chain = (
            16 * samples * bands + 16 * clusters * widths.max() + 4 * self.max_probe_clusters * widths.max()
        )
        features = (
            0
            if self.patient_likelihood == "cells"
            else 12 * max(AVERAGED_DRAWS, first.chains) * samples * bands
        )
        draws = (
            first.chains * first.iterations * 2 * probes + last.chains * last.iterations * clusters * bands
        )
        tables = 4 * DAHL_DRAWS * min(widths.max(), self.max_probe_clusters) ** 2
        return int(
            matrices
            + features
            + tables
            + draws
            + min(first.chains, cpu_count()) * chain
            + mixture_memory(cohort, 1, main)
        )


def _continuous(cohort: Cohort) -> dict[str, np.ndarray]:
    """Return the values of the platforms that the model can take, which must be at least one."""
    tables = {name: table.to_numpy() for name, table in cohort.platforms.items()}
    if not (continuous := {name: values for name, values in tables.items() if not is_binary(values)}):
        raise InputError(
            f"Bicluster needs a continuous platform, and {name_some(tables)} hold only 0 and 1. Use TWL for these."
        )
    return continuous


def _has_joint_structure(tables: list[pd.DataFrame]) -> bool:
    """Tell whether platforms that each look like noise do not when set side by side."""
    joined = pd.concat(tables, axis=1, join="inner").to_numpy()
    return len(tables) > 1 and len(joined) >= MIN_SAMPLES and run_pilot(joined).structured


def _pooled_moments(tables: list[np.ndarray]) -> tuple[float, float]:
    """Return μ₀ and τ₀: the mean and SD of all the values together."""
    sizes = [values.size for values in tables]
    centre = float(np.average([values.mean(dtype=float) for values in tables], weights=sizes))
    variance = np.average([np.square(values - centre).mean(dtype=float) for values in tables], weights=sizes)
    return centre, float(np.sqrt(variance)) or 1.0
