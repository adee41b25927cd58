import io
import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from lcnn_viz import InputError
from lcnn_viz.core import limits
from lcnn_viz.data.readers import read_bytes, read_text

TABLE = [[1, 2.5, -3], [4, 0, 6]]


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5,-3\r4,0,6",
        "1, 2.5, -3,\n4, 0, 6,\n",
        "1\t2.5\t-3\r\n4\t0\t6\r\n",
        "\t1\t2,5\t-3\n\t4\t0\t6",
        "1;2,5;-3;\n4;0;6;",
        "1 2,5 -3\n4 0 6",
        '"1","2,5","-3"\n"4","0","6"',
        "  1   2.5  –3\n  4   0    +6",
        "１，２．５，－３\n４，０，６",
        "1 5/2 -3e0\n4 .0 6.",
        "sep=;\n1;2.5;-3\n4;0;6",
        "A title; with, marks\n\nx,y,z\n-,mm,kg\n1,2.5,-3\n,,\n4,0,6\n,,",
        "Filter 1\n1 2.5 -3\n4 0 6",
        "Sobel filter 1\n1 2.5 -3\n4 0 6",
        "3x3 filter,,\n1,2.5,-3\n4,0,6",
        "Rows,2\n1,2.5,-3\n4,0,6",
        "# 2 3\n1 2.5 -3\n4 0 6",
        "[mm],[mm],[s]\n1,2.5,-3\n4,0,6",
        "BMI,age,x\n1,2.5,-3\n4,0,6",
        ",a,b,c\n0,1,2.5,-3\n1,4,0,6",
        ",0,1,2\n0,1,2.5,-3\n1,4,0,6",
        '"","V1","V2","V3"\n"1",1,2.5,-3\n"2",4,0,6',
        "name,a,b,c\ntop,1,2.5,-3\nlow,4,0,6",
        "| a | b | c |\n|---|:-:|---|\n| 1 | 2.5 | -3 |\n| 4 | 0 | 6 |",
        "```python\n[[1, 2.5, -3], [4, 0, 6]]\n```",
        "F = np.array([[1, 2.5, -3],\n [4, 0, 6],\n], dtype=np.float32)",
        "tensor([[ 1.0000,  2.5000, -3.0000],\n [ 4.0000,  0.0000,  6.0000]], grad_fn=<AddBackward0>)",
        "[[np.float64(1.0), np.float64(2.5), np.int64(-3)], [4, 0, 6]]",
        "My filter:\n[1 2.5 -3]\n[4 0 6]",
        "{{1, 2.5, -3}, {4, 0, 6}}",
        "A = [1, 2.5, -3; 4, 0, 6];",
        "[1 2.5 -3\n 4 0 6]",
        "1 2.5 -3; 4 0 6",
        "1,2.5,-3;\n4,0,6;",
        "A =\n\n    1.0000    2.5000   -3.0000\n    4.0000         0    6.0000\n",
        "A =\n 1.0e+01 *\n Columns 1 through 2\n 0.1 0.25\n 0.4 0\n Column 3\n -0.3\n 0.6",
    ],
)
def test_every_way_to_write_one_table(text):
    assert read_bytes(text.encode()).values.tolist() == TABLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2,3", [1, 2, 3]),
        ("1;2;3", [1, 2, 3]),
        ("signal\n1\n2\n3", [1, 2, 3]),
        ("7", [7]),
        ("[[1, 2]]", [[1, 2]]),
        ("[1; 2]", [[1], [2]]),
        ("[ True False]", [1, 0]),
        ("1.234\t2", [1.234, 2]),
        ("1.234;2,5", [1234, 2.5]),
        ("1\u00a0234,5;2", [1234.5, 2]),
        ('"1,234.5",2', [1234.5, 2]),
        ("0,125;2", [0.125, 2]),
        ("01,02\n03,04", [[1, 2], [3, 4]]),
        ("A(:,:,1) =\n1 2\n3 4\nA(:,:,2) =\n5 6\n7 8", [[[1, 5], [2, 6]], [[3, 7], [4, 8]]]),
        ("A(:,:,1,1) =\n1\nA(:,:,2,1) =\n2\nA(:,:,1,2) =\n3\nA(:,:,2,2) =\n4", [[[[1, 3], [2, 4]]]]),
    ],
)
def test_shapes_and_number_styles(text, expected):
    assert read_text(text).values.tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5", "row 2 has 2 cells, but row 1 has 3"),
        ("1,,3\n4,5,6", "row 1, column 2 is empty"),
        ("1,2,\n4,5,6", "row 1, column 3 is empty"),
        (",2,3\n4,5,6", "row 1, column 1 is empty"),
        ("1,2,3x\n4,5,6", 'row 1, column 3 is "3x"'),
        ("l,2,3\n4,5,6", 'row 1, column 1 is "l"'),
        ("O 2 3\n4 5 6", 'row 1, column 1 is "O"'),
        ("1x\n2\n3", 'row 1, column 1 is "1x"'),
        ("nan,nan\n1,2", "row 1, column 1.*finite"),
        ("title\n\n1,2\n3,#DIV/0!", "row 4, column 2"),
        ("1,2\n3,4\nTotal,10", "row 3, column 1"),
        ("1 10²", "not a number"),
        ("1 1_0", "not a number"),
        ("1 1/0", "not a number"),
        ("1 1e999", "finite"),
        ("[1.+2.j 3.+0.j]", "complex"),
        ("1,234;2\n3;4", "row 1, column 1 is ambiguous"),
        ("1.234;2\n3;4", "ambiguous"),
        ("1,5;2.5\n1;2", "decimal comma.*decimal point"),
        ("1,2;3,4", "ambiguous"),
        ("1,000\n2,500", "row 1 is ambiguous"),
        ("[1,5 2,5]", "commas and spaces"),
        ("[[1, 2], [3]]", "row 2 has 1 cell"),
        ("[[1, 2], 3]", "between"),
        ("[[1, 2], [3, x]]", "row 2, column 2"),
        ("[[1, 2], [3, 4]", "closing bracket"),
        ("[1 2; 3 4]'", "follows the last bracket"),
        ("[1 1 1]+3", "follows the last bracket"),
        ("1 2\n[3 4]", "before the array"),
        ("[]", "at least one"),
        (str(np.arange(2000)), "abbreviated"),
        ("A(:,:,2) =\n1 2", "missing"),
        ('{"a": [1]}', "JSON object"),
        ("a,b", "No rows of numbers"),
        (" \n", "nothing to read"),
    ],
)
def test_faults_are_named_with_their_place(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(encoding):
    reading = read_bytes("Größe;Höhe;°C \n1;2,5;–3\n4;0;6".encode(encoding))
    assert reading.values.tolist() == TABLE
    assert reading.summary == (
        'Read a 2×3 table, with values from −3 to 6. Skipped "Größe Höhe °C" above the numbers. '
        "Commas are decimal marks."
    )


def test_too_many_cells_are_refused():
    with pytest.raises(InputError, match="6,000,001 cells"):
        read_text("1," * limits.CELLS.most + "x")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(arrays(float, array_shapes(max_dims=4, max_side=4), elements=st.floats(-1e9, 1e9)))
def test_printed_arrays_read_back_exactly(values):
    with np.printoptions(floatmode="unique", threshold=sys.maxsize):
        texts = [repr(values), json.dumps(values.tolist(), indent=1), str(values.tolist())]
        texts += [str(values)] * (values.ndim > 1)
    if values.ndim == 2 and min(values.shape) > 1:
        np.savetxt(saved := io.StringIO(), values, header="x y")
        texts.append(saved.getvalue())
    for text in texts:
        assert read_text(text).values.tolist() == values.tolist()


def test_a_wrapped_vector_is_not_taken_for_rows():
    assert read_text(str(np.arange(100))).values.tolist() == list(range(100))
    with pytest.raises(InputError, match="ambiguous"):
        read_text(str(np.arange(48)))


PIECES = [*"0123456789.,;-e \t\n[]{}()|\"'/x#=*\0", "nan", "A(:,:,1) =\n", "Column 1\n", "1.0e+03 *\n", "[1"]


@settings(derandomize=True, deadline=None, max_examples=1500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_string_gives_a_tensor_or_an_input_error(text):
    try:
        reading = read_text(text)
    except InputError:
        return
    assert reading.values.dtype == np.float64
    assert np.isfinite(reading.values).all()
    assert reading.summary.startswith("Read ")
