"""From a link or a file to named arrays: one function per lesson. When the package changes, only these do."""

import re
from urllib.parse import parse_qsl

import numpy as np

import lcnn_viz as lv
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.work.jobs import finish
from tests.visit.student import Student

VIEW = "active view show numbering order base present predict layout route maps look volume slide probe"


def open_link(link):
    lesson = lesson_at(link)
    return LESSONS[lesson.slug](lesson)


def open_lesson_file(content):
    student = Student("").upload("Open a lesson file that a teacher has sent you", content)
    assert not student.messages
    return student.lesson.slug, LESSONS[student.lesson.slug](student.lesson)


def view_of(link):
    """The parameters that change the picture but no number, as they were understood."""
    lesson, names = lesson_at(link), dict(parse_qsl(link.partition("?")[2]))
    view = {name: lesson[name] for name in names if name in VIEW.split()}
    if "check" in names:
        view["check"] = lesson["check"].kind, lesson["check"].number
    return view


def selection_of(link):
    """Its kind, and its place in the player's order, from 0."""
    scene = lv.scene(link)
    return scene.find(scene.pin)


def convolution(settings):
    numbers = numbers_of(settings.convolution)
    return _layer(numbers.tensor, numbers.network)


def picture(settings):
    return _layer(*settings.numbers())


def forward(settings):
    """The release scored an input that has no label against the example's. Now that is a choice."""
    if (case := finish(settings.case())).why_this_target:
        labels = run_of(settings.training).data.held_out.labels
        case = finish(
            settings.changed(target=int(labels[settings.training.example_among(len(labels))])).case()
        )
    return _case(case)


def train(settings):
    """Where the link has stopped the run, or else after its first epoch."""
    run, epoch = run_of(settings.training), settings["epoch"]
    moment = finish(run.history(1 if epoch is None else epoch))[-1]
    return {
        "epochs": run.epochs,
        "example": run.data.held_out.tensor(settings.training.example_among(len(run.data.held_out))),
        "labels": run.data.held_out.labels,
        "parameters": moment.network.parameters,
        "losses": [moment.training.loss, moment.held_out.loss],
        "confusion": moment.held_out.confusion,
    }


def volumes(settings):
    """Volumes are height × width × depth, and a layer's filters lie along the first axis."""
    _, stack = settings.numbers()
    activations = finish(settings.activations())
    arrays = {f"volume {n}": activations.volume(n) for n in range(len(stack.shapes))}
    return arrays | {f"filters {n}": stack.filters(n) for n in stack.convolutions}


def exercises(settings):
    """From the question that the link opens on, to the last of the homework or one of each topic."""
    quiz, first = settings.questions(), settings.quiz.number
    last = settings.quiz.questions or first + len(quiz.topics) - 1
    questions = [quiz.question(number) for number in range(first, last + 1)]
    cells = [cell for each in questions for shown in each.diagrams for cell in shown.cells]
    return {
        "answers": [number for each in questions for number in each.answer.numbers],
        "facts": [int(number) for each in questions for number in re.findall(r"\d+", str(each.facts))],
        "values": [cell.value for cell in cells if cell.value is not None],
    }


def network_pass(network, tensor, target=0):
    """Every layer's maps, and the gradients. Parameters are in the order of a network file of format 1."""
    passed = network.forward(tensor)
    back = passed.backward(target)
    return {
        "input": tensor,
        "parameters": network.parameters,
        **{f"layer {n}": np.concatenate(stage.maps(), axis=None) for n, stage in enumerate(passed.stages, 1)},
        "prediction": passed.prediction,
        "loss": back.loss,
        "input gradient": back.inputs,
        "parameter gradient": back.parameters,
    }


def _case(case):
    return {"target": case.target, **network_pass(case.network, case.tensor, case.target)}


def _layer(tensor, network):
    """The sop neurons are all the feature maps, each in the order of Lemma 2."""
    filters = {f"filter {n}": each.values for n, each in enumerate(network.filters, 1)}
    windows = [each.windows.counts for each in network.filters]
    return {"input": tensor, **filters, "windows": windows, "sop": network.sop(tensor)}


LESSONS = {
    "windows": convolution,
    "indices": convolution,
    "network": convolution,
    "forward": forward,
    "backward": forward,
    "train": train,
    "picture": picture,
    "volumes": volumes,
    "exercises": exercises,
}
