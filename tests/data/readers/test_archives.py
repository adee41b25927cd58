import numpy as np
import pytest

from lcnn_viz import InputError, nn
from lcnn_viz.data.downloads import written
from lcnn_viz.data.readers import read_bytes
from lcnn_viz.lessons.catalogue import lesson_at
from lcnn_viz.settings.lesson_file import read_lesson, write_lesson

ARCHIVES = {
    "lesson": (read_lesson, write_lesson(lesson_at("windows").link())),
    "array": (read_bytes, written(lambda file: np.savez_compressed(file, np.eye(3)))),
    "data set": (nn.read_data_set, written(lambda file: np.savez_compressed(file, np.eye(4), [0, 1, 0, 1]))),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_damage_to_any_byte_is_harmless_or_refused(name):
    read, whole = ARCHIVES[name]
    assert read(whole)
    refused = 0
    for place in range(len(whole)):
        for byte in (0, 1, 12, 14, 255):  # 12 and 14 name other kinds of compression.
            try:
                read(whole[:place] + bytes([byte]) + whole[place + 1 :])
            except InputError:
                refused += 1
    assert refused > len(whole)
