"""The whole course as a folder of static files. The visit runs in the student's browser, in Pyodide."""

from collections.abc import Iterable
from pathlib import Path

from lcnn_viz.hosts.site.ahead import Chosen, replies_ahead
from lcnn_viz.hosts.site.bundle import python_for_browser
from lcnn_viz.hosts.site.folder import check_folder, write_files
from lcnn_viz.hosts.site.pages import site_files
from lcnn_viz.hosts.site.runtime import NoRuntime, runtime_folder
from lcnn_viz.hosts.site.store import Store

__all__ = ["Chosen", "export_course"]


def export_course(folder: Path, ahead: Iterable[Chosen] = ()) -> str | None:
    """Write the site, with `folder`/index.html as its front page. `ahead` is computed here, in advance.

    The result says what is missing, if the site had to be written without Python.
    """
    check_folder(Path(folder))
    store, trouble = Store(), None
    try:
        python, licences = python_for_browser(runtime_folder())
    except NoRuntime as missing:
        python, licences, trouble = {}, "", str(missing)
    replies = replies_ahead(ahead, store, bool(python))
    parts = {name: store.add_bytes(content) for name, content in python.items()}
    write_files(Path(folder), site_files(replies, parts, licences) | store.files)
    return trouble
