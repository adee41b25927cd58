"""Pasted classes become the network that PyTorch makes of them, or are refused by line."""

import numpy as np
import pytest
import torch
from torch import nn as torch_nn

from lcnn_viz import InputError, nn
from lcnn_viz.nn.architecture import Step, write_layers
from lcnn_viz.nn.pasting import fitted_steps
from tests.visit.student import Student

LENET = """
class Net(nn.Module):
    "A docstring."
    def __init__(self, features=16 * 4 * 4):
        super(Net, self).__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 6, 5), nn.Conv2d(6, 16, 5)
        self.pool = nn.MaxPool2d(2, 2)
        self.fc1 = nn.Linear(features, 120)
        self.fc2 = nn.Linear(120, 84)
        self.fc3 = nn.Linear(84, 10)

    def forward(self, x):
        x = self.pool(F.relu(self.conv1(x)))
        x = self.pool(F.relu(self.conv2(x)))
        x = x.view(x.size(0), -1)
        x = F.relu(self.fc1(x))
        return self.fc3(torch.tanh(self.fc2(x)))

model = Net()
"""
RESIDUAL = """
import torch.nn.functional as F
WIDTH = 3
device = "cuda" if torch.cuda.is_available() else "cpu"

class Block(nn.Module):
    def __init__(self, before, after, stride=1):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.LeakyReLU(0.2))
        self.shortcut = None
        if stride != 1 or before != after:
            self.shortcut = nn.Conv2d(before, after, 1, stride)

    def forward(self, x):
        out = self.body(x)
        if self.shortcut is not None:
            x = self.shortcut(x)
        out += x
        return out.tanh()

class Net(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.blocks = nn.Sequential(Block(1, WIDTH, 2), Block(WIDTH, WIDTH))
        self.relu = nn.ReLU(inplace=True)
        self.head = nn.Linear(2 * WIDTH * 2 * 2, classes)

    def features(self, x):
        x = self.blocks(x) + self.other(x)
        return torch.cat([self.relu(x), x], dim=1)

    def other(self, x):
        return F.avg_pool2d(x, 2)

    def forward(self, x):
        x = F.max_pool2d(self.features(x), (2, 2))
        return self.head(F.dropout(torch.flatten(x, 1), 0.25, training=self.training))

model = Net(classes=10).to("cpu")
"""
PRINTED = (
    "nn.Sequential(nn.Conv2d(1, 2, 3, padding='same', padding_mode='reflect'), nn.Sequential(nn.ELU()), "
)
PRINTED += "nn.Flatten(), nn.Linear(128, 10))"


def built(code):
    names = {"torch": torch, "nn": torch_nn, "F": torch_nn.functional}
    exec(code, names)
    return names["model"].double().eval()


def outputs_with_weights_of(model, steps, tensor):
    """PyTorch's layers are taken in the order in which they run."""
    order = []
    for module in model.modules():
        if isinstance(module, torch_nn.Conv2d | torch_nn.Linear):
            module.register_forward_hook(lambda module, *_: order.append(module))
    expected = model(torch.tensor(tensor)[None, None]).detach().numpy()[0]
    # With PyTorch's axes as ours, the paper's order of neurons is PyTorch's order.
    network = nn.Network(tensor.shape, [step.node() for step in (*steps, Step("dense", (10,)))])
    assert network.parameter_count == sum(each.numel() for each in model.parameters())
    arrays = []
    for module in order:
        weight, bias = module.weight.detach().numpy(), [] if module.bias is None else [module.bias.detach()]
        is_dense = isinstance(module, torch_nn.Linear)
        arrays += (
            [weight.T, *bias] if is_dense else [np.column_stack([weight.reshape(len(weight), -1), *bias])]
        )
    network = network.with_parameters(np.concatenate(arrays, axis=None))
    return network.forward(tensor.T).outputs[:, 0], expected


@pytest.mark.parametrize(("code", "side"), [(LENET, 28), (RESIDUAL, 8)], ids=["LeNet", "residual"])
def test_a_class_gives_pytorchs_outputs(code, side):
    steps, remarks = fitted_steps(code, (side, side), 10)
    tensor = np.random.RandomState(0).normal(size=(side, side))
    np.testing.assert_allclose(*outputs_with_weights_of(built(code), steps, tensor), atol=1e-10)
    assert len(remarks) == 1


def test_a_sequential_reads_the_same_written_printed_or_listed():
    listed = PRINTED.removeprefix("nn.Sequential(")[:-1].replace("), nn", "),\n   nn")
    for code in PRINTED, f"model = {PRINTED}", str(built(f"model = {PRINTED}")), listed:
        assert write_layers(fitted_steps(code, (8, 8), 10).steps) == "conv:2,1,3,same,1,1,reflect;elu;flat"


