"""Forward, Backward and Train in the app. test_layer_views.py checks their sums."""

import io
import re
import unicodedata

import numpy as np
from playwright.sync_api import expect

from lcnn_viz import nn
from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.backward.lesson import BackwardLesson
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.settings.data_sets import first_reading
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import finish


def case_of(query):
    return finish(BackwardLesson.from_query(query).case())


def number(text):
    return float(text.replace("−", "-"))


def history_of(epoch):
    return finish(run_of(Training()).history(epoch))


def test_an_edit_moves_the_winners_and_both_pictures_say_the_same(app):
    lesson = app("forward")
    lesson.type_over("Input T", 12, "9")
    lesson.expect("holds 9")
    before, after = (case_of(q).backward.forward.stages[2] for q in ("", "typed=T:3,3:9"))
    moved = (before.layer.winners(before) != after.layer.winners(after)).ravel()
    assert moved.any()

    def readouts():
        return [(lesson.choose("neuron", 64 + window), lesson.readout)[1] for window in range(8)]

    lesson.ready()
    said = readouts()
    assert ["just moved" in each for each in said] == moved.tolist()
    lesson.page.get_by_role("button", name="Neurons").click()
    expect(lesson.scene.locator(".stage")).not_to_have_attribute("aria-label", re.compile("Input T"))
    lesson.ready()
    assert readouts() == said


def test_a_switch_leads_between_forward_and_backward(app):
    lesson = app("forward?typed=T:3,3:9")
    lesson.push("Backward")
    lesson.expect_link("/backward.*typed=T:3,3:9")
    lesson.ready().push("Forward")
    lesson.expect("The network answers")


def test_check_it_and_take_one_step(app):
    lesson = app("backward")
    for cell, verdict in (0, "Checked: it agrees"), (2, "Checked: not differentiable here"):
        lesson.ready().click("∂filters", cell)
        lesson.page.get_by_role("button", name="Check it").click()
        lesson.expect(verdict)
    lesson.page.get_by_role("button", name="Take one step").click()
    before, after = (number_text(case_of(f"steps={steps}").backward.loss) for steps in (0, 1))
    lesson.expect(f"the loss fell from {before} to {after}, and 1 winner moved")


def test_reset_step_run_and_scrub(app):
    lesson, history = app("train"), history_of(None)
    lesson.push("Reset")
    lesson.expect("Epoch 0 of 30")
    lesson.frame.get_by_title("One more epoch").click()
    lesson.expect("Epoch 1 of 30")
    lesson.push("Run")
    lesson.expect("Epoch 30 of 30")
    expect(lesson.button("Run")).to_be_enabled()

    lesson.ready().point("Loss", 3)
    assert "Epoch 3 of" in lesson.readout and f"{history[3].held_out.accuracy:.1%}" in lesson.readout
    confusion = history[3].held_out.confusion.ravel("F")
    assert lesson.labels("Confusion") == {cell: str(n or "") for cell, n in enumerate(confusion)}


def test_every_epoch_shows_its_own_filters_maps_and_winners(offline):
    query = "task=digits&layers=conv:6;relu;max:2&recipe=epochs:12"
    lesson = Train.from_query(query)
    driver, run = offline(finish(lesson.build())), run_of(lesson.training)
    shown = """({ player: { stage } }, n) => {
        const { values, shape } = stage.panels.at(n).data, count = shape.reduce((a, b) => a * b);
        return Array.from(stage.expressions.value(values, [...Array(count).keys()]));
    }"""
    for epoch in 0, 10, 11, 12:
        driver.choose("moment", epoch)
        convolution, relu, pooling, _ = run.moments[epoch].network.forward(run.data.held_out.tensor(0)).stages
        filters, maps, winners = (np.array(driver.scene.evaluate(shown, n)) for n in (-4, -3, -2))
        for drawn, values in (filters, convolution.weights[0][:, :-1]), (maps, relu.outputs):
            np.testing.assert_allclose(drawn, values.ravel(), atol=abs(values).max() / 250)
        assert set(np.flatnonzero(winners)) == set(pooling.layer.winners(pooling).ravel())


