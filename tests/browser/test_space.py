"""The view in space: pointing, turning, unrolling, and what a link and an export keep of it."""

import pytest
from playwright.sync_api import expect

EXAMPLE_2 = "shape=6,7&filter=2,3&stride=1,2&window=4,2&view=space"
EXAMPLE_3 = "shape=26,37,19,28&filter=3,4,5,2&stride=6,3,7,5&window=4,7,2,5&view=space"


def cubes(lesson, solid):
    """Each cell's middle on the page. The solids are the filter (1), the input (2) and the map (3)."""
    script = """(scene, solid) => {
      const { x, y } = scene.querySelector(".stage").getBoundingClientRect();
      const { cubes } = scene.player.stage.panels[solid];
      return [...cubes].map(([cell, cube]) => [cell, x + cube.x, y + cube.y]);
    }"""
    return {cell: (x, y) for cell, x, y in lesson.scene.evaluate(script, solid)}


@pytest.mark.parametrize("page", ["windows", "network"])
def test_a_solid_is_pointed_at_turned_and_unrolled(app, page):
    lesson = app(f"{page}?{EXAMPLE_2}")
    mouse, before = lesson.page.mouse, cubes(lesson, 2)
    mouse.move(*cubes(lesson, 3)[0], steps=5)
    lesson.expect("indow (1,1)")
    mouse.down()
    mouse.move(*before[30], steps=5)
    mouse.up()
    assert cubes(lesson, 2) != before
    lesson.expect("indow (4,2)")  # A drag pins nothing.

    lesson.push("Unroll")
    lesson.expect_link("unrolled=100")
    lesson.page.reload()
    row = cubes(lesson.ready(), 2)
    assert sorted(row, key=row.get) == list(range(42)) and len({round(y) for _, y in row.values()}) == 1
    mouse.move(*row[15], steps=5)
    lesson.expect("cell (4,3)")
    lesson.push("More", "Export")
    assert ">42</text>" in lesson.download("Drawing (SVG)").read_text()
    lesson.press("u")
    expect(lesson.box("From solids to rows of neurons")).to_have_value("0")


def test_the_part_on_show_follows_the_window_of_example_3(app):
    lesson = app(f"windows?{EXAMPLE_3}")
    assert {372_780, 394_986} <= cubes(lesson, 2).keys()
    lesson.press("Home")
    assert 0 in cubes(lesson, 2) and 0 in cubes(lesson, 3)
