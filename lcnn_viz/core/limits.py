"""Every limit on what a user may ask for. Each is checked before anything is allocated."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from lcnn_viz.core.errors import InputError

IN_BROWSER = sys.platform == "emscripten"  # The exported site, where matrix products run at 0.6 GFLOPS.
THE_APP = "The lcnn-viz app can do it: run the lcnn-viz command, and open this setting there."
_FREE_BYTES: ContextVar[int | None] = ContextVar("free bytes", default=None)


@contextmanager
def own_computer() -> Iterator[None]:
    """In this block the limit on a model is the free memory. It is never for a visitor's files."""
    import psutil

    token = _FREE_BYTES.set(psutil.virtual_memory().available)
    try:
        yield
    finally:
        _FREE_BYTES.reset(token)


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    way_out: str
    in_browser: int | None = None  # A lower limit for the exported site.
    bytes_each: int | None = None  # If given, `own_computer` lifts the limit to what fits in memory.

    @property
    def allowed(self) -> int:
        """The most that `check` admits here."""
        if self.bytes_each and (free := _FREE_BYTES.get()) is not None:
            return free // self.bytes_each
        return (IN_BROWSER and self.in_browser) or self.most

    def check(self, amount: int, subject: str) -> None:
        """Refuse an amount past the limit. `subject` names what has it, as in "The input"."""
        if self.bytes_each is not None and (free := _FREE_BYTES.get()) is not None:
            if (needed := amount * self.bytes_each) > free:
                raise InputError(
                    f"{subject} has {amount:,} {self.unit}, which need {needed / 1e9:,.1f} GB of memory, but "
                    f"{free / 1e9:,.1f} GB are free. Close other programs, or use a smaller model or input."
                )
            return
        if amount > self.most:
            raise InputError(
                f"{subject} has {amount:,} {self.unit}, but the limit is {self.most:,}. {self.way_out}"
            )
        if IN_BROWSER and self.in_browser and amount > self.in_browser:
            raise InputError(
                f"{subject} has {amount:,} {self.unit}, too many for a browser, where the limit is "
                f"{self.in_browser:,}. {self.way_out} {THE_APP}"
            )


# The pages.
RANK = Limit(8, "axes", "Remove an axis.")
CELLS = Limit(6_000_000, "cells", "Shrink its longest axis.", bytes_each=32)
FILTERS = Limit(8, "filters", "Remove a filter.")
FILTER_CELLS = Limit(10_000, "cells", "Shrink its longest axis.")
SOP_NEURONS = Limit(6_000_000, "sop neurons", "Raise a stride, or use fewer filters.")
CONNECTIONS = Limit(60_000_000, "connections", "Raise a stride, or shrink the input or a filter.")
EDITS = Limit(500, "edited cells", "Reset the values, or load a table instead.")
LINK_CHARACTERS = Limit(60_000, "characters", "Type over fewer cells, or load a table instead.")
CODE_CHARACTERS = Limit(20_000, "characters", "Paste only the layers.")
LESSON_TEXT = Limit(1_000_000, "bytes of settings", "Save it again with Share.")
DRAWN_POINTS = Limit(2_000, "points", "Clear it, and draw one digit.")
UPLOADS = Limit(17, "arrays", "Remove some.")  # In one parameter of a link.
SHARED_LINK = Limit(7_000, "characters", "Use a lesson file instead.")  # Proxies refuse longer addresses.
QUESTIONS = Limit(100, "questions", "Ask for fewer, or make a second sheet with another seed.")

# The Channels lesson, which draws every cell.
CELLS_BY_HAND = Limit(1_000, "cells", "Use a smaller one, or the Windows lesson.")
CHANNELS_BY_HAND = Limit(FILTERS.most, "channels", "Use fewer, or the Stacked layers page.")
PRODUCTS_BY_HAND = Limit(40_000, "products", "Use fewer channels or filters, or a smaller input.")
MATRIX_BY_HAND = Limit(100_000, "entries", "Use fewer channels or filters, or a smaller input.")
SIDE_BY_HAND = 10  # An own picture is scaled down to this.

# Users' files.
UPLOAD_BYTES = Limit(64_000_000, "bytes", "Save a smaller file.")
PIXELS = Limit(120_000_000, "pixels", "Save a smaller picture.")
SCAN_CELLS = Limit(40_000_000, "cells", "Crop it, or save it with larger cells.")  # Before a page shrinks it.
PICTURE_SIDE = Limit(20_000, "pixels on its longest side", "Crop it.")  # As a model's input.
TEXT_ROWS = Limit(1_100_000, "rows", "Save it as a .npy file.")  # More than a spreadsheet holds.
DATA_BYTES = Limit(
    250_000_000, "bytes when unpacked", "Use fewer examples, or a smaller number type.", 100_000_000
)
DATA_ROW = Limit(2_000_000, "characters", "Put each example on a line of its own, or use an .npz file.")
DATA_FILES = Limit(8, "files", "Give images and labels, for training and for testing.")  # CIFAR has 7.
FOLDER_FILES = Limit(200_000, "files", "Use fewer examples.")
FOLDER_BYTES = Limit(1_000_000_000, "bytes of pictures", "Use fewer or smaller ones.", bytes_each=0)
GUIDE_BYTES = Limit(1_000_000, "bytes", "Split it into several lessons.")
GUIDE_PICTURE_BYTES = Limit(5_000_000, "bytes", "Make the pictures smaller, or use fewer.")
PICTURE_FILTER = Limit(15, "cells on its longest side", "Use a smaller one, or the Windows lesson.")
SIGNAL_WORK = Limit(400_000_000, "multiplications", "Use shorter filters, or a part of the signal.")
PICTURE_FILTERS = Limit(4, "filters", "Remove a filter.")
SAVED_CELLS = Limit(10_000_000, "cells", "Download one channel, or run the code instead.")
SAVED_W = Limit(20_000_000, "entries", "Build it in Python, with lcnn_viz.PartialNetwork.")
SAVED_GRAPH = Limit(400_000, "neurons and edges", "Download W instead.")
GIF_PIXELS = Limit(200_000_000, "pixels", "Make the window smaller.")
TEXT_CELLS = Limit(2_000_000, "entries", "Download the .npy or .npz file instead.")

