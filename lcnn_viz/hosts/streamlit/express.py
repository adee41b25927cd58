"""The express line: a WebSocket that takes a scene to the player ahead of the rest of the page.

Streamlit's front end needs some 50 ms to pass a rerun on to a component. The line is only a short cut:
whatever the browser does not confirm in time goes the ordinary way too.
"""

import asyncio
import json
import secrets
import threading
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakValueDictionary

from starlette.websockets import WebSocket

PATH = "express"
PATIENCE = 0.2  # Seconds. While the page waits for a receipt, the player has the browser to itself.
SLOWEST = 200_000  # Bytes a second. Large scenes get more time, lest slow Wi-Fi carry them twice.

_lines: WeakValueDictionary[str, "Line"] = WeakValueDictionary()


class Connection:
    """A browser's end of a line. At most one message is on its way, so a slow reader costs no memory."""

    def __init__(self, send: Callable[[str], object]) -> None:
        self.send = send
        self.scene = ""  # What the browser is known to hold.
        self.idle = threading.Event()
        self.idle.set()

    def deliver(self, update: Mapping[str, Any], scene: str) -> bool:
        if not self.idle.is_set():
            return False
        self.idle.clear()
        self.send(message := f"{json.dumps(update)}\n{'' if scene == self.scene else scene}")
        return self.idle.wait(PATIENCE + len(message) / SLOWEST)


class Line:
    """One visitor's updates. They are numbered, since the two ways may overtake each other."""

    def __init__(self) -> None:
        self.token = secrets.token_hex()  # Only this visitor's page is told it.
        self.connection: Connection | None = None
        self.update: dict[str, Any] = {"line": self.token, "number": 0, "options": None}
        self.scene = ""
        _lines[self.token] = self

    def post(self, scene: str, options: Mapping[str, Any], express: bool = True) -> dict[str, Any]:
        """Send what is new. The result is for the component, and has the scene unless the browser has."""
        connection = self.connection
        if (scene, options) != (self.scene, self.update["options"]):
            self.scene = scene
            self.update = {**self.update, "number": self.update["number"] + 1, "options": options}
            if connection:
                connection.scene = scene if express and connection.deliver(self.update, scene) else ""
        return {**self.update, "scene": "" if connection and connection.scene else scene}


async def serve_line(socket: WebSocket) -> None:
    """The token comes as the subprotocol, which keeps it out of proxies' logs."""
    if not (line := _lines.get(socket.headers.get("sec-websocket-protocol", ""))):
        return await socket.close()
    await socket.accept(line.token)
    loop = asyncio.get_running_loop()
    line.connection = connection = Connection(
        lambda text: asyncio.run_coroutine_threadsafe(socket.send_text(text), loop)
    )
    try:
        async for _receipt in socket.iter_text():
            connection.idle.set()
    finally:
        if line.connection is connection:
            line.connection = None
