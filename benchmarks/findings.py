"""How often the first finding names a planted fault, how often a sound network gets one, and the cost."""

from collections.abc import Iterable, Iterator

import torch
from safetensors.torch import load_file

import lcnn_viz as lv
from benchmarks.faulty_networks import Case, Kit, cases
from benchmarks.tables import ms, ratio, row, table
from benchmarks.timing import one_thread, peak_megabytes, timed
from benchmarks.torch_resnet import ResNet18
from lcnn_viz.nn import pretrained


def mistakes(tried: Iterable[Case]) -> Iterator[tuple[Case, str]]:
    """Each case whose first finding is not the planted kind, with what was found."""
    for case in tried:
        findings = lv.trace(case.module, case.x, case.y, loss=case.loss).findings
        if (findings[0].kind if findings else "") != case.kind:
            yield case, repr(findings[0]) if findings else "nothing"


@one_thread()
def counts(seed: int) -> None:
    table("Findings", "Rank", "Faults named first", "Sound networks with a finding", "Missed or false")
    for rank in (1, 2, 3):
        tried = list(cases(rank, seed))
        wrong = list(mistakes(tried))
        faults, missed = sum(bool(each.kind) for each in tried), sum(bool(each.kind) for each, _ in wrong)
        said = "; ".join(f"{case.name}: {found:.150}" for case, found in wrong)
        row(rank, f"{faults - missed} of {faults}", f"{len(wrong) - missed} of {len(tried) - faults}", said)


@one_thread()
def cost() -> None:
    pretrained.fetch("resnet18")
    resnet = ResNet18()
    resnet.load_state_dict(load_file(str(pretrained.RESNET_WEIGHTS.path())))
    table("The whole check", "Network", "Here", "PyTorch, forward and backward", "Ratio", "NumPy's peak")
    torch.manual_seed(0)
    for name, module, shape in (
        ("4 convolutions with batch norm", Kit(2).stack(4, norm=True), (64, 1, 28, 28)),
        ("The same", Kit(2).stack(4, norm=True), (512, 1, 28, 28)),
        ("ResNet-18", resnet, (8, 3, 224, 224)),
    ):
        _cost(f"{name}, on {shape[0]} examples", module, torch.randn(shape), torch.arange(shape[0]) % 4)


def _cost(name: str, module: torch.nn.Module, x: torch.Tensor, y: torch.Tensor) -> None:
    loss = torch.nn.CrossEntropyLoss()

    def check() -> object:
        return lv.trace(module, x, y, loss=loss).findings

    ours, theirs = timed(check, lambda: loss(module(x), y).backward())
    row(name, ms(ours), ms(theirs), ratio(ours / theirs, most=3), f"{peak_megabytes(check):,.0f} MB")
