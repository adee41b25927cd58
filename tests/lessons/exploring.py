"""Models for Explore's tests, and ways to read its scenes with no browser."""

import io

import numpy as np
import torch
from PIL import Image

import lcnn_viz as lv
from lcnn_viz.lessons.explore.answer import answer_text
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.own_model import CHOOSE
from lcnn_viz.player.expressions import Expr
from lcnn_viz.work.jobs import finish
from tests.nn.test_import import exported
from tests.visit.student import Student


class Composed(torch.nn.Module):
    """Some modules, and a function of them and the input."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, x):
        return self.function(self, x)


def classifier(*biases, channels=3):
    """Its outputs are near these biases."""
    torch.manual_seed(0)
    nn = torch.nn
    last = nn.Linear(4, len(biases))
    last.bias.data = torch.tensor(biases)
    return nn.Sequential(nn.Conv2d(channels, 4, 3), nn.Tanh(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), last)


def explored(module, *shape):
    x = torch.rand(1, *shape, generator=torch.Generator().manual_seed(0))
    return Explore.of_trace(lv.trace(module.eval(), x)), x


def with_model(student, module, *shape):
    content = exported(module.eval(), torch.zeros(1, *shape))
    return student.unfold("Your own model").upload(CHOOSE, content, name="model.onnx")


def uploaded(module, *shape):
    return with_model(Student("explore"), module, *shape)


def png(pixels):
    Image.fromarray(np.uint8(pixels)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def figure_of(lesson):
    return finish(lesson.figure())


def scene_of(lesson):
    return finish(lesson.for_scene().build())


def answer(lesson):
    return answer_text(figure_of(lesson))


def words(value):
    """Of a title or a note, which may be `verbatim`."""
    return str(value.arguments[0][0]) if isinstance(value, Expr) else value


def notices(student):
    return [each["value"] for each in student.controls() if each["kind"] == "notice"]
