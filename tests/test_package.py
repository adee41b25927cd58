import subprocess
import sys

import pytest

import lcnn_viz as lv


def test_the_library_does_not_import_streamlit():
    check = "import sys, lcnn_viz; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("link", ["nowhere", "windows?shape=six", "windows?window=9,9"])
def test_a_scene_refuses_what_the_app_would_report(link):
    with pytest.raises(lv.InputError):
        lv.scene(link)
