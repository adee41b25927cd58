"""A file's nodes, put in order, and joined again where an exporter took one layer apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, helper

from lcnn_viz.core.errors import InputError

JOINS = {"Add": "add", "Concat": "cat"}
LONGEST_NAME = 200


def in_order(nodes: Sequence[NodeProto]) -> list[NodeProto]:
    """Each node after those that it reads, and otherwise as the file has them."""
    makers = {name: number for number, node in enumerate(nodes) for name in node.output if name}
    awaited = [{makers[name] for name in node.input if name in makers} for node in nodes]
    readers = defaultdict(list)
    for number, earlier in enumerate(awaited):
        for maker in earlier:
            readers[maker].append(number)
    ready, ordered = [number for number, earlier in enumerate(awaited) if not earlier], []
    while ready:
        ordered.append(number := heappop(ready))
        for reader in readers[number]:
            awaited[reader].remove(number)
            if not awaited[reader]:
                heappush(ready, reader)
    if len(ordered) < len(nodes):
        raise InputError("The model's layers read one another in a circle. Export it again.")
    return [nodes[number] for number in ordered]


class Chains:
    """Runs of nodes in which each is the only reader of the one before."""

    def __init__(self, nodes: Sequence[NodeProto], outputs: Iterable[str]) -> None:
        self.nodes = nodes
        self.readers: dict[str, list[NodeProto | None]] = defaultdict(
            list, {name: [None] for name in outputs}
        )
        for node in nodes:
            for name in node.input:
                self.readers[name].append(node)

    def of(self, *kinds: str) -> list[list[NodeProto]]:
        chains = [[node] for node in self.nodes if node.op_type == kinds[0]]
        for kind in kinds[1:]:
            chains = [[*chain, reader] for chain in chains if (reader := self._next(chain[-1], kind))]
        return chains

    def _next(self, node: NodeProto, kind: str) -> NodeProto | None:
        reader, *others = self.readers[node.output[0]] or [None]
        fits = (
            reader
            and not others
            and reader.op_type == kind
            and (kind == "Add" or reader.input[0] == node.output[0])
        )
        return reader if fits else None


def join_biases(chains: Chains, is_bias: Callable[[str], bool]) -> None:
    """Some exporters write a dense layer as MatMul, then Add. That Add becomes the layer's bias."""
    for product, addition in chains.of("MatMul", "Add"):
        (bias,) = (name for name in addition.input if name != product.output[0])
        if is_bias(bias):
            product.input.append(bias)
            addition.input[0] = product.output[0]
            _pass_on(addition)


def join_group_norms(chains: Chains, constant: Callable[[str], NDArray[np.generic] | None]) -> None:
    """PyTorch writes a group norm as an instance norm of one row per group, and then γ and β."""
    for rows, norm, _, scale, shift in chains.of("Reshape", "InstanceNormalization", "Reshape", "Mul", "Add"):
        names = rows.input[1], norm.input[1], norm.input[2], scale.input[1], shift.input[1]
        arrays = [array for array in map(constant, names) if array is not None]
        if len(arrays) < len(names):
            continue
        shape, ones, zeros, gamma, beta = arrays
        is_plain = shape.tolist() == [0, ones.size, -1] and (ones == 1).all() and not zeros.any()
        if is_plain and gamma.shape == beta.shape and gamma.shape[:1] == (gamma.size,):
            norm.op_type = "GroupNormalization"
            norm.input[1:] = names[3:]
            norm.attribute.append(helper.make_attribute("num_groups", ones.size))
            for node in rows, scale, shift:
                _pass_on(node)


def _pass_on(node: NodeProto) -> None:
    node.op_type = "Identity"
    del node.input[1:]


def layer_name(node: NodeProto) -> str:
    """The path of the PyTorch module that it came from, as in layer1.0.conv1, or else the node's own name.

    A join is a function in a module's forward, so it is named as a trace names it, as in layer1.0.add.
    """
    if (path := _module_path(node)) is None:
        return str(node.name[:LONGEST_NAME])
    return f"{path}.{JOINS[node.op_type]}".lstrip(".") if node.op_type in JOINS else path


def _module_path(node: NodeProto) -> str | None:
    """The newer exporter names a convolution after the batch norm that it took in, but not so its weights."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            *_, module, call = ["", "", *re.findall(r"'([^']*)'", entry.value[: 10 * LONGEST_NAME])]
            if "batch_norm" in call and node.op_type != "BatchNormalization" and len(node.input) > 1:
                module = (
                    node.input[1].removesuffix(".weight") if node.input[1].endswith(".weight") else module
                )
            return str(module[:LONGEST_NAME])
    if not node.name.startswith("/"):
        return None
    scopes = [*node.name[:LONGEST_NAME].split("/")[1:-1], ""]
    return ".".join(scope for scope, inner in pairwise(scopes) if not inner.startswith(f"{scope}."))
