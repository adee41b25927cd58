"""What a layer marks on a diagram whatever is selected: its windows, its winners, and where it is closed."""

import numpy as np

from lcnn_viz.core.windows import PADDING_CELL
from lcnn_viz.drawing.cnn.diagram import MOVED, WINNER, Diagram
from lcnn_viz.drawing.cnn.layer_view import LayerView
from lcnn_viz.drawing.cnn.levels import Level, Neurons
from lcnn_viz.drawing.style import FILTER_COLOURS, has_own_colours
from lcnn_viz.player import CELL, Grid, Texture, table

OUTLINE = "#80889999"
OVERLAPPING = ("#8e5bd0", "#8a5a2b", "#1596c9", "#e07bd0")  # Far from the winners' green.
MOST_APART, MOST_OVERLAPPING = 64, 9  # Windows that are outlined: of a layer, and of a map.


def add_markings(view: LayerView, diagram: Diagram) -> None:
    is_readable = all(map(diagram.is_numbered, view.sources)) and view.explanation.outputs is None
    if view.filters:
        _explain_filters(view.filters, diagram)
    elif is_readable and view.has_windows and len(view.sources) == 1 and not diagram.wired:
        _outline_windows(view, diagram)
    if is_readable and view.is_maximum:
        _ring_winners(view, diagram)
    if diagram.backward and view.words.closed:
        _stripe_closed(view, diagram)


def _explain_filters(filters: Level, diagram: Diagram) -> None:
    if has_own_colours(filters.values):
        diagram.scene.explain("fill", "lit: by filter cell", FILTER_COLOURS[0])
    else:
        diagram.scene.explain("fill", "lit: by weight", FILTER_COLOURS[-1])
    if diagram.backward and not filters.gradients.any():
        diagram.scene.explain("none", "No gradient reaches the filters here, so they cannot learn.")


def _outline_windows(view: LayerView, diagram: Diagram) -> None:
    """Windows that overlap have a colour each, and so have the cells that they make."""
    terms, marks = view.explanation.entering.terms, diagram.scene.always
    terms = terms.keep(terms.ends != PADDING_CELL)
    for each in np.unique(terms.maps) if view.level.size <= MOST_APART else ():
        of_map = terms.keep(terms.maps == each)
        outputs, starts = np.unique(of_map.near, return_index=True)
        firsts, lasts = (end.reduceat(of_map.ends, starts) for end in (np.minimum, np.maximum))
        overlap = len(np.unique(of_map.ends)) < len(of_map)
        if overlap and len(outputs) > MOST_OVERLAPPING:
            continue
        colours = table(np.resize(OVERLAPPING, len(outputs)) if overlap else [OUTLINE])
        corners = (diagram.cells(Neurons(view.sources[0], table(ends))) for ends in (firsts, lasts))
        for (panel, first), (_, last) in zip(*corners, strict=True):
            marks.box(panel, first, last, colours)
        if overlap:
            for output, colour in zip(outputs, np.resize(OVERLAPPING, len(outputs)), strict=True):
                diagram.ring(marks, Neurons(view.level, table([output])), str(colour))
            diagram.scene.explain("ring", "windows that overlap", OVERLAPPING[0])
        else:
            diagram.scene.explain("ring", "window", OUTLINE)


def _ring_winners(view: LayerView, diagram: Diagram) -> None:
    winners, tied = view.winners, np.flatnonzero(view.tied)
    looks = [
        (np.setdiff1d(tied, winners), WINNER, True, "tied"),
        (winners, WINNER, False, "winner μ"),
        (winners[view.moved], MOVED, False, "new winner"),
    ]
    for cells, colour, dashed, meaning in looks:
        for neurons in view.among_sources(table(cells)) if cells.size else ():
            diagram.scene.explain("dashed" if dashed else "ring", meaning, colour)
            diagram.ring(diagram.scene.always, neurons, colour, dashed)
            for panel, moved in diagram.cells(neurons) if colour == MOVED else ():
                diagram.scene.always.badge(panel, moved, "!")


def _stripe_closed(view: LayerView, diagram: Diagram) -> None:
    for level, before in view.source_firsts():
        for panel, first in diagram.places[level] if diagram.is_numbered(level) else ():
            if isinstance(panel, Grid) and panel.textures is None:
                panel.textures = table(view.closed())[CELL + (before + first)] * Texture.STRIPED
                diagram.scene.explain("striped", f"{view.words.closed} {view.layer.title}")
