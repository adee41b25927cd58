"""A whole batch on Explore: stepping through it, its accuracy and confusion, and its points."""

import io
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import lcnn_viz as lv
from lcnn_viz.lessons.cnn.runs import run_of
from lcnn_viz.lessons.explore.examples import confused_classes
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.explore.models import link_to_model
from lcnn_viz.nn.embedding import folded, neighbour_chances, squared_distances, t_sne
from lcnn_viz.work.jobs import finish
from tests.data.test_course_data import zipped
from tests.lessons.exploring import classifier, figure_of, notices, png, scene_of, uploaded, words
from tests.readouts import Reader
from tests.visit.student import Student

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = "shirt", "coat", "bag"


def clothes():
    """A module, 40 examples, their labels, and its answers."""
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Tanh(), nn.Flatten(), nn.Linear(4 * 4 * 6, 3)).eval()
    x, y = torch.randn(40, 3, 6, 8), torch.arange(40) % 3
    return module, x, y, module(x).softmax(1).detach()


def traced():
    module, x, y, _ = clothes()
    return Student(f"explore?{Explore.of_trace(lv.trace(module, x, y, classes=NAMES)).link().query}")


def pin(student, kind, index):
    return student.send({"type": "pin", "kind": kind, "index": int(index)})


def test_stepping_through_a_batch_shows_each_example():
    module, x, _, _ = clothes()
    student = traced().press("Next example", "Next example")
    assert student["All the examples"]["label"] == "3 of 40: “bag”"
    for lesson in (student.lesson, student.set("Scaling", "ImageNet").lesson):
        np.testing.assert_allclose(
            figure_of(lesson).run.forward.outputs[:, 0], module(x)[2].detach(), atol=1e-5
        )
    assert student.press(*["Previous example"] * 3)["All the examples"]["label"] == "40 of 40: “shirt”"


def test_the_accuracy_the_confusion_and_the_worst_mistake_are_pytorchs():
    _, _, y, shares = clothes()
    certainty, answers = shares.max(1)
    student = traced().press("Direction: Examples")
    reader = Reader(scene_of(student.lesson))
    assert f"{(answers == y).sum()} of 40 examples" in reader.lines("layer", 0)[0]
    for label, answer in np.ndindex(3, 3):
        members = ((y == label) & (answers == answer)).nonzero()[:, 0].tolist()
        line = reader.lines("confusion", label + 3 * answer)[0]
        assert (
            line.startswith(f"{len(members)} labelled “{NAMES[label]}”")
            and f"answer “{NAMES[answer]}”" in line
        )
        assert reader.marked("confusion", label + 3 * answer, "input", "ring") == members
    worst = int((certainty * (answers != y)).argmax())
    assert reader.marked("example", worst, "worst mistakes", "box") == [0]
    assert (
        f"“{NAMES[y[worst]]}”, and gets the answer “{NAMES[answers[worst]]}”"
        in reader.lines("example", worst)[0]
    )
    titles = [words(each.title) for each in scene_of(pin(student, "confusion", 1).lesson).panels]
    assert "coat taken for shirt" in titles
    assert pin(student, "example", worst).link.endswith(f"&input={worst + 1}")


def test_no_notation_rewords_a_class():
    lesson = traced().lesson.changed(direction="examples", classes=("filter", "{a|b}", "bag"))
    assert {"filter", "{a|b}"} <= {meaning for _, meaning, *_ in Reader(scene_of(lesson)).scene["legend"]}


def test_any_layer_can_be_drawn_as_points():
    titles = [words(each.title) for each in scene_of(Explore.from_query("direction=examples&layer=4")).panels]
    assert "▸ 4 conv" in titles and "input" in titles and "12 dense" in titles


def test_patches_are_sought_among_the_users_examples():
    module, x, _, _ = clothes()
    lesson = traced().lesson.changed(direction="why", method="patches", layer=1)
    channel = module[0](x[:1]).amax((0, 2, 3)).argmax()
    best = float(scene_of(lesson).rows[1][0].title)
    assert best == pytest.approx(module[0](x)[:, channel].max().item(), rel=5e-3)


def npz(inputs, labels):
    np.savez(file := io.BytesIO(), inputs=inputs, labels=labels)
    return file.getvalue()


def test_a_data_set_beside_an_uploaded_model_is_matched_by_class_name():
    module, x, y, shares = clothes()
    student = uploaded(module, 3, 6, 8).set("Class names", ",".join(NAMES)).unfold("Your own examples")
    student.upload("Load a data set", npz(x.numpy(), np.array(NAMES)[y]), name="clothes.npz")
    student.press("Direction: Examples")
    right = (shares.argmax(1) == y).sum()
    assert f"{right} of 40 examples" in Reader(scene_of(student.lesson)).lines("layer", 0)[0]
    ((_, file),) = student.set("Share", True).press("Save a lesson file").downloads
    assert Student("").open_file(file).digest == student.digest


