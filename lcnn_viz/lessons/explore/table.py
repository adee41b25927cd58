"""Every layer's shape, parameters, multiply-adds, receptive field and line of PyTorch."""

import re

from lcnn_viz import nn
from lcnn_viz.core.notation import PAPER
from lcnn_viz.core.words import shape_text
from lcnn_viz.lessons.explore.stages import Stages
from lcnn_viz.lessons.lesson import markdown_table
from lcnn_viz.nn.calls import NoLine
from lcnn_viz.nn.summary import ELSEWHERE


def model_line(layer: nn.Layer) -> str:
    """Empty if there is none. A model's axes are stored in its own order, so they are not rearranged."""
    try:
        return layer.line(PAPER)
    except NoLine:
        return ""


def _plain(name: str) -> str:
    """A user's name for a layer, with nothing in it that Markdown or a notation would act on."""
    return re.sub(r"[^\w .-]", "", name[-60:]).replace("_", r"\_")


def layers_table(stages: Stages) -> str:
    summary, shape = nn.summarize(stages.network), stages.notation.shape
    heading = (
        "Layer:",
        "Kind",
        "Name",
        "Reads",
        "Output",
        "Parameters:",
        "Multiply-adds:",
        "Receptive field",
        "PyTorch",
    )
    rows: list[tuple[object, ...]] = [(0, "input", "", "", shape(stages.shape(0)), "", "", "", "")]
    for stage, row in enumerate(summary.rows, 1):
        reads, line = ", ".join(map(str, stages.network.reads[stage - 1])), model_line(stages.layer(stage))
        counts = (f"{row.parameters:,}", f"{row.multiply_adds:,}")
        field = shape_text(row.field or ()) or "all"
        rows.append(
            (
                stage,
                _plain(row.title),
                _plain(stages.own_name(stage)),
                reads,
                shape(stages.shape(stage)),
                *counts,
                field,
                line and f"`{line}`",
            )
        )
    if summary.elsewhere:
        rows.append(("", ELSEWHERE, "", "", "", f"{summary.elsewhere:,}", "", "", ""))
    totals = (
        "",
        "**Total**",
        "",
        "",
        "",
        f"**{summary.parameters:,}**",
        f"**{summary.multiply_adds:,}**",
        "",
        "",
    )
    rows = [heading, *rows, totals]
    if not any(stages.network.names):
        rows = [(*row[:2], *row[3:]) for row in rows]
    key = "Parameters include the biases. A receptive field is that of a middle cell, padding included."
    return f"### Every layer\n{markdown_table(list(map(str, rows[0])), *rows[1:])}\n\n{key}"
