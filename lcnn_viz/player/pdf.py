"""What the player drew, as a PDF with real text. web/recording.js makes the shapes, words and pictures."""

import json
import re
from base64 import b64decode
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from pydyf import PDF, Array, Dictionary, Stream, String

from lcnn_viz.paths import ASSETS

Data = Mapping[str, Any]
FONTS = ASSETS / "fonts"
POINTS = 0.75  # In a pixel of CSS.
TYPE_SIZE = 0.94  # DejaVu's letters are larger than those of most fonts of the same size.
PATH_STEPS = {"M": "m", "L": "l", "C": "c", "Z": "h"}


class Font:
    """An embedded font, which remembers the character of each glyph so that text can be searched."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.glyphs: dict[str, tuple[int, int]] = json.loads((FONTS / f"{name}.json").read_bytes())
        self.used: dict[str, int] = {}  # Each character's code in this file.

    def glyph(self, character: str) -> tuple[int, int]:
        """Its number and its width in thousandths. One that the font lacks is drawn as a box."""
        return self.glyphs.get(character, (0, 540))

    def encoded(self, text: str) -> str:
        return "".join(f"{self.used.setdefault(each, len(self.used) + 1):04x}" for each in text)

    def embedded(self, pdf: PDF) -> Dictionary:
        numbers, widths = zip(*map(self.glyph, self.used), strict=True)
        file = (FONTS / f"{self.name}.ttf").read_bytes()
        name = f"/LCNNVZ+{self.name}"
        measures = {
            "Flags": 4,
            "ItalicAngle": 0,
            "Ascent": 760,
            "Descent": -240,
            "CapHeight": 730,
            "StemV": 80,
        }
        descriptor = {
            "Type": "/FontDescriptor",
            "FontName": name,
            "FontBBox": Array([-1000, -500, 1800, 1250]),
            "FontFile2": _added(pdf, Stream([file], {"Length1": len(file)}, compress=True)),
        }
        glyphs = {
            "Type": "/Font",
            "Subtype": "/CIDFontType2",
            "BaseFont": name,
            "CIDSystemInfo": "<</Registry (Adobe) /Ordering (Identity) /Supplement 0>>",
            "CIDToGIDMap": _added(pdf, Stream([b"".join(each.to_bytes(2) for each in (0, *numbers))])),
            "W": Array([1, Array(widths)]),
            "FontDescriptor": _added(pdf, Dictionary(descriptor | measures)),
        }
        font = {"Type": "/Font", "Subtype": "/Type0", "BaseFont": name, "Encoding": "/Identity-H"}
        font["DescendantFonts"] = Array([_added(pdf, Dictionary(glyphs))])
        return Dictionary(font | {"ToUnicode": _added(pdf, self._meanings())})

    def _meanings(self) -> Stream:
        pairs = (
            f"1 beginbfchar <{code:04x}> <{each.encode('utf-16-be', 'replace').hex()}> endbfchar"
            for each, code in self.used.items()
        )
        opening = (
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Adobe-Identity-UCS def",
            "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
        )
        closing = "endcmap CMapName currentdict /CMap defineresource pop end end"
        return Stream([*opening, *pairs, closing], compress=True)


def pdf_of(drawing: Data, title: str) -> bytes:
    """One page for each of its `pages`, all the size of its `box`."""
    pdf, box = PDF(), drawing["box"]
    pdf.info["Title"] = String(title)
    fonts = Font("DejaVuSansCondensed"), Font("DejaVuSansCondensed-Bold")
    alphas = {each.get("alpha", 1) for page in drawing["pages"] for each in page}
    resources = Dictionary(
        {
            "ExtGState": Dictionary({f"A{a}": Dictionary({"ca": a, "CA": a}) for a in sorted(alphas)}),
            "XObject": Dictionary({f"I{n}": _image(pdf, each) for n, each in enumerate(drawing["images"])}),
        }
    )
    pdf.add_object(resources)
    for page in drawing["pages"]:
        stream = Stream(compress=True)
        stream.set_matrix(POINTS, 0, 0, -POINTS, -POINTS * box["x"], POINTS * (box["y"] + box["height"]))
        stream.set_line_join(1)
        stream.set_color_rgb(*(channel / 255 for channel in drawing["paper"]))
        stream.rectangle(box["x"], box["y"], box["width"], box["height"])
        stream.fill()
        for each in page:
            _draw(stream, each, fonts)
        size = Array([0, 0, POINTS * box["width"], POINTS * box["height"]])
        contents = {"Resources": resources.reference, "Contents": _added(pdf, stream), "MediaBox": size}
        pdf.add_page(Dictionary({"Type": "/Page", "Parent": pdf.pages.reference, **contents}))
    resources["Font"] = Dictionary(
        {font.name: _added(pdf, font.embedded(pdf)) for font in fonts if font.used}
    )
    file = BytesIO()
    pdf.write(file, version=b"1.5")  # The newest that pdfLaTeX includes without a warning.
    return file.getvalue()


def _draw(stream: Stream, each: Data, fonts: tuple[Font, Font]) -> None:
    stream.push_state()
    stream.set_state(f"A{each.get('alpha', 1)}")
    if "image" in each:
        stream.set_matrix(each["width"], 0, 0, -each["height"], each["x"], each["y"] + each["height"])
        stream.draw_x_object(f"I{each['image']}")
    else:
        stream.set_color_rgb(*(channel / 255 for channel in each["rgb"]), stroke="thickness" in each)
        if "text" in each:
            _write(stream, each, fonts[each["weight"] >= 600])
        else:
            _trace(stream, each)
    stream.pop_state()


def _write(stream: Stream, words: Data, font: Font) -> None:
    """They are made as wide as on the screen, or centred there if that would distort them."""
    size, ems = TYPE_SIZE * words["size"], sum(font.glyph(each)[1] for each in words["text"]) / 1000 or 1
    across = min(words["width"] / ems, 1.2 * size)
    stream.begin_text()
    stream.set_font_size(font.name, 1)
    stream.set_text_matrix(across, 0, 0, -size, words["x"] + (words["width"] - across * ems) / 2, words["y"])
    stream.show_text(f"<{font.encoded(words['text'])}>")
    stream.end_text()


def _trace(stream: Stream, shape: Data) -> None:
    for step, numbers in re.findall(r"([MLCZ])([-\d.,]*)", shape["path"]):
        stream.stream.append(f"{numbers.replace(',', ' ')} {PATH_STEPS[step]}")
    if "thickness" in shape:
        stream.set_line_width(shape["thickness"])
        stream.set_dash(shape["dash"], 0)
        stream.stroke()
    else:
        stream.fill()


def _image(pdf: PDF, image: Data) -> bytes:
    common = {"Subtype": "/Image", "Width": image["width"], "Height": image["height"], "BitsPerComponent": 8}
    common["Filter"] = "/FlateDecode"
    mask = _added(pdf, Stream([b64decode(image["alpha"])], common | {"ColorSpace": "/DeviceGray"}))
    return _added(
        pdf, Stream([b64decode(image["rgb"])], common | {"ColorSpace": "/DeviceRGB", "SMask": mask})
    )


def _added(pdf: PDF, thing: Dictionary | Stream) -> bytes:
    pdf.add_object(thing)
    return bytes(thing.reference)
