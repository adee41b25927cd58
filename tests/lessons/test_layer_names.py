"""A layer has one name in the findings, in the table and on the charts."""

import pytest
from onnx import helper
from torch import nn, ones

import lcnn_viz as lv
from lcnn_viz.core.notation import PAPER
from lcnn_viz.lessons.explore.stages import ModelNotation, Stages
from lcnn_viz.nn.importing.rewriting import layer_name


def test_a_sequentials_layers_go_by_their_places():
    trace = lv.trace(nn.Sequential(nn.Linear(4, 4), nn.Sequential(nn.Linear(4, 2))), ones(1, 4))
    stages = Stages(trace.model.network, ModelNotation.of(PAPER))
    assert "between model[0] (dense) and model[1][0] (dense)" in trace.findings[0].measured
    assert stages.full_name(2) == "Layer 2, dense (model[1][0])"
    assert [stages.short_name(k) for k in range(3)] == ["input", "dense [0]", "dense [1.0]"]


@pytest.mark.parametrize(
    ("operator", "node", "name"),
    [("Add", "/layer2/layer2.2/Add", "layer2.2.add"), ("Concat", "/Concat_1", "cat"), ("Add", "sum", "sum")],
)
def test_an_exported_join_is_not_named_after_its_whole_block(operator, node, name):
    assert layer_name(helper.make_node(operator, ["a", "b"], ["c"], node)) == name
