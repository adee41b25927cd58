"""Uses a scene as a student does, and reads back what is on the screen."""

import json
from pathlib import Path

from playwright.sync_api import expect

from lcnn_viz.player.html import pin_option
from lcnn_viz.player.wire_format import to_json

PROBE = Path(__file__).with_name("probe.js").read_text()
PATIENCE = 20_000
expect.set_options(timeout=PATIENCE)


class Driver:
    """Panels are named by the start of their title. Cells are 0-based linear indices."""

    def __init__(self, page):
        self.page = page
        self.scene = page.locator("[data-scene]")
        self.readout_element = page.locator("[data-readout]")
        self.alerts = page.get_by_test_id("stAlert")
        self.sent = []
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: self.sent.append(frame)))

    def ready(self):
        self.page.wait_for_function("() => document.querySelector('[data-scene]')?.ariaBusy === 'false'")
        return self

    def show(self, scene):
        self._probe("show", json.loads(to_json(scene)), pin_option(scene.find(scene.pin)))
        return self.ready()

    @property
    def readout(self):
        return self.readout_element.text_content()

    def expect(self, text):
        """Wait until the readout has this text or pattern."""
        expect(self.readout_element).to_contain_text(text)

    def press(self, *keys):
        for key in keys:
            self.scene.press(key)

    def place(self, title, cell):
        """The middle of a cell, on the page."""
        return self._probe("place", title, int(cell))

    def point(self, title, cell):
        self.page.mouse.move(*self.place(title, cell))

    def click(self, title, cell):
        self.page.mouse.click(*self.place(title, cell))

    def type_over(self, title, cell, text):
        self.page.mouse.dblclick(*self.place(title, cell))
        self.page.keyboard.type(text)
        self.page.keyboard.press("Enter")

    def choose(self, kind, index):
        self._probe("choose", kind, int(index))

    def lit(self, title):
        """The cells that are filled in, judged by the pixels of the highlight canvas."""
        return self._probe("lit", title)

    def labels(self, title):
        """What each cell on show says."""
        return {int(cell): label for cell, label in self._probe("labels", title)}

    def set(self, label, value):
        """Type into a box of the sidebar."""
        box = self.page.get_by_label(label, exact=True)
        box.fill(str(value))
        box.press("Enter")

    def _probe(self, name, *arguments):
        return self.page.evaluate(PROBE, [name, *arguments])
