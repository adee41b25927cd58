"""Layer, group and instance norm and PReLU against PyTorch: in a pass, in a link, pasted and running."""

import numpy as np
import pytest
import torch

from lcnn_viz import InputError, nn
from lcnn_viz.nn.architecture import write_layers
from lcnn_viz.nn.pasting import read_any_steps, read_calls
from lcnn_viz.nn.pytorch_lines import line_of, misfit
from tests.nn.test_every_layer import agrees, ranks
from tests.nn.test_layer_calls import FLAT, MAPS, SIGNALS, check_running

F = torch.nn.functional


@ranks
def test_values_and_gradients(shape):
    def by_lemma_2(weights, *channels):
        return weights.view(*channels, *shape[::-1]).permute(
            *range(len(channels)), *range(-1, -len(shape) - 1, -1)
        )

    whole = (4, *shape)
    agrees(
        shape, [nn.LayerNorm()], lambda x, *w: F.layer_norm(x, whole, *(by_lemma_2(each, 4) for each in w))
    )
    agrees(shape, [nn.LayerNorm(len(shape))], lambda x, *w: F.layer_norm(x, shape, *map(by_lemma_2, w)))
    agrees(shape, [nn.ChannelNorm()], lambda x, *w: F.layer_norm(x.movedim(1, -1), (4,), *w).movedim(-1, 1))
    agrees(shape, [nn.GroupNorm(2, epsilon=0.1)], lambda x, *w: F.group_norm(x, 2, *w, 0.1))
    agrees(shape, [nn.InstanceNorm()], F.instance_norm)
    agrees(shape, [nn.InstanceNorm(affine=True)], lambda x, *w: F.instance_norm(x, None, None, *w))
    agrees(shape, [nn.PReLU()], F.prelu)
    agrees(shape, [nn.PReLU(per_channel=True)], F.prelu)


@pytest.mark.parametrize(
    ("code", "shape", "link"),
    [
        ("nn.LayerNorm((4, 5, 6))", MAPS, "layernorm:3"),
        ("nn.LayerNorm([5, 6], 0.01)", MAPS, "layernorm:2,0.01"),
        ("nn.LayerNorm(7, elementwise_affine=False)", SIGNALS, "layernorm:1,1e-05,0"),
        ("nn.LayerNorm(6)", FLAT, "layernorm:1"),
        ("nn.GroupNorm(2, 4)", MAPS, "groupnorm:2"),
        ("nn.GroupNorm(3, 6, affine=False)", FLAT, "groupnorm:3,1e-05,0"),
        ("nn.InstanceNorm2d(4)", MAPS, "instancenorm"),
        ("nn.InstanceNorm1d(4, affine=True)", SIGNALS, "instancenorm:1e-05,1"),
        ("nn.PReLU()", MAPS, "prelu"),
        ("nn.PReLU(4, 0.1)", MAPS, "prelu:1,0.1"),
    ],
)
def test_running_pasted_and_printed(code, shape, link):
    check_running(code, shape)
    module = eval(code, {"nn": torch.nn})
    steps = read_any_steps(code)
    assert write_layers(steps) == link
    assert read_any_steps(repr(module))[0].kind == steps[0].kind
    nodes = [steps[0].node()] if len(shape) > 1 else [nn.Flatten(), steps[0].node()]
    network = nn.Network((*shape[1:], shape[0]), nodes, channels=len(shape) > 1)
    assert network.parameter_count == sum(each.numel() for each in module.parameters())
    assert misfit(read_calls(code)[0], network.layers[-1]) is None
    assert repr(eval(line_of(network.layers[-1]), {"nn": torch.nn})) == repr(module)


def test_the_cells_that_give_a_groups_mean():
    network = nn.Network((2, 4), [nn.GroupNorm(2)], channels=True)
    (stage,) = network.forward([[1, 5, 0, 0], [3, 7, 0, 8]]).stages
    peers, numbers = stage.layer.peers, stage.layer.equation(stage, np.array([1])).numbers
    assert peers.members[peers.sets[1]].tolist() == [0, 1, 2, 3]
    assert (numbers["mean"], numbers["variance"]) == (4, 5)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([nn.GroupNorm(3)], "4 channels cannot be shared equally among 3"),
        ([nn.Flatten(), nn.InstanceNorm()], "one cell"),
        ([nn.LayerNorm(1)], "1 of the 3 axes"),
    ],
)
def test_refusals(layers, message):
    with pytest.raises(InputError, match=message):
        nn.Network((6, 6, 4), layers, channels=True)
