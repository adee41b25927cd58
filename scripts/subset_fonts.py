"""Makes assets/fonts from DejaVu's own files: python scripts/subset_fonts.py FOLDER. It needs fonttools."""

import json
import sys
from pathlib import Path

from fontTools.subset import Options, Subsetter, parse_unicodes
from fontTools.ttLib import TTFont

from lcnn_viz.player.pdf import FONTS

LETTERS = "20-17f,218-21b,2b0-2e4,391-3c9,3d1-3f5,400-45f,490-491,1d2c-1d6a,1d9c-1dbb,2c7c"
SIGNS = "2002-2044,2070-209c,20ac,2113,211d,2190-2195,21d2,2200-222b,2248,2260-2265,2295-22c5,22ee,22ef"
SHAPES = "2308-230b,25a0,25a1,25b2-25cf,2713,2717,27e8,27e9"

for name in ("DejaVuSansCondensed", "DejaVuSansCondensed-Bold"):
    font = TTFont(Path(sys.argv[1]) / f"{name}.ttf", recalcTimestamp=False)
    options = Options(hinting=False, layout_features=[], notdef_outline=True, name_IDs=["*"])
    options.drop_tables += ["MATH", "FFTM", "GPOS", "GSUB", "GDEF"]
    subsetter = Subsetter(options)
    subsetter.populate(unicodes=parse_unicodes(f"{LETTERS},{SIGNS},{SHAPES}"))
    subsetter.subset(font)
    font.save(FONTS / f"{name}.ttf")
    glyphs = {
        chr(code): (font.getGlyphID(glyph), round(1000 * font["hmtx"][glyph][0] / font["head"].unitsPerEm))
        for code, glyph in font.getBestCmap().items()
    }
    (FONTS / f"{name}.json").write_text(json.dumps(glyphs, separators=(",", ":")))
