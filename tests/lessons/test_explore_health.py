"""The Health view, and the way from a finding to one cell."""

import json

import numpy as np
import pytest
import torch
from torch import nn

import lcnn_viz as lv
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.nn.health.finding import size_text
from lcnn_viz.player.wire_format import to_json
from tests.lessons.exploring import Composed, answer, figure_of, scene_of, words
from tests.readouts import Reader
from tests.visit.student import Student


def stack(activation, depth):
    torch.manual_seed(0)
    blocks = [(nn.Conv2d(4 if n else 3, 4, 3, padding=1), activation()) for n in range(depth)]
    return nn.Sequential(*sum(blocks, ()), nn.Flatten(), nn.Linear(4 * 6 * 6, 3)).eval()


def opened(module):
    x = torch.randn(16, 3, 6, 6, generator=torch.Generator().manual_seed(1))
    trace = lv.trace(module, x, torch.arange(16) % 3, loss=nn.CrossEntropyLoss())
    return Student(f"explore?{Explore.of_trace(trace).link().query}"), trace, x


def notes(student):
    return " ".join(words(each.note) for each in scene_of(student.lesson).panels)


def test_the_charts_and_the_readout_have_pytorchs_numbers():
    student, _, x = opened(module := stack(nn.Sigmoid, 8))
    scene = scene_of(student.press("Direction: Health").lesson)
    spreads, gradients = [], []
    for stage in range(2, 18, 2):
        values = module[:stage](x)
        loss = nn.functional.cross_entropy(module[stage:](values), torch.arange(16) % 3, reduction="sum")
        spreads.append(values.std(correction=0).item())
        gradients.append(torch.autograd.grad(loss, values)[0].square().mean().sqrt().item())
        line = next(each for each in Reader(scene).lines("layer", stage) if "spread" in each)
        assert f"{size_text(spreads[-1])}, gradient {size_text(gradients[-1])}" in line
    chart = scene.rows[0][0][2]
    heights = -np.array(chart.y)[-9:-1]
    assert np.corrcoef(heights, np.log(gradients))[0, 1] > 0.9999


def test_a_finding_marks_its_layer_and_leads_to_a_cell_on_a_shared_scale():
    student, trace, _ = opened(stack(nn.Sigmoid, 8))
    finding = trace.findings[0]
    assert finding.kind == "vanishing" and finding.label in notes(student)
    assert finding.advice in student.press("Direction: Health").text
    lesson = student.press("Finding 1").lesson
    assert lesson.chosen == (finding.stage, finding.neuron) and lesson["direction"] == "backward"
    assert scene_of(lesson).scales and not student.messages


def test_a_click_on_a_dead_layer_opens_its_maps():
    module = stack(nn.ReLU, 2)
    module[2].bias.data.fill_(-50)
    student, trace, _ = opened(module)
    student.press("Direction: Health").send({"type": "pin", "kind": "layer", "index": 4})
    assert (student.lesson["direction"], student.lesson["layer"]) == ("forward", 4)
    assert trace.findings[0].label in notes(student) and not figure_of(student.lesson).values(4).any()


@pytest.mark.parametrize("weight", [float("nan"), 3e38])
def test_a_network_that_overflows_opens_and_shows_where(weight):
    module = stack(nn.ReLU, 2)
    module[2].weight.data[1] = weight
    student, *_ = opened(module)
    assert "NaN in layer 3" in Reader(scene_of(student.lesson)).lines("layer", 0)[0]
    for press in ("Direction: Health", "Finding 1"):
        assert json.loads(to_json(scene_of(student.press(press).lesson)), parse_constant=pytest.fail)
    assert not np.isfinite(figure_of(student.lesson).values(3).ravel(order="F")[student.lesson.chosen.number])
    assert "no gradient" in student.press("Direction: Backward").messages[0]


def test_lenet_is_sound():
    student = Student("explore?direction=health")
    assert "Nothing was found wrong on 256" in Reader(scene_of(student.lesson)).lines("layer", 0)[0]
    assert "marked" not in student.press("Direction: Forward").link


def test_a_traces_check_reports_its_progress():
    trace = lv.trace(nn.Conv2d(3, 16, 5), torch.rand(640, 3, 24, 24))
    lesson = Explore.of_trace(trace).changed(direction="health")
    shares = [each.share for each in lesson.scene() if each.label == "Checking 640 examples"]
    assert shares == sorted(shares) and any(0.3 < share < 0.7 for share in shares)


def introduction(lesson):
    return " ".join(Reader(scene_of(lesson)).lines("layer", 0))


def test_a_sound_trace_says_whether_it_was_checked(monkeypatch):
    assert "Health found nothing wrong on 16 examples" in introduction(opened(stack(nn.ReLU, 2))[0].lesson)
    monkeypatch.setattr("lcnn_viz.lessons.explore.checkup.QUICK_TURNS", -1)
    assert "not checked yet" in introduction(opened(stack(nn.ReLU, 2))[0].lesson)


def test_the_axis_names_each_point_once():
    forward = lambda m, x: m.fc2(m.drop(m.fc1(x.flatten(1)).relu()))  # noqa: E731
    student, *_ = opened(Composed(forward, fc1=nn.Linear(108, 8), drop=nn.Dropout(), fc2=nn.Linear(8, 3)))
    chart = scene_of(student.press("Direction: Health").lesson).rows[0][0][2]
    assert [each.text for each in chart.texts][-3:] == ["fc1", "drop", "fc2"]


def test_go_to_numbers_the_layers_as_the_readout_does():
    lesson = opened(stack(nn.ReLU, 7))[0].lesson.at_layer(13)
    cells = scene_of(lesson).kinds["cell"]
    assert [number for number, part in enumerate(cells.parts, cells.first_part) if part.address] == [13]


def test_the_note_on_several_outputs_is_not_folded_away():
    student, trace, _ = opened(Composed(lambda m, x: (x.mean(1), m.net(x)), net=stack(nn.ReLU, 1)))
    assert [each.looks["value"] for each in student.lesson.below()] == list(trace.model.notes) != []


def test_one_logit_is_a_yes_or_no_if_the_loss_says_so():
    x, y = torch.rand(8, 4), torch.ones(8, 1)
    assert " answers “" in answer(
        Explore.of_trace(lv.trace(nn.Linear(4, 1), x, y, loss=nn.BCEWithLogitsLoss()))
    )
    assert "gives 1 value" in answer(Explore.of_trace(lv.trace(nn.Linear(4, 1), x, y, loss=nn.MSELoss())))


def test_a_bar_with_no_name_has_only_its_number():
    lesson = opened(stack(nn.ReLU, 1))[0].lesson
    assert "#2\\n" in to_json(scene_of(lesson)) and "“output " in answer(lesson)
