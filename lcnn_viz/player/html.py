"""The player's files, and a Scene as HTML that needs no server and no network."""

import json
import re
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from lcnn_viz.core.limits import IN_BROWSER
from lcnn_viz.player.content import SceneContent
from lcnn_viz.player.wire_format import to_json

WEB = Path(__file__).parent / "web"
IMPORT = re.compile(r'^import \{[^}]*\} from "(\..+)";\n', re.MULTILINE)
# A line that is all comment, or a line's indent. A saved notebook has the script once for each picture.
UNNEEDED = re.compile(r"^ *(//.*|/\*\*([^*]|\*(?!/))*\*/)\n|^ +", re.MULTILINE)
EXPORT = re.compile(r"^export (const|class|(?:async )?function) (\w+)", re.MULTILINE)


def plotly_file() -> Path:
    return Path(str(files("plotly") / "package_data" / "plotly.min.js"))


@cache
def web_file(name: str, folder: Path = WEB) -> str:
    return (folder / name).read_text(encoding="utf-8")


@cache
def script(entry: str, folder: Path = WEB) -> str:
    """A module and all that it imports as one script, because browsers block imports on file://."""
    ordered: dict[Path, str] = {}

    def visit(file: Path) -> None:
        source = web_file(file.name, file.parent)
        for imported in IMPORT.findall(source):
            visit((file.parent / imported).resolve())
        ordered[file] = UNNEEDED.sub("", IMPORT.sub("", source))

    visit((folder / entry).resolve())
    *imported, main = ordered.values()
    return "\n".join([*map(_scoped, imported), main if "\nexport default " in main else _scoped(main)])


def _scoped(module: str) -> str:
    """Other modules see only what it exports."""
    names = ", ".join(name for _, name in EXPORT.findall(module))
    body = EXPORT.sub(r"\1 \2", module)
    return f"const {{ {names} }} = (() => {{\n{body}\nreturn {{ {names} }};\n}})();"


def pin_option(found: tuple[str, int] | None) -> dict[str, Any] | None:
    return {"kind": found[0], "index": found[1]} if found else None


def player_style() -> str:
    return web_file("theme.css") + web_file("player.css")


def player_html(scene: SceneContent) -> str:
    """The player's markup and its scene. The page adds player_style() and script("standalone.js"), and names
    plotly.js in a <link id="plotly">."""
    pin = pin_option(scene.find(scene.pin))
    options = json.dumps({"pin": pin, "predict": scene.predict, "panel": scene.enlarged})
    data = f'{{"scene":{to_json(scene)},"options":{options}}}'.replace("<", r"\u003c")
    return web_file("player.html") + Template(web_file("data.html")).substitute(data=data)


def page_html(scene: SceneContent, light: bool = IN_BROWSER) -> str:
    """One file that hovers, steps and plays. For a graph it carries plotly.js, unless it is light."""
    has_traces = any(panel["traces"] for panel in json.loads(to_json(scene))["panels"])
    drawer = WEB / "lines.js" if light else plotly_file()
    return Template(web_file("page.html")).substitute(
        title=escape(scene.title),
        style=player_style(),
        player=player_html(scene),
        plotly=drawer.read_text(encoding="utf-8") if has_traces else "",
        script=script("standalone.js"),
    )