def test_crossing_a_chart_does_not_change_the_epoch_that_is_saved(app):
    lesson = app("train?task=signals&recipe=epochs:5")
    lesson.point("Loss", 5)
    lesson.page.mouse.move(*lesson.place("Loss", 0), steps=6)
    lesson.expect("Epoch 0 of")
    with lesson.page.expect_download() as started:
        lesson.push("Save epoch 5")
    last = finish(run_of(Train.from_query("task=signals&recipe=epochs:5").training).history(None))[-1]
    assert started.value.suggested_filename == "network-epoch-5.json"
    assert np.array_equal(
        nn.load_network(started.value.path().read_bytes()).parameters, last.network.parameters
    )


def test_a_colour_example_is_drawn_in_its_own_colours(offline):
    pictures, file = np.random.RandomState(0).randint(256, size=(20, 3, 6, 5)), io.BytesIO()
    np.savez(file, inputs=pictures.astype(np.uint8), labels=np.arange(20) % 2)
    dataset = (Upload(np.frombuffer(file.getvalue(), np.uint8)),)
    lesson = Train.from_query("recipe=epochs:1").changed(dataset=dataset, reading=first_reading(dataset))
    drawn = offline(finish(lesson.build())).scene.evaluate("""({ player: { stage } }) => {
        const { data } = stage.panels.find((n) => stage.expressions.value(n.data.title)[0] === "Watched");
        return Array.from(stage.expressions.value(data.values, [...Array(30).keys()]));
    }""")
    channels = [np.reshape(drawn, (6, 5), order="F") >> shift & 255 for shift in (0, 8, 16)]
    assert abs(pictures - channels).max(axis=(1, 2, 3)).min() <= 2


def test_a_mistake_at_any_epoch_opens_in_forward(app):
    lesson, score = app("train?at=moment:3"), history_of(2)[-1].held_out
    lesson.click("Mistakes", 64 + 20)
    example = score.mistakes[1]
    lesson.expect(f"example {example + 1} is {score.labels[example]}")
    lesson.page.get_by_role("button", name="Epoch 2 in Forward").click()
    lesson.expect(f"The network answers {score.guesses[example]}")
    expect(lesson.page).to_have_url(re.compile(f"/forward.*moment=2.*example={example + 1}"))


def test_a_mistake_is_watched_after_a_click_or_enter(app):
    lesson, mistakes = app("train?at=moment:3"), history_of(2)[-1].held_out.mistakes + 1
    lesson.click("Mistakes", 64 + 20)
    lesson.expect_link(rf"example={mistakes[1]}\b")
    lesson.ready().page.mouse.move(0, 0)
    lesson.press("ArrowRight", "Enter")
    lesson.expect_link(rf"example={mistakes[2]}\b")
    lesson.ready().choose("moment", 2)
    lesson.expect(f"The watched example {mistakes[2]} is")
    lesson.push("Undo")
    lesson.expect(f"The watched example {mistakes[1]} is")


def test_a_run_that_diverges_stops_and_says_where(app):
    lesson = app("train?epoch=0")
    lesson.set("Learning rate", 100)
    expect(lesson.alerts).to_contain_text(re.compile(r"diverged at step \d+, in epoch 1.*layer \d"))
    expect(lesson.button("Pause")).to_be_disabled()


