"""From a recording to a network. A call becomes one of our layers if that gives the recorded value, and
otherwise an opaque one.

Some calls wait: those that only move cells, and those whose results are not one batch of maps. They make a
layer when a later call needs them as a stage, or else become part of that call's opaque layer.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from lcnn_viz.core.arrays import Floats, Ints, Shape
from lcnn_viz.nn.activations import Identity
from lcnn_viz.nn.convolution import Convolution
from lcnn_viz.nn.explaining import Role
from lcnn_viz.nn.flatten import Flatten, Reshape
from lcnn_viz.nn.layer import Layer
from lcnn_viz.nn.listening.calls import HeardCall, Scope, Snapshot, leading_to, tensors_in
from lcnn_viz.nn.listening.layouts import Layout, as_numpy, first_example, moved_from
from lcnn_viz.nn.listening.listener import HeardPass
from lcnn_viz.nn.listening.matching import Match, StageValues, fitted, match_of
from lcnn_viz.nn.listening.replay import Replay
from lcnn_viz.nn.merging import Arithmetic
from lcnn_viz.nn.model import Model
from lcnn_viz.nn.network import Network, Node
from lcnn_viz.nn.normalization import Scale
from lcnn_viz.nn.opaque import CellwiseOpaque, Opaque


class Placement(NamedTuple):
    """The stage that a value is."""

    stage: int
    layout: Layout


class NetworkBuilder:
    """The network that ends in the last of some values. `sizes` has each parameter's, by its name."""

    def __init__(self, recording: HeardPass, ends: Sequence[Snapshot], sizes: dict[str, int]) -> None:
        self.input, self.ends, self.uncounted = recording.input, ends, dict(sizes)
        self.batch, self.parameter_count = len(self.input.tensor), sum(sizes.values())
        self.is_broken = bool(recording.failure)
        self.dtype = np.dtype(np.float64 if self.input.tensor.dtype == torch.float64 else np.float32)
        self.calls = leading_to(ends, recording.calls)
        self.readers = Counter([*ends, *(value for call in self.calls for value in call.reads)])
        self.nodes: list[Node] = []
        self.paths: list[str] = []
        self.counts: list[int] = []
        self.weights: list[list[Floats]] = []
        self.statistics: list[list[Floats]] = []
        self.places: dict[Snapshot, Placement] = {}
        self.match, self.move, self.neurons = cache(self._match), cache(self._move), cache(self._neurons)

    def model(self, name: str) -> Model:
        picture, input_order = self._picture()
        self.places[picture] = Placement(0, layout := Layout(self._shape(picture)))
        joined = self._joined_scopes()
        for call in self.calls:
            for read in filter(self._is_batch, call.reads):
                if call.scope.leaf and read.call and read.call.scope is not call.scope:
                    self._rearranged(read)  # What a module is given is a stage, as the student sees it.
            results = self._results(call)
            is_whole = call.scope.leaf and any(each in call.scope.returns for each in results)
            if len(results) > 1 or results[0] in self.places or not self._is_batch(results[0]):
                continue
            if call.scope not in joined and self._add_ours(call, results[0]):
                continue
            if is_whole or not (call.scope in joined or self._waits(call, results[0])):
                self._place(results[0])
        *_, end = map(self._place, self.ends)
        if not self.nodes or end.stage < len(self.nodes):
            self._add(Identity(), [end.stage], "output", "", [])
        has_maps = len(layout.shape) > 1
        shape = (*layout.shape[1:], layout.shape[0]) if has_maps else layout.shape or (1,)
        network = Network(shape, self.nodes, channels=has_maps, dtype=self.dtype)
        network.borrow(self.weights, self.statistics)
        network.parameter_counts = self.counts
        network.parameter_count = sum(self.counts) if self.is_broken else self.parameter_count
        return Model(
            name,
            network,
            "channels first" if has_maps else "network",
            input_order=input_order,
            output_order=end.layout.cells,
            paths=tuple(self.paths),
        )

    def _picture(self) -> tuple[Snapshot, Ints]:
        """Stage 0, and its neuron at each cell of the input.

        If the module gives its input more axes, or turns them, for its first convolution, that is stage 0.
        """
        first = next((call for call in self.calls if self._convolves(call)), None)
        wanted, given = self._shape(first.reads[0]) if first else None, self._shape(self.input)
        value, cells = self.input, np.arange(self.input.tensor.numel()).reshape(self.input.tensor.shape)
        scalings = []
        if wanted and wanted != given and (len(wanted) > len(given) or sorted(wanted) == sorted(given)):
            for done, call in enumerate(self.calls, 1):
                if self.readers[value] > 1 or call.reads != [value]:
                    break
                value = self._results(call)[0]
                if (move := self.move(call)) is not None:
                    cells = cells.take(move)
                elif self._scales_all_alike(call):
                    scalings.append(call)
                else:
                    break
                if self._shape(value) == wanted:
                    order = np.empty(given, np.int64)
                    order.flat[first_example(cells, self.batch)] = Layout(wanted).cells.ravel()
                    self.calls = self.calls[done:]
                    return self._before_scalings(value, scalings, cells), order
        return self.input, Layout(given).cells

    def _before_scalings(self, picture: Snapshot, scalings: list[HeardCall], cells: Ints) -> Snapshot:
        """(x / 255).view(…) is x.view(…) / 255, so those calls can follow the moves."""
        for call in reversed(scalings):
            earlier = Snapshot(call.reads[0].tensor.take(torch.tensor(cells)), has_gradient=True)
            self.readers[earlier] += 1
            self.calls.insert(0, replace(call, args=(earlier, *call.args[1:]), results={0: picture}))
            picture = earlier
        return picture

    def _scales_all_alike(self, call: HeardCall) -> bool:
        match, tensors = self.match(call), tensors_in((call.args, call.kwargs))
        is_alone = len(tensors) == 1 and isinstance(call.args[0], Snapshot)
        return bool(is_alone and match and isinstance(match.layer, Scale))

    def _joined_scopes(self) -> set[Scope]:
        """A small module of the student's own, such as a norm, is one layer if any of its steps is opaque."""
        steps: dict[Scope, list[Match | None]] = {}
        for call in self.calls:
            if call.scope.leaf and (self.match(call) or self.move(call) is None):
                steps.setdefault(call.scope, []).append(self.match(call))
        return {
            scope
            for scope, matches in steps.items()
            if len(matches) > 1 and None in matches and not any(each and each.weights for each in matches)
        }

    def _waits(self, call: HeardCall, result: Snapshot) -> bool:
        only_uses_shape = call.with_gradient and not result.has_gradient  # As zeros_like or a mask does.
        return only_uses_shape or self.move(call) is not None

    def _add_ours(self, call: HeardCall, result: Snapshot) -> bool:
        if not (match := self.match(call)):
            return False
        for read in match.reads:
            self._rearranged(read)
        # Windows always take the first axis as channels. Of other layers, only some can have them last.
        has_windows = match.layer.role in (Role.WEIGHING, Role.POOLING)
        if last := not has_windows and any(self._layout(each).last for each in match.reads):
            treats_cells_alike = match.layer.cellwise or isinstance(match.layer, Arithmetic)
            match = match_of(call, self._shape, last=True) if treats_cells_alike else None
        layouts = {each: Layout(self._shape(each), last) for each in (*call.reads, result)}
        if not (match := match and self._fitted(match, result, layouts)):
            return False
        stages = [self._stage_as(each, layouts[each]) for each in match.reads]
        stage = self._add(match.layer, stages, call.name, call.scope.path, [call])
        self.weights[-1], self.statistics[-1] = list(match.weights), list(match.statistics)
        if match.layer.maps_out != layouts[result].maps:
            stage = self._add(Flatten("pytorch"), [stage], call.name, call.scope.path, [])
        self.places[result] = Placement(stage, layouts[result])
        return True

    def _fitted(self, match: Match, result: Snapshot, layouts: dict[Snapshot, Layout]) -> Match | None:
        *reads, made = (self.neurons(each, layouts[each]) for each in (*match.reads, result))
        return fitted(match, reads, made, torch.finfo(result.tensor.dtype).eps)

    def _place(self, value: Snapshot) -> Placement:
        """Its stage, which is made now if there is none yet."""
        if not self._rearranged(value):
            self.places[value] = self._add_opaque(value)
        return self.places[value]

    def _stage_as(self, value: Snapshot, layout: Layout) -> int:
        """Its stage in this layout. If it has another so far, a layer turns it."""
        if not self._rearranged(value) or self.places[value].layout != layout:
            self.places[value] = self._add_opaque(value, layout)
        return self.places[value].stage

    def _rearranged(self, value: Snapshot) -> bool:
        """Whether it has a stage, or gets one by a plain flattening or reshaping of another."""
        if value in self.places:
            return True
        if same := self._same_stage(value):
            self.places[value] = same
            return True
        if not (source := self._source(value)):
            return False
        (place, cells, moves), shape = source, self._shape(value)
        for order, last in ("pytorch", False), ("keras" if len(shape) < 2 else "pytorch", True):
            maps = (layout := Layout(shape, last and len(shape) > 1)).maps
            layer = Flatten(order) if len(shape) < 2 else Reshape(maps[0], len(maps), order)
            layer.attach(place.layout.maps)
            origins, _ = layer.forward(np.arange(cells.size, dtype=np.float64)[:, None], [])
            if np.array_equal(origins[layout.cells, 0], cells):
                main = next(
                    (each for each in moves if each.reads[0].tensor.ndim != value.tensor.ndim), moves[0]
                )
                self.places[value] = Placement(
                    self._add(layer, [place.stage], main.name, main.scope.path, []), layout
                )
                return True
        return False

    def _same_stage(self, value: Snapshot) -> Placement | None:
        """The stage that a value is, if moves have at most taken its channels to the other end."""
        if source := self._source(value):
            place, cells, _ = source
            for last in (False, True):
                layout = Layout(self._shape(value), last)
                if layout.maps == place.layout.maps and np.array_equal(layout.cells, cells):
                    return Placement(place.stage, layout)
        return None

    def _source(self, value: Snapshot) -> tuple[Placement, Ints, list[HeardCall]] | None:
        """If it is a stage with its cells moved: the stage, each cell's neuron, and the moves."""
        moves, origins = [], None
        while value not in self.places:
            if not value.call or (move := self.move(value.call)) is None:
                return None
            moves.append(value.call)
            value, origins = value.call.reads[0], move if origins is None else move.take(origins)
        place = self.places[value]
        if origins is None or (origins := first_example(origins, self.batch)).size != place.layout.cells.size:
            return None
        return (place, place.layout.cells.take(origins), moves) if origins.max() < origins.size else None

    def _add_opaque(self, value: Snapshot, layout: Layout | None = None) -> Placement:
        """It takes in the waiting calls that lead to the value."""
        reads: dict[Snapshot, Placement] = {}
        needed, wanted = set(), [value]
        while wanted:
            if (each := wanted.pop()) in self.places:
                reads[each] = self.places[each]
            elif each.call and each.call not in needed:
                needed.add(each.call)
                if self.move(each.call) is None:
                    for read in filter(self._is_batch, each.call.reads):
                        self._rearranged(read)
                wanted += reversed(each.call.reads)
        calls, layout = [call for call in self.calls if call in needed], layout or self._layout(value)
        steps = [call for call in reversed(calls) if self.move(call) is None]
        main = max(steps, key=lambda call: bool(call.parameters), default=value.call)  # It gives the name.
        name, title, path = (main.name, main.title, main.scope.path) if main else ("input", "transpose", "")
        layouts = {read: place.layout for read, place in reads.items()}
        replay = Replay(name, layouts, calls, value, layout, self.batch)
        layer = (CellwiseOpaque if replay.is_cellwise() else Opaque)(title, replay, layout.maps)
        return Placement(
            self._add(layer, [place.stage for place in reads.values()], name, path, calls), layout
        )

    def _add(self, layer: Layer, stages: list[int], name: str, path: str, calls: list[HeardCall]) -> int:
        """A parameter counts for the first layer that uses it."""
        self.nodes.append(Node(layer, stages, name))
        self.paths.append(path)
        self.counts.append(sum(self.uncounted.pop(each, 0) for call in calls for each in call.parameters))
        self.weights.append([])
        self.statistics.append([])
        return len(self.nodes)

    def _layout(self, value: Snapshot) -> Layout:
        """PyTorch does not say which axis holds channels. A value has them where those before it had."""
        if place := self.places.get(value):
            return place.layout
        shape, earlier = self._shape(value), value
        while earlier not in self.places and earlier.call:
            earlier = earlier.call.reads[0]
        if not (layout := self.places[earlier].layout).last or len(layout.shape) != len(shape):
            alike = (each.layout for each in reversed(self.places.values()) if each.layout.shape == shape)
            return next(alike, Layout(shape))
        return Layout(shape, last=True)

    def _shape(self, value: Snapshot) -> Shape:
        return tuple(first_example(value.tensor, self.batch).shape)

    def _results(self, call: HeardCall) -> list[Snapshot]:
        return [each for each in call.results.values() if self.readers[each]]

    def _is_batch(self, value: Snapshot) -> bool:
        tensor = value.tensor
        has_examples = tensor.shape[:1] == (self.batch,) or tensor.ndim == self.batch == 1
        return bool(has_examples and tensor.numel() and tensor.is_floating_point())

    def _convolves(self, call: HeardCall) -> bool:
        return bool((match := self.match(call)) and isinstance(match.layer, Convolution))

    def _match(self, call: HeardCall) -> Match | None:
        result, *others = self._results(call)
        keeps_old_gradient = result.has_gradient and not call.with_gradient
        if others or keeps_old_gradient or not all(map(self._is_batch, [result, *call.reads])):
            return None
        return match_of(call, self._shape)

    def _move(self, call: HeardCall) -> Ints | None:
        result, *others = self._results(call)
        return None if others else moved_from(call, result)

    def _neurons(self, value: Snapshot, layout: Layout) -> StageValues:
        neurons = layout.neurons(first_example(value.tensor, self.batch))
        return StageValues(layout.maps, as_numpy(neurons).astype(self.dtype, copy=False)[:, None])
