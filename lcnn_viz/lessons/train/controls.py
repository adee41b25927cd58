"""The Train page's sidebar: the data, the network, how it learns, and their files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.cnn.builder import LayerList
from lcnn_viz.lessons.cnn.runs import Run, can_run, data_of, on_fitting_task, recipe_of, run_of
from lcnn_viz.lessons.cnn.settings import RECIPE, Training
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.own_data import as_read, data_set_boxes, file_box, file_card
from lcnn_viz.lessons.train.comparison import Kept
from lcnn_viz.nn.architecture import Steps, read_layers
from lcnn_viz.nn.model import Scaling
from lcnn_viz.nn.tasks import TASKS, Recipe
from lcnn_viz.player.controls import Control, button, entry, note, row
from lcnn_viz.settings.data_sets import first_reading, with_choice
from lcnn_viz.settings.fields import labelled, whole
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.uploads import Upload, Uploads

OWN = "own"
LENET_LAYERS = read_layers(
    "conv:6,1,5,2;relu;max:2;conv:16,1,5,0;relu;max:2;flat;dense:120;relu;dense:84;relu"
)
NOT_GIVEN: dict[str, Any] = {"network": (), "start": None, "fresh": False, "scaling": Scaling()}
USUAL_NETWORK: dict[str, Any] = {**NOT_GIVEN, "layers": ()}
LABELS = {
    "rate": "Learning rate",
    "epochs": "Epochs",
    "optimizer": "Optimizer",
    "batch": "Batch size",
    "scale": "Initial weights ×",
    "decay": "Weight decay",
    "shift": "Shift by up to",
    "flip": "Flip left and right",
    "examples": "Examples to learn from",
}


@dataclass
class TrainingControls:
    lesson: Lesson
    training: Training
    kept: Kept
    comparing: Sequence[Control]
    change: Callable[[Training, bool], Lesson]  # And whether the new run starts by itself.

    @cached_property
    def run(self) -> Run | None:
        with suppress(InputError):  # Its settings can be mended all the same.
            return run_of(self.training)
        return None

    @property
    def recipe(self) -> Recipe:
        return self.run.recipe if self.run else recipe_of(self.training)

    @property
    def usual_layers(self) -> Steps:
        return replace(self.recipe, layers=()).steps

    def all(self) -> Iterator[Control]:
        lesson, training = self.lesson, self.training
        titles = {name: f"Rank {len(task.shape)}: {task.title}" for name, task in TASKS.items()}
        titles |= {OWN: "Your data set"} if training.dataset else {}
        yield entry("Data set", labelled(titles), OWN if training.dataset else training.task, self._with_task)
        yield row(self._entry("rate"), self._entry("epochs"))
        yield from self.comparing
        yield from self._network()
        yield lesson.section("More settings", self._more, name="more settings")
        yield lesson.section("Your data or network", self._files, name="own files")
        yield from self._files_in_use()
        yield button(
            "Default settings",
            lambda: self._rerun(recipe=(), **USUAL_NETWORK),
            afresh=True,
            disabled=not (training.recipe or training.layers or training.is_given),
        )

    def _rerun(self, **changes: Any) -> Lesson:
        return self.change(replace(self.training, **changes), True)

    def _with_task(self, task: str) -> Lesson:
        if task == OWN:
            return self.lesson
        return self._on_data(replace(self.training, task=task, dataset=(), reading=()), True)

    def _on_data(self, training: Training, run: bool) -> Lesson:
        """The network, the settings and the kept run come along to other data, as far as they fit it."""
        training = replace(training, example=1)
        plainer: list[dict[str, Any]] = [
            {},
            NOT_GIVEN,
            {"recipe": ()},
            NOT_GIVEN | {"recipe": ()},
            USUAL_NETWORK,
            USUAL_NETWORK | {"recipe": ()},
        ]
        options = [replace(training, **changes) for changes in plainer]
        return self._with_kept_run(next(filter(can_run, options), options[-1]), run)

    def _with_kept_run(self, training: Training, run: bool) -> Lesson:
        lesson = self.change(training, run)
        is_lost = self.kept.compare and not can_run(self.kept.on_data_of(training))
        return lesson.changed(kept=Kept()) if is_lost else lesson

    def _network(self) -> Iterator[Control]:
        training = self.training
        sources = {"built": "Your layers", "lenet": "LeNet"} | (
            {OWN: "Your file"} if training.network else {}
        )
        source = OWN if training.network else training.start or "built"
        yield entry("Network", labelled(sources), source, self._with_source, alters=("network",))
        if training.is_given:
            yield self.lesson.control("fresh", lambda fresh: self._rerun(fresh=fresh))
            if training.start:
                yield button("Change its layers", lambda: self._rerun(**NOT_GIVEN, layers=LENET_LAYERS))
            else:
                yield self.lesson.control("scaling", lambda scaling: self._rerun(scaling=scaling))
            return
        network = self.run.start if self.run else None

        def change(layers: Steps) -> Lesson:
            return self._rerun(layers=() if layers == self.usual_layers else layers)

        data = data_of(training)
        yield from LayerList(
            self.lesson, self.recipe.steps, network, data.shape, len(data.classes), change
        ).controls()

    def _with_source(self, source: str) -> Lesson:
        if source == "lenet":
            return self._given(start=source)
        return self.lesson if source == OWN else self._rerun(**NOT_GIVEN)

    def _given(self, **source: Any) -> Lesson:
        """The student's layers wait, for when they go back to them."""
        return self._with_kept_run(on_fitting_task(replace(self.training, **NOT_GIVEN | source)), False)

    def _entry(self, name: str, **looks: Any) -> Control:
        value = getattr(self.recipe, name)
        return entry(
            LABELS[name], RECIPE[name], value, partial(self._with_change, name), alters=("recipe",), **looks
        )

    def _with_change(self, name: str, value: object) -> Lesson:
        return self._rerun(recipe=tuple({**dict(self.training.recipe), name: value}.items()))

    def _more(self) -> Iterator[Control]:
        lesson, training, data = self.lesson, self.training, data_of(self.training)
        yield row(self._entry("optimizer"), self._entry("batch"))
        yield row(
            self._entry("scale", disabled=training.is_given and not training.fresh), self._entry("decay")
        )
        yield row(self._entry("shift"), self._entry("flip"), label="Augmentation", titled=True)
        available, held_out = len(data.training), len(data.held_out)
        used = min(self.recipe.examples or available, available)
        yield entry(
            LABELS["examples"],
            whole(1, available),
            used,
            partial(self._with_change, "examples"),
            alters=("recipe",),
        )
        watched = training.example_among(held_out) + 1
        yield row(
            lesson.control("seed", lambda seed: self._rerun(seed=seed)),
            entry("Watched example", whole(1, held_out), watched, lesson.setter("example")),
        )
        yield lesson.control("colours")

    def _files(self) -> Iterator[Control]:
        yield from data_set_boxes(self._with_data_set)
        yield file_box("file", "Load a network", self._with_network, "bytes")
        yield note("One from Save, under the picture, or an .onnx file whose input and classes fit the data.")

    def _files_in_use(self) -> Iterator[Control]:
        def choose(argument: str, value: Any) -> Lesson:
            return self._on_data(
                replace(training, reading=with_choice(training.reading, argument, value)), True
            )

        training = self.training
        if training.dataset:
            data = data_of(training)
            account = note(data.summary), *as_read("Data set", account_of(data), choose)
            card = file_card(
                "Data set", _names(training.dataset), lambda: self._with_task(training.task), *account
            )
            yield _removing(card, "dataset")
        if training.network:
            remark = note("The run starts from it, with the layers that are listed under the picture.")
            card = file_card("Network", _names(training.network), lambda: self._rerun(**NOT_GIVEN), remark)
            yield _removing(card, "network")

    def _with_data_set(self, files: list[Upload]) -> Lesson:
        return self._on_data(replace(self.training, dataset=tuple(files), reading=first_reading(files)), True)

    def _with_network(self, files: list[Upload]) -> Lesson:
        return self._given(network=(files[0],))


def _removing(card: Control, setting: str) -> Control:
    card.alters.add(setting)
    return card


def _names(files: Uploads) -> str:
    return ", ".join(file.origin["name"] for file in files if file and file.origin)