def test_own_data_and_a_deep_network_file(app, tmp_path):
    random, file = np.random.RandomState(0), io.BytesIO()
    labels = random.randint(2, size=60)
    inputs = random.normal(size=(60, 6, 5, 3)) + labels[:, None, None, None]
    np.savez(file, inputs=inputs, labels=np.array(["<b>no</b>", "yes"])[labels])
    lesson = app("train?task=clips").unfold("Your data or network")
    saved = nn.load_network(lesson.download("Save epoch 10").read_bytes())
    assert nn.score(saved, nn.TASKS["clips"].data.held_out).accuracy > 0.9

    lesson.upload("data.npz", file.getvalue())
    lesson.expect("Epoch 20 of 20")
    assert "<b>no</b>: " in lesson.ready().labels("Prediction")[0]

    layers = [nn.Convolution(2), nn.ReLU(), nn.Convolution(3), nn.Tanh(), nn.MaxPool(2), nn.Dense(10)]
    (tmp_path / "deep.json").write_bytes(nn.save_network(nn.Network((8, 8), layers)))
    lesson.frame.locator(".lcnn-controls [type=file]").last.set_input_files(tmp_path / "deep.json")
    lesson.expect("Epoch 0 of 30")
    lesson.ready().push("Epoch 0 in Forward")
    lesson.expect("Stage 8 of 8")


def test_layers_are_built_by_hand_and_pasted(app):
    lesson = app("forward").unfold("More layers")
    lesson.push("Add")
    lesson.expect_link("layers=conv;conv:8;relu")
    lesson.push("Move down")
    lesson.expect_link("layers=conv;relu;conv:8")
    lesson.unfold("Paste PyTorch").box("Layers of PyTorch").fill("nn.Conv2d(1, 2, 2),  # Two.\nnn.Tanh()")
    lesson.push("Use these layers")
    lesson.expect("Stage 5 of 5")


def test_a_long_run_is_on_show_while_it_grows_and_pauses_at_its_last_whole_epoch(app):
    lesson = app("train?task=signals&epoch=0&recipe=epochs:200;batch:1&seed=5")
    lesson.page.goto(lesson.page.url.replace("&epoch=0", ""))
    lesson.expect(re.compile(r"Epoch [1-9]\d? of 200"))
    lesson.push("Pause")
    lesson.expect_link(r"epoch=\d")
    epoch = int(re.search(r"epoch=(\d+)", lesson.ready().page.url)[1])
    assert 0 < epoch < 200 and f"Epoch {epoch} of" in lesson.readout
    expect(lesson.button("Pause")).to_be_disabled()
    lesson.push("Run")
    lesson.expect_link(f"epoch=(?!{epoch}\\b)")
    lesson.push("Pause")
    expect(lesson.button("Run")).to_be_enabled()


def test_small_gradients_are_labelled_in_a_power_of_ten(offline):
    gradients = case_of("net=trained").backward.gradients[-1].ravel()
    lesson = offline(scene := finish(BackwardLesson.from_query("net=trained").build()))
    note = next(panel.note for panel in scene.panels if panel.title == "∂scores")
    unit = 10 ** number(unicodedata.normalize("NFKC", note.removeprefix("×10")))
    labels = [label.replace("≈", "") for label in lesson.labels("∂scores").values()]
    assert [number(label) for label in labels] == np.round(gradients / unit).tolist()
    assert 10 <= abs(gradients).max() / unit < 100


def test_a_magnifier_writes_small_gradients_in_a_power_of_ten(offline):
    lesson = offline(finish(BackwardLesson.from_query("net=trained").build()))
    written = """({ player: { part, stage: { panels, expressions } } }) => part.marks
        .filter(({ panel }) => expressions.value(panels[panel].data.title)[0] === "magnified")
        .map(({ labels }) => Array.from(expressions.value(labels)))"""
    [unit], _, [selected] = lesson.scene.evaluate(written)
    power = number(unicodedata.normalize("NFKC", unit.removeprefix("×10")))
    assert selected == round(number(lesson.readout.rpartition("= ")[2]) / 10**power) != 0


def test_an_own_input_for_the_trained_network_has_no_label(app):
    held_out = run_of(Training()).data.held_out
    lesson = app("forward?net=trained").unfold("Your own data")
    lesson.upload("digit.txt", str((16 * held_out.tensor(1)).tolist()).encode())
    assert held_out.labels[1] != held_out.labels[0]
    lesson.expect(re.compile(f"answers {held_out.labels[1]}.*no label.*target is {held_out.labels[1]}"))
    lesson.push("Reset values")
    lesson.expect(f"The network answers {held_out.labels[0]}")
