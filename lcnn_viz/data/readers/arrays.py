"""NumPy's, MATLAB's and MNIST's array files. Sizes are checked first, and nothing is unpickled."""

import re
from collections.abc import Callable
from functools import partial
from io import BytesIO
from math import prod
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape, as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.archives import ZIP, open_archive
from lcnn_viz.data.readers.reading import Account, Reading, decoding, quoted

Arrays = dict[str, Callable[[], NDArray[Any]]]  # By name. An array is unpacked only when it is called for.

IDX = re.compile(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x20]")
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
MAT_NUMBERS = re.compile(r"double|single|logical|sparse|u?int\d+")
DAMAGED_ZIP = "The file is not a whole .npz archive or .xlsx workbook. Save it again."
DAMAGED_MAT = "The .mat file is damaged or cut short. Save it again."


def arrays_in(data: bytes, cells: limits.Limit, mat_bytes: limits.Limit | None = None) -> Arrays:
    """The arrays of a .npy, .npz, .mat or IDX file. Other files have none.

    `mat_bytes` is a wider limit for a .mat file's arrays of bytes, such as SVHN's.
    """
    if data.startswith(npy_format.MAGIC_PREFIX):
        return {"": partial(_npy, BytesIO(data), cells)}
    if IDX.match(data):
        return {"": partial(_idx, BytesIO(data), cells)}
    if data.startswith(ZIP):
        with open_archive(data, DAMAGED_ZIP) as archive:
            members = [member for member in archive.namelist() if member.endswith(".npy")]
        return {member.removesuffix(".npy"): partial(_npz, data, member, cells) for member in members}
    return _mat_variables(data, cells, mat_bytes or cells) if data.startswith(b"MATLAB 5.0 MAT") else {}


def is_whole_idx(data: bytes) -> bool:
    if not IDX.match(data):
        return False
    shape = [int.from_bytes(data[4 * n : 4 * n + 4]) for n in range(1, data[3] + 1)]
    return len(data) == 4 * (len(shape) + 1) + prod(shape) * np.dtype(IDX_TYPES[data[2]]).itemsize


def read_array(arrays: Arrays, account: Account) -> Reading:
    name, *others = arrays
    if others:
        doubt = f"The file holds {len(arrays)} arrays, {quoted(', '.join(arrays))}."
        name = account.choose("variable", "Array", {each: each for each in arrays}, name, doubt)
    stored = arrays[name]()
    if stored.dtype.kind not in "biufc":
        raise InputError("The array holds text, dates or records. Save plain numbers instead.")
    values = np.array(as_tensor(stored, "The array"), order="C")
    if stored.dtype.kind in "iu" and np.abs(values).max() >= 2**53:
        account.notes.append("Whole numbers past 2⁵³ were rounded.")
    return Reading(values, "array", *account.closed())


def _npz(data: bytes, member: str, cells: limits.Limit) -> NDArray[Any]:
    with open_archive(data, DAMAGED_ZIP) as archive, archive.open(member) as stream:
        return _npy(stream, cells, f"The array {quoted(member.removesuffix('.npy'))}")


def _npy(stream: IO[bytes], cells: limits.Limit, name: str = "The array") -> NDArray[Any]:
    with decoding(f"{name} has a damaged header. Save it again with numpy.save."):
        old = npy_format.read_magic(stream) == (1, 0)
        read = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        shape, first_axis_fastest, dtype = read(stream)
    if dtype.hasobject:
        raise InputError(f"{name} holds pickled objects, which could run code. Save it with a plain type.")
    return _values(stream, shape, dtype, cells, name).reshape(shape, order="F" if first_axis_fastest else "C")


def _idx(stream: IO[bytes], cells: limits.Limit) -> NDArray[Any]:
    """Two zeros, the number type, the rank, the length of each axis, and the values."""
    _, _, kind, rank = stream.read(4)
    shape = tuple(int.from_bytes(stream.read(4)) for _ in range(rank))
    return _values(stream, shape, np.dtype(IDX_TYPES[kind]), cells, "The IDX file").reshape(shape)


def _values(
    stream: IO[bytes], shape: Shape, dtype: np.dtype[Any], cells: limits.Limit, name: str
) -> NDArray[Any]:
    size = prod(shape) * dtype.itemsize
    if min(shape, default=0) < 1 or not size or dtype.shape:
        raise InputError(f"{name} is empty. It needs at least one axis and one cell.")
    limits.ARRAY_RANK.check(len(shape), name)
    cells.check(prod(shape), name)
    limits.DATA_BYTES.check(size, name)
    if len(data := stream.read(size)) < size:
        raise InputError(f"{name} is cut short: it has {len(data):,} of its {size:,} bytes. Save it again.")
    return np.frombuffer(data, dtype)


def _mat_variables(data: bytes, cells: limits.Limit, byte_cells: limits.Limit) -> Arrays:
    from scipy import io, sparse

    def load(name: str, shape: Shape, kind: str) -> NDArray[Any]:
        (byte_cells if kind == "uint8" else cells).check(prod(shape), f"The variable {quoted(name)}")
        with decoding(DAMAGED_MAT):
            stored = io.loadmat(BytesIO(data), variable_names=[name])[name]
            values = np.asarray(stored.toarray() if sparse.issparse(stored) else stored)
        return values.ravel() if len(shape) == 2 and 1 in shape else values  # MATLAB has no rank 1.

    with decoding(DAMAGED_MAT):
        found = [each for each in io.whosmat(BytesIO(data)) if MAT_NUMBERS.match(each[2])]
    if not found:
        raise InputError("The .mat file has no array of numbers. Save one that is not in a struct or a cell.")
    return {name: partial(load, name, shape, kind) for name, shape, kind in found}
