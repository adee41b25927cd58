"""A pasted line of PyTorch as the view that shows it, and that view's settings."""

from math import prod
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.lessons.channels.settings import Equivariance, Groups, Padding, Sums, Transposed
from lcnn_viz.nn.pytorch_calls import Call, read_calls

FEW = 4  # Channels or filters, in place of more than can be drawn.


def pasted(text: str, now: str) -> tuple[str, Sums, str]:
    """The view, its settings, and a remark on what they leave out. `now` is the view on show."""
    calls = read_calls(text)
    causal = calls.pop(0) if calls[0].family == "ZeroPad#d" and calls[1:] else None
    call, *after = calls
    if not call.family.startswith("Conv"):
        raise InputError(f"That is {call.name}. Paste a Conv2d or a ConvTranspose2d, or one of 1d or 3d.")
    if after and not _is_separable(*calls):
        raise InputError("Paste one convolution, or a depthwise one followed by a 1×1.")
    whole = call["in_channels"], calls[-1]["out_channels"], call["groups"]
    channels, filters, groups = shown = _drawable(*whole)
    given = _geometry(call)
    given.update(channels=channels, filters=filters, groups=groups)
    given["bias"] = Sums.bias if calls[-1]["bias"] else ()
    remark = ""
    if shown != whole:
        remark = (
            f"It is drawn with {channels} channels in, {filters} out and groups={groups}. "
            f"Yours has {sum(map(_parameters, calls)):,} parameters."
        )
    if call.family == "ConvTranspose#d":
        return "transposed", _transposed(call, given), remark
    given["border"] = _causal(causal, call) if causal else call["padding_mode"]
    if after or groups > 1:
        kind = "separable" if after else "depthwise" if groups == channels else "grouped"
        return "groups", Groups(**given, kind=kind), remark
    if now == "equivariance":
        given["shape"] = (10,) if call.rank == 1 else Equivariance().with_rank(call.rank).shape
        return now, Equivariance(**given), remark
    if given["border"] != "zeros":
        return "padding", Padding(**given), remark
    return "sums", Sums(**given), remark


def _transposed(call: Call, given: dict[str, Any]) -> Transposed:
    """With an input large enough that cutting the padding off leaves something."""
    axes = zip(*(call.per_axis(name) for name in ("kernel_size", "stride", "padding")), strict=True)
    given["shape"] = PYTORCH.stored([max(2, (2 * p - f + 1) // s + 2) for f, s, p in axes])
    return Transposed(**given, output_padding=PYTORCH.stored(call.per_axis("output_padding")))


def _geometry(call: Call) -> dict[str, Any]:
    """With an input that is just large enough for two windows on each axis, and for padding to copy."""
    size, stride, dilation = (
        PYTORCH.stored(call.per_axis(name)) for name in ("kernel_size", "stride", "dilation")
    )
    is_same = call["padding"] == "same"
    padding = (0,) * call.rank if is_same else PYTORCH.stored(call.per_axis("padding"))
    axes = zip(size, stride, dilation, padding, strict=True)
    shape = tuple(max(3, p + 1, d * (f - 1) + 1 + s - 2 * p) for f, s, d, p in axes)
    settings = {"size": size, "stride": stride, "dilation": dilation, "padding": padding}
    short: dict[str, Any] = {
        name: each[:1] if len(set(each)) == 1 else each for name, each in settings.items()
    }
    return short | {"shape": shape} | ({"padding": "same"} if is_same else {})


def _causal(pad: Call, call: Call) -> str:
    gaps = [d * (f - 1) for f, d in zip(call.per_axis("kernel_size"), call.per_axis("dilation"), strict=True)]
    if pad["padding"] != tuple(side for gap in gaps[::-1] for side in (gap, 0)) or call["padding"]:
        raise InputError("Here a ZeroPad can only be causal. Paste any other on the Windows page.")
    return "causal"


def _is_separable(first: Call, *rest: Call) -> bool:
    second, usual = rest[0], {"kernel_size": 1, "stride": 1, "padding": 0, "groups": 1}
    return (
        [each.name for each in (first, *rest)] == [f"Conv{first.rank}d"] * 2
        and first["groups"] == first["in_channels"] == first["out_channels"] == second["in_channels"]
        and all(second[name] == value for name, value in usual.items())
    )


def _drawable(channels: int, filters: int, groups: int) -> tuple[int, int, int]:
    """A smaller layer of the same kind, if this one has too many channels to draw."""
    if max(channels, filters) <= limits.FILTERS.most:
        return channels, filters, groups
    few = min(groups, FEW if groups == channels else 2)
    return few * min(channels // groups, FEW // few), few * min(filters // groups, FEW // few), few


def _parameters(call: Call) -> int:
    weights = call["in_channels"] // call["groups"] * prod(call.per_axis("kernel_size"))
    return int(call["out_channels"] * (weights + bool(call["bias"])))
