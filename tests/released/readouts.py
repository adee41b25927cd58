"""The numbers that the pages read out. Run with another version on the path, it records that version's."""

import json
import re
from pathlib import Path

from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.work.jobs import finish
from tests.readouts import Reader

RECORD = Path(__file__).with_suffix(".json")
NUMBER = re.compile(r"−?\d+(?:,\d{3}\b)*(?:\.\d+)?(?:e[−+]?\d+)?")
NETWORKS = [
    "",
    "pooling=mean&activation=tanh&loss=squared&hidden=0",
    "shape=9&filter=3;2&stride=2;1&padding=1&pool=2;3&pool_stride=1&activation=sigmoid",
    "shape=5,6&filter=2,2;2,3&padding=1,0:2&dilation=2,1&holes=F1:1,2;T:2,2&skip=F2:2,*&pool_stride=1",
    "shape=3,4,3,3&filter=2,2,2,1&stride=1,2,1,1&activation=identity&notation=pytorch",
    "layers=conv;conv:2,1,3,2,1,2;tanh;add@1,3;max:2",
    "layers=conv:2,1,3,2,1,1,reflect;conv:2,2,3,1,2,1,circular;up:2;tconv:2,2,3,1,1,2;mean:2",
    "layers=conv:2,2;pad:1;linear:2x1;adaptive:3x2;softmax;globalmean;mul@-1,-2;globalmax",
]
CELLS = ["1&cell=14,14,2", "2&cell=9,15,1", "3&cell=4,7,2", "5&cell=4,4,2", "8&cell=7", "0&cell=9,15,1"]
LINKS = [
    *(f"{page}?{network}" for page in ("forward", "backward") for network in NETWORKS),
    "backward?route=matrix",
    "train?recipe=epochs:2",
    *(f"explore?layer={cell}&direction={way}" for cell in CELLS for way in ("forward", "backward")),
    *(f"channels?{query}" for query in ("", "view=groups", "view=transposed", "view=padding")),
    "volumes?pixels=12&stack=conv:3;conv:4,2;max:2;up:2&probe=2,3,4",
]


def numbers_read(link):
    """For some selections of each kind, the distinct numbers of the readout."""
    lesson = lesson_at(link)
    reader = Reader(scene := finish(lesson.build()))
    if lesson.slug == "explore":
        chosen = [scene.find(lesson.pin), *((kind, 0) for kind in ("edge", "subtotal") if reader.count(kind))]
    else:
        steps = {kind: reader.count(kind) // (14 if kind == "neuron" else 3) + 1 for kind in reader.kinds}
        chosen = [(kind, n) for kind, step in steps.items() for n in range(0, reader.count(kind), step)]
    return {
        f"{kind} {index}": " ".join(dict.fromkeys(NUMBER.findall(" ".join(reader.lines(kind, index)))))
        for kind, index in chosen
    }


if __name__ == "__main__":
    record = (f"{json.dumps(link)}: {json.dumps(numbers_read(link), ensure_ascii=False)}" for link in LINKS)
    RECORD.write_text("{\n" + ",\n".join(record) + "\n}\n", encoding="utf-8")
