"""PyTorch's notation must describe the very array that NumPy or PyTorch would print."""

import numpy as np
import pytest

from lcnn_viz.core.notation import PAPER, PYTORCH

# A shape as it is stored, and its axes as PyTorch has them.
LAYOUTS = {(5,): "h->h", (2, 3): "hw->hw", (2, 3, 4): "hwc->chw", (2, 3, 4, 5): "hwdc->cdhw"}


@pytest.mark.parametrize("shape", LAYOUTS)
def test_a_cells_name_and_number_find_it_in_pytorchs_array(shape):
    stored = np.arange(np.prod(shape)).reshape(shape, order="F")
    x = np.einsum(LAYOUTS[shape], stored)
    np.testing.assert_array_equal(PYTORCH.array(stored), x, strict=True)
    assert PYTORCH.arranged(shape) == x.shape and PYTORCH.stored(x.shape) == shape
    for cell, index in np.ndenumerate(stored):
        written = PYTORCH.cell(np.add(cell, 1)).strip("()").split(",")
        assert x[*map(int, written)] == x.flatten()[PYTORCH.number(index, shape)] == index
        assert PYTORCH.index(PYTORCH.place(index, shape), shape) == index


@pytest.mark.parametrize(("first", "extent", "step"), [(0, 1, 1), (2, 3, 1), (1, 5, 2)])
def test_a_run_is_a_python_slice_or_has_both_its_ends(first, extent, step):
    cells = list(range(first, first + extent, step))
    ends = "".join(map(str, PYTORCH.run(first, extent, step))).split(":")
    assert list(range(*map(int, ends))) == cells
    assert f"{cells[0] + 1}:{cells[-1] + 1}" in "".join(map(str, PAPER.run(first, extent, step)))
