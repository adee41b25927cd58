"""The Forward lesson: every neuron's arithmetic, and its receptive field back to the input."""

from functools import partial
from typing import cast

import numpy as np

from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.drawing.cnn.lights import (
    TERMS,
    add_neurons,
    cell_of,
    light_readers,
    name_of,
    plural,
    sum_of,
    weight_part,
)
from lcnn_viz.drawing.cnn.neurons import neuron_picture
from lcnn_viz.drawing.cnn.picture import SOFT, WINNER, WINNER_FILL, Neurons, Picture, factor
from lcnn_viz.drawing.cnn.pipeline import Level, Pipeline
from lcnn_viz.drawing.cnn.tensors import Tensors
from lcnn_viz.drawing.grids import product
from lcnn_viz.lessons.cnn.cases import Case
from lcnn_viz.nn.dense import Dense
from lcnn_viz.nn.layer import Stage
from lcnn_viz.player import Expr, Part, Scene, concat, listing, result, span, strong, table, text, where

MOST_WIRES = 200


def forward_scene(case: Case, layout: str = "tensors", earlier: Case | None = None) -> Scene:
    """Winners that have moved since the `earlier` case stand out."""
    scene = Scene("Forward", pace=2600, plays=not case.drawable)
    pipeline = Pipeline(case, earlier)
    picture = (Tensors if layout == "tensors" else neuron_picture)(scene, pipeline, False)
    for number, level in enumerate(pipeline.levels, 1):
        part = scene.part("stage", 1)
        part.say(strong(f"Stage {number} of {len(pipeline.levels)}. "), _story(pipeline, level))
        if level is pipeline.prediction:
            _tell_prediction(picture, part, Neurons(level, 0, table([level.values.argmax()])))
        elif level is not pipeline.input:
            strongest = pipeline.active if level is pipeline.sop else level
            _explain(picture, part, Neurons(level, *level.locate(strongest.values.argmax())))
        for later in pipeline.levels[number:]:
            picture.veil(part, later)
    scene.opens_on = len(pipeline.levels) - 1
    add_neurons(scene, picture, partial(_explain, picture))
    for n in range(len(pipeline.filters)):
        weight_part(scene, picture, n)
    if case.drawable:
        scene.actions = {"clear": "Clear"}
        if layout == "tensors":
            scene.explain("none", "Draw a digit on the input, from top to bottom.")
    return scene


def _story(pipeline: Pipeline, level: Level) -> str:
    if level is pipeline.input:
        return f"The input T is {shape_text(level.maps[0])}. Select a cell and type a number to change it."
    if level is pipeline.sop:
        return "Convolution: each sum of products (sop) is one window of T times a filter, plus its bias."
    if level is pipeline.pooled:
        keeps = "its mean" if pipeline.winners is None else "its largest value, from the winner μ"
        return f"Pooling: each window keeps {keeps}. Map after map, these are the flat vector."
    if level is pipeline.prediction:
        how = (
            "Softmax turns the scores into probabilities." if pipeline.softmax else "The highest score wins."
        )
        return f"{how} The network answers {pipeline.case.classes[level.values.argmax()]:.40}."
    if isinstance(cast(Stage, level.stage).layer, Dense):
        inputs = counted(pipeline.before(level).size, "neuron")
        return (
            f"A dense layer: each neuron weighs all {inputs} before it."
            + " There is one score per class." * (level is pipeline.scores)
        )
    return f"Activation: each sum passes through {level.title} on its own." + " Negative sums become 0." * (
        level.title == "ReLU"
    )


def _explain(picture: Picture, part: Part, neuron: Neurons) -> None:
    pipeline, level = picture.pipeline, neuron.level
    if level is pipeline.input:
        _tell_input(picture, part, neuron)
    elif level is pipeline.sop:
        _tell_sop(picture, part, neuron)
    elif level is pipeline.pooled:
        _tell_pooled(picture, part, neuron)
    elif level is pipeline.active:
        _tell_activation(picture, part, neuron)
        _light_field(picture, part, neuron._replace(level=pipeline.sop))
    else:
        if level is pipeline.prediction:
            _tell_prediction(picture, part, neuron)
        else:
            dense = isinstance(cast(Stage, level.stage).layer, Dense)
            (_tell_dense if dense else _tell_activation)(picture, part, neuron)
        picture.fill_where(part, pipeline.input, table(pipeline.reached))
        part.say(
            f"Its receptive field is {pipeline.reached.sum():,} of the {pipeline.input.size:,} input cells."
        )
    picture.select(part, neuron)


def _tell_input(picture: Picture, part: Part, cell: Neurons) -> None:
    readers = light_readers(picture, part, cell)
    uses = concat(
        *(
            text(product(cell.value, w), f" in sop {n} ", cell_of(sops))
            for n, (sops, w, _) in enumerate(readers, 1)
        )
    )
    colours = concat(*(colours for *_, colours in readers))
    part.say(name_of(picture.pipeline, cell), " holds ", cell.value, ". Type a number to change it.")
    part.say(
        "It feeds ",
        plural(uses.size, "sop neuron"),
        ": ",
        listing(uses, ", ", colours, TERMS),
        when=uses.size,
    )
    part.say("No window reads it, so its value changes nothing.", when=~uses.size)


