"""What a change costs on the network."""

import gc
import json
import tracemalloc

import numpy as np
import pytest

from lcnn_viz.data.downloads import npy
from lcnn_viz.lessons.convolution.lesson import EXAMPLES
from lcnn_viz.player.tables import PAGE, compressed
from lcnn_viz.visit.view import reply_to
from lcnn_viz.work.cache import CACHE
from tests.visit.student import ADDRESS, Student


def over_a_network(student, **request):
    """The view, the tables or pages that came with it, and the reply's size."""
    usual = {"tab": student.tab, "browser": student.browser, "address": ADDRESS, "events": []}
    reply = reply_to(json.dumps({**usual, "digest": "", "tables": [], **request}).encode())
    head, _, rest = reply.partition(b"\n")
    view, tables = json.loads(head), {}
    for name, _, size in view["tables"]:
        tables[name], rest = rest[:size], rest[size:]
    return view, tables, len(compressed(reply, len(head)))


@pytest.mark.parametrize("page", ["windows", "backward"])
def test_example_3_travels_once(page):
    student = Student(f"{page}?net=own&{EXAMPLES['Example 3']}")
    _, tables, size = over_a_network(student)
    assert size < 300_000
    if page == "windows":
        assert size > 200_000  # The input itself.
        assert over_a_network(student.set("Stride, axis 1", 5), tables=list(tables))[2] < 50_000


def test_a_large_picture_comes_page_by_page():
    photo = np.random.RandomState(0).rand(768, 1024, 3)
    student = Student("windows").load(npy(photo))
    view, tables, size = over_a_network(student)
    name = next(node[2] for node in view["scene"]["nodes"] if node[0] == "table" and node[3] == photo.size)
    assert (name in tables, size < 300_000) == (False, True)
    _, tables, _ = over_a_network(student, digest=view["digest"], wanted={name: [7, 2]})
    pages = photo.ravel(order="F").astype(np.float32).reshape(-1, PAGE)
    assert np.array_equal(np.frombuffer(tables[name], np.float32), pages[[7, 2]].ravel())
    assert over_a_network(student, isLocal=True)[1][name] == pages.tobytes()
    assert name not in over_a_network(student, isLocal=True, tables=[name])[1]


def test_only_the_controls_that_changed_are_sent():
    student = Student("explore")
    first, _, _ = over_a_network(student, partNames={})
    assert first["parts"] == student.view["parts"]
    assert over_a_network(student, partNames=first["partNames"])[0]["parts"] == {}
    later, _, _ = over_a_network(student.unfold("Change the input"), partNames=first["partNames"])
    assert later["parts"] == {"sidebar": student.view["parts"]["sidebar"]}


@pytest.mark.parametrize(("rows", "page"), [*enumerate(["windows", "network", "forward", "backward"], 301)])
def test_nothing_large_outlives_the_cache(rows, page):
    """Each has a shape of its own, since a cache that has it already would not grow."""

    def held_after(side):
        Student(f"{page}?net=own&shape={side},300&filter=2,2")
        CACHE.release(0)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(300)  # Its imports stay.
    tracemalloc.start()
    try:
        assert held_after(rows) < 300_000  # One table of its windows has 720,000 bytes.
    finally:
        tracemalloc.stop()
