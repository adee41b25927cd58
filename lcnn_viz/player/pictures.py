"""The player's own frames, assembled into an animation."""

from collections.abc import Sequence
from io import BytesIO


def gif_of(frames: Sequence[bytes], milliseconds: float) -> bytes:
    """PNG frames as a GIF that loops. This palette keeps both small highlights and large greys true."""
    from PIL import Image

    first, *rest = (
        Image.open(BytesIO(frame), formats=["PNG"])
        .convert("RGB")
        .quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2000)
        for frame in frames
    )
    gif = BytesIO()
    first.save(gif, "GIF", save_all=True, append_images=rest, duration=round(milliseconds), loop=0)
    return gif.getvalue()
