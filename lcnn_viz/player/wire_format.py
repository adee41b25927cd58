"""Scene → the JSON that the player reads. web/types.d.ts describes the same data from the other side."""

import json
import re
from base64 import b64encode
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any, TypeVar

import numpy as np

from lcnn_viz.player.content import Row, SceneContent
from lcnn_viz.player.expressions import Expr, Program, table
from lcnn_viz.player.legend import Usage
from lcnn_viz.player.panels import Grid, Panel, Scale
from lcnn_viz.player.selections import Address, Marks, Part
from lcnn_viz.player.space import Solid, Space
from lcnn_viz.player.tables import LongTable, Use

S = TypeVar("S", bound=SceneContent)
EXPRESSIONS = {
    "title",
    "note",
    "values",
    "labels",
    "textures",
    "cells",
    "ends",
    "entries",
    "colours",
    "pixels",
}
LISTS_OF_EXPRESSIONS = {"thinned", "shades"}
LONG = 4000  # Bytes. A longer table is set aside, and its node only names it.
NAMED_TABLE = re.compile(r'\["table","(\w\d)","([0-9a-f]+)",\d+\]')
MANY_CELLS, SHADES = 10_000, 254


def to_json(scene: SceneContent) -> str:
    """With every table in its place."""
    scene = scene if scene.json else packed(scene)
    return NAMED_TABLE.sub(
        lambda node: f'["packed","{node[1]}","{_base64(scene.tables[node[2]].content)}"]', scene.json
    )


def packed(scene: S) -> S:
    """The scene as its JSON, its long tables and its addresses alone. A server that kept every visitor's
    expressions would spend its time in the garbage collector."""
    kinds = {
        name: replace(kind, parts=[Part(name, part.first, part.count, part.address) for part in kind.parts])
        for name, kind in scene.kinds.items()
    }
    writer = _Writer(scene)
    text = json.dumps(writer.scene(), separators=(",", ":"), allow_nan=False)
    return type(scene)(
        scene.title,
        kinds=kinds,
        pace=scene.pace,
        links_by_place=scene.links_by_place,
        json=text,
        tables=writer.tables,
    )


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


class _Writer:
    """Replaces each expression by the number of its node, and each panel by its own number."""

    def __init__(self, scene: SceneContent) -> None:
        self.source = scene
        self.program = Program(scene.notation.worded)
        self.pictures: set[int] = set()  # The nodes that colour whole grids.
        self.tables: dict[str, LongTable] = {}
        self.numbers = {panel: number for number, panel in enumerate(scene.panels)}

    def scene(self) -> dict[str, Any]:
        scene, worded, usage = self.source, self.source.notation.worded, Usage(self.source)
        return {
            "title": scene.title,
            "caption": scene.caption,
            "slide": scene.slide,
            "panels": list(map(self.panel, self.numbers)),
            "arrangements": list(map(self.rows, (scene.rows, *scene.other_rows))),
            "phoneRows": self.rows(scene.phone_rows),
            "kinds": [
                {
                    "name": k.name,
                    "plural": worded(k.plural),
                    "count": k.count,
                    "restsOn": k.rests_on,
                    "firstPart": scene.notation.base if k.first_part is None else k.first_part,
                    "parts": list(map(self.part, k.parts)),
                }
                for k in scene.kinds.values()
                if k.count
            ],
            "always": self.marks(scene.always),
            "legend": [
                (swatch, worded(meaning), colour, usage.of_swatch(swatch, colour))
                for swatch, meaning, colour in scene.legend
            ],
            "scales": [
                (worded(meaning), vars(scale), usage.of_scale(scale)) for meaning, scale in scene.scales
            ],
            "actions": {
                name: label if isinstance(label, str) else self.program.add(label)
                for name, label in scene.actions.items()
            },
            "scrolling": scene.scrolling,
            "asks": scene.asks,
            "pace": scene.pace,
            "plays": scene.plays,
            "opensOn": scene.opens_on,
            "nodes": [self.node(*each) for each in self.program.nodes.items()],
        }

    def node(self, node: tuple[Any, ...], number: int) -> tuple[Any, ...]:
        if node[0] != "packed":
            return node
        _, kind, content = node
        if len(content) < LONG:
            return "packed", kind, _base64(content)
        use = Use.PICTURE if number in self.pictures else Use.LOOK_UP
        long = LongTable(content, kind, Use.WHOLE if number in self.program.used_whole else use)
        self.tables[digest := long.digest] = long
        return "table", kind, digest, len(content) // long.width

    def picture(self, values: Expr, scale: Scale) -> Expr:
        """A whole grid's colours. Many fractions go as a byte each, so that their digits can come later."""
        source = values.arguments[0]
        if values.operation != "gather" or not isinstance(source, Expr) or source.operation != "table":
            return values
        numbers, step = source.arguments[0], (scale.high - scale.low) / SHADES
        if (
            numbers.size > MANY_CELLS
            and step > 0
            and np.isfinite(numbers).all()
            and (numbers != np.rint(numbers)).any()
        ):
            source = table(np.rint((numbers - scale.low) / step).clip(0, SHADES).astype(np.uint8))
            values = source[values.arguments[1]] * step + scale.low
        self.pictures.add(self.program.add(source, looked_up=True))
        return values

    def panel(self, panel: Panel) -> dict[str, Any]:
        notation, record = self.source.notation, {"grid": isinstance(panel, Grid), **self.record(panel)}
        if isinstance(panel, Grid):
            record["first"] = [first - 1 + notation.base for first in panel.first or ()]
            record["sliceLabel"] = panel.slice_label(notation)
        if isinstance(panel, Space):
            record["solids"] = list(map(self.solid, panel.solids))
        return record

    def solid(self, solid: Solid) -> dict[str, Any]:
        return {
            "grid": self.numbers[solid.grid],
            "poses": [pose._asdict() for pose in solid.poses],
            "numbers": None if solid.numbers is None else self.program.add(solid.numbers),
            "lastTitle": self.program.add(solid.last_title) if solid.last_title else None,
        }

    def rows(self, rows: list[Row]) -> list[list[str | list[int]]]:
        return [[self.stack(item) for item in row if item] for row in rows]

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
                "item": node(part.index),
            }
            if editor and editor.panel in self.numbers
            else None,
        }

    def address(self, address: Address) -> dict[str, Any]:
        """The shape and the kept cells as the notation has them, and which axes are drawn down and across."""
        notation, shape, kept = address.notation, address.shape, address.kept
        if kept is not None and len(kept) == prod(shape):  # It only reorders them.
            kept = None
        return {
            "shape": notation.arranged(shape),
            "names": [notation.axis(k, len(shape)) for k in notation.axes(len(shape))],
            "shifts": notation.arranged([first - 1 for first in address.first or (1,) * len(shape)]),
            "each": address.each and self.address(address.each),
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
        is_picture = type(source) is Grid and source.scale and not source.rgb and source.view == source.shape
        for name, value in vars(source).items():
            if name == "values" and value is not None and is_picture:
                value = self.picture(value, source.scale)
            if value is not None and name in EXPRESSIONS:
                value = self.program.add(value)
            elif name in LISTS_OF_EXPRESSIONS:
                value = list(map(self.program.add, value))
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
