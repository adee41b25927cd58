"""The course's templates, and the app's Markdown with its links turned into file names."""

from pathlib import Path

from jinja2 import FileSystemLoader
from markupsafe import Markup

from lcnn_viz.exercises.worksheet import TEMPLATES as WORKSHEET_TEMPLATES
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.visit.text import MARKDOWN

WEB = Path(__file__).parent / "web"


def file_of(link: str) -> str:
    """
    >>> [file_of(link) for link in ("windows?shape=6,7", "", "#notation")]
    ['windows.html?shape=6,7', 'index.html', '#notation']
    """
    slug, mark, query = link.partition("?")
    return f"{slug or 'index'}.html{mark}{query}" if slug in LESSONS else link


def links_in(markdown: str) -> list[str]:
    inline = (child for token in MARKDOWN.parse(markdown) for child in token.children or ())
    return [str(token.attrs["href"]) for token in inline if token.type == "link_open"]


def as_html(markdown: str) -> Markup:
    """The app's "###" sections sit right under a page's title, so here they are of the second level."""
    tokens = MARKDOWN.parse(markdown)
    for token in tokens:
        if token.tag == "h3":
            token.tag = "h2"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs["href"] = file_of(str(child.attrs["href"]))
    return Markup(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))


TEMPLATES = WORKSHEET_TEMPLATES.overlay(loader=FileSystemLoader(WEB))
TEMPLATES.filters = {**TEMPLATES.filters, "markdown": as_html, "file": file_of}
TEMPLATES.policies = {**TEMPLATES.policies, "json.dumps_kwargs": {"sort_keys": False}}
