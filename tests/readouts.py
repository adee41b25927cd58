"""What the player reads out and lights, worked out from a scene's JSON with no browser."""

import json
from base64 import b64decode
from functools import reduce

import numpy as np

from lcnn_viz.core.words import number_text
from lcnn_viz.player.wire_format import to_json


def written(value):
    return value if isinstance(value, str) else "" if value != value else number_text(float(value))


def truth(test):
    return np.array([bool(each) and each == each for each in test.tolist()], bool)


def gather(table, places):
    known = (places >= 0) & (places < len(table))
    found = np.full(len(places), np.nan, table.dtype)
    found[known] = table[places[known].astype(int)]
    return found


def stretched(*vectors):
    length = max(map(len, vectors)) if all(map(len, vectors)) else 0
    return [each.repeat(length) if len(each) == 1 else each[:length] for each in vectors]


def pairwise(combine):
    return lambda a, b: combine(*stretched(a, b)).astype(float)


def where(test, then, otherwise):
    test, then, otherwise = stretched(test, then, otherwise)
    return np.where(truth(test), then, otherwise)


def keep(values, test):
    values, test = stretched(values, test)
    return values[truth(test)]


def text(*pieces):
    return np.array(["".join(map(written, each)) for each in zip(*stretched(*pieces), strict=True)], object)


OPERATIONS = {
    "add": pairwise(np.add),
    "subtract": pairwise(np.subtract),
    "multiply": pairwise(np.multiply),
    "quotient": pairwise(lambda a, b: np.floor(a / b)),
    "remainder": pairwise(np.mod),
    "less": pairwise(np.less),
    "atMost": pairwise(np.less_equal),
    "equal": pairwise(np.equal),
    "gather": gather,
    "where": where,
    "keep": keep,
    "eachPlus": lambda a, b: np.add.outer(a, b).ravel(),
    "unique": np.unique,
    "head": lambda values, count: values[: int(count[0])],
    "span": lambda count: np.arange(reduce(max, count[count > 0][:1], 0.0)),
    "size": lambda values: np.array([len(values)], float),
    "concat": lambda *vectors: np.concatenate(vectors),
    "text": text,
    "join": lambda values, separator: np.array([separator[0].join(map(written, values))], object),
}


class Reader:
    """It selects things as the player does: by their kind, and their turn from 0.

    If `whole`, it writes out the lists that the player cuts short.
    """

    def __init__(self, scene, whole=False):
        self.scene, self.whole = json.loads(to_json(scene)), whole
        self.kinds = {kind["name"]: kind for kind in self.scene["kinds"]}
        self.tables, self.known, self.selected = {}, {}, {}

    def count(self, kind):
        return self.kinds[kind]["count"] if kind in self.kinds else 0

    def lines(self, kind, index):
        part = self._select(kind, index)
        due = (line for line in part["lines"] if truth(self.value(line["when"]))[:1].any())
        return ["".join(map(self._phrase, line["phrases"])) for line in due]

    def marked(self, kind, index, title, look="fill"):
        """The cells of the panels with this title that the selection marks. With no kind, that are always."""
        marks = self._select(kind, index)["marks"] if kind else self.scene["always"]
        cells = set()
        for mark in marks:
            panel = self.scene["panels"][mark["panel"]]
            if mark["look"] == look and self.value(panel["title"])[0] == title:
                size = np.prod(panel["shape"]) if panel["grid"] else len(panel["x"])
                cells.update(int(cell) for cell in self.value(mark["cells"]) if 0 <= cell < size)
        return sorted(cells)

    def value(self, node):
        operation, *rest = self.scene["nodes"][node]
        if operation == "variable":
            return np.array([self.selected.get(rest[0], 0)], float)
        if operation in ("list", "packed"):
            if node not in self.tables:
                entries = rest[0] if operation == "list" else np.frombuffer(b64decode(rest[1]), f"<{rest[0]}")
                is_text = any(isinstance(each, str) for each in entries[:1])
                self.tables[node] = np.array(entries, object if is_text else float)
            return self.tables[node]
        if node not in self.known:
            with np.errstate(all="ignore"):
                self.known[node] = OPERATIONS[operation](*map(self.value, rest))
        return self.known[node]

    def _select(self, kind, index):
        self.selected = {f"selected {name}": each["restsOn"] for name, each in self.kinds.items()}
        self.selected[f"selected {kind}"], self.known = index, {}
        return next(part for part in self.kinds[kind]["parts"] if index < part["first"] + part["count"])

    def _phrase(self, phrase):
        entries = self.value(phrase["entries"])
        most = len(entries) if self.whole else phrase["most"]
        more = [f"… ({len(entries) - most} more)"] if len(entries) > most else []
        return phrase["separator"].join([*map(written, entries[:most]), *more])
