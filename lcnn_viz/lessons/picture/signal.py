"""A signal through three filters: a mean, a difference, and a matched filter that finds a pattern again."""

from typing import NamedTuple

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Ints
from lcnn_viz.core.convolution import feature_maps
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import counted
from lcnn_viz.drawing.grids import clipped, factor, product
from lcnn_viz.drawing.signals import lines
from lcnn_viz.lessons.picture.recordings import Recording, Signal
from lcnn_viz.player import (
    CELL,
    Address,
    Expr,
    Part,
    Scale,
    Scene,
    listing,
    result,
    span,
    strong,
    table,
    text,
    where,
)
from lcnn_viz.player.ranks import Lines

COLOURS = ("#28b08c", "#b07cbc", "#e0786c")  # Of the three filters.
FOUND = "#f5b800"
MOST_MARKED = 1500
WIDTH, HEIGHT, FILTER = 24.0, 13.0, (4.0, 2.0)


class Filtered(NamedTuple):
    name: str
    weights: Floats
    map: Floats  # Padded with 0, so that it is as long as the signal.

    @property
    def before(self) -> int:
        """How many of a window's samples come before its own."""
        return len(self.weights) // 2


def filtered(settings: Signal, lead: Floats) -> list[Filtered]:
    cells = settings.smooth + 2 + settings.pattern
    limits.SIGNAL_WORK.check(cells * len(lead), "Filtering the signal")
    filters = {
        "Smoothing": np.full(settings.smooth, 1 / settings.smooth),
        "Difference": np.array([-1.0, 1.0]),
        "Matched": matched_filter(lead, settings.middle(lead), settings.pattern),
    }
    return [
        Filtered(name, weights, feature_maps(_padded(lead, len(weights)), [weights])[0])
        for name, weights in filters.items()
    ]


def matched_filter(lead: Floats, middle: int, length: int) -> Floats:
    """A stretch of the signal less its mean, scaled so that its sum with that very stretch is 1.

    >>> matched_filter(np.array([5.0, 1, 4, 1, 5]), 2, 3).round(3).tolist()
    [-0.167, 0.333, -0.167]
    """
    stretch = _padded(lead, length)[middle : middle + length]
    pattern = stretch - stretch.mean()
    return np.asarray(pattern / (pattern @ pattern) if np.ptp(stretch) else np.zeros(length))


def peaks(match: Floats, least: float, apart: int) -> Ints:
    """The samples that reach `least`, and have no higher one within `apart`. Of equals, the first.

    >>> peaks(np.array([0, 5, 4, 0, 0, 1, 0, 3, 3.0]), 2, apart=2).tolist()
    [1, 7]
    """
    before, reach = np.r_[-np.inf, match[:-1]], 1  # The highest of the `reach` samples on each side.
    after = np.r_[match[1:], -np.inf]
    while step := min(reach, apart - reach):
        before[step:] = np.maximum(before[step:], before[:-step])
        after[:-step] = np.maximum(after[:-step], after[step:])
        reach += step
    return np.flatnonzero((match >= least) & (match > before) & (match >= after))


