"""Leaving a cell of Explore's confusion."""

from tests.visit.student import Student


def test_a_pair_from_a_link_has_a_way_back_to_the_worst_mistakes():
    examples = "explore?model=trained&task=signals&recipe=epochs:1&direction=examples"
    assert Student(f"{examples}&pair=1,1").press("Show the worst mistakes again").link == examples
