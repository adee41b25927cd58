import json
import shutil
import subprocess

import pytest

from lcnn_viz.player.pdf import FONTS, pdf_of

SIGNS = "ω∂×−·∗≈≠√∞∏Σ⌊⌉→Wᵀx₁₂ⱼ⁻⁵ˣéЖ(\\)"


@pytest.mark.parametrize("file", sorted(FONTS.glob("*.json")), ids=lambda file: file.stem)
def test_the_font_has_the_lessons_signs(file):
    assert set(SIGNS) <= json.loads(file.read_bytes()).keys()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler reads the PDF.")
def test_text_can_be_copied_even_where_the_font_lacks_it():
    line = {"x": 5, "y": 20, "width": 250, "size": 16, "rgb": [0, 0, 0], "alpha": 1}
    pages = [[{**line, "text": SIGNS, "weight": 400}], [{**line, "text": "猫😀.csv", "weight": 700}]]
    box = {"x": 0, "y": 0, "width": 300, "height": 30}
    pdf = pdf_of({"pages": pages, "box": box, "paper": [255] * 3, "images": []}, "Signs")
    read = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    assert (read.stdout.decode().split(), read.stderr) == ([SIGNS, "猫😀.csv"], b"")
