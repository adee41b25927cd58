"""The paper's section 6, on any photograph and filters."""

from lcnn_viz.core.network import PartialNetwork
from lcnn_viz.core.words import counted, shape_text
from lcnn_viz.data.photos import PHOTOS
from lcnn_viz.lessons.lesson import Lesson, Switch
from lcnn_viz.lessons.picture.scene import picture_scene
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.picture import NAMED, Picture
from lcnn_viz.settings.spots import INPUT

CHANNELS = {"red": "Red", "green": "Green", "blue": "Blue", "grey": "Grey", "colour": "All three"}


def bytes_text(count: float) -> str:
    """
    >>> bytes_text(3_345_600_000), bytes_text(96)
    ('3.3 GB', '96 bytes')
    """
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count} bytes"


def memory(network: PartialNetwork) -> tuple[int, int]:
    """W's bytes when dense, and when sparse: 8 per nonzero ω, 4 for its row, and 4 per column's start."""
    return 8 * network.input_count * network.sop_count, 12 * network.nonzero_count + 4 * (
        network.sop_count + 1
    )


def _scene(settings: Settings) -> Scene:
    picture = settings.picture
    tensor, network = picture.numbers()
    scene = picture_scene(tensor, network, picture.channel, picture.maps == "compare")
    dense, sparse = map(bytes_text, memory(network))
    for fact in (
        f"{network.input_count:,} inputs",
        counted(network.sop_count, "sop neuron"),
        counted(network.connection_count, "connection"),
        f"W takes {dense} dense, {sparse} sparse",
    ):
        scene.explain("none", fact)
    return scene


def _counts(picture: Picture) -> str:
    _, network = picture.numbers()
    lines = [
        "### The counts",
        "| Filter | What it does | Size | Map | sop neurons | Connections |",
        "|---|---|---|---|--:|--:|",
    ]
    for n, (name, each) in enumerate(zip(picture.kernels, network.filters, strict=True), 1):
        changed = picture.upload_of(n) or any(edit.spot.owner == n for edit in picture.retyped)
        effect = "Your own values." if changed else NAMED[name].effect
        if picture.given_filter(n).ndim > each.values.ndim:
            effect += f" It spans three colours, so this is only what it does to {picture.channel}."
        sizes = f"{shape_text(each.values.shape)} | {shape_text(each.windows.counts)}"
        lines.append(f"| F{n} | {effect} | {sizes} | {each.size:,} | {int(each.ties.sum()):,} |")
    dense, sparse = memory(network)
    credit = "" if picture.upload_of(INPUT) else f" Photograph: {PHOTOS[picture.photo].credit}."
    return "\n".join(lines) + (
        f"\n| All | | | | **{network.sop_count:,}** | **{network.connection_count:,}** |\n\n"
        f"W has {network.input_count:,} × {network.sop_count:,} entries: **{bytes_text(dense)}** at "
        f"8 bytes each. Only {network.nonzero_count:,} are not 0. With their places, they take "
        f"**{bytes_text(sparse)}**.{credit}"
    )


PICTURE = Lesson(
    "picture",
    "On a photograph, sliding the filters and multiplying by W give the same maps.",
    _scene,
    groups=("picture",),
    switches=(
        Switch("channel", "Channel", CHANNELS),
        Switch("maps", "Maps", {"compare": "Compare both ways", "large": "Large maps"}),
    ),
    examples={
        "Section 6": "photo=cat",
        "Edges": "photo=camera&channel=grey&kernels=vertical;horizontal;outline&strides=1,1&maps=large",
        "Blur": "photo=cat&channel=grey&kernels=gaussian;motion;sharpen&strides=1,1&maps=large",
        "Colour": "photo=coffee&channel=colour&kernels=vertical;redness&strides=1,1&maps=large",
    },
    notes=lambda settings: _counts(settings.picture),
)
