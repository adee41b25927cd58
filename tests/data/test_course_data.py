"""Data sets as courses hand them out: folders, archives, CIFAR, SVHN, and tables with stray rows."""

import pickle
import tarfile
import unicodedata
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from lcnn_viz import InputError, nn
from lcnn_viz.core import limits
from lcnn_viz.data.downloads import npy, written
from lcnn_viz.data.readers import read_bytes
from lcnn_viz.settings.data_sets import data_set_of, first_reading, with_choice
from lcnn_viz.settings.uploads import Origin, Upload
from tests.data.test_datasets_file import npz

# Smooth, as photographs are, with a ramp of its own in each colour.
DOWN, ACROSS = np.mgrid[:32, :32]
PICTURES = np.uint8([np.dstack([4 * DOWN + n, 4 * ACROSS + 90, 250 - DOWN - n]) for n in range(20)])
PLANES = np.moveaxis(PICTURES, -1, 1)
LABELS = np.arange(20) % 2
NAMES = np.array(["cat", "dög"])[LABELS]


def png(picture):
    return written(lambda file: Image.fromarray(picture).save(file, "PNG"))


def zipped(files):
    with ZipFile(content := BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(content := BytesIO()), mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(data)
            archive.addfile(member, BytesIO(data))
    return content.getvalue()


def on_disk(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def numbers(examples):
    """Which pictures these are. Each must be whole, scaled, in its own colours and with its own label."""
    found = [round(255 * examples.tensor(i)[0, 0, 0]) for i in range(len(examples))]
    assert np.array_equal([examples.tensor(i) for i in range(len(examples))], PICTURES[found] / 255)
    assert np.array_equal(examples.labels, LABELS[found])
    return sorted(found)


def class_folders(folder_of):
    return {f"{folder_of(n)}{NAMES[n]}/{n}.png": png(picture) for n, picture in enumerate(PICTURES)}


def batch(some, *coarse):
    return np.uint8(
        np.c_[*(each[some] for each in coarse), LABELS[some], PLANES[some].reshape(-1, 3072)]
    ).tobytes()


def mat(**arrays):
    return written(lambda file: savemat(file, arrays))


CLUTTER = {"pets/.DS_Store": b"x", "__MACOSX/pets/cat/._0.png": b"x", "pets/README.txt": b"Pets"}
WHOLE = {
    "zip": zipped(class_folders(lambda n: "pets/") | CLUTTER),
    "tar.gz": tarred(class_folders(lambda n: "")),
    "CIFAR-10": batch(slice(None)),
    "CIFAR-100": batch(slice(None), LABELS + 17),
    "rows of planes": npz(data=PLANES.reshape(20, -1), labels=LABELS),
    "rows of pixels": npz(data=PICTURES.reshape(20, -1), labels=LABELS),
    "a table of planes": written(
        lambda file: np.savetxt(file, np.c_[LABELS, PLANES.reshape(20, -1)], "%d", ",")
    ),
    "channels first": npz(x=PLANES, y=LABELS),
    "examples last": mat(X=np.moveaxis(PICTURES, 0, -1), y=LABELS[:, None] + 1),
    "a zip of arrays": zipped({"d/images.npy": npy(PICTURES), "d/labels.npy": npy(LABELS), "d/README": b"x"}),
}


@pytest.mark.parametrize("form", WHOLE)
def test_colour_pictures_in_every_form(form):
    data = nn.read_data_set(WHOLE[form], **{"label": "first"} if "table" in form else {})
    assert sorted(numbers(data.training) + numbers(data.held_out)) == list(range(20))
    assert data.is_colour and data.training.vectors.dtype == np.uint8
    chosen = {each.argument: each.value for each in data.choices}
    assert numbers(nn.read_data_set(WHOLE[form], **chosen).held_out) == numbers(data.held_out)


SPLIT = {  # The test set is the larger.
    "folders": class_folders(lambda n: "data/seg_train/seg_train/" if n < 6 else "data/seg_test/"),
    "with validation": class_folders(lambda n: "Train/" if n < 6 else "Test/")
    | {"val/cat/a.png": png(PICTURES[0])},
    "CIFAR": {
        "c/data_batch_1.bin": batch(slice(3)),
        "c/data_batch_2.bin": batch(slice(3, 6)),
        "c/test_batch.bin": batch(slice(6, None)),
        "c/batches.meta.txt": b"cat\ndog\n\n",
        "c/readme.html": b"<p>",
    },
    "arrays": {
        f"{name}{part}.npy": npy(values[some])
        for part, some in (("Test", slice(6, None)), ("Train", slice(6)))
        for name, values in (("x", PICTURES), ("y", LABELS))
    },
}


@pytest.mark.parametrize("form", SPLIT)
def test_the_test_set_goes_by_its_name_is_said_and_can_be_switched(form, tmp_path):
    for files in on_disk(SPLIT[form], tmp_path), tarred(SPLIT[form]):
        data = nn.read_data_set(files)
        assert (numbers(data.training), numbers(data.held_out)) == ([*range(6)], [*range(6, 20)])
        (choice,) = (each for each in data.choices if each.argument == "test")
        assert f"The test set is {choice.options[choice.value]}, by its name." in data.notes
        assert numbers(nn.read_data_set(files, test=3 - choice.value).held_out) == [*range(6)]
    assert data.classes[0] == ("0" if form == "arrays" else "cat")


def test_a_class_may_be_called_train_and_what_is_skipped_is_said():
    files = {f"{kind}/{n}.png": png(PICTURES[n]) for kind in ("bus", "train") for n in range(2)}
    data = nn.read_data_set(zipped(files | {"cover.png": png(PICTURES[0])}))
    assert data.classes == ("bus", "train") and 'Skipped "cover.png"' in data.summary


def test_pictures_of_several_sizes_are_cut_to_their_middle():
    wide = np.zeros((40, 120), np.uint8)
    wide[:, 30:90] = 200
    files = {
        "a/1.png": png(wide),
        "a/2.png": png(wide.T),
        "b/1.png": png(PICTURES[0]),
        "b/2.png": png(PICTURES[0]),
    }
    data = nn.read_data_set(zipped(files), side=32)
    grey, colour = (data.held_out.tensor(i) for i in np.argsort(data.held_out.labels))
    assert np.array_equal(colour, PICTURES[0] / 255) and (grey == 200 / 255).all()
    assert "cut to their middle 32×32" in data.summary
    with pytest.raises(InputError, match=r'"b/3\.png" cannot be used'):
        nn.read_data_set(zipped(files | {"b/3.png": b"\x89PNG"}))


@pytest.mark.parametrize("files", [class_folders(lambda n: "pets/"), SPLIT["folders"]])
def test_each_example_keeps_its_files_name(files, monkeypatch):
    whole = nn.read_data_set(zipped(files))
    monkeypatch.setattr(limits, "DATA_CELLS", limits.Limit(15 * 3072, "cells", "Use fewer."))
    sample = nn.read_data_set(zipped(files), sample=True)
    for examples in whole.training, whole.held_out, sample.training, whole.training.only(np.array([3, 1])):
        assert len(examples.names) == len(examples)
        for n, name in enumerate(examples.names):
            content = files.get(f"pets/{name}") or files[f"data/{name}"]
            assert np.array_equal(examples.tensor(n), read_bytes(content).values)
    assert nn.read_data_set(WHOLE["CIFAR-10"], sample=True).training.names == ()


def test_broken_pictures_are_all_named_and_can_be_left_out():
    files = class_folders(lambda n: "")
    broken = zipped(
        files | {"cat/!.png": b"\x89PNG", "dög/é.jpg": b""}
    )  # The first is looked at for its size.
    named = '"cat/!.png", "dög/é.jpg" cannot be used.'
    for options in {}, {"guess": True, "skip": False}:
        with pytest.raises(InputError, match=f"{named}.*skip=True") as refusal:
            nn.read_data_set(broken, **options)
        assert [each.argument for each in refusal.value.choices] == ["skip"]
    for options in {"skip": True}, {"guess": True}:
        data = nn.read_data_set(broken, **options)
        assert f"Left out 2 pictures: {named}" in data.summary
        assert data.held_out.names == nn.read_data_set(zipped(files)).held_out.names
    with pytest.raises(InputError, match='leaves the class "emu" with no picture') as refusal:
        nn.read_data_set(zipped(files | {"emu/1.png": b""}), skip=True)
    assert not refusal.value.choices
    with pytest.raises(InputError, match="cannot be used"):
        nn.read_data_set(zipped({"a/1.png": b"", "b/1.png": b""}), skip=True)


def test_transparent_and_turned_pictures_are_counted():
    files, tags = class_folders(lambda n: ""), Image.Exif()
    assert not {"white.", "upright,"} & set(nn.read_data_set(zipped(files)).summary.split())
    tags[274] = 6
    files["cat/turned.jpg"] = written(lambda file: Image.fromarray(PICTURES[0]).save(file, "JPEG", exif=tags))
    for opacity in 0, 100, 255:
        files[f"cat/a{opacity}.png"] = png(np.dstack([PICTURES[0], np.full((32, 32), opacity, np.uint8)]))
    summary = nn.read_data_set(zipped(files)).summary
    assert "transparent parts of 2 pictures on white" in summary and "Turned 1 picture upright" in summary


def test_svhn_labels_the_digit_0_as_10():
    file = mat(X=np.moveaxis(PICTURES, 0, -1), y=np.array([10, 1])[LABELS, None])
    data = nn.read_data_set(file)
    assert data.classes == ("0", "1") and numbers(data.held_out)
    assert nn.read_data_set(file, zero=False).classes == ("1", "10")


@pytest.mark.parametrize("form", ["zip", "CIFAR-10", "examples last"])
def test_past_the_limit_a_sample_is_offered(form, monkeypatch):
    monkeypatch.setattr(limits, "DATA_CELLS", limits.Limit(15 * 3072, "cells", "Use fewer."))
    with pytest.raises(InputError, match=r"limit is 46,080\. Pass sample=True"):
        nn.read_data_set(WHOLE[form])
    data = nn.read_data_set(WHOLE[form], guess=True)
    assert len(numbers(data.training) + numbers(data.held_out)) == 15 and "sample" in data.summary


def test_one_grey_channel_first_is_no_axis():
    data = nn.read_data_set(npz(x=PLANES[:, :1], y=LABELS))
    assert data.shape == (32, 32) and not data.is_colour
    assert nn.read_data_set(npz(x=PLANES, y=LABELS), channels="stored").shape == (3, 32, 32)


@pytest.mark.parametrize(
    "stray",
    ["Total,26,34", "Total,26,34\nMean,4.3,5.7", "tea Total,4,8\ntea,1,1\nGrand Total,5,9", "TOTAL,26"],
)
def test_totals_are_no_class(stray):
    data = nn.read_data_set(f"label,a,b\ntea,1,2\ntea,2,3\ncoffee,7,8\ncoffee,8,9\n{stray}".encode())
    assert data.classes == ("coffee", "tea") and "Skipped row 6" in data.summary


def test_a_total_beside_an_empty_label_is_skipped_but_a_class_called_average_stays():
    assert nn.read_data_set(b"a,b,class\n1,2,0\n2,3,0\n7,8,1\n8,9,1\nTotal,22,").classes == ("0", "1")
    assert nn.read_data_set(b"good,1,2\ngood,2,3\naverage,7,8\naverage,8,9").classes == ("average", "good")


@pytest.mark.parametrize("table", ["label,0,1\n0,5,6\n1,7,8\n0,5,7", "0,1,label\n5,6,0\n7,8,1\n5,7,0"])
def test_a_header_that_numbers_the_columns_is_no_class(table):
    assert nn.read_data_set(table.encode()).classes == ("0", "1")


def test_spellings_of_one_word_are_one_class():
    words = ["café", "café", unicodedata.normalize("NFD", "café"), "tea", "tea", "TEA"]
    table = "\n".join(f"{word},{n},1" for n, word in enumerate(words)).encode()
    data = nn.read_data_set(table)
    assert data.classes == ("café", "tea") and "tea/TEA" in data.summary
    assert len(nn.read_data_set(table, merge=False).classes) == 4


def test_a_lone_example_and_labels_in_the_middle_are_pointed_out():
    assert 'may be a slip: "taa"' in nn.read_data_set(b"tea,5,2\ntea,2,3\ntaa,7,8\nale,8,9\nale,8,7").summary
    with pytest.raises(InputError, match='"class" is in the middle'):
        nn.read_data_set(b"a,class,b\n0,5,0.5\n1,5,0.2\n0,6,0.1\n1,6,0.3")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("It was unpickled.",)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pickle.dumps(Trap(), 2), "a pickle.*numpy.savez"),
        (tarred({"cifar/data_batch_1": pickle.dumps(Trap(), 2)}), "data_batch_1.*a pickle.*numpy.savez"),
        (zipped({"archive/data.pkl": pickle.dumps(Trap(), 2)}), "torch.save.*torch.load"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5.*h5py"),
        (b"PAR1\x15\x04", "Parquet.*read_parquet"),
        (b"% Iris\n@RELATION iris\n@DATA\n1,2,a", "ARFF.*loadarff"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip.*Unpack"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_named_with_its_conversion(content, words):
    with pytest.raises(InputError, match=words):
        nn.read_data_set(content)
    if not content.startswith(b"\x1f"):
        with pytest.raises(InputError, match=words):
            read_bytes(content)


def uploads(**files):
    origins = {name: Origin(file=name, name=name, reader="bytes", options={}) for name in files}
    return tuple(Upload(np.frombuffer(data, np.uint8), origins[name]) for name, data in files.items())


def test_a_reading_keeps_the_names_and_one_that_has_none_makes_no_new_guess():
    rows = [f"{word},{n},1" for n, word in enumerate(["a1", "b1", "a1", "b1", "A1", "b1", "Total"])]
    files = uploads(X_TRAIN="\n".join(rows[:2]).encode(), X_TEST="\n".join(rows[2:]).encode())
    nameless = tuple(Upload(each.values) for each in files)  # As a lesson file gives them.
    reading = first_reading(files)
    data, earlier = data_set_of(nameless, reading), data_set_of(files, (("guess", True),))
    assert (len(data.training), len(data.held_out), len(data.classes)) == (2, 4, 2)
    assert (len(earlier.training), len(earlier.held_out), len(earlier.classes)) == (5, 2, 4)
    assert len(data_set_of(files, with_choice(reading, "test", 1)).held_out) == 2
    for form, shape in ("rows of planes", (3072,)), ("channels first", (3, 32, 32)):
        assert data_set_of(uploads(a=WHOLE[form]), (("guess", True),)).shape == shape
