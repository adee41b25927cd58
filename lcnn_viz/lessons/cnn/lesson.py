"""What Forward and Backward share: the choice of a network and its input, and their controls."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.drawing.cnn.pass_view import large_layers
from lcnn_viz.drawing.cnn.selections import KINDS
from lcnn_viz.lessons.cnn.builder import LayerList
from lcnn_viz.lessons.cnn.cases import (
    CLASSES,
    Case,
    case_of,
    convolution_of,
    pools_of,
    untrained_network,
    usual_layers,
)
from lcnn_viz.lessons.cnn.epochs import epoch_controls
from lcnn_viz.lessons.cnn.ink import pictured_digit
from lcnn_viz.lessons.cnn.notes import network_note
from lcnn_viz.lessons.cnn.runs import data_of, run_of
from lcnn_viz.lessons.cnn.settings import Cnn, Colouring, Descent, Training, digest_of
from lcnn_viz.lessons.convolution.controls import TYPING
from lcnn_viz.lessons.convolution.lesson import ConvolutionLesson
from lcnn_viz.lessons.lesson import Event
from lcnn_viz.lessons.own_data import Slot, own_data
from lcnn_viz.nn.architecture import Steps
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, entry, note, row, switch
from lcnn_viz.settings.convolution import ConvolutionSetting
from lcnn_viz.settings.fields import AXES, in_notation, labelled, whole
from lcnn_viz.settings.link import Link, group
from lcnn_viz.settings.numbers import numbers_of
from lcnn_viz.settings.spots import INPUT, OWNERS
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.work.jobs import Job, finish

DIRECTIONS = labelled({"forward": "Forward", "backward": "Backward"})


@dataclass(frozen=True, kw_only=True)
class CnnLesson(ConvolutionLesson):
    examples: ClassVar = {"Small": "net=small", "Example 1": "net=own", "Digit": "net=trained"}

    cnn: Cnn = group(Cnn())
    training: Training = group(Training())
    descent: Descent = group(Descent(), linked=False)
    colouring: Colouring = group(Colouring())
    earlier: "CnnLesson | None" = None  # Before the last change, to show which winners moved.

    @property
    def net(self) -> str:
        """Unless told, run the student's setting if they have made one, and else the small network."""
        return self.cnn.net or (
            "small" if replace(self.convolution, seed=1) == ConvolutionSetting() else "own"
        )

    def hidden(self) -> Collection[str]:
        return {"own": ["training"], "trained": ["convolution", "focus"]}.get(
            self.net, ["convolution", "focus", "training"]
        )

    def shown(self) -> Self:
        cnn = replace(self.cnn.untouched() if self.net == "own" else self.cnn, net=self.net, chosen_for="")
        cnn = replace(cnn, layers=()) if self.net == "trained" else cnn
        shown = super().shown()
        return replace(shown, cnn=cnn, descent=replace(shown.descent, taken_on=""))

    def opened(self) -> Self:
        """Another page may have changed the data or the network since an input was chosen or a step taken."""
        lesson = self
        if self.net == "own":  # Or a change back to the default setting would switch to the small network.
            lesson = replace(self, cnn=replace(self.cnn, net="own"))
        if self.net == "trained":
            if self.cnn.chosen_for not in ("", self._data_digest):
                lesson = self._with_input(None)
                if lesson.cnn != self.cnn:
                    lesson = lesson.remarked(
                        "The data set is another, so your input and Target for the last one are gone."
                    )
            lesson = replace(lesson, cnn=replace(lesson.cnn, chosen_for=self._data_digest))
        if lesson.descent.taken_on not in ("", lesson._case_digest):
            return lesson.with_descent(steps=0, check=None)
        return lesson.with_descent()

    @property
    def _data_digest(self) -> str:
        return digest_of(self.training.data_only)

    @property
    def _case_digest(self) -> str:
        shown = self.shown()
        return digest_of(shown.convolution, shown.cnn, shown.training)

    def with_descent(self, **changes: Any) -> Self:
        """The steps and the check remember what they were made on."""
        descent = replace(self.descent, **changes)
        taken_on = self._case_digest if descent.steps or descent.check else ""
        return replace(self, descent=replace(descent, taken_on=taken_on))

    def changed(self, **changes: Any) -> Self:
        """Steps belong to one input and one network, so any change to those starts them afresh."""
        new = super().changed(**changes)
        same = (new.convolution, new.cnn, new.training, new.descent.rate) == (
            self.convolution,
            self.cnn,
            self.training,
            self.descent.rate,
        )
        return new if same else new.with_descent(steps=0, check=None)

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        last = before()
        comparable = last and last._input_kind == self._input_kind
        earlier = last.changed(pin=None).for_scene() if last and comparable else None
        lesson = replace(super().for_scene(), earlier=earlier)
        return replace(lesson, mode=replace(lesson.mode, pin=self.pin)) if self._asks_about_pin() else lesson

    def _asks_about_pin(self) -> bool:
        """A large layer's scene has the sum of the pinned cell alone."""
        if not self.pin or self.pin.kind not in KINDS:
            return False
        with suppress(InputError):  # The scene will say what is wrong.
            if self.net == "trained":
                return bool(large_layers(run_of(self.training).start))
            cnn = self.shown().cnn
            setting = convolution_of(cnn, self.convolution)
            return bool(large_layers(untrained_network(cnn, setting, numbers_of(setting))))
        return False

    @property
    def _input_kind(self) -> tuple[str, int, Shape]:
        """Winners can be compared only while this stays the same."""
        return self.net, self.training.example, self.convolution.shape

    def case(self) -> Job[Case]:
        shown = self.shown()
        return case_of(shown.cnn, shown.convolution, shown.training, shown.descent.steps, shown.descent.rate)

    def scene(self) -> Job[Scene]:
        case, earlier = (yield from self.case()), None
        if self.earlier and not case.before_step and self.earlier.training == self.training:
            try:
                earlier = yield from self.earlier.case()
            except InputError:
                earlier = None
        return self.draw(case, earlier if earlier and case.origin == earlier.origin else None)

    def notes(self) -> str:
        return network_note(finish(self.changed(steps=0).case()).network, self.notation)

    def draft(self) -> Scene | None:
        """While the network is being trained, it is shown as it is so far."""
        moments = run_of(self.training).record(self.training.moment).moments if self.net == "trained" else ()
        return self.draw(finish(self.changed(moment=len(moments) - 1).case()), None) if moments else None

    @property
    def shares_scale(self) -> bool:
        return self.colouring.colours == "shared"

    def draw(self, case: Case, earlier: Case | None) -> Scene:
        raise NotImplementedError

    def above(self) -> Iterator[Control]:
        yield switch(
            "Direction", DIRECTIONS, self.slug, lambda page: self if page == self.slug else Link(page)
        )
        yield from super().above()

    def sidebar(self) -> Iterator[Control]:
        yield switch(
            "Network", self.setting("net").spelling, self.net, self._with_net, undoable=True, titled=True
        )
        yield from self.loss_controls()
        yield from self._trained_controls() if self.net == "trained" else self._untrained_controls()
        yield self.control("colours")

    def loss_controls(self) -> Iterator[Control]:
        yield self.target_control()

    def target_control(self) -> Control:
        """An input that is drawn or uploaded has no label, so there the network's own answer is a choice."""
        classes: tuple[str, ...] = CLASSES
        usual: int | None = 0
        if self.net == "trained":
            data = data_of(self.training)
            drawn = self.training.is_digits and self.cnn.drawing is not None
            label = int(data.held_out.labels[self.training.example_among(len(data.held_out))])
            classes, usual = data.classes, None if drawn or self.cnn.upload_of(INPUT) else label
        options = {"own": "Its own answer"} if usual is None else {}
        options |= {str(number): name for number, name in enumerate(classes)}
        target = next((str(each) for each in (self.cnn.target, usual) if each is not None), "own")
        return entry(
            "Target",
            labelled(options),
            target,
            lambda new: self.changed(target=None if new == "own" else int(new)),
        )

    def _with_net(self, net: str | None) -> Self:
        if net == self.net:
            return self
        layers = self.shown().cnn.layers  # On Trained, a link's layers are the run's alone.
        plain = self._with_input(None)
        chosen_for = self._data_digest if net == "trained" else ""
        cnn = replace(plain.cnn, net=net, layers=layers, pool=(), pool_stride=(), chosen_for=chosen_for)
        return plain.changed(cnn=cnn, pin=None)

    def _with_input(self, upload: Upload | None) -> Self:
        """The student's own input, or else the lesson's, with nothing typed or drawn on it."""
        if upload and self.training.is_digits:
            upload = replace(upload, values=pictured_digit(upload.values))
        return self.changed(
            cnn=replace(self.cnn.untouched().with_upload(INPUT, upload), drawing=None, target=None)
        )

    def _reset_button(self) -> Control:
        return button(
            "Reset values", lambda: self._with_input(None), disabled=self._with_input(None).cnn == self.cnn
        )

    def _trained_controls(self) -> Iterator[Control]:
        training, examples = self.training, len(data_of(self.training).held_out)
        change = self._with_input(None).setter("example")
        yield entry("Held-out example", whole(1, examples), training.example_among(examples) + 1, change)
        yield from epoch_controls(training, self.setter("moment"))
        yield note(
            "This is the network of the Train page. The surer it is of the target, the smaller its gradients."
        )
        yield self._reset_button()
        if training.is_digits:
            yield button("Draw a digit, in Explore", lambda: Link("explore", {"input": "draw"}))
        yield from own_data(self, [Slot("Input", self.cnn.upload_of(INPUT), self._with_input)])

    def _pipeline_controls(self) -> Iterator[Control]:
        pools, axes = self._pools(), in_notation(AXES, self.notation)
        yield row(self.control("activation"), self.control("pooling"))
        for n in [self.active_filter] if self.net == "own" else range(len(pools)):
            which, (size, stride) = f", F{n + self.notation.base}" if len(pools) > 1 else "", pools[n]
            yield row(
                entry(f"Pool size{which}", axes, size, partial(self._with_pool, n, None)),
                entry(f"Pool stride{which}", axes, stride, partial(self._with_pool, n, size)),
            )

    def _layer_controls(self) -> Iterator[Control]:
        cnn = self.shown().cnn
        yield row(*map(self.control, ("loss",) if cnn.layers else ("hidden", "loss")))
        setting = convolution_of(cnn, self.convolution)
        usual = () if cnn.layers else usual_layers(cnn, numbers_of(setting))
        network = None
        with suppress(InputError):  # The layers can be mended all the same.
            network = untrained_network(cnn, setting, numbers_of(setting))

        def change(layers: Steps) -> CnnLesson:
            return self.changed(cnn=replace(self.cnn, layers=() if layers == usual else layers), pin=None)

        yield from LayerList(
            self, cnn.layers or usual, network, setting.shape, len(CLASSES), change
        ).controls()
        if cnn.layers:
            yield button("The usual layers", lambda: change(()))

    def _untrained_controls(self) -> Iterator[Control]:
        if self.cnn.layers:
            yield from self._layer_controls()
        else:
            yield from self._pipeline_controls()
            yield self.section("More layers, and the loss", self._layer_controls, name="more layers")
        if self.net == "own":
            yield from self.convolution_controls()
        else:
            yield note(self.notation.worded(TYPING))
            yield self._reset_button()
            # The small network is fixed, so own data goes to the student's setting, which then runs.
            yield from own_data(self, [slot._replace(upload=None) for slot in self._with_net("own").slots()])

    def _pools(self) -> list[tuple[Shape, Shape]]:
        cnn = self.shown().cnn
        return pools_of(cnn, len(convolution_of(cnn, self.convolution).filter))

    def _with_pool(self, n: int, size: Shape | None, entered: Shape) -> Self:
        """A new stride for this size, or else a new size, which takes an equal stride along."""
        pools = self._pools()
        old_size, stride = pools[n]
        pools[n] = (size, entered) if size else (entered, entered if stride == old_size else stride)
        sizes, strides = zip(*pools, strict=True)
        return self.changed(pool=sizes, pool_stride=strides)

    def on_edit(self, event: Event) -> Self:
        if self.net == "own":
            return super().on_edit(event)
        owner, small = OWNERS.index(event["name"]), convolution_of(self.cnn, self.convolution)
        shape = data_of(self.training).shape if self.net == "trained" else small.shape_of(owner)
        return self.changed(cnn=self.cnn.with_typed(owner, shape, event["index"], event["text"]))
