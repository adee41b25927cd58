"""A guide's pictures come from its own folder, and travel inside its words."""

from base64 import b64encode
from pathlib import Path

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError

SIGNATURES = {  # What each kind of file has near its start. A browser runs nothing in an <img>'s SVG.
    "png": b"\x89PNG",
    "jpeg": b"\xff\xd8\xff",
    "gif": b"GIF8",
    "webp": b"WEBP",
    "svg+xml": b"<svg",
}


def picture_path(written: str, folder: Path) -> Path:
    """Its path within the folder."""
    path = Path(written.replace("\\", "/"))
    if ":" in written or "\0" in written or ".." in path.parts or path.anchor or not _is_within(path, folder):
        raise InputError(f'The picture "{written}" is not in the lesson\'s folder. Copy it there.')
    if not (folder / path).is_file():
        raise InputError(f'There is no picture "{written}" in the lesson\'s folder.')
    return path


def _is_within(path: Path, folder: Path) -> bool:
    return (folder / path).resolve().is_relative_to(folder.resolve())


def embedded(file: Path) -> str:
    """As an address that holds the picture itself."""
    limits.GUIDE_PICTURE_BYTES.check(file.stat().st_size, f'The picture "{file.name}"')
    content = file.read_bytes()
    found = {content.find(start, 0, 2000): kind for kind, start in SIGNATURES.items()}
    if not (places := found.keys() - {-1}):
        raise InputError(f'"{file.name}" is no picture that browsers show. Save it as PNG, JPEG or SVG.')
    return f"data:image/{found[min(places)]};base64,{b64encode(content).decode()}"
