"""Signals as lines and scans as cuts: the right numbers, in the right places."""

import io
import wave

import nibabel
import numpy as np
import pytest
import torch
from scipy import ndimage
from torch import nn

import lcnn_viz as lv
from lcnn_viz.data import scans
from lcnn_viz.drawing.scans import Cutting
from lcnn_viz.drawing.signals import thinned
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.placing import field_of
from lcnn_viz.lessons.picture.recordings import Signal
from lcnn_viz.lessons.picture.scan import edge_maps
from lcnn_viz.lessons.picture.signal import filtered, peaks
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.player import Expr, table
from lcnn_viz.player.ranks import Cuts, Lines
from lcnn_viz.work.jobs import finish
from tests.readouts import OPERATIONS, Reader
from tests.visit.student import Student

RANDOM = np.random.RandomState(0)


def value_of(expression, cell=()):
    """Follows a look-up, as the player would."""
    if not isinstance(expression, Expr):
        return np.array([expression], float)
    if expression.operation in ("table", "variable"):
        return np.asarray(expression.arguments[0] if expression.operation == "table" else cell, float)
    return OPERATIONS[expression.operation](*(value_of(each, cell) for each in expression.arguments))


def panels(lesson, kind):
    return [panel for panel in finish(lesson.build()).panels if isinstance(panel, kind)]


def traced(x, *layers):
    torch.manual_seed(0)
    module = nn.Sequential(*layers).eval()
    return Explore.of_trace(lv.trace(module, torch.tensor(x[None], dtype=torch.float32))), module


@pytest.mark.parametrize("length", [8, 61, 1000])
def test_thinning_keeps_each_blocks_extremes_in_their_order(length):
    signals = RANDOM.randn(length, 2)
    for lane in range(2):
        blocks = np.split(signals[:, lane], range(8, length, 8))
        wanted = [block[k] for block in blocks for k in sorted([block.argmin(), block.argmax()])]
        assert thinned(signals)[:, lane].tolist() == wanted


@pytest.mark.parametrize("side", [3, 99])
def test_each_cell_of_a_cut_has_its_pixel_and_thinning_keeps_the_peak(side):
    tensor, through = RANDOM.rand(7, 5, 8, 2, 2), (2, 4, 3, 1)
    tensor[2, 1, 6, 1, 1] = -9
    cutting = Cutting(tensor.shape, (20, 9), through, side=side)
    pixels, cells = cutting.pixels(tensor), np.indices(tensor.shape[:-1]).reshape(4, -1)
    places = value_of(cutting.pixel([table(along) for along in cells], 1))
    misses = (cells != np.array(through)[:, None]).astype(int)
    is_cut = (misses[:3].sum(axis=0) < 3) & (misses[3] == 0) | (misses[:3].sum(axis=0) == 0)
    assert (np.isnan(places) == ~is_cut).all()
    shown, values = pixels[places[is_cut].astype(int)], tensor[*cells[:, is_cut], 1]
    assert (shown == values).all() if side == 99 else (abs(shown) >= abs(values)).all()


def test_cuts_have_the_cells_proportions():
    cuts = Cutting((10, 20, 5, 1), (30, 30), spacing=(1, 1, 6)).cuts
    assert [cut.box[2] / cut.box[3] for cut in cuts] == pytest.approx([2, 3, 1.5])


def test_the_signals_filters_agree_with_scipy_and_find_planted_beats():
    lead, places = 0.05 * RANDOM.randn(3000), [125, 700, 1333, 2900]
    for place in places:
        lead[place - 3 : place + 4] += [0.2, -0.5, 1, 2, 1, -0.8, 0.1]
    results = filtered(Signal(smooth=4), lead)
    for each in results:
        np.testing.assert_allclose(
            each.map, ndimage.correlate1d(lead, each.weights, mode="constant"), atol=1e-12
        )
    assert results[-1].map[125] == pytest.approx(1)
    assert peaks(results[-1].map, 0.5, apart=74).tolist() == places


def test_the_scans_filters_are_sobels():
    volume = RANDOM.rand(5, 6, 7)
    for axis, edges in enumerate(edge_maps(volume)):
        np.testing.assert_allclose(edges, ndimage.sobel(volume, axis, mode="constant") / 16, atol=1e-12)


def test_the_heartbeats_readout_has_its_own_numbers():
    lines, beat = (
        Reader(finish(lesson_at("picture?input=signal").build())).lines("cell", 360),
        scans.heartbeat(),
    )
    assert lines[0] == f"Sample 361, at 1 s, is {beat[360]:g} mV.".replace("-", "−")
    assert lines[2].endswith(f"= {beat[360] - beat[359]:.4g}".replace("-", "−"))


