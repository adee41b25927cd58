"""A real server and a real browser, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, Playwright

COMMAND = (str(Path(sys.executable).with_name("lcnn-viz")), "--no-browser", "--port={port}")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Running(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running_app(
    command: Sequence[str] = COMMAND, log: Path = Path(os.devnull), port: int = 0, folder: Path | None = None
) -> Iterator[Running]:
    """Run a server on loopback until the block ends. "{port}" in the command becomes its port."""
    port = port or free_port()
    with log.open("ab") as output:
        process = subprocess.Popen(
            [part.format(port=port) for part in command], stdout=output, stderr=output, cwd=folder
        )
    try:
        _wait_until_up(port, process, log)
        yield Running(f"http://127.0.0.1:{port}", process)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()
        process.wait()


def static_host(folder: Path) -> AbstractContextManager[Running]:
    """The plainest there is. It compresses nothing."""
    return running_app([sys.executable, "-m", "http.server", "{port}", "--bind=127.0.0.1"], folder=folder)


def _wait_until_up(port: int, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + 90
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
            connection.sendall(b"GET /_stcore/health HTTP/1.0\r\n\r\n")
            if connection.recv(4) == b"HTTP":
                return
        time.sleep(0.1)
    raise RuntimeError(f"The server did not start.\n{log.read_text()}")


def launch_chromium(playwright: Playwright) -> Browser:
    """The Chromium on PATH, or else the one that `make test` had Playwright fetch."""
    installed = shutil.which("chromium") or shutil.which("chromium-browser")
    return playwright.chromium.launch(executable_path=installed, args=QUIET)
