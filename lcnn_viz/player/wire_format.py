"""Scene → the JSON that the player reads. web/types.d.ts describes the same data from the other side."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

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
    return Scene(scene.title, kinds=kinds, pace=scene.pace, json=to_json(scene))


class _Writer:
    """Replaces each expression by the number of its node, and each panel by its own number."""

    def __init__(self, scene: Scene) -> None:
        self.source = scene
        self.program = Program()
        self.numbers = {panel: number for number, panel in enumerate(scene.panels)}

    def scene(self) -> dict[str, Any]:
        scene = self.source
        return {
            "title": scene.title,
            "panels": [{"grid": isinstance(panel, Grid), **self.record(panel)} for panel in self.numbers],
            "arrangements": [
                [[self.stack(item) for item in row if item] for row in rows]
                for rows in (scene.rows, *scene.other_rows)
            ],
            "kinds": [
                {"name": k.name, "plural": k.plural, "count": k.count, "parts": list(map(self.part, k.parts))}
                for k in scene.kinds.values()
                if k.count
            ],
            "always": self.marks(scene.always),
            "legend": scene.legend,
            "actions": scene.actions,
            "pace": scene.pace,
            "plays": scene.plays,
            "opensOn": scene.opens_on,
            "nodes": list(self.program.nodes),
        }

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
            "base": part.base,
            "address": self.address(part.address) if part.address else None,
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
            }
            if editor and editor.panel in self.numbers
            else None,
        }

    def address(self, address: Address) -> dict[str, Any]:
        kept = None if address.kept is None else self.program.add(table(address.kept))
        return {**vars(address), "kept": kept}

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
