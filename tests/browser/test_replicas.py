"""Two replicas behind the shipped nginx configuration, on loopback."""

from contextlib import ExitStack

import psutil
import pytest

from benchmarks.harness import running_app
from tests.browser.driver import Driver
from tests.nginx import NGINX, running_nginx


def open_connections(replica):
    return sum(each.status == "ESTABLISHED" for each in psutil.Process(replica.process.pid).net_connections())


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_replicas_share_the_class_and_survive_the_loss_of_one(new_page, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "cnn")
    with ExitStack() as stack:
        replicas = [stack.enter_context(running_app()) for _ in range(2)]
        proxy = stack.enter_context(running_nginx(tmp_path, replicas))

        student = Driver(new_page())
        student.page.goto(f"{proxy.url}/cnn/windows?window=4,2")
        student.ready().type_over("Input T", 15, "77")
        student.page.wait_for_url("**/cnn/windows?*edits=T:4,3:77**")
        student.page.wait_for_timeout(500)
        idle, serving = sorted(replicas, key=open_connections)
        # Streamlit's own socket, and the express line.
        assert (open_connections(idle), open_connections(serving)) == (0, 2)

        serving.process.kill()
        student.page.reload()
        student.expect("Input cell (4,3), linear index 16, holds 77")
        student.page.get_by_text("Your own data").click()
        student.page.locator("input[type=file]").set_input_files(
            {"name": "t.csv", "mimeType": "text/csv", "buffer": b"1,2,3\n4,5,6"}
        )
        student.expect("number 1 of 1")
        assert open_connections(idle) >= 1
