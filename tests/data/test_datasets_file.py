import gzip
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from lcnn_viz import InputError, nn
from lcnn_viz.data.datasets_file import AS_STORED
from lcnn_viz.data.downloads import written
from lcnn_viz.data.readers import labelled_rows, read_bytes

IMAGES = np.random.RandomState(0).randint(0, 256, (30, 28, 28)).astype(np.uint8)
LABELS = np.arange(30) % 3
WORDS = np.array(["ant", "bee", "crane fly"])[LABELS]
ROWS = pd.DataFrame(IMAGES.reshape(30, -1)).add_prefix("pixel")


def npz(**arrays):
    return written(lambda file: np.savez(file, **arrays))


def idx(values):
    return (
        bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes() + np.uint8(values).tobytes()
    )


def table(labels, place, **options):
    rows = ROWS.copy()
    rows.insert(place, "kind", labels)
    return rows.to_csv(**{"index": False, **options}).encode()


def numbers(examples):
    """Which of the images these are. Each must be whole, scaled, and with its own label."""
    found = [
        next(n for n, image in enumerate(IMAGES) if np.array_equal(examples.tensor(i), image / 255))
        for i in range(len(examples))
    ]
    assert np.array_equal(examples.labels, LABELS[found])
    return found


FILES = {
    "label first": table(LABELS, 0),
    "label last": table(LABELS, 784),
    "no header": table(LABELS, 0, header=False),
    "gzip": gzip.compress(table(LABELS, 0)),
    "words first": table(WORDS, 0),
    "words first, no header": table(WORDS, 0, header=False),
    "words last": table(WORDS, 784, header=False),
    "row numbers": table(WORDS, 784, index=True),
    "semicolons": table(LABELS * 1.0, 0, sep=";", decimal=","),
    "spaces": table(LABELS, 784, sep=" ", header=False),
    "savetxt": written(lambda file: np.savetxt(file, np.c_[ROWS, LABELS], delimiter=",")),
    "idx": [gzip.compress(idx(LABELS)), idx(IMAGES)],
    "flat npz": npz(x=ROWS.to_numpy(), y=LABELS),
    "mat": written(lambda file: savemat(file, {"X": IMAGES, "y": LABELS})),
}


@pytest.mark.parametrize("name", FILES)
def test_one_data_set_in_every_form(name, monkeypatch):
    monkeypatch.setattr(labelled_rows, "BLOCK", 5000)
    data = nn.read_data_set(FILES[name])
    assert sorted(numbers(data.training) + numbers(data.held_out)) == list(range(30))
    assert data.training.vectors.dtype == np.uint8
    assert data.summary.startswith("Read 30 examples of 28×28 values, in 3 classes")
    assert "by 255" in data.summary and data.summary.endswith("Held out 6, leaving 24 to train on.")


PARTS = IMAGES[:21], LABELS[:21], IMAGES[21:], LABELS[21:]
KERAS = npz(**dict(zip(["x_train", "y_train", "x_test", "y_test"], PARTS, strict=True)))


def test_a_test_set_of_its_own_is_what_is_held_out(tmp_path):
    x, y, test_x, test_y = PARTS
    medmnist = npz(
        train_images=x, train_labels=y[:, None], val_images=x, test_images=test_x, test_labels=test_y[:, None]
    )
    lines = FILES["no header"].splitlines(keepends=True)
    (path := tmp_path / "mnist.npz").write_bytes(KERAS)
    for files in [
        path,
        str(path),
        medmnist,
        [b"".join(lines[21:]), b"".join(lines[:21])],
        *permutations(map(idx, PARTS)),
    ]:
        data = nn.read_data_set(files)
        assert (numbers(data.training), numbers(data.held_out)) == (list(range(21)), list(range(21, 30)))


