"""A slow or broken network between a page and the visit."""

from tests.browser.driver import PATIENCE


class Line:
    """While it is shut, requests are held, and a test says what becomes of each."""

    def __init__(self, page):
        self.page, self.shut, self.held = page, False, []
        page.route("**/visit", lambda route: self.held.append(route) if self.shut else route.continue_())

    def take(self):
        """Wait for the next request that is held."""
        for _ in range(PATIENCE // 10):
            if self.held:
                return self.held.pop(0)
            self.page.wait_for_timeout(10)
        raise TimeoutError("No request came.")

    def open(self):
        self.shut = False
        while self.held:
            self.held.pop(0).continue_()
