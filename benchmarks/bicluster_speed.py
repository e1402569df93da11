"""How long the bicluster model takes, once compiled.

    python benchmarks/bicluster_speed.py [--part all|breast|replicate|scaling|large] [--data FOLDER]

"breast" is all three stages on tcga_brca, beside one iClusterBayes run if that is installed. The other parts
use simulated data: one replicate of the paper's study, a sweep's time as probes are added, and a large cohort.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bicluster_peers import has_icluster, icluster_bayes

import omicsbnp as ob


def timed(name: str, work: Callable[[], Any]) -> Any:
    wall, cpu = time.perf_counter(), sum(time_used())
    result = work()
    print(f"{name}: {time.perf_counter() - wall:.2f} s, {sum(time_used()) - cpu:.2f} s of CPU", flush=True)
    return result


def time_used() -> tuple[float, float]:
    return time.process_time(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


def summarised_fit(model: ob.Bicluster, cohort: ob.Cohort) -> pd.DataFrame:
    return model.fit(cohort, progress=False).summary()


def many_probe_clusters(samples: int, probes: int) -> ob.Cohort:
    """Return 2 platforms with 4 subtypes, whose probes also load on 30 factors, which makes many probe clusters."""
    rng = np.random.default_rng(1)
    subtype = rng.integers(4, size=samples)
    platforms = {}
    for name in ("expression", "methylation"):
        factors = rng.normal(size=(samples, 30)) + rng.normal(0, 0.7, (4, 30))[subtype]
        loadings = rng.normal(size=(30, probes)) * (rng.random((30, probes)) < 0.1)
        platforms[name] = pd.DataFrame(rng.normal(factors @ loadings, 1.5))
    return ob.prepare(ob.Cohort(platforms), max_features=None)


def breast(data: Path) -> None:
    cohort = ob.prepare(ob.data_loaders.read_cohort(data / "cohorts" / "tcga_brca"))
    timed("tcga_brca, Bicluster()", lambda: summarised_fit(ob.Bicluster(), cohort))
    if has_icluster():
        timed("tcga_brca, iClusterBayes for 5 clusters", lambda: icluster_bayes(cohort, 5))
    else:
        print("iClusterBayes is not installed, so it is left out.")


def replicate(data: Path) -> None:
    cohort = ob.simulate.bicluster_blocks().cohort
    timed("One replicate, published()", lambda: summarised_fit(ob.Bicluster.published(), cohort))


def scaling(data: Path) -> None:
    model = ob.Bicluster(probe_warmup=40, probe_draws=10, cell_warmup=0, cell_draws=1)
    for probes in (1000, 2000, 4000, 8000, 16000):
        fit = model.fit(many_probe_clusters(200, probes), chains=1, warmup=0, draws=10, progress=False)
        sampler, state = model.sampler("probes", fit), fit.traces["probes"].chains[0].state
        began = time.process_time()
        draws = [sampler.advance(state, np.random.default_rng(seed), 0) for seed in range(4)]
        seconds = (time.process_time() - began) / (4 * sampler.chunk)
        clusters = draws[-1]["probe_clusters"].mean()
        print(
            f"2 × {probes:,} probes in {clusters:.0f} clusters each: {1e3 * seconds:.1f} ms a sweep, "
            f"{1e9 * seconds / (2 * probes * clusters):.1f} ns per probe and cluster"
        )


def large(data: Path) -> None:
    cohort = many_probe_clusters(500, 20_000)
    print(timed("500 × 2 × 20,000, Bicluster()", lambda: summarised_fit(ob.Bicluster(), cohort)))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--part", choices=("all", "breast", "replicate", "scaling", "large"), default="all")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    warnings.simplefilter("ignore", ob.ConvergenceWarning)
    summarised_fit(ob.Bicluster(), ob.simulate.bicluster_blocks(samples=30, probes=20).cohort)  # compiles
    for part in (breast, replicate, scaling, large):
        if options.part in ("all", part.__name__):
            part(options.data)
