"""Explore, as a student uses it. The numbers on the page are compared with PyTorch's."""

import gzip
import io
import re
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional as F

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.core.convolution import whole_maps
from lcnn_viz.core.notation import PAPER
from lcnn_viz.data.strokes import stroke_picture
from lcnn_viz.drawing.explaining.fields import input_field
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.explore.filters import filter_shape
from lcnn_viz.lessons.explore.folding import columns_of
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.settings import METHODS
from lcnn_viz.lessons.explore.stages import ModelNotation, Stages
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.attribution import stretched
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.summary import reach_back
from lcnn_viz.player.expressions import Expr
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.pin import Pin
from lcnn_viz.work.jobs import finish
from tests.nn.architectures import ARCHITECTURES, example, resnet
from tests.nn.test_import import exported
from tests.readouts import Reader
from tests.visit.student import Student

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBER = r"(−?[\d.]+(?:e−?\d+)?)"
CHOOSE_MODEL = "Choose an .onnx file, with its .data file if it has one"
OPERATIONS = {
    **{"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "quotient": np.floor_divide},
    **{"remainder": np.mod, "equal": np.equal, "less": np.less, "gather": lambda values, at: values[at]},
}


def value_of(expression, **variables):
    """Follows a look-up, as the player would."""
    if not isinstance(expression, Expr):
        return expression
    if expression.operation in ("table", "variable"):
        (argument,) = expression.arguments
        return argument if expression.operation == "table" else variables[argument.split()[-1]]
    return OPERATIONS[expression.operation](*(value_of(each, **variables) for each in expression.arguments))


def scene_of(lesson):
    return finish(lesson.for_scene().build())


def panel(scene, title):
    return next(each for each in scene.panels if each.title == title)


def shown(scene, title):
    grid = panel(scene, title)
    cells = np.arange(grid.count or np.prod(grid.shape))
    return (
        value_of(grid.values, cell=cells)
        if grid.count
        else value_of(grid.values, cell=cells).reshape(grid.shape, order="F")
    )


def said(scene, kind, pin=None):
    """The readout of the thing of this kind that is chosen."""
    return "\n".join(Reader(scene).lines(kind, scene.find(pin)[1] if pin else scene.kinds[kind].rests_on))


def number_after(words, text):
    return float(re.search(re.escape(words) + NUMBER, text)[1].rstrip(".").replace("−", "-"))


@cache
def twins():
    """A module, its input, and Explore on both."""
    torch.manual_seed(1)
    nn = torch.nn
    first = nn.Conv2d(3, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)
    module = nn.Sequential(*first, nn.Conv2d(4, 6, (3, 2)), nn.ReLU(), nn.Flatten(), nn.Linear(6 * 4 * 7, 5))
    x = torch.rand(1, 3, 12, 16)
    return module.eval(), x, Explore.of_trace(lv.trace(module, x))


def test_a_cell_shows_its_window_its_subtotals_and_its_bias():
    module, x, lesson = twins()
    scene = scene_of(lesson.at(Neuron(5, 1 + 4 * 2 + 28 * 3)).changed(through=2))
    window, conv = module[:3](x)[0, :, 1:4, 2:4].detach(), module[3]
    subtotals = (window * conv.weight[3].detach()).sum((1, 2))
    np.testing.assert_allclose(shown(scene, "window"), window[1], atol=1e-6)
    np.testing.assert_allclose(shown(scene, "filter"), conv.weight[3, 1].detach(), atol=1e-6)
    np.testing.assert_allclose(shown(scene, "subtotals"), [*subtotals, conv.bias[3].item()], atol=1e-6)
    text = said(scene, "cell")
    assert number_after("cell (3,1,2) = ", text) == pytest.approx(module[:5](x)[0, 3, 1, 2].item(), rel=1e-3)
    assert f"neuron {3 * 28 + 7 + 2} of 168" in text and "Edges: 24 enter" in text
    ones = torch.ones(1, 12, 16, requires_grad=True)
    means = F.avg_pool2d(F.avg_pool2d(F.avg_pool2d(ones, 3, 1, 1), 2), (3, 2), 1)
    reached = torch.autograd.grad(means[0, 1, 2], ones)[0][0].nonzero()
    (top, left), (bottom, right) = reached.amin(0).tolist(), (reached.amax(0) + 1).tolist()
    assert f"receptive field is {top}:{bottom} × {left}:{right} " in text


def test_a_pooled_cell_names_its_winner():
    module, x, lesson = twins()
    winner = F.max_pool2d(module[:2](x), 2, return_indices=True)[1][0, 1, 2, 3].item()
    text = said(scene_of(lesson.at(Neuron(3, 2 + 6 * 3 + 48))), "cell")
    assert f"the winner is cell (1,{winner // 16},{winner % 16})" in text


def test_gradients_of_a_cell_and_of_a_shared_weight():
    module, x, lesson = twins()
    pooled = module[:3](x)
    slopes, weights = torch.autograd.grad(module[3:](pooled)[0, 2], (pooled, module[3].weight))
    lesson = lesson.changed(direction="backward", origin=Neuron(7, 2))
    scene = scene_of(lesson.at(Neuron(3, 2 + 6 * 3 + 48)))
    assert shown(scene, "subtotals").sum() == pytest.approx(slopes[0, 1, 2, 3].item(), rel=1e-4)
    assert number_after("(1,2,3): gradient ", said(scene, "cell")) == pytest.approx(
        slopes[0, 1, 2, 3].item(), rel=1e-3
    )
    n, c, u, v = (int(each) for each in np.unravel_index(weights.abs().argmax().item(), weights.shape))
    weight = Pin("weight", (u + 1, v + 1, c + 1, n + 1))
    text = said(scene_of(lesson.changed(layer=4, pin=weight)), "weight", weight)
    assert f"weight ({n},{c},{u},{v})" in text and "shared by 28 edges" in text
    terms, total = re.search(r"Σ input·gradient = (.*) = (.*)", text.replace("−", "-")).groups()
    written = sum(
        np.prod([float(f.split()[0].strip("()")) for f in term.split("·")]) for term in terms.split(" + ")
    )
    assert written == pytest.approx(float(total), rel=0.02)
    assert float(total) == pytest.approx(weights[n, c, u, v].item(), rel=1e-3)


def results(scene, count):
    """What the readout gives as its result at each place."""
    (part,) = scene.kinds["place"].parts
    (phrase,) = (each for each in part.lines[0].phrases if each.role == "result")
    return value_of(phrase.entries.arguments[0], place=np.arange(np.prod(count))).reshape(count, order="F")


def test_saliency_grad_cam_and_occlusion():
    module, x, lesson = twins()
    lesson, x = lesson.changed(direction="why", origin=Neuron(7, 0)), x.clone().requires_grad_()
    score = module[5:](maps := module[:5](x))[0, 0]
    slopes, at_maps = torch.autograd.grad(score, (x, maps))
    strongest = slopes[0].gather(0, slopes[0].abs().argmax(0, keepdim=True))[0]
    np.testing.assert_allclose(
        results(scene_of(lesson.changed(method="saliency")), (12, 16)), strongest, atol=1e-7
    )
    cam = (at_maps.mean((2, 3), keepdim=True) * maps).sum(1).relu().detach()
    assert cam.any()
    np.testing.assert_allclose(results(scene_of(lesson), (4, 7)), cam[0], atol=1e-7)
    large = F.interpolate(cam[None], (12, 16), mode="bilinear")[0, 0]
    np.testing.assert_allclose(stretched(cam[0].numpy(), (12, 16)), large, atol=1e-7)
    falls = shown(scene_of(lesson.changed(method="occlusion")), "the fall")
    for (i, top), (j, left) in ((0, 0), (6, 12)), ((2, 3), (1, 2)), ((6, 9), (3, 6)):
        covered = x.detach().clone()
        covered[..., top : top + 3, left : left + 4] = 0
        assert falls[i, j] == pytest.approx((score - module(covered)[0, 0]).item(), abs=1e-6)


def test_the_most_exciting_patch_is_the_largest_cell_of_the_channel():
    lesson = Explore.from_query("direction=why&method=patches&layer=1&cell=1,1,4")
    digits = np.stack([lesson.inputs.batch.picture(n) for n in range(200)])[..., 0]
    largest = pretrained.lenet().network.forward(digits).values[1].reshape(6, 784, -1)[3].max(axis=0)
    titles = [each.title for each in scene_of(lesson).rows[1]]
    np.testing.assert_allclose(list(map(float, titles)), np.sort(largest)[::-1][:8], rtol=5e-3)


def test_pointing_at_a_picture_finds_the_cell_that_it_shows():
    for rank in (1, 2):  # test_ranks.py has lines and cuts.
        module, x = example(resnet, rank)
        figure = finish(Explore.of_trace(lv.trace(module, x)).figure())
        picture = figure.picture(1, (9, 9), [1, 3], side=2)
        cells = np.arange(np.prod(picture.grid.shape))
        values = figure.run.forward.values[1][value_of(picture.neuron, cell=cells), 0]
        drawn = value_of(picture.grid.values, cell=cells)
        np.testing.assert_allclose(drawn, values, atol=picture.unit / 2)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_view_of_every_layer(architecture, rank):
    module, x = example(architecture, rank)
    lesson, random = Explore.of_trace(lv.trace(module, x)), np.random.RandomState(rank)
    views = [lesson.changed(direction="why", method=each, steps=2) for each in METHODS]
    for stage, size in enumerate(lesson.stages.network.sizes):
        way = lesson.changed(direction=("forward", "backward")[(stage + rank) % 2])
        views += [way.at_layer(stage), way.at(Neuron(stage, random.randint(size)))]
        if shape := filter_shape(lesson.stages, stage):
            views.append(way.changed(layer=stage, direction="backward", pin=Pin("weight", shape)))
    for view in views:
        scene = scene_of(view)
        assert to_json(scene) and (not view.pin or scene.find(view.pin))
    parameters = sum(
        map(np.prod, (each for layer in lesson.stages.network.layers for each in layer.weight_shapes))
    )
    assert f"**{parameters:,}**" in lesson.notes()


@pytest.mark.parametrize(
    ("shape", "layers"),
    [
        ((6, 7), [nn.Convolution([np.ones((2, 3)), np.eye(3)]), nn.MaxPool(2), nn.Flatten(), nn.Dense(3)]),
        ((4, 4, 3, 3), [nn.Convolution(2, 2), nn.Tanh(), nn.Dense(1)]),
        ((5,), [nn.Dense(4), nn.ReLU(), nn.Dense(2), nn.Softmax()]),
        ((20_000,), [nn.Convolution(2, 9, stride=2), nn.Upsample(2)]),
    ],
)
def test_networks_of_the_library(shape, layers):
    x = np.random.RandomState(0).rand(1, *shape)
    lesson = Explore.of_trace(trace := lv.trace(nn.Network(shape, layers), x))
    np.testing.assert_allclose(finish(lesson.figure()).run.forward.outputs, trace.forward.outputs)
    views = [lesson.changed(direction="why", method=each) for each in lesson.methods]
    for direction, stage in product(("forward", "backward"), range(len(layers) + 1)):
        views += [
            each.changed(direction=direction)
            for each in (lesson.at_layer(stage), lesson.at(Neuron(stage, 0)))
        ]
    for view in views:
        assert to_json(scene_of(view))


def test_choosing_cells_leaves_the_overview_as_it_is():
    """Nor does one cell's scene keep anything of another's."""
    lesson = Explore.from_query("input=11")
    alone = to_json(scene_of(lesson.at(Neuron(3, 40))))
    first, second = (scene_of(lesson.at(Neuron(stage, 7))) for stage in (5, 1))
    assert first.rows[0] == second.rows[0] and first.rows[1] != second.rows[1]
    assert to_json(scene_of(lesson.at(Neuron(3, 40)))) == alone
    is_marked = [
        any(m.panel is s.panels[1] and m.look == "box" for m in s.always.marks) for s in (first, second)
    ]
    assert is_marked == [False, True]
    assert scene_of(lesson.changed(direction="backward").at(Neuron(5, 7))).rows[0] != first.rows[0]


def pin(student, kind, index):
    return student.send({"type": "pin", "kind": kind, "index": int(index)})


def test_a_walk_from_the_answer_down_to_a_pixel_and_back_up():
    student, layers = pin(Student("explore"), "class", 8), []
    while (lesson := student.lesson).chosen.stage:
        own = Sum(finish(lesson.figure()), lesson.chosen, None)
        layers.append(lesson.chosen.stage)
        pin(student, "edge", abs(own.terms.products[own.window().ravel(order="F")]).argmax())
    assert layers == [12, 11, 9, 7, 5, 3, 2]
    assert re.fullmatch(r"explore\?cell=\d+,\d+,1", student.link)
    assert Student(student.link).digest == student.digest
    pin(student, "cell", 784 + 30)
    assert student.link == "explore?layer=1&cell=3,2,1"
    assert student.send({"type": "pin"}).link == "explore?layer=1"
    assert student.send({"type": "pin"}).link == "explore?"


@pytest.mark.parametrize("link", ["", "layer=3", "layer=5&cell=1,1,1"])
def test_a_click_counts_cells_as_the_notation_does_whichever_layer_is_chosen(link):
    student = Student(f"explore?notation=pytorch&{link}")
    channel, row, column = 4, 2, 9
    pin(student, "cell", 784 + 2 * 6 * 784 + (channel * 14 + row) * 14 + column)
    assert "layer=3&cell=3,10,5" in student.link


@pytest.mark.parametrize("cell", ["layer=2&cell=9,12,3", "layer=1&cell=1,28,2", "layer=5&cell=4,5,3"])
@pytest.mark.parametrize("button", ["Open in Windows", "in Partial\N{NO-BREAK SPACE}network"])
def test_a_window_opens_by_hand_with_the_same_numbers(cell, button):
    student = Student(f"explore?{cell}")
    figure = finish(student.lesson.figure())
    own, run = Sum(figure, figure.chosen, None), figure.run
    opened = Student(student.press(button).link).lesson
    numbers = numbers_of(opened.convolution)
    (feature_map,) = whole_maps(numbers.tensor, numbers.network.filters)
    assert not student.messages and student.view["options"]["pin"]
    biases = own.layer.biases(run.forward.stages[own.neuron.stage - 1].weights)
    assert abs(biases[figure.stages.channel_of(own.neuron)]) > 1e-3
    made = run.forward.values[own.chain[-1].stage][own.chain[-1].number, 0]
    assert feature_map[tuple(np.subtract(opened.pin.cell, 1))] == pytest.approx(made, abs=1e-5)
    assert (~numbers.network.filters[0].holes).sum() == len(own.terms) + 1


def answer(student):
    return said(scene_of(student.lesson), "layer")


def test_a_drawing_gets_an_answer_and_an_empty_box_none():
    student = Student("explore").press("Input: Draw")
    assert "no answer" in answer(student) and "%" not in to_json(scene_of(student.lesson))
    corners = [[8, 8], [30, 8], [16, 40]]
    student.send(*({"type": "stroke", "start": a, "end": b} for a, b in pairwise(corners)))
    assert "answers “7”" in answer(student.reload()) and len(student.lesson["strokes"]) == 1
    assert "no answer" in answer(student.act("clear"))


def test_a_photographed_digit_is_cropped_and_both_are_shown():
    ink = stroke_picture((((0.6, 0.1), (0.85, 0.1), (0.7, 0.45)),), 200, 0.03)
    Image.fromarray(np.uint8(230 - 200 * ink)).save(file := io.BytesIO(), "PNG")
    student = Student("explore").load(file.getvalue())
    assert "answers “7”" in answer(student) and panel(scene_of(student.lesson), "your picture")


def test_shifting_covering_and_switching_off():
    def values(student):
        return finish(student.lesson.figure()).run.forward.values

    student = Student("explore?layer=2&cell=9,9,3").unfold("Change the input")
    before = values(student)[0].reshape(28, 28).T
    student.set("Shift down", 3).set("Shift across", -2).set("Cover a patch", "1").set("Cover down", 5)
    wanted = np.pad(before, 3)[:28, 5:33]
    wanted[4:11, 10:17] = 0
    np.testing.assert_array_equal(values(student)[0].reshape(28, 28).T, wanted)
    assert values(student)[3].reshape(6, -1)[2].any()
    after = values(student.set("Switch this channel off", "1").reload())
    assert [bool(each.any()) for each in after[3].reshape(6, -1)] == [True, True, False, True, True, True]


def test_an_uploaded_model_with_its_scaling_and_names_travels_in_a_lesson_file():
    module, x = example(resnet, 2)
    student = (
        Student("explore")
        .unfold("Your own model")
        .upload(CHOOSE_MODEL, exported(module, x[:1]), name="m.onnx")
    )
    student.set("Minus mean", "0.1,0.2,0.3").set("Over deviation", "0.5")
    student.set("Class names", "filter, <b>, c, d, e")
    assert student.lesson.notation.name == "pytorch" and not student.messages
    run = finish(student.lesson.figure()).run
    given = (torch.tensor(run.given.picture).float() - torch.tensor([0.1, 0.2, 0.3])) / 0.5
    scores = module(given.permute(2, 0, 1)[None])[0].detach()
    np.testing.assert_allclose(run.forward.outputs[:, 0], scores, atol=1e-5)
    assert f"answers “{['filter', '<b>', 'c', 'd', 'e'][scores.argmax()]}”" in answer(student)
    ((_, file),) = student.set("Share", True).press("Save a lesson file").downloads
    assert Student("").open_file(file).digest == student.digest
    assert "class names for 5 outputs" in student.set("Class names", "a,b").messages[0]


def test_a_file_that_is_no_model_is_refused_and_the_picture_stays():
    student = Student("explore").unfold("Your own model")
    digest = student.digest
    torch.save(torch.nn.ReLU(), file := io.BytesIO())
    assert "torch.onnx.export" in student.upload(CHOOSE_MODEL, file.getvalue()).messages[0]
    assert student.view["digest"] == digest


def test_a_missing_model_is_named_and_another_can_be_chosen():
    student = Student("explore?model=opened999999")
    assert "not open here" in student.messages[0]
    assert not student.set("Model", "lenet").messages


def test_the_network_of_train_at_any_epoch():
    student = Student("train?recipe=epochs:2&moment=1&example=5").act("explore", kind="", index=0)
    run = run_of(student.lesson.training)
    for epoch in (1, 0):
        outputs = finish(student.set("After epoch", epoch).lesson.figure()).run.forward.outputs
        wanted = run.moments[epoch].network.forward(run.data.held_out.tensor(4)).outputs
        np.testing.assert_array_equal(outputs, wanted)


def test_resnet_folds_into_its_blocks_and_stays_light():
    pretrained.fetch("resnet18")
    lesson = Explore.from_query("model=resnet18")
    columns = columns_of(lesson.stages, 0, 8)
    names = [lesson.stages.network.names[each.stage - 1].split(".")[0] for each in columns]
    assert names == ["relu", "maxpool", "layer1", "layer2", "layer3", "layer4", "avgpool", "fc"]
    assert [each.has_skip for each in columns] == [False, False, True, True, True, True, False, False]
    assert "cat”" in said(scene_of(lesson), "layer") and "**11,689,512**" in lesson.notes()
    assert "where the cell lies" in str(scene_of(lesson.at(Neuron(20, 0))).legend)
    for view in (
        "layer=1",
        "layer=64&cell=3,3,3",
        "layer=69&cell=3",
        "direction=backward&layer=5",
        "direction=why&layer=1",
    ):
        scene = scene_of(Explore.from_query(f"model=resnet18&{view}"))
        assert len(gzip.compress(to_json(scene).encode(), 1)) < 300_000, view


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_chosen_weight_counts_its_edges_in_either_direction(direction):
    """The corner of LeNet's first filters lies on the padding in two rows and two columns of 28."""
    scene = scene_of(lesson_at(f"/explore?direction={direction}&layer=1&weight=1,1,1,1"))
    assert f"shared by {26 * 26} edges" in to_json(scene)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_tables_of_receptive_fields_agree_with_the_walk_back_from_each_cell(architecture):
    network = lv.trace(*example(architecture, 2)).model.network
    stages = Stages(network, ModelNotation.of(PAPER))
    for stage in (k for k in range(len(stages)) if stages.shape(k)[:-1]):
        for cell in list(np.ndindex(stages.shape(stage)[:-1]))[::7]:
            walked = reach_back(network, stage, np.array([cell, cell]), padded=False).get(0)
            np.testing.assert_array_equal(input_field(stages.network, stage, cell), walked)


@pytest.mark.parametrize("mode", ["zeros", "reflect", "replicate"])
def test_a_receptive_field_at_the_border_is_the_cells_that_are_read(mode):
    layers = [
        nn.MaxPool(2),
        nn.Convolution(1, 3, padding=2, padding_mode=mode),
        nn.Convolution(1, 3, padding=1),
    ]
    network = nn.Network((9, 7), layers)
    for neuron, cell in enumerate(np.ndindex(network.maps[3][0][::-1])):
        box = input_field(network, 3, cell[::-1])
        assert tuple(range(low, high + 1) for low, high in box.T) == nn.field_box(network, 3, neuron)
