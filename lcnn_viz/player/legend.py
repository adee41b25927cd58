"""Which panels each entry of the legend explains, so that it can be left out when they are."""

from collections.abc import Callable, Sequence

from lcnn_viz.player.content import SceneContent, Swatch
from lcnn_viz.player.expressions import Expr, Value
from lcnn_viz.player.panels import Panel, Scale
from lcnn_viz.player.selections import Marks

TEXTURES = ("dotted", "striped", "crossed")


class Usage:
    """Its answers are panels' numbers, from 0. An entry that has none is about the whole scene."""

    def __init__(self, scene: SceneContent) -> None:
        self.panels = scene.panels
        parts = [part for kind in scene.kinds.values() for part in kind.parts]
        self.curves = {panel: {each["line"]["color"] for each in panel.traces} for panel in self.panels}
        self.at_first = self._colours([scene.always, *parts[:1]])
        self.later = self._colours(parts[1:])

    def of_swatch(self, swatch: Swatch, colour: str) -> list[int]:
        """A colour is of the panels that have it as the scene opens, or else once something is selected.

        A wire is of a chart's curves before all.
        """
        if swatch in TEXTURES:
            return self._where(lambda panel: panel.textures is not None)
        if not colour:
            return []
        curves = self._where(lambda panel: swatch == "wire" and colour in self.curves[panel])
        at_first = self._where(lambda panel: colour in self.at_first[panel])
        return curves or at_first or self._where(lambda panel: colour in self.later[panel])

    def of_scale(self, scale: Scale) -> list[int]:
        return self._where(lambda panel: panel.scale == scale)

    def _colours(self, highlights: Sequence[Marks]) -> dict[Panel, set[str]]:
        colours = {
            panel: {*self.curves[panel], *(panel.scale.colours if panel.scale else ())}
            for panel in self.panels
        }
        for mark in (mark for each in highlights for mark in each.marks if mark.panel in colours):
            colours[mark.panel] |= _colours_in(mark.colours)
        return colours

    def _where(self, uses: Callable[[Panel], bool]) -> list[int]:
        return [number for number, panel in enumerate(self.panels) if uses(panel)]


def _colours_in(value: Value | None) -> set[str]:
    """All that it can give, whatever is selected.

    >>> from lcnn_viz.player.expressions import CELL, table, where
    >>> sorted(_colours_in(where(CELL > 1, "red", table(["blue", "green"])[CELL])))
    ['blue', 'green', 'red']
    """
    if not isinstance(value, Expr):
        return {value} if isinstance(value, str) else set()
    if value.operation == "table":
        return set(value.arguments[0].tolist())
    choices = {"where": value.arguments[1:], "concat": value.arguments}
    return set().union(*map(_colours_in, choices.get(value.operation, value.arguments[:1])))