def test_as_stored_changes_nothing():
    data, plain = nn.read_data_set(KERAS, **AS_STORED), nn.data_set(*PARTS[:2])
    assert np.array_equal(data.held_out.neurons(slice(None)), plain.held_out.neurons(slice(None)))
    assert data.training.tensor(0).max() > 200
    assert nn.read_data_set(FILES["flat npz"], **AS_STORED).shape == (784,)


def test_every_choice_reads_back():
    data = nn.read_data_set(FILES["label first"])
    chosen = {choice.argument: choice.value for choice in data.choices}
    assert chosen == {"header": True, "names": False, "label": "first", "shape": "28x28", "scale": True}
    assert nn.read_data_set(FILES["label first"], **chosen).summary == data.summary
    assert data.preview[0][0] == ("kind", True) and data.preview[1][0] == ("0", False)
    assert nn.read_data_set(FILES["label first"], shape=(14, 56)).shape == (14, 56)


def test_a_doubtful_label_column():
    rows = b"0,0.5,7\n1,0.25,7\n0,2,8\n1,3,8"
    with pytest.raises(InputError, match="label='first' or label='last'"):
        nn.read_data_set(rows)
    assert nn.read_data_set(rows, label="last").classes == ("7", "8")
    assert "guess" in nn.read_data_set(rows, guess=True).summary


def test_small_counts_are_not_scaled():
    data = nn.read_data_set(npz(x=np.eye(4, dtype=np.uint8), y=[0, 1, 0, 1]))
    assert data.training.tensor(0).max() == 1


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (idx(IMAGES), {}, "together with its file of labels"),
        ([idx(IMAGES), idx(LABELS[:9])], {}, "30×28×28 and 9"),
        ([idx(IMAGES)[:-1], idx(LABELS)], {}, "cut short"),
        ([KERAS, KERAS], {}, "3 sets of examples"),
        ([KERAS] * 9, {}, "9 files"),
        ([], {}, "0 sets"),
        (npz(x_train=IMAGES, y_train=LABELS, x_test=IMAGES[:, 1:], y_test=LABELS), {}, "do not match"),
        (FILES["label first"], {"shape": (5, 5)}, "784 values"),
        (npz(x=WORDS.reshape(10, 3), y=LABELS[:10]), {}, "real numbers"),
        (b"label,a,b\n0,1,2\n1,nan,2", {}, "row 3, column 2"),
        (b"label,a,b\n0,1,2\n1,1,2,3\n0,1,2", {}, "row 3 has 4 cells"),
        (b"label,a,b\n0,1,2\n,1,2\n1,1,2", {}, "label in row 3"),
        (b"label,a,b\n0,1,2\n0.5,1,2", {}, "label in row 3"),
        (b"1 " * 1_000_001, {}, "characters, but the limit"),
        (b"1\n2", {}, "one column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(files, options, message):
    with pytest.raises(InputError, match=message):
        nn.read_data_set(files, **options)


CELLS = st.sampled_from(
    ["0", "1", "2", "255", "0.5", "2021", "1e999", "a", "label", "", '"', " ", "nan", "1,5"]
)
TABLES = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)).encode(),
    st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n + 1), max_size=6)),
    st.sampled_from(",;\t |"),
)
SWITCH = st.none() | st.booleans()


@settings(derandomize=True, deadline=None, max_examples=500)
@given(TABLES, SWITCH, SWITCH)
def test_any_table_is_read_or_refused(table, header, names):
    for read in (nn.read_data_set, read_bytes):
        try:
            assert read(table, guess=True, header=header, names=names).summary.startswith("Read ")
        except InputError as error:
            assert str(error).endswith(".")


@pytest.mark.parametrize("dtype", ["str", "object", "category", "string"])
def test_pandas_word_labels(dtype):
    labels = pd.Series(WORDS, dtype=dtype)
    assert nn.data_set(ROWS, labels).classes == ("ant", "bee", "crane fly")
    labels[4] = None
    with pytest.raises(InputError, match="Label 5 is"):
        nn.data_set(ROWS, labels)
