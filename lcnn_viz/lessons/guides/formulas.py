"""TeX as MathML, which browsers draw with no script and no font of ours."""

import re
from html import unescape
from xml.etree.ElementTree import tostring

from lcnn_viz.core.errors import InputError

UNSAFE = ("href", "style", "class")  # TeX can set these.
ENVIRONMENTS = {"aligned": "align*", r"gather(?:ed|\*)?": "matrix"}  # As the converter knows them.


def mathml(tex: str, is_displayed: bool = False) -> str:
    """
    >>> mathml("x_1 < 2")
    '<math display="inline"><mrow><msub><mi>x</mi><mn>1</mn></msub><mo>&lt;</mo><mn>2</mn></mrow></math>'
    """
    from latex2mathml.converter import convert_to_element

    subject, bare = f"The formula ${tex.strip()}$", re.sub(r"\\.", "", tex)
    if bare.count("{") != bare.count("}"):
        raise InputError(f"{subject} has braces that do not pair up.")
    for name, known in ENVIRONMENTS.items():
        tex = re.sub(rf"(\\begin|\\end)\{{{name}\}}", rf"\1{{{known}}}", tex)
    try:
        math = convert_to_element(tex, display="block" if is_displayed else "inline")
    except Exception:  # Its errors have no common class, and no message.
        raise InputError(f"{subject} cannot be read. A part is missing, or given twice.") from None
    for element in math.iter():
        if element.tag == "mi" and re.match(r"\\[a-zA-Z]", element.text or ""):
            raise InputError(f"{subject} has the unknown command {element.text}.")
        if element.tag in ("mfrac", "msub", "msup", "mroot") and len(element) != 2:
            raise InputError(f"{subject} cannot be read. A part is missing, or given twice.")
        if element.get("linebreak") or (element.tag == "mi" and element.text == "&"):
            raise InputError(rf"{subject} has & or \\ outside \begin{{aligned}}, cases, array or a matrix.")
        element.text = element.text and unescape(element.text)
        element.attrib = {k: v for k, v in element.attrib.items() if k not in (*UNSAFE, "xmlns")}
    return tostring(math, encoding="unicode", method="html")
