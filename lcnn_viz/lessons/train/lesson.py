"""Train: a run that can be started, paused and stepped, compared with another, and opened at any epoch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import ClassVar, Self

from lcnn_viz.lessons.cnn.notes import network_note
from lcnn_viz.lessons.cnn.runs import Run, run_of
from lcnn_viz.lessons.cnn.settings import EPOCH, Colouring, Training, digest_of
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.lessons.train.comparison import Kept
from lcnn_viz.lessons.train.controls import TrainingControls
from lcnn_viz.lessons.train.diagnosis import diagnosis
from lcnn_viz.lessons.train.pairs import PAIRS, Pair
from lcnn_viz.lessons.train.scene import Looks, shown_mistakes, train_scene
from lcnn_viz.nn.files import save_network
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Control, Download, button, note, row
from lcnn_viz.settings.fields import FLAG, labelled
from lcnn_viz.settings.group import Group, setting
from lcnn_viz.settings.link import Link, group
from lcnn_viz.work.jobs import Job, finish

TICKS = 16  # A quick run is spread over this many, so that it can be watched and paused.


@dataclass(frozen=True, kw_only=True)
class Reached(Group):
    epoch: int | None = setting(None, EPOCH)


@dataclass(frozen=True, kw_only=True)
class Watching(Group):
    watch: str = setting("example", labelled({"example": "One example", "health": "Health"}), "Watch")
    findings: bool = setting(True, FLAG, "Name the faults")  # Off, the student looks for them.


@dataclass(frozen=True, kw_only=True)
class Train(Lesson):
    slug: ClassVar = "train"
    title: ClassVar = "Train"
    lead: ClassVar = "Many small steps against the gradient turn random filters into useful ones."
    switches: ClassVar = ("watch",)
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
    kept: Kept = group(Kept(), work="the kept run")
    watching: Watching = group(Watching())
    colouring: Colouring = group(Colouring())
    # The student's two runs wait here while a pair is on show.
    training_aside: Training = group(Training(), linked=False)
    kept_aside: Kept = group(Kept(), linked=False)

    def shown(self) -> Self:
        """A pinned mistake, or cell of the confusion, is of one epoch. So then the link names that too."""
        moment = self.training.moment if self._pin_needs_epoch else None
        return super().shown().changed(moment=moment, kept=self.kept if self.kept.compare else Kept())

    @property
    def _pin_needs_epoch(self) -> bool:
        return self.pin is not None and self.pin.kind != "moment"

    def for_link(self) -> Self:
        return super().for_link().changed(moment=None)

    def for_scene(self, before: Callable[[], Self | None] = lambda: None) -> Self:
        return self.for_link().changed(moment=self.shown().training.moment)

    def opened(self) -> Self:
        moment = self.reached.epoch
        if self._pin_needs_epoch and self.training.moment is not None:
            moment = self.training.moment
        elif self.pin and self.pin.kind == "moment" and self.pin.number > 0:
            moment = self.pin.number - 1
        return self.changed(moment=moment).pick("running", False)

    @property
    def subject(self) -> str:
        return digest_of(self.training.plan)

    @property
    def kept_run(self) -> Run | None:
        return run_of(self.kept.on_data_of(self.training)) if self.kept.compare else None

    def scene(self) -> Job[Scene]:
        """Two runs take turns, so that they grow together."""
        run, kept = run_of(self.training), self.kept_run
        for first, second in zip_longest(run.history(self.reached.epoch), kept.history(None) if kept else ()):
            yield first or second
            yield from self._examination(run, kept)
        yield from self._examination(run, kept)
        return self._scene_of(run, kept, (yield from diagnosis(run.record(self.reached.epoch))))

    @property
    def _shows_health(self) -> bool:
        return self.watching.watch == "health"

    def _examination(self, *runs: Run | None) -> Job[None]:
        for run in filter(None, runs) if self._shows_health else ():
            yield from run.examination()

    def draft(self) -> Scene:
        return self._scene_of(run_of(self.training), self.kept_run)

    def _scene_of(self, run: Run, kept: Run | None, trouble: str = "") -> Scene:
        example, shares_scale = (
            self.training.example_among(len(run.data.held_out)),
            self["colours"] == "shared",
        )
        record, findings = run.record(self.reached.epoch), self.watching.findings
        looks = Looks(
            example, self.training.moment, self._shows_health, shares_scale, self.notation, findings
        )
        if not findings:
            record, trouble = record._replace(healths=[replace(h, findings=[]) for h in record.healths]), ""
        return train_scene(record, kept.record(None) if kept else None, looks, trouble)

    def notes(self) -> str:
        runs = {"The network": run_of(self.training), "The kept run's network": self.kept_run}
        notes = (network_note(run.start, self.notation, title) for title, run in runs.items() if run)
        return "\n\n".join(notes)

    def sidebar(self) -> Iterator[Control]:
        buttons = (self._pair_button(*each) for each in self._pairs.items())
        pairs = [row(*buttons, label="Two runs that differ in one thing", titled=True)]
        pairs += (note(pair.lesson, "info") for pair in self._pairs.values() if self._shows(pair))
        if comparing := list(self._comparing()):
            pairs.append(row(*comparing, label="Comparing"))
        return TrainingControls(self, self.training, self.kept, pairs, self._with_training).all()

    def _pair_button(self, name: str, pair: Pair) -> Control:
        has_unsaved_run = not self._sets_aside and not any(map(self._shows, self._pairs.values()))
        return button(
            name,
            lambda: self._with_pair(pair),
            pressed=self._shows(pair),
            afresh=True,
            alters=("kept",) if has_unsaved_run else ("training", "kept"),
        )

    @property
    def _pairs(self) -> dict[str, Pair]:
        return {name: pair.seeded(self.training.seed) for name, pair in PAIRS.items()}

    def _shows(self, pair: Pair) -> bool:
        return self.training.plan == pair.run and self.kept == Kept.of(pair.twin)

    @property
    def _sets_aside(self) -> bool:
        """What was made from a pair does not take the place of what already waits."""
        twins = (Kept.of(pair.seeded(self.kept.kept_seed).twin) for pair in PAIRS.values())
        return self.kept not in twins and (self.kept.compare or not self._has_aside)

    @property
    def _has_aside(self) -> bool:
        return (self.training_aside, self.kept_aside) != (Training(), Kept())

    def _with_pair(self, pair: Pair) -> Self:
        lesson = self
        if self._sets_aside:
            lesson = self.changed(training_aside=self.training.plan, kept_aside=self.kept)
        return lesson._with_training(pair.run, True).changed(kept=Kept.of(pair.twin))

    def _opened_on(self, training: Training, kept: Kept) -> Self:
        """At the end of this run."""
        lesson = self.changed(training=training, kept=kept, epoch=None, moment=None, pin=None)
        return lesson.pick("running", False)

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
                "Step",
                lambda: self._at(epoch + 1),
                disabled=finished,
                help="One more epoch",
                undoable=False,
                repeats=True,
            ),
            button("Reset", lambda: self._at(0), disabled=not epoch and not running, undoable=False),
            Control("progress", f"Epoch {done} of {run.epochs}", name="Epoch", value=done / run.epochs),
        )
        yield from super().above()
        if self._shows_health or not self.watching.findings:
            yield self.control("findings")
        if (keeping := Kept.of(self.training)) == self.kept:
            yield note("Kept. Now change a layer or a setting.", "plain")
        else:
            yield button("Keep this run to compare", lambda: self.changed(kept=keeping), alters=("kept",))
        if finished and run.divergence:
            yield note(run.divergence, "error")

    def _comparing(self) -> Iterator[Control]:
        keeping = Kept.of(self.training)
        if self.kept.compare and keeping != self.kept:
            yield button(
                "Open the kept run",
                lambda: self._opened_on(self.kept.on_data_of(self.training), keeping),
                help="The two change places, so neither is lost",
                subject=digest_of(self.kept),
                alters=("training", "kept"),
            )
        if self.kept.compare:
            yield button("Stop comparing", lambda: self.changed(kept=Kept()), alters=("kept",))
        if self._has_aside:
            waiting = self.training_aside, self.kept_aside
            yield button(
                "Back to your runs" if self.kept_aside.compare else "Back to your run",
                lambda: self._opened_on(*waiting).changed(training_aside=Training(), kept_aside=Kept()),
                help="As things were before the pair was opened",
            )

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

    def on_pin(self, event: Event) -> Self | Link:
        """On Health, a layer opens its maps."""
        if event.get("kind") == "layer" and event["pin"]:
            return self._link_to({**event, "name": "explore"}, model="trained", layer=str(event["index"]))
        return self._with_pin(event)

    def _with_pin(self, event: Event) -> Self:
        """A mistake becomes the watched example."""
        pinned, run = self.on_select(event), run_of(self.training)
        if event.get("kind") == "mistake":
            mistakes = shown_mistakes(run.data, finish(run.history(pinned.training.moment))[-1].held_out)
            for example in mistakes[event["index"] : event["index"] + 1]:
                pinned = pinned.changed(example=example + 1)
        return pinned

    def on_save(self, event: Event) -> Download:
        history = finish(run_of(self.training).history(self.on_select(event).training.moment))
        return Download(f"network-epoch-{len(history) - 1}.json", save_network(history[-1].network))

    def on_forward(self, event: Event) -> Link:
        return self._link_to(event, net="trained")

    def on_explore(self, event: Event) -> Link:
        return self._link_to(event, model="trained")

    def _link_to(self, event: Event, **source: str) -> Link:
        """The page opens on this epoch, with the selected mistake or else the watched example."""
        groups = self._with_pin(event).training, replace(self.mode, pin=None), self.writing
        return Link(event["name"], source | {k: v for each in groups for k, v in each.to_link().items()})
