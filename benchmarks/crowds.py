"""Crowds that do heavy work at once, until every student is done. Each row has a server of its own."""

import secrets
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from io import BytesIO
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np

from benchmarks.bystander import bystander
from benchmarks.lecture_hall import together, watched_server
from benchmarks.student import Student
from benchmarks.tables import ms, ratio, row, table
from lcnn_viz.data.mnist import MNIST
from lcnn_viz.nn import pretrained

MOST_MEGABYTES, MOST_MILLISECONDS, MOST_SLOWDOWN = 1500, 100, 1.5
MODEL_BOX = "Choose an .onnx file, with its .data file if it has one"


class Crowd(NamedTuple):
    title: str
    students: int
    work: Callable[[Student, int], object]  # The number makes it one student's own.
    prepare: Callable[[], object] = lambda: None


@cache
def mnist_file() -> bytes:
    """Of the size of Keras's mnist.npz: the bundled 10,000 digits, seven times."""
    with np.load(MNIST) as digits:
        x, y = digits["inputs"], digits["labels"]
    training = {"x_train": np.concatenate([x] * 6), "y_train": np.concatenate([y] * 6)}
    np.savez_compressed(file := BytesIO(), **training, x_test=x, y_test=y)  # type: ignore[arg-type]
    return file.getvalue()


@cache
def model_file(name: str) -> bytes:
    """Untrained, since only the sizes matter. ResNet-50 has 102 MB, and the wider ResNet-18 has 61."""
    import torch

    from benchmarks.torch_resnet import ResNet18, resnet50

    torch.manual_seed(0)
    module = resnet50() if name == "resnet50" else ResNet18()
    if name != "resnet50":
        module.fc = torch.nn.Sequential(torch.nn.Linear(512, 2700), torch.nn.Linear(2700, 1000))
    with catch_warnings(action="ignore"):
        x, file = torch.zeros(1, 3, 224, 224), BytesIO()
        torch.onnx.export(module.eval(), (x,), file, dynamo=False, do_constant_folding=False)
    return file.getvalue()


def _training(student: Student, number: int) -> None:
    student.open(f"train?task=mnist&recipe=epochs:2&seed={1000 + number}")


def _exploring(view: str, student: Student, number: int) -> None:
    student.open(f"explore?model=resnet18&shift={number // 8 + 1},{number % 8}{view}")


def _training_on_a_file(student: Student, number: int) -> None:
    student.open(f"train?task=signals&epoch=0&seed={1000 + number}")
    student.set("Your data or network", True)
    student.upload("Load a data set", mnist_file(), "mnist.npz")
    assert "dataset=" in student.view["query"], student.errors
    student.send({"type": "open", "link": f"train?{student.view['query']}".replace("epoch=0", "epoch=1")})


def _opening_a_file(name: str, student: Student, number: int) -> None:
    """Each file differs, by a doc string at its end, so that nothing is shared."""
    student.open("explore")
    student.set("Your own model", True)
    student.upload(MODEL_BOX, model_file(name) + b"\x32\x20" + secrets.token_hex(16).encode(), "model.onnx")
    assert "model=own" in student.view["query"], student.errors


def _fetch() -> None:
    pretrained.fetch("resnet18")


CROWDS = {
    "train": Crowd("train on MNIST for 2 epochs", 40, _training),
    "occlusion": Crowd(
        "ask for ResNet-18's occlusion", 4, partial(_exploring, "&direction=why&method=occlusion"), _fetch
    ),
    "patches": Crowd("ask for its patches", 30, partial(_exploring, "&direction=why&method=patches"), _fetch),
    "data": Crowd("upload one 12 MB data set, and train an epoch", 4, _training_on_a_file, mnist_file),
    "resnet50": Crowd(
        "uploads ResNet-50", 1, partial(_opening_a_file, "resnet50"), partial(model_file, "resnet50")
    ),
    "models": Crowd(
        "upload a 61 MB model each", 30, partial(_opening_a_file, "wider"), partial(model_file, "wider")
    ),
    "resnet18": Crowd("open ResNet-18", 60, partial(_exploring, ""), _fetch),
}


def _measure(crowd: Crowd, count: int) -> None:
    def work(number: int) -> Student:
        crowd.work(student := Student(server.url, to_the_end=True), number)
        return student

    def seconds_for(numbers: range) -> tuple[float, list[Student]]:
        start, students = time.perf_counter(), together(len(numbers), lambda n: work(numbers[n]))
        return time.perf_counter() - start, students

    crowd.prepare()
    with watched_server() as server:
        work(0)  # The first visit imports code, and reads bundled files.
        alone, _ = seconds_for(range(1, 2))
        with bystander(server.url) as times:
            seconds, students = seconds_for(range(2, 2 + count))
        slow, peak = float(np.percentile(times, 95)), max(server.megabytes)
    assert len({each.digest for each in students}) == count or students[0].files_sent, "Work was shared."
    row(
        f"{count} {crowd.title}",
        sum(len(each.errors) for each in students),
        f"{alone:.2f} s",
        f"{seconds:.1f} s",
        ratio(seconds / (count * alone), most=MOST_SLOWDOWN),
        f"{peak:,.0f} MB" if peak < MOST_MEGABYTES else f"**{peak:,.0f} MB (miss)**",
        ms(slow) if slow <= MOST_MILLISECONDS else f"**{ms(slow)} (miss)**",
        sum(each.files_sent for each in students),
        sum(any("queue" in label for label in each.labels) for each in students),
    )


def report(rows: Sequence[str], most: int) -> None:
    if unknown := set(rows) - set(CROWDS):
        raise SystemExit(f"There is no row {min(unknown)}, only {', '.join(CROWDS)}.")
    times = "One alone", "All done", "Against n times one"
    rest = "Peak memory", "A bystander's 95th percentile", "Files sent", "Saw their place"
    table("Crowds, until everyone is done", "Who", "Errors", *times, *rest)
    for name in rows or CROWDS:
        _measure(CROWDS[name], min(CROWDS[name].students, most))
