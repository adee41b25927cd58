"""Train: a run that can be started, paused and stepped, compared with another, and opened at any epoch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import ClassVar, Self

from lcnn_viz.lessons.cnn.notes import network_note
from lcnn_viz.lessons.cnn.runs import Run, run_of
from lcnn_viz.lessons.cnn.settings import EPOCH, Training
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.train.comparison import Kept
from lcnn_viz.lessons.train.controls import TrainingControls
from lcnn_viz.lessons.train.scene import shown_mistakes, train_scene
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, button, note, row
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import Link, group
from lcnn_viz.work.jobs import Job, finish

TICKS = 16  # A quick run is spread over this many, so that it can be watched and paused.


@dataclass(frozen=True, kw_only=True)
class Reached(Group):
    epoch: int | None = setting(None, EPOCH)


@dataclass(frozen=True, kw_only=True)
class Train(Lesson):
    slug: ClassVar = "train"
    title: ClassVar = "Train"
    lead: ClassVar = "Many small steps against the gradient turn random filters into useful ones."
    choices: ClassVar = ("mistake",)
    examples: ClassVar = {
        "Digits": "task=digits",
        "Deeper": "task=digits&layers=conv:6;relu;conv:8;relu;max:2;dense:16;tanh&compare=1",
        "Rank 1": "task=signals",
        "Rank 3": "task=clips",
        "Rank 4": "task=grey-pairs",
        "Rank 6": "task=colour-pairs",
    }

    training: Training = group(Training())  # Its moment is the epoch on show, for Save and for Forward.
    reached: Reached = group(Reached())
    kept: Kept = group(Kept())

    def shown(self) -> Self:
        return super().shown().changed(moment=None, kept=self.kept if self.kept.compare else Kept())

    def opened(self) -> Self:
        pinned = (
            self.pin.number - 1 if self.pin and self.pin.kind == "moment" and self.pin.number > 0 else None
        )
        return self.changed(moment=self.reached.epoch if pinned is None else pinned).pick("running", False)

    @property
    def kept_run(self) -> Run | None:
        return run_of(self.kept.on_data_of(self.training)) if self.kept.compare else None

    def scene(self) -> Job[Scene]:
        """Two runs take turns, so that they grow together."""
        run, kept = run_of(self.training), self.kept_run
        for own, other in zip_longest(run.history(self.reached.epoch), kept.history(None) if kept else ()):
            yield own or other
        return self._scene_of(run, kept)

    def draft(self) -> Scene:
        return self._scene_of(run_of(self.training), self.kept_run)

    def _scene_of(self, run: Run, kept: Run | None) -> Scene:
        example = self.training.example_among(len(run.data.held_out))
        return train_scene(
            run.record(self.reached.epoch), kept.record(None) if kept else None, example, self.notation
        )

    def notes(self) -> str:
        runs = {"The network": run_of(self.training), "The kept run's network": self.kept_run}
        notes = (network_note(run.start, self.notation, title) for title, run in runs.items() if run)
        return "\n\n".join(notes)

    def sidebar(self) -> Iterator[Control]:
        return TrainingControls(self, self.training, self._with_training).all()

    def _with_training(self, training: Training, run: bool) -> Self:
        """Another run, from its first epoch."""
        return self.changed(training=training)._at(0, run)

    @property
    def is_running(self) -> bool:
        return self.picked("running", False)

    @property
    def epoch(self) -> int:
        last = run_of(self.training).last_epoch
        return last if self.reached.epoch is None else min(self.reached.epoch, last)

    def _at(self, epoch: int, running: bool = False) -> Self:
        return self.changed(epoch=epoch, moment=epoch, pin=None).pick("running", running)

    def above(self) -> Iterator[Control]:
        run, epoch, running = run_of(self.training), self.epoch, self.is_running
        finished, done = epoch == run.last_epoch, min(epoch, max(len(run.moments) - 1, 0))
        busy = running or done < epoch
        yield row(
            button(
                "Run",
                lambda: self._at(0 if finished else epoch, True),
                disabled=busy,
                primary=True,
                undoable=False,
            ),
            button("Pause", lambda: self._at(done), disabled=not busy, undoable=False),
            button(
                "Step", lambda: self._at(epoch + 1), disabled=finished, help="One more epoch", undoable=False
            ),
            button("Reset", lambda: self._at(0), disabled=not epoch and not running, undoable=False),
            Control("progress", f"Epoch {done} of {run.epochs}", name="Epoch", value=done / run.epochs),
        )
        if self.kept.compare:
            yield button("Stop comparing", lambda: self.changed(kept=Kept()))
        keeping = Kept.of(self.training)
        if keeping == self.kept:
            yield note("Kept. Now change a layer or a setting.", "plain")
        else:
            yield button("Keep this run to compare", lambda: self.changed(kept=keeping))
        if finished and run.divergence:
            yield note(run.divergence, "error")

    def on_tick(self, event: Event) -> Self:
        if not self.is_running:
            return self
        run = run_of(self.training)
        due = self.epoch + max(1, round(run.epochs / TICKS))
        epoch = min(due, max(self.epoch + 1, len(run.moments) + 1), run.last_epoch)
        return self._at(epoch, epoch < run.last_epoch)

    def on_select(self, event: Event) -> Self:
        moment = event.get("held", {}).get("moment", self.reached.epoch)
        return super().on_select(event).changed(moment=moment)

    def on_pin(self, event: Event) -> Self:
        """A mistake becomes the watched example."""
        pinned, run = self.on_select(event), run_of(self.training)
        if event.get("kind") == "mistake":
            mistakes = shown_mistakes(run.data, finish(run.history(pinned.training.moment))[-1].held_out)
            for example in mistakes[event["index"] : event["index"] + 1]:
                pinned = pinned.changed(example=example + 1)
        return pinned

    def on_forward(self, event: Event) -> Link:
        return self._link_to(event, net="trained")

    on_backward = on_forward

    def on_explore(self, event: Event) -> Link:
        return self._link_to(event, model="trained")

    def _link_to(self, event: Event, **source: str) -> Link:
        """The page opens on this epoch, with the selected mistake or else the watched example."""
        groups = self.on_pin(event).training, replace(self.mode, pin=None), self.writing
        return Link(event["name"], source | {k: v for each in groups for k, v in each.to_link().items()})