@pytest.mark.parametrize("notation", ["paper", "pytorch"])
def test_all_the_brains_cuts_pass_through_the_pinned_cell(notation):
    cuts = panels(lesson_at(f"picture?input=scan&cell=30,40,50&notation={notation}"), Cuts)
    assert [each.through for each in cuts] == [(29, 39, 49)] * 4
    assert (value_of(cuts[0].pixels)[: 94 * 116] == scans.brain()[:, :, 49].ravel("F")).all()


def test_a_sound_and_a_scan_open_as_what_they_are_and_the_photograph_stays():
    with wave.open(sound := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(RANDOM.randint(-999, 999, (4000, 2)).astype("<i2").tobytes())
    student = Student("picture?photo=bricks").load(sound.getvalue())
    signal = panels(student.lesson, Lines)[0]
    assert (signal.shape, signal.timeline.interval) == ((4000, 2), 1 / 8000)
    assert student.act("match", kind="cell", index=77).lesson.signals.match == 78
    scan = nibabel.Nifti1Image(RANDOM.rand(6, 6, 3, 4), np.diag([1, 1, 4, 1])).to_bytes()
    cuts = panels(student.load(scan).lesson, Cuts)[0].cuts
    assert [(cut.down, cut.across) for cut in cuts] == [(0, 1), (0, 2), (1, 2), (None, 3)]
    assert cuts[1].box[2] / cuts[1].box[3] == pytest.approx(2)
    assert student.press("input=photo").lesson.source.photo == "bricks"


def test_every_lead_is_drawn_or_said_to_be_left_out():
    x = RANDOM.randn(12, 900)
    lesson, _ = traced(x, nn.Conv1d(12, 3, 5))
    leads = panels(lesson, Lines)[0]
    drawn = value_of(leads.values, cell=np.arange(x.size))
    np.testing.assert_allclose(drawn, x.ravel(), atol=1e-6)
    scene = finish(lesson.at_layer(1).build())
    missing = 12 - scene.panels[0].shape[1]
    assert f"{missing} of 12 input channels are left out." in [words for _, words, _ in scene.legend]


@pytest.mark.parametrize("last", [nn.Conv1d(2, 2, 5, dilation=2), nn.Upsample(scale_factor=3)])
def test_a_long_signals_field_is_exact(last):
    x = RANDOM.randn(1, 3000)
    lesson, module = traced(x, nn.Conv1d(1, 2, 7, stride=2, padding=3), nn.AvgPool1d(3), last)
    inputs, stage = torch.tensor(x[None], dtype=torch.float32, requires_grad=True), len(lesson.stages) - 1
    for cell in (0, 201, 487):
        read = np.flatnonzero(torch.autograd.grad(module(inputs)[0, 0, cell], inputs)[0])
        ends = [value_of(end[0])[0] for end in field_of(lesson.stages, stage, [cell], 0)]
        assert ends == [read[0], read[-1]]


def test_a_layers_cell_lies_under_the_middle_of_what_it_reads():
    lesson, _ = traced(RANDOM.randn(1, 200), nn.Conv1d(1, 2, 21, stride=4))
    maps = panels(lesson, Lines)[1]
    assert maps.start + 3.5 * maps.step == 3 * 4 + 21 / 2


def test_a_scans_cuts_show_their_cells_and_move_in_every_layer_together():
    lesson, _ = traced(
        RANDOM.rand(1, 8, 12, 10), nn.Conv3d(1, 3, 3, padding=1), nn.MaxPool3d(2), nn.Conv3d(3, 2, 1)
    )
    chosen = lesson.at(Neuron(1, int(np.ravel_multi_index((6, 3, 9, 0), (8, 12, 10, 3), order="F"))))
    assert {each.through for each in panels(chosen, Cuts)} == {(6, 3, 9), (3, 1, 4)}
    figure = finish(chosen.figure())
    picture = figure.picture(1, (9, 9), [0, 2])
    cells = np.arange(np.prod(picture.grid.shape))
    neurons = value_of(picture.neuron, cell=cells)
    values = figure.run.forward.values[1][neurons.astype(int), 0]
    drawn = value_of(picture.value(table(neurons).unravel(picture.shape)))
    assert np.isfinite(drawn).sum() == 2 * (8 * 12 * 10 - 7 * 11 * 9)
    np.testing.assert_allclose(drawn[np.isfinite(drawn)], values[np.isfinite(drawn)], atol=picture.unit / 2)


@pytest.mark.parametrize(
    ("link", "kind"),
    [
        ("windows?shape=500&filter=3&padding=2", Lines),
        ("windows?shape=30,30,30&filter=2,2,2", Cuts),
        ("forward?shape=200&filter=3&layers=conv:2;relu;max:2", Lines),
        ("backward?shape=10,10,10&filter=2,2,2&layers=conv:2;relu", Cuts),
        ("train?task=signals&epochs=1", Lines),
    ],
)
def test_other_pages_draw_by_rank(link, kind):
    assert panels(Student(link).lesson, kind)
