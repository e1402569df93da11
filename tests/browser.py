"""Chromium for the tests, cut off from everything but files and the servers that the tests start."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest

TIMEOUT_MS = 180_000


@dataclass
class Visit:
    """A Playwright page, with the console errors it logged and the outside requests it attempted."""

    page: object
    errors: list = field(default_factory=list)
    outside_requests: list = field(default_factory=list)


@contextmanager
def offline_page(width=1280, height=900):
    """Yield a `Visit`, or skip the test where Playwright or Chromium is absent."""
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    executable = shutil.which("chromium")
    if executable is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable)
        try:
            visit = Visit(browser.new_page(viewport={"width": width, "height": height}))

            def refuse(route):
                visit.outside_requests.append(route.request.url)
                route.abort()

            def log(message):
                if message.type == "error":
                    visit.errors.append(f"{message.text} ({message.location['url']})")

            visit.page.set_default_timeout(TIMEOUT_MS)
            visit.page.route(_is_outside, refuse)
            visit.page.on("console", log)
            visit.page.on("pageerror", lambda error: visit.errors.append(str(error)))
            yield visit
        finally:
            browser.close()


def _is_outside(url):
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1"


@contextmanager
def running(command, folder, **environment):
    """Run a Python command that starts a server, and yield the address that it prints."""
    log = folder / "server.log"
    with log.open("w") as output:
        options = {"cwd": folder, "stdout": output, "stderr": output, "env": os.environ | environment}
        process = subprocess.Popen([sys.executable, *command], **options)
    try:
        while not (found := re.search(r"http://127\.0\.0\.1:\d+/\S*", log.read_text())):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield found[0]
    finally:
        process.terminate()
        process.wait(60)
    assert "Traceback" not in log.read_text()


class Figure:
    """The Bokeh figure on a page whose title starts with a regular expression. The last one counts."""

    _VIEW = """[...(window.Bokeh?.index?.all_views() ?? [])].findLast(view => view.model.type == "Figure"
        && view.el.isConnected && view.frame?.bbox.width > 0 && (%s))"""

    def __init__(self, page, title):
        self.page = page
        self._view = self._VIEW % f"RegExp({json.dumps('^' + title)}).test(view.model.title?.text)"

    def read(self, expression):
        """Wait for the figure, and return a JavaScript expression of its `view`, `title` and layers' `data`."""
        return self.wait_until(f"[{expression}]")[0]

    def wait_until(self, condition):
        """Wait until such an expression is true, and return its value."""
        script = f"""() => {{
            const view = {self._view};
            if (!view) return false;
            const title = view.model.title.text, data = view.model.renderers.map(each => each.data_source.data);
            return {condition};
        }}"""
        return self.page.wait_for_function(script, polling=50).json_value()

    def pixel(self, x, y):
        """Scroll to the figure, and return where a point of the data is in the window."""
        self.read("view.el.scrollIntoViewIfNeeded()")
        left, top = self.read("(box => [box.left, box.top])(view.canvas.el.getBoundingClientRect())")
        return left + self.read(f"view.frame.x_scale.compute({x})"), top + self.read(
            f"view.frame.y_scale.compute({y})"
        )

    def click(self, x, y):
        self.page.mouse.click(*self.pixel(x, y))

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=4)
        self.page.mouse.up()
