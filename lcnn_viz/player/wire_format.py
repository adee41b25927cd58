"""Scene → the JSON that the player reads. web/types.d.ts describes the same data from the other side."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from lcnn_viz.player.expressions import Program, table
from lcnn_viz.player.panels import Grid, Panel, Scale
from lcnn_viz.player.scene import Scene
from lcnn_viz.player.selections import Address, Marks, Part

EXPRESSIONS = {"title", "note", "values", "labels", "textures", "cells", "ends", "entries", "colours"}


def to_json(scene: Scene) -> str:
    return scene.json or json.dumps(_Writer(scene).scene(), separators=(",", ":"), allow_nan=False)


def packed(scene: Scene) -> Scene:
    """The scene as its JSON and its addresses alone. A server that kept every visitor's expressions would
    spend its time in the garbage collector."""
    kinds = {
        name: replace(kind, parts=[Part(name, part.first, part.count, part.address) for part in kind.parts])
        for name, kind in scene.kinds.items()
    }
    return Scene(
        scene.title, kinds=kinds, pace=scene.pace, links_by_place=scene.links_by_place, json=to_json(scene)
    )


class _Writer:
    """Replaces each expression by the number of its node, and each panel by its own number."""

    def __init__(self, scene: Scene) -> None:
        self.source = scene
        self.program = Program(scene.notation.worded)
        self.numbers = {panel: number for number, panel in enumerate(scene.panels)}

    def scene(self) -> dict[str, Any]:
        scene, worded = self.source, self.source.notation.worded
        return {
            "title": scene.title,
            "panels": list(map(self.panel, self.numbers)),
            "arrangements": [
                [[self.stack(item) for item in row if item] for row in rows]
                for rows in (scene.rows, *scene.other_rows)
            ],
            "kinds": [
                {
                    "name": k.name,
                    "plural": worded(k.plural),
                    "count": k.count,
                    "parts": list(map(self.part, k.parts)),
                }
                for k in scene.kinds.values()
                if k.count
            ],
            "always": self.marks(scene.always),
            "legend": [(swatch, worded(meaning), colour) for swatch, meaning, colour in scene.legend],
            "actions": scene.actions,
            "pace": scene.pace,
            "plays": scene.plays,
            "opensOn": scene.opens_on,
            "nodes": list(self.program.nodes),
        }

    def panel(self, panel: Panel) -> dict[str, Any]:
        notation, record = self.source.notation, {"grid": isinstance(panel, Grid), **self.record(panel)}
        if isinstance(panel, Grid):
            record["first"] = [first - 1 + notation.base for first in panel.first or ()]
            record["sliceLabel"] = panel.slice_label(notation)
        return record

    def stack(self, item: Any) -> str | list[int]:
        if isinstance(item, str):
            return item
        return [self.numbers[panel] for panel in ([item] if isinstance(item, Panel) else item)]

    def part(self, part: Part) -> dict[str, Any]:
        node = self.program.add
        editor = part.editor
        return {
            "first": part.first,
            "count": part.count,
            "base": self.source.notation.base if part.base is None else part.base,
            "address": self.address(part.address) if part.address and part.address.named else None,
            "marks": self.marks(part),
            "lines": [
                {
                    "when": node(line.when),
                    "working": line.working,
                    "phrases": [self.record(p) for p in line.phrases],
                }
                for line in part.lines
            ],
            "targets": [
                {"panel": self.numbers[target.panel], "index": node(target.item), "edges": target.edges}
                for target in part.targets
                if target.panel in self.numbers
            ],
            "editor": {
                "name": editor.name,
                "panel": self.numbers[editor.panel],
                "cell": node(editor.cell),
                "value": node(editor.value),
                "item": node(part.index),
            }
            if editor and editor.panel in self.numbers
            else None,
        }

    def address(self, address: Address) -> dict[str, Any]:
        """The shape and the kept cells as the notation has them, and which axes are drawn down and across."""
        notation, shape, kept = address.notation, address.shape, address.kept
        return {
            "shape": notation.arranged(shape),
            "names": [notation.axis(k, len(shape)) for k in notation.axes(len(shape))],
            "order": notation.order,
            "drawn": notation.stored(range(len(shape)))[:2],
            "kept": None if kept is None else self.program.add(table(np.sort(notation.place(kept, shape)))),
        }

    def marks(self, marks: Marks) -> list[dict[str, Any]]:
        shown = (m for m in marks.marks if {m.panel, m.end_panel or m.panel} <= self.numbers.keys())
        return [self.record(mark) for mark in shown]

    def record(self, source: Any) -> dict[str, Any]:
        """A dataclass's fields, under their JavaScript names."""
        record = {}
        for name, value in vars(source).items():
            if value is not None and name in EXPRESSIONS:
                value = self.program.add(value)
            elif isinstance(value, Panel):
                value = self.numbers[value]
            elif isinstance(value, Scale):
                value = vars(value)
            record[_camel_case(name)] = value
        return record


@cache
def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))
