"""The example notebook runs, and shows what its words say."""

import json

from lcnn_viz.paths import HOME


def test_the_lab_finds_its_three_faults_and_ends_with_a_sound_network(capsys):
    cells = json.loads((HOME / "examples" / "lab.ipynb").read_text(encoding="utf-8"))["cells"]
    names = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    printed, trace = capsys.readouterr().out, names["trace"]
    for words in ("fc expects 256 numbers, and gets 16×5×5 = 400", "softmax", "divide by 255"):
        assert words in printed
    assert trace.findings == []
    assert 0.9 < (trace.output.argmax(axis=1) == trace.labels).mean() < 1
    assert trace.scene().title == "Explore"
