"""A layer whose numbers are no longer finite. It has no arithmetic to show, so it shows where they are."""

import numpy as np

from lcnn_viz.core.words import number_text
from lcnn_viz.lessons.explore.figure import DETAIL, ModelFigure
from lcnn_viz.player import strong, verbatim
from lcnn_viz.player.scene import Row

MAPS = 16


def overflow_detail(figure: ModelFigure) -> Row:
    stages, stage, chosen = figure.stages, figure.layer, figure.chosen
    if chosen:
        value = float(figure.run.forward.values[stage][chosen.number, 0])
        said = (
            "NaN, not a number" if np.isnan(value) else "infinite" if np.isinf(value) else number_text(value)
        )
        figure.tell(strong(verbatim(stages.cell_name(chosen))), f" is {said}.")
    else:
        figure.tell(strong(verbatim(stages.full_name(stage))))
    figure.tell(verbatim(figure.run.overflow_text))
    channels = figure.most_varied(stage, MAPS, [stages.channel_of(chosen)] if chosen else ())
    return [figure.picture(stage, (40, DETAIL), channels, side=56).titled(f"layer {stage}")]
