"""Writing into a folder that may hold other people's files. Only what an earlier export wrote is replaced."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from lcnn_viz.core.errors import InputError

SUPPORT = "course-files"  # The folder for everything but the pages.
MANIFEST = f"{SUPPORT}/manifest.json"
FORMAT = 1
WEB = Path(__file__).with_name("web")


def check_folder(folder: Path) -> None:
    for each in (folder, folder / SUPPORT):
        if each.exists() and not each.is_dir():
            raise InputError(
                f"{each} is a file. Name a folder, new or old, that has no such file in the way."
            )


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    """Nothing is written if any file is in the way."""
    check_folder(folder)
    contents = {name: text.encode() for name, text in files.items()}
    digests = {name: sha256(content).hexdigest() for name, content in contents.items()}
    earlier = _earlier_digests(folder)
    found = {name: _digest(folder / name) for name in (*digests, *earlier) if (folder / name).exists()}
    if foreign := [
        name for name in digests if name in found and found[name] not in (digests[name], earlier.get(name))
    ]:
        raise InputError(
            f"{folder / foreign[0]} was not written by this command, or has been edited since. "
            "Move it away, or export to another folder. Nothing was written."
        )
    (folder / SUPPORT).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    for name, digest in earlier.items():
        if name not in digests and found.get(name) == digest:
            (folder / name).unlink()
    (folder / MANIFEST).write_text(
        json.dumps({"format": FORMAT, "sha256": digests}, indent=1), encoding="utf-8"
    )


def _digest(file: Path) -> str:
    return sha256(file.read_bytes()).hexdigest() if file.is_file() else "not a file"


def _earlier_digests(folder: Path) -> dict[str, str]:
    manifest = folder / MANIFEST
    if not manifest.exists():
        return {}
    try:
        listed = json.loads(manifest.read_bytes())["sha256"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{manifest} is not this command's list of files. Export to another folder."
        ) from None
    return {name: digest for name, digest in listed if Path(name).parent in (Path(), Path(SUPPORT))}
