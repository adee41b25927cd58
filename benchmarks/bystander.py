"""One who changes a small setting five times a second, always to a scene that nobody has asked for.

It has a process of its own, so that the threads of a simulated crowd do not count towards its times.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from subprocess import PIPE, Popen
from threading import Thread

from benchmarks.student import Student

PAUSE = 0.2


@contextmanager
def bystander(url: str) -> Iterator[list[float]]:
    """Once the block has ended, the list has the milliseconds of each reply."""
    times: list[float] = []
    command = [sys.executable, "-m", __name__, url]
    with Popen(command, stdin=PIPE, stdout=PIPE, cwd=Path(__file__).parents[1]) as process:
        assert process.stdout and process.stdout.readline()  # Its page is open.
        yield times
        times += map(float, process.communicate()[0].split())
    assert process.returncode == 0


def _study(url: str) -> None:
    """Until the standard input is closed."""
    student = Student(url)
    student.open("windows")
    print("ready", flush=True)
    (listening := Thread(target=sys.stdin.read, daemon=True)).start()
    for turn in count():
        listening.join(PAUSE)
        size = turn % 6 + 6
        print(
            student.set("Input size, axis 1", str(size))
            if turn % 6
            else student.open(f"windows?seed={turn + 2}")
        )
        if not listening.is_alive():
            return


if __name__ == "__main__":
    _study(sys.argv[1])
