"""The visit inside Pyodide, where the exported site runs it."""

import gc
import sys
from collections.abc import Callable, Sequence

from lcnn_viz.core.errors import InputError
from lcnn_viz.core.limits import THE_APP
from lcnn_viz.lessons.catalogue import GUIDES
from lcnn_viz.lessons.guides.guide import Guide, is_guide
from lcnn_viz.paths import HOME, AssetNotLoaded
from lcnn_viz.visit.view import reply_to
from lcnn_viz.work.cache import CACHE

NAMES = {"scipy": "SciPy", "PIL": "Pillow", "torch": "PyTorch"}


class MissingLibrary(InputError, ModuleNotFoundError):
    """The visit shows it like any refusal, and a library that can do without still catches it."""


class LastFinder:
    """Python asks it for whatever no other finder has."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> None:
        if path is None and name not in sys.stdlib_module_names:
            raise MissingLibrary(
                f"That needs {NAMES.get(name, name)}, which a browser does not have. {THE_APP}"
            )


def reply_or_asset(message: bytes) -> bytes | str:
    """The reply, or else the name of a bundled file that must be loaded first."""
    try:
        return reply_to(message)
    except AssetNotLoaded as lacking:
        CACHE.release(0)  # It has ended the jobs that it passed through.
        return str(lacking)


def start() -> Callable[[bytes], bytes | str]:
    sys.meta_path.append(LastFinder())
    teachers = map(Guide, filter(is_guide, sorted(HOME.glob("guides/*"))))  # The export has checked them.
    GUIDES.update({guide.slug: guide for guide in teachers})
    gc.freeze()  # Collections need not look at the libraries again,
    gc.set_threshold(30_000)  # nor at a scene's expressions, which are gone by the end of its run.
    gc.enable()
    return reply_or_asset
