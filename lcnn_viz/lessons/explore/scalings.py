"""The usual ways to scale a picture for a model, by name."""

from lcnn_viz.nn.model import Scaling
from lcnn_viz.nn.pretrained import IMAGENET_SCALING

SCALINGS = {
    "0 to 1": Scaling(),
    "−1 to 1": Scaling(mean=(0.5,), deviation=(0.5,)),
    "0 to 255": Scaling(top=255),
    "ImageNet": IMAGENET_SCALING,
    "CIFAR-10": Scaling(mean=(0.4914, 0.4822, 0.4465), deviation=(0.247, 0.2435, 0.2616)),
    "MNIST": Scaling(mean=(0.1307,), deviation=(0.3081,)),
    "Fashion-MNIST": Scaling(mean=(0.286,), deviation=(0.353,)),
}
OTHER = "Your own numbers"


def scalings_for(channels: int) -> dict[str, Scaling]:
    return {name: each for name, each in SCALINGS.items() if len(each.mean) in (1, channels)}


def name_of(scaling: Scaling) -> str:
    return next((name for name, each in SCALINGS.items() if each == scaling), OTHER)