def test_the_command_opens_a_data_set_beside_a_model(tmp_path):
    module, x, y, shares = clothes()
    (path := tmp_path / "clothes.npz").write_bytes(npz(x.numpy(), y.numpy()))
    student = Student(link_to_model(lv.trace(module, x).model, [path]) + "&direction=examples")
    assert f"{(shares.argmax(1) == y).sum()} of 40" in Reader(scene_of(student.lesson)).lines("layer", 0)[0]
    assert "Read 40 examples" in student.unfold("How the examples were read").text


def test_labels_that_pytorch_would_refuse_are_pointed_out_on_the_page():
    module, x, y, _ = clothes()
    trace = lv.trace(module, x, y.float(), loss=nn.CrossEntropyLoss())
    assert "give y.long()" in Student(f"explore?{Explore.of_trace(trace).link().query}").text


def test_a_folders_pictures_reach_a_large_model_as_they_are():
    pictures = np.random.RandomState(0).randint(256, size=(4, 140, 140, 3), dtype=np.uint8)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number, picture in enumerate(pictures):
            with archive.open(f"{NAMES[number % 2]}/{number}.png", "w") as file:
                Image.fromarray(picture).save(file, "png")
    module = nn.Sequential(nn.Conv2d(3, 2, 140), nn.Flatten())
    student = uploaded(module, 3, 140, 140).unfold("Your own examples")
    student.upload("Load a data set", packed.getvalue(), name="noise.zip")
    assert any(np.allclose(student.lesson.inputs.batch.picture(0), each / 255) for each in pictures)

    small = npz(pictures[:, :20, :20], np.arange(4) % 2)
    student.upload("Load a data set", small, name="small.npz").press("Direction: Examples")
    assert "enlarged from 20×20" in Reader(scene_of(student.lesson)).lines("layer", 0)[0]


def pets():
    """A model, and a folder with one broken picture. Each picture's grey is its number."""
    files = {f"{NAMES[n % 2]}/{n}.png": png(np.full((8, 8, 3), n)) for n in range(20, 30)}
    folder = zipped(files | {"coat/torn.png": b"no picture"})
    student = uploaded(nn.Sequential(nn.Conv2d(3, 2, 8), nn.Flatten()), 3, 8, 8).unfold("Your own examples")
    return student.upload("Load a data set", folder, name="pets.zip")


def test_an_example_names_its_file():
    student = pets()
    assert "coat/torn.png" in student.text
    for example in range(10):
        grey = round(255 * student.lesson.inputs.batch.picture(example).mean())
        assert f"file: {NAMES[grey % 2]}/{grey}.png" in student.text
        student.press("Next example")
    reader, files = (
        Reader(scene_of(student.press("Direction: Examples").lesson)),
        student.lesson.inputs.batch.files,
    )
    named = [n for n in range(10) if ".png" in reader.lines("example", n)[0]]
    assert named and all(files[n] in reader.lines("example", n)[0] for n in named)


def test_the_examples_go_along_to_train():
    student = pets().press("Train this network").reload()
    run = run_of(student.lesson.training)
    assert not student.messages and run.data.classes == ("coat", "shirt") and run.start.shape == (8, 8, 3)


def test_share_says_that_an_opened_model_stays_behind():
    assert "not in the link" in traced().act("share").text
    assert "not in the link" not in pets().act("share").text


def test_examples_that_do_not_fit_are_refused_or_go_with_a_word():
    signals = npz(np.random.RandomState(0).rand(12, 30), np.arange(12) % 2)
    student = Student("explore").unfold("Your own examples").upload("Load a data set", signals, name="a.npz")
    assert "examples are 30, but the model takes 1×28×28" in student.messages[0]
    student = uploaded(nn.Sequential(nn.Conv1d(1, 2, 30), nn.Flatten()), 1, 30).unfold("Your own examples")
    student.upload("Load a data set", signals, name="a.npz").press("Direction: Examples")
    assert not student.messages and "your examples" in notices(student.set("Model", "lenet"))[0]


def test_stand_in_digits_give_another_model_no_accuracy():
    student = uploaded(classifier(*[0.0] * 10, channels=1), 1, 28, 28).press("Direction: Examples")
    assert "no accuracy" in Reader(scene_of(student.lesson)).lines("layer", 0)[0]


def test_of_many_classes_the_most_confused_are_shown():
    labels = np.arange(50)
    assert {7, 31, 40, 45} <= set(
        confused_classes(labels, np.where(labels == 31, 7, np.where(labels == 45, 40, labels)))
    )


def test_points_keep_their_neighbours():
    random, classes = np.random.RandomState(0), np.arange(90) % 3
    values = random.randn(3000, 90) + random.randn(3000, 3)[:, classes]
    features = folded(values, random.choice([-1.0, 1.0], 3000))
    ratios = (
        squared_distances(features)[0, 1:] / torch.cdist(*[torch.tensor(values.T)] * 2)[0, 1:].numpy() ** 2
    )
    assert abs(ratios - 1).max() < 0.25
    chances = torch.tensor(neighbour_chances(squared_distances(features), 20))
    np.testing.assert_allclose(torch.special.entr(chances).sum(1).exp(), 20, rtol=0.01)
    points = finish(t_sne(features))
    assert (classes[squared_distances(points).argsort(axis=1)[:, :20]] == classes[:, None]).all()
    assert np.isfinite(finish(t_sne(np.ones((10, 4))))).all()
