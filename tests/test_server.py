"""What the server sets up around Streamlit. Nothing here opens a socket."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.requests import Request
from streamlit import config, net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins
from uvicorn.protocols.http import h11_impl

from lcnn_viz.core import limits
from lcnn_viz.hosts.streamlit import routes, server
from lcnn_viz.paths import HOME
from lcnn_viz.work.cache import Cache


@pytest.fixture
def while_serving(monkeypatch):
    """Runs a coroutine within the server's lifespan, and then puts back what that changed."""
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)
    monkeypatch.setattr(server, "WHEN_READY", [])
    monkeypatch.setattr(h11_impl, "DEFAULT_MAX_INCOMPLETE_EVENT_SIZE", 0)
    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("An address was looked up."))

    async def serve(check):
        async with server.lifespan(None):
            await asyncio.wait_for(check(), 60)

    with ThreadPoolExecutor() as thread:  # Playwright may have an event loop running in this one.
        yield lambda check: thread.submit(asyncio.run, serve(check)).result()


def test_a_foreign_origin_is_refused_without_looking_up_this_computers_addresses(while_serving):
    async def check():
        assert not is_url_from_allowed_origins("http://elsewhere.invalid")

    with pytest.raises(pytest.fail.Exception, match="looked up"):  # So these are the names that it calls.
        is_url_from_allowed_origins("http://elsewhere.invalid")
    while_serving(check)


def test_idle_entries_are_released_with_no_request(while_serving, monkeypatch):
    monkeypatch.setattr(server, "CACHE", cache := Cache(10_000))
    monkeypatch.setattr(server, "RELEASE_SECONDS", 0.01)
    monkeypatch.setattr(limits, "CACHE_SECONDS", 0.05)

    async def check():
        assert cache.put("file", b"A student's own") > 0
        while cache.size:
            await asyncio.sleep(0.01)

    while_serving(check)


def test_nginx_admits_the_largest_message():
    megabytes = (
        (HOME / "deploy/nginx.conf").read_text().partition("client_max_body_size")[2].partition("m;")[0]
    )
    assert int(megabytes) * 2**20 >= limits.MESSAGE_BYTES


@pytest.mark.parametrize(
    ("address", "allowed", "answered", "refused"),
    [
        (
            "127.0.0.1",
            [],
            ["localhost:8501", "127.0.0.1", "[::1]:80", "a.localhost"],
            ["evil.invalid:8501", ""],
        ),
        ("::1", [], ["LOCALHOST."], ["127.0.0.1.evil.invalid", "localhost.evil.invalid", "192.0.2.10"]),
        ("0.0.0.0", [], ["laptop.invalid:8501", "192.0.2.10"], []),
        ("0.0.0.0", ["*.school.invalid"], ["cnn.school.invalid"], ["evil.invalid", "localhost"]),
        ("127.0.0.1", ["school.invalid"], ["school.invalid:8080"], ["evil.invalid"]),
    ],
)
def test_the_visit_answers_only_to_its_own_names(monkeypatch, address, allowed, answered, refused):
    options = {
        "server.address": address,
        "server.allowedHosts": allowed,
        "browser.serverAddress": "localhost",
    }
    for module in config, routes.st:
        monkeypatch.setattr(module, "get_option", options.get)

    def status(host):
        request = Request({"type": "http", "headers": [(b"host", host.encode())]})
        with pytest.raises(StopIteration) as end:  # It is answered before its body is awaited.
            routes._visit(request).send(None)
        return end.value.value.status_code

    assert [*map(status, answered + refused)] == [415] * len(answered) + [421] * len(refused)
