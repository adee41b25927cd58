"""The patches that excite one filter most."""

import numpy as np

from lcnn_viz.core.words import counted, number_text, shape_text
from lcnn_viz.lessons.explore.figure import DETAIL, ModelFigure
from lcnn_viz.lessons.explore.pictures import Thumbnail
from lcnn_viz.nn.attribution import most_exciting
from lcnn_viz.player import strong
from lcnn_viz.player.scene import Row
from lcnn_viz.work.jobs import Job

PATCHES, SIDE = 8, 56


def patches(figure: ModelFigure) -> Job[Row]:
    """For the channel of the chosen cell, or else the most active one of the chosen layer."""
    run, stages = figure.run, figure.stages
    stage = figure.layer or next((k for k in range(1, len(stages)) if stages.layer(k).weight_shapes), 1)
    maps = figure.values(stage)
    usual = int(maps.reshape(-1, maps.shape[-1]).max(axis=0).argmax())
    channel = stages.channel_of(figure.chosen) if figure.chosen and figure.layer else usual
    others = run.inputs.others()
    pictures = (
        others
        if any(np.array_equal(run.given.picture, each) for each in others)
        else [run.given.picture, *others]
    )
    tensors = [run.model.scaling.apply(each) for each in pictures]
    work = most_exciting(run.model.network, tensors, stage, channel, PATCHES, run.off)
    found = yield from run.job(("patches", stage, channel), work, len(pictures), "Searching for patches")
    name = f"{stages.name(stage)}, channel {channel + stages.notation.base}"
    figure.tell(strong(name), f": the patches that excite it most, in {counted(len(pictures), 'input')}.")
    figure.tell(
        "Each is the receptive field of one cell, under that cell's value. Click a map to see its own."
    )
    looks, room = run.inputs.takes_pictures, (5.5, DETAIL - 1)
    crops = (
        Thumbnail(
            pictures[each.example][each.field][..., : 3 if looks else 1], room, side=SIDE, photograph=looks
        )
        for each in found
    )
    return [
        crop.titled(number_text(each.value, 3), shape_text(crop.shape[:-1]))
        for crop, each in zip(crops, found, strict=True)
    ]
