"""The docs' links lead somewhere. Their Python examples run as doctests."""

import re
from urllib.parse import urlsplit

import pytest

import lcnn_viz as lv
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.paths import HOME
from tests.links import PARAMETERS

PAGES = [HOME / "README.md", *sorted((HOME / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for link in map(urlsplit, re.findall(r"\]\(([^)]+)\)", prose)):
        if link.hostname == "localhost":
            assert link.path[1:] in LESSONS
            assert set(re.findall(r"(\w+)=", link.query)) <= set(PARAMETERS)
            assert lv.scene(link.geturl())
        elif not link.scheme:
            text = (page.parent / (link.path or page.name)).read_bytes().decode(errors="replace")
            headings = {heading.lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", text, re.M)}
            assert not link.fragment or link.fragment in headings, link


def test_every_link_parameter_is_documented():
    docs = " ".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in PARAMETERS if not re.search(f"`{name}[`=]", docs)] == []
