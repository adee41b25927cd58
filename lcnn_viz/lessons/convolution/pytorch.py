"""The shared setting as a line of PyTorch, and back.

As PyTorch writes the input, its first axis is the channels if every filter spans that axis whole.
"""

from dataclasses import replace

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.notation import PAPER, PYTORCH
from lcnn_viz.core.words import shape_text
from lcnn_viz.lessons.convolution.controls import on_waiting_cells
from lcnn_viz.nn.calls import Call, NoLine
from lcnn_viz.nn.convolution import convolution_line
from lcnn_viz.nn.pasting import read_calls
from lcnn_viz.nn.windowed import check_regular
from lcnn_viz.settings.convolution import ConvolutionSetting

CHANNELS = "Its first axis is the channels, along which no window moves"
ELSEWHERE = "Paste it on the Channels page, /channels, which shows that."


def has_channels(network: PartialNetwork) -> bool:
    """A matrix that the filters cover whole is still a picture, and not several signals."""
    spans = [
        PYTORCH.arranged(
            [n == f == room for n, f, room in zip(w.shape, w.filter_shape, w.padded_shape, strict=True)]
        )
        for w in (each.windows for each in network.filters)
    ]
    return all(first and (len(rest) > 1 or rest == [False]) for first, *rest in spans)


def layer_line(network: PartialNetwork) -> str:
    """
    >>> layer_line(PartialNetwork((6, 7), [[[1, 2, 3], [4, 5, 6]]], stride=(1, 2)))
    'nn.Conv2d(1, 1, kernel_size=(2, 3), stride=(1, 2), bias=False)'
    """
    first = int(has_channels(network))
    axes = PYTORCH.axes(len(network.shape))[first:]
    check_regular(network.filters)
    channels = {
        "in_channels": PYTORCH.arranged(network.shape)[0] if first else 1,
        "out_channels": len(network.filters),
    }
    return convolution_line(
        [each.windows.along(axes) for each in network.filters], PAPER, bias=False, **channels
    )


def pytorch_note(network: PartialNetwork) -> str:
    """Markdown: the line, and how to get the page's numbers from it."""
    try:
        line, first = layer_line(network), int(has_channels(network))
    except NoLine as reason:
        return f"### In PyTorch\n{reason}"
    shape, counts = PYTORCH.arranged(network.shape), PYTORCH.arranged(network.filters[0].windows.counts)
    first_axis = CHANNELS if first else "`x[None]` adds the axis of its one channel"
    moved = "" if shape == network.shape else "{: it is T with the axes of its slices first|}"
    return (
        f"### In PyTorch\n```\nconv = {line}\ny = conv({'x' if first else 'x[None]'})\n```\n"
        f"Here x is {shape_text(shape)}{moved}. {first_axis}. "
        f"y is {shape_text((len(network.filters), *counts[first:]))}: a {{map|channel}} per filter."
    )


def pasted(text: str, now: ConvolutionSetting) -> tuple[ConvolutionSetting, list[str]]:
    """The setting with what a line describes, and remarks on whatever else differs."""
    *pads, call = read_calls(text)
    _check_plain(pads, call)
    size, dilation = call.per_axis("kernel_size"), call.per_axis("dilation")
    gaps = [d * (f - 1) for f, d in zip(size, dilation, strict=True)]
    if call["padding"] == "same":
        padding = [(gap // 2, gap - gap // 2) for gap in gaps]
    else:
        padding = [(cells, cells) for cells in call.per_axis("padding")]
    for pad in pads:  # It starts from the last axis.
        sides = (pad.per_axis("padding") * 2)[: 2 * call.rank]
        padding = [(a + sides[-2 * k], b + sides[1 - 2 * k]) for k, (a, b) in enumerate(padding, 1)]
    old = ((4,) * call.rank + PYTORCH.arranged(now.shape))[-call.rank :]
    shape = tuple(
        n if n + sum(pair) > gap else gap + 4 for n, gap, pair in zip(old, gaps, padding, strict=True)
    )
    axes = list(zip(shape, size, call.per_axis("stride"), padding, dilation, strict=True))
    if (channels := call["in_channels"]) > 1:
        axes.insert(0, (channels, channels, 1, (0, 0), 1))
    whole, sizes, strides, pairs, dilations = zip(*PYTORCH.stored(axes), strict=True)
    count = min(call["out_channels"], limits.FILTERS.most)
    setting = replace(
        now,
        shape=whole,
        filter=(sizes,) * count,
        stride=(strides,) * count,
        padding=pairs,
        dilation=dilations,
    ).with_fitting_uploads()
    remarks = ["This lesson leaves the bias out."] if call["bias"] else []
    if count < call["out_channels"]:
        remarks.append(f"It shows {count} of the {call['out_channels']} output channels.")
    if shape != old:
        remarks.append("The input has grown, so that the filter fits.")
    return setting, remarks + on_waiting_cells(setting.out_of_sight(setting.shapes))


def _check_plain(pads: list[Call], call: Call) -> None:
    if any(each.name != f"ZeroPad{call.rank}d" for each in pads):
        raise InputError(
            f"That has {len(pads) + 1} layers, and this lesson shows one. Paste one convolution."
        )
    if call.family == "ConvTranspose#d":
        raise InputError(f"That is a transposed convolution. {ELSEWHERE}")
    if call.family != "Conv#d":
        raise InputError(f"That is {call.name}. Paste a Conv1d, Conv2d or Conv3d.")
    for name, usual in (("groups", 1), ("padding_mode", "zeros")):
        if call[name] != usual:
            raise InputError(f"That has {name}={call[name]!r}. {ELSEWHERE}")
