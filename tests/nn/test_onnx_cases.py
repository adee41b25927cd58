"""The onnx package's own cases for the operators that we open."""

import re
from importlib import import_module

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node

import lcnn_viz as lv

MODULES = """add averagepool batch_normalization clip conv convtranspose div dropout elu erf flatten gelu gemm
globalaveragepool globalmaxpool hardsigmoid hardswish leakyrelu logsoftmax matmul maxpool mul neg pad relu
reshape resize sigmoid slice softmax softplus squeeze sub swish tanh transpose unsqueeze upsample
lrn depthtospace prelu groupnormalization instance_normalization layernormalization sqrt reciprocal"""
for name in MODULES.split():
    import_module(f"{node.__name__}.{name}")
CASES = {
    case.name.removeprefix("test_"): case
    for case in node._NodeTestCases
    if "expanded" not in case.name
    and case.data_sets[0][0]
    and getattr(case.data_sets[0][0][0], "dtype", None) == np.float32
}
REFUSALS = {
    "in training mode, or with two outputs": ".*(training|mask|argmax).*",
    "across the batch, or without one": (
        "flatten_(axis[023]|negative_axis[124])|(log)?softmax_.*axis_0|slice(_neg_steps)?|squeeze"
        "|reshape_(reordered_all_dims|one_dim|negative_extended_dims|allowzero_reordered)|unsqueeze_axis_0"
        "|transpose_(default|all_permutations_[2-5])|constant_pad_to_empty|negative_pad_(reflect|wrap)"
    ),
    "not one vector per example": (
        "gemm_(linear_(vector|rank|empty).*|high_rank_transpose|default_matrix_bias|transposeA|all_attributes)"
        "|matmul_(?!2d).*"
    ),
    "along a map": "(log)?softmax_((negative|default)_axis|axis_2|single_class|empty_input|.*32_axis_-1)",
    "nothing left": "slice_start_out_of_bounds",
    "a leak per cell": "prelu_(example|broadcast)",
    "across the batch, or along rows": (
        "layer_normalization_(2d_axis(0|_negative_2)|3d_axis(0|_negative_3)_epsilon"
        "|4d_axis(0|3|_negative_[14])|default_axis)"
    ),
    "other resizing": "resize.*(cubic|antialias|tf_crop|not_larger|not_smaller|half_pixel_symmetric).*",
    "not PyTorch's rule": "resize_downsample_scales_linear_align_corners|averagepool.*is_1_ceil_mode_is_True",
}


def run(case):
    """The first input stays one; the others become weights. What works cell by cell gets a batch axis."""
    model, ((x, *others), (expected, *_)) = (
        onnx.ModelProto.FromString(case.model.SerializeToString()),
        case.data_sets[0],
    )
    if model.graph.node[0].op_type == "LayerNormalization":  # Its mean and deviation are outputs too.
        del model.graph.output[1:]
    for given, array in zip(model.graph.input[1:], others, strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), given.name))
    if not re.match(
        "LRN|Depth|.*Normalization|Conv|.*Pool|Batch|Flat|Gemm|MatMul|.*Softmax|Pad|Res|Slice|.*queeze|Transp|Ups",
        model.graph.node[0].op_type,
    ):
        x, expected = x[None], expected[None]
        model.graph.input[0].type.CopyFrom(
            onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, x.shape)
        )
    np.testing.assert_allclose(
        lv.trace(model.SerializeToString(), x).output, expected, case.rtol, 1e-6, strict=True
    )


@pytest.mark.parametrize("name", CASES)
def test_it_agrees_or_is_one_of_the_known_refusals(name):
    if any(re.fullmatch(each, name) for each in REFUSALS.values()):
        with pytest.raises(lv.InputError):
            run(CASES[name])
    else:
        run(CASES[name])
