"""Starting the server: for this computer alone, or for a class."""

import asyncio
import ctypes
import gc
import platform
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from ipaddress import ip_address

import segno
import streamlit as st
from streamlit import net_util
from streamlit.web import cli
from threadpoolctl import threadpool_limits
from uvicorn.protocols.http import h11_impl

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.paths import HOME
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.queue import QUEUE

FIRST_PORT = 8501
RELEASE_SECONDS = 2  # How often the cache is looked through.
OPEN_FILES = 10_000  # Each student holds a few sockets, and macOS starts programs with room for 256.
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
WHEN_READY: list[Callable[[], None]] = []  # By then Streamlit has read its settings, and listens.


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """What config.toml cannot set."""
    # Faced with a foreign origin, Streamlit would ask an outside service for this computer's addresses.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    vars(h11_impl).update(DEFAULT_MAX_INCOMPLETE_EVENT_SIZE=limits.REQUEST_BYTES)  # For long links.
    _allow_open_files()
    while WHEN_READY:
        WHEN_READY.pop()()
    gc.freeze()  # Collections need not look at the libraries again,
    gc.set_threshold(30_000)  # nor at a scene's expressions, which are gone by the end of its request.
    releasing = asyncio.create_task(_release_idle_entries())
    with threadpool_limits(1):  # A class shares the cores, and threads slow thin products down.
        yield
    releasing.cancel()


async def _release_idle_entries() -> None:
    while True:
        await asyncio.sleep(RELEASE_SECONDS)
        QUEUE.forget_those_who_left()
        CACHE.release(limits.CACHE_SECONDS)
        if GLIBC:  # It keeps the memory that Python has freed, unless it is asked.
            await asyncio.to_thread(GLIBC.malloc_trim, 0)


def _allow_open_files() -> None:
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, most)), most))


def serve(host: str, port: int | None, open_browser: bool, link: str = "") -> None:
    address, port = _free_address(host, port)
    shown = socket.gethostname() if ip_address(address).is_unspecified else host
    WHEN_READY.append(lambda: _announce(shown, address, port, open_browser, link))
    options = {
        "server.address": address,
        "server.port": port,
        "browser.serverAddress": shown,
        "logger.hideWelcomeMessage": True,
    }
    cli.main(["run", str(HOME / "app.py"), *(f"--{name}={value}" for name, value in options.items())])


def _announce(shown: str, address: str, port: int, open_browser: bool, link: str = "") -> None:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    path = f"/{st.get_option('server.baseUrlPath').strip('/')}/".replace("//", "/")
    url = f"{scheme}://{f'[{shown}]' if ':' in shown else shown}:{port}{path}{link}"
    print(f"lcnn-viz is at {url}  (Ctrl+C stops it)")
    if not ip_address(address).is_loopback:
        print("Class mode: anyone who can reach this computer's address can open it. There is no password.")
        if ip_address(address).is_unspecified:
            print("It listens on every network. If students cannot find that name, give --host its address.")
        segno.make(url, micro=False).terminal(compact=True)
    if open_browser:  # A browser in the terminal would not return.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _free_address(host: str, port: int | None) -> tuple[str, int]:
    problem = ""
    for candidate in range(FIRST_PORT, FIRST_PORT + 100) if port is None else [port]:
        try:
            with socket.create_server(
                (host, candidate), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ) as probe:
                address, free = probe.getsockname()[:2]
                return address, free
        except (OSError, OverflowError) as error:
            problem = str(error).partition(" (")[0]
    raise InputError(
        f"Cannot listen on {host}, port {port or FIRST_PORT}: {problem}. Try another --host or --port."
    )
