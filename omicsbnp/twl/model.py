"""TWL's settings, and how they become a sampler."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from omicsbnp.cohort import Cohort
from omicsbnp.errors import check_between, check_choice, check_count, check_positive
from omicsbnp.mixture.kernel import Settings
from omicsbnp.mixture.pilot import run_pilot
from omicsbnp.mixture.sampler import MAX_CLUSTERS, mixture_memory
from omicsbnp.sampling.chains import Arrays, Schedule
from omicsbnp.sampling.model import ClusteringModel, RunOptions
from omicsbnp.sampling.run import Run
from omicsbnp.twl.result import SAMPLE_CONCENTRATION, TWLResult
from omicsbnp.twl.sampler import TWLSampler

_SPLIT_MERGES = 4  # per platform and sweep
_FULL_LENGTH_SAMPLES = 2000
_FIXED_K_RESOLUTION = 1.25  # with k given, the power need not hold the number of clusters down


@dataclass(frozen=True, kw_only=True)
class TWL(ClusteringModel[TWLResult]):
    """The two-way latent structure model of Swanson et al.

    Each platform has its own clusters, and a sample is drawn towards the same label on all of them.
    The defaults suit real tumours; `TWL.published()` has the paper's settings.

    Example:
        >>> fit = TWL().fit(cohort, seed=1)
        >>> fit.labels("expression")

    Attributes:
        resolution: Multiplies the likelihood power, up to 1. Higher gives finer subtypes.
        n_clusters: Fit a mixture of this many components, with concentration 1, instead of learning the number.
        max_clusters: The ceiling on a platform's clusters, K.
        platform_concentration: The Dirichlet parameter of a platform's weights. Small values empty unused labels.
        sample_concentration: That of a sample's weights. Larger shares less; infinity fits platforms apart.
            None is 0.4, raised where several platforms have a low power, so that the labels do not outweigh them.
        likelihood_power: η, the power of the likelihood. None chooses it for each platform, from how
            correlated its features are.
        likelihood_floor: Added to a sample's normalised likelihoods. It is a mixing heuristic with no joint
            target, and turns split-merge moves off.
        learn_shrinkage: Whether κ, the prior precision of cluster means, is learned or fixed at N/300.
        detect_noise: Whether a platform with no structure is reported as one cluster and left out of the
            sharing. Otherwise it copies the other platforms' clusters.
        annealing: The iterations over which the sharing grows from nothing. None is three quarters of the warm-up.
    """

    resolution: float = 1.0
    max_clusters: int = 30
    platform_concentration: float = 0.05
    sample_concentration: float | None = None
    likelihood_power: float | None = None
    likelihood_floor: float = 0.0
    learn_shrinkage: bool = True
    detect_noise: bool = True
    annealing: int | None = None

    stages: ClassVar = ("clusters",)
    main_stage: ClassVar = "clusters"
    default_schedule: ClassVar = Schedule(chains=4, warmup=2000, draws=6000)
    result_type: ClassVar = TWLResult
    published_settings: ClassVar = {
        "platform_concentration": 7.0,
        "sample_concentration": SAMPLE_CONCENTRATION,
        "likelihood_power": 1.0,
        "learn_shrinkage": False,
        "detect_noise": False,
    }

    def __post_init__(self) -> None:
        check_positive("resolution", self.resolution)
        check_positive("platform_concentration", self.platform_concentration)
        check_count("max_clusters", self.max_clusters, 1, MAX_CLUSTERS)
        check_between("likelihood_floor", self.likelihood_floor, 0, 1)
        if self.sample_concentration not in (None, math.inf):
            check_positive("sample_concentration", self.sample_concentration)
        if self.annealing is not None:
            check_count("annealing", self.annealing, 0)
        if self.n_clusters is not None:
            check_count("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        if self.likelihood_power is not None:
            check_positive("likelihood_power", self.likelihood_power)
            check_between("likelihood_power", self.likelihood_power, 0, 1)
        check_choice("learn_shrinkage", self.learn_shrinkage, (True, False))
        check_choice("detect_noise", self.detect_noise, (True, False))

    def usual_schedule(self, cohort: Cohort) -> Schedule:
        """Return 4 chains of 2,000 + 6,000 iterations; above 2,000 samples, each costs more and fewer are run."""
        share, full = min(1.0, _FULL_LENGTH_SAMPLES / len(cohort.samples)), self.default_schedule
        return Schedule(full.chains, round(share * full.warmup), round(share * full.draws))

    def annealed_iterations(self, warmup: int) -> int:
        """Return how many iterations are annealed in a run that starts with this warm-up."""
        return warmup * 3 // 4 if self.annealing is None else self.annealing

    def pilot(self, cohort: Cohort, inputs: Arrays) -> Arrays:
        resolution = self.resolution * (
            _FIXED_K_RESOLUTION if self.n_clusters and not self.likelihood_power else 1
        )
        pilots = [
            run_pilot(table.to_numpy(), power=self.likelihood_power, resolution=resolution)
            for table in cohort.platforms.values()
        ]
        return {
            **{f"scale_{index}": pilot.view.scale for index, pilot in enumerate(pilots)},
            "power": np.array([pilot.view.power for pilot in pilots]),
            "binary": np.array([pilot.view.binary for pilot in pilots]),
            "effective_dimension": np.array([pilot.effective_dimension for pilot in pilots]),
            "independence": np.array([pilot.independence for pilot in pilots]),
            "sampled": np.array([pilot.structured or not self.detect_noise for pilot in pilots]),
        }

    def sampler(self, stage: str, fit: TWLResult) -> TWLSampler:
        views = [fit.view(name, fit.cohort.samples) for name in fit.sampled_platforms]
        labels = self.n_clusters or self.max_clusters
        settings = Settings(
            max_clusters=labels,
            concentration=self.platform_concentration if self.n_clusters is None else 1.0,
            sharing=1 / fit.sample_concentration,
            floor=self.likelihood_floor,
            learn_kappa=self.learn_shrinkage,
            split_merges=0 if self.likelihood_floor else _SPLIT_MERGES,
            swaps=labels if len(views) > 1 else 0,
        )
        return TWLSampler(views, len(fit.cohort.samples), settings, int(fit.inputs["annealing"]))

    def memory_needed(self, cohort: Cohort, inputs: Arrays, schedules: dict[str, Schedule]) -> int:
        return mixture_memory(cohort, len(cohort.platforms), schedules[self.main_stage])

    def _start(self, cohort: Cohort, inputs: Arrays, options: RunOptions) -> Run[TWLResult]:
        # Fixed here, so that moving the burn-in or extending the run leaves the chains as they were.
        warmup = options.get("warmup", self.usual_schedule(cohort).warmup)
        check_count("warmup", warmup, 0)
        return super()._start(cohort, {"annealing": np.array(self.annealed_iterations(warmup))}, options)
