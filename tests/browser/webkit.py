"""WebKitGTK, on a screen that nobody sees. Playwright drives only its own build, so this uses WebDriver."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.driver import PATIENCE, READY

IS_INSTALLED = bool(shutil.which("WebKitWebDriver") and shutil.which("Xvfb"))


class Lesson:
    def __init__(self, browser):
        self.browser = browser

    def wait_for(self, script, *arguments):
        wait = WebDriverWait(self.browser, PATIENCE / 1000, poll_frequency=0.1)
        return wait.until(lambda browser: browser.execute_script(f"return {script}", *arguments))

    def expect(self, text):
        """Wait until the page is at rest, with this text in its readout."""
        readout = "document.querySelector('[data-readout]').textContent"
        self.wait_for(
            f"document.querySelector(arguments[0]) && {readout}.includes(arguments[1])", READY, text
        )

    def unfold(self, section):
        summaries = "[...document.querySelectorAll('summary')]"
        self.wait_for(f"{summaries}.find((each) => each.textContent.includes(arguments[0]))", section).click()

    def upload(self, file):
        self.wait_for("document.querySelector('.lcnn-controls [type=file]')").send_keys(str(file))


@contextmanager
def opened(address):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment)
            with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as browser:
                browser.set_window_size(1366, 900)
                browser.get(address)
                yield Lesson(browser)
        finally:
            screen.terminate()
