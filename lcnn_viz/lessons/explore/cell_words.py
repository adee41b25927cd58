"""What the readout says of a chosen cell: its arithmetic, its number, its edges and its receptive field."""

from itertools import pairwise

import numpy as np

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.pooling import ties_with
from lcnn_viz.core.words import counted, factor_text, number_text, shape_text
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.explaining.equations import Pieces, written_sum
from lcnn_viz.drawing.explaining.fields import input_field, is_upper_bound
from lcnn_viz.lessons.explore.answer import neuron_name
from lcnn_viz.lessons.explore.figure import ModelFigure
from lcnn_viz.lessons.explore.sums import Sum
from lcnn_viz.nn import Scaling
from lcnn_viz.nn.edges import Neuron, entering
from lcnn_viz.nn.explaining import Form, Role
from lcnn_viz.player import result, strong, table, verbatim

TERMS, PRODUCTS, SUBTOTALS = 6, 49, 3  # The most that are written out: of a sum, of a subtotal, and of those.


def tell_forward(figure: ModelFigure, cell: Sum) -> None:
    chosen, made = cell.chain[0], cell.neuron
    later = [piece for neuron in cell.chain[-2::-1] for piece in _passed_on(figure, neuron)]
    value = result(number_text(_at(figure.run.forward.values, chosen)))
    figure.tell(strong(figure.stages.cell_name(chosen)), " = ", value, ". ", *_made(figure, cell), *later)
    if made.stage and (note := _explanation(figure, made).note(table([made.number]))) is not None:
        figure.tell(note)
    _tell_place(figure, cell, "" if made == chosen else f" its sum in layer {made.stage}")
    if cell.adds_up and len(cell.maps) > 1 and len(cell.terms) > len(cell.maps):
        _tell_products(figure, cell)


def tell_backward(figure: ModelFigure, cell: Sum) -> None:
    chosen = cell.chain[0]
    name, gradient = figure.stages.cell_name(chosen), _gradient(figure, chosen)
    of = verbatim(
        f" Raising it a little changes {neuron_name(figure, figure.start)} by that many times as much."
    )
    figure.tell(strong(name), ": gradient ", result(gradient), ".", of)
    steps = [_passed_back(figure, *pair) for pair in pairwise(cell.chain)]
    figure.tell(*_arriving(figure, cell), *steps[::-1])
    if len(cell.maps) > 1:
        _tell_products(figure, cell)


def _explanation(figure: ModelFigure, neuron: Neuron) -> Explanation:
    stage = figure.run.forward.stages[neuron.stage - 1]
    return Explanation(stage, outputs=[neuron.number], largest_first=True)


def _made(figure: ModelFigure, cell: Sum) -> Pieces:
    neuron, layer = cell.neuron, cell.layer
    if not neuron.stage:
        if figure.run.model.scaling == Scaling():
            return ["The network gets this number."]
        return [f"Before scaling it was {factor_text(figure.run.given.picture.ravel('F')[neuron.number])}."]
    explanation, number = _explanation(figure, neuron), table([neuron.number])
    if explanation.equation is None:
        return [layer.words.forward, " Its backward pass gives the slopes of its edges."]
    if explanation.is_weighted and explanation.subtotals.most > 1:
        working = explanation.working_by_subtotals(number, most=SUBTOTALS)
    else:
        working = explanation.working(number, most=TERMS)
    title = layer.title[0].upper() + layer.title[1:]
    return [f"{title}: ", *working, f" = {_made_value(figure, neuron)}.", _winner(cell), _skip(cell)]


def _winner(cell: Sum) -> str:
    if cell.layer.form is not Form.MAXIMUM:
        return ""
    terms = cell.terms
    first = int(terms.slopes.argmax())
    winner = Neuron(cell.maps[terms.maps[first]].stage, int(terms.ends[first]))
    name = cell.stages.notation.cell(cell.stages.cell(winner))
    ties = (
        " It is the first of those that tie."
        if ties_with(terms.carried, terms.carried[first]).sum() > 1
        else ""
    )
    return f" Of these {len(terms):,} cells, the winner is cell {name}.{ties}"


def _skip(cell: Sum) -> str:
    """Which subtotal comes along a skip connection, if one does."""
    skips = [n for n, each in enumerate(cell.maps) if each.stage in cell.skips]
    if len(skips) != 1 or not cell.adds_up or len(cell.maps) == 1:
        return ""
    stage, amount = cell.maps[skips[0]].stage, number_text(cell.subtotals[skips[0]])
    return f" The {amount} comes by the skip, from {f'layer {stage}' if stage else 'the input'}."


