"""Two replicas behind the shipped nginx configuration, on loopback."""

import shutil
from contextlib import ExitStack

import psutil
import pytest

from benchmarks.harness import free_port, running_app
from lcnn_viz.paths import HOME
from tests.browser.driver import Driver

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
AROUND = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http { access_log off; client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
       uwsgi_temp_path uwsgi; scgi_temp_path scgi; include site.conf; }"""


def open_connections(replica):
    return sum(each.status == "ESTABLISHED" for each in psutil.Process(replica.process.pid).net_connections())


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_replicas_share_the_class_and_survive_the_loss_of_one(new_page, tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "cnn")
    with ExitStack() as stack:
        replicas, port = [stack.enter_context(running_app()) for _ in range(2)], free_port()
        site = (HOME / "deploy" / "nginx.conf").read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
        for shipped, replica in zip(("127.0.0.1:8501", "127.0.0.1:8502"), replicas, strict=True):
            site = site.replace(shipped, replica.url.removeprefix("http://"))
        (tmp_path / "site.conf").write_text(site)
        (tmp_path / "nginx.conf").write_text(AROUND)
        proxy = stack.enter_context(
            running_app([NGINX, "-e", "stderr", "-p", str(tmp_path), "-c", "nginx.conf"], port=port)
        )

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
