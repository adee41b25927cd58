import subprocess
import sys

import pytest

import lcnn_viz as lv


def test_the_library_imports_no_heavy_package():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, lcnn_viz; print(*sys.modules)"], text=True
    )
    assert {"numpy", "streamlit", "PIL", "scipy", "networkx", "plotly"} & set(loaded.split()) == {"numpy"}


@pytest.mark.parametrize("link", ["nowhere", "windows?shape=six", "windows?window=9,9"])
def test_a_scene_refuses_what_the_app_would_report(link):
    with pytest.raises(lv.InputError):
        lv.scene(link)
