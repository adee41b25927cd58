"""Networks with one planted fault each, and sound ones that look suspicious. All are model-written."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional as F

SIDES = {1: (32,), 2: (12, 12), 3: (8, 8, 8)}
CLASSES, WIDTH = 4, 8


class Case(NamedTuple):
    """`kind` is that of the planted fault, or "" for a sound network."""

    name: str
    kind: str
    module: Any
    x: Any
    y: Any = None
    loss: Any = None


class Written(nn.Module):  # type: ignore[misc]
    def __init__(self, step: Callable[[Any, Any], Any], **parts: Any) -> None:
        super().__init__()
        self.step = step
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x: Any) -> Any:
        return self.step(self, x)


def step(function: Callable[[Any], Any]) -> Written:
    return Written(lambda _, x: function(x))


class Kit:
    """Layers and data at one rank. An example is a noisy wave from 0 to 1, and its class is its frequency."""

    def __init__(self, rank: int) -> None:
        self.rank, self.sides = rank, SIDES[rank]
        self.cells = torch.Size(self.sides).numel()
        self.x, self.y = self.examples(32)

    def examples(self, count: int) -> tuple[Any, Any]:
        y, along = torch.arange(count) % CLASSES, torch.arange(self.sides[-1])
        waves = torch.sin((0.4 + 0.7 * y[:, None]) * along + 6 * torch.rand(count, 1))
        noise = 0.1 * torch.randn(count, 1, *self.sides)
        return (0.5 + 0.4 * waves.view(count, *[1] * self.rank, -1) + noise).clamp(0, 1), y

    def at(self, name: str, *args: Any, **kwargs: Any) -> Any:
        return getattr(nn, f"{name}{self.rank}d")(*args, **kwargs)

    def conv(self, before: int = WIDTH, after: int = WIDTH, size: int = 3, **kwargs: Any) -> Any:
        return self.at("Conv", before, after, size, padding=size // 2, **kwargs)

    def body(self, depth: int, activation: Any = nn.ReLU, norm: bool = False) -> list[Any]:
        layers = []
        for k in range(depth):
            layers += [self.conv(WIDTH if k else 1), *[self.at("BatchNorm", WIDTH)] * norm, activation()]
        return layers

    def head(self, outputs: int = CLASSES) -> list[Any]:
        return [self.at("AdaptiveAvgPool", 1), nn.Flatten(), nn.Linear(WIDTH, outputs)]

    def stack(
        self, depth: int = 2, activation: Any = nn.ReLU, norm: bool = False, outputs: int = CLASSES
    ) -> Any:
        return nn.Sequential(*self.body(depth, activation, norm), *self.head(outputs))

    def lenet(self, activation: Any = nn.ReLU) -> Any:
        features = WIDTH * self.cells // 2**self.rank
        dense = nn.Flatten(), nn.Linear(features, 32), activation(), nn.Dropout(0.2), nn.Linear(32, CLASSES)
        return nn.Sequential(*self.body(1, activation), self.at("MaxPool", 2), *dense)

    def residual(self, blocks: int, last_factor: float = 1) -> Any:
        layers = self.body(1, norm=True)
        for _ in range(blocks):
            norms = self.at("BatchNorm", WIDTH), self.at("BatchNorm", WIDTH)
            nn.init.constant_(norms[1].weight, last_factor)
            branch = nn.Sequential(self.conv(), norms[0], nn.ReLU(), self.conv(), norms[1])
            layers.append(Written(lambda m, x: F.relu(x + m.branch(x)), branch=branch))
        return nn.Sequential(*layers, *self.head())

    def trained(self, module: Any, steps: int = 60, rate: float = 0.02, scale: float = 1) -> Any:
        optimizer = torch.optim.Adam(module.parameters(), rate)
        for _ in range(steps):
            x, y = self.examples(16)
            optimizer.zero_grad()
            F.cross_entropy(module(x * scale), y).backward()
            optimizer.step()
        return module


def scaled(module: Any, factor: float) -> Any:
    for each in module.parameters():
        each.data *= factor if each.ndim > 1 else 1
    return module


def changed(module: Any, name: str, value: float, cells: slice = slice(None)) -> Any:
    module = deepcopy(module)
    module.state_dict()[name].view(-1)[cells] = value
    return module


def then(module: Any, *layers: Any) -> Any:
    return nn.Sequential(*deepcopy(module), *layers)


def he(module: Any) -> Any:
    for each in module.parameters():
        if each.ndim > 1:
            nn.init.kaiming_normal_(each)
    return module


def faulty(kit: Kit, trained: Callable[[str], Any]) -> Iterator[Case]:
    x, y, ce = kit.x, kit.y, nn.CrossEntropyLoss()
    binary, case = (y % 2).float()[:, None], partial(Case, x=x)
    yield Case("bytes, fresh", "input scale", kit.lenet(), x * 255, y, ce)
    yield Case("bytes, trained", "input scale", trained("lenet"), x * 255, y, ce)
    yield Case("bytes, trained with batch norm", "input scale", trained("normed"), x * 255)
    yield Case("divided by 255 twice, trained", "input scale", trained("lenet"), x / 255, y)
    yield Case("scaled, trained on bytes", "input scale", trained("on bytes"), x)
    yield case("biases of −5", "dead", changed(kit.stack(3), "2.bias", -5))
    yield case("a dead dense layer, trained", "dead", changed(trained("lenet"), "4.bias", -50), y=y, loss=ce)
    yield case("trained at a rate of 3", "dead", kit.trained(kit.stack(3), 20, 3), y=y, loss=ce)
    yield case("all weights 0", "dead", changed(scaled(kit.stack(), 0), "0.bias", 0))
    yield case("tanh with all weights 0", "dead", scaled(kit.lenet(nn.Tanh), 0), y=y, loss=ce)
    yield case("tanh with weights ×30", "saturated", scaled(kit.stack(3, nn.Tanh), 30), y=y, loss=ce)
    yield case("sigmoid with biases of 10", "saturated", changed(kit.lenet(nn.Sigmoid), "4.bias", 10))
    yield case("8 sigmoids", "vanishing", kit.stack(8, nn.Sigmoid), y=y, loss=ce)
    yield case("8 sigmoids, trained", "vanishing", kit.trained(kit.stack(8, nn.Sigmoid), 5, 0.001), y=y)
    yield case("16 ReLUs with no norm", "vanishing", kit.stack(16))
    yield case("tanh with weights ×0.05", "vanishing", scaled(kit.stack(5, nn.Tanh), 0.05), y=y)
    yield case("8 ReLUs with weights ×12", "exploding", scaled(kit.stack(8), 12), y=y, loss=ce)
    yield case("16 ReLUs with twice He's weights", "exploding", scaled(he(kit.stack(16)), 2))
    yield case("a NaN weight", "not finite", changed(trained("lenet"), "4.weight", torch.nan, slice(1)))
    yield case("a log of 0", "not finite", nn.Sequential(*kit.body(1), step(torch.log), *kit.head()))
    yield case(
        "a root of 0",
        "not finite",
        nn.Sequential(kit.conv(1), step(lambda x: (x * (x > 0)).sqrt()), *kit.head()),
    )
    yield case("softmax, then cross-entropy", "loss", then(trained("lenet"), nn.Softmax(1)), y=y, loss=ce)
    yield case("ReLU, then cross-entropy", "loss", then(kit.lenet(), nn.ReLU()), y=y, loss=F.cross_entropy)
    yield case("scores into NLL", "loss", kit.lenet(), y=y, loss=nn.NLLLoss())
    yield case(
        "two sigmoids",
        "loss",
        then(kit.stack(outputs=1), nn.Sigmoid()),
        y=binary,
        loss=nn.BCEWithLogitsLoss(),
    )
    yield case("scores into BCE", "loss", kit.stack(outputs=1), y=binary, loss=nn.BCELoss())
    yield case("broadcast targets", "loss", kit.stack(outputs=1), y=y.float(), loss=nn.MSELoss())
    yield case("dense layers with no activation", "no activation", kit.lenet(nn.Identity))
    yield case("convolutions with no activation", "no activation", kit.stack(2, nn.Identity, norm=True))
    pooled = kit.conv(1), kit.at("AvgPool", 2), kit.conv(), nn.ReLU(), *kit.head()
    yield case("only a mean pooling between", "no activation", nn.Sequential(*pooled))
    narrow = nn.Flatten(), nn.Linear(kit.cells, 2), nn.Linear(2, CLASSES)
    yield case("a narrow layer with no activation", "no activation", nn.Sequential(*narrow), y=y, loss=ce)
    constant = kit.lenet()
    for weights in constant.parameters():
        nn.init.constant_(weights, 0.01)
    yield case("one number for every weight", "equal weights", constant, y=y, loss=ce)
    listed = Written(
        lambda m, x: m.head(m.body[0](x).relu()), body=[kit.conv(1)], head=nn.Sequential(*kit.head())
    )
    yield case("layers in a plain list", "not trained", listed)
    yield case("everything frozen", "not trained", kit.lenet().requires_grad_(False), y=y, loss=ce)
    yield case(
        "an argmax before the loss",
        "not trained",
        then(kit.lenet(), step(lambda x: x.argmax(1))),
        y=y,
        loss=ce,
    )
    rounded = nn.Sequential(*kit.stack(outputs=1), nn.Sigmoid(), step(torch.round))
    yield case("rounding before the loss", "not trained", rounded, y=binary, loss=nn.BCELoss())
    joined = nn.Sequential(step(lambda x: x.view(1, -1)), nn.Linear(kit.cells, CLASSES))
    yield case("a view that joins the examples", "mixed batch", joined, y=y, loss=ce)
    halves = nn.Sequential(step(lambda x: x.view(-1, kit.cells // 2)), nn.Linear(kit.cells // 2, CLASSES))
    yield case("a view that halves each example", "mixed batch", halves, y=y, loss=ce)
    skipped = Written(lambda m, x: m.net(x), net=deepcopy(trained("lenet")), extra=nn.Linear(4, 4))
    yield case("a layer that is never called", "unused", skipped, y=y, loss=ce)
    dropped = Written(lambda m, x: [m.norm(x), m.net(x)][1], net=kit.stack(), norm=kit.at("BatchNorm", 1))
    yield case("a result that is dropped", "unused", dropped)
    yield case("softmax over the batch", "mixed batch", then(trained("lenet"), nn.Softmax(0)))
    yield case(
        "the batch's mean taken off", "mixed batch", nn.Sequential(step(lambda x: x - x.mean()), *kit.lenet())
    )
    untracked = kit.at("BatchNorm", WIDTH, track_running_stats=False)
    yield case(
        "a batch norm with no memory",
        "mixed batch",
        nn.Sequential(kit.conv(1), untracked, nn.ReLU(), *kit.head()),
    )
    recurrent = Written(
        lambda m, x: m.lstm(m.net(x).flatten(2))[0][:, -1], net=kit.conv(1), lstm=nn.LSTM(kit.cells, 4)
    )
    yield case("no batch_first", "mixed batch", recurrent)
    yield case("F.dropout", "random", nn.Sequential(*kit.body(2), step(F.dropout), *kit.head()), y=y, loss=ce)
    yield case("noise", "random", then(trained("lenet"), step(lambda x: x + torch.randn_like(x))))
    yield case("labels from 1", "labels", trained("lenet"), y=y + 1, loss=ce)
    yield case("too few outputs", "labels", kit.stack(outputs=3), y=y)
    yield case(
        "labels of −1 and 1", "labels", kit.stack(outputs=1), y=2 * binary - 1, loss=nn.BCEWithLogitsLoss()
    )
    yield case(
        "ages from a sigmoid",
        "labels",
        then(kit.stack(outputs=1), nn.Sigmoid()),
        y=20 + 9 * binary,
        loss=F.mse_loss,
    )


def sound(kit: Kit, trained: Callable[[str], Any]) -> Iterator[Case]:
    x, y, ce = kit.x, kit.y, nn.CrossEntropyLoss()
    binary = (y % 2).float()[:, None]

    def case(name: str, module: Any, x: Any = x, y: Any = None, loss: Any = None) -> Case:
        return Case(name, "", module, x, y, loss)

    for name in ("lenet", "normed", "tanh", "residual"):
        yield case(f"{name}, trained", trained(name), x, y, ce)
        yield case(f"{name}, trained, with no labels", trained(name))
    yield case("trained, on one example", trained("normed"), x[:1])
    yield case("trained on bytes", trained("on bytes"), x * 255, y, ce)
    yield case("three steps into training", kit.trained(kit.stack(10, norm=True), 3), x, y, ce)
    yield case("lenet", kit.lenet(), x, y, ce)
    yield case("lenet, on one example", kit.lenet(), x[:1], y[:1], ce)
    yield case("lenet, on a blank", kit.lenet(), torch.zeros_like(x[:1]))
    yield case("lenet with sigmoids", kit.lenet(nn.Sigmoid), x, y, ce)
    yield case("standardized inputs", kit.stack(4, nn.GELU), (x - 0.5) / 0.25, y)
    yield case("6 ReLUs", kit.stack(6), x, y, ce)
    yield case("20 ReLUs with He's weights", he(kit.stack(20)), x - 0.5, y, ce)
    yield case("20 with batch norm", kit.stack(20, norm=True), x, y, ce)
    yield case("8 sigmoids with batch norm", kit.stack(8, nn.Sigmoid, norm=True), x, y, ce)
    yield case("12 residual blocks", kit.residual(12), x, y, ce)
    yield case("branches that start at 0", kit.residual(4, 0), x, y, ce)
    yield case("a head that starts at 0", changed(kit.stack(), "6.weight", 0), x, y, ce)
    yield case(
        "it scales its own bytes", nn.Sequential(step(lambda x: x / 255), *kit.lenet()), x * 255, y, ce
    )
    yield case("it norms its own bytes", nn.Sequential(kit.at("BatchNorm", 1), *kit.lenet()), x * 255, y, ce)
    yield case("log-softmax, then NLL", then(kit.lenet(), nn.LogSoftmax(1)), x, y, nn.NLLLoss())
    yield case("log-softmax, then cross-entropy", then(kit.lenet(), nn.LogSoftmax(1)), x, y, ce)
    yield case("softmax with no loss", then(trained("lenet"), nn.Softmax(1)), x, y)
    yield case("a sigmoid, then BCE", then(kit.stack(outputs=1), nn.Sigmoid()), x, y % 2, nn.BCELoss())
    yield case("a confident sigmoid", then(changed(kit.stack(), "6.bias", 20), nn.Sigmoid()))
    yield case("prices", changed(kit.stack(outputs=1), "6.bias", 3e5), x, 3e5 + 1e4 * binary, nn.MSELoss())
    yield case("ignored labels", kit.lenet(), x, y.masked_fill(y == 0, -100), ce)
    yield case(
        "a mask", nn.Sequential(*kit.body(2), kit.conv(after=2, size=1)), x, (x[:, 0] > 0.5).long(), ce
    )
    narrow = nn.Flatten(), nn.Linear(kit.cells, 24), nn.ReLU(), nn.Linear(24, 4), nn.Linear(4, 24), nn.ReLU()
    yield case(
        "an autoencoder",
        nn.Sequential(*narrow, nn.Linear(24, kit.cells), nn.Sigmoid()),
        x,
        x.flatten(1),
        F.mse_loss,
    )
    split = kit.conv(groups=WIDTH), kit.conv(after=4, size=1), kit.conv(4, size=1), nn.ReLU6()
    yield case("depthwise and a bottleneck", nn.Sequential(*kit.body(1), *split, *kit.head()), x, y, ce)
    frozen = Written(
        lambda m, x: m.head(m.body(x).detach()),
        body=nn.Sequential(*kit.body(2)),
        head=nn.Sequential(*kit.head()),
    )
    yield case("a frozen body", frozen, x, y, ce)
    yield case("frozen, with no loss", kit.lenet().requires_grad_(False), x, y)
    linear = nn.Sequential(nn.Flatten(), nn.Linear(kit.cells, 4), nn.Linear(4, kit.cells))
    yield case("a linear autoencoder", linear, x, x.flatten(1), F.mse_loss)
    straight_through = step(lambda x: x + (x.round() - x).detach())
    yield case("rounding that passes its gradient on", then(kit.lenet(), straight_through), x, y, ce)
    two_heads = Written(
        lambda m, x: (m.net(x), m.aux(x)) if m.training else m.net(x), net=kit.lenet(), aux=kit.stack()
    )
    yield case("a second head for training", two_heads, x, y, ce)
    dropout = Written(lambda m, x: F.dropout(x, 0.5, m.training))
    yield case("F.dropout that follows the mode", nn.Sequential(*kit.body(2), dropout, *kit.head()), x, y, ce)
    recurrent = Written(
        lambda m, x: m.lstm(m.net(x).flatten(2))[0][:, -1],
        net=kit.conv(1),
        lstm=nn.LSTM(kit.cells, 4, batch_first=True),
    )
    yield case("a recurrent head", recurrent, x, y, ce)


def cases(rank: int, seed: int) -> Iterator[Case]:
    torch.manual_seed(seed)
    kit = Kit(rank)
    makers = {
        "lenet": lambda: kit.trained(kit.lenet(), rate=0.005),
        "tanh": lambda: kit.trained(kit.lenet(nn.Tanh), rate=0.005),
        "normed": lambda: kit.trained(kit.stack(3, norm=True)),
        "residual": lambda: kit.trained(kit.residual(2), 40),
        "on bytes": lambda: kit.trained(kit.stack(2, norm=True), scale=255),
    }
    trained = cache(lambda name: makers[name]())
    yield from faulty(kit, trained)
    yield from sound(kit, trained)
