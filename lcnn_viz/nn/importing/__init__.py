"""Other people's models, as networks of ours. The onnx package and PyTorch are imported only when used."""

from lcnn_viz.nn.importing.files import load_model
from lcnn_viz.nn.importing.pytorch import model_of_module

__all__ = ["load_model", "model_of_module"]
