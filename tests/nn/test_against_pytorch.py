import numpy as np
import pytest
import torch

from lcnn_viz import nn

functional = torch.nn.functional


def tracked(values):
    return torch.tensor(np.array(values, float), requires_grad=True)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("pooling", ["max", "avg"])
@pytest.mark.parametrize("seed", range(6))
def test_two_blocks_with_ties_overlap_and_padding(rank, pooling, seed):
    random = np.random.RandomState(seed)
    stride, dilation = (tuple(random.randint(1, 3, rank).tolist()) for _ in range(2))
    layers = [
        *(nn.Convolution(2, 2, stride, 1, dilation), nn.ReLU()),
        (nn.MaxPool if pooling == "max" else nn.MeanPool)(3, 2, 1),
        *(nn.Upsample(2), nn.Convolution(3, 3, padding="same"), nn.Tanh(), nn.Flatten(), nn.Dense(4)),
    ]
    network = nn.Network((7, 6, 5)[:rank], layers)
    network = network.with_parameters(random.randint(-2, 3, network.parameter_count) / 8)  # Exact, so ties.
    inputs, labels = random.randint(0, 2, (3, *network.shape)), [3, 0, 1]
    backward = network.forward(inputs).backward(labels)

    def arrays(weights):
        first, second = network.layers[0], network.layers[4]
        return [
            *(np.array(first.as_filters(weights[0]))[:, None], first.as_biases(weights[0])),
            *(np.moveaxis(second.as_filters(weights[4]), -1, 1), second.as_biases(weights[4])),
            *(weights[7][0], weights[7][1].ravel()),
        ]

    x, theirs = tracked(inputs), [tracked(each) for each in arrays(network.weights)]
    convolve, pool = getattr(functional, f"conv{rank}d"), getattr(functional, f"{pooling}_pool{rank}d")
    y = pool(convolve(x[:, None], *theirs[:2], stride, 1, dilation).relu(), 3, 2, 1)
    y = convolve(functional.interpolate(y, scale_factor=2), *theirs[2:4], padding="same").tanh()
    y = y.permute(0, 1, *range(rank + 1, 1, -1)).flatten(1) @ theirs[4] + theirs[5]
    loss = functional.cross_entropy(y, torch.tensor(labels))
    loss.backward()

    assert backward.loss == pytest.approx(loss.item())
    assert np.allclose(backward.forward.prediction, y.softmax(1).detach().numpy())
    for ours, tensor in zip([backward.inputs, *arrays(backward.weights)], [x, *theirs], strict=True):
        assert np.allclose(ours, tensor.grad.numpy(), atol=1e-12)


@pytest.mark.parametrize("name", ["SGD", "Adam"])
def test_optimizers(name):
    ours, theirs = np.arange(3.0), tracked(range(3))
    step = getattr(nn, name)(0.1).start(3)
    optimizer = getattr(torch.optim, name)([theirs], 0.1, **({"momentum": 0.9} if name == "SGD" else {}))
    for gradient in np.random.RandomState(0).normal(size=(20, 3)) * [1, 1e-8, 0]:
        ours -= step(gradient)
        theirs.grad = torch.tensor(gradient)
        optimizer.step()
    assert np.allclose(ours, theirs.detach().numpy(), rtol=1e-10)
