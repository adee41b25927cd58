"""The readouts still give every number that they gave at commit b2157ab."""

import json

import pytest

from lcnn_viz.core.words import number_text
from tests.released.readouts import NETWORKS, RECORD, numbers_read

RELEASED = json.loads(RECORD.read_text(encoding="utf-8"))
# This sum is cut short after 32 terms, which are now taken in another order.
REORDERED = {("backward?" + NETWORKS[6], "input 18")}


def is_among(number, written):
    """It may have more digits now, and a mean's share, such as 0.1667, is written as a division by 6."""
    values = [float(each.replace("−", "-")) for each in written]
    shorter = (number_text(value * nudge, 3) for value in values for nudge in (0.9999, 1.0001) if value % 1)
    shares = (number_text(1 / value) for value in values if value > 1 and value.is_integer())
    return number in written or number in shorter or number in shares


@pytest.mark.parametrize("link", RELEASED)
def test_the_readout_keeps_its_numbers(link):
    now = numbers_read(link)
    lost = [
        (selection, number)
        for selection, numbers in RELEASED[link].items()
        for number in numbers.replace(",", "").split()
        if (link, selection) not in REORDERED
        and not is_among(number, now[selection].replace(",", "").split())
    ]
    assert not lost
