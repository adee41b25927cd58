"""Our own addresses: the express line, and the scripts, which load while Streamlit is starting."""

import gzip
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from string import Template

import streamlit as st
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from lcnn_viz.hosts.streamlit import express
from lcnn_viz.lessons.contents import TITLES
from lcnn_viz.player.html import PLOTLY_JS, script, web_file

SCRIPTS = {"plotly": PLOTLY_JS.read_bytes(), "player": script("streamlit.js").encode()}
# A path holds its script's digest, so browsers may keep it for good.
SCRIPT_PATHS = {name: f"scripts/{sha256(code).hexdigest()[:12]}/{name}.js" for name, code in SCRIPTS.items()}


def routes() -> list[BaseRoute]:
    base = "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/")), ""])
    index = (files("streamlit") / "static" / "index.html").read_text(encoding="utf-8")
    head = Template(web_file("head.html")).substitute(SCRIPT_PATHS)
    page = index.replace("</head>", f"{head}</head>").replace(">Streamlit<", ">lcnn-viz<")
    return [
        *(Route(base + slug, partial(_page, page)) for slug in TITLES),
        *(Route(base + path, partial(_script, name)) for name, path in SCRIPT_PATHS.items()),
        WebSocketRoute(base + express.PATH, express.serve_line),
    ]


async def _page(html: str, _: Request) -> Response:
    return HTMLResponse(html, headers={"Cache-Control": "no-cache"})


def _script(name: str, _: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Encoding": "gzip"}
    return Response(_compressed(name), headers=headers, media_type="text/javascript")


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(SCRIPTS[name], compresslevel=4)
