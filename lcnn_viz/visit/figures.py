"""A lesson's scene and notes, built once for everyone who has the same settings, and what is done with it."""

from base64 import b64decode
from dataclasses import replace
from hashlib import sha256
from time import monotonic
from typing import NamedTuple

from lcnn_viz.core import limits
from lcnn_viz.lessons.lesson import Event, Lesson
from lcnn_viz.player import Scene
from lcnn_viz.player.controls import Download
from lcnn_viz.player.gif import gif_of
from lcnn_viz.player.html import page_html
from lcnn_viz.player.pdf import pdf_of
from lcnn_viz.player.pictures import beamer_frames
from lcnn_viz.player.wire_format import packed
from lcnn_viz.work.cache import CACHE
from lcnn_viz.work.jobs import Job, SharedJob
from lcnn_viz.work.priority import PRIORITY

DRAFT_SECONDS = 0.5
EXPORTS = ("html", "gif", "pdf", "beamer")


class Figure(NamedTuple):
    scene: Scene
    digest: str  # A browser that has this scene is not sent it again.
    notes: str


def figure_job(lesson: Lesson) -> SharedJob[Figure]:
    """It raises an InputError if the settings cannot be shown."""

    def build() -> Job[Figure]:
        return _figure(lesson, (yield from lesson.build()))

    return SharedJob.shared(lesson, build)


def draft_figure(lesson: Lesson, turns: int) -> Figure | None:
    """Everyone who waits for a job shares one. It is drawn anew as it ages, if the job has had a turn."""

    def draw() -> tuple[Figure | None, int, float]:
        scene = lesson.draft()
        return _figure(lesson, scene) if scene else None, turns, monotonic()

    figure, turns_then, drawn = CACHE.get(key := ("draft", lesson), draw)
    if turns != turns_then and monotonic() - drawn > DRAFT_SECONDS:
        CACHE.forget(key)
        figure, _, _ = CACHE.get(key, draw)
    return figure


def _figure(lesson: Lesson, scene: Scene) -> Figure:
    scene = packed(scene)
    return Figure(scene, sha256(scene.json.encode()).hexdigest()[:16], lesson.notation.worded(lesson.notes()))


def with_selection(scene: Scene | None, event: Event) -> Event:
    """The player counts in the order of the notation, and a lesson always in the paper's."""

    def has(kind: str, place: int) -> bool:
        return scene is not None and kind in scene.kinds and 0 <= place < scene.kinds[kind].count

    def item(kind: str, place: int) -> int:
        return scene.kinds[kind].item(place) if scene and has(kind, place) else place

    kind, place = event.get("kind", ""), event.get("index", 0)
    places = event.get("held", {}) | ({kind: place} if kind and "held" in event else {})
    held = {each: item(each, at) for each, at in places.items()}
    pin = scene.pin_at(kind, place) if scene and has(kind, place) else None
    return {**event, "index": item(kind, place), "held": held, "pin": pin}


def exported(scene: Scene, event: Event, name: str) -> Download:
    if event["name"] == "html":
        opened = replace(
            scene, pin=event["pin"], predict=bool(event.get("predict")), enlarged=event.get("panel", 0)
        )
        return Download(f"{name}.html", page_html(opened).encode())
    if event["name"] == "gif":
        frames, (width, height) = PRIORITY.giving_way(map(b64decode, event["frames"])), event["size"]
        limits.GIF_PIXELS.check(len(event["frames"]) * width * height, "The animation")
        return Download(f"{name}.gif", gif_of(frames, (width, height), scene.pace / event["speed"]))
    pdf = pdf_of(event, scene.title)
    if event["name"] == "pdf":
        return Download(f"{name}.pdf", pdf)
    return Download(f"{name}-frames.zip", beamer_frames(pdf, len(event["pages"]), f"{name}-frames"))
