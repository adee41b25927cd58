"""The Train page's sidebar: the data, the network, how it learns, and their files."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.datasets_file import AS_STORED
from lcnn_viz.lessons.cnn.builder import LayerList
from lcnn_viz.lessons.cnn.runs import Run, data_of, fits, on_fitting_task, recipe_of, run_of
from lcnn_viz.lessons.cnn.settings import RECIPE, Training
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.own_data import as_read, file_box, file_card
from lcnn_viz.lessons.train.comparison import VARIANTS, Kept
from lcnn_viz.nn.architecture import Steps, read_layers
from lcnn_viz.nn.files import save_network
from lcnn_viz.nn.model import Scaling
from lcnn_viz.nn.tasks import TASKS, Recipe
from lcnn_viz.player.controls import Control, Download, button, entry, note, row
from lcnn_viz.settings.fields import labelled, whole
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.uploads import Upload, Uploads
from lcnn_viz.work.jobs import finish

OWN = "own"
LENET_LAYERS = read_layers(
    "conv:6,1,5,2;relu;max:2;conv:16,1,5,0;relu;max:2;flat;dense:120;relu;dense:84;relu"
)
# The usual network.
BUILT: dict[str, Any] = {"layers": (), "network": (), "start": None, "fresh": False, "scaling": Scaling()}
LABELS = {"rate": "Learning rate", "batch": "Batch size"}


@dataclass
class TrainingControls:
    lesson: Lesson
    training: Training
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
        yield row(*map(self._variant, VARIANTS), label="Compare the usual network with", titled=True)
        yield from self._network()
        yield lesson.section("More settings", self._more)
        yield lesson.section("Your data, save and load", self._files)
        yield from self._files_in_use()
        yield button(
            "Default settings",
            lambda: self._rerun(recipe=(), **BUILT),
            disabled=not (training.recipe or training.layers or training.is_given),
        )

    def _rerun(self, **changes: Any) -> Lesson:
        return self.change(replace(self.training, **changes), True)

    def _with_task(self, task: str) -> Lesson:
        if task == OWN:
            return self.lesson
        return self.change(Training(task=task, seed=self.training.seed), True).changed(kept=Kept())

    def _variant(self, name: str) -> Control:
        """The usual network is kept, and this one runs beside it."""
        usual = replace(self.training, **BUILT)
        layers = VARIANTS[name](self.usual_layers)
        example = self.change(replace(usual, layers=layers), True).changed(kept=Kept.of(usual))
        return button(name, lambda: example, pressed=self.training.layers == layers)

    def _network(self) -> Iterator[Control]:
        training = self.training
        sources = {"built": "Your layers", "lenet": "LeNet"} | (
            {OWN: "Your file"} if training.network else {}
        )
        source = OWN if training.network else training.start or "built"
        yield entry("Network", labelled(sources), source, self._with_source)
        if training.is_given:
            yield self.lesson.control("fresh", lambda fresh: self._rerun(fresh=fresh))
            if training.start:
                yield button("Change its layers", lambda: self._rerun(**BUILT | {"layers": LENET_LAYERS}))
            else:
                yield self.lesson.control("scaling", lambda scaling: self._rerun(scaling=scaling))
            return
        network = self.run.start if self.run else None

        def change(layers: Steps) -> Lesson:
            return self._rerun(layers=() if layers == self.usual_layers else layers)

        yield from LayerList(self.lesson, self.recipe.steps, network, change).controls()

    def _with_source(self, source: str) -> Lesson:
        if source == "lenet":
            return self._given(start=source)
        return self.lesson if source == OWN else self._rerun(**BUILT)

    def _given(self, **source: Any) -> Lesson:
        training = on_fitting_task(replace(self.training, **BUILT | source))
        lesson = self.change(training, False)
        return lesson if data_of(training) is data_of(self.training) else lesson.changed(kept=Kept())

    def _entry(self, name: str) -> Control:
        def change(new: object) -> Lesson:
            return self._rerun(recipe=tuple({**dict(self.training.recipe), name: new}.items()))

        return entry(LABELS.get(name, name.title()), RECIPE[name], getattr(self.recipe, name), change)

    def _more(self) -> Iterator[Control]:
        lesson, examples = self.lesson, len(data_of(self.training).held_out)
        yield row(self._entry("optimizer"), self._entry("batch"))
        yield lesson.control("seed", lambda seed: self._rerun(seed=seed))
        watched = self.training.example_among(examples) + 1
        yield entry("Watched example", whole(1, examples), watched, lesson.setter("example"))

    def _files(self) -> Iterator[Control]:
        yield file_box("file", "Load a data set", self._with_data_set, "bytes", several=True)
        yield note(
            "Labelled rows of a table, an .npz of inputs and labels, or MNIST's IDX files, picked together."
        )
        yield button("Save the network", self._saved, help="As it is at the epoch on show")
        yield file_box("file", "Load a network", self._with_network, "bytes")
        yield note("One that was saved here, or an .onnx file whose input and classes fit the data.")

    def _files_in_use(self) -> Iterator[Control]:
        def choose(argument: str, value: Any) -> Lesson:
            return self._rerun(
                reading=tuple({**dict(training.reading or AS_STORED), argument: value}.items()),
                recipe=(),
                example=1,
            )

        training = self.training
        if training.dataset:
            data = data_of(training)
            account = note(data.summary), *as_read("Data set", account_of(data), choose)
            yield file_card(
                "Data set", _names(training.dataset), lambda: self._with_task(training.task), *account
            )
        if training.network:
            remark = note("The run starts from it, with the layers that are listed under the picture.")
            yield file_card("Network", _names(training.network), lambda: self._rerun(**BUILT), remark)

    def _saved(self) -> Download:
        moment = finish(run_of(self.training).history(self.training.moment))[-1]
        return Download("network.json", save_network(moment.network))

    def _with_data_set(self, files: list[Upload]) -> Lesson:
        reading = ("guess", True), *(files[0].origin["options"].items() if files[0].origin else ())
        training = replace(
            self.training, dataset=tuple(files), reading=reading, recipe=(), layers=(), example=1
        )
        if training.is_given and not fits(training):
            training = replace(training, **BUILT)
        return self.change(training, True).changed(kept=Kept())

    def _with_network(self, files: list[Upload]) -> Lesson:
        return self._given(network=(files[0],))


def _names(files: Uploads) -> str:
    return ", ".join(file.origin["name"] for file in files if file and file.origin)
