"""A question's pictures on the shared player."""

import numpy as np

from lcnn_viz.core.words import cell_text
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import CELL_COLOURS
from lcnn_viz.exercises.pictures import Cell, Picture
from lcnn_viz.exercises.question import Question
from lcnn_viz.player import CELL, Expr, Grid, Marks, Scale, Scene, Texture, result, strong, table, where
from lcnn_viz.player.scene import Row

PLAIN = Scale(("#80889930", "#80889930"), 0, 1, legend=False)  # Shading by value would give the argmax away.
TEXTURES = {"cell": Texture.NONE, "padding": Texture.DOTTED, "hole": Texture.CROSSED}
RINGED = {"shape": "the first window", "counts": "the first window"}


def question_scene(question: Question, solved: bool = False) -> Scene:
    """Any cell can be pointed at and read out. Item 0 is "nothing yet"; click_answers gives the others."""
    scene, grids = _board(question, table([int(solved)]))
    invitation = "Click a cell to answer, or step to it with → and press Enter." * question.clickable
    opening = scene.part("place", 1, "cells")
    if solved:
        opening.say("Answer: ", result(question.answer_text))
    else:
        opening.say(invitation or "Point at a cell, or step with →, to read its coordinates.")
    for picture, grid in zip(question.pictures, grids, strict=True):
        if solved:
            _light(scene.always, picture, grid)
        _ring(scene.always, picture, grid)
        part = scene.part("place", len(picture.cells))
        part.pointed_at(grid)
        part.ring(grid, part.index, dashed=True)
        part.say(
            f"{picture.title}, cell ", table([_described(cell, solved) for cell in picture.cells])[part.index]
        )
    return scene


def click_answers(question: Question) -> list[str]:
    """What choosing each item of question_scene answers, if anything."""
    return ["", *(cell_text(c.at) * p.clickable for p in question.pictures for c in p.cells)]


def walkthrough_scene(question: Question) -> Scene:
    """For presenting: the question, the hint, each line of the solution, and the answer."""
    scene = Scene(question.text, plays=False)
    asking, solving = scene.part("step", 2), scene.part("step", len(question.solution) + 1)
    board, grids = _board(question, solving.index >= 0)
    scene.rows, scene.legend = board.rows, board.legend
    for part in (asking, solving):
        part.say(strong(question.text))
        part.say(question.setting)
    asking.say("Hint: ", question.hint, when=asking.index)
    solving.say(table(question.solution)[solving.index], when=solving.index < len(question.solution))
    solving.say("Answer: ", result(question.answer_text), when=solving.index >= len(question.solution))
    for picture, grid in zip(question.pictures, grids, strict=True):
        _light(solving, picture, grid)
        for part in (asking, solving):
            _ring(part, picture, grid)
    return scene


def _board(question: Question, solved: Expr) -> tuple[Scene, list[Grid]]:
    grids = [_grid(picture, solved) for picture in question.pictures]
    rulers = [grid for grid in grids if grid.title_beside]
    rows: list[Row] = [[rulers], [grid for grid in grids if grid not in rulers]]
    scene = Scene(f"{question.text} ({question.setting})", [row for row in rows if any(row)], plays=False)
    kinds = {cell.kind for picture in question.pictures for cell in picture.cells}
    if any(cell.given for picture in question.pictures for cell in picture.cells):
        scene.explain("ring", RINGED.get(question.topic, "named in the question"))
    if "padding" in kinds:
        scene.explain("dotted", "padding")
    if "hole" in kinds:
        scene.explain("crossed", "a hole: no weight")
    return scene, grids


def _grid(picture: Picture, solved: Expr) -> Grid:
    cells = picture.cells
    before = [str(cell.at[0]) if picture.ruler else cell.text for cell in cells]
    after = [label or cell.note for label, cell in zip(before, cells, strict=True)]
    return Grid(
        picture.title,
        picture.shape,
        first=cells[0].at,
        values=CELL * 0,
        scale=PLAIN,
        labels=where(solved, table(after)[CELL], table(before)[CELL]),
        textures=table([TEXTURES[cell.kind] for cell in cells])[CELL],
        aspect=aspect_for(max(map(len, after))),
        ticks=not picture.ruler,
        title_beside=picture.ruler,
    )


def _ring(marks: Marks, picture: Picture, grid: Grid) -> None:
    if given := np.flatnonzero([cell.given for cell in picture.cells]).tolist():
        marks.ring(grid, table(given))


def _light(marks: Marks, picture: Picture, grid: Grid) -> None:
    lit = {
        n: CELL_COLOURS[c.tone % len(CELL_COLOURS)] for n, c in enumerate(picture.cells) if c.tone is not None
    }
    if lit:
        marks.fill(grid, table(list(lit)), table(list(lit.values())))
    if badges := {n: cell.note for n, cell in enumerate(picture.cells) if cell.note and cell.text}:
        marks.badge(grid, table(list(badges)), table(list(badges.values())))


def _described(cell: Cell, solved: bool) -> str:
    words = [cell.text, cell.kind * (cell.kind != "cell"), "ringed" * cell.given]
    words += ["lit" * (cell.tone is not None), cell.note] * solved
    return f"{cell_text(cell.at)}: {', '.join(filter(None, words))}".removesuffix(": ")
