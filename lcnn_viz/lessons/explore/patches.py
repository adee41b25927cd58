"""The patches that excite one filter most."""

from math import ceil

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import counted, number_text, shape_text
from lcnn_viz.lessons.explore.by_rank import picture_of
from lcnn_viz.lessons.explore.figure import DETAIL, ModelFigure
from lcnn_viz.lessons.explore.settings import Viewpoint
from lcnn_viz.nn.attribution import Excitement, most_exciting, peaks
from lcnn_viz.nn.edges import Neuron
from lcnn_viz.nn.summary import field_size
from lcnn_viz.player import Grid, strong, verbatim
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job

PATCHES, SIDE = 8, 56
SEARCHED = 200  # The most examples of the batch that are searched.
FRAME = "#808899"
ON_SHOW = -1  # Stands for the input on show among the examples.


def channel_in(figure: ModelFigure, stage: int, view: Viewpoint) -> int:
    """That of the chosen cell, or the one that is named, or else the most active."""
    maps = figure.values(stage)
    if figure.chosen and figure.layer:
        return figure.stages.channel_of(figure.chosen)
    if view.channel is None:
        return int(maps.reshape(-1, maps.shape[-1]).max(axis=0).argmax())
    if view.channel > maps.shape[-1]:
        raise InputError(f"Layer {stage} has {counted(maps.shape[-1], 'channel')}. Pick one of those.")
    return view.channel - 1


def patches(figure: ModelFigure, view: Viewpoint) -> Job[Row]:
    run, stages, batch = figure.run, figure.stages, figure.run.inputs.batch
    stage = figure.layer or next((k for k in range(1, len(stages)) if stages.layer(k).weight_shapes), 1)
    maps, channel = figure.values(stage), Neuron(stage, channel_in(figure, stage, view))
    count, network, example = min(batch.count, SEARCHED), run.model.network, run.given.example
    work = most_exciting(network, run.inputs.neurons, count, channel, PATCHES, run.forward.off)
    found = yield from run.batch_job(("patches", channel), work, count, "Searching for patches")
    if example is None or example >= count or not np.array_equal(run.given.picture, batch.picture(example)):
        count += 1
        here = peaks(network, stage, maps[..., channel.number], ON_SHOW, ceil(2 * PATCHES / count))
        found = sorted(here + found, key=lambda each: -each.value)[:PATCHES]
    name = f"{stages.name(stage)}, channel {channel.number + stages.notation.base}"
    figure.tell(strong(verbatim(name)), f": the patches that excite it most, in {counted(count, 'input')}.")
    size = f", up to {shape_text(field)}" if (field := field_size(network, stage)) else ""
    figure.tell(f"Each is one cell's receptive field{size}, under its value. Each map has its own.")
    pictures = {ON_SHOW: run.given.picture}
    for number in {each.example for each in found} - {ON_SHOW}:
        pictures[number] = batch.picture(number)
        yield from figure.pause()
    return [_crop(figure, pictures[each.example], each) for each in found]


def _crop(figure: ModelFigure, picture: Floats, found: Excitement) -> Grid:
    is_photograph = figure.run.inputs.takes_pictures
    cells = picture[found.field][..., : 3 if is_photograph else 1]
    crop = picture_of(cells, (6.2, DETAIL - 1), side=SIDE, photograph=is_photograph)
    if is_photograph:  # Or its white cells would be lost on the page.
        crop.box(figure.scene.always, [0, 0], [n - 1 for n in cells.shape[:-1]], 0, FRAME)
    return crop.titled(number_text(found.value, 3), shape_text(crop.shape[:-1]))
