"""A pasted line of PyTorch as the view that shows it, and that view's settings."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import PYTORCH
from lcnn_viz.lessons.channels.settings import VIEWS, Sums, fits
from lcnn_viz.lessons.convolution.controls import on_waiting_cells
from lcnn_viz.nn.calls import Call
from lcnn_viz.nn.pasting import read_calls
from lcnn_viz.settings.uploads import trimmed

FEW = 4  # Channels or filters, in place of more than can be drawn.


def pasted(text: str, now: str, layers: Mapping[str, Sums]) -> tuple[str, Sums, list[str]]:
    """The view, its settings, and remarks on them. `layers` has each view's, and `now` is on show.

    The line changes only what it names. A view with the student's work in it stays, if it can show the line.
    """
    calls = read_calls(text)
    causal = calls.pop(0) if calls[0].family == "ZeroPad#d" and len(calls) > 1 else None
    call, *after = calls
    if not call.family.startswith("Conv"):
        raise InputError(f"That is {call.name}. Paste a Conv2d or a ConvTranspose2d, or one of 1d or 3d.")
    if after and not _is_separable(*calls):
        raise InputError("Paste one convolution, or a depthwise one followed by a 1×1.")
    given, remarks = _named_settings(calls, causal)

    views, has_work = _views_for(calls, given), now in layers and _has_work(layers[now])
    view = now if now in views and (has_work or now == "equivariance") else views[0]
    if view != now and has_work:
        remarks.append(f"Your numbers stay in the view {VIEWS[now]}, which cannot show this layer.")
    if view == "groups":
        given["kind"] = "separable" if after else _kind(given["channels"], given["groups"])

    old = layers[view].with_rank(call.rank)
    shape = _large_enough(old.shape, call, is_causal=causal is not None)
    if shape != old.shape:
        remarks.append("The input has grown, so that the filter fits.")
    layer = replace(old, shape=shape, bias=(old.bias or Sums.bias) if calls[-1]["bias"] else (), **given)
    shapes = layer.shapes()
    pairs = zip(layer.uploads, shapes, strict=False)
    uploads = trimmed(upload if upload and fits(upload, each) else None for upload, each in pairs)
    return view, replace(layer, uploads=uploads), remarks + on_waiting_cells(layer.out_of_sight(shapes))


def _named_settings(calls: list[Call], causal: Call | None) -> tuple[dict[str, Any], list[str]]:
    """What the calls say, and a remark if it has to be drawn smaller."""

    def per_axis(name: str) -> Shape:
        values = PYTORCH.stored(call.per_axis(name))
        return values[:1] if len(set(values)) == 1 else values

    call = calls[0]
    whole = call["in_channels"], calls[-1]["out_channels"], call["groups"]
    channels, filters, groups = shown = _drawable(*whole)
    given: dict[str, Any] = {"channels": channels, "filters": filters, "groups": groups}
    given |= {"size": per_axis("kernel_size"), "stride": per_axis("stride"), "dilation": per_axis("dilation")}
    given["padding"] = "same" if call["padding"] == "same" else per_axis("padding")
    if call.family == "ConvTranspose#d":
        given["output_padding"] = per_axis("output_padding")
    else:
        given["border"] = _causal(causal, call) if causal else call["padding_mode"]
    remark = (
        f"It is drawn with {channels} channels in, {filters} out and groups={groups}. "
        f"Yours has {sum(map(_parameters, calls)):,} parameters."
    )
    return given, [] if shown == whole else [remark]


def _views_for(calls: list[Call], given: Mapping[str, Any]) -> list[str]:
    """Those that can show the layer, the most telling one first."""
    if calls[0].family == "ConvTranspose#d":
        return ["transposed"]
    if len(calls) > 1:
        return ["groups"]
    best = "groups" if given["groups"] > 1 else "sums" if given["border"] == "zeros" else "padding"
    return [best, "sums", "groups", "padding", "equivariance"]


def _has_work(layer: Sums) -> bool:
    usual = type(layer)()
    return any(getattr(layer, name) != getattr(usual, name) for name in ("edits", "uploads", "shape", "bias"))


def _kind(channels: int, groups: int) -> str:
    return "full" if groups == 1 else "depthwise" if groups == channels else "grouped"


def _large_enough(shape: Shape, call: Call, is_causal: bool) -> Shape:
    """An axis that is too short grows until it has two windows, and cells for padding to copy."""
    keeps_size = is_causal or call["padding"] == "same"
    size, stride, dilation = (call.per_axis(name) for name in ("kernel_size", "stride", "dilation"))
    gaps = [d * (f - 1) for f, d in zip(size, dilation, strict=True)]
    padding = [(gap + 1) // 2 for gap in gaps] if keeps_size else call.per_axis("padding")
    lengths = []
    for n, gap, step, pad in zip(PYTORCH.arranged(shape), gaps, stride, padding, strict=True):
        if call.family == "ConvTranspose#d":  # Cutting the padding off must leave something.
            least = 1 - (gap - 2 * pad) // step
            lengths.append(max(n, least))
        else:
            copied = 0 if call["padding_mode"] in ("zeros", "replicate") else pad + 1
            least = max(gap + 1 - 2 * pad, copied)
            lengths.append(n if n >= least else least + step)
    return PYTORCH.stored(lengths)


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
