import socket
import subprocess
import sys

import pytest

import lcnn_viz as lv
from lcnn_viz.hosts.streamlit import server


def test_the_library_does_not_import_streamlit():
    check = "import sys, lcnn_viz; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("link", ["nowhere", "windows?shape=six", "windows?window=9,9"])
def test_a_scene_refuses_what_the_app_would_report(link):
    with pytest.raises(lv.InputError):
        lv.scene(link)


@pytest.mark.parametrize(("host", "is_class"), [("127.0.0.1", False), ("192.0.2.10", True)])
def test_class_mode_prints_the_address_a_qr_code_and_who_can_reach_it(host, is_class, monkeypatch, capsys):
    started = []
    monkeypatch.setattr(server, "_free_address", lambda host, port: (host, port))
    monkeypatch.setattr(server.cli, "main", started.extend)
    server.serve(host, 9000, open_browser=False)
    printed = capsys.readouterr().out
    assert f"http://{host}:9000" in printed
    assert ("anyone who can reach" in printed, "█" in printed) == (is_class, is_class)
    assert f"--server.address={host}" in started


def test_a_port_in_use_is_refused():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(lv.InputError, match="another --host or --port"),
    ):
        server.serve("127.0.0.1", taken.getsockname()[1], open_browser=False)
