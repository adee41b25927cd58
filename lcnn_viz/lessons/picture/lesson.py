"""The paper's section 6, on any photograph and filters."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.indices import checked_cell
from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.data.photos import PHOTOS, Channel
from lcnn_viz.data.scaling import fitted
from lcnn_viz.data.scans import BRAIN_CREDIT, HEARTBEAT_CREDIT
from lcnn_viz.lessons.convolution.pytorch import pytorch_note
from lcnn_viz.lessons.convolution.results import convolution_results
from lcnn_viz.lessons.downloads import downloads
from lcnn_viz.lessons.lesson import Event, Lesson, markdown_table
from lcnn_viz.lessons.own_data import Slot, own_data
from lcnn_viz.lessons.picture.recordings import (
    PHOTO,
    SCAN,
    SIGNAL,
    Scan,
    Signal,
    Subject,
    as_leads,
    subject_of,
)
from lcnn_viz.lessons.picture.scan import scan_scene
from lcnn_viz.lessons.picture.scene import picture_scene
from lcnn_viz.lessons.picture.settings import NAMED, Filters, Photo, edits_for
from lcnn_viz.lessons.picture.signal import signal_scene
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, guess, row
from lcnn_viz.settings.fields import WHOLE, labelled
from lcnn_viz.settings.link import group
from lcnn_viz.settings.spots import INPUT, OWNERS
from lcnn_viz.settings.uploads import Upload

OWN = "own"
OPENED_AS = {
    PHOTO: "That is shown as a picture.",
    SIGNAL: "That is shown as a signal, with time along its longest axis.",
    SCAN: "That is shown as a scan.",
}


@dataclass(frozen=True, kw_only=True)
class PhotoLesson(Lesson):
    """A lesson on one of our photographs, or the student's."""

    source: Photo = group(Photo(), key="photo")

    def with_upload(self, owner: int, upload: Upload | None) -> Self:
        return self.changed(source=self.source.with_upload(owner, upload))

    def with_picture(self, upload: Upload | None) -> Self:
        return self.changed(source=self.source.with_picture(upload))

    def picture_controls(self, side: int, *filters: Slot) -> Iterator[Control]:
        """The ways in for own data, and what becomes of a picture that is larger than side×side."""
        size, picture = self.source.own_size, Slot("Picture", self.source.upload_of(INPUT), self.with_picture)
        if max(size, default=0) > side:
            corner, scaled = shape_text([min(n, side) for n in size]), shape_text(fitted(size, side))
            outcomes = {
                "cut": f"Only its top left {corner} cells are used, with their own numbers.",
                "scaled": f"It is scaled down to {scaled}, so each cell is a blend of several of yours.",
            }
            words = f"Yours is {shape_text(size)}, and {side}×{side} is the most here. "
            yield guess(words + outcomes[self.source.fit], self.switch_of("fit"))
        yield from own_data(self, [picture, *filters], limits.MOST_SIDE)

    def menu(
        self, label: str, owner: int, titles: Mapping[str, str], name: str, pick: Callable[[str], Lesson]
    ) -> Control:
        """A choice among ours, which also lists the student's own while that is in use."""
        if self.source.upload_of(owner):
            titles, name = {OWN: "Your own", **titles}, OWN
        return entry(label, labelled(titles), name, lambda new: self if new == OWN else pick(new))

    def photo_menu(self) -> Control:
        def pick(name: str) -> Lesson:
            return self.with_picture(None).changed(photo=name)

        return self.menu(
            "Photograph", INPUT, self.setting("photo").spelling.options or {}, self.source.photo, pick
        )

    def example(self, query: str) -> Self:
        """An example is tried on the student's own picture, if there is one."""
        example = super().example(query).with_upload(INPUT, self.source.upload_of(INPUT))
        return example.changed(fit=self.source.fit)


