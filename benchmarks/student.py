"""A student with no browser, who speaks to a real server as a tab does."""

import json
import secrets
import time
import zlib
from collections.abc import Iterator
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from lcnn_viz.visit.view import control_called

PATIENCE = 300  # Seconds.
SLOW_LINK = 125_000, 0.15  # Bytes a second, and the round trip in seconds.
LARGE_MESSAGE = 500_000  # As in connection.js.
HEADERS = {"Content-Type": "application/x-lcnn-visit"}


class Student:
    """A slow one sleeps for as long as each message would take on a link of 1 Mbit/s."""

    def __init__(self, url: str, slow: bool = False, to_the_end: bool = False) -> None:
        """`to_the_end` waits for a job's result, and not only for its first picture."""
        self.url, self.slow, self.to_the_end = url, slow, to_the_end
        self.visitor, self.files_sent = secrets.token_hex(), 0
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)
        self.view: dict[str, Any] = {"tab": {}, "browser": {}, "textName": ""}
        self.files: dict[str, bytes] = {}
        self.digest, self.download = "", b""
        self.tables: list[str] = []
        self.errors: list[str] = []
        self.times: list[float] = []
        self.labels: set[str] = set()  # Of the jobs that it has waited for.

    def open(self, link: str) -> float:
        return self.send({"type": "open", "link": link})

    def set(self, name: str, value: object = None) -> float:
        """By a control's name or words. The visit would drop an event for one that it lacks, in no time."""
        if not (control := control_called(name, self.view)):
            raise LookupError(f"The page has no control {name!r}.")
        return self.send({"type": "control", "name": control["name"], "value": value})

    def upload(self, name: str, content: bytes, file_name: str = "my file") -> float:
        self.files[file := secrets.token_hex()] = content
        return self.set(name, {"files": [[file, file_name, len(content)]]})

    def send(self, *events: dict[str, Any]) -> float:
        """The milliseconds until the events have been acted on, and their picture is there."""
        start, waiting, file = time.perf_counter(), list(events), None
        while time.perf_counter() - start < PATIENCE:
            view, rest = self._exchange(waiting, file)
            if file := view.get("needs"):
                continue
            self._take(view, rest)
            waiting = waiting[view["handled"] :]
            if not waiting and (not view["progress"] or (view["digest"] and not self.to_the_end)):
                self.times.append(1000 * (time.perf_counter() - start))
                return self.times[-1]
            time.sleep(view["wait"])
            if view["queued"]:
                self.wait_for_turn()
        raise TimeoutError(f"No picture came for {events}.")

    def _exchange(self, events: list[dict[str, Any]], file: str | None) -> tuple[dict[str, Any], bytes]:
        content = self.files[file] if file else b""
        request = {name: self.view[name] for name in ("tab", "browser", "textName")}
        request |= {"address": f"{self.url}/", "digest": self.digest, "tables": self.tables, "events": events}
        request |= {"visitor": self.visitor, "files": [[file, len(content)]] if file else []}
        head = json.dumps(request).encode() + b"\n"
        if len(head) + len(content) > LARGE_MESSAGE:
            self.wait_for_turn(len(head) + len(content))
        self.files_sent += bool(file)
        return self._reply_to(head + content)

    def wait_for_turn(self, offer: int = 0) -> None:
        message = json.dumps({"visitor": self.visitor, "offer": offer}).encode()
        deadline = time.monotonic() + PATIENCE
        while (reply := self._reply_to(message)[0])["place"] and time.monotonic() < deadline:
            self.labels.add(reply["place"])
            time.sleep(reply["wait"])

    def _reply_to(self, message: bytes) -> tuple[dict[str, Any], bytes]:
        try:
            reply = self._post(message)
        except ConnectionError:  # The server closes idle connections, and browsers reopen them.
            self.connection.close()
            reply = self._post(message)
        if self.slow:
            time.sleep((len(message) + len(reply)) / SLOW_LINK[0] + SLOW_LINK[1])
        head, _, rest = zlib.decompress(reply).partition(b"\n")
        return json.loads(head), rest

    def _post(self, message: bytes) -> bytes:
        self.connection.request("POST", "/visit", message, HEADERS)
        return self.connection.getresponse().read()

    def _take(self, view: dict[str, Any], rest: bytes) -> None:
        self.view = view
        if view["scene"]:
            held = {*self.tables, *(name for name, _, _ in view["tables"])}
            self.tables = [
                node[2] for node in view["scene"]["nodes"] if node[0] == "table" and node[2] in held
            ]
            self.digest = view["digest"]
        if view["download"]:
            self.download = rest[sum(size for _, _, size in view["tables"]) :]
        if view["progress"]:
            self.labels.add(view["progress"][1])
        self.errors += [each["value"] for each in self.controls() if each.get("tone") == "error"]

    def controls(self, within: list[dict[str, Any]] | None = None) -> Iterator[dict[str, Any]]:
        everything = [each for part in self.view["parts"].values() for each in part]
        for control in everything if within is None else within:
            yield control
            yield from self.controls(control.get("children", []))

    def value_of(self, name: str) -> Any:
        return (control_called(name, self.view) or {}).get("value")
