"""ResNet-18 in float32, on one picture and one thread, against PyTorch and TorchLens."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from warnings import catch_warnings

import numpy as np
import torch
from safetensors.torch import load_file

import lcnn_viz as lv
from benchmarks.tables import ms, ratio, row, table
from benchmarks.timing import one_thread, timed
from benchmarks.torch_resnet import ResNet18
from lcnn_viz.nn import pretrained
from lcnn_viz.nn.tracing import open_model

CLASS = 281


@one_thread()
def resnet() -> None:
    pretrained.fetch("resnet18")
    module = ResNet18().eval().requires_grad_(False)
    module.load_state_dict(load_file(str(pretrained.RESNET_WEIGHTS.path())))
    x = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    table("ResNet-18, with every stage kept", "Job", "Here", "Peer", "Ratio", "Target")
    with TemporaryDirectory() as folder, catch_warnings(action="ignore"):
        file = Path(folder, "resnet18.onnx")
        torch.onnx.export(module, (x,), file, dynamo=False, do_constant_folding=False)
        row("Open its .onnx file", ms(_once(lambda: open_model(file))), "", "", "")
        _passes(module, x, file)
        _captures(module, x, file)


def _once(run: Callable[[], Any]) -> float:
    start = perf_counter()
    run()
    return 1000 * (perf_counter() - start)


def _passes(module: ResNet18, x: torch.Tensor, file: Path) -> None:
    def gradient() -> Any:
        return torch.autograd.grad(module(leaf := x.clone().requires_grad_())[0, CLASS], leaf)[0]

    contests = {
        "Forward": (lambda: lv.trace(file, x).output, lambda: module(x)),
        "Forward, and backward to the input": (lambda: lv.trace(file, x).gradient(CLASS), gradient),
    }
    for name, runs in contests.items():
        found, expected = (np.asarray(run()) for run in runs)
        assert np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected), "Both must agree."
        ours, theirs = timed(*runs, seconds=4)
        row(
            f"{name}; peer: PyTorch's bare pass",
            ms(ours),
            ms(theirs),
            ratio(ours / theirs, most=1.3),
            "1.3x as long",
        )


def _captures(module: ResNet18, x: torch.Tensor, file: Path) -> None:
    """TorchLens wraps PyTorch's functions, so it comes after everything else that calls them.

    Nothing is kept between two traces of a module. The first of a program also imports, and warms up.
    """
    first = _once(lambda: lv.trace(module, x))
    later, built, bare = timed(
        lambda: lv.trace(module, x), lambda: lv.trace(module, x).model, lambda: module(x)
    )
    (opened,) = timed(lambda: lv.trace(file, x).forward)
    for name, ours in (
        ("A program's first trace of a module", first),
        ("A later trace", later),
        ("A later trace, with our layers built and checked", built),
    ):
        label = f"{name}; peer: PyTorch's bare pass"
        row(label, ms(ours), ms(bare), ratio(ours / bare, most=4), "4x as long")
    import torchlens

    their_first = _once(lambda: torchlens.trace(module, x))
    (theirs,) = timed(lambda: torchlens.trace(module, x))
    for name, ours, peer, target in (
        ("an opened model", opened, theirs, 4),
        ("the same module again", later, theirs, 4),
        ("a module for the first time", first, their_first, 10),
    ):
        label = f"Capture {name}; peer: TorchLens"
        row(label, ms(ours), ms(peer), ratio(peer / ours, least=target), f"{target}x as fast")
