"""A class goes through all the guides, with its own seeds, answers, models and data."""

import time
from collections.abc import Iterator
from io import BytesIO
from statistics import median
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import torch

from benchmarks.crowds import MODEL_BOX, MOST_MEGABYTES
from benchmarks.lecture_hall import SIZE, STUDENTS, phone_photo, together, watched_server
from benchmarks.small_cnn import colour_examples, small_cnn
from benchmarks.student import Student
from benchmarks.tables import ms, row, table
from lcnn_viz.lessons.catalogue import GUIDES
from lcnn_viz.lessons.guides.guide import Guide
from lcnn_viz.nn import pretrained
from lcnn_viz.visit.view import control_called

PAUSE = 10  # Seconds on a step.


class Lab(NamedTuple):
    """One student's files."""

    model: bytes
    examples: bytes


def _lab(seed: int) -> Lab:
    x, y = colour_examples(256, seed)
    np.savez(examples := BytesIO(), x=(255 * x).byte().numpy(), y=y.numpy())
    with catch_warnings(action="ignore"):
        torch.onnx.export(small_cnn(seed), (x[:1],), model := BytesIO(), dynamo=False)
    return Lab(model.getvalue(), examples.getvalue())


def _read(student: Student, guide: Guide, number: int) -> Iterator[bool]:
    """Every step. Like the two below, it yields whether each piece of work was kept."""
    random = np.random.RandomState(number)
    for place, step in enumerate(guide.steps):
        time.sleep(PAUSE * random.uniform(0.3, 0.7))
        student.open(f"{guide.slug}?step={place + 1}")
        time.sleep(PAUSE * random.uniform(0.3, 0.7))
        if step.question:
            student.send({"type": "answer", "step": place, "given": "1"})
        for section in ("Values", "More settings"):
            if control_called(section, student.view):
                student.set(section, True)
        size = int(student.value_of(SIZE) or 0)
        for name, value in (("Seed", 1000 + number), (SIZE, size + random.randint(1, 4))):
            if (box := control_called(name, student.view)) and not box.get("disabled"):
                student.set(name, str(value))
                yield student.value_of(name) == str(value)
    verdicts = student.view["reading"]["verdicts"]
    yield from (str(place) in verdicts for place, step in enumerate(guide.steps) if step.question)


def _check_model(student: Student, lab: Lab) -> Iterator[bool]:
    student.to_the_end = True
    student.open("explore")
    student.set("Your own model", True)
    student.upload(MODEL_BOX, lab.model, "model.onnx")
    student.set("Your own examples", True)
    student.upload("Load a data set", lab.examples, "examples.npz")
    for direction in ("health", "examples"):
        student.set(f"Direction={direction}", True)
        yield all(each in student.view["query"] for each in ("model=own", "examples=file", direction))


def _filter_photo(student: Student) -> Iterator[bool]:
    student.open("picture?side=200")
    student.set("Your own data", True)
    student.upload("Choose a picture, a table or an array", phone_photo())
    student.set("Downloads and code", True)
    student.set("NumPy .npy")
    yield np.load(BytesIO(student.download)).shape == (150, 200)


def report() -> None:
    pretrained.fetch("resnet18")
    phone_photo()
    guides, labs = list(GUIDES.values()), {number: _lab(number) for number in range(0, STUDENTS, 3)}

    def study(number: int) -> tuple[Student, list[bool]]:
        student = Student(server.url, slow=number % 10 == 0)
        kept = list(_read(student, guides[number % len(guides)], number))
        if number in labs:
            kept += _check_model(student, labs[number])
        elif number % 6 == 1:
            kept += _filter_photo(student)
        return student, kept

    with watched_server() as server:
        start, (students, kept) = time.monotonic(), zip(*together(STUDENTS, study), strict=True)
        seconds, peak = time.monotonic() - start, max(server.megabytes)
    times = [each for student in students if not student.slow for each in student.times]
    columns = "All done", "Replies", "Errors", "Lost", "Median", "95th percentile", "Slowest", "Peak memory"
    table(f"{STUDENTS} students on {len(guides)} guides", *columns)
    row(
        f"{seconds:.0f} s",
        f"{len(times):,}",
        sum(len(each.errors) for each in students),
        f"{sum(each.count(False) for each in kept)} of {sum(map(len, kept)):,}",
        *map(ms, (median(times), float(np.percentile(times, 95)), max(times))),
        f"{peak:,.0f} MB" if peak < MOST_MEGABYTES else f"**{peak:,.0f} MB (miss)**",
    )
    for error in {error for each in students for error in each.errors}:
        print(f"\nAn error: {error}")
