"""Arrays in brackets, of any rank, as NumPy, PyTorch, Python, JSON and MATLAB write them."""

import re
from dataclasses import dataclass, field

import numpy as np

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Floats, Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.core.words import cell_text, counted, shape_text
from lcnn_viz.data.readers.numbers import check_commas, read_numbers
from lcnn_viz.data.readers.reading import Account, Reading, quoted

NUMBER = r"-?(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?"
FACTOR = rf"(?:{NUMBER}(?: *+/ *+{NUMBER})?|\({NUMBER}(?: *+/ *+{NUMBER})?\))"  # As in 0.5, 1/9 or (1/9).
# A line such as `x = np.array([[1` or `h = 1/16*[1`, up to its first bracket.
OPENING = re.compile(
    rf"^[ \t]*+(?:(?:>>>?|Out\[\d+\]:) *+)?(?:\w++ *+= *+)?(?:({FACTOR}) *+\.?\* *+)?(?:([\w.]++)\(\s*+)?"
    r"(?=[\[{](?:[\[{\s]|[%#].*+\n){0,500}+(?:[-+.\d\]]|\"[-\d]|np\.|true|false|nan|inf|null))",
    re.MULTILINE | re.IGNORECASE,
)
# Functions that only make an array of their argument. A cast to whole numbers must change none.
CONSTRUCTOR = re.compile(
    r"(as_?)?(array|matrix|tensor)|(float|double)tensor|mat|constant|variable|list|series|dataframe"
    r"|double|single|float(32|64)?|(?P<cast>u?int(8|16|32|64))",
    re.IGNORECASE,
)
# What may follow the last bracket, as in `, dtype=float32) / 9;`.
CLOSING = re.compile(rf"(?:,\s*+\w++=(?:\([^()]*+\)|[^,()]++))*+[\s,)]*+(?:\.?([*/]) *+({FACTOR}))?[\s,);]*+")
COMMENT = re.compile(r"(?<![\d.])[%#].*")
# MATLAB's "..." ends a line. NumPy's, for values left out, stands alone or after three long numbers.
CONTINUED = re.compile(r"^(?!(?=.{55}) *+\[++(?: *+[^\s,;]++){3} \.{3}$)( *+\S.*?)\.{3} *+\n", re.MULTILINE)
SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
BRACKET = re.compile(r"([\[\]{}])")
WRAPPED = 55  # NumPy breaks a long vector's lines only past this many characters.


@dataclass
class Bracket:
    """An open bracket: the shapes of the brackets closed inside it, and its own text."""

    shapes: list[Shape] = field(default_factory=list)
    text: str = ""


def read_brackets(text: str, opening: re.Match[str], account: Account) -> Reading:
    """
    >>> text = "array([[[1, 2]], [[3, 4]]], dtype=uint8)"
    >>> read_brackets(text, OPENING.search(text), Account()).values.shape
    (2, 1, 2)
    """
    title = text[: opening.start()].strip()
    if re.search(r"^[^\w\n]*+\d[\d\W]*?$|[\[\]]", title[-500:], re.MULTILINE):
        raise InputError(f"{quoted(title)} stands before the array in brackets. Give only one of the two.")
    for function in *re.findall(r"([\w.]+)\(\s*$", title[-500:], re.MULTILINE), opening[2] or "array":
        if not (constructor := CONSTRUCTOR.fullmatch(function.rpartition(".")[2])):
            raise InputError(_not_run(function))
    text = CONTINUED.sub(r"\1 ", COMMENT.sub("", text[opening.end() :]))
    end = max(text.rfind("]"), text.rfind("}"), 0) + 1
    cells, shape = _parse(SCALAR.sub(r"\1", text[:end]))
    if not (closing := CLOSING.fullmatch(text[end:])):
        raise InputError(f"{quoted(text[end:])} follows the last bracket. Give the numbers alone.")

    def place(index: int) -> str:
        cell = [int(i) + 1 for i in np.unravel_index(index, shape)]
        return f"row {cell[0]}, column {cell[1]}" if len(cell) == 2 else f"position {cell_text(cell)}"

    values = read_numbers(cells, place, account).reshape(shape)
    if constructor and (cast := constructor["cast"]):
        with np.errstate(all="ignore"):
            if (values.astype(cast.lower()) != values).any():
                raise InputError(_not_run(cast))
    if title:
        account.notes.append(f"Skipped {quoted(title)} above the numbers.")
    for sign, factor in (("*", opening[1]), closing.groups()):
        if factor:
            values = _scaled(values, sign, factor)
            account.notes.append(f"{'Multiplied' if sign == '*' else 'Divided'} by {factor}.")
    return Reading(as_tensor(values, "The array"), "array", *account.closed())


