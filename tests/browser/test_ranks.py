"""Zooming a signal and a graph, and moving a scan's crosshair."""

import numpy as np
from playwright.sync_api import expect

from lcnn_viz.drawing.signals import lines
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.player import Scene
from lcnn_viz.player.ranks import Timeline
from lcnn_viz.work.jobs import finish


def zoomed_until(lesson, condition):
    """Wait until the stretch on show, `start` and `width`, has been drawn."""
    lesson.page.wait_for_function(f"""() => {{
      const {{ stage }} = document.querySelector("[data-scene]").player;
      const {{ start, width, state }} = stage.zoom;
      return {condition} && [...stage.lettered.values()].some((drawn) => drawn.includes(state));
    }}""")


def test_one_peak_in_a_million_cells_is_drawn_and_can_be_zoomed_to(offline):
    signal, peak = np.zeros((1_000_000, 1)), 612_345
    signal[peak] = 7
    scene, panel = Scene("A peak", plays=False), lines("Signal", signal, (30, 9), Timeline(len(signal)))
    part = scene.part("cell", len(signal))
    part.pointed_at(panel)
    part.ring(panel, part.index)
    part.say("Cell ", part.index, ".")
    scene.rows = [[panel]]
    lesson = offline(scene)
    lesson.push("More", "Export")
    drawing = lesson.download("Drawing (SVG)").read_text()
    assert ">7</text>" in drawing and "thinned" in drawing  # The range is that of what is drawn.

    lesson.choose("cell", peak)
    lesson.press(*"+" * 17)
    zoomed_until(lesson, "width < 2e-5")
    lesson.point("Signal", peak + 2)
    lesson.expect(f"Cell {peak + 2}.")
    lesson.page.mouse.down()
    lesson.page.mouse.move(*lesson.place("Signal", peak - 1), steps=3)
    lesson.page.mouse.up()
    lesson.expect(f"Cell {peak}.")  # A drag pins nothing.
    lesson.point("Signal", peak + 7)
    lesson.expect(f"Cell {peak + 7}.")
    lesson.push("All")
    zoomed_until(lesson, "width === 1")


def test_the_wheel_makes_a_crowded_graph_readable(offline):
    lesson = offline(finish(lesson_at("network?shape=8,8&filter=2,2&window=1,1").build()))
    graph = "64 input neurons"

    def apart():
        return lesson.place(graph, 31)[0] - lesson.place(graph, 30)[0]

    before = apart()
    lesson.point(graph, 30)
    lesson.page.mouse.wheel(0, -300)
    zoomed_until(lesson, "width < 0.4")
    assert apart() > 2.5 * before
    lesson.point(graph, 33)
    lesson.expect("nput neuron 34")


def test_a_drag_moves_the_cuts_of_every_map(app):
    lesson = app("picture?input=scan&cell=40,50,60")
    lesson.point("Brain", 39 + 94 * (49 + 116 * 59))
    lesson.page.mouse.down()
    lesson.page.mouse.move(*lesson.place("Brain", 20 + 94 * (80 + 116 * 59)), steps=3)
    lesson.page.mouse.up()
    lesson.expect_link("cell=21,81,60")
    expect(lesson.ready().readout_element).to_contain_text("9 cells after it")
    places = lesson.scene.evaluate("(scene) => scene.player.stage.panels.map((panel) => panel.through)")
    assert places == [[20, 80, 59]] * 4
