"""Our own guides pass a teacher's checks, and their numbers are true of their scenes."""

import pytest

from lcnn_viz.lessons.catalogue import GUIDES, LESSONS, OURS
from lcnn_viz.lessons.guides.checks import Checker


@pytest.mark.parametrize("guide", OURS, ids=lambda guide: guide.slug)
def test_every_link_and_phrase_opens(guide):
    Checker(LESSONS, GUIDES).check(guide)
