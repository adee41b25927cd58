"""A student's own values, held in one way for every lesson: uploads, typed cells and holes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import cell_at
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.settings.fields import read_number
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.spots import EDITS, SPOTS, Edit, Spot
from lcnn_viz.settings.uploads import UPLOADS, Upload, Uploads, trimmed


@dataclass(frozen=True, kw_only=True)
class Values(Group):
    """A lesson numbers its tensors: owner 0 is the input, and owner n is filter n."""

    edits: tuple[Edit, ...] = setting((), EDITS, work="numbers that you typed")
    holes: tuple[Spot, ...] = setting((), SPOTS, work="holes that you made")
    uploads: Uploads = setting((), UPLOADS, work="your own data")

    def upload_of(self, owner: int) -> Upload | None:
        return self.uploads[owner] if owner < len(self.uploads) else None

    def edited(self, owner: int, source: NDArray[Any]) -> Floats:
        """A copy of a tensor's source, with its typed cells."""
        values = source.astype(np.float64)
        for spot, value in self.edits:
            if spot.owner == owner and (place := spot.where(values.shape)):
                values[place] = value
        return values

    def out_of_sight(self, shapes: Sequence[Shape]) -> int:
        """How many typed cells have no place in the owners' tensors, if those have these shapes."""
        spots = [*(edit.spot for edit in self.edits), *self.holes]
        return sum(spot.owner >= len(shapes) or not spot.where(shapes[spot.owner]) for spot in spots)

    def with_upload(self, owner: int, upload: Upload | None) -> Self:
        """A new source, or none for the lesson's own. What was typed over the old one goes with it."""
        count = max(len(self.uploads), owner + 1)
        return replace(
            self,
            uploads=trimmed(upload if n == owner else self.upload_of(n) for n in range(count)),
            edits=tuple(edit for edit in self.edits if edit.spot.owner != owner),
            holes=tuple(hole for hole in self.holes if hole.owner != owner),
        )

    def with_typed(self, owner: int, shape: Shape, index: int, text: str) -> Self:
        """Type over a cell (0-based index): a number, "x" for a hole, or nothing for its old value."""
        spot, text = Spot(owner, cell_at(index + 1, shape)), text.strip()
        edits = [edit for edit in self.edits if edit.spot != spot]
        holes = [rest for hole in self.holes for rest in hole.without(spot, shape)]
        if text.lower() in ("x", "×") and "holes" in self.settings():
            holes.append(spot)
        elif text:
            try:
                edits.append(Edit(spot, read_number(text)))
            except InputError as error:
                raise InputError(f"The cell cannot hold {quoted(text)}. {error}") from None
        limits.EDITS.check(max(len(edits), len(holes)), "The setting")
        return replace(self, edits=tuple(edits), holes=tuple(holes))

    def untouched(self) -> Self:
        """With the lesson's own values again."""
        return replace(self, edits=(), holes=(), uploads=())
