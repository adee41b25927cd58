"""Runs inside Pyodide, at export. Whatever the lessons may import is replaced by its bytecode."""

import json
import marshal
import sys
import sysconfig
from importlib import import_module
from importlib.util import MAGIC_NUMBER
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # Valid without its source; see PEP 552.
LATE_IMPORTS = ("numpy.ma", "numpy.random", "latex2mathml.converter", "mdit_py_plugins.dollarmath")


def compiled(libraries: list[str]) -> tuple[bytes, bytes]:
    """The standard library as a zip file, and the packages as bundle.py packs them."""
    for name in (*libraries, *LATE_IMPORTS):
        import_module(name)
    used = {getattr(module, "__file__", None) for module in list(sys.modules.values())}

    def entry(home: Path, name: str, source: bytes) -> tuple[str, bytes]:
        if name.endswith(".py") and (str(home / name) in used or name.startswith("lcnn_viz/")):
            return f"{name}c", HEADER + marshal.dumps(compile(source, name, "exec", dont_inherit=True))
        return name, source

    standard, packed = next(Path("/lib").glob("python*.zip")), BytesIO()
    with ZipFile(standard) as old, ZipFile(packed, "w") as new:
        for member in old.infolist():
            member.filename, content = entry(standard, member.filename, old.read(member))
            new.writestr(member, content, 0 if member.filename.endswith(".pyc") else ZIP_DEFLATED, 1)
    home = Path(sysconfig.get_path("purelib"))
    found = (file for file in sorted(home.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    files = dict(entry(home, str(file.relative_to(home)), file.read_bytes()) for file in found)
    sizes = json.dumps({name: len(content) for name, content in files.items()})
    return packed.getvalue(), b"".join([sizes.encode(), b"\n", *files.values()])
