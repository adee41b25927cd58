"""A lesson's scene and notes, built once for everyone who has the same settings."""

from hashlib import sha256
from typing import NamedTuple

from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.player import Scene
from lcnn_viz.player.wire_format import packed
from lcnn_viz.work.jobs import Job, Task


class Figure(NamedTuple):
    scene: Scene
    digest: str  # A browser that has this scene is not sent it again.
    notes: str


def figure_task(lesson: Lesson) -> Task[Figure]:
    """It raises an InputError if the settings cannot be shown."""

    def build() -> Job[Figure]:
        scene = packed((yield from lesson.build()))
        return Figure(
            scene, sha256(scene.json.encode()).hexdigest()[:16], lesson.notation.worded(lesson.notes())
        )

    return Task.shared(lesson, build)
