"""Text and workbooks that look like other numbers than they hold."""

import pytest
from openpyxl import Workbook

from lcnn_viz import InputError
from lcnn_viz.data.downloads import written
from lcnn_viz.data.readers import read_bytes, read_text
from lcnn_viz.settings.files import hold, read_again
from lcnn_viz.settings.uploads import Origin, Upload


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("K = rot90([1 2; 3 4]);", "rot90"),
        ("h = ones([3 3])/9", "ones"),
        ("np.flip([[1, 2]], 1)", "np.flip"),
        ("np.rot90(\n  np.array([[1, 2]])\n)", "np.rot90"),
        ("uint8([1.5 300])", "uint8"),
    ],
)
def test_a_function_around_brackets_is_named(text, function):
    with pytest.raises(InputError, match=f'inside "{function}"'):
        read_text(text)


@pytest.mark.parametrize(
    "text",
    [
        "torch.FloatTensor([[1, 2], [3, 4]])",
        "np.float32([[1, 2], [3, 4]])",
        "uint8([1 2; 3 4])",
        ">> A\n\nA =\n\n  1  2\n  3  4\n\n>> ",
        ">> A = [1 2; 3 4]\nK>>",
        ">>> a\narray([[1, 2],\n       [3, 4]])\n>>> ",
        "Sample,1,2\nleft,1,2\nright,3,4",
    ],
)
def test_what_stands_around_the_numbers_is_passed_over(text):
    assert read_text(text).values.tolist() == [[1, 2], [3, 4]]


def test_the_live_editors_line_of_sizes_is_no_header():
    assert read_text("A = 3×3\n 1 4 7\n 2 5 8\n 3 6 9").values.tolist() == [[1, 4, 7], [2, 5, 8], [3, 6, 9]]


def test_a_first_row_that_counts_is_asked_about_unless_the_next_counts_on():
    with pytest.raises(InputError, match="header or data"):
        read_text("a,1,2,3\nb,5,0,2\nc,7,1,4")
    assert read_text("a,1,2,3\nb,4,5,6\nc,7,8,9").values.shape == (3, 3)


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("0\t1\t2\n-1\t0\t1\n-2\t-1\t0", (3, 3)),
        ("0,1,2\n2,1,0", (2, 3)),
        ("0,1,2\n1,0,-1\n2,0,-2\n1,0,-1", (3, 3)),
        ("a,b,c\n1,0,-1\n2,0,-2\n3,0,-3", (3, 3)),
        ("id,b,c\n1,0,-1\n2,0,-2\n3,0,-3", (3, 2)),
    ],
)
def test_the_guess_leaves_a_small_kernel_whole(text, shape):
    reading = read_text(text, guess=True)
    assert reading.values.shape == shape and "The guess is" in reading.summary


def workbook(*sheets, hidden=()):
    book = Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
    return written(book.save)


def test_a_hidden_sheet_is_only_on_offer_and_an_upload_that_used_it_keeps_it():
    file = workbook([[9, 9], [9, 9]], [[1, 2], [3, 4]], hidden=[0])
    assert read_bytes(file).values.tolist() == [[1, 2], [3, 4]]
    earlier = Upload(read_bytes(file, sheet="S0").values)
    hold("a workbook", file)
    origin = Origin(file="a workbook", name="a.xlsx", reader="tensor", options={"longest_side": 9})
    assert read_again(origin, earlier.digest).values.tolist() == [[9, 9], [9, 9]]


@pytest.mark.parametrize(
    ("rows", "cell"),
    [([[1, 2], [3, 4], ["=A1+A2", "=B1+B2"]], "A3"), ([[1, 2, "=A1+B1"], [3, 4, "=A2+B2"]], "C1")],
)
def test_formulas_with_no_saved_values_are_named(rows, cell):
    with pytest.raises(InputError, match=f"cell {cell} has no saved value"):
        read_bytes(workbook(rows))
    reading = read_bytes(workbook(rows), guess=True)
    assert reading.values.tolist() == [[1, 2], [3, 4]] and f"cell {cell} has no" in reading.summary
    with pytest.raises(InputError, match="cell B1 has no saved value"):
        read_bytes(workbook([[1, "=A1"], [3, 4]]), guess=True)