# Networks, training and deep volumes.
LAYER_FILTERS = Limit(512, "filters", "Use fewer filters.")
PARAMETERS = Limit(2_000_000, "parameters", "Pool more, or use fewer filters or hidden neurons.")
CLASSES = Limit(100, "classes", "Give labels that name classes, not measurements.")
DATA_CELLS = Limit(60_000_000, "cells", "Use fewer or smaller examples.", 16_000_000, bytes_each=8)
TRAINING_STEPS = Limit(200_000, "steps", "Use fewer epochs or a larger batch.")
HISTORY = Limit(20_000_000, "numbers", "Use fewer epochs or a smaller network.")
DRAWN_LAYERS = Limit(10, "layers", "Remove a layer.")
DRAWN_DEPTH = Limit(40, "layers", "Remove a layer.")
VOLUME_CELLS = Limit(34_000_000, "cells", "Use fewer filters, a larger stride or fewer layers.", 12_000_000)
TRAINING_WORK = Limit(
    100_000_000_000, "multiplications", "Use fewer epochs, or a smaller network.", 10_000_000_000
)
BATCH_WORK = Limit(60_000_000, "connections", "Use a smaller batch, or a smaller network.")
STEPPING_WORK = Limit(400_000_000, "multiplications", "Take fewer steps, or use a smaller setting.")
DRAWN_PASS = Limit(8_000_000, "connections", "Raise a stride, or use fewer or smaller filters.")
CHANNELS_OFF = Limit(100, "channels switched off", "Switch some on again.")
OPENED_MODELS = 8  # Traces that stay live in a notebook.

# The server.
# Scenes, runs and users' files, for all visitors together.
CACHE_BYTES = 200_000_000 if IN_BROWSER else 500_000_000
JOB_BYTES = Limit(800_000_000, "bytes in memory", "Use a smaller input, or a smaller network.")
PAGE_FILES = Limit(400_000_000, "bytes", "Remove one of those first.")  # All that one page uses.
SENT_TABLES = 260_000  # Bytes with a scene, compressed. Of larger tables, the browser asks for pages.
CACHE_SECONDS = 300  # What nobody has used for this long is released.
LESSON_BYTES = Limit(250_000_000, "bytes", "Use smaller data.")  # A lesson file, packed or unpacked.
MESSAGE_BYTES = 260_000_000  # One request, with its file.

# The browser.
UNDO_STEPS, KEPT_FILES, KEPT_ANSWERS = 50, 40, 1000

# The ranges of single values.
LARGEST_NUMBER = 1e12  # Typed, linked or uploaded.
LARGEST_WEIGHT, LARGEST_VALUE = 1e30, 1e100  # In a network that the lessons draw.
REQUEST_BYTES = 400_000  # The longest link, percent-encoded, as both the address and the Referer.
LINK_CELLS = 200  # Own values that a link spells out.
LEAST_SIDE, MOST_SIDE = 3, 256  # Of the photograph in Picture and Volumes.
LONGEST_SIDE = 1024  # Of a picture in the shared setting: in colour, that is within the limit on cells.
MOST_EPOCHS, MOST_BATCH, MOST_HIDDEN, MOST_STEPS, MOST_RATE = 200, 1024, 64, 50, 1000.0

# The library.
LAST_SEED = 2**32 - 1  # RandomState takes no larger one.
ARRAY_RANK = Limit(32, "axes", "Remove some axes.")  # NumPy stops at 64, and cropping doubles them.
BUILT_WEIGHTS = Limit(200_000_000, "connections", "Use sop() or feature_maps(), which never hold all of W.")
LAYERS = Limit(256, "layers", "Remove a layer.", bytes_each=10_000)  # These five admit ResNet-50.
NETWORK_FILTERS = Limit(4096, "channels", "Use fewer filters.", bytes_each=1_000)
NETWORK_NEURONS = Limit(
    60_000_000, "neurons", "Use fewer filters, a larger stride or fewer layers.", bytes_each=24
)
NETWORK_PARAMETERS = Limit(
    30_000_000, "parameters", "Pool more, or use fewer filters or hidden neurons.", 5_000_000, bytes_each=16
)
NETWORK_WORK = Limit(
    20_000_000_000,
    "multiplications",
    "Use fewer filters, a larger stride or fewer layers.",
    1_000_000_000,
    bytes_each=0,
)
BATCH_NEURONS = Limit(500_000_000, "neurons", "Trace fewer examples at once.", bytes_each=8)
MODEL_BYTES = Limit(250_000_000, "bytes", "Use a model no larger than ResNet-50.", bytes_each=4)
MODEL_NUMBERS = Limit(
    64_000_000, "stored and derived numbers", "Use a model no larger than ResNet-50.", bytes_each=12
)
MODEL_NODES = Limit(10_000, "nodes and arrays", "Use a model with fewer layers.", bytes_each=10_000)
FIGURE_SIZE = Limit(200_000, "neurons and edges", "Draw a smaller input, or see this one with lv.scene.")
GRAPH_SIZE = Limit(2_000_000, "neurons and edges", "Use the sparse matrix W instead.")
