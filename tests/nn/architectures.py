"""Small versions of the classic networks, in PyTorch, at ranks 1 to 3."""

import torch
from torch import nn
from torch.nn import functional as F


def at(name, rank):
    return getattr(nn, f"{name}{rank}d")


def unit(rank, before, after, size=3, stride=1, groups=1, activation=nn.ReLU):
    convolution = at("Conv", rank)(before, after, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, at("BatchNorm", rank)(after), activation())


class Written(nn.Module):
    """A module from a function of the module and its input."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.function(self, x)


def lenet(rank):
    def forward(m, x):
        x = m.pool(m.conv2(m.pool(m.conv1(x).tanh())).relu())
        return F.log_softmax(m.fc2(torch.sigmoid(m.fc1(x.view(x.size(0), -1)))), 1)

    conv, cells = at("Conv", rank), [2, 2 * 3, 2 * 3 * 2][rank - 1]
    return Written(
        forward,
        conv1=conv(3, 4, 5, padding=2),
        conv2=conv(4, 5, 3),
        pool=at("AvgPool", rank)(2),
        fc1=nn.Linear(5 * cells, 7),
        fc2=nn.Linear(7, 5),
    )


def vgg(rank):
    """PyTorch's newer exporter cannot write adaptive pooling at rank 3."""
    pool = at("AdaptiveAvgPool", rank)(2) if rank < 3 else nn.AvgPool3d((3, 4, 3))
    return nn.Sequential(
        *(unit(rank, 3, 4), at("MaxPool", rank)(2), unit(rank, 4, 6), pool),
        *(
            nn.Flatten(),
            nn.Linear(6 * 2**rank, 9),
            nn.BatchNorm1d(9),
            nn.ReLU(True),
            nn.Dropout(),
            nn.Linear(9, 5),
        ),
    )


def head(rank, channels):
    return at("AdaptiveAvgPool", rank)(1), nn.Flatten(), nn.Linear(channels, 5)


def resnet(rank):
    body = nn.Sequential(unit(rank, 4, 6, stride=2), unit(rank, 6, 6, activation=nn.Identity))
    block = Written(
        lambda m, x: F.relu(m.body(x) + m.down(x)), body=body, down=unit(rank, 4, 6, 1, 2, 1, nn.Identity)
    )
    return nn.Sequential(unit(rank, 3, 4, 7, 2), at("MaxPool", rank)(3, 2, 1), block, *head(rank, 6))


def mobilenet(rank, activation=nn.ReLU6, middle=()):
    body = nn.Sequential(
        unit(rank, 4, 8, 1, 1, 1, activation),
        unit(rank, 8, 8, 3, 1, 8, activation),
        *middle,
        unit(rank, 8, 4, 1, 1, 1, nn.Identity),
    )
    return nn.Sequential(
        unit(rank, 3, 4, 3, 2, 1, activation), Written(lambda m, x: x + m.body(x), body=body), *head(rank, 4)
    )


def mobilenet_v3(rank):
    conv = at("Conv", rank)
    gate = nn.Sequential(
        at("AdaptiveAvgPool", rank)(1), conv(8, 4, 1), nn.ReLU(), conv(4, 8, 1), nn.Hardsigmoid()
    )
    return mobilenet(rank, nn.Hardswish, [Written(lambda m, x: m.gate(x) * x, gate=gate)])


def unet(rank):
    def forward(m, x):
        top = m.first(x)
        middle = m.second(m.pool(top))
        up = F.interpolate(m.pool(middle), size=middle.shape[2:], mode=mode, align_corners=True)
        up = m.up(torch.cat([middle, up], 1))
        missing = top.size(-1) - up.size(-1)
        return m.last(torch.cat([top, F.pad(up, [missing // 2, missing - missing // 2])], 1))

    mode = ["linear", "bilinear", "trilinear"][rank - 1]
    return Written(
        forward,
        first=unit(rank, 3, 4),
        second=unit(rank, 4, 5),
        pool=at("MaxPool", rank)(2),
        up=at("ConvTranspose", rank)(10, 3, 2, 2),
        last=at("Conv", rank)(7, 2, 1),
    )


def oddities(rank):
    """What students write besides."""

    def forward(m, x):
        x = m.layers((x - m.mean.view(-1, *[1] * rank)) / 0.25)
        x = x * m.gate(x.mean(tuple(range(2, rank + 2)))).sigmoid().view(x.shape[0], -1, *[1] * rank)
        return m.last(x[..., 1:-1].movedim(1, -1).flatten(1)).softmax(-1)

    conv = at("Conv", rank)
    layers = nn.Sequential(
        *(
            conv(3, 4, 3, padding=1, padding_mode="reflect"),
            nn.SiLU(),
            at("MaxPool", rank)(3, 2, ceil_mode=True),
        ),
        *(conv(4, 4, 3, padding=1, padding_mode="circular"), nn.GELU(), nn.Upsample(scale_factor=2)),
        *(
            conv(4, 4, 2, padding="same", dilation=2, groups=2),
            nn.LeakyReLU(0.1),
            at("AvgPool", rank)(3, 2, 1, True, False),
        ),
        *(nn.ELU(), nn.Upsample(size=4, mode=["linear", "bilinear", "trilinear"][rank - 1])),
    )
    return Written(
        forward,
        layers=layers,
        mean=nn.Buffer(torch.rand(3)),
        gate=nn.Linear(4, 4, bias=False),
        last=nn.Linear(2 * 4**rank, 5),
    )


ARCHITECTURES = [lenet, vgg, resnet, mobilenet, mobilenet_v3, unet, oddities]


def example(architecture, rank):
    """A module with statistics of its own, and a batch whose axes differ in length."""
    torch.manual_seed(0)
    module, x = architecture(rank), torch.randn(2, 3, *(12, 16, 12)[:rank])
    for _ in range(20):
        module(torch.randn(8, *x.shape[1:]) + 0.3)
    return module.eval(), x