def signal_scene(settings: Signal, notation: Notation) -> Scene:
    recording = settings.recording()
    length, leads = recording.values.shape
    if settings.lead > leads:
        raise InputError(f"There is no lead {settings.lead}. The signal has {counted(leads, 'lead')}.")
    lead = recording.values[:, settings.lead - 1].astype(np.float64)
    results = filtered(settings, lead)
    scene = Scene("Signal", plays=False, pace=120, scrolling=1.6, notation=notation)
    part = scene.part("cell", length, "samples", Address((length,)))
    scene.opens_on, scene.actions = settings.middle(lead), {"match": "Match this"}

    share = min(0.27 + 0.025 * leads, 0.55)
    samples, first = table(recording.values), (settings.lead - 1) * length
    signal = _signal_panel(recording, samples, share * HEIGHT, notation)
    part.pointed_at(signal, CELL % length)
    maps, filters, values = [], [], [table(each.map) for each in results]
    for each, colour, lookup in zip(results, COLOURS, values, strict=True):
        height, start = (1 - share) * HEIGHT / 3, part.index - each.before
        look = {"colour": colour, "ticks": each is results[-1], "values": lookup[CELL]}
        note = f"{len(each.weights)} weights"
        panel = lines(each.name, each.map[:, None], (WIDTH, height), recording.timeline, note=note, **look)
        panel.title_beside = True
        low, high = (clipped(end, length - 1) + first for end in (start, start + (len(each.weights) - 1)))
        part.box(signal, low, high, colour)
        part.pointed_at(panel)
        part.box(panel, part.index, part.index)
        part.ring(panel, part.index)
        maps.append(panel)
        filters.append(_filter_panel(each, colour))
    part.ring(signal, part.index + first)
    _mark_matches(scene, settings, results[-1].map, recording, signal, maps[-1])
    _tell(part, recording, samples, first, results, values, notation)
    scene.rows = [[[signal, *maps], filters]]
    return scene


def _padded(lead: Floats, window: int) -> Floats:
    return np.pad(lead, (window // 2, (window - 1) // 2))


def _filter_panel(each: Filtered, colour: str) -> Lines:
    most = float(abs(each.weights).max()) or 1
    scale = Scale((colour,), -most, most, legend=False)
    return lines(
        f"{each.name} filter", each.weights[:, None], FILTER, colour=colour, scale=scale, zooms=False
    )


def _signal_panel(recording: Recording, samples: Expr, height: float, notation: Notation) -> Lines:
    length, leads = recording.values.shape
    note = "\n".join(
        [counted(length, "sample"), counted(leads, "lead") if leads > 1 else recording.unit.strip()]
    )
    names = [str(n + notation.base) for n in range(leads)] if leads > 1 else []
    look = {"values": samples[CELL], "names": names, "ticks": False, "title_beside": True}
    return lines(
        recording.name, recording.values, (WIDTH, height), recording.timeline, note=note.strip(), **look
    )


def _mark_matches(
    scene: Scene, settings: Signal, match: Floats, recording: Recording, signal: Lines, panel: Lines
) -> None:
    found = peaks(match, settings.threshold / 100, apart=2 * settings.pattern)
    marked = np.sort(found[np.argsort(-match[found], kind="stable")[:MOST_MARKED]])
    scene.always.fill(panel, table(marked), FOUND)
    scene.always.fill(signal, table(marked + (settings.lead - 1) * len(match)), FOUND)
    words = f"{counted(len(found), 'peak')} of the match reach {settings.threshold}%"
    if not settings.upload:
        words += f": {len(found) / (len(match) * recording.timeline.interval / 60):.0f} a minute"
    scene.explain(
        "fill", words + (f"; the best {len(marked):,} are marked" if len(marked) < len(found) else ""), FOUND
    )
    scene.explain("none", "Scroll to zoom, and drag to pan.")


def _tell(
    part: Part,
    recording: Recording,
    samples: Expr,
    first: int,
    results: list[Filtered],
    values: list[Expr],
    notation: Notation,
) -> None:
    length, timeline, t = len(recording.values), recording.timeline, part.index

    def window(each: Filtered) -> Expr:
        places = span(len(each.weights)) + (t - each.before)
        return where((places >= 0) & (places < length), samples[places + first], 0)

    smooth, difference, matched = results
    when = text(", at ", t * timeline.interval, " s,") if timeline.unit else ""
    part.say(strong("Sample ", t + notation.base), when, " is ", samples[t + first], f"{recording.unit}.")
    total = listing(factor(window(smooth)), " + ", most=5)
    part.say("Smoothing: (", total, f") / {len(smooth.weights)} = ", result(values[0][t]))
    pair = window(difference)
    part.say("Difference: ", pair[1], " − ", factor(pair[0]), " = ", result(values[1][t]))
    products = listing(product(window(matched), table(matched.weights)), " + ", most=3)
    part.say("Matched: ", products, " = ", result(values[2][t]))