@dataclass(frozen=True, kw_only=True)
class Picture(PhotoLesson):
    slug: ClassVar = "picture"
    title: ClassVar = "Filters on real data"
    lead: ClassVar = "One sliding sum, on a photograph, a heartbeat and a brain."
    switches: ClassVar = ("channel", "maps")
    examples: ClassVar = {
        "Section 6": "photo=cat&channel=red&maps=compare",
        "Edge detection": (
            "photo=camera&channel=grey&kernels=vertical;horizontal;outline&strides=1,1&maps=large"
        ),
        "Blur": "photo=cat&channel=grey&kernels=gaussian;motion;sharpen&strides=1,1&maps=large",
        "Colour": "photo=coffee&channel=colour&kernels=vertical;redness&strides=1,1&maps=large",
        "Heartbeat": "input=signal",
        "Brain": "input=scan",
    }

    showing: Subject = group(Subject(), key="picture input", local=True)
    picture: Filters = group(Filters())
    signals: Signal = group(Signal(), key="signal", local=True)
    scans: Scan = group(Scan(), key="scan", local=True)

    def hidden(self) -> Collection[str]:
        groups = {PHOTO: ("source", "picture"), SIGNAL: ("signals",), SCAN: ("scans",)}
        return [name for each, names in groups.items() if each != self.showing.input for name in names]

    @property
    def subject(self) -> str:
        if self.showing.input == PHOTO:
            return str((self.picture.kernels, self.picture.channel == "colour"))
        upload = (self.signals if self.showing.input == SIGNAL else self.scans).upload
        return f"{self.showing.input} {upload.digest if upload else ''}"

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        """A scan's cuts pass through the pin, so there it is part of the scene."""
        return self.for_link().changed(pin=self.pin if self.showing.input == SCAN else None)

    def numbers(self) -> tuple[Floats, PartialNetwork]:
        return self.picture.numbers(self.source)

    def scene(self) -> Scene:
        if self.showing.input == SIGNAL:
            return signal_scene(self.signals, self.notation)
        if self.showing.input == SCAN:
            return scan_scene(self.scans, self._chosen_cell(), self.notation)
        return self._photo_scene()

    def _chosen_cell(self) -> Shape:
        """From 0. A pin that does not fit is left for the scene to report."""
        with suppress(InputError):
            if self.pin and self.pin.kind == "cell" and self.pin.cell:
                return tuple(at - 1 for at in checked_cell(self.pin.cell, self.scans.values.shape, "cell"))
        return ()

    def _photo_scene(self) -> Scene:
        tensor, network = self.numbers()
        scene = picture_scene(
            tensor, network, self.picture.channel, self.picture.maps == "compare", self.notation
        )
        scene.explain("none", f"{network.input_count:,} inputs")
        scene.explain("none", counted(network.sop_count, "output"))
        scene.explain("none", counted(network.connection_count, "connection"))
        if self.picture.maps == "compare":
            dense, sparse = map(bytes_text, memory(network))
            scene.explain("none", f"W takes {dense} dense, {sparse} sparse")
        return scene

    def notes(self) -> str:
        if self.showing.input == SIGNAL:
            return "" if self.signals.upload else f"Heartbeat: {HEARTBEAT_CREDIT}."
        if self.showing.input == SCAN:
            return "" if self.scans.upload else f"Brain: {BRAIN_CREDIT}."
        _, network = self.numbers()
        rows = [
            (
                f"F{n - 1 + self.notation.base}",
                self._effect(n),
                *map(self.notation.shape, (each.values.shape, each.windows.counts)),
                f"{each.size:,}",
                f"{int(each.ties.sum()):,}",
            )
            for n, each in enumerate(network.filters, 1)
        ]
        total = "All", "", "", "", f"**{network.sop_count:,}**", f"**{network.connection_count:,}**"
        counts = markdown_table(
            ("Filter", "What it does", "Size", "Map", "sop neurons:", "Connections:"), *rows, total
        )
        dense, sparse = map(bytes_text, memory(network))
        credit = "" if self.source.upload_of(INPUT) else f" Photograph: {PHOTOS[self.source.photo].credit}."
        return (
            f"### The counts\n{counts}\n\n"
            f"W has {network.input_count:,} × {network.sop_count:,} entries: **{dense}** at 8 bytes each. "
            f"Only {network.nonzero_count:,} are not 0. With their places, they take **{sparse}**.{credit}"
            f"\n\n{pytorch_note(network)}"
        )

    def _effect(self, n: int) -> str:
        photo, picture = self.source, self.picture
        changed = photo.upload_of(n) or any(edit.spot.owner == n for edit in photo.edits)
        effect = "Your own values." if changed else NAMED[picture.kernels[n - 1]].effect
        if picture.given(photo, n).ndim > picture.filter(photo, n).ndim:
            effect += f" It spans three colours, so this is only what it does to {picture.channel}."
        return effect

    def above(self) -> Iterator[Control]:
        yield self.switch_of("input", pin=None, panel=0)
        if self.showing.input == PHOTO:
            yield from super().above()

    def sidebar(self) -> Iterator[Control]:
        yield self.example_buttons()
        controls = {PHOTO: self._photo_controls, SIGNAL: self._signal_controls, SCAN: self._scan_controls}
        yield from controls[self.showing.input]()

    def _signal_controls(self) -> Iterator[Control]:
        upload = self.signals.upload
        if upload and (leads := as_leads(upload).shape[1]) > 1:
            names = labelled({n + 1: str(n + self.notation.base) for n in range(leads)})
            yield entry("Lead to filter", names, self.signals.lead, self.setter("lead"), name="lead")
        yield from map(self.control, ("smooth", "pattern", "threshold"))
        yield from own_data(self, [Slot("Signal", upload, self.with_picture)], limits.MOST_SIDE)

    def _scan_controls(self) -> Iterator[Control]:
        if not self.scans.upload:
            yield self.control("tissue")
        yield from own_data(self, [Slot("Scan", self.scans.upload, self.with_picture)], limits.MOST_SIDE)

    def _photo_controls(self) -> Iterator[Control]:
        kernels, (down, across) = self.picture.kernels, (self.picture.strides * 2)[:2]
        titles, count = {name: each.title for name, each in NAMED.items()}, len(kernels)
        yield row(self.photo_menu(), self.control("side"))
        yield row(
            entry("Stride down", WHOLE, down, lambda new: self.changed(strides=(new, across))),
            entry("Stride across", WHOLE, across, lambda new: self.changed(strides=(down, new))),
        )
        for n, name in enumerate(kernels, 1):
            yield self.menu(
                f"Filter F{n - 1 + self.notation.base}", n, titles, name, partial(self._with_kernel, n)
            )
        yield row(
            button(
                "Add a filter",
                lambda: self._with_kernel(count + 1, "outline"),
                disabled=count == limits.PICTURE_FILTERS.most,
                repeats=True,
            ),
            button(
                "Remove a filter", lambda: self._with_kernel(count), disabled=count <= 1, subject=str(count)
            ),
        )
        slots = (
            Slot(
                f"Filter F{n - 1 + self.notation.base}",
                self.source.upload_of(n),
                partial(self.with_upload, n),
            )
            for n in range(1, count + 1)
        )
        yield from self.picture_controls(self.picture.side, *slots)
        yield downloads(self, lambda: convolution_results(*self.numbers(), self.notation))

    def with_picture(self, upload: Upload | None) -> Self:
        """A signal or a scan opens as one, whatever was on show. With no upload, that is ours again."""
        subject = subject_of(upload, self.showing.input) if upload else self.showing.input
        lesson, uploads = self.changed(input=subject), (upload,) if upload else ()
        if subject == SIGNAL:
            lesson = lesson.changed(signal=uploads, lead=1, match=None, pin=None)
        elif subject == SCAN:
            lesson = lesson.changed(scan=uploads, tissue=False, pin=None)
        else:
            lesson = lesson._with_photo(upload)
        return lesson if subject == self.showing.input else lesson.remarked(OPENED_AS[subject])

    def _with_photo(self, upload: Upload | None) -> Self:
        """The Size makes room for a table, as far as it can."""
        loaded = super().with_picture(upload)
        side = min(max(loaded.source.own_size, default=0), limits.MOST_SIDE)
        if loaded.source.fit == "cut" and side > self.picture.side:
            return loaded.changed(side=side).remarked(
                f"The Size is now {side}, to make room for your numbers."
            )
        return loaded

    def setter(self, name: str, **others: Any) -> Callable[[Any], Self]:
        return self._with_channel if name == "channel" else super().setter(name, **others)

    def _with_channel(self, channel: Channel) -> Self:
        return self.changed(
            channel=channel, source=replace(self.source, edits=edits_for(channel, self.source.edits))
        )

    def _with_kernel(self, number: int, *name: str) -> Self:
        """Replace a filter, add one after the last, or (with no name) remove the last."""
        kernels = self.picture.kernels
        changed = self.with_upload(number, None).changed(
            kernels=(*kernels[: number - 1], *name, *kernels[number:])
        )
        return changed._with_channel("colour") if name and NAMED[name[0]].values.ndim == 3 else changed

    def on_match(self, event: Event) -> Self:
        """The matched filter's pattern is cut around the selected sample."""
        is_sample = self.showing.input == SIGNAL and event["pin"]
        return self.changed(match=event["index"] + 1, pin=event["pin"]) if is_sample else self

    def on_edit(self, event: Event) -> Self:
        if (owner := OWNERS.index(event["name"])) > len(self.picture.kernels):
            return self
        shape = self.picture.filter(self.source, owner).shape
        return self.changed(source=self.source.with_typed(owner, shape, event["index"], event["text"]))


def bytes_text(count: float) -> str:
    """
    >>> bytes_text(3_345_600_000), bytes_text(96)
    ('3.3 GB', '96 bytes')
    """
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count} bytes"


def memory(network: PartialNetwork) -> tuple[int, int]:
    """W's bytes when dense, and when sparse: 8 per nonzero ω, 4 for its row, and 4 per column's start."""
    dense = 8 * network.input_count * network.sop_count
    return dense, 12 * network.nonzero_count + 4 * (network.sop_count + 1)
