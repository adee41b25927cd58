"""The list of a network's layers, in which they are added, changed, moved and removed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.own_data import file_box
from lcnn_viz.nn.architecture import (
    COUNTS,
    KINDS,
    OWN_CONVOLUTION,
    PerMap,
    Step,
    Steps,
    read_layers,
    read_setting,
    rearranged,
    residual_block,
    setting_text,
    write_layers,
)
from lcnn_viz.nn.maps import Maps, Vector, maps_text
from lcnn_viz.nn.network import Network
from lcnn_viz.nn.pasting import fitted_steps
from lcnn_viz.player.controls import Control, button, entry, note, row
from lcnn_viz.settings.fields import TEXT, Spelling, labelled, whole
from lcnn_viz.settings.uploads import Upload

TITLES = {  # Of the menu, the commonest first. A join comes with a residual block, or is typed.
    name: kind.title
    for name, kind in sorted(KINDS.items(), key=lambda each: not each[1].in_menu)
    if not kind.joins
}
WIDTHS = {"filters", "neurons"}
OPEN, NEW = "open layer", "new layer"
PASTE_HINT = "A class with its forward, an nn.Sequential, or:\nnn.Conv2d(1, 8, 3),\nnn.ReLU()"


def _for_any_maps(step: Step) -> Step:
    return replace(
        step, numbers=tuple(each[0] if isinstance(each, PerMap) else each for each in step.numbers)
    )


def _affordable(step: Step, maps: Maps) -> Step:
    """Past rank 3, filters of 3 on every axis would be too much work. So they have it on the first two."""
    if step.kind != "conv" or not maps or (rank := len(maps[0])) <= 3:
        return step
    return step.changed(size=(3, 3) + (1,) * (rank - 2), padding=(1, 1) + (0,) * (rank - 2))


def equally_wide(steps: Steps, number: int) -> set[int]:
    """The layers that must make as many maps as this one, since their maps are added or multiplied.

    >>> equally_wide(read_layers("conv:4;relu;conv:9;conv:4;norm;add@-1,2"), 1)
    {1, 4}
    """
    makers = [{0}]  # For each stage, the layers that decide its width. Equally wide stages share one set.
    for stage, step in enumerate(steps, 1):
        if step.kind == "cat" or WIDTHS & step.settings.keys():
            makers.append({stage})
        else:
            joined = set().union(*(makers[k % stage] for k in step.reads))
            makers = [joined if each & joined else each for each in makers] + [joined]
    return {n for n in makers[number] if n and steps[n - 1] != OWN_CONVOLUTION}


@dataclass
class LayerList:
    """`network` is what the steps make, if they make one. It ends on one more layer, the classes' scores."""

    lesson: Lesson
    steps: Steps
    network: Network | None
    shape: Shape
    classes: int
    change: Callable[[Steps], Lesson]

    @property
    def chosen(self) -> int:
        """The layer whose settings are on show, counted from 1. At 0, the input, a layer is added on top."""
        numbers = range(not self._has_room_on_top, len(self.steps) + 1)
        return picked if (picked := self.lesson.picked(OPEN, 1)) in numbers else numbers[-1]

    @property
    def _has_room_on_top(self) -> bool:
        """The filters of the earlier lessons slide over the input itself."""
        return self.steps[0] != OWN_CONVOLUTION

    def controls(self) -> Iterator[Control]:
        yield Control(
            "list", "Layers: click one to change it", None, self._layers(), titled=True, alters=("layers",)
        )
        yield self.lesson.section("Paste PyTorch, or type", self._as_text, name="layers as text")

    def _layers(self) -> Iterator[Control]:
        if self._has_room_on_top:
            yield self._layer_button(0, "Input")
            if not self.chosen:
                yield self._adding_menu()
        for number, step in enumerate(self.steps, 1):
            yield self._layer_button(number, f"{number}. {KINDS[step.kind].title}")
            if number == self.chosen:
                yield from self._editor(step)
        yield note(f"Then a dense layer gives the {self.classes} classes their scores.")

    def _layer_button(self, number: int, title: str) -> Control:
        shape = f" → {maps_text(maps)}" if (maps := self._maps(number)) else ""
        return button(
            title + shape,
            partial(self.lesson.pick, OPEN, number),
            name=f"Layer {number}",
            pressed=number == self.chosen,
            undoable=False,
        )

    def _adding_menu(self) -> Control:
        kinds = {"conv": TITLES["conv"], "residual": "Residual block", **TITLES}
        kind = picked if (picked := self.lesson.picked(NEW, "")) in kinds else "conv"
        return row(
            entry(
                "New layer", labelled(kinds), kind, partial(self.lesson.pick, NEW), name=NEW, undoable=False
            ),
            button(
                "Add",
                partial(self._added, kind),
                name="Add below",
                help="Add it below",
                subject=self._subject,
            ),
        )

    @property
    def _subject(self) -> str:
        """A layer is known by its place, so an event that comes late must not reach the one that took it."""
        return " ".join([str(self.chosen), *(step.kind for step in self.steps)])

    def _editor(self, step: Step) -> Iterator[Control]:
        number, last = self.chosen, len(self.steps)
        if step != OWN_CONVOLUTION and step.settings:
            yield row(
                *(self._setting(step, name) for name in KINDS[step.kind].settings), subject=self._subject
            )
        if KINDS[step.kind].joins:
            yield self._other_stage(step)
        yield row(
            button("↑", partial(self._moved, number - 1), disabled=number == 1, help="Move up"),
            button("↓", partial(self._moved, number + 1), disabled=number == last, help="Move down"),
            button("Remove", self._removed, name="Remove layer", disabled=last == 1),
            subject=self._subject,
        )
        yield self._adding_menu()

    def _setting(self, step: Step, name: str) -> Control:
        spelling: Spelling[Any] = Spelling(
            lambda text: read_setting(text.replace(" ", "").replace(",", "x"), name, step.kind), setting_text
        )
        if name in COUNTS:
            spelling = whole(0, 99) if name == "percent" else whole(1, limits.LAYER_FILTERS.most)
        return entry(
            KINDS[step.kind].labels[name],
            spelling,
            step.settings[name],
            partial(self._with_setting, name),
            name=f"Layer's {name}",
            placeholder="as size" if name == "stride" else "",
        )

    def _other_stage(self, step: Step) -> Control:
        """A join reads the layer before it, and one further back."""
        stages = labelled({k: f"layer {k}" if k else "the input" for k in range(self.chosen)})
        return entry(
            "Its shortcut comes from",
            stages,
            step.reads[-1] % self.chosen,
            lambda k: self._with(replace(step, reads=(*(step.reads[:-1] or (-1,)), k - self.chosen))),
        )

    def _as_text(self) -> Iterator[Control]:
        pasting = file_box("paste", "Layers of PyTorch", self._with_file, "bytes")
        pasting.alters.add("layers")
        pasting.looks |= {"placeholder": PASTE_HINT, "submit": "Use these layers"}
        yield pasting
        yield entry("Layers", TEXT, write_layers(self.steps), self._typed, alters=("layers",))
        yield note(f"As in a link. The kinds are {', '.join(KINDS)}.")

    def _maps(self, stage: int) -> Maps:
        return self.network.maps[stage] if self.network else ()

    def _with(self, step: Step) -> Lesson:
        return self.change((*self.steps[: self.chosen - 1], step, *self.steps[self.chosen :]))

    def _with_setting(self, name: str, value: object) -> Lesson:
        """Layers whose maps are added together change their width together."""
        numbers = equally_wide(self.steps, self.chosen) if name in WIDTHS else {self.chosen}
        numbers = {n for n in numbers if name in KINDS[self.steps[n - 1].kind].settings}
        lesson = self.change(
            tuple(
                step.changed(**{name: value}) if n in numbers else step
                for n, step in enumerate(self.steps, 1)
            )
        )
        if not (others := sorted(numbers - {self.chosen})):
            return lesson
        layers = f"layer{'s' * (len(others) > 1)} {', '.join(map(str, others))}"
        return lesson.remarked(f"A shortcut joins maps one to one, so {layers} got {value} {name} too.")

    def _arranged(self, order: Sequence[int | Step], chosen: int) -> Lesson:
        return self.change(rearranged(self.steps, order)).pick(OPEN, chosen)

    def _others(self) -> list[int | Step]:
        return [number for number in range(1, len(self.steps) + 1) if number != self.chosen]

    def _moved(self, place: int) -> Lesson:
        order = self._others()
        order.insert(place - 1, self.chosen)
        return self._arranged(order, place)

    def _removed(self) -> Lesson:
        return self._arranged(self._others(), max(1, self.chosen - 1))

    def _added(self, kind: str) -> Lesson:
        maps = self._maps(self.chosen)
        if kind in ("conv", "residual") and maps and isinstance(maps[0], Vector):
            raise InputError("Here the maps are already flat. Add it above Flatten and the dense layers.")
        new = residual_block(len(maps) or 1) if kind == "residual" else [Step(kind, KINDS[kind].first)]
        order: list[int | Step] = [*range(1, len(self.steps) + 1)]
        order[self.chosen : self.chosen] = (_affordable(step, maps) for step in new)
        steps = rearranged(self.steps, order)
        if kind == "conv":  # Pooling that had a size for each of the old maps gets one for all the new.
            steps = (*steps[: self.chosen], *map(_for_any_maps, steps[self.chosen :]))
        return self.change(steps).pick(OPEN, self.chosen + 1)

    def _typed(self, text: str) -> Lesson:
        return self._pasted(text) if "(" in text else self.change(read_layers(text))

    def _with_file(self, files: list[Upload]) -> Lesson:
        return self._pasted(files[0].content.decode(errors="replace"))

    def _pasted(self, code: str) -> Lesson:
        steps, remarks = fitted_steps(code, self.shape, self.classes)
        return self.change(steps).pick(OPEN, 1).remarked(" ".join(remarks))
