"""Whatever a link says, each lesson gives a scene or a message."""

from collections import Counter
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest

from lcnn_viz import InputError
from lcnn_viz.exercises import TOPICS
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.work.jobs import finish
from tests.links import PARAMETERS, parameters_of
from tests.oracles import random_query

HUGE = "9" * 15
ARRAYS = "1:0 2,2:0,0,0,0 1,3:1,-1e12,1e-300 3,3:5e-324,0,0,0,0,0,0,0,0 1,1,3:1,0,0 ;1,1:0 ;2:1e12,1e12"
EDITS = "T:1,1:1e12 T:*,*:0 T:*:-1e12 F1:*,*:0 F1:*,*:1e12 F1:*:1e-300 T:*,*:1e-300 F2:1,1:.5 F8:99,1:1"
SIZES = f"0 1 2 -1 1,1 2,1 3,3 1,40 2,2,2 {HUGE} 1,{HUGE}"

# Values at and past the edges, for every setting that is not a choice.
AWKWARD = {
    "shape": f"{SIZES} 30 17,26 3000,3 1,1,1,1,1,1,1,1 2,2,2,2,2,2,2,2",
    "filter": f"{SIZES} 1;2;1;2;1;2;1;2 6,7",
    "stride": f"{SIZES} 0;{HUGE}",
    "padding": f"{SIZES} same 0:4 9",
    "dilation": SIZES,
    "seed": "0 4294967295",
    "edits": EDITS,
    "holes": "T:*,* T:* T:1,1 F1:*,* F1:* F1:*,*,* F1:1,* F2:*,*",
    "skip": "F1:*,* F1:1,* F1:1 F1:*,1,* F2:1,1",
    "data": f"{ARRAYS} ;;;;;;;;1,1:1 ;;;;;;;;;1,1:1",
    "model": "lenet lenet lenet own opened9",
    "onnx": "1:0",
    "takes": "3,8,8",
    "white": "0 255",
    "mean": "0.5 1,2",
    "deviation": "0 1e-300",
    "classes": "a,b",
    "input": "draw own 2000 2001 cat",
    "image": ARRAYS,
    "strokes": "000___ w20",
    "shift": f"{SIZES} -28,28",
    "cover": f"{SIZES} 28,28",
    "patch": "5 60",
    "off": "0:1 1:1;2:6 7:400 12:10 13:1 1:7",
    "layer": "1 3 7 12 13",
    "through": "1 7",
    "from": "0:1 1:4704 1:4705 12:10 13:1",
    "active": "2 8",
    "present": "1",
    "predict": "1",
    "panel": "2",
    "unrolled": "37",
    "hide": "1 1,2 99",
    "cam": "1 7 13",
    "digit": "0 1",
    "examples": "1:0 ;",
    "examples_read": '{} {"label":7}',
    "half": "1:0",
    "marked": "1",
    "output": "1 2",
    "pair": "1,1 3,9 11,1 1",
    "findings": "0",
    "chosen_for": "other",
    "taken_on": "other",
    "signal": ARRAYS,
    "scan": ARRAYS,
    "lead": "1 2",
    "smooth": "1 2 201",
    "pattern": "3 4 201",
    "match": f"1 126 {HUGE}",
    "threshold": "1 100",
    "tissue": "1",
    "net": "small own own trained",
    "activation": "relu tanh sigmoid identity",
    "pooling": "max mean",
    "pool": f"{SIZES} 1;2",
    "pool_stride": SIZES,
    "layers": "conv relu flat;relu conv:1;up:2;mean:2 conv;conv:2@0,1 dense:1;conv:1 max:2/2 up:999999",
    "hidden": "0 1 64",
    "loss": "squared",
    "moment": "0 200",
    "typed": EDITS,
    "sample": f"{ARRAYS} 8,8:{','.join(['1e12'] * 64)}",
    "example": "1 60000000",
    "drawing": f"0 {'f' * 256}",
    "target": "0 2 9 99",
    "rate": "1e-300 1 1000",
    "steps": "1 3",
    "check": f"input:1 filter:1 input:0 filter:-1 filter:{HUGE} input:{HUGE} nothing:1",
    "task": "digits signals",
    "recipe": " ".join(
        f"epochs:1;filters:1;{change}"
        for change in [
            *(f"{name}:{size}" for name in ("size", "stride", "pool") for size in SIZES.split()),
            *["hidden:0", "pooling:mean", "batch:1024", "rate:1000", "rate:1000;optimizer:sgd"] * 3,
        ]
    ),
    "epoch": "0 200",
    "dataset": "1:0 ;",
    "network": "1:0 ;",
    "start": "lenet other",
    "fresh": "1",
    "compare": "1",
    "kept_layers": "relu conv;norm up:999999",
    "kept_recipe": "epochs:1 epochs:2;rate:1000",
    "kept_seed": "0 4294967295",
    "kept_network": "1:0 ;",
    "kept_start": "lenet other",
    "kept_fresh": "1",
    "scaling": "255;0;1 1;0,0;1 1e12;1e12;1e-30 1;0;0 1;0",
    "kept_scaling": "2;0.5;0.25 1;0;1e-300",
    "reading": '{} {"guess":true} {"label":7} {"nothing":1} []',
    "photo": "bricks coffee",
    "side": "3 4 5",
    "kernels": "; identity redness;gaussian",
    "strides": SIZES,
    "retyped": EDITS,
    "own": ARRAYS,
    "stack": "; up:4 up:2;up:2 conv:1,8,1,0 conv:2,8,7,6;up:4 conv:1,1,7,0 conv:1;conv:1,1,1,0;up:3",
    "banks": f"{ARRAYS} 3,3:1e12,0,0,0,0,0,0,0,-1e12 ;;3,3:1,0,0,0,0,0,0,0,0",
    "pixels": "3 4 7",
    "colours": "1",
    "relu": "1",
    "draw": "0 4294967295",
    "volume": "1 2 10",
    "slide": "2 512",
    "probe": f"{SIZES} 0,1,1 1,1,1 1,0,0 -1,-1,-1 2,{HUGE},1",
    "size": SIZES,
    "output_padding": SIZES,
    "channels": "1 2 8",
    "filters": "1 4 8",
    "groups": "1 2 8",
    "bias": "0 1e12 0.5,-1e-300",
    "stamp": "1 2 7",
    "enlarge": "3 4",
    "topics": " ".join(TOPICS),
    "level": "2 3",
    "about": "setting",
    "questions": "1 100",
    "question": "2 9 10 11 1000000000",
    "window": SIZES,
    "cell": SIZES,
    "weight": SIZES,
    "at": "edge:0 edge:1 sop:2 stage:99 :1",
}
CHOICES = {
    name: each.spelling.options
    for lesson in LESSONS.values()
    for name, each in parameters_of(lesson).items()
    if each.spelling.options
}
AWKWARD["sketch"] = AWKWARD["strokes"]
QUICK = {
    "kept_recipe": "epochs:1",
    "side": "12",
    "pixels": "9",
    "stack": "conv:3;conv:2,2;up:2",
    "recipe": "epochs:1;filters:1",
}
EVERY_LESSON = [each for each in LESSONS.values() if set(each().on_show()) - {"mode", "writing"}]


