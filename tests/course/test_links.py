import pytest
from lcnn_viz.lessons.contents import TITLES

from lcnn_viz.data import paper
from lcnn_viz.hosts.site.rendering import as_html
from lcnn_viz.lessons.catalogue import LESSONS
from lcnn_viz.settings import Settings
from lcnn_viz.settings.link import SETTINGS
from lcnn_viz.settings.pin import PIN_NAMES

ENTRIES = [*(statement for section in paper.SECTIONS.values() for statement in section), *paper.CORRECTIONS]


def test_the_course_has_every_page_of_the_app():
    assert {*LESSONS, "exercises", "paper"} == set(TITLES)


@pytest.mark.parametrize("link", sorted({entry.link for entry in ENTRIES}))
def test_each_link_of_the_paper_page_opens_on_what_it_names(link):
    slug, _, query = link.partition("?")
    assert {pair.partition("=")[0] for pair in query.split("&") if pair} <= {*SETTINGS, *PIN_NAMES}
    settings = Settings.from_query(query)
    scene = LESSONS[slug].build(settings)
    assert (scene.find(settings.pin) is None) == (settings.pin is None)


def test_markdown_keeps_markup_out_and_links_to_files():
    assert (
        as_html("<b> [a](windows?shape=6,7&seed=2)")
        == '<p>&lt;b&gt; <a href="windows.html?shape=6,7&amp;seed=2">a</a></p>\n'
    )
