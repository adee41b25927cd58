"""Opening an .onnx file, from a path or from uploaded bytes. Nothing in a file is ever run."""

from collections.abc import Callable
from functools import lru_cache
from os import PathLike
from pathlib import Path

from lcnn_viz.core import limits
from lcnn_viz.core.arrays import Shape
from lcnn_viz.core.errors import InputError
from lcnn_viz.nn.importing.refusals import MissingWeights, pickle_refusal
from lcnn_viz.nn.model import Model
from lcnn_viz.work.jobs import Work, finish

__all__ = ["MissingWeights", "load_model", "load_model_in_slices"]

PICKLES = (b"PK\x03\x04", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")  # How torch.save's files start.
Stamp = tuple[Path, int, int]


def load_model(
    source: str | PathLike[str] | bytes,
    shape: Shape | None = None,
    *,
    weights: bytes | None = None,
    name: str = "the model",
) -> Model:
    """`shape` is one example's, in the file's own layout. It is needed only if the file leaves it open.

    Where the weights are in a second file, a path finds that file in its folder. Bytes need it as `weights`.
    """
    shape = None if shape is None else tuple(shape)
    if isinstance(source, bytes):
        return finish(load_model_in_slices(source, shape, weights=weights, name=name))
    stamp = _stamp(Path(source).expanduser().absolute())
    model, others = _from_disk(stamp, shape)
    if any(_stamp(other[0]) != other for other in others):
        _from_disk.cache_clear()
        model, _ = _from_disk(stamp, shape)
    return model


def load_model_in_slices(
    data: bytes, shape: Shape | None = None, *, weights: bytes | None = None, name: str = "the model"
) -> Work[Model]:
    """The same of a file's bytes, node by node."""

    def second_file(location: str) -> bytes:
        if not weights:
            raise MissingWeights(location)
        return weights

    limits.MODEL_BYTES.check(len(data) + len(weights or b""), "The model")
    return _parsed(data, shape, name, second_file)


@lru_cache(maxsize=2)
def _from_disk(stamp: Stamp, shape: Shape | None) -> tuple[Model, list[Stamp]]:
    """The model, and the other files that it was read from."""
    path, others = stamp[0], []

    @lru_cache
    def beside(location: str) -> bytes:
        other = (path.parent / location).resolve()
        if not other.is_relative_to(path.parent.resolve()):
            raise InputError(
                f"Its weights are said to be in {location!r:.80}, outside its folder. Export it again."
            )
        others.append(_stamp(other))
        limits.MODEL_BYTES.check(sum(size for *_, size in (stamp, *others)), "The model")
        return _read(other)

    if path.suffix.lower() in (".pt", ".pth", ".ckpt", ".pkl"):
        raise pickle_refusal()
    limits.MODEL_BYTES.check(stamp[2], "The model")
    return finish(_parsed(_read(path), shape, path.stem, beside)).frozen(), others


def _parsed(data: bytes, shape: Shape | None, name: str, second_file: Callable[[str], bytes]) -> Work[Model]:
    if data.startswith(PICKLES):
        raise pickle_refusal()
    from lcnn_viz.nn.importing.onnx_graph import read_onnx

    return read_onnx(data, shape, name, second_file)


def _stamp(path: Path) -> Stamp:
    if not path.is_file():
        raise InputError(f'There is no file "{path.name}" in {path.parent}. Check its name and folder.')
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f'"{path.name}" cannot be read: {error.strerror}.') from None
