"""A second run on the same data: the one that was kept, and the examples that are worth comparing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lcnn_viz.lessons.cnn.settings import CHANGES, LAYERS, SCALING, START, Training
from lcnn_viz.nn.architecture import Step, Steps, residual_block
from lcnn_viz.nn.model import Scaling
from lcnn_viz.settings.fields import FLAG, SEED
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.uploads import UPLOADS, Uploads

OF_A_RUN = "recipe", "layers", "seed", "network", "start", "fresh", "scaling"


@dataclass(frozen=True, kw_only=True)
class Kept(Group):
    compare: bool = setting(False, FLAG)
    kept_recipe: tuple[tuple[str, Any], ...] = setting((), CHANGES)
    kept_layers: Steps = setting((), LAYERS)
    kept_seed: int = setting(1, SEED)
    kept_network: Uploads = setting((), UPLOADS)
    kept_start: str | None = setting(None, START)
    kept_fresh: bool = setting(False, FLAG)
    kept_scaling: Scaling = setting(Scaling(), SCALING)

    @classmethod
    def of(cls, training: Training) -> "Kept":
        return cls(compare=True, **{f"kept_{name}": getattr(training, name) for name in OF_A_RUN})

    def on_data_of(self, training: Training) -> Training:
        return replace(training, **{name: getattr(self, f"kept_{name}") for name in OF_A_RUN})


def _filters(usual: Steps) -> int:
    return int(usual[0].settings["filters"])


VARIANTS: dict[str, Callable[[Steps], Steps]] = {
    "Deeper": lambda usual: (*usual[:2], Step("conv", (2 * _filters(usual),)), usual[1], *usual[2:]),
    "Batch norm": lambda usual: (usual[0], Step("norm"), *usual[1:]),
    "A residual": lambda usual: (*usual[:2], *residual_block(_filters(usual)), *usual[2:]),
    "Dense only": lambda usual: usual[3:],
}
"""Each changes the usual layers: a convolution, its activation, pooling, and the dense ones."""
