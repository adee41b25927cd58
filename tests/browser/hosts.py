"""The site and the notebook, as the tests open them."""

from benchmarks import jupyter
from lcnn_viz.settings.link import Link
from tests.browser.driver import Driver

HEAVY = "volumes?pixels=256&stack=conv:64;conv:32"  # Past a browser's limits, and within the app's.
OWN_LESSON = """# Strides
## First
Scene: windows?shape=6,7&filter=2,3&stride=1,2

A stride of $s_2 = 2$.
## Second
Scene: ?window=4,2

One window. ![A square](square.svg)
"""


def on_site(start, link):
    """The address of a link, on the site that has this Start page."""
    return Link.parse(link).address(start)


class Notebook(jupyter.Notebook):
    def show(self, code):
        """The result drives the lesson that the code ends in, with its settings unfolded."""
        driver = Driver(self.page, self.run(code).content_frame).ready()
        if driver.sidebar.locator("[data-kind]").count():
            driver.push("Settings")
        return driver.ready()
