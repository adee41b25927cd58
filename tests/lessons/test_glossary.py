"""The glossary, and the course that the menu and Start lay out."""

import re

from lcnn_viz.core.notation import EVERYDAY
from lcnn_viz.data import paper
from lcnn_viz.lessons import glossary
from lcnn_viz.lessons.catalogue import GUIDES, LESSONS, menu, pages
from lcnn_viz.lessons.start.lesson import Start

NAMES = [name.lower() for entry in (*glossary.terms(), *glossary.statements()) for name in entry.names]


def test_a_name_has_one_meaning_and_is_no_pattern():
    assert len(NAMES) == len(set(NAMES))
    assert all(re.fullmatch(r"[a-z\d -]+", name) for name in NAMES)


def test_definitions_are_short_sentences():
    assert all(len(each.definition) < 200 and each.definition.endswith(".") for each in glossary.terms())


def test_the_papers_words_and_statements_are_defined():
    assert set(EVERYDAY) <= set(NAMES)
    words = " ".join(
        [
            *(each.prose() for slug, each in LESSONS.items() if slug != "paper"),
            *(g.file.read_text() for g in GUIDES.values()),
        ]
    )
    cited = set(re.findall(r"(?:Lemma|Theorem|Claim|Corollary|Definition|Remark) \d+", words))
    assert len(cited) > 10 and {each.lower() for each in cited} <= set(NAMES)


def test_the_menu_has_every_page_in_the_order_of_the_course():
    assert [*menu()] == [
        "Begin here",
        "The convolution",
        "The network",
        "Your own",
        "The paper",
        "For teachers",
    ]
    assert set(pages()) == {*LESSONS, *GUIDES}


def test_start_leads_to_every_page_and_to_the_three_examples():
    links = set(re.findall(r"\]\((.*?)\)", Start.prose()))
    statements = {each.name: each.link for section in paper.SECTIONS.values() for each in section}
    assert links == {*pages(), *(statements[f"Example {n}"] for n in (1, 2, 3))} - {""}


def test_start_names_the_paper_before_it_speaks_of_it():
    before, title, _ = Start.prose().partition(paper.CITATION.title)
    assert title and "paper" not in re.sub(r"### .*", "", before)
