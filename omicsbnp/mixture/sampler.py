"""The mixture kernel as a `Sampler` for the run driver."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from omicsbnp.cohort import Cohort
from omicsbnp.mixture.kernel import Draws, Settings, run_iterations
from omicsbnp.mixture.likelihood import ABSENT
from omicsbnp.mixture.views import View, gather_evidence
from omicsbnp.sampling.chains import Arrays, Schedule

MAX_CLUSTERS = 127  # labels are stored in one byte
_STARTING_CLUSTERS = (8, 3, 16, 5)
_SEARCH_ITERATIONS, _FULL_EFFORT_SAMPLES = 400, 500


class MixtureSampler:
    """Samples partitions of `samples` samples, each informed by its own views.

    Draws, per iteration: `labels` (partitions × samples, −1 where unmeasured); `log_likelihood`, `clusters`
    and `entropy` per partition; `kappa` per view; and `mass`.

    Args:
        partitions: Each partition's views.
        samples: How many samples there are in all.
        settings: The prior and the moves.
        mass: A Chinese restaurant process's α, or its starting value; 0 for a finite mixture.
        chunk: Iterations per call of `advance`.
    """

    def __init__(
        self,
        partitions: Sequence[Sequence[View]],
        samples: int,
        settings: Settings,
        *,
        mass: float = 0.0,
        chunk: int = 50,
    ) -> None:
        self.evidence = gather_evidence(partitions, samples)
        # One set of types, whatever the user typed, means one compilation.
        self.settings = Settings(*(Settings.__annotations__[k](v) for k, v in settings._asdict().items()))
        self.prior_kappa = np.array([view.prior_kappa for group in partitions for view in group])
        self.mass = float(mass)
        self.chunk = chunk

    def initial_state(self, rng: np.random.Generator, chain: int) -> Arrays:
        """Deal the samples at random into few or many clusters, by chain."""
        measured = np.logical_or.reduceat(self.evidence.measured, self.evidence.first_view[:-1])
        clusters = min(_STARTING_CLUSTERS[chain % len(_STARTING_CLUSTERS)], self.settings.max_clusters)
        if self.mass == 0 and self.settings.concentration >= 1:
            clusters = self.settings.max_clusters  # this prior fills every label
        labels = np.where(measured, rng.integers(clusters, size=measured.shape), ABSENT)
        return {"labels": labels, "kappa": self.prior_kappa.copy(), "mass": np.array([self.mass])}

    def settings_at(self, iteration: int) -> Settings:
        """Return the settings of the chunk that starts here.

        Splitting a large cluster costs O(N²), and in a large cohort is hardly ever accepted after the first search.
        """
        if iteration < _SEARCH_ITERATIONS:
            return self.settings
        return self.settings._replace(
            split_merge_effort=_FULL_EFFORT_SAMPLES / self.evidence.measured.shape[1]
        )

    def advance(self, state: Arrays, rng: np.random.Generator, first_iteration: int) -> Arrays:
        """Run one chunk."""
        partitions, samples = state["labels"].shape
        draws = Draws(
            np.empty((self.chunk, partitions, samples), np.int8),
            np.empty((self.chunk, partitions)),
            np.empty((self.chunk, partitions, self.settings.max_clusters)),
            np.empty((self.chunk, len(self.prior_kappa))),
            np.empty(self.chunk),
        )
        chain = (state["labels"], state["kappa"], state["mass"])
        run_iterations(self.evidence, self.settings_at(first_iteration), self.prior_kappa, *chain, draws, rng)
        recorded = draws._asdict()
        sizes = recorded.pop("sizes")
        return recorded | size_summaries(sizes)


def size_summaries(sizes: np.ndarray) -> Arrays:
    """Return the `clusters` in use and the `entropy` of partitions, whose cluster sizes are the last axis."""
    shares = np.sort(sizes) / sizes.sum(axis=-1, keepdims=True)  # sorted, so that equal sizes round alike
    return {"clusters": np.count_nonzero(sizes, axis=-1), "entropy": entr(shares).sum(axis=-1)}


def mixture_memory(cohort: Cohort, partitions: int, schedule: Schedule) -> int:
    """Return the bytes that sampling and summarising need at their peak, with a view per platform."""
    samples = len(cohort.samples)
    widest = max(table.shape[1] for table in cohort.platforms.values())
    labels = schedule.chains * schedule.iterations * samples
    sampling = 4 * len(cohort.platforms) * samples**2
    summarising = (4 * partitions + 14) * samples**2  # each similarity matrix, and one linkage's distances
    return max(sampling, summarising) + 16 * samples * widest + (2 * partitions + 1) * labels
