"""The refusals that tell how to export a model."""

from lcnn_viz.core.errors import InputError

EXPORT = (
    "# First, once: pip install onnxscript\n"
    "model.eval()\n"
    'torch.onnx.export(model, (x,), "model.onnx", external_data=False)'
)


class MissingWeights(InputError):
    """The model's weights are in a second file, which was not given."""

    def __init__(self, location: str) -> None:
        self.location = location
        super().__init__(
            f"Its weights are in a second file, {location!r:.80}. Give that file too, or export as "
            f"one:\n{EXPORT}"
        )


def pickle_refusal() -> InputError:
    return InputError(
        "This looks like a file from torch.save. Opening one can run any code, so export the model instead, "
        f"with an example input x:\n{EXPORT}"
    )
