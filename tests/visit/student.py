"""A student with no browser: it sends a host's requests, and keeps what a browser would keep."""

import json
import secrets
from copy import copy, deepcopy

from lcnn_viz.settings.files import hold
from lcnn_viz.visit.memory import Memory
from lcnn_viz.visit.refusals import FAULT
from lcnn_viz.visit.view import control_called, reply_to
from lcnn_viz.visit.visit import Visit

ADDRESS = "http://192.0.2.10:8501/"


class Student:
    def __init__(self, link, same_browser_as=None):
        other = same_browser_as
        self.tab, self.browser, self.files = {}, other.browser if other else {}, other.files if other else {}
        self.digest, self.scene, self.downloads = "", None, []
        self.open(link)

    def __deepcopy__(self, _):
        """A twin, whose further steps leave this student as they are."""
        twin = copy(self)
        twin.tab, twin.browser = deepcopy((self.tab, self.browser))
        twin.downloads = []
        return twin

    def send(self, *events):
        """Returns once every event is handled and every job is done."""
        events, file = list(events), None
        while True:
            request = {"tab": self.tab, "browser": self.browser, "address": ADDRESS, "digest": self.digest}
            request |= {"events": events, "files": [[file, len(self.files[file])]] if file else []}
            reply = reply_to(json.dumps(request).encode() + b"\n" + self.files.get(file, b""))
            head, _, content = reply.partition(b"\n")
            if file := (view := json.loads(head)).get("needs"):
                if file not in self.files:
                    file = self.lose(file)
                continue
            self.view, self.tab, self.browser, events = (
                view,
                view["tab"],
                view["browser"],
                events[view["handled"] :],
            )
            if view["scene"]:
                self.scene, self.digest = view["scene"], view["digest"]
            if view["download"]:
                self.downloads.append((view["download"], content))
            assert FAULT not in self.messages, FAULT
            if not events and not view["progress"]:
                return self

    def lose(self, file):
        """Stop naming a file that is gone."""
        origins = self.browser["origins"]
        self.browser = {**self.browser, "origins": {k: v for k, v in origins.items() if v["file"] != file}}
        assert self.browser["origins"] != origins

    def open(self, link):
        return self.send({"type": "open", "link": link})

    def go(self, page):
        """Through the menu."""
        return self.send({"type": "go", "page": page})

    def back_to(self, link):
        """By the browser's Back or Forward."""
        return self.send({"type": "open", "link": link, "back": True})

    def reload(self):
        return self.open(self.link)

    def set(self, name, value):
        assert not self[name].get("disabled"), name
        return self.send(self.event(name, value))

    def event(self, name, value=None):
        """As the browser makes it, on the control that is now on screen."""
        control = self[name]
        return {
            "type": "control",
            "name": control["name"],
            "value": value if isinstance(value, bool | dict | None) else str(value),
            "on": self.view["on"] | {"subject": control.get("subject", "")},
        }

    def press(self, *names):
        for name in names:
            self.set(name, None)
        return self

    def unfold(self, section):
        return self.set(section, True)

    def upload(self, control, *contents, name="my file"):
        files = {secrets.token_hex(): content for content in contents}
        self.files.update(files)
        return self.set(control, {"files": [[file, name, len(content)] for file, content in files.items()]})

    def load(self, content, slot=None, name="my file"):
        """Through Your own data."""
        self.unfold("Your own data")
        if slot:
            self.set("Use it as", slot)
        return self.upload("Choose a picture, a table or an array", content, name=name)

    def open_file(self, content):
        return self.go("").upload("Open a lesson file that a teacher has sent you", content)

    def act(self, name, **more):
        """A button of the player."""
        return self.send({"type": "action", "name": name, **more})

    def edit(self, owner, index, text):
        return self.send({"type": "edit", "name": owner, "index": index, "text": str(text)})

    def controls(self, within=None):
        for control in (
            [each for part in self.view["parts"].values() for each in part] if within is None else within
        ):
            yield control
            yield from self.controls(control.get("children", []))

    def __getitem__(self, name):
        found = control_called(name, self.view)
        assert found, f"There is no control {name!r}."
        return found

    @property
    def link(self):
        """What the address bar holds."""
        return f"{self.view['page']}?{self.view['query']}"

    @property
    def memory(self):
        for file, content in self.files.items():
            hold(file, content)
        return Memory.restore(self.tab, self.browser)

    @property
    def lesson(self):
        return Visit(self.memory).lesson

    @property
    def text(self):
        return " ".join(each["value"] for each in self.controls() if each["kind"] in ("note", "markdown"))

    @property
    def messages(self):
        return [each["value"] for each in self.controls() if each.get("tone") == "error"]
