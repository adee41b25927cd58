"""The Python that a browser runs: the runtime, this package and its pure-Python libraries, as bytecode."""

import json
from collections.abc import Iterator, Mapping
from importlib.metadata import distribution
from importlib.resources import files as package_files
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
from PIL import Image

from lcnn_viz.hosts.site.folder import WEB
from lcnn_viz.hosts.site.runtime import NUMPY, PYODIDE, PYTHON, WHEEL, NoRuntime, deno, run
from lcnn_viz.lessons.catalogue import GUIDES, OURS
from lcnn_viz.paths import ASSETS, LARGE_ASSETS, PACKAGE

LIBRARIES = {  # By their distributions' names.
    "charset-normalizer": "charset_normalizer",
    "et-xmlfile": "et_xmlfile",
    "jinja2": "jinja2",
    "latex2mathml": "latex2mathml",
    "markdown-it-py": "markdown_it",
    "markupsafe": "markupsafe",
    "mdit-py-plugins": "mdit_py_plugins",
    "mdurl": "mdurl",
    "networkx": "networkx",
    "openpyxl": "openpyxl",
    "pydyf": "pydyf",
    "segno": "segno",
}
UNUSED_FOLDERS = {"__pycache__", "tests", "include", "f2py", "_examples"}
UNUSED_ENDINGS = {".pyi", ".pxd", ".a", ".c", ".h"}
Files = dict[str, bytes]


def python_for_browser(runtime: Path) -> tuple[Files, str]:
    """The parts that web/interpreter.js starts from, the large assets, and their licences."""
    with ZipFile(runtime / WHEEL) as wheel:
        numpy = {name: wheel.read(name) for name in wheel.namelist() if not name.endswith("/")}
    sources = {name: content for name, content in (numpy | _libraries() | _own()).items() if _is_used(name)}
    sources |= dict(map(_metadata, LIBRARIES))
    folders = tuple(f"assets/{folder}/" for folder in LARGE_ASSETS)
    later = {name: sources.pop(name) for name in list(sources) if name.startswith(folders)}
    parts = {
        file: (runtime / file).read_bytes() for file in ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm")
    }
    parts["pyodide-lock.json"] = (runtime / "pyodide-lock.json").read_bytes()
    parts |= {
        "python_stdlib.zip": (runtime / "python_stdlib.zip").read_bytes(),
        "packages": _archive(sources),
    }
    return parts | _compiled(parts) | {
        name: later[name] for name in later if not name.endswith(".md")
    }, "\n\n".join(_licences(numpy))


def _is_used(name: str) -> bool:
    path = PurePosixPath(name)
    return (
        not UNUSED_FOLDERS & {*path.parts} and path.suffix not in UNUSED_ENDINGS and ".dist-info" not in name
    )


def _tree(folder: Path, name: str) -> Files:
    found = (file for file in sorted(folder.rglob("*")) if file.is_file() and file.suffix != ".pyc")
    return {f"{name}/{file.relative_to(folder).as_posix()}": file.read_bytes() for file in found}


def _libraries() -> Files:
    """As they are installed here. Those with a compiled part have the same in Python beside it."""
    trees = (_tree(Path(str(package_files(name))), name) for name in LIBRARIES.values())
    return {
        name: content
        for tree in trees
        for name, content in tree.items()
        if not name.endswith((".so", ".pyd"))
    }


def _metadata(name: str) -> tuple[str, bytes]:
    """Some libraries look up their own version."""
    version = distribution(name).version
    return (
        f"{name.replace('-', '_')}-{version}.dist-info/METADATA",
        f"Name: {name}\nVersion: {version}\n".encode(),
    )


def _own() -> Files:
    """A file's contents decide how it is read, so a photograph keeps its name when it is decoded."""
    code = {name: content for name, content in _tree(PACKAGE, "lcnn_viz").items() if "/assets/" not in name}
    code.pop("lcnn_viz/app.py", None)  # As in a checkout, the assets are then beside the package.
    photos = {
        f"assets/{file.relative_to(ASSETS).as_posix()}": _as_pam(file) for file in ASSETS.rglob("*.png")
    }
    code["bytecode.py"] = code[
        "lcnn_viz/hosts/site/bytecode.py"
    ]  # Its package needs libraries that stay here.
    teachers = (each for each in GUIDES.values() if each not in OURS)
    guides = {f"guides/{name}": file.read_bytes() for each in teachers for name, file in each.files.items()}
    return code | _tree(ASSETS, "assets") | photos | guides


def _as_pam(file: Path) -> bytes:
    with Image.open(file) as image:
        samples = np.atleast_3d(np.asarray(image))
    height, width, depth = samples.shape
    return (
        f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL 255\nENDHDR\n".encode()
        + samples.tobytes()
    )


def _archive(files: Mapping[str, bytes]) -> bytes:
    """A line of JSON with the names and sizes, then the contents. JavaScript unpacks it in one pass."""
    sizes = json.dumps({name: len(content) for name, content in files.items()})
    return b"".join([sizes.encode(), b"\n", *files.values()])


def _compiled(parts: Files) -> Files:
    """Only that Python can write its own bytecode, so Deno runs it here."""
    with TemporaryDirectory() as scratch:
        for name, content in parts.items():
            Path(scratch, name).write_bytes(content)
        options = ["run", "--no-config", f"--allow-read={scratch}", f"--allow-write={scratch}"]
        script = [str(WEB / "compile.js"), *LIBRARIES.values()]
        if failure := run([deno(), *options, *script], Path(scratch)):
            raise NoRuntime(f"Pyodide did not start on this computer. {failure}")
        return {name: Path(scratch, name).read_bytes() for name in ("python_stdlib.zip", "packages")}


def _licences(numpy: Files) -> Iterator[str]:
    def section(title: str, *texts: str) -> str:
        return "\n\n".join([f"{'=' * 79}\n{title}\n{'=' * 79}", *texts])

    kept = Path(__file__).with_name("licences")
    pyodide = f"Pyodide {PYODIDE}, unchanged. Its source is at https://github.com/pyodide/pyodide"
    yield section(pyodide, (kept / "Pyodide.txt").read_text(encoding="utf-8"))
    yield section(f"Python {PYTHON}, within Pyodide", (kept / "Python.txt").read_text(encoding="utf-8"))
    yield section("The C libraries within Pyodide", (kept / "Libraries.txt").read_text(encoding="utf-8"))
    yield section(
        f"NumPy {NUMPY}", *(text.decode() for name, text in numpy.items() if "-info/licenses/" in name)
    )
    for each in map(distribution, [*LIBRARIES, "plotly", "lcnn-viz"]):
        texts = (
            file for file in each.files or () if "LICEN" in file.name and file.parts[0].endswith("-info")
        )
        yield section(f"{each.name} {each.version}", *(file.read_text("utf-8") for file in texts))
