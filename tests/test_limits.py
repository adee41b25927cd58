"""What is past a limit is refused by name, in a process with too little memory to have made it first."""

import json
import multiprocessing
import struct
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.data.readers import read_bytes
from lcnn_viz.settings.lesson_file import read_lesson

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cap is Linux's RLIMIT_AS.")

HEADROOM = 100_000_000  # Bytes, beyond what the imported program has.


def cap_memory():
    import resource

    most = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + HEADROOM
    resource.setrlimit(resource.RLIMIT_AS, (most, most))


def capped(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), cap_memory) as process:
        process.submit(function, *arguments).result()


def npy(*shape, dtype="<f8"):
    """The header alone."""
    file = BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
    return file.getvalue()


def png(side):
    """The header alone."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def zipped(members):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def network(shape, *layers):
    saved = json.loads(nn.save_network(nn.Network((1,), [nn.ReLU()]))) | {"version": 1}
    return json.dumps(saved | {"shape": shape, "layers": [{"kind": k, **s} for k, s in layers]}).encode()


def lesson(values):
    """With these values as its input."""
    arrays = {"a": {"type": values.dtype.name, "shape": values.shape, "note": ""}}
    text = json.dumps({"format": 1, "page": "windows", "link": {"data": "file:a"}, "arrays": arrays})
    return zipped({"lesson.json": text, "a": values.tobytes()})


def test_the_cap_stops_a_large_array():
    with pytest.raises(MemoryError):
        capped(np.ones, HEADROOM // 4)


@pytest.mark.parametrize(
    ("link", "limit"),
    [
        *[
            (f"{slug}?{query}", limit)
            for slug in ("windows", "indices", "network", "forward", "backward")
            for query, limit in [
                ("shape=100000,200000", limits.CELLS),
                ("shape=5,5&padding=99999&stride=99999", limits.CELLS),
                ("shape=2000,2000&filter=9,9", limits.CONNECTIONS),
            ]
        ],
        ("windows?shape=9,9,9,9,9,9,9,9,9", limits.RANK),
        ("windows?shape=2000,2000&filter=2000,2000", limits.FILTER_CELLS),
        ("windows?shape=2400,2400&filter=1;1;1", limits.SOP_NEURONS),
        ("network?filter=" + "1;" * 9, limits.FILTERS),
        ("windows?holes=" + "T:1,1;" * 501, limits.EDITS),
        ("windows?shape=" + "1" * 60_001, limits.LINK_CHARACTERS),
        ("forward?shape=400,400&filter=3&hidden=64", limits.PARAMETERS),
        ("forward?shape=1000,1000&filter=5&pool=20", limits.DRAWN_PASS),
        ("backward?shape=900,900&filter=3&pool=20&steps=50&stride=1,2", limits.STEPPING_WORK),
        ("picture?kernels=" + "identity;" * 5, limits.PICTURE_FILTERS),
        ("picture?own=;16,1:" + ",".join("1" * 16), limits.PICTURE_FILTER),
        ("volumes?stack=conv:512;conv:8", limits.VOLUME_CELLS),
        ("volumes?stack=conv:200;conv:200", limits.NETWORK_WORK),
        ("volumes?stack=" + "up:2;" * 11, limits.DRAWN_LAYERS),
        ("train?recipe=epochs:200;batch:1", limits.TRAINING_STEPS),
    ],
    ids=lambda value: value[:50] if isinstance(value, str) else "",
)
def test_links(link, limit):
    with pytest.raises(lv.InputError, match=f"{limit.unit}, but the limit is {limit.most:,}"):
        capped(lv.scene, link)


def test_own_filters_count_towards_the_limit():
    with pytest.raises(lv.InputError, match=f"more than {limits.FILTERS.most} filters"):
        capped(lv.scene, "network?data=" + ";" * 9 + "1,1:1")


FILES = {
    "npy": (read_bytes, lambda: npy(10**6, 10**6), limits.CELLS),
    "npy axes": (read_bytes, lambda: npy(*[1] * 70) + bytes(8), limits.ARRAY_RANK),
    "npz": (read_bytes, lambda: zipped({"a.npy": npy(10**6, 10**6)}), limits.CELLS),
    "table": (read_bytes, lambda: b"1,2\n" * 3_000_001, limits.CELLS),
    "table with a title": (read_bytes, lambda: b"a;b\n" + (b"1," * 2999 + b"1\n") * 2001, limits.CELLS),
    "empty cells": (read_bytes, lambda: b"1,2" + b"," * 6_000_001, limits.CELLS),
    "rows": (read_bytes, lambda: b"1\r" * 2_000_000, limits.TEXT_ROWS),
    "brackets": (read_bytes, lambda: b"[" + b"1," * 6_000_001 + b"];", limits.CELLS),
    "empty brackets": (read_bytes, lambda: b"[[1]" + b"[]" * 2_000_000 + b"]", limits.TEXT_ROWS),
    "deep brackets": (read_bytes, lambda: b"[" * 33 + b"1" + b"]" * 33, limits.ARRAY_RANK),
    "network's rows": (nn.load_network, lambda: b"[" + b"[]," * 3_000_000 + b"0]", limits.TEXT_ROWS),
    "network's numbers": (nn.load_network, lambda: b"[" + b"0.1," * 6_000_001 + b"0]", limits.CELLS),
    "png": (read_bytes, lambda: png(12_000), limits.PIXELS),
    "huge png": (read_bytes, lambda: png(1_000_000), limits.PIXELS),
    "data cells": (nn.read_data_set, lambda: zipped({"x.npy": npy(10**6, 10**3)}), limits.DATA_CELLS),
    "data bytes": (nn.read_data_set, lambda: zipped({"x.npy": npy(10**6, 50)}), limits.DATA_BYTES),
    "data axes": (nn.read_data_set, lambda: zipped({"x.npy": npy(*[1] * 70) + bytes(8)}), limits.ARRAY_RANK),
    "network input": (nn.load_network, lambda: network([10**6, 10**6], ("ReLU", {})), limits.CELLS),
    "layers": (nn.load_network, lambda: network([1], *[("ReLU", {})] * 257), limits.LAYERS),
    "dense": (
        nn.load_network,
        lambda: network([9000], ("Dense", {"neurons": 9000})),
        limits.NETWORK_PARAMETERS,
    ),
    "upsampling": (
        nn.load_network,
        lambda: network([9], ("Upsample", {"factor": 10**9})),
        limits.NETWORK_NEURONS,
    ),
    "filters": (
        nn.load_network,
        lambda: network([9], ("Convolution", {"filters": 10**9})),
        limits.NETWORK_FILTERS,
    ),
    "many large filters": (
        nn.load_network,
        lambda: network([2000, 2000], ("Convolution", {"filters": 512, "size": 1000})),
        limits.NETWORK_PARAMETERS,
    ),
    "padding": (
        nn.load_network,
        lambda: network([8, 8], ("Convolution", {"filters": 1, "padding": 10**5, "stride": 10**5})),
        limits.CELLS,
    ),
    "pool padding": (
        nn.load_network,
        lambda: network(
            [1, 10**6], ("MaxPool", {"size": [10**6, 1], "stride": 10**6, "padding": [500_000, 0]})
        ),
        limits.CELLS,
    ),
    "lesson's text": (
        read_lesson,
        lambda: zipped({"lesson.json": "[" + "[]," * 3_000_000}),
        limits.LESSON_TEXT,
    ),
    "lesson's axes": (read_lesson, lambda: lesson(np.ones([1] * 9)), limits.RANK),
    "lesson's cells": (read_lesson, lambda: lesson(np.ones((4000, 4000), np.uint8)), limits.CELLS),
}


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    read, content, limit = FILES[name]
    with pytest.raises(lv.InputError, match=f"limit (is|of) {limit.most:,}"):
        capped(read, content())


def test_a_file_that_is_too_long_is_not_opened(tmp_path):
    with (path := tmp_path / "long").open("wb") as file:
        file.truncate(10 * HEADROOM)
    with pytest.raises(lv.InputError, match=f"limit is {limits.UPLOAD_BYTES.most:,}"):
        capped(lv.read_tensor, path)
