import subprocess
import sys
from graphlib import TopologicalSorter

import grimp
import pytest

import lcnn_viz as lv


def test_the_library_imports_no_heavy_package():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, lcnn_viz; print(*sys.modules)"], text=True
    )
    assert {"numpy", "streamlit", "PIL", "scipy", "networkx", "plotly"} & set(loaded.split()) == {"numpy"}


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for the type checker alone, count too."""
    graph = grimp.build_graph("lcnn_viz", cache_dir=None)
    imported = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "lcnn_viz.hosts.notebook.widget" in imported["lcnn_viz.hosts.notebook"]
    TopologicalSorter(imported).prepare()  # It raises a CycleError that names the circle.


@pytest.mark.parametrize("link", ["nowhere", "windows?shape=six", "windows?window=9,9"])
def test_a_scene_refuses_what_the_app_would_report(link):
    with pytest.raises(lv.InputError):
        lv.scene(link)
