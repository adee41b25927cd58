"""Our own addresses beside Streamlit's: the visit, and the scripts."""

from functools import partial
from hashlib import sha256
from pathlib import Path

import streamlit as st
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from lcnn_viz.core import limits
from lcnn_viz.player.html import plotly_file, script
from lcnn_viz.player.tables import compressed
from lcnn_viz.visit.view import page_markup, reply_to

WEB = Path(__file__).with_name("web")
FILES = {
    "plotly.js": plotly_file().read_bytes(),
    "mount.js": script("mount.js", WEB).encode(),
    "markup.html": page_markup().encode(),
}
# A path holds its file's digest, so browsers may keep it for good.
PATHS = {name: f"files/{sha256(content).hexdigest()[:12]}/{name}" for name, content in FILES.items()}
ADDRESSES = {"visit": "visit", **{Path(name).stem: path for name, path in PATHS.items()}}
MESSAGE_TYPE = "application/x-lcnn-visit"  # No form has it, so another site's page cannot send one.
# Few requests are worked on at once, which bounds the memory. Uploads and GIFs wait in a lane of their own.
LIGHT_LANE, HEAVY_LANE, HEAVY_BYTES = CapacityLimiter(4), CapacityLimiter(1), 300_000


def routes() -> list[BaseRoute]:
    base = "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/")), ""])
    files = (Route(base + path, partial(_file, name)) for name, path in PATHS.items())
    return [Route(base + ADDRESSES["visit"], _visit, methods=["POST"]), *files]


async def _visit(request: Request) -> Response:
    if request.headers.get("content-type") != MESSAGE_TYPE:
        return Response(status_code=415)
    if int(request.headers.get("content-length", limits.MESSAGE_BYTES + 1)) > limits.MESSAGE_BYTES:
        return Response(status_code=413)
    message = await request.body()
    lane = HEAVY_LANE if len(message) > HEAVY_BYTES else LIGHT_LANE
    reply = await to_thread.run_sync(_compressed_reply, message, limiter=lane)
    return Response(reply, headers={"Content-Encoding": "deflate"})


def _compressed_reply(message: bytes) -> bytes:
    return compressed(reply := reply_to(message), head=reply.index(b"\n"))


def _file(name: str, _: Request) -> Response:
    kind = "text/javascript" if name.endswith(".js") else "text/html"
    return Response(FILES[name], 200, {"Cache-Control": "public, max-age=31536000, immutable"}, kind)
