"""The lcnn-viz command, and the shipped nginx file in front of it. Every server here is on loopback."""

import io
import re
import socket
import sys
import time
from urllib.request import urlopen

import pytest
import segno

import lcnn_viz as lv
from benchmarks.harness import running_app
from lcnn_viz import cli
from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit import server
from tests.nginx import NGINX, running_nginx

LONGEST = "/cnn/windows?edits=" + "%2C" * limits.LINK_CHARACTERS.most + "&some_name=" * 70


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("command") / "log.txt"


@pytest.fixture(scope="module")
def app(log):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "cnn")
        with running_app(log=log) as running:
            yield running


def status_of_the_longest_link(url):
    """The request arrives in pieces, as it does over a real network."""
    request = f"GET {LONGEST} HTTP/1.1\r\nHost: localhost\r\nReferer: {url}{LONGEST}\r\n\r\n".encode()
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), timeout=20) as connection:
        for start in range(0, len(request), 30_000):
            connection.sendall(request[start : start + 30_000])
            time.sleep(0.01)
        return int(connection.recv(100).split()[1])


def printed_by_the_command(monkeypatch, host, encoding="utf-8", base_path=""):
    """Nothing listens: Streamlit and the search for a port are stood in for."""

    def start(arguments):
        assert f"--server.address={host}" in arguments
        server.WHEN_READY.pop()()

    output = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(output, encoding))
    monkeypatch.setattr(sys, "argv", ["lcnn-viz", "--host", host, "--port", "9000", "--no-browser"])
    monkeypatch.setattr(server, "_free_address", lambda host, port: (host, port))
    monkeypatch.setattr(server.cli, "main", start)
    monkeypatch.setattr(server.st, "get_option", {"server.baseUrlPath": base_path}.get)
    cli.main()
    return output.getvalue().decode().replace("\r", "")


def test_the_printed_address_opens_the_app_under_its_base_path(app, log):
    (address,) = re.findall(r"is at (\S+)", log.read_text(encoding="utf-8"))
    assert address == f"{app.url}/cnn/"
    with urlopen(address) as page:
        assert page.status == 200


def test_the_server_takes_the_longest_link(app):
    assert status_of_the_longest_link(app.url) == 200


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_nginx_passes_the_longest_link(app, tmp_path):
    with running_nginx(tmp_path, [app, app]) as proxy:
        assert status_of_the_longest_link(proxy.url) == 200


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "ascii"])
@pytest.mark.parametrize(("base_path", "path"), [("", "/"), ("cnn", "/cnn/"), ("/week/3/", "/week/3/")])
def test_class_mode_prints_the_address_and_its_qr_code(monkeypatch, encoding, base_path, path):
    printed = printed_by_the_command(monkeypatch, "192.0.2.10", encoding, base_path)
    address, code = f"http://192.0.2.10:9000{path}", io.StringIO()
    segno.make(address, micro=False).terminal(code, compact=True)
    assert f"is at {address} " in printed and code.getvalue() in printed and "anyone who can reach" in printed


def test_for_one_computer_only_the_address_is_printed(monkeypatch):
    printed = printed_by_the_command(monkeypatch, "127.0.0.1")
    assert printed == "lcnn-viz is at http://127.0.0.1:9000/  (Ctrl+C stops it)\n"


def test_a_port_in_use_is_refused():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(lv.InputError, match="another --host or --port"),
    ):
        server.serve("127.0.0.1", taken.getsockname()[1], open_browser=False)
