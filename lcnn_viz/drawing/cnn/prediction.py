"""The last step: from the scores to the prediction, and from that and the target to the loss."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lcnn_viz.core.words import number_text
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Level
from lcnn_viz.drawing.cnn.sheets import Room, sheet
from lcnn_viz.drawing.explaining import Explanation
from lcnn_viz.drawing.explaining.equations import Pieces, sum_of
from lcnn_viz.drawing.explaining.terms import TermList, TermTable
from lcnn_viz.drawing.grids import aspect_for
from lcnn_viz.drawing.style import value_scale
from lcnn_viz.nn.activations import Identity
from lcnn_viz.nn.layer import Layer, Stage
from lcnn_viz.nn.losses import SoftmaxCrossEntropy
from lcnn_viz.nn.passes import Backward
from lcnn_viz.nn.softmax import Softmax
from lcnn_viz.player import CELL, Expr, Grid, Part, result, table, text, verbatim
from lcnn_viz.player.expressions import Value

BACKWARD = "Each score's gradient is its prediction minus its target: 1 for the right class, else 0."


class PredictionView(LayerView):
    """Going forward it is a softmax, or passes the scores on. Going back, each score has one term."""

    def __init__(self, backward: Backward, scores: Level, classes: Sequence[str]) -> None:
        self.classes, self.loss, targets = classes, backward.loss, backward.targets[:, 0]
        prediction, names = backward.forward.prediction[0], table([f"{name:.12}" for name in classes])
        level = Level(
            "answer",
            "Prediction for",
            ((scores.size,),),
            prediction,
            np.zeros(scores.size),
            names=names,
            notation=scores.notation,
        )
        self.softmax = isinstance(backward.forward.network.loss, SoftmaxCrossEntropy)
        super().__init__(
            _explained(Softmax() if self.softmax else Identity(), scores, level), level, [scores]
        )
        self._one_to_one = _explained(Identity(), scores, level)
        self.words = self.words._replace(backward=BACKWARD, rule="prediction − target")
        scores.title, scores.noun, scores.names = "scores", "Score of", names
        self.names, self.wanted = names, table(targets)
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

    @property
    def story(self) -> Value:
        how = "Softmax turns the scores into probabilities." if self.softmax else "The highest score wins."
        return verbatim(f"{how} The network answers {self.classes[self.answer]:.40}.")

    @property
    def leaving(self) -> TermTable:
        return self._one_to_one.leaving

    def working(self, neuron: Expr, terms: TermList) -> Pieces:
        return super().working(neuron, terms) if self.softmax else ["its score"]

    def gradient_terms(self, terms: TermList) -> Expr:
        return text(self.level.value[terms.ends], " − ", self.wanted[terms.ends])

    def remark_backward(self, source: Expr, terms: TermList) -> Value:
        return ""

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


def _explained(layer: Layer, scores: Level, prediction: Level) -> Explanation:
    layer.attach(prediction.maps)
    return Explanation(Stage(layer, [], scores.values[:, None], prediction.values[:, None], None))
