"""A simulated cohort of any size.

python benchmarks/simulated.py SAMPLES FEATURES FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import omicsbnp as ob

FACTORS = 40


def correlated_cohort(
    samples: int, features: int, *, platforms: int = 3, groups: int = 6, seed: int = 11
) -> ob.Cohort:
    """Return groups of unequal size, behind 40 factors of falling strength, with censored survival.

    On each platform a tenth of the patients follow another group. Survival depends on the first feature.
    """
    rng = np.random.default_rng(seed)
    ids = [f"P{number:05}" for number in range(samples)]
    shares = np.arange(3, groups + 3)
    truth = rng.choice(groups, samples, p=shares / shares.sum())
    tables = {}
    for platform in range(1, platforms + 1):
        followed = np.where(rng.random(samples) < 0.1, rng.permutation(truth), truth)
        factors = rng.normal(rng.normal(0, 1, (groups, FACTORS))[followed]).astype(np.float32)
        loadings = rng.normal(0, 0.5 / np.sqrt(np.arange(3, FACTORS + 3))[:, None], (FACTORS, features))
        values = rng.standard_normal((samples, features), np.float32) + factors @ loadings.astype(np.float32)
        names = [f"f{platform}_{number}" for number in range(features)]
        tables[f"platform{platform}"] = pd.DataFrame(values.astype(float), ids, names, copy=False)
    death = np.exp(rng.normal(7 + 0.6 * tables["platform1"].iloc[:, 0].to_numpy(), 0.8))
    follow_up = rng.uniform(100, 3000, samples)
    clinical = {
        "time": np.ceil(np.minimum(death, follow_up)),
        "event": (death <= follow_up).astype(int),
        "subtype": [f"type {number + 1}" for number in truth],
        "age": rng.integers(30, 90, samples),
    }
    return ob.Cohort(tables, pd.DataFrame(clinical, ids), time_unit="days")


def write_study(cohort: ob.Cohort, folder: Path) -> None:
    """Write a CSV file for each table, in a new folder."""
    folder.mkdir()
    for name, table in {**cohort.platforms, "clinical": cohort.clinical}.items():
        table.to_csv(folder / f"{name}.csv", float_format="%.4f")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("samples", type=int)
    parser.add_argument("features", type=int)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    write_study(correlated_cohort(options.samples, options.features), options.folder)
