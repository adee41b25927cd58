"""The whole course as static pages, built from the app's own lessons and questions."""

from pathlib import Path

from lcnn_viz.hosts.site.folder import write_files
from lcnn_viz.hosts.site.pages import course_files


def export_course(folder: Path) -> None:
    """Write the course, with `folder`/index.html as its front page."""
    write_files(Path(folder), course_files())