def _not_run(function: str) -> str:
    return f"The brackets stand inside {quoted(function)}, and no code is run. Give the numbers it makes."


def _scaled(values: Floats, sign: str, factor: str) -> Floats:
    """From left to right, as the language would: `/1/9` divides twice, and `/(1/9)` once."""
    top, bottom, *_ = np.array([*factor.strip("()").split("/"), "1"], np.float64)
    with np.errstate(all="ignore"):  # What is not finite is refused afterwards.
        if sign == "*":
            return np.asarray(values * top / bottom)
        return np.asarray(values / (top / bottom) if "(" in factor else values / top / bottom)


def _parse(text: str) -> tuple[list[str], Shape]:
    """The cells in reading order, and their shape. Several arrays in a row are the rows of one."""
    if "..." in text or "…" in text:
        raise InputError(
            'The array is abbreviated with "...", so some of its values are missing. '
            "Print array.tolist(), or save it with numpy.save."
        )
    cells: list[str] = []
    levels = [Bracket()]
    for piece in BRACKET.split(text):
        if piece in ("[", "{"):
            limits.ARRAY_RANK.check(len(levels), "The array")
            levels.append(Bracket())
        elif piece not in ("]", "}"):
            levels[-1].text += piece if piece.strip(", \t\n;") else ""
        elif len(levels) == 1:
            raise InputError("The array has a closing bracket too many. Remove it.")
        else:
            level = levels.pop()
            row = len(levels[-1].shapes) + 1
            shape = _stacked(level) if level.shapes else _innermost(level.text, cells, len(levels) == 1, row)
            levels[-1].shapes.append(shape)
    if len(levels) > 1:
        raise InputError(f"The array lacks {counted(len(levels) - 1, 'closing bracket')}. Copy all of it.")
    shape = _stacked(levels[0])
    return cells, shape[1:] if shape[0] == 1 else shape


def _stacked(level: Bracket) -> Shape:
    if level.text:
        raise InputError(
            f"{quoted(level.text.strip(', '))} stands between the rows. Put it in a row, or remove it."
        )
    first = level.shapes[0]
    for number, shape in enumerate(level.shapes, 1):
        if shape != first:
            part = "row" if len(first) == 1 else "block"
            raise InputError(
                f"The {part}s differ in size: {part} {number} has {_size(shape)}, "
                f"but {part} 1 has {_size(first)}. Make them equal."
            )
    return len(level.shapes), *first


def _size(shape: Shape) -> str:
    return counted(shape[0], "cell") if len(shape) == 1 else f"{shape_text(shape)} cells"


def _innermost(text: str, cells: list[str], outermost: bool, row: int) -> Shape:
    """Add the cells of one pair of brackets. MATLAB ends a row with a semicolon or a new line."""
    lines = [line for line in re.split("[;\n]", text) if line.strip()]
    if ";" not in text and not (outermost and _lines_are_rows(lines)):
        cells += (found := _split(text, row))
        return (len(found),)
    rows = [_split(line, number) for number, line in enumerate(lines, 1)]
    cells += [cell for found in rows for cell in found]
    return _stacked(Bracket([(len(found),) for found in rows]))


def _lines_are_rows(lines: list[str]) -> bool:
    if len(lines) < 2 or lines[0].rstrip().endswith(","):
        return False
    if len(lines[0]) < WRAPPED or "," in lines[0]:
        return True
    if len({len(line.split()) for line in lines}) == 1:
        raise InputError(
            f"These {len(lines)} lines are ambiguous: they may be MATLAB's rows or one long NumPy vector. "
            "End each row with a semicolon, or put a vector on one line."
        )
    return False


def _split(text: str, row: int) -> list[str]:
    text = text.replace('"', "").strip().removesuffix(",")
    if "," not in text:
        return text.split()
    check_commas(text, f"row {row}")
    cells = [cell.strip() for cell in text.split(",")]
    if spaced := next((cell for cell in cells if " " in cell and not cell.endswith("j")), None):
        raise InputError(
            f"Both commas and spaces separate the cells of row {row}, at {quoted(spaced)}. "
            "Use one of the two, and write decimals with a point."
        )
    return cells
