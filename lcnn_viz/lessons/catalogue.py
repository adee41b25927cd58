"""The course in teaching order, and any lesson by its link, for notebooks and scripts."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from numpy.typing import ArrayLike

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.backward.lesson import BackwardLesson
from lcnn_viz.lessons.channels.lesson import Channels
from lcnn_viz.lessons.exercises.lesson import Exercises
from lcnn_viz.lessons.explore.lesson import Explore
from lcnn_viz.lessons.forward.lesson import ForwardLesson
from lcnn_viz.lessons.guides.checks import Checker
from lcnn_viz.lessons.guides.guide import Guide, is_guide
from lcnn_viz.lessons.indices.lesson import Indices
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.lessons.network.lesson import NetworkLesson
from lcnn_viz.lessons.paper.lesson import Paper
from lcnn_viz.lessons.picture.lesson import Picture
from lcnn_viz.lessons.start.lesson import Start
from lcnn_viz.lessons.tensors import input_and_filters
from lcnn_viz.lessons.train.lesson import Train
from lcnn_viz.lessons.volumes.lesson import Volumes
from lcnn_viz.lessons.windows.lesson import Windows
from lcnn_viz.nn.model import is_from_pytorch
from lcnn_viz.settings.link import Link
from lcnn_viz.settings.uploads import Upload

COURSE: dict[str, list[type[Lesson] | str]] = {  # A guide is named by its address.
    "Begin here": [Start, "tour"],
    "The convolution": [Windows, Indices, NetworkLesson, Channels, Picture, "ranks"],
    "The network": [ForwardLesson, BackwardLesson, "pooling", Volumes, Train, "deep", "seeing"],
    "Your own": [Explore, "debugging", Exercises],
    "The paper": ["examples", Paper],
    "For teachers": ["lecture"],
}
LESSONS = {page.slug: page for section in COURSE.values() for page in section if not isinstance(page, str)}
# Each leads to its first page, which has a switch.
SHARED_ENTRIES = {"Forward and Backward": (ForwardLesson, BackwardLesson)}
NEXT = dict(pairwise(LESSONS.values()))
OURS = [Guide(file) for file in sorted(Path(__file__).with_name("guides").glob("*.md"))]
GUIDES = {guide.slug: guide for guide in OURS}
RESERVED = ("", "index", "start", "visit", "files", "static", "media", "component", "healthz")  # The hosts'.


def menu() -> dict[str, Sequence[type[Lesson] | Guide]]:
    """Every page, by its section. A teacher's guides follow the first."""
    ours: dict[type[Lesson] | str, type[Lesson] | Guide] = {each: each for each in LESSONS.values()}
    ours.update((slug, guide) for slug, guide in GUIDES.items() if guide in OURS)
    first, *others = ((name, [ours[each] for each in keys if each in ours]) for name, keys in COURSE.items())
    teachers = ("Your course", [guide for guide in GUIDES.values() if guide not in OURS])
    sections: list[tuple[str, Sequence[type[Lesson] | Guide]]] = [first, teachers, *others]
    return {name: section for name, section in sections if section}


def menu_entry(page: type[Lesson] | Guide) -> tuple[str, type[Lesson] | Guide]:
    """The title of the page's entry in the menu, and where that leads. If elsewhere, the page is not listed.

    >>> menu_entry(BackwardLesson) == ("Forward and Backward", ForwardLesson)
    True
    """
    shared = ((title, lessons[0]) for title, lessons in SHARED_ENTRIES.items() if page in lessons)
    return next(shared, (page.title, page))


def pages() -> dict[str, type[Lesson] | Guide]:
    return {page.slug: page for section in menu().values() for page in section}


def guide_after(guide: Guide) -> Guide | None:
    """The next of the same course, ours or the teacher's. The lecture stands alone.

    >>> guide_after(GUIDES["deep"]).slug, guide_after(GUIDES["examples"])
    ('seeing', None)
    """
    guides = [each for each in pages().values() if isinstance(each, Guide) and each.slug != "lecture"]
    return dict(pairwise(each for each in guides if (each in OURS) == (guide in OURS))).get(guide)


def add_guides(folder: Path) -> None:
    """A teacher's Markdown files, once all are found right. One that is named like ours takes its place."""
    files = (file for file in sorted(folder.iterdir()) if is_guide(file))
    guides: dict[str, Guide] = {}
    for guide in (Guide(file) for file in files if file.stem.lower() != "readme" and file.name[0] != "."):
        if guide.slug in (*RESERVED, *LESSONS, *guides):
            raise InputError(f'{guide.file}: Its address, "/{guide.slug}", is taken. Rename the file.')
        guides[guide.slug] = guide
    if not guides:
        raise InputError(f"{folder} has no lesson. Each is a Markdown file, such as strides.md.")
    for guide in guides.values():
        Checker(LESSONS, [*GUIDES, *guides]).check(guide)
    GUIDES.update(guides)


def lesson_at(link: str, tensor: ArrayLike | None = None, filters: Sequence[ArrayLike] = ()) -> Lesson:
    """The lesson that a link opens, with your own input and filters if you give them."""
    page, parameters, _ = Link.parse(link)
    if page not in LESSONS:
        raise InputError(f'There is no scene at "{page}". Use one of: {", ".join(filter(None, LESSONS))}.')
    values, kernels = input_and_filters(tensor, filters)
    uploads = [None if values is None else Upload(values), *map(Upload, kernels)]
    # With its axes turned, a tensor reads as it was given only in that notation.
    turned = is_from_pytorch(tensor, "tensor") and values is not None and values.ndim > 2
    data = (
        {"data": ";".join(f"file:{each.digest}" if each else "" for each in uploads)} if any(uploads) else {}
    )
    query = Link(page, {**({"notation": "pytorch"} if turned else {}), **(parameters or {}), **data}).query
    return LESSONS[page].from_query(query, {each.digest: each for each in uploads if each}.get)
