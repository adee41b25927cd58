"""In PyTorch's notation, the page's numbers are those that the page's own line gives in PyTorch."""

import html
import re

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.settings.numbers import numbers_of

SETTINGS = [
    "shape=7&filter=3&stride=2&padding=1",
    "shape=3,6&filter=3,2&stride=1,2",
    "shape=4,5&filter=2,2&stride=1,2&dilation=2,1&padding=0:1,1",
    "shape=3,4,2&filter=2,2,2;2,2,2&stride=1,2,1",
    "shape=3,4,3&filter=2,3,2&stride=1",
    "shape=2,3,3,2&filter=1,2,2,2&stride=1",
]


class Lab:
    """A student's session in PyTorch: the page's code, on the tensors as the page draws them."""

    def __init__(self, lesson, query):
        numbers = numbers_of(lesson_at(f"windows?{query}").convolution)

        def as_printed(values):
            """Slices first, slowest first; then rows and columns."""
            return torch.tensor(
                np.ascontiguousarray(values.T.swapaxes(-1, -2) if values.ndim > 1 else values)
            )

        making, running = lesson.main.locator("[data-part=notes] pre").inner_text().splitlines()
        names = {"nn": torch.nn, "x": as_printed(numbers.tensor)}
        exec(html.unescape(making), names)
        (weight,) = names["conv"].parameters()
        weight.data = torch.stack([as_printed(each.values) for each in numbers.filters]).reshape(weight.shape)

        def run(x):
            exec(running, scope := names | {"x": x})
            return scope["y"]

        self.x, self.y = names["x"].numpy(), run(names["x"]).detach().numpy()
        self.jacobian = torch.autograd.functional.jacobian(run, names["x"]).reshape(self.y.size, -1).numpy()


def numbers_in(text):
    return [int(each) for each in re.findall(r"-?\d+", text.replace("−", "-"))]


def stepped(lesson, kind, count):
    """The readout's lines at each step."""
    lesson.choose(kind, 0)
    for _ in range(count):
        yield [line.strip() for line in lesson.readout_element.locator("p").all_text_contents()]
        lesson.press("ArrowRight")


@pytest.mark.parametrize("query", SETTINGS)
def test_windows_are_pytorchs(app, query):
    lesson = app(f"windows?{query}&notation=pytorch")
    lab = Lab(lesson, query)
    for k, (name, total, cells, indices) in enumerate(stepped(lesson, "window", lab.y[0].size)):
        *window, number, _, _ = numbers_in(name)
        assert number == k
        assert lab.y[0][tuple(window[-lab.y[0].ndim :])] == lab.y.flat[k] == numbers_in(total)[-1]
        assert numbers_in(indices) == np.flatnonzero(lab.jacobian[k]).tolist()
        if code := re.search(r"x\[.*\]", cells):
            assert eval(
                code[0], {"x": np.arange(lab.x.size).reshape(lab.x.shape)}
            ).ravel().tolist() == numbers_in(indices)
    for k, (line, *_) in enumerate(stepped(lesson, "cell", lab.x.size)):
        *cell, index, value = numbers_in(line)
        assert (
            (index, value)
            == (k, lab.x.flat[k])
            == (np.ravel_multi_index(cell, lab.x.shape), lab.x[tuple(cell)])
        )


@pytest.mark.parametrize("query", SETTINGS)
def test_the_network_and_w_are_pytorchs_jacobian(app, query):
    lesson = app(f"network?{query}&notation=pytorch")
    lab = Lab(lesson, query)
    for j, (name, inputs, _) in enumerate(stepped(lesson, "window", lab.y.size)):
        assert (numbers_in(name)[0], numbers_in(name)[-1]) == (j, lab.y.flat[j])
        assert numbers_in(inputs) == [
            n for i in np.flatnonzero(lab.jacobian[j]) for n in (i, lab.jacobian[j, i])
        ]
    shown = [numbers_in(label) or [0] for _, label in sorted(lesson.labels("Wᵀ").items())]
    assert np.array_equal(np.reshape(shown, lab.jacobian.shape, order="F"), lab.jacobian)
    for line, *_ in stepped(lesson, "edge", 12):
        if line.startswith("Edge"):
            i, j, *_, omega = numbers_in(line)
            assert lab.jacobian[j, i] == omega
    j, i = np.argwhere(lab.jacobian)[-2]
    lesson.point("Wᵀ", j + i * lab.y.size)
    lesson.expect(f"Edge from input neuron {i} to output neuron {j}")


def test_the_switch_keeps_the_selection_and_changes_every_word(app):
    lesson = app("windows?shape=4,5,3&filter=2,2,3&stride=1,1,1&window=2,3,1")
    lit, prose = lesson.lit("Input"), lesson.main.locator(".lcnn-prose")
    expect(prose).to_contain_text("3:5 means 3, 4 and 5")
    lesson.push("PyTorch")
    lesson.expect("Window (0,1,2), number 6")
    lesson.expect_link("window=2,3,1&notation=pytorch")
    expect(prose).to_contain_text("2:5 means 2, 3 and 4")
    assert lesson.ready().lit("Input") == lit
    lesson.set("Go to", "0,2,0")
    lesson.expect_link("window=3,1,1")
    lesson.press("Shift+ArrowRight", "Shift+ArrowUp")
    lesson.expect("Window (0,1,1)")
    lesson.type_over("Input", 1, "77")
    lesson.expect_link("T:2,1,1:77")


@pytest.mark.parametrize(
    ("link", "paper", "pytorch", "following"),
    [
        ("forward?at=neuron:2", "sop 1, cell (2,1)", "conv 0, cell (1,0)", "conv 0, cell (1,1)"),
        ("forward?layout=neurons&at=input:2", "Input cell (2,1)", "Input cell (1,0)", "Input cell (1,1)"),
        ("backward?at=filter:2", "Filter 1, cell (2,1)", "Kernel 0, cell (1,0)", "Kernel 0, cell (1,1)"),
        ("backward?route=matrix&at=input:2", "Input cell (2,1)", "Input cell (1,0)", "Input cell (1,1)"),
        ("picture?at=sop:2", "Window (2,1) of filter F1", "Window (1,0) of kernel F0", "Window (1,1)"),
        ("volumes?pixels=12&at=neuron:2", "cell (2,1,1)", "cell (0,1,0)", "cell (0,1,1)"),
        (
            "volumes?pixels=12&look=upsampling&at=output:2",
            "Output 2, cell (2,1)",
            "Output 6, cell (1,0)",
            "Output 7",
        ),
        (
            "indices?numbering=padded&at=padded cell:2",
            "(2,1) has index 2",
            "(1,0) has index 7",
            "(1,1) has index 8",
        ),
    ],
)
def test_a_link_names_one_thing_in_both_notations(app, link, paper, pytorch, following):
    lesson = app(link)
    lesson.expect(paper)
    lesson.push("PyTorch")
    lesson.expect(pytorch)
    lesson.ready().press("ArrowRight")
    lesson.expect(following)
