"""A pass through any layers, as levels and the views that make them."""

import numpy as np

from lcnn_viz.core.arrays import Floats, Mask
from lcnn_viz.core.notation import PAPER, Notation
from lcnn_viz.drawing.cnn.diagram import Diagram
from lcnn_viz.drawing.cnn.layers import view_class
from lcnn_viz.drawing.cnn.layers.convolution import ConvolutionView
from lcnn_viz.drawing.cnn.layers.view import LayerView, sum_of
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.grids import plural
from lcnn_viz.nn.flatten import Flatten
from lcnn_viz.nn.passes import Forward, Gradients
from lcnn_viz.player import Part, concat, result, strong, table, text, where

ALL_TERMS = 8  # A longer sum of gradients leaves out its zeros.


class PassView:
    def __init__(
        self,
        forward: Forward,
        notation: Notation = PAPER,
        backward: Gradients | None = None,
        holes: Mask | None = None,
    ) -> None:
        """`holes` are the input's. With no `backward` pass, the levels have no gradients."""
        self.network = network = forward.network
        weight_gradients = backward.weights if backward else network.split(np.zeros(network.parameter_count))

        def level_of(k: int, title: str, holes: Mask | None = None) -> Level:
            numbers = forward.values[k][:, 0], backward.gradients[k][:, 0] if backward else np.zeros(0)
            return Level(
                title, title[0].upper() + title[1:], network.maps[k], *numbers, holes, None, notation
            )

        self.input = level_of(0, "input", None if holes is None else holes.ravel("F"))
        self.views: dict[Level, LayerView] = {}  # By the level that each makes.
        self.stages, by_stage = {self.input: 0}, [self.input]
        for k, stage in enumerate(forward.stages, 1):
            sources = [by_stage[j] for j in network.reads[k - 1]]
            if isinstance(stage.layer, Flatten) and stage.layer.origins is None and len(sources) == 1:
                by_stage.append(sources[0])
                continue
            by_stage.append(level := level_of(k, stage.layer.title))
            self.views[level] = view_class(stage.layer)(stage, level, sources, weight_gradients[k - 1])
            self.stages[level] = k
        self.levels, self.output = [self.input, *self.views], by_stage[-1]
        self.convolutions = [view for view in self.views.values() if isinstance(view, ConvolutionView)]

    def values_in(self, forward: Forward, level: Level) -> Floats:
        """What a level holds in another pass through the same layers."""
        for view in self.convolutions:
            if level is view.filters:
                return view.filter_cells(forward.stages[self.stages[view.level] - 1].weights)
        return forward.values[self.stages[level]][:, 0]

    def readers(self, level: Level) -> list[tuple[LayerView, int]]:
        """The views that read a level, each with the number of its inputs that come before that level's."""
        return [
            (v, first) for v in self.views.values() for source, first in v.source_firsts() if source is level
        ]

    def explain_backward(self, diagram: Diagram, part: Part, neuron: Neurons) -> None:
        """Its gradient, as a sum over the edges that leave it."""
        readers, terms, colours, remarks = self.readers(neuron.level), [], [], []
        for view, first in readers:
            edges = view.outgoing(neuron.numbers + first).keep(~neuron.is_hole)
            diagram.join(part, neuron, Neurons(view.level, edges.ends), edges.colours, edges.weights)
            remarks.append(view.remark_backward(neuron.numbers + first, edges))
            listed = edges.keep((edges.ends.size <= ALL_TERMS) + ~view.level.gradient[edges.ends].equals(0))
            left_out = edges.ends.size - listed.ends.size
            remarks.append(where(left_out, text(" Its sum leaves out ", plural(left_out, "zero"), "."), ""))
            terms.append(view.terms_backward(listed))
            colours.append(table([""])[listed.ends * 0] if listed.colours is None else listed.colours)
        present, every = ~neuron.is_hole, concat(*terms)
        part.say(strong(neuron.name), " held ", neuron.value, " on the way forward.", *remarks, when=present)
        part.say(strong(neuron.name), " is a hole: it has no edge and no gradient.", when=~present)
        if readers and all(view.rule for view, _ in readers):
            rule = " + ".join(view.rule for view, _ in readers)
            part.say(
                f"∂L = {rule} = ",
                sum_of(every, concat(*colours)),
                " = ",
                result(neuron.gradient),
                when=every.size,
            )
            part.say("No gradient reaches it: ∂L = ", result(0), when=present & ~every.size)
        else:
            part.say("∂L = ", result(neuron.gradient), when=present)
        diagram.select(part, neuron)
