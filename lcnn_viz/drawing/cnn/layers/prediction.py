"""The last step: from the scores to the prediction, and from that and the target to the loss."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcnn_viz.core.arrays import Ints
from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.layers.view import LayerView, NeuronEdges, sum_of
from lcnn_viz.drawing.cnn.levels import Level
from lcnn_viz.drawing.cnn.sheets import Room, sheet
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.nn.losses import SoftmaxCrossEntropy
from lcnn_viz.nn.passes import Backward
from lcnn_viz.player import CELL, Expr, Grid, Part, result, span, table, text, verbatim
from lcnn_viz.player.expressions import Value
from lcnn_viz.player.readout import Phrase


class PredictionView(LayerView):
    rule = "prediction − target"

    def __init__(self, backward: Backward, scores: Level, classes: Sequence[str]) -> None:
        self.classes, self.loss, targets = classes, backward.loss, backward.targets[:, 0]
        prediction, names = backward.forward.prediction[0], table([f"{name:.12}" for name in classes])
        level = Level(
            "answer",
            "Prediction for",
            ((scores.size,),),
            prediction,
            0 * targets,
            names=names,
            notation=scores.notation,
        )
        super().__init__(backward.forward.stages[-1], level, [scores], [])
        scores.title, scores.noun, scores.names = "scores", "Score of", names
        self.softmax = isinstance(backward.forward.network.loss, SoftmaxCrossEntropy)
        self.names = names
        self.reads_all, self.wanted = self.softmax, table(targets)
        self.answer, self.target = int(scores.values.argmax()), int(targets.argmax())

    def labels(self, values: Expr) -> Expr:
        """To the nearest hundredth."""
        hundredths = (values * 200 + 1) // 2
        return text(hundredths, "%") if self.softmax else hundredths * 0.01

    def grid(self, values: Expr, room: Room) -> Grid:
        """Each class's name beside its entry of `values`."""
        aspect = aspect_for(min(max(map(len, self.classes)), 12) + 7)
        grid = sheet(self.level.title, self.level.maps[0], 1, room, aspect=aspect, values=values[CELL])
        grid.scale = replace(value_scale([0, 1] if self.softmax else self.level.values), legend=False)
        grid.labels = text(self.names[CELL], ": ", self.labels(values[CELL]))
        grid.note = verbatim(f"target {self.classes[self.target]:.10}")
        return grid

    def story(self) -> Value:
        how = "Softmax turns the scores into probabilities." if self.softmax else "The highest score wins."
        return verbatim(f"{how} The network answers {self.classes[self.answer]:.40}.")

    def story_backward(self) -> str:
        return "Each score's gradient is its prediction minus its target: 1 for the right class, else 0."

    def incoming(self, neuron: Expr) -> NeuronEdges:
        return NeuronEdges(span(self.level.size) if self.softmax else neuron)

    def outgoing(self, source: Expr) -> NeuronEdges:
        return NeuronEdges(source)

    def all_edges(self) -> tuple[Ints, Ints]:
        size = self.level.size
        tails, heads = np.nonzero(np.ones((size, size)) if self.softmax else np.eye(size))
        return tails, heads

    def working(self, neuron: Expr, edges: NeuronEdges) -> list[Value | Phrase]:
        if not self.softmax:
            return ["its score"]
        return ["exp(", self.arriving[neuron], ") / (", sum_of(text("exp(", self.arriving, ")")), ")"]

    def terms_backward(self, edges: NeuronEdges) -> Expr:
        return text(self.level.value[edges.ends], " − ", self.wanted[edges.ends])

    def tell_loss(self, part: Part, why: str = "") -> None:
        """`why` says where the target comes from, if it is not the input's label."""
        target = verbatim(f"{why}The target is {self.classes[self.target]:.40}")
        if self.softmax:
            chance = number_text(self.level.values[self.target])
            part.say(
                target,
                f", which has the probability {chance}. The loss is L = −ln({chance}) = ",
                result(self.loss),
            )
        else:
            squares = text("(", self.level.value, " − ", self.wanted, ")²")
            part.say(target, ". The loss is L = ½·(", sum_of(squares), ") = ", result(self.loss))
