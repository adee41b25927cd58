"""A folder of files, on a disk or in a .zip or .tar archive. Nothing is ever unpacked to the disk."""

import re
import tarfile
from collections.abc import Callable, Iterable
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import IO, Literal, NamedTuple, cast
from zipfile import ZipFile

from lcnn_viz.core import limits
from lcnn_viz.data.readers.archives import ZIP
from lcnn_viz.data.readers.reading import decoding

Role = Literal["training", "test", "validation"] | None
ROLES: dict[Role, str] = {
    "test": r"test(ing|set)?|t10k",
    "validation": r"val(id(ation)?)?",
    "training": r"train(ing|set)?|batch",
}
HIDDEN = re.compile(r"\.[^.]|__MACOSX$|Thumbs\.db$|desktop\.ini$")
DAMAGED = "The file is not a whole .npz, .zip or .tar archive, or it has a password. Pack it again."


class FolderFile(NamedTuple):
    path: tuple[str, ...]
    size: int
    unpack: Callable[[], bytes]

    @property
    def name(self) -> str:
        return "/".join(self.path)

    def read(self) -> bytes:
        limits.DATA_BYTES.check(self.size, "A file in the folder")
        with decoding(DAMAGED):
            return self.unpack()


def role_of(name: str) -> Role:
    """What a file or a folder is for, if its name says. The last part of a path that does counts.

    >>> role_of("Pulse_TEST.tsv"), role_of("train/xTest.npy"), role_of("contest.csv")
    ('test', 'test', None)
    """
    for part in reversed(name.split("/")):
        words = [word.lower() for word in re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", part)]
        for role, pattern in ROLES.items():
            if any(re.fullmatch(pattern, word) for word in words):
                return role
    return None


def folder_members(folder: Path) -> list[FolderFile]:
    files = islice(filter(Path.is_file, folder.rglob("*")), limits.FOLDER_FILES.most + 1)
    return _listed(
        FolderFile(each.relative_to(folder).parts, each.stat().st_size, each.read_bytes) for each in files
    )


def archive_members(data: bytes) -> list[FolderFile] | None:
    """None unless it is a folder in an archive. An .npz file and a workbook are ZIP archives too."""
    with decoding(DAMAGED):
        if data[257:262] == b"ustar":
            return _listed(_tar_members(tarfile.TarFile(fileobj=BytesIO(data))))
        if not data.startswith(ZIP):
            return None
        archive = ZipFile(BytesIO(data))
    names = archive.namelist()
    if "[Content_Types].xml" in names or all(re.fullmatch(r"[^/]*\.npy", name) for name in names):
        return None
    files = (each for each in archive.infolist() if not each.filename.endswith("/"))
    return _listed(
        FolderFile(_parts(each.filename), each.file_size, partial(archive.read, each)) for each in files
    )


def _tar_members(archive: tarfile.TarFile) -> Iterable[FolderFile]:
    def read(member: tarfile.TarInfo) -> bytes:
        return cast(IO[bytes], archive.extractfile(member)).read()

    files = islice((each for each in archive if each.isfile()), limits.FOLDER_FILES.most + 1)
    return (FolderFile(_parts(each.name), each.size, partial(read, each)) for each in files)


def _parts(name: str) -> tuple[str, ...]:
    """Bytes that are no UTF-8 become question marks."""
    return tuple(
        part for part in re.split(r"[/\\]", name.encode(errors="replace").decode()) if part.strip(".")
    )


def _listed(members: Iterable[FolderFile]) -> list[FolderFile]:
    """By name, without what an operating system hides."""
    limits.FOLDER_FILES.check(len(found := list(members)), "The folder")
    shown = (each for each in found if each.path and not any(map(HIDDEN.match, each.path)))
    return sorted(shown, key=lambda each: each.path)
