"""The readouts still give every number that they gave at commit b2157ab."""

import json

import pytest

from tests.released.readouts import RECORD, numbers_read

RELEASED = json.loads(RECORD.read_text(encoding="utf-8"))


@pytest.mark.parametrize("link", RELEASED)
def test_the_readout_keeps_its_numbers(link):
    now = numbers_read(link)
    lost = {name: set(old.split()) - set(now[name].split()) for name, old in RELEASED[link].items()}
    assert not {name: numbers for name, numbers in lost.items() if numbers}
