import math
import re
import unicodedata

import numpy as np
import pytest
from lcnn_viz.settings.runs import run_of
from playwright.sync_api import expect

from lcnn_viz import nn
from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.cnn import BACKWARD, FORWARD
from lcnn_viz.lessons.cnn.cases import case_of
from lcnn_viz.settings import Settings
from lcnn_viz.settings.numbers import numbers_of

SETTINGS = [
    "",
    "pooling=mean&activation=tanh&loss=squared&hidden=0",
    "shape=9&filter=3;2&stride=2;1&padding=1&pool=2;3&pool_stride=1&activation=sigmoid",
    "shape=5,6&filter=2,2;2,3&padding=1,0:2&dilation=2,1&holes=F1:1,2;T:2,2&skip=F2:2,*&pool_stride=1",
    "shape=3,4,3,3&filter=2,2,2,1&stride=1,2,1,1&activation=identity",
]
NUMBER = r"−?[\d.]+(?:e[−+]?\d+)?"


def selections(lesson, scene, kind, most=40):
    """Each of some items' position, and its readout's lines."""
    count = scene.kinds[kind].count
    for index in sorted({*range(0, count, max(1, count // most)), count - 1}):
        lesson.choose(kind, index)
        yield index, lesson.readout_element.locator("p").all_text_contents()


def number(text):
    return float(text.replace("−", "-"))


def worked(lines):
    """The result of the readout's first sum, which must follow from the numbers written before it."""
    line = next(line for line in lines if re.search(f"(=|score,) {NUMBER}", line.split("∂L")[-1]))
    line = re.sub(r"\((zero terms|∂sop is).*|The ReLU is closed.*", "", line)
    *steps, answer = re.split(r" = |score, ", line)
    written = steps[-1].split(": ")[-1].replace("bias", "").replace("·", "*").replace("−", "-")
    if not re.search(r"∂L|is its", written) and "…" not in written and "²" not in written:
        functions = {"ReLU": lambda x: max(x, 0), "sigmoid": lambda x: 1 / (1 + math.exp(-x))}
        functions |= {"identity": float, "max": lambda *x: max(x), "exp": math.exp, "tanh": math.tanh}
        largest = max(abs(number(each)) for each in re.findall(NUMBER, written))
        assert eval(written, functions) == pytest.approx(number(answer), rel=5e-3, abs=3e-3 * largest), line
    return number(answer)


@pytest.mark.parametrize("query", SETTINGS)
def test_every_sum_on_the_page_adds_up_to_the_cores_number(offline, query):
    settings = Settings.from_query(query)
    case = case_of(settings)
    forward, gradients = case.backward.forward, case.backward.gradients
    kept = [k for k, stage in enumerate(forward.stages) if not isinstance(stage.layer, nn.Flatten)]

    lesson = offline(scene := FORWARD.build(settings))
    values = np.concatenate([*(forward.stages[k].outputs for k in kept), forward.prediction], axis=None)
    for index, lines in selections(lesson, scene, "neuron"):
        assert worked(lines) == pytest.approx(values[index], rel=1e-3)

    lesson = offline(scene := BACKWARD.build(settings))
    filters = case.network.layers[0].as_filters(case.backward.weights[0])
    expected = {
        "neuron": np.concatenate([gradients[k + 1] for k in kept], axis=None),
        "input": gradients[0].ravel(),
        "filter": np.concatenate([each.ravel("F") for each in filters]),
    }
    for kind, slopes in expected.items():
        for index, lines in selections(lesson, scene, kind, 25):
            if index < len(slopes) and "a hole" not in " ".join(lines):
                assert worked(lines) == pytest.approx(slopes[index], rel=1e-3)


@pytest.mark.parametrize("query", SETTINGS[2:])
def test_the_transposed_view_shows_the_partial_networks_w(offline, query):
    settings = Settings.from_query(f"{query}&route=matrix")
    weights = numbers_of(settings.convolution).network.weights.toarray().ravel("F")
    labels = offline(BACKWARD.build(settings)).labels("Weights W")
    assert any(labels.values())
    assert labels == {cell: number_text(weights[cell]) if weights[cell] else "" for cell in labels}


def test_pointing_lights_the_receptive_field_without_the_server(app):
    lesson = app("forward")
    lesson.sent.clear()
    lesson.point("Pooled 1", 2)
    assert "cell (1,3), tied with (2,4)" in lesson.readout
    assert lesson.lit("Input T") == [10, 11, 12, 15, 16, 17, 20, 21, 22]
    lesson.point("sop 2", 0)
    assert lesson.lit("Input T") == [0, 1, 5, 6]
    assert not lesson.sent


def test_an_edit_moves_the_winners_and_both_pictures_say_the_same(app):
    lesson = app("forward")
    lesson.type_over("Input T", 12, "9")
    lesson.expect("holds 9")
    before, after = (
        case_of(Settings.from_query(q)).backward.forward.stages[2] for q in ("", "typed=T:3,3:9")
    )
    moved = (before.layer.winners(before) != after.layer.winners(after)).ravel()
    assert moved.any()

    def readouts():
        return [(lesson.choose("neuron", 64 + window), lesson.readout)[1] for window in range(8)]

    said = readouts()
    assert ["just moved" in each for each in said] == moved.tolist()
    lesson.page.get_by_role("radio", name="Neurons").click()
    expect(lesson.scene.locator(".stage")).not_to_have_attribute("aria-label", re.compile("Input T"))
    assert readouts() == said


def test_a_drawn_digit_is_read(app):
    lesson = app("forward?net=trained")
    for digit, cells in ("2", [17, 24, 32, 34, 28, 23, 55]), ("0", [24, 17, 13, 31, 39, 45, 42, 32, 24]):
        lesson.page.get_by_role("button", name="Clear").click()
        lesson.point("Input T", cells[0])
        lesson.page.mouse.down()
        for cell in cells[1:]:
            lesson.page.mouse.move(*lesson.place("Input T", cell), steps=4)
        lesson.page.mouse.up()
        lesson.page.mouse.move(0, 0)
        lesson.expect(f"The network answers {digit}")


def test_check_it_and_take_one_step(app):
    lesson = app("backward")
    for cell, verdict in (0, "Checked: it agrees"), (2, "Checked: not differentiable here"):
        lesson.click("∂L/∂F1", cell)
        lesson.page.get_by_role("button", name="Check it").click()
        lesson.expect(verdict)
    lesson.page.get_by_role("button", name="Take one step").click()
    before, after = (number_text(case_of(Settings(), steps).backward.loss) for steps in (0, 1))
    lesson.expect(f"the loss fell from {before} to {after}, and 1 winner moved")


def button(lesson, name):
    return lesson.page.get_by_test_id("stButton").get_by_role("button", name=name, exact=True).first


def test_reset_step_run_pause_and_scrub(app):
    lesson, history = app("train"), run_of(Settings()).history(None)
    button(lesson, "Reset").click()
    lesson.expect("Epoch 0 of 30")
    button(lesson, "Step").click()
    lesson.expect("Epoch 1 of 30")
    button(lesson, "Run").click()
    expect(lesson.readout_element).not_to_contain_text("Epoch 1 of")
    button(lesson, "Pause").click()
    expect(button(lesson, "Step")).to_be_enabled()
    expect(button(lesson, "Pause")).to_be_disabled()
    lesson.page.wait_for_timeout(500)
    paused = lesson.readout
    lesson.page.wait_for_timeout(1000)
    assert lesson.readout == paused and "Epoch 30" not in paused
    button(lesson, "Run").click()
    lesson.expect("Epoch 30 of 30")
    expect(button(lesson, "Run")).to_be_enabled()

    lesson.point("Loss", 3)
    assert "Epoch 3 of" in lesson.readout and f"{history[3].held_out.accuracy:.1%}" in lesson.readout
    confusion = history[3].held_out.confusion.ravel("F")
    assert lesson.labels("Confusion") == {cell: str(n or "") for cell, n in enumerate(confusion)}


def test_a_mistake_at_any_epoch_opens_in_forward(app):
    lesson, score = app("train?at=moment:3"), run_of(Settings()).history(2)[-1].held_out
    lesson.click("Mistakes", 64 + 20)
    example = score.mistakes[1]
    lesson.expect(f"example {example + 1} is {score.labels[example]}")
    lesson.page.get_by_role("button", name="Open in Forward").click()
    lesson.expect(f"The network answers {score.guesses[example]}")
    expect(lesson.page).to_have_url(re.compile(f"/forward.*moment=2.*example={example + 1}"))


def test_a_run_that_diverges_stops_and_says_where(app):
    lesson = app("train?epoch=0")
    lesson.set("Learning rate", 100)
    expect(lesson.alerts).to_contain_text(re.compile(r"diverged at step \d+, in epoch 1.*layer \d"))
    expect(button(lesson, "Pause")).to_be_disabled()


def test_own_data_and_a_saved_network(app, tmp_path):
    random = np.random.RandomState(0)
    labels = random.randint(2, size=60)
    inputs = random.normal(size=(60, 6, 5, 3)) + labels[:, None, None, None]
    np.savez(tmp_path / "data.npz", inputs=inputs, labels=np.array(["<b>no</b>", "yes"])[labels])
    (tmp_path / "bad.npz").write_text("1,2,3")
    lesson = app("train?task=clips")
    page, files = lesson.page, lesson.page.locator("input[type=file]")
    page.get_by_text("Your data, save and load").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the network").click()
    download.value.save_as(tmp_path / "network.json")
    accuracy = nn.score(
        nn.load_network((tmp_path / "network.json").read_bytes()), nn.TASKS["clips"].data.held_out
    ).accuracy

    files.first.set_input_files(tmp_path / "bad.npz")
    expect(lesson.alerts).to_contain_text("archive")
    files.first.set_input_files(tmp_path / "data.npz")
    lesson.expect("Epoch 20 of 20")
    assert "<b>no</b>: " in lesson.labels("Prediction")[0]

    files.last.set_input_files(tmp_path / "network.json")
    lesson.expect("Epoch 0 of 10")
    assert accuracy > 0.9 and f"{accuracy:.1%} right" in lesson.readout


def test_small_gradients_are_labelled_in_a_power_of_ten(offline):
    settings = Settings.from_query("net=trained")
    gradients = case_of(settings).backward.gradients[-1].ravel()
    lesson = offline(scene := BACKWARD.build(settings))
    note = next(panel.note for panel in scene.panels if panel.title == "∂ scores")
    unit = 10 ** number(unicodedata.normalize("NFKC", note.removeprefix("×10")))
    labels = [label.replace("≈", "") for label in lesson.labels("∂ scores").values()]
    assert [number(label) for label in labels] == np.round(gradients / unit).tolist()
    assert 10 <= abs(gradients).max() / unit < 100


def test_a_digit_is_drawn_with_a_finger(app):
    lesson = app("forward?net=trained&drawing=0", has_touch=True)
    touch = lesson.page.context.new_cdp_session(lesson.page)
    for n, cell in enumerate([24, 17, 13, 31, 39, 45, 42, 32, 24]):
        point = dict(zip("xy", lesson.place("Input T", cell), strict=True))
        touch.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if n else "touchStart", "touchPoints": [point]}
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    lesson.expect("The network answers 0")


def paste(page, text):
    page.get_by_text("Your own data", exact=True).first.click()
    page.get_by_text("Paste", exact=True).click()
    page.get_by_label("Cells of a spreadsheet").fill(text)
    page.get_by_role("button", name="Use these numbers").click()


def test_own_data_on_the_small_network_and_on_the_trained_one(app):
    lesson = app("backward")
    paste(lesson.page, "[11 12 13 14; 15 16 17 18; 19 20 21 22]")
    expect(lesson.page).to_have_url(re.compile("net=own"))
    expect(lesson.page.get_by_label("Input size, axis 1")).to_have_value("3")

    held_out = run_of(Settings()).data.held_out
    lesson = app("forward?net=trained")
    paste(lesson.page, str((16 * held_out.tensor(1)).tolist()))
    assert held_out.labels[1] != held_out.labels[0]
    lesson.expect(f"The network answers {held_out.labels[1]}")
    lesson.page.get_by_role("button", name="Reset values").click()
    lesson.expect(f"The network answers {held_out.labels[0]}")


@pytest.mark.parametrize("task", nn.TASKS)
def test_every_trained_network_fits_a_projector(app, task):
    lesson = app(f"backward?net=trained&task={task}&moment=0")
    expect(lesson.readout_element).to_be_in_viewport(ratio=0.9)
