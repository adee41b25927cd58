"""Every run is of a copy, so the student's module stays exactly as it was, whatever its code does."""

from copy import deepcopy
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np
import torch
from torch import nn


def copy_of(module: Any, share_parameters: bool = False) -> Any:
    """Its parts, tensors and containers are new. Other things, such as a log file, are shared.

    `deepcopy` would refuse those, and old weight norm. It would also leave `lambda x: self.conv(x)` calling
    the original.
    """
    # By the original's id. Functions are copied last, so that they find the parts that they call.
    copies: dict[int, Any] = {id(each): each for each in module.parameters()} if share_parameters else {}
    parts: list[Any] = []

    def copied(value: Any) -> Any:
        if id(value) not in copies:
            if isinstance(value, torch.jit.ScriptModule):
                copies[id(value)] = deepcopy(value)
            elif isinstance(value, nn.Module):
                part = copies[id(value)] = object.__new__(type(value))
                vars(part).update({name: copied(each) for name, each in vars(value).items()})
                parts.append(part)
            elif isinstance(value, nn.Parameter):
                copies[id(value)] = nn.Parameter(value.detach().clone(), value.requires_grad)
            elif isinstance(value, torch.Tensor):
                copies[id(value)] = value.detach().clone()
            elif isinstance(value, dict):
                entries = copies[id(value)] = value.copy()
                entries.update({key: copied(each) for key, each in value.items()})
            elif type(value) in (list, tuple):
                copies[id(value)] = type(value)(map(copied, value))
            else:
                return value.copy() if isinstance(value, set | np.ndarray) else value
        return copies[id(value)]

    result = copied(module)
    for part in parts:
        for name, each in vars(part).items():
            vars(part)[name] = _rebound(each, copies)
        if isinstance(part, nn.DataParallel):
            part.device_ids = []  # Its replicas would run in other threads, out of earshot.
    return result


def _rebound(value: Any, copies: dict[int, Any], within: tuple[Any, ...] = ()) -> Any:
    """A function or a method that uses the copies of the modules that it knew."""
    if isinstance(value, nn.Module):
        return copies.get(id(value), value)
    if isinstance(value, MethodType):
        return MethodType(value.__func__, _rebound(value.__self__, copies))
    if not isinstance(value, FunctionType) or not value.__closure__ or value in within:
        return value
    cells = []
    for cell in value.__closure__:
        known = None if cell == CellType() else cell.cell_contents
        found = _rebound(known, copies, (*within, value))
        cells.append(cell if found is known else CellType(found))
    function = FunctionType(value.__code__, value.__globals__, None, value.__defaults__, tuple(cells))
    function.__kwdefaults__ = value.__kwdefaults__
    return function