def random_link(random, lesson):
    """A setting that works, with a few awkward values thrown in."""
    link = dict(QUICK, about=random.choice(["generated", "setting", "setting"]))
    link["topics"] = random.choice(list(TOPICS))
    if random.rand() < 0.5 and "convolution" in lesson.members():
        link |= parse_qsl(random_query(random, random.randint(1, 5), random.randint(1, 3)))
    for name, values in AWKWARD.items():
        own = name in parameters_of(lesson).keys() - parameters_of(LESSONS["paper"])
        if random.rand() < (0.15 if own else 0.06):
            link[name] = random.choice(values.split())
    choices = {name: each.spelling.options for name, each in parameters_of(lesson).items()}
    return link | {
        name: random.choice(list(options))
        for name, options in choices.items()
        if options and name not in AWKWARD
    }


def outcome(lesson, link):
    """What the page does with a link."""
    settings, _ = lesson.read(link)
    try:
        scene = finish(settings.for_scene().build())
    except InputError as error:
        assert str(error).endswith(".")
        return "message"
    assert to_json(scene)
    assert isinstance(settings.notes(), str)
    try:
        scene.find(settings.pin)
    except InputError:
        return "scene and message"
    return "scene"


def test_every_setting_is_tried():
    assert set(PARAMETERS) <= AWKWARD.keys() | CHOICES.keys()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("lesson", EVERY_LESSON, ids=lambda lesson: lesson.slug)
def test_any_link_gives_a_scene_or_a_message(lesson):
    random, outcomes = np.random.RandomState(0), Counter()
    for _ in range(60):
        link = random_link(random, lesson)
        print(urlencode(link, safe=",:;*"))  # After a failure, the last line is the link at fault.
        outcomes[outcome(lesson, link)] += 1
    assert outcomes["scene"] > 15
    assert outcomes["message"] or not lesson.slug  # Start can show any drawing.
