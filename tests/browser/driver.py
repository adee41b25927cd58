"""Uses a page as a student does, in any host, and reads back what is on the screen."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from lcnn_viz.player.html import pin_option
from lcnn_viz.player.wire_format import to_json

PROBE = Path(__file__).with_name("probe.js").read_text()
PATIENCE = 60_000  # Every wait is for a condition, so this only bounds a failure.
READY = ":is(.lcnn-page[data-waiting=false] *, :not(.lcnn-page *))[data-scene][aria-busy=false]"
expect.set_options(timeout=PATIENCE)


class Driver:
    """Panels are named by the start of their title. Cells are 0-based linear indices.

    `frame` is where the lesson is, if that is not the page itself.
    """

    def __init__(self, page, frame=None):
        self.page, self.frame = page, frame or page
        self.main, self.sidebar = self.frame.locator(".lcnn-page"), self.frame.locator(".lcnn-sidebar")
        self.scene = self.frame.locator("[data-scene]")
        self.readout_element = self.frame.locator("[data-readout]")
        self.alerts = self.frame.locator(".lcnn-controls [role=alert]")
        self.sent = []
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: request.method == "POST" and self.sent.append(request))

    def settled(self):
        """Wait until no event or job is pending."""
        self.frame.locator(".lcnn-page[data-waiting=false]").wait_for(state="attached")
        return self

    def ready(self):
        """Wait until, besides, the scene is drawn."""
        self.frame.locator(READY).wait_for()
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
        x, y = self._probe("place", title, int(cell))
        if self.frame is self.page:
            return [x, y]
        frame = self.frame.owner.bounding_box()
        return [frame["x"] + x, frame["y"] + y]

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

    def box(self, label):
        return self.frame.get_by_label(label, exact=True)

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def set(self, label, value):
        """Type into a box. Like `push`, it does not wait for the answer."""
        self.box(label).fill(str(value))
        self.box(label).press("Enter")

    def push(self, *names):
        for name in names:
            self.button(name).click()

    def show_sidebar(self):
        """On a phone the app folds it away."""
        for button in self.frame.get_by_test_id("stExpandSidebarButton").all():
            button.click()
        return self

    def unfold(self, section):
        self.frame.locator("summary", has_text=section).click()
        return self.settled()

    def upload(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.frame.locator(".lcnn-controls [type=file]").first.set_input_files(file)

    def download(self, button):
        """The path of the file that this button gives."""
        with self.page.expect_download() as started:
            self.frame.get_by_role("button", name=button).click()
        return started.value.path()

    def let_time_pass(self):
        """Long enough for a scene that plays to take some steps, without waiting for it."""
        self.page.clock.run_for(3000)

    def expect_link(self, pattern):
        expect(self.page).to_have_url(re.compile(pattern))

    def _probe(self, name, *arguments):
        return self.scene.evaluate(PROBE, [name, *arguments])
