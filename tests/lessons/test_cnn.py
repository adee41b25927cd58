import io
from urllib.parse import unquote

import numpy as np
import pytest

from lcnn_viz import InputError, nn
from lcnn_viz.lessons.backward.lesson import BackwardLesson
from lcnn_viz.lessons.cnn.ink import pictured_digit
from lcnn_viz.lessons.cnn.runs import Run, run_of
from lcnn_viz.lessons.forward.lesson import ForwardLesson
from lcnn_viz.lessons.forward.scene import network_view_of
from lcnn_viz.lessons.train.diagnosis import diagnosis
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import finish
from tests.oracles import random_query
from tests.visit.student import Student

MODERN = "conv:2;norm;gelu;conv:2,1,3,1,2;add@-1,1;tconv:2;conv:1,1,3,1,1,1,reflect;cat@-1,-2;drop;globalmean"


def case_of(lesson):
    return finish(lesson.case())


def shown(lesson):
    return network_view_of(case_of(lesson), None)


def loaded(lesson, network, query=""):
    return lesson.from_query(query).changed(
        network=(Upload(np.frombuffer(nn.save_network(network), np.uint8)),)
    )


def test_the_small_network_shows_every_rule():
    network = shown(ForwardLesson())
    _, sop, active, pooled, *_ = network.levels
    pooling = network.views[pooled]
    wins = np.bincount(pooling.winners, minlength=active.size)
    assert active.gradients[wins == 2].all() and (wins == 2).any()
    assert active.values[pooling.tied].any()
    assert active.gradients[sop.values < 0].any()
    assert all((level.values == level.values.round()).all() for level in network.levels[:-1])


def test_a_tie_by_hand_goes_to_the_first_cell():
    network = shown(ForwardLesson.from_query("typed=T:2,2:7.1;T:1,1:5.2"))
    active, pooling = network.levels[2], network.views[network.levels[3]]
    first, *later = np.flatnonzero(active.values == 8.1)
    assert later and first in pooling.winners and pooling.tied[later].any()


def test_steps_lower_the_loss_and_leave_a_gradient():
    cases = [case_of(BackwardLesson().changed(steps=steps)) for steps in range(5)]
    assert (np.diff([case.backward.loss for case in cases]) < 0).all()
    assert cases[-1].backward.inputs.any()


@pytest.mark.parametrize("seed", range(30))
def test_any_setting_runs_on_its_own_numbers(seed):
    random = np.random.RandomState(seed)
    options = {
        "pooling": ["max", "mean"],
        "activation": ["relu", "tanh"],
        "hidden": [0, 2],
        "pool_stride": [0, 1, 2],
    }
    query = "&".join(f"{name}={random.choice(values)}" for name, values in options.items())
    query = f"{random_query(random, seed % 6 + 1, seed % 3 + 1)}&net=own&check=filter:1&{query}"
    settings = ForwardLesson.from_query(query)
    numbers = numbers_of(settings.convolution)
    assert np.allclose(shown(settings).levels[1].values, numbers.network.sop(numbers.tensor))
    for lesson in ForwardLesson, BackwardLesson:
        name = lesson.switches[0]
        for layout in lesson().setting(name).spelling.options:
            assert to_json(finish(lesson.from_query(f"{query}&{name}={layout}").build()))


@pytest.mark.parametrize(
    "layers", ["conv;relu;conv:2;max:2", "up:2;mean:2;conv:2@0,2", "dense:4;tanh", "relu", MODERN]
)
@pytest.mark.parametrize(
    "net", ["net=small", "net=own&shape=4,4,3&filter=2,2,1", "net=trained&moment=0&epoch=1"]
)
def test_any_layers_run_on_every_page(layers, net):
    query = f"{net}&layers={layers}"
    lesson = ForwardLesson.from_query(query)
    assert len(case_of(lesson).network.layers) == layers.count(";") + 2
    assert ForwardLesson.from_query(lesson.link().query).shown() == lesson.shown()
    for page, more in (
        (ForwardLesson, ""),
        (ForwardLesson, "layout=neurons"),
        (BackwardLesson, "check=filter:1"),
        (Train, "epoch=1"),
    ):
        assert to_json(finish(page.from_query(f"{query}&{more}").build()))


def test_the_usual_layers_are_shorthand_that_can_be_edited():
    student = Student("forward?net=own&pool=2,1")
    usual = case_of(student.lesson).backward.forward.outputs
    student.unfold("More layers, and the loss").unfold("Paste PyTorch, or type")
    student.set("Layers", student["Layers"]["value"] + ";identity")
    assert "layers=conv;relu;max:2x1;flat;dense:3;relu;identity" in unquote(student.link)
    assert np.array_equal(case_of(student.lesson).backward.forward.outputs, usual)
    student.press("The usual layers")
    assert "layers=" not in student.link


def test_a_whole_28_by_28_input_is_drawn():
    for lesson in ForwardLesson, BackwardLesson:
        scene = finish(lesson.from_query("shape=28,28&layers=conv:6,1,5,2;relu;max:2;conv:16,1,5,0").build())
        assert all(panel.view == panel.shape for panel in scene.panels)
        assert not any(mark.look == "veil" for mark in scene.kinds["stage"].parts[scene.opens_on].marks)


def test_a_drawing_is_not_scored_against_an_examples_label():
    cases = [
        case_of(BackwardLesson.from_query(f"net=trained&moment=3&drawing={'0ff0' * 64}&example={n}"))
        for n in (1, 2)
    ]
    assert {case.target for case in cases} == {cases[0].backward.forward.prediction.argmax()}
    assert "no label" in cases[0].why_this_target
    chosen = case_of(BackwardLesson.from_query("net=trained&moment=3&drawing=ff&target=5"))
    assert (chosen.target, chosen.why_this_target) == (5, "")


