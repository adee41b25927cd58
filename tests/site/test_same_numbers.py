"""A link of the release has the same numbers in the site's Python."""

import json
from pathlib import Path

from lcnn_viz.hosts.site import bundle, runtime

TESTS = Path(__file__).parents[1]


def test_the_released_links_in_pyodide(tmp_path, monkeypatch):
    own = bundle._own() | bundle._tree(TESTS, "tests")
    monkeypatch.setattr(bundle, "_own", lambda: own)
    monkeypatch.setattr(bundle, "_is_used", lambda name: name in own or "/tests/" not in name)
    monkeypatch.setattr(bundle, "LARGE_ASSETS", ())
    monkeypatch.setattr(bundle, "_compiled", lambda parts: {})
    for name, content in bundle.python_for_browser(runtime.runtime_folder())[0].items():
        (tmp_path / name).write_bytes(content)
    script = [
        "run",
        "--no-config",
        "--allow-read",
        "--allow-write=.",
        str(TESTS / "site" / "released_in_pyodide.js"),
    ]
    assert runtime.run([runtime.deno(), *script], tmp_path) is None
    outcomes = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    assert len(outcomes) > 100
    assert {name: fault for name, fault in outcomes.items() if fault} == {}
