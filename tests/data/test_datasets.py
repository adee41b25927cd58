from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from lcnn_viz import InputError, nn
from lcnn_viz.data.datasets_generated import MOVES

INPUTS, LABELS = np.arange(240).reshape(10, 2, 3, 4), np.arange(10) % 2


def npz(**arrays):
    np.savez_compressed(file := BytesIO(), **arrays)
    return file.getvalue()


@pytest.mark.parametrize("name", nn.TASKS)
def test_every_task_is_learnt(name):
    task = nn.TASKS[name]
    with threadpool_limits(1):
        first, *_, last = task.recipe.train(task.data)
    assert first.held_out.accuracy < 0.5 and last.held_out.accuracy > 0.93


@pytest.mark.parametrize("name", nn.TASKS)
def test_no_held_out_example_is_trained_on(name):
    data = nn.TASKS[name].data
    assert not {row.tobytes() for row in data.training.vectors} & {
        row.tobytes() for row in data.held_out.vectors
    }


def test_a_pair_shows_its_move_as_a_diagonal():
    data = nn.TASKS["grey-pairs"].data
    for example, label in enumerate(data.held_out.labels[:20]):
        down, right = MOVES[data.classes[label]]
        pair = data.held_out.tensor(example)
        assert all(pair[i, j, i + down, j + right] == 1 for i in range(1, 5) for j in range(1, 5))


@pytest.mark.parametrize(
    ("arrays", "classes"),
    [
        ({"inputs": INPUTS, "labels": LABELS}, ("0", "1")),
        ({"X": np.asfortranarray(INPUTS, ">f4"), "y": LABELS[:, None] * 2.0 - 1}, ("-1", "1")),
        ({"x_train": INPUTS.astype(np.uint8), "y_train": np.eye(2)[LABELS]}, ("0", "1")),
        ({"arr_0": INPUTS, "arr_1": np.array(["cat", "épi"])[LABELS], "extra": [None]}, ("cat", "épi")),
        ({"images": INPUTS, "labels": np.array([b"a", b"b"])[LABELS]}, ("a", "b")),
    ],
)
def test_ordinary_files(arrays, classes):
    data = nn.read_data_set(npz(**arrays), scale=False)
    assert (data.classes, len(data.training), sorted(data.held_out.labels)) == (classes, 8, [0, 1])
    for example, label in enumerate(data.training.labels):
        tensor = data.training.tensor(example)
        original = int(tensor.min()) // 24
        assert np.array_equal(tensor, INPUTS[original]) and label == LABELS[original]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (b"1,2,3", "label=.first. or label=.last."),
        (npz(inputs=INPUTS, labels=LABELS)[:-40], "not a whole .npz"),
        (npz(inputs=INPUTS), "no labels, only .inputs"),
        (npz(inputs=INPUTS, labels=LABELS.astype(object)), "pickled"),
        (npz(inputs=INPUTS, labels=LABELS[:9]), "10 examples, but the labels are 9"),
        (npz(inputs=INPUTS, labels=LABELS / 2), "Label 2 is 0.5"),
        (npz(inputs=INPUTS, labels=LABELS * 0), "at least two classes"),
        (npz(inputs=INPUTS, labels=range(10)), "none can be held out"),
        (npz(inputs=LABELS, labels=LABELS), "along the first axis"),
        (npz(inputs=INPUTS[:0], labels=LABELS), "empty"),
        (npz(inputs=INPUTS * 1j, labels=LABELS), "real numbers"),
        (
            npz(inputs=np.where(INPUTS == 25, np.nan, 0), labels=LABELS),
            r"Example 2 has nan at cell \(1,1,2\)",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(file, message):
    with pytest.raises(InputError, match=message):
        nn.read_data_set(file)


def test_the_size_is_refused_from_the_header_alone():
    with ZipFile(file := BytesIO(), "w") as archive, archive.open("inputs.npy", "w") as stream:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(stream, header)
    with pytest.raises(InputError, match="1,000,000,000,000 cells, but the limit"):
        nn.read_data_set(file.getvalue())


def test_ragged_labels_are_refused_and_classes_may_be_an_array():
    with pytest.raises(InputError, match="labels differ in shape"):
        nn.data_set(np.zeros((2, 2)), [[1], [1, 2]])
    assert nn.data_set(np.zeros((4, 2)), [0, 1, 0, 1], np.array(["a", "b"])).classes == ("a", "b")
