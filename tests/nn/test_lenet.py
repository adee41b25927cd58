from hashlib import sha256

import numpy as np
import pytest

import lcnn_viz as lv
from lcnn_viz import nn
from lcnn_viz.data.digits import digit_from_picture, digit_from_strokes
from lcnn_viz.data.mnist import mnist
from lcnn_viz.data.strokes import as_strokes
from lcnn_viz.nn import pretrained
from scripts import train_lenet
from tests.digit_samples import UNSEEN, pasted, penned, photographed, printed, written


def accuracy(labelled):
    labels, digits = zip(*labelled, strict=True)
    return np.mean(pretrained.lenet().network.forward(np.array(digits)).outputs.argmax(axis=0) == labels)


def test_the_held_out_digits_are_those_that_training_left_out():
    """If this fails, the split has changed, and LeNet must be trained again."""
    assert sha256(mnist().held_out.vectors.tobytes()).hexdigest()[:16] == "ae4d2830b7c4f765"


def test_lenet_reads_digits_that_it_has_not_seen():
    assert nn.score(pretrained.lenet().network, mnist().held_out).accuracy >= 0.98


def test_lenet_is_traced_by_name():
    held_out = mnist().held_out
    x = np.array([held_out.tensor(k) for k in range(20)])[:, None]
    trace = lv.trace("lenet", x)
    assert np.mean(trace.output.argmax(axis=1) == held_out.labels[:20]) > 0.9
    assert trace.gradient(3).shape == x.shape and trace.gradient(3)[0].any()


def test_training_on_from_lenet_leaves_it_as_it_is():
    network, data = pretrained.lenet().network, mnist()
    few = nn.DataSet(data.classes, *[train_lenet.part(data.training, slice(20))] * 2)
    *_, last = nn.train(network, few, epochs=1, optimizer=nn.SGD(0.01))
    assert not np.array_equal(last.network.parameters, network.parameters)
    with pytest.raises(ValueError, match="read-only"):
        network.weights[0][0][0, 0] = 0


def test_nine_in_ten_drawn_digits_are_right():
    samples = written(UNSEEN, np.random.RandomState(0))
    assert accuracy((digit, digit_from_strokes(as_strokes(strokes))) for digit, _, strokes in samples) >= 0.9


MISSED = pytest.mark.xfail(strict=True, reason="34 of 40: LeNet misreads the 1 and the 6 of Pillow's font")


@pytest.mark.parametrize("source", ["pen", "mnist", pytest.param("print", marks=MISSED)])
def test_nine_in_ten_photographed_digits_are_right(source):
    random, held_out = np.random.RandomState(0), mnist().held_out
    pages = {
        "pen": ((digit, penned(strokes, random)) for digit, _, strokes in list(written(UNSEEN, random))[::3]),
        "print": ((k % 10, printed(k % 10, None, random)) for k in range(40)),
        "mnist": ((held_out.labels[k], pasted(held_out.tensor(k), random)) for k in range(40)),
    }
    assert accuracy((d, digit_from_picture(photographed(ink, random))) for d, ink in pages[source]) >= 0.9


def test_the_training_script_learns_and_repeats_itself(monkeypatch):
    monkeypatch.setattr(train_lenet, "EPOCHS", 3)
    training = mnist().training
    first, second = (train_lenet.trained(train_lenet.part(training, slice(600))) for _ in range(2))
    assert np.array_equal(first.parameters, second.parameters)
    assert nn.score(first, train_lenet.part(training, slice(600, 900))).accuracy > 0.6
