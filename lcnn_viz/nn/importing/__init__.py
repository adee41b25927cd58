"""ONNX files, as networks of ours. The onnx package is imported only when one is opened."""

from lcnn_viz.nn.importing.files import load_model

__all__ = ["load_model"]
