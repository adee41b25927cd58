"""A second run on the same data: the one that was kept."""

from dataclasses import dataclass, replace
from typing import Any

from lcnn_viz.lessons.cnn.settings import CHANGES, LAYERS, SCALING, START, Training
from lcnn_viz.nn.architecture import Steps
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
