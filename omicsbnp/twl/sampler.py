"""The mixture sampler with TWL's warm-up, also recording how often the platforms' labels coincide."""

from collections.abc import Sequence

import numpy as np

from omicsbnp.mixture.kernel import Settings
from omicsbnp.mixture.sampler import MixtureSampler
from omicsbnp.mixture.views import View
from omicsbnp.sampling.chains import Arrays


class TWLSampler(MixtureSampler):
    """A partition per view. Adds `matches` to the draws: platforms × platforms counts of equal labels.

    Platforms that share labels hold each other's clusters in place. So the sharing grows from nothing over
    the first `annealing` iterations, and each platform finds its own clusters first.
    """

    def __init__(self, views: Sequence[View], samples: int, settings: Settings, annealing: int) -> None:
        super().__init__([[view] for view in views], samples, settings)
        self._annealed_chunks = annealing // self.chunk

    def settings_at(self, iteration: int) -> Settings:
        grown = min(1.0, (iteration // self.chunk + 1) / (self._annealed_chunks + 1))
        return super().settings_at(iteration)._replace(sharing=self.settings.sharing * grown**2)

    def advance(self, state: Arrays, rng: np.random.Generator, first_iteration: int) -> Arrays:
        draws = super().advance(state, rng, first_iteration)
        labels = draws["labels"]
        matches = (labels[:, :, None] == labels[:, None]) & (labels[:, None] >= 0)
        return {**draws, "matches": matches.sum(axis=3, dtype=np.int32)}
