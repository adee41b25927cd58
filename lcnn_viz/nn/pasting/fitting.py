"""A pasted model, laid on a page's input and classes. Whatever has to change for that is said."""

from collections.abc import Iterator
from typing import NamedTuple

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.nn.architecture import Step, Steps
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.maps import Vector, neuron_count
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.pasting.reader import read_pasted
from lcnn_viz.nn.pasting.recording import LayerUse, Written
from lcnn_viz.nn.pytorch_lines import misfit


class Fitted(NamedTuple):
    steps: Steps  # Those before the page's own last layer, which gives the scores.
    remarks: list[str]


def fitted_steps(text: str, shape: Shape, classes: int) -> Fitted:
    """
    >>> code = "nn.Conv2d(1, 4, 3), nn.Flatten(), nn.Linear(100, 10)"
    >>> print(*fitted_steps(code, (8, 8), 10).remarks, sep="\\n")
    Read 3 layers, with 1,490 parameters.
    Line 1: Linear expects 100 numbers, and gets 4×6×6 = 144. Here it takes those.
    """
    recording = read_pasted(text)
    uses, remarks = list(recording.uses), []
    if len(uses) > 1 and uses[-1].step.kind in ("softmax", "logsoftmax"):
        remarks.append(f"The last {uses.pop().written.name} is left to the loss, which has its own.")
    scores = Step("dense", (classes,))
    ends_in_scores = uses[-1].step.kind == "dense"
    if not ends_in_scores:
        remarks.append(f"A dense layer was added at the end, to give the {classes} classes their scores.")
    elif uses[-1].step != scores:
        last = uses[-1].written
        remarks.append(
            f"Line {last.line}: {last.name} is last, "
            f"so it has an output and a bias for each of the {classes} classes."
        )
    steps = tuple(use.step for use in (uses[:-1] if ends_in_scores else uses))
    names = [f"{written.name} on line {written.line}" for written, _ in uses] + ["the scores"]
    nodes = (step.node() for step in (*steps, scores))
    network = Network(
        shape, [Node(node.layer, node.reads, name) for node, name in zip(nodes, names, strict=False)]
    )
    _refuse_shared_weights(uses, network)
    used = {use.written for use in recording.uses}
    return Fitted(
        steps or (Step("flat"),),
        [
            f"Read {counted(len(recording.uses), 'layer')}, with {network.parameter_count:,} parameters.",
            *_other_rank(uses, network),
            *(
                remark
                for number, use in enumerate(uses, 1)
                for remark in _misfits(use.written, network, number)
            ),
            *(f"Line {each.line}: {each.name} is never used." for each in recording.made if each not in used),
            *remarks,
        ],
    )


def _refuse_shared_weights(uses: list[LayerUse], network: Network) -> None:
    weighted = [
        use.written for use, layer in zip(uses, network.layers, strict=False) if layer.parameter_count
    ]
    for written in weighted:
        if weighted.count(written) > 1:
            raise InputError(
                f"Line {written.line}: {written.name} is used twice, with the same weights. "
                "Here each use needs a layer of its own."
            )


def _other_rank(uses: list[LayerUse], network: Network) -> Iterator[str]:
    """Said once, of the first layer that has windows."""
    rank = len(network.maps[0][0])
    first = next((written for written, step in uses if written.call.rank and "size" in step.settings), None)
    if first and first.call.rank != rank:
        slides = f"slides along {first.call.rank} of the axes, and here along all {rank}"
        yield f"Line {first.line}: {first.name} {slides}."


def _misfits(written: Written, network: Network, number: int) -> Iterator[str]:
    """Where the code's own sizes are not those that arrive. PyTorch would stop there."""
    layer, expected = network.layers[number - 1], written.call.expects
    start = f"Line {written.line}: {written.name}"
    if isinstance(layer, Dense | Flatten):
        if isinstance(layer, Dense) and not isinstance(layer.maps_in[0], Vector):
            yield f"{start} gets maps, which PyTorch would need flattened first. Here they are."
        if expected not in (None, neuron_count(layer.maps_in)):
            arriving = _arriving(network, number)
            yield f"{start} expects {expected:,} numbers, and gets {arriving}. Here it takes those."
    elif written.call.signature.is_module and (right := misfit(written.call, layer)):
        wrong = written.call[right.partition("=")[0]]
        yield f"{start} is written for {wrong}, but what reaches it needs {right}. Here it has that."


def _arriving(network: Network, number: int) -> str:
    """How many numbers reach a layer and, if they were maps, from which: 16×5×5 = 400."""
    stage = network.reads[number - 1][0]
    count = network.sizes[stage]
    while (
        stage and isinstance(network.maps[stage][0], Vector) and not network.layers[stage - 1].parameter_count
    ):
        stage = network.reads[stage - 1][0]
    maps = network.maps[stage]
    if isinstance(maps[0], Vector) or network.sizes[stage] != count:
        return f"{count:,}"
    return f"{shape_text((len(maps), *PYTORCH.arranged(maps[0])))} = {count:,}"