@pytest.mark.parametrize("rate", [0.01, 0.3, 0.5, 1, 2])
def test_a_run_near_chance_says_why(rate):
    run = run_of(Train.from_query(f"recipe=rate:{rate}").training)
    finish(run.history(None))
    said = finish(diagnosis(run.record(None))) or run.divergence
    assert said == "" if rate == 0.01 else "ower the learning rate" in said


def test_the_usual_epochs_fit_a_full_mnist():
    file = io.BytesIO()
    np.savez(file, inputs=np.zeros((70_000, 28, 28), np.uint8), labels=np.arange(70_000) % 10)
    training = Train().changed(dataset=(Upload(np.frombuffer(file.getvalue(), np.uint8)),)).training
    assert 5 <= Run(training).epochs < 20


def test_a_link_reproduces_a_moment():
    settings = ForwardLesson.from_query(
        "task=signals&recipe=filters:2;epochs:3;rate:0.02&seed=4&net=trained&moment=2"
    )
    afresh = Run(ForwardLesson.from_query(settings.link().query).training)
    assert np.array_equal(
        finish(afresh.history(None))[2].network.parameters, case_of(settings).network.parameters
    )


def test_a_run_is_shared_by_all_its_epochs_and_examples():
    held = run_of(Train.from_query("task=signals&seed=1000").training)
    assert all(run_of(Train.from_query(f"task=signals&seed={n}").training) is not held for n in range(40))
    assert run_of(Train.from_query("task=signals&seed=1000&moment=2&example=3").training) is held


@pytest.mark.parametrize("name", nn.TASKS)
def test_a_task_states_its_own_shape(name):
    assert nn.TASKS[name].shape == nn.TASKS[name].data.shape


def test_a_loaded_network_may_have_filters_of_different_shapes():
    layers = [
        nn.Convolution([np.ones(3), np.ones(5)], bias=False),
        nn.Tanh(),
        nn.MaxPool(2, padding=1),
        nn.Dense(4),
    ]
    network, query = nn.Network((24,), layers), "task=signals&net=trained&epoch=1&moment=0"
    assert np.array_equal(
        case_of(loaded(ForwardLesson, network, query)).network.parameters, network.parameters
    )
    assert all(
        to_json(finish(loaded(each, network, query).build()))
        for each in (ForwardLesson, BackwardLesson, Train)
    )


@pytest.mark.parametrize(
    ("lesson", "message"),
    [
        (ForwardLesson.from_query("pool=9,9"), "pooling window is 9 wide"),
        (ForwardLesson.from_query("pool=2,2,2"), "3 entries"),
        (ForwardLesson.from_query("shape=2400,2400&filter=3"), "the limit is"),
        (ForwardLesson.from_query("shape=1500,1500&filter=3"), "on this page has"),
        (BackwardLesson.from_query("target=3"), "from 0 to 2"),
        (
            BackwardLesson.from_query("rate=1000&steps=50&activation=identity&loss=squared"),
            "learning rate",
        ),
        (Train.from_query("recipe=size:9"), "filter is 9 wide"),
        (Train.from_query("dataset=2:1,2"), "neither a known kind"),
        (ForwardLesson.from_query("layers=" + "relu;" * 50), "51 layers"),
        (BackwardLesson.from_query("layers=relu&route=matrix"), "needs a convolution"),
        (loaded(Train, nn.Network((5,), [nn.Dense(10)])), "Make them match"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(lesson, message):
    with pytest.raises(InputError, match=message):
        finish(lesson.build())


@pytest.mark.parametrize("query", ["shape=6,7", "shape=12&filter=3", "shape=5,5,3&filter=5,5,3"])
def test_the_students_network_has_a_gradient_whenever_pooling_passes_anything(query):
    networks = [shown(ForwardLesson.from_query(f"net=own&{query}&seed={n}")) for n in range(20)]
    fed = [each for each in networks if each.levels[4].values.any()]
    assert len(fed) > 5 and all(each.levels[4].gradients.any() for each in fed)
    assert all(each.prediction.level.values.min() > 1e-4 for each in networks)


def test_terms_that_cancel_show_as_zero():
    settings = ForwardLesson.from_query("typed=F1:1,1:0;F1:1,2:0;F1:2,1:0;F1:2,2:0;F2:2,1:0;F2:2,2:0")
    for target in range(3):
        gradients = shown(settings.changed(target=target)).levels[5].gradients
        assert gradients.any() and all(each == 0 or abs(each) > 0.1 for each in gradients)


@pytest.mark.parametrize(("paper", "ink"), [(0.9, 0.1), (0, 255)])
def test_a_picture_of_a_digit_is_read_wherever_it_is_on_the_page(paper, ink):
    ring = abs(np.hypot((np.arange(200)[:, None] - 60) / 40, (np.arange(300) - 220) / 25) - 1) < 0.22
    digit = pictured_digit(np.dstack([np.where(ring, ink, paper)] * 3).astype(float))
    case = case_of(ForwardLesson.from_query("net=trained").changed(uploads=(Upload(digit),)))
    assert np.array_equal(case.tensor, digit) and digit[0].any() and digit[-1].any()
    assert case.backward.forward.prediction.argmax() == 0


def test_an_own_input_that_does_not_fit_the_trained_network():
    with pytest.raises(InputError, match="is 2×2, but this network was trained on 8×8"):
        case_of(ForwardLesson.from_query("net=trained&sample=2,2:1,2,3,4"))
    with pytest.raises(InputError, match="all one colour"):
        pictured_digit(np.ones((20, 20)))
