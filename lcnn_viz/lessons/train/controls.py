"""The Train page's sidebar: the data, the network's recipe, and their files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from lcnn_viz.data.datasets_file import AS_STORED
from lcnn_viz.lessons.cnn.layers_control import layers_controls
from lcnn_viz.lessons.cnn.runs import data_of, recipe_of, run_of
from lcnn_viz.lessons.cnn.settings import RECIPE, Training
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.own_data import as_read, file_box, file_card
from lcnn_viz.nn.architecture import OWN_CONVOLUTION
from lcnn_viz.nn.files import load_network, save_network
from lcnn_viz.nn.tasks import TASKS
from lcnn_viz.player.controls import Control, Download, button, entry, note, row
from lcnn_viz.settings.fields import AXES, labelled, whole
from lcnn_viz.settings.files import account_of
from lcnn_viz.settings.uploads import Upload, Uploads
from lcnn_viz.work.jobs import finish

OWN = "own"
LABELS = {
    "hidden": "Hidden neurons",
    "pool": "Pool size",
    "size": "Filter size",
    "rate": "Learning rate",
    "batch": "Batch size",
}


@dataclass
class TrainingControls:
    lesson: Lesson
    training: Training
    change: Callable[[Training, bool], Lesson]  # And whether the new run starts by itself.

    def all(self) -> Iterator[Control]:
        lesson, training = self.lesson, self.training
        titles = {name: f"Rank {len(task.shape)}: {task.title}" for name, task in TASKS.items()}
        titles |= {OWN: "Your data set"} if training.dataset else {}
        yield entry("Data set", labelled(titles), OWN if training.dataset else training.task, self._with_task)
        yield from self._layer_rows(("filters", "hidden"), ("pooling", "pool"))
        if training.layers and not training.network:
            yield from self._layers()
        yield row(self._entry("rate"), lesson.control("seed", lambda seed: self._rerun(seed=seed)))
        examples = len(data_of(training).held_out)
        yield entry(
            "Watched example",
            whole(1, examples),
            training.example_among(examples) + 1,
            lesson.setter("example"),
        )
        yield lesson.section("More settings", self._more)
        yield lesson.section("Your data, save and load", self._files)
        yield from self._files_in_use()
        yield button(
            "Default settings",
            lambda: self._rerun(recipe=(), layers=(), network=()),
            disabled=not (training.recipe or training.layers or training.network),
        )

    def _rerun(self, **changes: Any) -> Lesson:
        return self.change(replace(self.training, **changes), True)

    def _with_task(self, task: str) -> Lesson:
        return self.lesson if task == OWN else self.change(Training(task=task, seed=self.training.seed), True)

    def _entry(self, name: str) -> Control:
        def change(new: object) -> Lesson:
            return self._rerun(recipe=tuple({**dict(self.training.recipe), name: new}.items()))

        value, spelling = getattr(recipe_of(self.training), name), RECIPE[name]
        value = (value,) if spelling is AXES and isinstance(value, int) else value
        return entry(LABELS.get(name, name.title()), spelling, value, change)

    def _layer_rows(self, *rows: tuple[str, ...]) -> Iterator[Control]:
        """A loaded network has its own layers, which the page lists."""
        training = self.training
        used = set(RECIPE) if not training.layers else {"filters", "size", "stride"}
        if training.network or (training.layers and OWN_CONVOLUTION not in training.layers):
            used = set()
        return (
            row(*(self._entry(name) for name in names if name in used)) for names in rows if used & {*names}
        )

    def _layers(self) -> Iterator[Control]:
        usual = recipe_of(self.training).usual_layers
        return layers_controls(self.training.layers, usual, lambda new: self._rerun(layers=new))

    def _more(self) -> Iterator[Control]:
        yield from self._layer_rows(("size", "stride"), ("activation",))
        yield row(*map(self._entry, ("optimizer", "epochs", "batch")))
        if not self.training.layers and not self.training.network:
            yield from self._layers()

    def _files(self) -> Iterator[Control]:
        yield file_box("file", "Load a data set", self._with_data_set, "bytes", several=True)
        yield note(
            "Labelled rows of a table, an .npz of inputs and labels, or MNIST's IDX files, picked together."
        )
        yield button("Save the network", self._saved, help="As it is at the epoch on show")
        yield file_box("file", "Load a network", self._with_network, "bytes")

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
            yield file_card("Network", _names(training.network), lambda: self._rerun(network=()), remark)

    def _saved(self) -> Download:
        moment = finish(run_of(self.training).history(self.training.moment))[-1]
        return Download("network.json", save_network(moment.network))

    def _with_data_set(self, files: list[Upload]) -> Lesson:
        reading = ("guess", True), *(files[0].origin["options"].items() if files[0].origin else ())
        return self._rerun(dataset=tuple(files), reading=reading, network=(), recipe=(), layers=(), example=1)

    def _with_network(self, files: list[Upload]) -> Lesson:
        """If the network is for another built-in task, that task comes with it."""
        shape, training = load_network(files[0].values.tobytes()).shape, self.training
        fitting = [name for name, task in TASKS.items() if task.shape == shape]
        if fitting and shape != data_of(training).shape:
            training = Training(task=fitting[0], seed=training.seed)
        return self.change(replace(training, network=(files[0],)), False)


def _names(files: Uploads) -> str:
    return ", ".join(file.origin["name"] for file in files if file and file.origin)
