"""Every number in /pooling, /deep, /debugging and /ranks is true of its scene.

What training gives is stated as a wide bound, since its last digits differ from one BLAS to another.
"""

import re
from dataclasses import replace
from math import log, prod

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

from lcnn_viz import nn
from lcnn_viz.core import limits
from lcnn_viz.data import scans
from lcnn_viz.lessons.catalogue import GUIDES
from lcnn_viz.lessons.cnn.cases import case_of
from lcnn_viz.lessons.cnn.runs import Run, examined, run_of
from lcnn_viz.lessons.picture.scan import edge_filter, edge_maps
from lcnn_viz.lessons.picture.signal import filtered
from lcnn_viz.lessons.train.charts import LEAST_LOSS
from lcnn_viz.lessons.train.pairs import PAIRS
from lcnn_viz.nn.health import FindingKind
from lcnn_viz.nn.training import score
from lcnn_viz.work.jobs import finish
from tests.lessons.exploring import scene_of
from tests.lessons.test_our_guides import by_hand, lesson
from tests.readouts import Reader

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


class Claims:
    """Called with a step's number and its facts: it says each, and no other number but 0 and 1."""

    def __init__(self, slug):
        self.slug, self.checked = slug, set()

    def __call__(self, number, *facts, answer=None):
        question = self._step(number).question
        if question and question.typed:
            (right,) = (each.text for each in question.options if each.is_right)
            assert right == self._written(answer)
        stated = self._numbers(" ".join(map(self._written, facts)))
        assert self._said(number) - self._numbers(self._written(answer)) <= stated <= self._said(number)
        self.checked.add(number)

    def at(self, number, beat=0):
        return lesson(self.slug, number, beat)

    def unchecked(self):
        steps = range(1, len(GUIDES[self.slug].steps) + 1)
        return [number for number in steps if number not in self.checked and self._said(number)]

    def _step(self, number):
        return GUIDES[self.slug].steps[number - 1]

    def _said(self, number):
        """In its words, its question and its right answer."""
        step, asked = self._step(number), []
        if step.question:
            asked = [
                step.question.text,
                *(f"{o.text} {o.reason}" for o in step.question.options if o.is_right),
            ]
        return self._numbers(re.sub("<.*?>|&#?\\w+;", " ", " ".join([step.words, *asked])))

    @staticmethod
    def _written(fact):
        if isinstance(fact, tuple):
            return "×".join(map(str, fact))
        return "" if fact is None else fact if isinstance(fact, str) else f"{fact:,g}"

    @staticmethod
    def _numbers(text):
        return set(NUMBER.findall(text)) - {"0", "1"}


@pytest.fixture
def claims(request):
    claims = Claims(request.node.name.removeprefix("test_"))
    with threadpool_limits(1):  # As on the server. Threads slow these thin products down.
        yield claims
    assert claims.unchecked() == []


def over(percent, share):
    assert share > percent / 100
    return percent


def under(percent, share):
    assert share < percent / 100
    return percent


def at_chance(share):
    assert abs(share - 0.1) < 0.02
    return 10


def case(lesson):
    return finish(case_of(lesson.cnn, lesson.convolution, lesson.training))


def pinned(lesson):
    """The stage of Forward's pinned neuron, and its place there."""
    stage, number, sizes = 1, lesson.pin.number - 1, case(lesson).network.sizes
    while number >= sizes[stage]:
        stage, number = stage + 1, number - sizes[stage]
    return stage, number


def value(lesson):
    stage, number = pinned(lesson)
    return case(lesson).forward.values[stage][number, 0]


def field(network, stage, number):
    return tuple(map(len, nn.field_box(network, stage, number)))[:2]


def pinned_field(lesson):
    return field(case(lesson).network, *pinned(lesson))


def readout(lesson):
    return " ".join(Reader(scene_of(lesson)).lines(lesson.pin.kind, lesson.pin.number - 1))


def last(training):
    return finish(run_of(training).history(None))[-1]


def right(lesson):
    return last(lesson.training).held_out.accuracy


