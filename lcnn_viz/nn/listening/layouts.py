"""Between PyTorch's tensors and our numbered neurons, and the calls that only move a tensor's cells."""

from math import prod
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from lcnn_viz.core.arrays import Ints, Shape
from lcnn_viz.nn.listening.calls import HeardCall, Snapshot, Tensor, tensors_in, with_tensors
from lcnn_viz.nn.maps import Maps, Vector


class Layout(NamedTuple):
    """One example's shape in PyTorch. Its channels are on the first axis, or else on the `last`."""

    shape: Shape
    last: bool = False

    @property
    def maps(self) -> Maps:
        """
        >>> Layout((2, 6, 7)).maps, Layout((5, 2), last=True).maps
        (((6, 7), (6, 7)), ((5,), (5,)))
        """
        if len(self.shape) < 2:
            return (Vector([prod(self.shape)]),)
        return (self.shape[:-1],) * self.shape[-1] if self.last else (self.shape[1:],) * self.shape[0]

    @property
    def axes(self) -> Shape:
        """From the slowest to the fastest in our numbering: the channels, then a map's from last to first."""
        rank = len(self.shape)
        return tuple(reversed(range(rank))) if self.last or rank < 2 else (0, *reversed(range(1, rank)))

    @property
    def cells(self) -> Ints:
        """The neuron at each cell."""
        return np.arange(prod(self.shape)).reshape([self.shape[k] for k in self.axes]).transpose(self.axes)

    def neurons(self, example: Tensor) -> Tensor:
        return example.permute(self.axes).reshape(-1)

    def example(self, neurons: Tensor) -> Tensor:
        return neurons.reshape([self.shape[k] for k in self.axes]).permute(self.axes)


def first_example(tensor: Tensor, batch: int) -> Tensor:
    """`squeeze()` takes the batch axis from a batch of one, so a tensor may have none."""
    return tensor[0] if tensor.shape[:1] == (batch,) else tensor


def as_numpy(tensor: Tensor) -> NDArray[Any]:
    """With no copy, if NumPy can compute in its type."""
    is_short = tensor.is_floating_point() and tensor.itemsize < 4
    return np.asarray((tensor.float() if is_short else tensor).numpy(force=True))


def moved_from(call: HeardCall, result: Snapshot) -> Ints | None:
    """If a call only moves cells, as `view` and `permute` do, where each cell of its result was.

    We let it move numbers that tell their places. Their signs and halves give any arithmetic away, and the
    gradient must come back the same way.
    """
    source, *others = tensors_in((call.args, call.kwargs))
    if others or call.random_state is not None or source.tensor.numel() != result.tensor.numel():
        return None
    numbers = torch.arange(source.tensor.numel(), dtype=torch.float64) + 0.5
    numbers[::2] *= -1
    probe = torch.empty_like(source.tensor, dtype=torch.float64).copy_(numbers.view(source.tensor.shape))
    args, kwargs = with_tensors((call.args, call.kwargs), lambda _: probe.requires_grad_().clone())
    try:
        (moved,) = tensors_in(call.function(*args, **kwargs))
        if not moved.detach().abs().frac().eq(0.5).all() or moved.shape != result.tensor.shape:
            return None
        places = moved.detach().abs().long()
        is_move = (
            numbers[places.cpu()].equal(moved.cpu().double())
            and torch.autograd.grad(moved, probe, moved.detach())[0].equal(probe)
            and source.tensor.take(places).nan_to_num().equal(result.tensor.nan_to_num())
        )
    except Exception:  # It cannot take these numbers, so it does more than move them.
        return None
    return as_numpy(places) if is_move else None
