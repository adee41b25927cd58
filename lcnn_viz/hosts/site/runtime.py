"""Pyodide, NumPy's wheel for it, and Deno, which runs it here. Each is fetched once, and cached."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

PYODIDE, NUMPY, DENO = "314.0.8", "2.6.0", "2.9.10"
PYTHON, PLATFORM = "3.14", "pyemscripten_2026_0_wasm32"
WHEEL = f"numpy-{NUMPY}-cp314-cp314-{PLATFORM}.whl"
CHECKSUMS = {
    "pyodide.mjs": "1bb8cc14f9405aaa7cd4e00c12edd0a8539de9cc026618d6ee5a9663f367dc70",
    "pyodide.asm.mjs": "22514b8be6980e28a02c8b1d6387ce8dfe666fc4edf8d547cff5dce29ff4d972",
    "pyodide.asm.wasm": "e14d49ceca9b4a0e274ea918f3a898de2d3880b6e5573a6cfe1a2267ecc70329",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
    "python_stdlib.zip": "2bd3394a145bfbbe5bbc9d9d6ab9136abbb986c6fef6c142b3a2962227aa5c28",
    WHEEL: "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
}
PIP = [sys.executable, "-m", "pip"]
FETCH_PYODIDE = ["cache", "--no-config", f"npm:pyodide@{PYODIDE}"]
FETCH_NUMPY = [
    "download",
    "--no-deps",
    f"--platform={PLATFORM}",
    f"--python-version={PYTHON}",
    f"numpy=={NUMPY}",
]
PATIENCE = 600  # Seconds, for one program.


class NoRuntime(Exception):
    """Its message says what is missing, and how to supply it."""


def runtime_folder() -> Path:
    """The folder that has every file of CHECKSUMS."""
    folder = _cache()
    failures = _fetch(missing, folder) if (missing := _missing(folder)) else []
    if missing := _missing(folder):
        raise NoRuntime(
            f"{folder} lacks these files, or they have the wrong checksums: {', '.join(missing)}.\n"
            + "".join(f"{each}\n" for each in failures)
            + "Export again with a network, or copy that folder from a computer that has exported. "
            f"Its files are those of `npm pack pyodide@{PYODIDE}` and `pip {' '.join(FETCH_NUMPY)}`."
        )
    return folder


def deno() -> str:
    """The program's path. Where pip has no Deno, as on Windows for ARM, one on PATH serves."""
    home = _cache() / f"deno-{DENO}-{sysconfig.get_platform()}"
    failure = None
    if not shutil.which("deno", path=home / "bin"):
        install = [*PIP, "install", "--retries=1", "--only-binary=:all:", "--upgrade", f"--target={home}"]
        with TemporaryDirectory() as scratch:
            failure = run([*install, f"deno=={DENO}"], Path(scratch))
    if program := shutil.which("deno", path=home / "bin") or shutil.which("deno"):
        return program
    raise NoRuntime(
        f"The export needs Deno, and could not fetch it into {home}.\n{failure}\n"
        "Export again with a network, or put Deno on your PATH."
    )


def run(command: list[str], folder: Path) -> str | None:
    """Run Deno or pip in a scratch folder. The result says why it failed, if it did."""
    quiet = {"DENO_DIR": str(folder / "deno"), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    try:
        subprocess.run(
            command, cwd=folder, env=os.environ | quiet, capture_output=True, timeout=PATIENCE, check=True
        )
    except subprocess.SubprocessError as error:
        lines = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip().splitlines()
        reason = next((line for line in reversed(lines) if re.match(r"(?i)[\w.]*error:", line)), str(error))
        return f"{'pip' if command[0] == sys.executable else 'Deno'} said: {reason[:300]}"
    return None


def _cache() -> Path:
    usual = user_cache_path("lcnn-viz", appauthor=False) / f"pyodide-{PYODIDE}"
    return Path(os.environ.get("LCNN_VIZ_RUNTIME") or usual).absolute()


def _missing(folder: Path) -> list[str]:
    return [name for name in CHECKSUMS if not _is_right(folder / name)]


def _is_right(file: Path) -> bool:
    return file.is_file() and sha256(file.read_bytes()).hexdigest() == CHECKSUMS[file.name]


def _fetch(missing: list[str], folder: Path) -> list[str]:
    """Each client asks the registry that the user has configured for it."""
    commands = [[deno(), *FETCH_PYODIDE]] if set(missing) - {WHEEL} else []
    commands += [[*PIP, *FETCH_NUMPY, "--retries=1"]] if WHEEL in missing else []
    with TemporaryDirectory() as scratch:
        failures = [run(command, Path(scratch)) for command in commands]
        for name in missing:
            for file in filter(_is_right, Path(scratch).rglob(name)):
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / name)
    return [each for each in failures if each]
