import re

import numpy as np
from playwright.sync_api import expect
from scipy import signal

from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.picture.lesson import Picture
from lcnn_viz.work.jobs import finish


def numbers(labels):
    return [float(label.replace("−", "-")) for label in labels.values() if label]


def test_every_map_names_its_neuron_its_window_and_its_column_of_w(app):
    driver = app("picture")
    tensor, network = Picture().numbers()
    sent = len(driver.sent)
    for n, way in enumerate(["standard", "from W", "difference", "standard"]):
        placed = network.filters[n]
        window = 20 + 11 * placed.windows.counts[0]
        driver.point(f"F{n + 1} {way}", window)
        j = placed.first_sop + window
        driver.expect(f"Window (21,12) of filter F{n + 1} makes one cell of the feature map: neuron {j + 1}.")
        value = number_text(signal.correlate2d(tensor, placed.values, "valid")[60, 55])
        driver.expect(f"Standard way: {value}. From Wᵀ·vec T: {value}.")
        assert numbers(driver.labels("Column")) == (network.weights[:, [j]].tocoo().row + 1).tolist()
        rows, columns = placed.values.shape
        assert numbers(driver.labels("Window")) == tensor[60:, 55:][:rows, :columns].ravel("F").tolist()
    assert len(driver.sent) == sent
    for count in ("40,000", "10,455", "241,740", "167,820", "3.3 GB", "2.1 MB"):
        expect(driver.main).to_contain_text(count)


def test_the_picture_selects_the_nearest_window_of_the_filter_at_hand(offline):
    settings = Picture.from_query("side=20&channel=colour&kernels=vertical;redness&strides=2,1&maps=large")
    driver = offline(finish(settings.build()))
    driver.point("Picture", 5 + 7 * 20)
    driver.expect("Window (3,7,1) of filter F1")
    driver.click("Feature map 2", 0)
    driver.point("Picture", 4 + 7 * 20)
    driver.expect("Window (3,8,1) of filter F2")
    red, green, blue = settings.numbers()[0][4, 7]
    driver.expect(f"= {number_text(red - (green + blue) / 2)}")


def test_a_named_filter_can_be_typed_over(app):
    driver = app("picture?side=20&kernels=vertical;identity&strides=1&maps=large")
    driver.click("Feature map 2", 0)
    driver.type_over("Filter F2", 4, "-3")
    driver.expect("Filter F2, cell (2,2), holds the weight −3")
    expect(driver.page).to_have_url(re.compile("retyped=F2"))
    driver.point("Feature map 2", 0)
    driver.expect(f"= {number_text(-3 * Picture.from_query('side=20').numbers()[0][1, 1])}")
    assert np.array_equal(numbers(driver.labels("Filter F2")), [0, 0, 0, 0, -3, 0, 0, 0, 0])
