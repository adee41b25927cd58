"""A question's diagrams on the shared player."""

import numpy as np

from lcnn_viz.core.notation import Notation
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.exercises.diagrams import Cell, Illustration
from lcnn_viz.exercises.question import Question
from lcnn_viz.player import (
    CELL,
    Address,
    Expr,
    Grid,
    Marks,
    Scale,
    Scene,
    Texture,
    result,
    strong,
    table,
    where,
)
from lcnn_viz.player.scene import Row

PLAIN = Scale(("#80889930", "#80889930"), 0, 1, legend=False)  # Shading by value would give the argmax away.
TEXTURES = {"cell": Texture.NONE, "padding": Texture.DOTTED, "hole": Texture.CROSSED}
HINT_STEP, SOLUTION_STEP = 1, 2  # Of the walkthrough.
RINGED = {"shape": "the first window", "counts": "the first window"}


def question_scene(question: Question, solved: bool = False) -> Scene:
    """Any cell can be pointed at and read out. Item 0 is "nothing yet"; click_answers gives the others."""
    scene, grids = _board(question, table([int(solved)]))
    opening = scene.part("place", 1, "cells")
    if solved:
        opening.say("Answer: ", result(question.answer_text))
    elif question.clickable:
        opening.say("Click a cell, or step to it with → and press Enter. Then check it.")
    else:
        opening.say("Point at a cell, or step with →, to read its coordinates.")
    for diagram, grid in zip(question.diagrams, grids, strict=True):
        if solved:
            _light(scene.always, diagram, grid)
        _ring(scene.always, diagram, grid)
        part = scene.part("place", len(diagram.cells), address=Address(diagram.shape, named=False))
        part.pointed_at(grid)
        part.ring(grid, part.index, dashed=True)
        described = table([_described(cell, solved, question.notation) for cell in diagram.cells])
        part.say(f"{diagram.title}, cell ", described[part.index])
    return scene


def click_answers(question: Question) -> list[str]:
    """What choosing each item of question_scene answers, if anything."""
    return [
        "",
        *(question.notation.cell(c.at) if p.clickable else "" for p in question.diagrams for c in p.cells),
    ]


def walkthrough_scene(question: Question, label: str = "") -> Scene:
    """For presenting: the question, the hint, each line of the solution, and the answer."""
    scene = Scene(question.text, caption=question.text, plays=False, notation=question.notation)
    asking, solving = scene.part("step", SOLUTION_STEP), scene.part("step", len(question.solution) + 1)
    board, grids = _board(question, solving.index >= 0)
    scene.rows, scene.legend = board.rows, board.legend
    for part, setting in ((asking, question.setting), (solving, " · ".join(question.facts))):
        part.say(label, strong(question.text))
        part.say(setting)
    asking.say("Hint: ", question.hint, when=asking.index)
    solving.say(table(question.solution)[solving.index], when=solving.index < len(question.solution))
    solving.say("Answer: ", result(question.answer_text), when=solving.index >= len(question.solution))
    for diagram, grid in zip(question.diagrams, grids, strict=True):
        _light(solving, diagram, grid)
        for part in (asking, solving):
            _ring(part, diagram, grid)
    return scene


def _board(question: Question, solved: Expr) -> tuple[Scene, list[Grid]]:
    grids = [_grid(diagram, solved, question.notation) for diagram in question.diagrams]
    rulers = [grid for grid in grids if grid.title_beside]
    rows: list[Row] = [[rulers], [grid for grid in grids if grid not in rulers]]
    scene = Scene(
        f"{question.text} ({question.setting})",
        [row for row in rows if any(row)],
        plays=False,
        notation=question.notation,
        caption=f"{question.text}\n{question.setting}",
    )
    kinds = {cell.kind for diagram in question.diagrams for cell in diagram.cells}
    if any(cell.given for diagram in question.diagrams for cell in diagram.cells):
        scene.explain("ring", RINGED.get(question.topic, "named in the question"))
    if "padding" in kinds:
        scene.explain("dotted", "padding")
    if "hole" in kinds:
        scene.explain("crossed", "a hole: no weight")
    return scene, grids


def _grid(diagram: Illustration, solved: Expr, notation: Notation) -> Grid:
    cells = diagram.cells
    before = [str(cell.at[0] - 1 + notation.base) if diagram.ruler else cell.text for cell in cells]
    after = [label or cell.note for label, cell in zip(before, cells, strict=True)]
    return Grid(
        diagram.title,
        diagram.shape,
        first=cells[0].at,
        values=table([0] * len(cells))[CELL],
        scale=PLAIN,
        labels=where(solved, table(after)[CELL], table(before)[CELL]),
        textures=table([TEXTURES[cell.kind] for cell in cells])[CELL],
        aspect=aspect_for(max(map(len, after))),
        ticks=not diagram.ruler,
        title_beside=diagram.ruler,
    )


def _ring(marks: Marks, diagram: Illustration, grid: Grid) -> None:
    if given := np.flatnonzero([cell.given for cell in diagram.cells]).tolist():
        marks.ring(grid, table(given))


def _light(marks: Marks, diagram: Illustration, grid: Grid) -> None:
    if lit := {n: cell.tone for n, cell in enumerate(diagram.cells) if cell.tone is not None}:
        marks.fill(grid, table(list(lit)), table([CELL_COLOURS[t % len(CELL_COLOURS)] for t in lit.values()]))
    if badges := {n: cell.note for n, cell in enumerate(diagram.cells) if cell.note and cell.text}:
        marks.badge(grid, table(list(badges)), table(list(badges.values())))


def _described(cell: Cell, solved: bool, notation: Notation) -> str:
    words = [cell.text if cell.kind == "cell" else cell.kind, "ringed" if cell.given else ""]
    if solved:
        words += ["" if cell.tone is None else "lit", cell.note]
    return f"{notation.cell(cell.at)}: {', '.join(filter(None, words))}".removesuffix(": ")