def kept_right(lesson):
    return last(lesson.kept_run.training).held_out.accuracy


def health(lesson, epoch=0):
    run = run_of(lesson.training)
    return finish(examined(finish(run.history(epoch))[-1].network, run.data))


def spreads(lesson):
    return [layer.spread for layer in health(lesson).layers]


def count(lesson, kind):
    return sum(isinstance(layer, kind) for layer in run_of(lesson.training).start.layers)


def parameters(training):
    return run_of(training).start.parameter_count


def test_pooling(claims):
    at = claims.at

    def window(lesson):
        """The top left one, by PyTorch."""
        tensor, kernel, *_ = by_hand(lesson.convolution)
        sums = torch.conv2d(torch.tensor(tensor)[None], torch.tensor(kernel)[None, None])
        return sums.relu()[0, :2, :2].numpy()

    sums, first = by_hand(at(1).convolution)[3], window(at(4))
    assert value(at(1, 1)) > 0 > value(at(1, 2)) and value(at(3, 1)) > 0 == value(at(3, 2))
    claims(1, sums.size)
    claims(2, value(at(2)), answer=value(at(2, 1)))
    claims(4, first.shape, sums.shape, *first.flat, answer=value(at(4, 1)))
    cells = [case(at(5, beat)).tensor[0, 0] for beat in range(3)]
    assert window(at(5, 1)).argmax() == first.argmax() != window(at(5, 2)).argmax()
    claims(5, *cells, first[0, 0], window(at(5, 1))[0, 0], answer=value(at(5, 1)))
    claims(6, *first.flat, answer=value(at(6, 1)))
    before_pooling = case(at(7)).backward.gradients[2]
    claims(7, before_pooling.size, answer=np.count_nonzero(before_pooling))
    assert "Shift by 3: the two maps are the same" in readout(at(8))
    assert "Shift by 3: the two maps differ" in readout(at(8, 1))
    assert "Shift by 2: the two maps are the same" in readout(at(8, 2))
    claims(8, at(8).pin.number - 1, at(8, 2).pin.number - 1)

    one, two, three = map(pinned_field, (at(9), at(9, 1), at(10, 1)))
    claims(9, one, answer=two)
    filters = case(at(10)).network.weights[:3]
    claims(10, one, three[0] - two[0], three, prod(three), answer=sum(each[0].size - 1 for each in filters))
    claims(11, *at(11).convolution.stride, pinned_field(at(11)), answer=pinned_field(at(11, 2)))
    dilated = replace(at(11), convolution=at(12, 1).convolution)
    span, _ = field(case(dilated).network, 1, 0)
    claims(12, at(12, 1)["dilation"], at(12, 2)["dilation"], one, span - one[0], prod(one), answer=span)

    lenet = [at(13), at(13, 1), at(13, 2), at(14)]
    fields = [field(each.stages.network, *each.chosen) for each in lenet]
    stride = (fields[2][0] - fields[1][0]) // (fields[0][0] - 1)
    claims(13, *fields[:2], fields[0][0] - 1, stride, answer=fields[2])
    claims(14, fields[3])


