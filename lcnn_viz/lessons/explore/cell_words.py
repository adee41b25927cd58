"""What the readout says of a chosen cell: its arithmetic, its number, its edges and its receptive field."""

from itertools import pairwise

import numpy as np

from lcnn_viz import nn
from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.words import counted, factor_text, number_text, shape_text
from lcnn_viz.lessons.explore.answer import neuron_name
from lcnn_viz.lessons.explore.board import Board
from lcnn_viz.lessons.explore.fields import input_field
from lcnn_viz.lessons.explore.sums import TERMS, Sum, sum_text
from lcnn_viz.nn.activations import Activation
from lcnn_viz.nn.edges import HAS_WINNERS, Neuron, edges_in
from lcnn_viz.player import result, strong, verbatim

PRODUCTS, SUBTOTALS = 49, 3  # The most that are written out.


def tell_forward(board: Board, own: Sum) -> None:
    chosen, made = own.chain[0], own.chain[-1]
    steps = [_made(board, own), *(_passed_on(board, *pair) for pair in pairwise(own.chain[::-1]))]
    board.tell(
        strong(board.stages.cell_name(chosen)),
        " = ",
        result(number_text(_at(board.run.forward.values, chosen))),
        ". ",
        " ".join(steps),
    )
    _tell_place(board, own, "enter" if made == chosen else f"enter its sum in layer {made.stage}")
    if own.maps[1:] and own.adds_up and not isinstance(own.layer, nn.Add):
        _tell_products(board, own)


def tell_backward(board: Board, own: Sum) -> None:
    chosen, last = own.chain[0], own.chain[-1]
    name, gradient = board.stages.cell_name(chosen), _gradient(board, chosen)
    of = verbatim(
        f" Raising it a little changes {neuron_name(board, board.start)} by that many times as much."
    )
    board.tell(strong(name), ": gradient ", result(gradient), ".", of)
    steps = [_passed_back(board, *pair) for pair in pairwise(own.chain)]
    board.tell(" ".join([_arriving(board, own, last), *steps[::-1]]))
    if own.maps[1:]:
        _tell_products(board, own)


def _made(board: Board, own: Sum) -> str:
    neuron, values = own.chain[-1], own.carried
    if not neuron.stage:
        before, scaling = board.run.given.picture.ravel(order="F")[neuron.number], board.run.model.scaling
        return (
            "The network gets this number."
            if scaling == nn.Scaling()
            else f"Before scaling it was {factor_text(before)}."
        )
    layer, total = own.layer, _made_value(board, neuron)
    if isinstance(layer, HAS_WINNERS):
        winner = Neuron(own.edges.stages[0], own.edges.ends[abs(own.edges.weights).argmax()])
        ties = " It is the first of those that tie." if (values == values.max()).sum() > 1 else ""
        cell = board.stages.notation.cell(board.stages.cell(winner))
        return (
            f"The largest of its window's {len(values):,} cells is {total}: the winner is cell {cell}.{ties}"
        )
    if isinstance(layer, nn.Multiply):
        return f"The product is {'·'.join(map(factor_text, values))} = {total}."
    if isinstance(layer, nn.Softmax):
        mine = factor_text(board.run.forward.stages[neuron.stage - 1].inputs[neuron.number, 0])
        share = f"exp {mine} / Σ exp of all {len(values):,} scores"
        return f"{f'log({share})' if isinstance(layer, nn.LogSoftmax) else share} = {total}."
    if not values.size:
        return f"It reads no cell, and is {total}."
    terms = _terms(own)
    if own.edges.bias is not None:
        terms = (
            f"{terms} + bias = {factor_text(own.subtotals.sum())} +" if own.maps[1:] else f"{terms} + bias"
        )
        terms += f" {factor_text(own.edges.bias)}"
    return f"{layer.title.capitalize()}: {terms} = {total}."


def _terms(own: Sum) -> str:
    if 1 < len(own.maps) <= SUBTOTALS:
        return " + ".join(map(factor_text, own.subtotals))
    if own.maps[1:]:
        return f"the sum of {len(own.maps):,} subtotals"
    order = np.argsort(-abs(own.products), kind="stable")
    return sum_text(own.carried[order], own.edges.weights[order], TERMS)


