"""The docs' links lead somewhere. Their Python examples run as doctests."""

import re
from urllib.parse import urlsplit

import pytest
from lcnn_viz.lessons.contents import TITLES

import lcnn_viz as lv
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.paths import HOME
from lcnn_viz.settings import Settings
from lcnn_viz.settings.link import SETTINGS

PAGES = [HOME / "README.md", *sorted((HOME / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in map(urlsplit, re.findall(r"\]\(([^)]+)\)", page.read_text(encoding="utf-8"))):
        if link.hostname == "localhost":
            assert link.path[1:] in TITLES
            assert set(re.findall(r"(\w+)=", link.query)) <= {*SETTINGS, "window", "cell", "at"}
            assert lv.scene(link.geturl()) if link.path[1:] in LESSONS else Settings.from_query(link.query)
        elif not link.scheme:
            text = (page.parent / (link.path or page.name)).read_bytes().decode(errors="replace")
            headings = {heading.lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", text, re.M)}
            assert not link.fragment or link.fragment in headings, link


def test_every_link_parameter_is_documented():
    docs = " ".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in SETTINGS if not re.search(f"`{name}[`=]", docs)] == []
