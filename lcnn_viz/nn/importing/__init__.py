"""Other people's models, as networks of ours. The onnx package and PyTorch are imported only when used."""

from lcnn_viz.nn.importing.files import load_model
from lcnn_viz.nn.importing.pytorch import run_module

__all__ = ["load_model", "run_module"]
