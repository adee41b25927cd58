"""The player's own frames, assembled into slides."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile


def beamer_frames(pdf: bytes, pages: int, name: str) -> bytes:
    """A ZIP of the PDF, and of the LaTeX that shows its page n on slide n of a frame."""
    fit = r"width=\linewidth,height=0.8\textheight,keepaspectratio"
    lines = [
        rf"% In your talk: \begin{{frame}}{{Title}} \input{{{name}.tex}} \end{{frame}}",
        *(rf"\includegraphics<{n}>[page={n},{fit}]{{{name}.pdf}}%" for n in range(1, pages + 1)),
    ]
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr(f"{name}.pdf", pdf)
        archive.writestr(f"{name}.tex", "\n".join(lines) + "\n")
    return file.getvalue()
