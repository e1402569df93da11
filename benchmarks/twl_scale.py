"""A default TWL fit of a large simulated cohort, from raw tables to labels.

    python benchmarks/twl_scale.py SAMPLES FEATURES [--groups 6] [--save FILE]

There are 3 platforms, and every feature is kept. The peak memory includes the raw tables.
"""

import argparse
import resource
import time

from simulated import correlated_cohort

import omicsbnp as ob
from omicsbnp.partitions import adjusted_rand_index

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("samples", type=int)
    parser.add_argument("features", type=int)
    parser.add_argument("--groups", type=int, default=6)
    parser.add_argument("--save")
    options = parser.parse_args()
    raw = correlated_cohort(options.samples, options.features, groups=options.groups)
    began = time.perf_counter()

    def report(step: str) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{step}: {time.perf_counter() - began:.1f} s so far, peak {peak:.2f} GB", flush=True)

    cohort = ob.prepare(raw, max_features=None)
    report("prepared")
    fit = ob.TWL().fit(cohort, progress=False)
    report("sampled")
    labels = [fit.labels(platform) for platform in fit.platforms]
    report("labelled")
    print(fit)
    print("ARI:", [round(adjusted_rand_index(each, raw.clinical["subtype"]), 2) for each in labels])
    if options.save:
        fit.save(options.save)
        report("saved")
