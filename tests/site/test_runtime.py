from hashlib import sha256

import pytest

from lcnn_viz import InputError
from lcnn_viz.hosts.site import Chosen, runtime
from lcnn_viz.hosts.site.ahead import Recorder
from lcnn_viz.hosts.site.store import Store
from lcnn_viz.lessons.catalogue import lesson_at


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """What the clients would fetch. The runtime is one small file."""
    served = {}

    def run(command, folder):
        for name, content in served.items():
            (folder / name).write_bytes(content)
        return None if served else "No network."

    monkeypatch.setenv("LCNN_VIZ_RUNTIME", str(tmp_path / "cache"))
    monkeypatch.setattr(runtime, "CHECKSUMS", {"pyodide.mjs": sha256(b"right").hexdigest()})
    monkeypatch.setattr(runtime, "run", run)
    monkeypatch.setattr(runtime, "deno", lambda: "deno")
    return served


def test_the_runtime_is_fetched_once(registry):
    registry["pyodide.mjs"] = b"right"
    folder = runtime.runtime_folder()
    registry.clear()
    assert runtime.runtime_folder() == folder


def test_a_wrong_checksum_is_never_used_and_a_damaged_cache_is_mended(registry):
    registry["pyodide.mjs"] = b"wrong"
    with pytest.raises(runtime.NoRuntime, match=r"pyodide\.mjs"):
        runtime.runtime_folder()
    registry["pyodide.mjs"] = b"right"
    (runtime.runtime_folder() / "pyodide.mjs").write_bytes(b"cut sh")
    assert (runtime.runtime_folder() / "pyodide.mjs").read_bytes() == b"right"


def test_with_no_network_it_says_what_to_supply(registry, tmp_path):
    with pytest.raises(runtime.NoRuntime) as refusal:
        runtime.runtime_folder()
    for words in (str(tmp_path / "cache"), "No network.", "npm pack pyodide@", "pip download"):
        assert words in str(refusal.value)


def test_with_no_deno_to_fetch_it_says_so_and_takes_one_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setenv("LCNN_VIZ_RUNTIME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(runtime, "run", lambda command, folder: "No such wheel.")
    with pytest.raises(runtime.NoRuntime, match=r"(?s)needs Deno.*No such wheel.*PATH"):
        runtime.deno()
    (tmp_path / "deno").touch(0o755)
    assert runtime.deno() == str(tmp_path / "deno")


def test_a_lesson_is_computed_in_advance_with_its_own_data():
    lesson = lesson_at("windows", [[7.5] * 20] * 20)
    recorder = Recorder(
        Store(), Chosen(lesson, [[{"type": "control", "name": "Stride, axis 1", "value": "3"}]])
    )
    recorder.record()
    last = recorder.steps["windows"][-1]
    assert "file:" in last["view"]["query"] and "stride=3" in last["view"]["query"] and last["scene"]


@pytest.mark.parametrize("chosen", [Chosen("windows?shape=six"), Chosen("nowhere")])
def test_what_the_app_would_refuse_stops_the_export(chosen):
    with pytest.raises(InputError, match="cannot be computed in advance"):
        Recorder(Store(), chosen).record()