def test_deep(claims):
    at = claims.at
    for number, name in (5, "Initial weights"), (8, "Batch norm"), (10, "A residual"), (13, "Its cure"):
        assert (at(number).training.plan, at(number).kept_run.training) == PAIRS[name][:2]
    assert count(at(1), nn.Convolution) == 1
    claims(1, len(run_of(at(1).training).data.classes), at(1, 1).epoch, over(90, right(at(1))))
    claims(2, count(at(2), nn.Convolution), at(2, 1).epoch, at_chance(right(at(2))))
    assert spreads(at(3))[at(3, 2).pin.number - 1] == spreads(at(3))[-1] < 0.0001
    claims(3, round(spreads(at(3))[0], 2), 0.0001)
    assert all(0.01 < each < 1 for each in spreads(at(4, 1)))
    assert spreads(at(4, 3))[-1] > 100_000  # Beside the answer.
    scales = [run_of(at(4, beat).training).recipe.scale for beat in (1, 2)]
    claims(4, *scales, 100_000, 0.01)
    claims(5, scales[0], over(85, right(at(5))), at_chance(kept_right(at(5))))

    plain, normed = health(at(6)).layers, health(at(7, 1)).layers
    assert plain[1].gradient < 1e-9 and normed[1].gradient > normed[-1].gradient / 10
    claims(6, count(at(6), nn.Sigmoid), round(plain[-1].gradient, 1), "10⁻ 9")
    more = parameters(at(8).training) - parameters(at(6).training)
    claims(8, at(8).epoch, over(85, right(at(8))), at_chance(kept_right(at(8))), more)

    training = last(at(9).training).training.accuracy
    claims(9, count(at(9), nn.Convolution), at(9, 1).epoch, under(85, training))
    size = parameters(at(10).training)
    skips = count(at(10), nn.Add)
    claims(10, skips, over(85, right(at(10))), size, answer=size - parameters(at(9).training))

    few, many = run_of(at(11).training), run_of(at(12, 1).training)
    assert last(few.training).training.accuracy == 1
    sizes = len(few.data.classes), parameters(few.training), len(few.data.training)
    claims(11, *sizes, under(80, right(at(11))))
    losses = [moment.held_out.loss for moment in few.moments]
    assert losses[0] > 1.2 * min(losses) < losses[-1] and LEAST_LOSS < few.moments[-1].training.loss < 0.01
    claims(12, len(many.data.training), over(95, right(at(12, 1))))
    shift = run_of(at(13).training).recipe.shift
    assert shift == 6  # The question's 6 and 9 are digits.
    claims(13, sizes[2], shift, over(80, right(at(13))), 9)


@pytest.mark.parametrize("number", [9, 10])
def test_what_skips_gain_is_not_due_to_stale_running_statistics(number):
    run = run_of(lesson("deep", number).training)
    with threadpool_limits(1):
        moment = last(run.training)
        fresh, examples = moment.network.with_parameters(moment.network.parameters), run.data.training
        for first in range(0, 1280, 32):  # The weights stand still, so the statistics catch up.
            fresh.run(examples.neurons(slice(first, first + 32)), training=np.random.RandomState(0))
        assert score(fresh, run.data.held_out).accuracy == pytest.approx(moment.held_out.accuracy, abs=0.08)


def test_debugging(claims):
    at = claims.at

    def recipe(lesson):
        return run_of(lesson.training).recipe

    def kinds(lesson, epoch):
        return [finding.kind for finding in health(lesson, epoch).findings]

    faults = {
        2: FindingKind.DEAD,
        4: FindingKind.NO_ACTIVATION,
        6: FindingKind.SATURATED,
        8: FindingKind.EXPLODING,
    }
    fixed = {}
    for number, kind in (faults | {10: FindingKind.VANISHING, 12: FindingKind.DEAD}).items():
        asked, told = at(number), at(number + 1)
        fixed[number] = at(number + 1, len(GUIDES["debugging"].steps[number].phrases))
        assert not asked["findings"] and told["findings"] and asked.training == told.training
        assert kinds(told, told.opened().training.moment)[0] is kind
        assert kinds(fixed[number], 0) == kinds(fixed[number], None) == []
        assert (kinds(told, 0) == []) == (number == 2)  # Only the first is sound before training.

    claims(1, over(90, right(at(1))))
    claims(2, at_chance(right(at(2))))
    claims(3, recipe(at(3)).rate, recipe(fixed[2]).rate, over(90, right(fixed[2])))
    claims(4, len(run_of(at(4).training).data.classes), under(60, last(at(4).training).training.accuracy))
    assert parameters(at(5).training) == parameters(fixed[4].training) and right(at(4)) < 0.6
    claims(5, over(75, right(fixed[4])))
    tanh = at(6, 1).pin.number - 1
    assert health(at(6), None).layers[tanh].saturated > 0.5
    claims(6, under(60, right(at(6))), tanh)
    claims(7, recipe(at(7)).scale, over(90, right(fixed[6])))
    assert finish(run_of(at(8).training).history(0))[0].training.loss > 100_000
    claims(8, classes := len(run_of(at(8).training).data.classes), round(log(classes), 1), 100_000)
    claims(9, recipe(at(9)).scale, recipe(fixed[8]).scale, over(90, right(fixed[8])))
    assert health(at(10)).layers[1].gradient < 1e-6 and max(spreads(at(10))) < 1
    claims(10, at_chance(right(at(10))), "10⁻ 6")
    claims(11, count(at(11), nn.Sigmoid), over(85, right(fixed[10])))
    assert not run_of(at(12).training).start.parameters.any()
    claims(12, at_chance(right(at(12))))
    claims(13, over(90, right(fixed[12])))


