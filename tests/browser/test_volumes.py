import numpy as np
from playwright.sync_api import expect

from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.volumes.lesson import VOLUMES, activations_of
from lcnn_viz.settings import Settings

SMALL = "pixels=13&colours=1&slide=2&stack=conv:3;up:2;conv:4,2,5,1;conv:2,3,1,0;up:3"


def test_every_field_and_value_agrees_with_the_core(offline):
    settings = Settings.from_query(SMALL)
    scene, activations = VOLUMES.build(settings), activations_of(settings)
    driver, stack = offline(scene), activations.stack
    for k, part in enumerate(scene.kinds["neuron"].parts, 1):
        for index in (0, part.count // 2 + 1, part.count - 1):
            driver.point(f"{k}:", index)
            row, column = np.unravel_index(index, stack.shapes[k][:2], order="F")
            value = number_text(activations.slide(k, 2)[row, column])
            driver.expect(f"Volume {k}, cell ({row + 1},{column + 1},2) holds {value}.")
            field = stack.receptive_field(k, (row + 1, column + 1, 2))
            for j, runs in enumerate(field[:k]):
                size = "×".join(str(np.ptp(run) + 1) for run in runs)
                assert f"{size} in {f'volume {j}' if j else 'the input'}" in driver.readout
            down, across, _ = field[0]
            assert f"rows {down[0]}:{down[-1]} and columns {across[0]}:{across[-1]}" in driver.readout


def test_a_click_takes_a_cell_of_the_article_apart(app):
    driver = app("volumes")
    driver.expect("9×9×1 in the input")
    driver.choose("neuron", 256 * 256 + 128 * 128 + 9 + 19 * 64)
    driver.click("3:", 9 + 19 * 64)
    driver.page.wait_for_url("**probe=3*")
    cell = [int(i) for i in driver.readout.partition("cell (")[2].partition(")")[0].split(",")]
    activations = activations_of(Settings())
    driver.point("64 slide sums", 6)
    driver.expect(f"Slide 7 of volume 2 gives one term of cell ({cell[0]},{cell[1]},1) of volume 3")
    driver.expect(f"= {number_text(activations.channel_sums(3, cell).per_slide[6])}")
    driver.expect(f"one number, {number_text(activations.volume(3)[*np.subtract(cell, 1)])}")


def test_layers_are_added_changed_and_removed(app):
    driver = app("volumes?pixels=9&stack=conv:2&volume=1")
    page, main = driver.page, driver.page.get_by_test_id("stMain")
    driver.set("Stride", 2)
    expect(main).to_contain_text("5×5×2")
    page.get_by_role("button", name="Add upsampling").click()
    expect(main).to_contain_text("10×10×2")
    page.get_by_role("button", name="Remove layer").click()
    expect(main).not_to_contain_text("10×10×2")


def test_a_slide_is_browsed_and_brought_to_the_front(app):
    query = "pixels=12&stack=conv:5;up:2&volume=2&look=slides"
    driver = app(f"volumes?{query}")
    driver.click("Volume 2", 3 * 144)
    values = activations_of(Settings.from_query(query)).slide(2, 4)
    driver.expect(f"from {number_text(values.min())} to {number_text(values.max())}")
    driver.page.wait_for_url("**slide=4*")
    driver.page.get_by_text("Stack", exact=True).click()
    driver.expect(",4) holds")


def test_upsampling_as_a_network(offline):
    driver = offline(VOLUMES.build(Settings.from_query("pixels=8&stack=conv:1;up:2&look=upsampling")))
    driver.point("Upsampled", 10)
    driver.expect("Output 11, cell (3,3), has one edge: from input 4")
    driver.point("Volume 1", 0)
    driver.expect("1 + 2 + 5 + 6 = 14")


def test_a_pasted_filter_makes_the_first_slide(app):
    driver = app("volumes?pixels=5&stack=conv:2&volume=1")
    page, before = driver.page, driver.readout
    page.get_by_test_id("stSidebar").get_by_text("Your own data").click()
    page.get_by_text("Filter of layer 1", exact=True).click()
    page.get_by_text("Paste", exact=True).click()
    page.get_by_label("Cells of a spreadsheet").fill("[0 0 0; 0 100 0; 0 0 0]")
    page.get_by_role("button", name="Use these numbers").click()
    driver.expect(f"holds {number_text(100 * Settings().picture.pixels(5, 'grey')[2, 2])}.")
    page.get_by_role("button", name="Back to random filters").click()
    driver.expect(before)
