"""Holding back the server's messages, as a slow network does."""

import re

from playwright.sync_api import expect


class Gate:
    """Stands in a WebSocket, and can hold back what the server sends."""

    def __init__(self, page, path):
        self.shut, self.held, self.passed, self.sockets = False, [], [], []
        page.route_web_socket(re.compile(f"/{path}$"), self._connect)

    def _connect(self, socket):
        self.sockets.append(socket)
        socket.connect_to_server().on_message(self._receive)

    def _receive(self, message):
        (self.held if self.shut else self.passed).append(message)
        if not self.shut:
            self.sockets[-1].send(message)

    def open(self):
        self.shut = False
        while self.held:
            self._receive(self.held.pop(0))


def settled(lesson, link=""):
    lesson.page.wait_for_url(lambda url: link in url)
    expect(lesson.page.locator("[data-test-script-state=notRunning]")).to_be_visible()
    lesson.page.wait_for_timeout(300)
