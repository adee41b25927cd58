"""Where the app's own files are: beside the package in a checkout, inside it in a wheel."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).parent
HOME = PACKAGE if (PACKAGE / "app.py").exists() else PACKAGE.parent
ASSETS = HOME / "assets"
LARGE_ASSETS = ("mnist", "photos", "scans", "unet")  # The site loads a file of these when it is first used.


class AssetNotLoaded(BaseException):
    """Its argument is the file's name. No lesson catches it, and the site tries again with the file."""


def large_asset(path: Path) -> Path:
    if sys.platform == "emscripten" and not path.exists():
        raise AssetNotLoaded(path.relative_to(HOME).as_posix())
    return path
