"""Links, lesson files and network files of the release keep their numbers.

The release itself wrote the files in released/, and gave the numbers in released/numbers.json.
A failure here needs a migration, not a new expectation.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from lcnn_viz import nn
from tests.released import adapters
from tests.released.checksums import checksum, differences

FOLDER = Path(__file__).with_name("released")
RECORD = json.loads((FOLDER / "numbers.json").read_text(encoding="utf-8"))


def links_with(part):
    return [link for link, recorded in RECORD["links"].items() if part in recorded]


@pytest.mark.parametrize("link", links_with("arrays"))
def test_a_link_keeps_its_numbers(link):
    assert not differences(adapters.open_link(link), RECORD["links"][link]["arrays"])


@pytest.mark.parametrize("link", links_with("selection"))
def test_a_link_keeps_its_selection(link):
    assert list(adapters.selection_of(link)) == RECORD["links"][link]["selection"]


@pytest.mark.parametrize("link", links_with("view"))
def test_a_link_keeps_its_view(link):
    assert json.loads(json.dumps(adapters.view_of(link))) == RECORD["links"][link]["view"]


@pytest.mark.parametrize("name", RECORD["lessons"])
def test_a_lesson_file_keeps_its_page_and_its_numbers(name):
    page, arrays = adapters.open_lesson_file((FOLDER / name).read_bytes())
    assert page == RECORD["lessons"][name]["page"]
    assert not differences(arrays, RECORD["lessons"][name]["arrays"])


@pytest.mark.parametrize("name", RECORD["networks"])
def test_a_network_file_keeps_its_numbers_and_does_so_when_saved_again(name):
    recorded = RECORD["networks"][name]["arrays"]
    tensor = np.random.RandomState(0).normal(size=recorded["input"][0])
    network = nn.load_network((FOLDER / name).read_bytes())
    for each in (network, nn.load_network(nn.save_network(network))):
        assert not differences(adapters.network_pass(each, tensor), recorded)


def test_checksums_notice_a_changed_or_moved_value_but_not_rounding():
    array = np.arange(36.0).reshape(6, 6)
    recorded = {"a": checksum(array)}
    assert not differences({"a": array * (1 + 1e-9)}, recorded)
    for other in (array.T, array[::-1], array.ravel(), -array, array + 0.01 * (array == 7)):
        assert differences({"a": other}, recorded) == ["a"]
    assert differences({}, recorded) == ["a"]
