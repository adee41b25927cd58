"""Our own addresses beside Streamlit's: the visit, and the scripts."""

import re
from functools import partial
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path

import streamlit as st
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit.message import Message
from lcnn_viz.player.html import plotly_file, script
from lcnn_viz.player.tables import compressed
from lcnn_viz.visit.view import page_markup, reply_to_stream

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
# Light requests wait in threads, where work/priority.py picks the next. Uploads and GIFs go one by one.
LIGHT_LANE, HEAVY_LANE, HEAVY_BYTES = CapacityLimiter(256), CapacityLimiter(1), 300_000


def routes() -> list[BaseRoute]:
    base = "/".join(["", *filter(None, st.get_option("server.baseUrlPath").split("/")), ""])
    files = (Route(base + path, partial(_file, name)) for name, path in PATHS.items())
    return [Route(base + ADDRESSES["visit"], _visit, methods=["POST"]), *files]


async def _visit(request: Request) -> Response:
    if not answers_to(request.headers.get("host", "")):
        return Response(status_code=421)
    if request.headers.get("content-type") != MESSAGE_TYPE:
        return Response(status_code=415)
    if int(request.headers.get("content-length", limits.MESSAGE_BYTES + 1)) > limits.MESSAGE_BYTES:
        return Response(status_code=413)
    message = Message([piece async for piece in request.stream()])
    lane = HEAVY_LANE if message.size > HEAVY_BYTES else LIGHT_LANE
    reply = await to_thread.run_sync(_compressed_reply, message, limiter=lane)
    return Response(reply, headers={"Content-Encoding": "deflate"})


def answers_to(host: str) -> bool:
    """Another site can point its own name at this computer, and its page would then count as ours."""
    if st.get_option("server.allowedHosts"):
        return is_host_allowed(host)
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    is_private = _is_this_computer(st.get_option("server.address") or "")
    return not is_private or _is_this_computer(name) or name == st.get_option("browser.serverAddress").lower()


def _is_this_computer(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name.rstrip(".").rpartition(".")[2] == "localhost"


def _compressed_reply(message: Message) -> bytes:
    return compressed(reply := reply_to_stream(message), head=reply.index(b"\n"))


def _file(name: str, _: Request) -> Response:
    kind = "text/javascript" if name.endswith(".js") else "text/html"
    return Response(FILES[name], 200, {"Cache-Control": "public, max-age=31536000, immutable"}, kind)
