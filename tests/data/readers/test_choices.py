import gzip
import subprocess
import sys

import numpy as np
import pytest
from openpyxl import Workbook
from scipy import sparse
from scipy.io import savemat

from lcnn_viz import InputError
from lcnn_viz.core import limits
from lcnn_viz.data.downloads import written
from lcnn_viz.data.readers import FileError, read_bytes, read_text

SOBEL = [[1, 0, -1], [2, 0, -2], [1, 0, -1]]


def workbook(**sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def mat(**variables):
    return written(lambda file: savemat(file, variables, do_compression=True))


@pytest.mark.parametrize(
    "text",
    [
        "Town,1999,2000,2005\nAsh,1,0,-1\nElm,2,0,-2\nOak,1,0,-1",
        "Town,a,b,c\nAsh,1,0,-1\nElm,2,0,-2\nOak,1,0,-1\n\nTotal,4,0,-4",
        ";a;b;c;Summe\nAsh;1;0;-1;0\nElm;2;0;-2;0\nOak;1;0;-1;0\nSumme;4;0;-4;0",
        "a\tb\tc\tTOTAL\n1\t0\t-1\t0\n2\t0\t-2\t0\n1\t0\t-1\t0",
        ",2021,2022,2023\n0,1,0,-1\n1,2,0,-2\n2,1,0,-1",
        ",10,20,30\nAsh,1,0,-1\nElm,2,0,-2\nOak,1,0,-1",
        "   x  y  z\n0  1  0 -1\n1  2  0 -2\n2  1  0 -1",
        "   0  1  2\n0  1  0 -1\n1  2  0 -2\n2  1  0 -1",
        '"V1" "V2" "V3"\n"1" 1 0 -1\n"2" 2 0 -2\n"3" 1 0 -1',
        "k = 1/2*[2 0 -2; 4 0 -4; 2 0 -2];  % edges [x]",
        "k = [2 0 -2; 4 0 -4; 2 0 -2] ./ 2",
        "k = (1/2) .* [2 0 -2; 4 0 -4; 2 0 -2]",
        "k = np.array([[2, 0, -2], [4, 0, -4], [2, 0, -2]]) / 2  # edges",
        "[0.5 0 -0.5; 1 0 -1; 0.5 0 -0.5]/(1/2)",
        "% Sobel\nk = [ % edges\n1 0 ...\n -1; ... % top\n 2 0 -2 % middle\n 1 0 -1];",
        "k = [ ...\n1 0 -1\n2 0 -2\n1 0 -1]",
        "A = 3×3\n10^2 ×\n 0.01 0 -0.01\n 0.02 0 -0.02\n 0.01 0 -0.01",
        "A = 3×3\n102 ×\n 0.01 0 -0.01\n 0.02 0 -0.02\n 0.01 0 -0.01",
        "A = 3×3\n10⁻¹ ×\n 10 0 -10\n 20 0 -20\n 10 0 -10",
    ],
)
def test_what_is_sure_needs_no_argument(text):
    assert read_text(text).values.tolist() == SOBEL


DOUBTS = [
    (b"0,1,2\n1,0,-1\n2,0,-2", "header", {False: [[0, 1, 2], *SOBEL[:2]], True: SOBEL[:2]}),
    (b"Rain\n2021;2022\n5;6", "header", {True: [5, 6], False: [[2021, 2022], [5, 6]]}),
    (b"x\n0 5\n1 7\n2 9", "names", {True: [5, 7, 9], False: [[0, 5], [1, 7], [2, 9]]}),
    (b"id,a\n1,5\n2,7\n3,9", "names", {True: [5, 7, 9], False: [[1, 5], [2, 7], [3, 9]]}),
    (b"1,5\n2,25\n3,5", "decimal", {",": [1.5, 2.25, 3.5], ".": [[1, 5], [2, 25], [3, 5]]}),
    (b"Kernel\n1,0\n2,1", "decimal", {".": [[1, 0], [2, 1]], ",": [1, 2.1]}),
    (b"min,1,2\nmax,3,6\nmean,2,4", "totals", {True: [[1, 2], [3, 6]], False: [[1, 2], [3, 6], [2, 4]]}),
    (b"1,200\t2\n3\t4", "decimal", {".": [[1200, 2], [3, 4]], ",": [[1.2, 2], [3, 4]]}),
    (b"1,200\t2,000", "decimal", {",": [1.2, 2], ".": [1200, 2000]}),
    (b"1,234;5", "decimal", {",": [1.234, 5], ".": [1234, 5]}),
    (written(lambda file: np.savez(file, a=[1], b=[2])), "variable", {"a": [1], "b": [2]}),
    (mat(a=SOBEL, note="text", b=[1, 2]), "variable", {"a": SOBEL, "b": [1, 2]}),
    (workbook(One=SOBEL, Two=[[1, 2]]), "sheet", {"One": SOBEL, "Two": [1, 2]}),
]


@pytest.mark.parametrize(("data", "argument", "readings"), DOUBTS, ids=range(len(DOUBTS)))
def test_a_doubt_names_its_argument_or_is_guessed_aloud(data, argument, readings):
    """The likeliest reading is listed first."""
    with pytest.raises(InputError, match=f"Pass {argument}="):
        read_bytes(data)
    guessed = read_bytes(data, guess=True)
    choice = next(choice for choice in guessed.choices if choice.argument == argument)
    assert choice.value == next(iter(readings)) and choice.options.keys() == readings.keys()
    assert guessed.values.tolist() == readings[choice.value] and "guess" in guessed.summary
    for value, expected in readings.items():
        reading = read_bytes(data, **{argument: value})
        assert reading.values.tolist() == expected and "guess" not in reading.summary


def test_the_preview_marks_what_was_skipped():
    assert read_text("Title\n   a  b\n0  5  6\n1  7  8").preview == (
        (("Title", True), ("", True), ("", True)),
        (("", True), ("a", True), ("b", True)),
        (("0", True), ("5", False), ("6", False)),
        (("1", True), ("7", False), ("8", False)),
    )


def test_totals_are_struck_out_and_can_be_kept():
    text = ",a,Total\nAsh,5,5\nTotal,5,5"
    assert [[skipped for _, skipped in row] for row in read_text(text).preview] == [
        [True, True, True],
        [True, False, True],
        [True, True, True],
    ]
    assert read_text(text, totals=False).values.tolist() == [[5, 5], [5, 5]]


def test_a_refusal_carries_the_switches_that_mend_it():
    text = "1,2,3x\n4,5,6\n7,8,9"
    with pytest.raises(FileError, match="row 1, column 3") as refusal:
        read_text(text, guess=True)
    assert {choice.argument: choice.value for choice in refusal.value.choices} == {
        "header": False,
        "names": False,
    }
    assert refusal.value.preview[0][2] == ("3x", False)
    assert read_text(text, header=True, names=True).values.tolist() == [[5, 6], [8, 9]]


def test_wrong_arguments():
    with pytest.raises(TypeError, match="heading"):
        read_text("1", heading=True)
    with pytest.raises(InputError, match="sheet='One' or sheet='Two'"):
        read_bytes(workbook(One=SOBEL, Two=SOBEL), sheet="Three")


def test_an_emptied_last_column_never_vanishes():
    with pytest.raises(InputError, match="row 2, column 3 is empty"):
        read_text("a,b,c\n1,2,\n4,5,")
    assert "Skipped column 3, which is empty" in read_text("1,2,\n4,5,").summary


def test_numpy_s_gap_is_not_matlab_s_continuation():
    with np.printoptions(precision=12):
        text = str(np.arange(2000) * np.pi * 1e5)
    assert "...\n" in text
    with pytest.raises(InputError, match="abbreviated"):
        read_text(text)


def test_workbooks_mat_files_and_gzip():
    deep = np.arange(24).reshape(2, 3, 4)
    titled = [["Sobel, by hand"], [], [None, "a", "b", "c"], *([None, *row] for row in SOBEL)]
    for data, expected in [
        (workbook(Notes=[["Read me"]], Filter=titled), SOBEL),
        (workbook(Signal=[["my signal"], [1.125], [1e-20]]), [1.125, 1e-20]),
        (mat(deep=deep.astype(np.int8)), deep),
        (mat(k=sparse.csc_array(np.array(SOBEL, float))), SOBEL),
        (b"1,0,-1\n2,0,-2\n1,0,-1", SOBEL),
    ]:
        assert np.array_equal(read_bytes(data).values, expected)
        assert np.array_equal(read_bytes(gzip.compress(data)).values, expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workbook(A=[[1, 2], [3, "=A1"]]), "cell B2 has no saved value"),
        (lambda: workbook(A=[[1, 2], [3, "#DIV/0!"]]), "row 2, column 2.*finite"),
        (lambda: workbook(A=[{"XFD": 1}] * 400), "cells, but the limit"),
        (lambda: b"MATLAB 7.3 MAT-file", "'-v7'"),
        (lambda: mat(s={"a": 1}), "no array of numbers"),
        (lambda: mat(a=np.arange(99))[:-30], "cut short"),
        (lambda: mat(a=sparse.csc_array((10**5, 10**5))), "cells, but the limit"),
        (lambda: gzip.compress(b"1,2")[:-5], "cut short"),
        (lambda: gzip.compress(bytes(limits.UPLOAD_BYTES.most + 1), 1), "bytes, but the limit"),
        (lambda: b"axis 1,axis 2,value\n1,1,5\n2,2,6", "not each exactly once"),
        (lambda: b"[1 2]/0", "finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        read_bytes(make())


def test_decoders_are_loaded_only_for_their_files():
    script = """
import importlib.util, sys
spec = importlib.util.find_spec("lcnn_viz")
sys.modules["lcnn_viz"] = importlib.util.module_from_spec(spec)  # Without running its __init__.
from lcnn_viz.data import datasets_file, photos, readers
readers.read_bytes(b"1,2")
print({"PIL", "pillow_heif", "tifffile", "imagecodecs", "openpyxl", "scipy.io"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