def _tell_sop(picture: Picture, part: Part, sop: Neurons) -> None:
    pipeline, n = picture.pipeline, sop.map or 0
    wiring = pipeline.filters[n]
    cells = Neurons(pipeline.input, 0, pipeline.window_cells(n, sop.cells))
    weights, colours = wiring.omega[wiring.taps], wiring.colours[wiring.taps]
    picture.wire(part, cells, sop, colours, weights)
    picture.fill(part, cells, colours)
    part.fill(picture.filters[n], wiring.taps, colours)
    picture.fill(part, sop._replace(level=pipeline.active))
    terms = sum_of(product(where(cells.cells >= 0, cells.value, 0), weights), colours)
    bias = _plus_bias(table([pipeline.biases[n]]))
    part.say(name_of(pipeline, sop), " is sop neuron ", sop.numbers + 1, f" of {sop.level.size:,}.")
    part.say(terms, bias, " = ", result(sop.value))


def _tell_activation(picture: Picture, part: Part, neuron: Neurons) -> None:
    pipeline = picture.pipeline
    source = neuron._replace(level=pipeline.before(neuron.level))
    picture.wire(part, source, neuron)
    picture.fill(part, source)
    part.say(
        name_of(pipeline, neuron), f": {neuron.level.title}(", source.value, ") = ", result(neuron.value)
    )


def _tell_pooled(picture: Picture, part: Part, pooled: Neurons) -> None:
    pipeline, n = picture.pipeline, pooled.map or 0
    cells, name = Neurons(pipeline.active, n, pipeline.pool_cells(n, pooled.cells)), name_of(pipeline, pooled)
    flat = text(", is entry ", pooled.numbers + 1, " of the flat vector: ")
    picture.wire(part, cells, pooled, SOFT)
    picture.fill(part, cells)
    picture.fill(part, cells._replace(level=pipeline.sop))
    if pipeline.winners is None:
        part.say(
            name,
            flat,
            "(",
            sum_of(factor(cells.value)),
            f") / {pipeline.pools[n].placed.values.size} = ",
            result(pooled.value),
        )
    else:
        winner = cells._replace(cells=pipeline.winner_of(n, pooled.cells))
        tied = cells._replace(
            cells=cells.cells.keep(
                _equal_to_winner(pipeline, cells, pooled) & ~cells.cells.equals(winner.cells)
            )
        )
        picture.wire(part, winner, pooled, WINNER)
        picture.fill(part, winner, WINNER_FILL)
        part.say(name, flat, "max(", listing(cells.value, most=TERMS), ") = ", result(pooled.value))
        ties = text(
            ", tied with ",
            cell_of(tied).head(6).join(" "),
            where(tied.cells.size > 6, " …", ""),
            ": the first in reading order wins.",
        )
        moved = where(table(pipeline.moved)[pooled.numbers], " It has just moved here.", "")
        part.say(
            "The winner μ is cell ", cell_of(winner), where(tied.cells.size, ties, "."), moved, working=True
        )
    _light_field(picture, part, cells._replace(level=pipeline.sop))


def _equal_to_winner(pipeline: Pipeline, cells: Neurons, pooled: Neurons) -> Expr:
    """Long tables travel rounded, so there a tie must also be one that Python found."""
    return cells.value.equals(pipeline.active.value[pipeline.winner[pooled.numbers]]) & (
        pipeline.standing[cells.numbers] > 0
    )


def _tell_dense(picture: Picture, part: Part, neuron: Neurons) -> None:
    pipeline = picture.pipeline
    before, (omega, bias) = pipeline.before(neuron.level), cast(Stage, neuron.level.stage).weights
    sources = Neurons(before, None, span(min(before.size, MOST_WIRES)))
    weights = table(omega[:MOST_WIRES])[sources.cells + neuron.cells * min(before.size, MOST_WIRES)]
    picture.wire(part, sources, neuron, None, weights)
    picture.fill_where(part, before, table(np.ones(before.size, bool)))
    terms = listing(product(sources.value, weights).head(12), " + ")
    rest = f" + … ({before.size - 12:,} more)" if before.size > 12 else ""
    part.say(
        name_of(pipeline, neuron),
        ": ",
        terms,
        rest,
        _plus_bias(table(bias)[neuron.cells]),
        " = ",
        result(neuron.value),
    )


def _tell_prediction(picture: Picture, part: Part, neuron: Neurons) -> None:
    pipeline, name = picture.pipeline, name_of(picture.pipeline, neuron)
    if not pipeline.softmax:
        part.say(name, " is its score, ", result(neuron.value))
        return
    scores = pipeline.scores.value
    powers = sum_of(text("exp(", scores, ")"))
    part.say(name, ": exp(", scores[neuron.cells], ") / (", powers, ") = ", result(neuron.value))


def _light_field(picture: Picture, part: Part, sops: Neurons) -> None:
    field = picture.pipeline.field(sops.map or 0, sops.cells)
    picture.fill(part, Neurons(picture.pipeline.input, 0, field))
    part.say("Its receptive field, lit in the input, is ", plural(field.size, "cell"), ".")


def _plus_bias(bias: Expr) -> Expr:
    return text(" + bias ", factor(bias))
