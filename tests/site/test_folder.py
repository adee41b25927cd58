import json

import pytest

from lcnn_viz import InputError
from lcnn_viz.hosts.site.folder import MANIFEST, SUPPORT, write_files

OLD = {"index.html": "old", f"{SUPPORT}/gone.js": "stale", f"{SUPPORT}/edited.js": "stale"}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file != folder / MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_a_second_export_replaces_only_its_own_files(tmp_path):
    folder = tmp_path / "new" / "course"
    write_files(folder, OLD)
    theirs = {"notes.txt": "mine", f"{SUPPORT}/edited.js": "mine"}
    for name, text in theirs.items():
        (folder / name).write_text(text)
    write_files(folder, {"index.html": "new"})
    assert contents(folder) == {"index.html": "new", **theirs}


@pytest.mark.parametrize("exported_before", [False, True])
def test_somebody_elses_page_stops_everything(tmp_path, exported_before):
    if exported_before:
        write_files(tmp_path, OLD)
    (tmp_path / "index.html").write_text("my home page")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"index\.html was not written by this command"):
        write_files(tmp_path, {"windows.html": "new", "index.html": "new"})
    assert contents(tmp_path) == before


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "course").write_text("")
    with pytest.raises(InputError, match="is a file"):
        write_files(tmp_path / "course", OLD)


def test_a_changed_manifest_reaches_nothing_outside(tmp_path):
    folder = tmp_path / "course"
    write_files(folder, OLD)
    (tmp_path / "outside").write_text("old")
    digest = json.loads((folder / MANIFEST).read_text())["sha256"]["index.html"]
    (folder / MANIFEST).write_text(json.dumps({"sha256": {"../outside": digest}}))
    write_files(folder, OLD)
    assert (tmp_path / "outside").exists()
    (folder / MANIFEST).write_text("[")
    with pytest.raises(InputError, match="list of files"):
        write_files(folder, OLD)