def _passed_on(figure: ModelFigure, neuron: Neuron) -> Pieces:
    layer = figure.stages.layer(neuron.stage)
    if layer.copies:
        return [f" Layer {neuron.stage} passes it on."]
    working = _explanation(figure, neuron).working(table([neuron.number]))
    made = _made_value(figure, neuron)
    if not working:
        return [f" Then {layer.title} makes it {made}."]
    if layer.role is Role.ACTIVATION:
        return [" Then ", *working, f" = {made}."]
    stored = ", with its stored mean and variance" if layer.peers else ""
    return [f" Then {layer.title}{stored}: ", *working, f" = {made}."]


def _arriving(figure: ModelFigure, cell: Sum) -> Pieces:
    neuron, stages = cell.neuron, figure.stages
    if neuron == figure.start:
        return ["The backward pass starts here."]
    if _is_off(figure, neuron):
        return ["Its channel is switched off, so no gradient reaches it."]
    reading = enumerate(stages.network.reads[: figure.start.stage], 1)
    readers = [stages.layer(k) for k, reads in reading if neuron.stage in reads]
    verb, noun = (readers[0].words.verb, readers[0].words.noun) if len(readers) == 1 else ("feeds", "cell")
    if not len(cell.terms):
        if len(readers) == 1 and readers[0].form is Form.MAXIMUM:
            return [f"It {verb} no {noun}, so no gradient reaches it."]
        return ["It feeds nothing on the way to where the backward pass starts."]
    if len(cell.maps) > SUBTOTALS:
        working: Pieces = [f"the sum of {len(cell.maps):,} subtotals"]
    elif len(cell.maps) > 1:
        working = [" + ".join(map(factor_text, cell.subtotals))]
    else:
        working = written_sum(cell.terms.largest_first(), TERMS)
    route = f"It {verb} {counted(len(cell.terms), noun)}"
    return [f"{route}: Σ gradient·slope = ", *working, f" = {_gradient(figure, neuron)}.", _skip(cell)]


def _passed_back(figure: ModelFigure, earlier: Neuron, later: Neuron) -> str:
    if _is_off(figure, earlier):
        return " Its channel is switched off, so the gradient stops."
    stage = figure.run.forward.stages[later.stage - 1]
    (slope,) = entering(stage, np.array([later.number])).slopes
    closed = f", which is {stage.layer.words.closed}" if stage.layer.words.closed and not slope else ""
    step = f"{factor_text(_at(figure.gradients, later))}·{factor_text(slope)} = {_gradient(figure, earlier)}"
    return f" Back through {stage.layer.title}{closed}: {step}."


def _tell_products(figure: ModelFigure, cell: Sum) -> None:
    terms = written_sum(cell.terms.keep(cell.window().ravel()), PRODUCTS)
    total = number_text(cell.subtotals[cell.open])
    figure.tell(f"{cell.map_name(cell.open).capitalize()}: ", *terms, f" = {total}.")


def _tell_place(figure: ModelFigure, cell: Sum, entered: str) -> None:
    stages, chosen = figure.stages, cell.chain[0]
    notation, shape = stages.notation, stages.shape(chosen.stage)
    number = notation.number(chosen.number, shape)
    order = "{, counting down each column| in x.flatten()}"
    said = f"It is neuron {number:,} of {stages.network.sizes[chosen.stage]:,}{order}."
    if edges := (cell.terms.ends >= 0).sum():
        said += f" Edges: {edges:,} {'enters' if edges == 1 else 'enter'}{entered}."
    field = input_field(stages.network, chosen.stage, stages.coordinates(chosen)[:-1])
    if chosen.stage and field is not None:
        ends = field.T.tolist()
        runs = " × ".join("".join(map(str, notation.run(low, high - low + 1))) for low, high in ends)
        size = shape_text(high - low + 1 for low, high in ends)
        said += f" Its receptive field is {runs} of the input ({size})."
    elif chosen.stage:
        bound = "at most " if is_upper_bound(stages.network, chosen.stage) else ""
        said += f" Its receptive field is {bound}the whole input."
    figure.tell(said)


def _at(by_stage: list[Floats], neuron: Neuron) -> float:
    return float(by_stage[neuron.stage][neuron.number, 0])


def _made_value(figure: ModelFigure, neuron: Neuron) -> str:
    made = number_text(float(figure.run.forward.stages[neuron.stage - 1].outputs[neuron.number, 0]))
    return f"{made}, but this channel is switched off" if _is_off(figure, neuron) else made


def _gradient(figure: ModelFigure, neuron: Neuron) -> str:
    return number_text(_at(figure.gradients, neuron))


def _is_off(figure: ModelFigure, neuron: Neuron) -> bool:
    return figure.stages.channel_of(neuron) in figure.run.off.get(neuron.stage, ())
