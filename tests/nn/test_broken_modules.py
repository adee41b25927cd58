"""A module that does not run is explained in the student's terms, with the layers before the break."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

import lcnn_viz as lv
from lcnn_viz.lessons.explore.models import OPENED
from tests.nn.architectures import Written


class Net(nn.Module):
    def __init__(self, features=400, channels=6, kernel=5, flatten=lambda x: x.flatten(1)):
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(3, 6, 5), nn.Conv2d(channels, 16, kernel)
        self.pool, self.flatten, self.fc1 = nn.MaxPool2d(2), flatten, nn.Linear(features, 120)

    def forward(self, x):
        x = self.pool(F.relu(self.conv1(x)))
        x = self.pool(F.relu(self.conv2(x)))
        return self.fc1(self.flatten(x))


def refusal(module, *shape):
    with pytest.raises(lv.InputError) as caught:
        lv.trace(module, torch.randn(shape))
    assert not torch.overrides.has_torch_function((torch.ones(1),))
    return caught.value


def test_wrong_features_name_the_layer_the_line_both_sizes_and_the_fix():
    error = refusal(module := Net(256), 2, 3, 32, 32)
    reason, line = str(error).split("\n")
    assert reason.startswith(
        "fc1 expects 256 numbers, and gets 16×5×5 = 400. They come from pool. Make it nn.Linear(400, 120)"
    )
    number = Net.forward.__code__.co_firstlineno + 3
    assert line == f"Line {number} of test_broken_modules.py, in forward: return self.fc1(self.flatten(x))"
    before = error.trace
    assert before.model.network.names == ["conv1", "relu", "pool", "conv2", "relu", "pool", "flatten"]
    assert before.model.network.parameter_count == 456 + 2416
    module.fc1 = nn.Identity()
    np.testing.assert_allclose(before.output, module(torch.tensor(before.inputs)).detach(), atol=1e-6)
    assert before.model.broken == str(error)


PICTURES = 2, 3, 32, 32
CASES = [
    (Net(channels=8), PICTURES, "conv2 expects 8 channels, and gets 6 from conv1. Set its in_channels to 6"),
    (Net(), (2, 1, 32, 32), "conv1 expects 3 channels, and gets 1 from the input"),
    (Net(), (2, 32, 32, 3), "gets 32 from the input. The input seems to have its channels last"),
    (Net(kernel=15), PICTURES, "conv2 has a kernel that spans 15×15, but its maps from pool are only 14×14"),
    (Net(kernel=14), PICTURES, "pool has a kernel that spans 2×2, but its maps from conv2 are only 1×1"),
    (
        Net(flatten=lambda x: x),
        PICTURES,
        "gets 16×5×5 from pool, of which it reads only the last axis, 5. Put",
    ),
    (
        Net(flatten=lambda x: x.view(-1, 256)),
        PICTURES,
        "view asks for 256 numbers per example, and gets 16×5×5",
    ),
    (Net(), (3, 32, 32), "3×32×32, which is an axis too few for Net. The first axis is the batch"),
    (nn.Conv2d(1, 1, 3), (1, 9, 9), "give x[None], which is 1×1×9×9"),
    (nn.Conv1d(1, 2, 3), (5, 9), "If it is a batch with one channel, give x[:, None]"),
    (nn.Sequential(nn.Flatten(), nn.Linear(20, 2)), (4, 5), "give x[None], which is 1×4×5"),
    (
        nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.BatchNorm2d(8)),
        PICTURES,
        "model[2] (BatchNorm2d) expects 8 channels, and gets 4 from model[0] (Conv2d). Set its num_f",
    ),
    (
        Written(lambda m, x: m.conv(x) * x, conv=nn.Conv2d(3, 3, 3)),
        PICTURES,
        "mul fails on 3×30×30 from conv and 3×32×32 from the input. RuntimeError",
    ),
    (
        Written(lambda m, x: m.cnov(x)),
        PICTURES,
        "Written's forward fails on 3×32×32 from the input. Attribute",
    ),
    (Written(lambda m, x: None), PICTURES, "Does its forward end in `return`?"),
    (nn.LazyLinear(2), PICTURES, "Run it once first"),
]


@pytest.mark.parametrize(("module", "shape", "message"), CASES, ids=[case[2][:30] for case in CASES])
def test_other_breaks(module, shape, message):
    assert message in str(refusal(module, *shape))


def test_a_notebook_shows_the_network_up_to_the_break(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda *things, **_: shown.extend(things))
    error = refusal(Net(256), *PICTURES)
    assert error._render_traceback_() == error._render_traceback_() == [f"InputError: {error}"]
    picture, widget = shown
    assert 'title="Explore"' in picture["text/html"]
    assert OPENED[widget.lesson.link().query.split("model=")[1].split("&")[0]].broken == str(error)
