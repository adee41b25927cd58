"""Streamlit's scripts and ours, compressed for a classroom's network."""

import gzip
from functools import lru_cache

from anyio import to_thread
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class CompressedScripts:
    """Each is compressed once, and remembered."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_script = scope.get("method") == "GET" and scope["path"].endswith((".js", ".css", ".html"))
        if not is_script or "gzip" not in Headers(scope=scope).get("accept-encoding", ""):
            await self.app(scope, receive, send)
            return
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, keep)
        headers = MutableHeaders(scope=messages[0])
        if messages[0]["status"] == 200 and "content-encoding" not in headers:
            body = await to_thread.run_sync(_compressed, b"".join(each["body"] for each in messages[1:]))
            headers.update(
                {"content-encoding": "gzip", "content-length": str(len(body)), "vary": "Accept-Encoding"}
            )
            messages[1:] = [{"type": "http.response.body", "body": body}]
        for message in messages:
            await send(message)


@lru_cache(maxsize=512)
def _compressed(script: bytes) -> bytes:
    return gzip.compress(script, 6)