def test_ranks(claims):
    at = claims.at

    def worked(number):
        return by_hand(at(number).convolution)

    signal, _, _, sums = worked(2)
    (window,) = at(2).pin.cell
    claims(2, *signal[window - 1 : window + 1], answer=sums[window - 1])

    def lines(lesson):
        return filtered(lesson.signals, scans.heartbeat())

    def sample(line, lesson):
        return line.map[lesson.pin.cell[0] - 1]

    (smooth, difference, matched), wide = lines(at(3)), lines(at(3, 3))[0]
    assert difference.weights.tolist() == worked(2)[1].tolist()
    assert sample(difference, at(3, 1)) > 0.2 and sample(difference, at(3, 2)) < -0.2
    assert sample(wide, at(3)) < sample(smooth, at(3)) / 3
    claims(3, scans.HEARTBEAT_RATE, len(smooth.weights), len(wide.weights))
    own, similar, between = (sample(matched, at(4, beat)) for beat in range(3))
    assert own == pytest.approx(1) and similar > 0.8 and abs(between) < 0.05
    claims(4, len(scans.heartbeat()), answer=len(matched.weights))

    photograph, layer = at(6).picture.numbers(at(6).source)
    assert [each.values.sum() for each in layer.filters] == [0, 0]
    sobel = layer.filters[0]
    claims(
        5,
        photograph.ndim,
        worked(5)[3].shape,
        sobel.values.shape,
        photograph.shape,
        answer=sobel.windows.counts,
    )
    block, kernel, *_ = worked(7)
    claims(7, block.ndim, block.shape, kernel.shape, answer=kernel.size)
    top = np.unravel_index(scans.tissue().astype(bool).argmax(), scans.brain().shape)
    down, *others = (abs(each[top]) for each in edge_maps(scans.brain()))
    assert down > max(others)
    claims(8, scans.brain().shape, edge_filter(0).shape)
    assert worked(9)[3].shape[2] == 1
    claims(10, at(10).stages.network.layers[0].size)

    tensor, kernel, _, sums = worked(11)
    claims(11, tensor.ndim, tensor.shape, kernel.shape, answer=kernel.size)
    (stride,) = at(12).convolution.stride
    starts = range(1, tensor.shape[2] - kernel.shape[2] + 2, stride[2])
    claims(12, stride, tensor.shape[2], kernel.shape[2], *starts, answer=sums.shape[2])
    tensor, kernel, windows, sums = worked(13)
    claims(13, tensor.size, sums.size, windows.size, answer=kernel.size)


@pytest.mark.parametrize("slug", ["deep", "debugging"])
def test_every_run_is_within_a_browsers_limits(slug, monkeypatch):
    monkeypatch.setattr(limits, "IN_BROWSER", True)
    for number, step in enumerate(GUIDES[slug].steps, 1):
        for beat in range(len(step.phrases) + 1):
            training = lesson(slug, number, beat).training
            assert Run(training).epochs == dict(training.recipe)["epochs"]


def test_a_wrong_or_untested_number_is_caught():
    for facts in (17,), (), (16, 17):
        with pytest.raises(AssertionError):
            Claims("pooling")(1, *facts)
