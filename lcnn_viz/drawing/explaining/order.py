"""The order in which a notation reads some maps' neurons."""

import numpy as np

from lcnn_viz.core.notation import Notation
from lcnn_viz.nn.maps import Maps, blocks_of, neuron_count
from lcnn_viz.player import Address


def address_of(maps: Maps, notation: Notation) -> Address:
    """Map after map."""
    size, blocks = neuron_count(maps), list(blocks_of(maps))
    if not notation.is_pytorch:
        return Address((size,), named=False)
    runs = [Address((b.channels,), named=False, each=Address(b.shape, notation=notation)) for b in blocks]
    if len(runs) == 1:
        return runs[0]
    places = [b.neurons.start + run.place(np.arange(run.count)) for b, run in zip(blocks, runs, strict=True)]
    return Address((size,), np.concatenate(places), named=False)
