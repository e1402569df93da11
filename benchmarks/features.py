"""Time every public feature, through Python, the widgets, the report and the command line.

    python benchmarks/features.py [--size 300x500 --size 2000x2000] [--only plots widgets]

Sizes are samples × features on each of 3 simulated platforms. Libraries are
imported and kernels compiled beforehand, except for the command line, which starts afresh. Plots and widgets are
timed until their Bokeh models are ready to send; widget_response.py times them in a browser.
`fetch_tcga` downloads from a simulated hub on this machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
import panel as pn
from simulated import correlated_cohort, write_study

import omicsbnp as ob
from omicsbnp import clinical, data_loaders, plots, widgets

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from xena_hub import simulated_hub

COMMAND = [sys.executable, "-c", "from omicsbnp.cli import main; main()"]
MAIN = "platform1"
WORKBOOK_CELLS = 1_000_000  # writing more takes minutes


class Bench:
    """One cohort, its three fits, and the seconds that each feature took on them."""

    def __init__(self, samples: int, features: int, folder: Path) -> None:
        self.seconds: dict[tuple[str, str], float] = {}
        self.rates: dict[tuple[str, str], float] = {}
        self.folder, self.group = folder, "models"
        self.raw = correlated_cohort(samples, features)
        self.study = folder / "study"
        write_study(self.raw, self.study)
        self.cohort = self.time("prepare", lambda: ob.prepare(self.raw))
        self.twl = self.sample(ob.TWL(), self.cohort)
        self.bicluster = self.sample(ob.Bicluster(), self.cohort)
        self.selection = self.sample(ob.Selection(), self.bicluster)
        self.labels = replace(self.twl).labels(MAIN)

    def other_models(self) -> None:
        table = self.raw.platforms[MAIN]
        mutations = ob.Cohort({"mutations": (table > np.quantile(table, 0.97)).astype(float)})
        self.sample(ob.TWL(), ob.prepare(mutations), "TWL, one binary platform")
        self.sample(ob.TWL.published(), self.cohort, "TWL.published")

    def time(self, name: str, work: Callable[[], Any]) -> Any:
        began = time.perf_counter()
        result = work()
        self.seconds[self.group, name] = time.perf_counter() - began
        return result

    def sample(self, model: Any, source: Any, name: str = "") -> Any:
        name = name or type(model).__name__
        fit = self.time(name, lambda: model.fit(source, progress=False))
        main, seconds = fit.schedules[model.main_stage], self.seconds[self.group, name]
        self.rates[name, "iterations per second"] = main.chains * main.iterations / seconds
        self.rates[name, "least ESS per second"] = fit.diagnostics()["ess_bulk"].min() / seconds
        self.rates[name, "worst R-hat"] = fit.diagnostics()["r_hat"].max()
        return fit

    def readers(self) -> None:
        table = self.raw.platforms[MAIN].round(4)
        probes = table.T.rename_axis("gene")
        text = probes.to_csv(sep="\t")
        gct = probes.assign(Description="na")[["Description", *probes]].rename_axis("Name").to_csv(sep="\t")
        writers: dict[str, Callable[[Path], Any]] = {
            "samples.csv": table.to_csv,
            "samples.csv.gz": lambda path: table.to_csv(
                path, compression={"method": "gzip", "compresslevel": 1}
            ),
            "semicolons.csv": lambda path: table.to_csv(path, sep=";", decimal=","),
            "probes.tsv": lambda path: path.write_text(text),
            "probes.gct": lambda path: path.write_text(f"#1.2\n{len(probes)}\t{len(table)}\n{gct}"),
            "series_matrix.txt": lambda path: path.write_text(
                f"!series_matrix_table_begin\n{text.replace('gene', 'ID_REF', 1)}!series_matrix_table_end\n"
            ),
            "samples.parquet": table.to_parquet,
        }
        if table.size <= WORKBOOK_CELLS:
            writers["samples.xlsx"] = table.to_excel
        if find_spec("mudata"):
            self.time("to_anndata", lambda: data_loaders.to_anndata(self.raw, MAIN))
            data = self.time("to_mudata", lambda: data_loaders.to_mudata(self.raw))
            self.time("from_anndata", lambda: data_loaders.from_anndata(data))
            self.time("write_labels", lambda: data_loaders.write_labels(data, self.labels, key="found"))
        for name, write in writers.items():
            write(path := self.folder / name)
            rows = "samples_in_rows" if name.startswith(("samples", "semi")) else "features_in_rows"
            self.time(name, lambda path=path, rows=rows: data_loaders.read_platform(path, orientation=rows))
        self.time("read_clinical", lambda: data_loaders.read_clinical(self.study / "clinical.csv"))
        self.time("read_cohort", lambda: data_loaders.read_cohort(self.study))
        self.time("survey_files", lambda: data_loaders.survey_files(self.study))
        with simulated_hub(self.folder / "cache", patients=len(table), features=len(probes)):
            self.time("fetch_tcga", lambda: data_loaders.fetch_tcga("LUNG", progress=False))
        self.time("keep_samples", lambda: data_loaders.keep_samples(self.raw, {"age": {"min": 40}}))
        self.time("keep_features", lambda: data_loaders.keep_features(self.raw, probes.index[::2]))
        genes = pd.Series([f"g{number // 5}" for number in range(len(probes))], probes.index)
        self.time(
            "collapse_probes", lambda: data_loaders.collapse_probes(self.raw, MAIN, genes, method="pc1")
        )
        gaps = table.mask(table.abs() < 0.01)
        self.time("prepare one platform with gaps", lambda: ob.prepare(ob.Cohort({MAIN: gaps})))

    def summaries(self) -> None:
        twl, bicluster, selection = map(replace, (self.twl, self.bicluster, self.selection))  # nothing cached
        labels, table = self.labels, self.cohort.clinical
        for name, work in {
            "similarity": lambda: twl.similarity(MAIN),
            "labels": lambda: twl.labels(MAIN),
            "first cut": lambda: twl.labels(MAIN, k=3),
            "next cut": lambda: twl.labels(MAIN, k=4),
            "Dahl's draw": lambda: twl.labels(MAIN, method="dahl"),
            "confidence": lambda: twl.confidence(MAIN),
            "correspondence": twl.correspondence,
            "chain_agreement": twl.chain_agreement,
            "diagnostics": twl.diagnostics,
            "to_datatree": twl.to_datatree,
            "bicluster labels": bicluster.labels,
            "contributions": lambda: bicluster.clustering().contributions(),
            "probe_chain_agreement": bicluster.probe_chain_agreement,
            "probe_similarity": lambda: bicluster.probe_similarity(MAIN),
            "latent matrix, R², discounts": lambda: (
                bicluster.latent_matrix(MAIN),
                bicluster.r_squared(),
                bicluster.discounts(),
            ),
            "selected, representatives": lambda: (selection.selected(), selection.representatives()),
            "effect_curve": lambda: selection.effect_curve(selection.inclusion().index[0]),
            "survival_by_group": lambda: clinical.survival_by_group(labels, table),
            "associations": lambda: clinical.associations(labels, table),
            "missingness": lambda: clinical.missingness(labels, self.cohort),
            "markers": lambda: clinical.markers(labels, self.cohort),
            "enrichment": lambda: clinical.enrichment(twl.sample_correspondence(), table),
            "TWL predict_proba": lambda: twl.predict_proba(self.raw, MAIN),
            "Bicluster predict_proba": lambda: bicluster.predict_proba(self.raw),
            "predict_interval": lambda: selection.predict_interval(self.raw),
            "survival_curves": lambda: selection.survival_curves(self.raw),
        }.items():
            self.time(name, work)

    def storage(self) -> None:
        for fit in (self.twl, self.bicluster, self.selection):
            path = self.folder / f"{type(fit.model).__name__}.nc"
            self.time(f"save {path.stem}", lambda fit=fit, path=path: fit.save(path))
            self.time(f"load {path.stem}", lambda path=path: ob.load(path))
        checkpoint = self.folder / "checkpoint.nc"
        self.time(
            "extend TWL by 50, with a checkpoint",
            lambda: self.twl.extend(50, progress=False, checkpoint=checkpoint),
        )

    def refits(self) -> None:
        short = {"warmup": 200, "draws": 200, "progress": False}
        stable = self.time(
            "stability, 4 × 400 iterations",
            lambda: ob.stability(ob.TWL(), self.cohort, replicates=4, **short),
        )
        self.time("consensus", lambda: stable.consensus(MAIN))
        swept = self.time("sweep, 5 × 400 iterations", lambda: ob.sweep(ob.TWL(), self.cohort, **short))
        self.time(
            "correspondence_test, 10 × 400 iterations",
            lambda: ob.correspondence_test(self.twl, MAIN, permutations=9, **short),
        )
        folds = self.time(
            "cross_validate, 2 folds", lambda: ob.cross_validate(self.raw, folds=2, progress=False)
        )
        self.draw({"consensus": (stable, MAIN), "sweep": (swept, MAIN), "cross_validation": (folds,)})

    def draw(self, arguments: dict[str, tuple[Any, ...]]) -> None:
        plots.extension()
        for name, given in arguments.items():
            self.time(f"plots.{name}", lambda name=name, given=given: hv.render(getattr(plots, name)(*given)))

    def plots(self) -> None:
        twl, selection, labels, table = self.twl, self.selection, self.labels, self.cohort.clinical
        repr(twl), repr(self.bicluster)  # computes the labels
        scores = twl.sample_correspondence()
        arguments = {
            "similarity": (twl.clustering(MAIN), table[["subtype"]]),
            "correspondence_bars": (scores, table["subtype"]),
            "correspondence_table": (twl,),
            "cluster_flow": ({name: twl.labels(name) for name in twl.platforms},),
            "traces": (twl,),
            "coverage": (self.raw,),
            "kept_features": (self.raw, self.cohort, MAIN),
            "survival": (clinical.survival_by_group(labels, table),),
            "matching": (clinical.matching_table(labels, table["subtype"]),),
            "associations": (clinical.associations(labels, table),),
            "markers": (clinical.markers(labels, self.cohort, platform=MAIN),),
            "enrichment": (clinical.enrichment(scores, table),),
            "membership": (twl.predict_proba(self.raw, MAIN),),
            "bicluster": (self.bicluster, MAIN, table[["subtype"]]),
            "latent_matrix": (self.bicluster.latent_matrix(MAIN),),
            "inclusion": (selection,),
            "effect_curve": (selection.effect_curve(selection.inclusion().index[0]),),
            "predicted_survival": (selection.survival_curves(self.raw.subset(self.raw.samples[:5])),),
        }
        self.draw(arguments)
        self.time(
            "similarity to SVG",
            lambda: plots.save(plots.similarity(twl.clustering(MAIN)), self.folder / "plot.svg"),
        )

    def widgets(self) -> None:
        for name, source in {
            "Loader": self.study,
            "Monitor": self.cohort,
            "Cutter": self.twl,
            "CorrespondenceExplorer": self.twl,
            "SurvivalExplorer": widgets.Cutter(self.twl),
            "BiclusterExplorer": self.bicluster,
            "SelectionExplorer": self.selection,
            "Workbench": self.study,
        }.items():
            self.time(
                name, lambda name=name, source=source: pn.panel(getattr(widgets, name)(source)).get_root()
            )

    def command(self) -> None:
        def run(*arguments: object) -> None:
            subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)

        self.time("--help", lambda: run("--help"))
        self.time("tutorials", lambda: run("tutorials", self.folder / "tutorials"))
        self.time("report", lambda: run("report", self.study, "--out", self.folder / "out"))
        self.time(
            "report from fits",
            lambda: run("report", "--from-fits", self.folder / "out", "--out", self.folder / "again"),
        )
        self.rates["report", "MB"] = (self.folder / "out" / "report.html").stat().st_size / 1e6


def first_compilation() -> pd.Series:
    """Return the seconds that a tiny fit and its summary take with an empty cache, less those with a full one."""
    seconds = {}
    for model in ("TWL", "Bicluster", "Selection"):
        code = f"import omicsbnp as ob; repr(ob.{model}().fit(ob.simulate.demo_cohort(samples=40), warmup=9, draws=9))"
        with tempfile.TemporaryDirectory() as cache:
            times = [time.perf_counter()]
            for _ in ("cold", "warm"):
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True)
                times.append(time.perf_counter())
        seconds[model] = 2 * times[1] - times[0] - times[2]
    return pd.Series(seconds, name="first compilation, seconds")


GROUPS = ("other_models", "readers", "summaries", "storage", "refits", "plots", "widgets", "command")


def measure(size: str, groups: list[str]) -> Bench:
    samples, features = map(int, size.split("x"))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(samples, features, Path(folder))
        for bench.group in groups:
            getattr(bench, bench.group)()
    return bench


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", action="append")
    parser.add_argument(
        "--only", nargs="+", choices=[*GROUPS, "compilation"], default=[*GROUPS, "compilation"]
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    if groups := [group for group in GROUPS if group in options.only]:
        measure("80x60", [group for group in groups if group != "command"])  # imports and compiles
        benches = {size: measure(size, groups) for size in options.size or ["300x500", "2000x2000"]}
        for part in ("seconds", "rates"):
            columns = {size: pd.Series(getattr(bench, part)) for size, bench in benches.items()}
            print(pd.concat(columns, axis=1).round(2).to_string(), end="\n\n")
    if "compilation" in options.only:
        print(first_compilation().round(1))
