"""A Scene: its content, which content.py describes, and saving it."""

from pathlib import Path

from lcnn_viz.player.content import Row as Row
from lcnn_viz.player.content import SceneContent
from lcnn_viz.player.content import Swatch as Swatch
from lcnn_viz.player.html import page_html

FLOW = " "  # A sign that leaves room for `Marks.flow`. Such gaps take the row's spare width.


class Scene(SceneContent):
    def save(self, path: str | Path) -> None:
        """Write one HTML file that hovers, steps and plays with no server and no network."""
        Path(path).write_text(page_html(self), encoding="utf-8")
