"""What an opaque layer does: it makes the recorded calls again, on one example at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

import numpy as np
import torch

from lcnn_viz.core.arrays import Floats
from lcnn_viz.core.checks import seeded
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.listening.calls import HeardCall, Snapshot, Tensor
from lcnn_viz.nn.listening.layouts import Layout, as_numpy, first_example


@dataclass(eq=False)
class Replay:
    """The calls have their `batch` size built in, so the example takes the first place in that batch."""

    name: str
    reads: dict[Snapshot, Layout]
    calls: list[HeardCall]
    result: Snapshot
    layout: Layout
    batch: int

    def value(self, inputs: Floats) -> Floats:
        with self._in_pytorch(), torch.no_grad():
            return as_numpy(self._run(torch.tensor(inputs))).astype(inputs.dtype)

    def gradient(self, inputs: Floats, arriving: Floats) -> Floats:
        with self._in_pytorch(), torch.enable_grad():
            outputs = self._run(leaf := torch.tensor(inputs, requires_grad=True))
            if not outputs.requires_grad:
                return np.zeros_like(inputs)
            seed = torch.tensor(arriving).to(outputs)
            return as_numpy(torch.autograd.grad(outputs, leaf, seed, materialize_grads=True)[0])

    def is_cellwise(self) -> bool:
        """Whether each cell reads only the one in its place: changing half of them leaves the rest."""
        (value, layout), *others = self.reads.items()
        if others or layout != self.layout or not value.tensor.is_floating_point():
            return False
        random, size = seeded(0), prod(layout.shape)
        inputs, half = random.uniform(0.5, 2, size), random.permutation(size) % 2 == 0
        try:
            before, *after = map(self.value, (inputs, inputs + 3 * half, inputs + 3 * ~half))
        except InputError:
            return False
        return np.array_equal(before, np.where(half, after[1], after[0]))

    def _run(self, neurons: Tensor) -> Tensor:
        tensors = {}
        parts = neurons.split([prod(layout.shape) for layout in self.reads.values()])
        for (value, layout), part in zip(self.reads.items(), parts, strict=True):
            tensors[value] = value.tensor.clone()  # With the recorded strides, on which `view` relies.
            first_example(tensors[value], self.batch).copy_(layout.example(part))
        for call in self.calls:
            made = call.run(tensors)
            tensors |= {value: made[place] for place, value in call.results.items() if value not in tensors}
        return self.layout.neurons(first_example(tensors[self.result], self.batch).view(self.layout.shape))

    @contextmanager
    def _in_pytorch(self) -> Iterator[None]:
        try:
            with torch.inference_mode(False):
                yield
        except Exception as error:  # A student's own code may raise anything.
            reason = str(error).partition("\n")[0]
            raise InputError(f"PyTorch could not run {self.name} on this input: {reason:.300}") from error