def _passed_on(board: Board, earlier: Neuron, later: Neuron) -> str:
    forward, layer = board.run.forward, board.stages.layer(later.stage)
    before, after = _at(forward.values, earlier), _made_value(board, later)
    if isinstance(layer, Activation):
        return f"Then {layer.title}({number_text(before)}) = {after}."
    if isinstance(layer, nn.BatchNorm | nn.Scale):
        (slope,) = edges_in(forward, later).weights
        shift = forward.stages[later.stage - 1].outputs[later.number, 0] - before * slope
        return "Then {}: {}·{} + {} = {}.".format(
            layer.title, *map(factor_text, (before, slope, shift)), after
        )
    return f"Layer {later.stage} passes it on."


def _arriving(board: Board, own: Sum, neuron: Neuron) -> str:
    if neuron == board.start:
        return "The backward pass starts here."
    if _is_off(board, neuron):
        return "Its channel is switched off, so no gradient reaches it."
    if own.products.size:
        pooled = isinstance(board.stages.layer(own.edges.stages[0]), HAS_WINNERS)
        route = (
            f"It won {counted(own.products.size, 'pooling window')}"
            if pooled and not own.maps[1:]
            else f"It feeds {counted(own.products.size, 'cell')}"
        )
        return f"{route}: Σ gradient·weight = {_terms(own)} = {_gradient(board, neuron)}."
    readers = [
        k
        for k, reads in enumerate(board.stages.network.reads[: board.start.stage], 1)
        if neuron.stage in reads
    ]
    if any(isinstance(board.stages.layer(k), HAS_WINNERS) for k in readers):
        return "It won no pooling window, so no gradient reaches it."
    return "It feeds nothing on the way to where the backward pass starts."


def _passed_back(board: Board, earlier: Neuron, later: Neuron) -> str:
    if _is_off(board, earlier):
        return "Its channel is switched off, so the gradient stops."
    (slope,) = edges_in(board.run.forward, later).weights
    closed = ", which is closed" if isinstance(board.stages.layer(later.stage), nn.ReLU) and not slope else ""
    step = f"× {factor_text(slope)} = {_gradient(board, earlier)}"
    return f"Back through {board.stages.title(later.stage)}{closed}: {step}."


def _tell_products(board: Board, own: Sum) -> None:
    edges = own.window().ravel()
    terms = sum_text(own.carried[edges], own.edges.weights[edges], PRODUCTS)
    board.tell(f"{own.map_name(own.open).capitalize()}: {terms} = {number_text(own.subtotals[own.open])}.")


def _tell_place(board: Board, own: Sum, enter: str) -> None:
    stages, chosen = board.stages, own.chain[0]
    notation, shape = stages.notation, stages.shape(chosen.stage)
    number = notation.number(chosen.number, shape)
    said = (
        f"It is neuron {number:,} of {stages.network.sizes[chosen.stage]:,}{{ by Lemma 2| in x.flatten()}}."
    )
    said += f" Edges: {(own.edges.ends >= 0).sum():,} {enter}." if own.products.size else ""
    field = input_field(stages, chosen.stage, stages.coordinates(chosen)[:-1])
    if chosen.stage and field is not None:
        ends = field.T.tolist()
        runs = " × ".join("".join(map(str, notation.run(low, high - low + 1))) for low, high in ends)
        size = shape_text(high - low + 1 for low, high in ends)
        said += f" Its receptive field is {runs} of the input ({size})."
    elif chosen.stage:
        said += " Its receptive field is the whole input."
    board.tell(said)


def _at(by_stage: list[Floats], neuron: Neuron) -> float:
    return float(by_stage[neuron.stage][neuron.number, 0])


def _made_value(board: Board, neuron: Neuron) -> str:
    made = number_text(float(board.run.forward.stages[neuron.stage - 1].outputs[neuron.number, 0]))
    return f"{made}, but this channel is switched off" if _is_off(board, neuron) else made


def _gradient(board: Board, neuron: Neuron) -> str:
    return number_text(_at(board.gradients, neuron))


def _is_off(board: Board, neuron: Neuron) -> bool:
    return board.stages.channel_of(neuron) in board.run.off.get(neuron.stage, ())
