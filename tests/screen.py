"""The labelling screen as a person uses it: the command, and a real browser with real keys and clicks."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

GUTTER, MARGIN = 104, 14  # Of the timeline's canvas.
ROWS = {"axis": 8, "signal": 60, "labels": -93, "predicted": -56}  # From its top, or from its bottom.
PATIENCE = 120_000  # Milliseconds. The first learner of a run compiles.


def find_browser():
    names = [os.environ.get("GRAPHKERNEL_BROWSER", ""), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


@contextmanager
def browser_at(path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def serving(*arguments, port=0, **how):
    """Yield the process of `graphkernel label`, with its `link`."""
    command = [sys.executable, "-m", "graphkernel", "label", "--no-browser", "--quiet", f"--port={port}"]
    with subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **how
    ) as server:
        try:
            server.link = server.stdout.readline().strip()
            assert server.link, "The command printed no link."
            yield server
        finally:
            server.terminate()


class Screen:
    def __init__(self, context, link):
        self.page, self.errors = context.new_page(), []
        self.page.set_default_timeout(30_000)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("response", lambda response: response.status == 500 and self.errors.append(response.url))
        self.timeline, self.dialog = self.page.locator("#timeline"), self.page.locator("dialog")
        self.page.goto(link)

    def frame(self):
        """Wait until the page has drawn what it knows."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def drawn(self):
        self.frame()
        expect(self.timeline).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
        return self

    def saved(self):
        self.frame()
        expect(self.page.locator("#saved")).to_have_text("✓ All saved", timeout=30_000)
        return self.drawn()

    def predicted(self):
        """Wait for predictions from all the labels so far."""
        self.saved().page.wait_for_selector("#timeline:not([data-predictions=''])", timeout=PATIENCE)
        self.page.wait_for_timeout(550)  # The page lets nobody accept what has only just come.
        return self

    def at_stretch(self, number):
        expect(self.page.locator("#task")).to_contain_text(f"Stretch {number}:", timeout=PATIENCE)
        expect(self.page.get_by_role("button", name="Done")).to_be_visible()
        return self.drawn().state["stretch"]

    @property
    def state(self):
        return self.page.evaluate("fetch('api/state').then((response) => response.json())")

    @property
    def view(self):
        self.frame()
        return tuple(float(self.timeline.get_attribute(f"data-{side}")) for side in ("start", "end"))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def point(self, row, time):
        box, (start, end) = self.timeline.bounding_box(), self.view
        x = GUTTER + (time - start) / (end - start) * (box["width"] - GUTTER - MARGIN)
        return box["x"] + x, box["y"] + ROWS[row] % box["height"]

    def click(self, row, time):
        self.page.mouse.click(*self.point(row, time))
        return self

    def drag(self, row, start, end, button="left"):
        first, last = self.point(row, start), self.point(row, end)
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*last, steps=3)
        self.page.mouse.up(button=button)
        return self

    def new_label(self, name):
        self.press("n").page.keyboard.type(name)
        self.press("Enter")
        expect(self.dialog).to_be_hidden()
        return self
