"""A page's heading and prose as HTML, in the lesson's notation."""

import re
from functools import cache, lru_cache

from markdown_it import MarkdownIt

from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import anchor
from lcnn_viz.lessons.catalogue import LESSONS

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@lru_cache(maxsize=64)
def rendered(markdown: str) -> str:
    """Notes often stay the same from change to change, and a long table takes longer than its scene."""
    return str(MARKDOWN.render(markdown))


@cache
def page_text(slug: str, notation: Notation) -> tuple[str, list[tuple[str, str]]]:
    """What stands above the scene, and each later section with its anchor."""
    heading, *sections = re.split(r"^(?=##+ )", LESSONS[slug].text(notation), flags=re.MULTILINE)
    return MARKDOWN.render(heading), [
        (anchor(each.partition("\n")[0]), MARKDOWN.render(each)) for each in sections
    ]
