import numpy as np
from playwright.sync_api import expect

from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.volumes.lesson import Volumes
from lcnn_viz.work.jobs import finish

SMALL = "pixels=13&colours=1&slide=2&stack=conv:3;up:2;conv:4,2,5,1;max:2,1;conv:2,3,1,0;up:3"


def volumes_of(query):
    return finish(Volumes.from_query(query).activations())


def test_every_field_and_value_agrees_with_the_network(offline):
    driver, volumes = offline(finish(Volumes.from_query(SMALL).build())), volumes_of(SMALL)
    shapes = volumes.stack.shapes
    for k, (rows, columns, _) in enumerate(shapes[1:], 1):
        for index in (0, rows * columns // 2 + 1, rows * columns - 1):
            driver.point(f"{k}:", index)
            row, column = index % rows, index // rows
            value = number_text(volumes.channel(k, 2)[row, column])
            driver.expect(f"Volume {k}, cell ({row + 1},{column + 1},2) holds ")
            assert f" {value}. Layer {k}" in driver.readout
            fields = volumes.stack.network.receptive_field(k, [rows * columns + index])[:k]
            runs = [np.unravel_index(field, shapes[j], order="F") for j, field in enumerate(fields)]
            for j, own in enumerate(runs):
                size = "×".join(str(np.ptp(run) + 1) for run in own)
                assert f"{size} in {f'volume {j}' if j else 'the input'}" in driver.readout
            down, across = (f"{run.min() + 1}:{run.max() + 1}" for run in runs[0][:2])
            assert f"rows {down} and columns {across}" in driver.readout


def test_a_pooled_cell_names_what_it_compares(offline):
    driver, window = (
        offline(finish(Volumes.from_query(SMALL).build())),
        volumes_of(SMALL).channel(3, 2)[:2, :2],
    )
    driver.point("4:", 0)
    driver.expect(f"max({', '.join(map(number_text, window.ravel('F')))}) = {number_text(window.max())}.")


def test_a_click_takes_a_cell_of_the_article_apart(app):
    driver = app("volumes")
    driver.click("3:", 9 + 19 * 64)
    driver.expect_link("probe=3")
    cell = [int(i) for i in driver.ready().readout.partition("cell (")[2].partition(")")[0].split(",")]
    volumes = volumes_of("")
    driver.point("64 channel sums", 6)
    top, left = (2 * (i - 1) - 1 for i in cell[:2])  # Stride 2, padding 1.
    products = volumes.volume(2)[top : top + 3, left : left + 3] * volumes.stack.filters(3)[0]
    driver.expect("Channel 7 of volume 2")
    driver.expect(f"= {number_text(products[..., 6].sum())}")
    driver.expect(f"add up to {number_text(volumes.volume(3)[*np.subtract(cell, 1)])}")


def test_layers_are_added_changed_and_removed(app):
    driver = app("volumes?pixels=9&stack=conv:2&volume=1")
    page, main = driver.page, driver.main
    driver.set("Stride", 2)
    expect(main).to_contain_text("5×5×2")
    page.get_by_role("button", name="Add upsampling").click()
    expect(main).to_contain_text("10×10×2")
    page.get_by_role("button", name="Remove layer").click()
    expect(main).not_to_contain_text("10×10×2")


def test_a_channel_is_browsed_and_brought_to_the_front(app):
    query = "pixels=12&stack=conv:5;up:2&volume=2&look=slides"
    driver = app(f"volumes?{query}")
    driver.click("Volume 2", 3 * 144)
    values = volumes_of(query).channel(2, 4)
    driver.expect(f"from {number_text(values.min())} to {number_text(values.max())}")
    driver.expect_link("slide=4")
    driver.push("Stack")
    driver.expect(",4) of volume 2")


def test_upsampling_as_a_network(offline):
    driver = offline(finish(Volumes.from_query("pixels=8&stack=conv:1;up:2&look=upsampling").build()))
    driver.point("Upsampled", 10)
    driver.expect("Output 11, cell (3,3), has one edge: from input 4")
    driver.point("Volume 1", 0)
    driver.expect("1 + 2 + 5 + 6 = 14")


def test_an_own_filter_makes_the_first_channel(app):
    driver = app("volumes?pixels=5&stack=conv:2&volume=1").unfold("Your own data")
    driver.box("Use it as").select_option("Filter of layer 1")
    driver.settled().upload("filter.txt", b"[0 0 0; 0 100 0; 0 0 0]")
    driver.expect(f"whole sum, {number_text(100 * Volumes().source.pixels(5, 'grey')[2, 2])}.")