@pytest.mark.parametrize(
    ("old", "new", "remark"),
    [
        ("16 * 4 * 4", "400", "Line 8: fc1 expects 400 numbers, and gets 16×4×4 = 256."),
        ("x.size(0), -1", "-1, 320", "Line 15: view expects 320 numbers, and gets 16×4×4 = 256."),
        ("Linear(120, 84)", "Linear(100, 84)", "Line 9: fc2 expects 100 numbers, and gets 120."),
        ("Conv2d(1,", "Conv2d(3,", "Line 6: conv1 is written for 3, but what reaches it needs in_channels=1"),
        ("84, 10", "84, 2", "Line 10: fc3 is last, so it has an output and a bias for each of the 10"),
        ("x = x.view(x.size(0), -1)", "pass", "fc1 gets maps"),
        ("nn.Conv2d(1", "nn.Conv1d(1", "conv1 slides along 1 of the axes, and here along all 2"),
        ("self.pool = ", "self.spare = nn.Linear(2, 2); self.pool = ", "Line 7: spare is never used"),
        (
            "return self.fc3(torch.tanh(self.fc2(x)))",
            "return self.fc3(self.fc2(x)).log_softmax(1)",
            "left to the loss",
        ),
    ],
)
def test_what_had_to_change_is_said(old, new, remark):
    count, *remarks = fitted_steps(LENET.replace(old, new), (28, 28), 10).remarks
    assert "44,426 parameters" in count and len(remarks) == 1 and remark in remarks[0]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (str(built(LENET)), "Line 1: this is a printout of Net"),
        (str(built(RESIDUAL).blocks), "Line 2: this is a printout of Block"),
        (LENET.partition("    def forward")[0], "Line 2: Net has no forward"),
        ("self.a = nn.ReLU()\nself.b = nn.Tanh()", "Line 1: .* is part of a class"),
        ("a = nn.ReLU()\nb = nn.Tanh()", "Line 1: nothing says how"),
        ("nn.ReLU(),\nF.relu(x)", 'Line 2: "x" cannot be read'),
        ("nn.ReLU(),\nnn.LSTM(2, 2)", "Line 2: LSTM is not a layer"),
        ("nn.ReLU(),\nnn.Tanh(", "Line 2 is not Python"),
        (
            LENET.replace("x = F.relu(self.fc1(x))", "x = self.fc1(x); F.relu(x)"),
            "Line 16: what relu gives is never",
        ),
        (LENET.replace("x = F.relu(self.fc1(x))", "for n in range(2): pass"), 'Line 16: "for n in range'),
        (
            LENET.replace("x = F.relu(self.fc1(x))", "if self.training: pass"),
            "Line 16: .* only once the model runs",
        ),
        (LENET.replace("F.relu(self.fc1(x))", "x[:, :5]"), r'Line 16: "x\[:, :5\]" cannot be read'),
        (LENET.replace("F.relu(self.fc1(x))", "__import__('os').getcwd()"), "Line 16: "),
        (LENET.replace("self.fc1(x)", "self.fc9(x)"), 'Line 16: "self.fc9" is not a layer'),
        (LENET.replace("self.fc2(x)", "self.fc2(self.fc2(x))"), "Line 9: fc2 is used twice"),
        (LENET + "model.fc3 = nn.Linear(84, 2)", "Line 20 changes the model"),
        (LENET.replace("=16 * 4 * 4", ""), "Line 19: __init__ needs a value for features"),
        (LENET.replace("6, 16, 5", "6, 16, 15"), "conv2 on line 6: .* 15 wide"),
        (LENET.replace("x = F.relu(self.fc1(x))", "x = self(x)"), "nests too deeply|The model has"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_what_cannot_be_read_is_refused_by_line(code, message):
    with pytest.raises(InputError, match=message):
        fitted_steps(code, (28, 28), 10)


def test_train_builds_a_pasted_class_and_says_what_it_read():
    student = Student("train?task=mnist&recipe=examples:10&epoch=0").unfold("Paste PyTorch, or type")
    student.upload("Layers of PyTorch", LENET.replace("16 * 4 * 4", "400").encode())
    assert "The network: 44,426 parameters" in student.text and "fc1 expects 400" in student.text
    link = student.link
    assert "printout" in student.upload("Layers of PyTorch", str(built(LENET)).encode()).messages[0]
    assert student.link == link
