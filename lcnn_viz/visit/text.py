"""A page's heading and prose as HTML, in the lesson's notation."""

import re
from functools import cache

from markdown_it import MarkdownIt

from lcnn_viz.core.notation import Notation
from lcnn_viz.core.words import anchor
from lcnn_viz.lessons.catalogue import LESSONS

MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@cache
def page_text(slug: str, notation: Notation) -> tuple[str, list[tuple[str, str]]]:
    """What stands above the scene, and each later section with its anchor."""
    heading, *sections = re.split(r"^(?=##+ )", LESSONS[slug].text(notation), flags=re.MULTILINE)
    return MARKDOWN.render(heading), [
        (anchor(each.partition("\n")[0]), MARKDOWN.render(each)) for each in sections
    ]
