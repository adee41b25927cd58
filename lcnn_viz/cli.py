"""The lcnn-viz command."""

import argparse
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import cast

from lcnn_viz.core.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="lcnn-viz", description="See a convolution as one sparse layer of neurons."
    )
    _add_server_options(parser)
    commands = parser.add_subparsers(dest="command")
    export = commands.add_parser("export", help="write the course as a site that needs no server")
    export.add_argument("folder", type=Path, metavar="DIR")
    export.add_argument(
        "--ahead",
        action="append",
        default=[],
        metavar="LINK",
        help="compute this link now, if it is too heavy for a browser (may be repeated)",
    )
    export.add_argument(
        "--require-python", action="store_true", help="fail if the site is left without Python"
    )
    commands.add_parser("fetch", help="download a model's weights from the Hugging Face hub").add_argument(
        "name", metavar="MODEL", help="resnet18"
    )
    opening = commands.add_parser("open", help="start the app on a model", argument_default=argparse.SUPPRESS)
    opening.add_argument("model", metavar="MODEL.onnx", help="or lenet, or resnet18")
    opening.add_argument(
        "--shape", default="", help="of one input, as in 3,224,224, if the file leaves it open"
    )
    opening.add_argument(
        "--data",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="a labelled data set to run it on: a folder of class folders, a .zip, an .npz, …",
    )
    _add_server_options(opening)
    parser.set_defaults(host="127.0.0.1")
    for each in (parser, *(command for name, command in commands.choices.items() if name != "fetch")):
        each.add_argument(
            "--lessons",
            type=Path,
            default=argparse.SUPPRESS,  # So that it may stand before or after the command.
            metavar="FOLDER",
            help="add your own guided lessons, one Markdown file each",
        )
    arguments = parser.parse_args()
    # Into a pipe, Windows writes cp1252, which has no blocks for the QR code.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    try:
        if "lessons" in arguments:
            from lcnn_viz.lessons.catalogue import add_guides

            add_guides(arguments.lessons)
        if arguments.command == "export":
            _export(arguments.folder, arguments.ahead, arguments.require_python)
        elif arguments.command == "fetch":
            from lcnn_viz.nn.pretrained import fetch

            fetch(arguments.name)
            print(f"{arguments.name} is ready")
        else:
            from lcnn_viz.hosts.streamlit.server import serve

            link = (
                _link_to(arguments.model, arguments.shape, arguments.data)
                if arguments.command == "open"
                else ""
            )
            serve(arguments.host, arguments.port, not arguments.no_browser, link)
    except (InputError, OSError) as error:
        sys.exit(f"lcnn-viz: {error}")


def _add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.add_argument("--host", help="a network address lets a class in (default: this computer only)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")


def _link_to(model: str, shape: str, data: list[Path]) -> str:
    """A model or a data set that cannot be opened is refused before the server starts."""
    from lcnn_viz.lessons.explore.models import link_to_model
    from lcnn_viz.nn import open_model
    from lcnn_viz.settings.fields import read_axes

    return link_to_model(open_model(model, read_axes(shape) if shape else None), data)


def _export(folder: Path, ahead: list[str], requires_python: bool) -> None:
    from lcnn_viz.hosts.site import Chosen, export_course

    print("Computing the examples, and packing Python for the browser…")
    if trouble := export_course(folder, map(Chosen, ahead)):
        print(f"lcnn-viz: The site has no Python, so only its examples work.\n{trouble}", file=sys.stderr)
        if requires_python:
            sys.exit(1)
    print(f"Open {folder / 'index.html'}")
