"""The wheel, outside the checkout, and `streamlit run` inside it."""

import os
import subprocess
import sys

import psutil
import pytest

from benchmarks.harness import COMMAND, running_app
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.paths import HOME
from tests.browser.driver import Driver


def listening_on(app):
    return {
        each.laddr.ip for each in psutil.Process(app.process.pid).net_connections() if each.status == "LISTEN"
    }


def test_the_wheel_serves_every_page_from_any_folder(new_page, tmp_path, monkeypatch):
    site, log = tmp_path / "site", tmp_path / "log.txt"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, HOME], check=True
    )
    monkeypatch.setenv("PYTHONPATH", str(site))
    where = [sys.executable, "-c", "from lcnn_viz.paths import HOME; print(HOME)"]
    assert subprocess.check_output(where, cwd=tmp_path, text=True).strip() == str(site / "lcnn_viz")
    with running_app(log=log, folder=tmp_path) as app:
        assert listening_on(app) == {"127.0.0.1"}
        lesson = Driver(new_page())
        for slug, each in LESSONS.items():
            lesson.page.goto(f"{app.url}/{slug}")
            lesson.page.wait_for_function("title => document.title.startsWith(title)", arg=each.title)
            if slug != "paper":
                lesson.ready()
    assert "Traceback" not in log.read_text()


def test_streamlit_run_has_the_same_defaults_and_opens_a_deep_link(new_page, tmp_path):
    command = [sys.executable, "-m", "streamlit", "run", str(HOME / "app.py"), "--server.port={port}"]
    with running_app(command, folder=tmp_path) as app:
        assert listening_on(app) == {"127.0.0.1"}
        lesson = Driver(new_page())
        lesson.page.goto(f"{app.url}/indices?shape=6,7&cell=4,3")
        lesson.expect("has index 16")


@pytest.mark.parametrize("arguments", [["--port=70000"], ["export", os.devnull]])
def test_the_command_explains_what_it_cannot_do(arguments):
    result = subprocess.run(
        [COMMAND[0], "--no-browser", *arguments], capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 1
    assert result.stderr.startswith("lcnn-viz: ")
    assert "Traceback" not in result.stderr
