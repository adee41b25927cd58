"""The readouts still give every number that they gave at commit b2157ab."""

import json

import pytest

from lcnn_viz.core.words import number_text
from tests.released.readouts import RECORD, numbers_read

RELEASED = json.loads(RECORD.read_text(encoding="utf-8"))


def is_among(number, written):
    """It may be written with more digits now."""
    values = (float(each.replace("−", "-")) for each in written)
    # A shown number may have been rounded up or down to its last digit.
    shorter = (number_text(value * nudge, 3) for value in values for nudge in (0.9999, 1.0001) if value % 1)
    return number in written or number in shorter


@pytest.mark.parametrize("link", RELEASED)
def test_the_readout_keeps_its_numbers(link):
    now = numbers_read(link)
    lost = [
        (selection, number)
        for selection, numbers in RELEASED[link].items()
        for number in numbers.replace(",", "").split()
        if not is_among(number, now[selection].replace(",", "").split())
    ]
    assert not lost
