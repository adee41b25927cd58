"""Receptive fields, for Explore's stages."""

from collections.abc import Sequence

from lcnn_viz.drawing.explaining import fields
from lcnn_viz.drawing.explaining.fields import keeps_channels
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.player import Expr

__all__ = ["field_corners", "keeps_channels"]


def field_corners(stages: Stages, stage: int, along: Sequence[Expr | int], earlier: int) -> list[list[Expr]]:
    return fields.field_corners(stages.network, stage, along, earlier)
