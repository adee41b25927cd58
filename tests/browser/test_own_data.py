import subprocess
import sys
from io import BytesIO

import networkx as nx
import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy.io import mmread

from lcnn_viz.lessons.windows.lesson import Windows
from lcnn_viz.settings.numbers import numbers_of

RED_CAMERA = """() => {
  const context = document.createElement("canvas").getContext("2d");
  context.fillStyle = "red";
  setInterval(() => context.fillRect(0, 0, 300, 150), 50);
  navigator.mediaDevices.getUserMedia = async () => globalThis.stream = context.canvas.captureStream();
}"""
KEEP_CHANGING = """(box) => setInterval(() => {
  box.value = 6 + box.value % 20;
  box.dispatchEvent(new Event("change"));
}, 50)"""


def test_an_upload_outlives_a_failure_and_a_page_change_and_stays_private(app):
    driver = app("windows")
    page, sidebar = driver.page, driver.page.locator(".lcnn-sidebar")
    page.get_by_text("Your own data").click()
    rows = "\n".join(";".join(f"{20 * i + j},5" for j in range(20)) for i in range(20))
    driver.upload("table.csv", f"**Title** <b>\n{rows}".encode("utf-16"))
    expect(sidebar).to_contain_text('a 20×20 table, with values from 0.5 to 399.5. Skipped "**Title** <b>"')
    driver.expect("20.5·")
    driver.upload("*bad*.csv", b"1,2\n3,x")
    expect(driver.alerts).to_contain_text('"*bad*.csv" was not used. The cell at row 2, column 2')
    driver.expect("20.5·")

    stranger = app(page.url.split("/", 3)[3], scene=False)
    expect(stranger.alerts).to_contain_text("too large for a link")
    assert "20.5" not in stranger.readout

    page.get_by_role("link", name="Next:").click()
    page.wait_for_url("**/indices*")
    expect(sidebar).to_contain_text("a 20×20 table")


def test_the_table_as_read_comes_into_view_and_its_cross_removes_it(app):
    lesson = app("windows", viewport={"width": 1280, "height": 720})
    lesson.unfold("Your own data").upload("rain.csv", b"town,May,June,July\nA,1,2,3\nB,4,5,6\nC,7,8,9")
    expect(lesson.box("The table as read")).to_be_in_viewport(ratio=0.99)
    assert lesson.sidebar.locator("s").all_text_contents() == ["town", "May", "June", "July", "A", "B", "C"]
    lesson.button("Remove rain.csv").press("Enter")
    expect(lesson.sidebar).not_to_contain_text("rain.csv")
    expect(lesson.sidebar.locator(":focus")).to_have_count(1)


def test_the_camera_takes_a_photo_and_is_then_turned_off(app):
    lesson = app("picture?side=20")
    lesson.page.evaluate(RED_CAMERA)
    lesson.unfold("Your own data").push("Camera")
    lesson.push("Take a photo")
    expect(lesson.sidebar).to_contain_text("Camera photo")
    assert min(map(float, lesson.ready().labels("Window").values())) > 0.9
    lesson.push("Upload")
    lesson.page.wait_for_function("!stream.active")
    lesson.page.evaluate("() => void (navigator.mediaDevices.getUserMedia = () => Promise.reject())")
    lesson.push("Camera")
    expect(lesson.alerts).to_contain_text("There is no camera")


def test_every_download_arrives_while_other_students_keep_the_server_busy(app):
    """Chromium drops a tab's eleventh download within one second, so two tabs take eight each."""
    others = app("windows")
    others.box("Input size, axis 1").evaluate(KEEP_CHANGING)
    for _ in range(2):
        lesson = app("windows?shape=5,6").unfold("Downloads and code")
        for _ in range(8):
            assert np.load(lesson.download("NumPy .npy")).shape == (5, 6)
    assert len(others.sent) > 2


def test_a_pasted_filter(app):
    driver = app("windows")
    page = driver.page
    page.get_by_text("Your own data").click()
    driver.box("Use it as").select_option("Filter F1")
    page.get_by_text("Paste", exact=True).click()
    page.get_by_label("Cells of a spreadsheet").fill("[11 12; 13 14]")
    page.get_by_role("button", name="Use these numbers").click()
    driver.expect("·14")
    assert list(driver.labels("Filter").values()) == ["11", "13", "12", "14"]


def test_an_own_photograph_serves_both_lessons(app):
    driver = app("picture")
    page = driver.page
    page.get_by_text("Your own data").click()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (2000, 1000), "red").save(photo := BytesIO(), "JPEG", exif=exif)
    driver.upload("photo.jpg", photo.getvalue())
    expect(page.locator(".lcnn-page")).to_contain_text("W has 20,000 ×")
    page.get_by_role("button", name="Colour", exact=True).click()
    expect(page.locator(".lcnn-page")).to_contain_text("W has 60,000 ×")
    for title in ("Forward", "Backward", "Stacked layers"):
        page.get_by_role("link", name="Next:").click()
        expect(page.locator("h1")).to_have_text(title)
        driver.ready()
    expect(page.locator(".lcnn-page")).to_contain_text("256×128×64")


def test_downloads_and_the_code_are_those_of_the_page(app):
    query = "shape=5,6&filter=2,2&stride=2,1&padding=1&seed=9"
    numbers = numbers_of(Windows.from_query(query).convolution)
    driver = app(f"windows?{query}")
    page = driver.page
    page.get_by_text("Downloads and code").click()
    assert np.array_equal(np.load(driver.download("NumPy .npy")), numbers.tensor)

    def choose(thing):
        driver.box("Download").select_option(page.get_by_role("option", name=thing).get_attribute("value"))

    choose("Weights W")
    weights = mmread(BytesIO(driver.download("Matrix Market").read_bytes()))
    assert np.array_equal(weights.toarray(), numbers.network.weights.toarray())
    choose("The graph")
    assert nx.read_graphml(driver.download("GraphML")).number_of_edges() == weights.nnz

    page.get_by_role("button", name="Show the code").click()
    code = driver.download("convolution_numpy.py").read_text() + "print(sop.tolist())"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.splitlines()[-1] == str(numbers.network.sop(numbers.tensor).tolist())
