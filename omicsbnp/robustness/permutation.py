"""Whether a platform's correspondence with the others is more than lined-up labels would give anyway."""

from typing import Unpack

import numpy as np
import pandas as pd

from omicsbnp.cohort import Cohort
from omicsbnp.errors import InputError, check_choice, check_count
from omicsbnp.robustness.jobs import Job, RefitOptions, refit
from omicsbnp.twl import TWLResult


def correspondence_test(
    fit: TWLResult, platform: str, *, permutations: int = 99, **options: Unpack[RefitOptions]
) -> pd.DataFrame:
    """Shuffle one platform's sample ids and refit, many times, to test that it is unrelated to the others.

    The statistic is correspondence less its chance level. The true data are refitted in the same way as the
    shuffled, so the test is exact however short the runs: one chain of 400 + 400 iterations by default.

    Returns:
        A row per other platform: the refit's `correspondence`, its mean when `permuted`, and a one-sided `p`,
        which cannot fall below 1 / (permutations + 1).
    """
    if not isinstance(fit, TWLResult):
        raise InputError(f"Correspondence is TWL's, and this is a {type(fit).__name__}.")
    check_choice("platform", platform, fit.platforms)
    check_count("permutations", permutations)
    if fit.correspondence()[platform].drop(platform).isna().all():
        raise InputError(f"Platform {platform!r} has no correspondence to test: see fit.notes.")
    job = Job(fit.model, fit.cohort, {"chains": 1, "warmup": 400, "draws": 400})
    variants = [(platform, index > 0) for index in range(permutations + 1)]
    tables = np.array(refit(_correspondence, job, variants, options, "Permuting"))
    shares, excess = tables[:, 0], tables[:, 0] - tables[:, 1]
    # A shuffle that leaves no correspondence to compare counts against the finding.
    p = np.where(np.isnan(excess[0]), np.nan, np.mean(~(excess < excess[0]), axis=0))
    columns = {"correspondence": shares[0], "permuted": shares[1:].mean(axis=0), "p": p}
    return pd.DataFrame(columns, pd.Index(fit.platforms, name="platform")).drop(platform)


def _correspondence(job: Job, seed: int, variant: tuple[str, bool]) -> list[np.ndarray]:
    platform, shuffled = variant
    tables = dict(job.cohort.platforms)
    if shuffled:
        tables[platform] = tables[platform].set_axis(
            np.random.default_rng(seed).permutation(tables[platform].index)
        )
    fit = job._replace(cohort=Cohort(tables, preprocessing=job.cohort.preprocessing)).fit(seed)
    return [fit.correspondence()[platform].to_numpy(), fit.chance_correspondence()[platform].to_numpy()]
