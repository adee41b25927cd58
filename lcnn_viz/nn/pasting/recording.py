"""The layers that a model's code calls, in their order. A tensor is known by the stage that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.architecture import Step
from lcnn_viz.nn.calls import Arriving, Call
from lcnn_viz.nn.pasting.source import on_line
from lcnn_viz.nn.pytorch_calls import read_call
from lcnn_viz.nn.pytorch_lines import step_of


@dataclass(eq=False)
class Written:
    """One of PyTorch's modules or functions, where the code has it."""

    call: Call
    line: int
    name: str  # The student's own, such as "fc1", if it has one.
    in_place: bool


class LayerUse(NamedTuple):
    written: Written
    step: Step


class CallLog:
    def __init__(self) -> None:
        self.made: list[Written] = []
        self.uses: list[LayerUse] = []
        self._overwritten: dict[int, int] = {}  # A stage that was changed in place, and the one that did so.

    def make(self, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any], line: int) -> Written:
        call = read_call(name, arguments, keywords)
        self.made.append(Written(call, line, name, name.endswith("_") or bool(call.arguments.get("inplace"))))
        return self.made[-1]

    def call(self, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any], line: int) -> Arriving:
        """A function, which has its tensors among its arguments."""
        function = self.make(name, arguments, keywords, line)
        if not function.call.reads:
            raise InputError(f"{name} is a function, and has no tensor. Write a layer, such as nn.ReLU().")
        return self.use(function, function.call.reads)

    def use(self, written: Written, tensors: Sequence[Arriving]) -> Arriving:
        limits.LAYERS.check(stage := len(self.uses) + 1, "The model")
        with on_line(written.line):
            step = step_of(written.call)
        reads = tuple(self._stage_of(each) - stage for each in tensors)
        self.uses.append(LayerUse(written, replace(step, reads=reads)))
        result = Arriving(source=stage)
        if written.in_place:
            self.overwrite(tensors[0], result)
        return result

    def overwrite(self, old: Arriving, new: Arriving) -> None:
        """Whoever reads the old tensor from now on gets the new one."""
        self._overwritten[self._stage_of(old)] = new.source

    def end(self, output: Any) -> None:
        """Every layer must lead to this output."""
        if not self.uses:
            raise InputError("That has no layer of PyTorch in it. Write one such as nn.Conv2d(1, 8, 3).")
        if not isinstance(output, Arriving):
            raise InputError("Here forward must return one tensor: the scores of the classes.")
        needed = {self._stage_of(output)}
        for stage, (written, step) in reversed(list(enumerate(self.uses, 1))):
            if stage not in needed:
                raise InputError(
                    f"Line {written.line}: what {written.name} gives is never used. Use it, or remove it."
                )
            needed |= {stage + back for back in step.reads}

    def _stage_of(self, tensor: Arriving) -> int:
        stage: int = tensor.source
        while stage in self._overwritten:
            stage = self._overwritten[stage]
        return stage
