"""How quickly the workbench answers in Chromium, and what watching costs the sampler.

    python benchmarks/widget_response.py [--samples 350 2000 10000] [--draws 20000]

The cohorts are simulated. Times run from the click to the browser's next painted frame with the result. A first
drawing includes the labels that it needs: of one platform for Subtypes, and of the other two for Correspondence.
"""

import argparse
import socket
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn

import omicsbnp as ob

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browser import Figure, offline_page

HEIGHTS = (1.45, 1.0, 1.45, 1.0, 1.45, 1.0, 1.45, 1.0)
QUICK: dict[str, Any] = {"chains": 2, "progress": False}
# Each page, and how the title of one of its figures starts.
PAGES = {
    "Data": "Kept",
    "Fit": "Occupied",
    "Subtypes": "Cut at",
    "Correspondence": "Samples from",
    "Biclusters": "expression:",
    "Biomarkers": r"\d+ predictor",
}
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def opened(bench: Any) -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    origin = f"127.0.0.1:{port}"
    options = {"show": False, "threaded": True, "verbose": False, "websocket_origin": origin}
    server = pn.serve(lambda: bench, address="127.0.0.1", port=port, **options)
    try:
        with offline_page() as visit:
            visit.page.goto(f"http://{origin}/")
            visit.page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
            yield visit.page
    finally:
        server.stop()


def seconds(page: Any, act: Callable[[], object], *arrivals: Callable[[], object]) -> list[float]:
    """Return the time from an action to each of its results."""
    began, times = time.perf_counter(), []
    act()
    for arrive in arrivals:
        arrive()
        page.evaluate(PAINTED)
        times.append(time.perf_counter() - began)
    return times


def clicker(page: Any, name: str) -> Callable[[], object]:
    box = page.get_by_role("button", name=name, exact=True).bounding_box()
    return partial(page.mouse.click, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@contextmanager
def workbench(samples: int) -> Iterator[Any]:
    """Yield a workbench that has read a demo cohort of this size."""
    demo = ob.simulate.demo_cohort(samples=samples)
    with tempfile.TemporaryDirectory() as folder:
        for name, table in {**demo.platforms, "clinical": demo.clinical}.items():
            table.to_parquet(Path(folder) / f"{name}.parquet")
        yield ob.widgets.Workbench(folder)


def time_pages(samples: int) -> dict[str, float]:
    """Return the seconds to each page's first drawing, and to the results of a new cut."""
    times = {}
    with workbench(samples) as bench:
        twl, bicluster, selection = bench.monitors.values()
        bicluster.fit = ob.Bicluster().fit(bench.cohort, warmup=50, draws=100, **QUICK)
        selection.fit = ob.Selection().fit(bicluster.fit, warmup=50, draws=100, **QUICK)
        twl.fit = ob.TWL().fit(bench.cohort, warmup=200, draws=1000, **QUICK)
        began = time.perf_counter()
        replace(twl.fit).labels(bench.cutter.platform)  # a copy, which shares no cache
        times["One platform's labels, with no widget"] = time.perf_counter() - began
        bench.page = "Show the code"
        with opened(bench) as page:
            for name, title in PAGES.items():
                drawn = partial(Figure(page, title).wait_until, "view.has_finished()")
                [times[f"{name}: first drawing"]] = seconds(page, clicker(page, name), drawn)
                page.wait_for_timeout(1000)
                if name == "Subtypes":
                    times["A new cut"], times["With its table and curves"] = time_cuts(page, samples)
    return times


def time_cuts(page: Any, samples: int) -> Iterator[float]:
    tree, curves = Figure(page, "Cut at"), Figure(page, "(No l|L)og-rank")
    cuts = []
    for height in HEIGHTS:
        page.wait_for_timeout(700)  # or two clicks would be a double-click
        click = partial(page.mouse.click, *tree.pixel(samples / 2, height))
        moved = partial(tree.wait_until, f"Math.abs(data.at(-3).y0[0] - {height}) < 0.03")
        followed = partial(curves.wait_until, f"title.startsWith('No') == {int(height > 1.4)}")
        cuts.append(seconds(page, click, moved, followed))
    return map(statistics.median, zip(*cuts, strict=True))


def time_monitor(draws: int) -> str:
    bench = ob.widgets.Workbench()
    monitor, bench.page = bench.monitors["TWL"], "Fit"
    monitor.source = ob.prepare(ob.simulate.demo_cohort(samples=350))
    monitor.settings.param.update(chains=4, draws=draws)
    alone, watched, answers = [], [], []

    def duration(run: Any) -> float:
        began = time.perf_counter()
        run.wait(warn=False)
        return time.perf_counter() - began

    def start(page: Any) -> Any:
        earlier = monitor.run
        page.get_by_role("button", name="Start").click()
        while monitor.run is earlier:
            time.sleep(0.005)
        return monitor.run

    with opened(bench) as page:
        for _ in range(3):
            alone.append(duration(ob.TWL().start(monitor.source, chains=4, draws=draws, progress=False)))
            watched.append(duration(start(page)))
            page.get_by_text("Finished").wait_for()
            page.wait_for_timeout(2000)
        start(page)
        Figure(page, "Occupied").read("title")
        for platform in ("mirna", "methylation", "expression"):
            choose = partial(page.get_by_label("Platform").select_option, platform)
            answers += seconds(page, choose, partial(Figure(page, platform).read, "title"))
        [stop] = seconds(page, clicker(page, "Stop"), page.get_by_text("Stopped early").wait_for)
    unwatched, with_monitor = statistics.median(alone), statistics.median(watched)
    return (
        f"Four chains take {unwatched:.1f} s alone and {with_monitor:.1f} s watched "
        f"({with_monitor / unwatched - 1:+.0%}). Meanwhile another platform is drawn in "
        f"{statistics.median(answers):.2f} s, and Stop takes {stop:.2f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, nargs="*", default=[350, 2000, 10_000])
    parser.add_argument("--draws", type=int, default=20_000, help="of the watched run; 0 skips it")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ob.ConvergenceWarning)
    time_pages(60)  # loads the libraries and kernels
    table = pd.DataFrame({f"{samples:,} samples": time_pages(samples) for samples in arguments.samples})
    print(table.round(2).to_string(), flush=True)
    if arguments.draws:
        print(time_monitor(arguments.draws))


if __name__ == "__main__":
    main()
