"""Any lesson's scene by its link, for notebooks and scripts."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import parse_qsl

from numpy.typing import ArrayLike

from lcnn_viz.core.arrays import as_tensor
from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.cnn import BACKWARD, FORWARD, TRAIN
from lcnn_viz.lessons.convolution import INDICES, NETWORK, START, WINDOWS
from lcnn_viz.lessons.picture.lesson import PICTURE
from lcnn_viz.lessons.volumes.lesson import VOLUMES
from lcnn_viz.player import Scene
from lcnn_viz.settings import Settings
from lcnn_viz.settings.uploads import Upload

LESSONS = {
    each.slug: each for each in (START, WINDOWS, INDICES, NETWORK, FORWARD, BACKWARD, TRAIN, PICTURE, VOLUMES)
}


def scene(link: str, tensor: ArrayLike | None = None, filters: Sequence[ArrayLike] = ()) -> Scene:
    """The scene that a link opens, with your own input and filters if you give them.

    >>> scene("windows?shape=6,7&filter=2,3&stride=1,2&window=4,2").title
    'Windows'
    """
    path, _, query = link.partition("?")
    slug = path.rpartition("/")[2]
    if slug not in LESSONS:
        raise InputError(f'There is no scene at "{slug}". Use one of: {", ".join(filter(None, LESSONS))}.')
    own = [None if tensor is None else Upload(as_tensor(tensor))]
    own += [Upload(as_tensor(values, f"Filter {n}")) for n, values in enumerate(filters, 1)]
    data = ";".join(f"file:{each.digest}" if each else "" for each in own)
    given = dict(parse_qsl(query, keep_blank_values=True)) | ({"data": data} if any(own) else {})
    settings, problems = Settings.read(given, {each.digest: each for each in own if each})
    if problems:
        raise InputError(" ".join(problems))
    built = replace(LESSONS[slug].build(settings), pin=settings.pin)
    built.find(built.pin)  # Refuses a pin that is not there.
    return built
