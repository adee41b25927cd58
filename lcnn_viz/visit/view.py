"""A request and its reply. Every host passes these bytes along, and does no more.

Each is a line of JSON, which web/types.d.ts describes, and after it the bytes of any tables and files.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import sha256
from io import BufferedIOBase, BytesIO
from math import inf
from pathlib import Path
from string import Template
from typing import Any

from lcnn_viz.core import limits
from lcnn_viz.core.notation import Notation
from lcnn_viz.lessons import glossary
from lcnn_viz.player.controls import Control, markdown, note
from lcnn_viz.player.html import pin_option, player_style, web_file
from lcnn_viz.player.tables import sent_whole
from lcnn_viz.player.wire_format import to_json
from lcnn_viz.settings.files import MissingFile, hold
from lcnn_viz.settings.uploads import Upload
from lcnn_viz.visit.figures import Figure, draft_figure
from lcnn_viz.visit.memory import PAGE, Memory
from lcnn_viz.visit.reader import article
from lcnn_viz.visit.refusals import reporting
from lcnn_viz.visit.text import page_text, rendered
from lcnn_viz.visit.visit import Visit
from lcnn_viz.work.priority import PRIORITY
from lcnn_viz.work.queue import QUEUE, Ticket, Turn

WEB = Path(__file__).with_name("web")


def page_markup() -> str:
    """What web/page.js starts from."""
    sheets = (web_file(f"{name}.css", WEB) for name in ("page", "text", "widgets", "guide"))
    style = "".join([player_style(), *sheets])
    entries = json.dumps([*glossary.terms(), *glossary.statements()], ensure_ascii=False).replace(
        "<", r"\u003c"
    )
    template = Template(web_file("page.html", WEB))
    return template.substitute(style=style, player=web_file("player.html"), glossary=entries)


def reply_to(message: bytes, given: Collection[Upload] = ()) -> bytes:
    return reply_to_stream(BytesIO(message), given)


def reply_to_stream(stream: BufferedIOBase, given: Collection[Upload] = ()) -> bytes:
    """The same request always has the same effect, so one that was lost on the way is simply sent again.

    Uploads that are `given` come from Python, as in a notebook, and not from a browser's files.
    """
    request = json.loads(stream.readline())
    visitor = str(request.get("visitor", ""))
    if "offer" in request:  # It only asks for its place, and is answered at once.
        place, wait = QUEUE.place_of(visitor, int(request["offer"]))
        return _line({"place": place, "wait": wait})
    with QUEUE.serving(visitor) as ticket, PRIORITY.request():
        for file, size in request.get("files", ()):
            hold(file, stream.read(size))
        try:
            return _answer(request, given, ticket)
        except MissingFile as missing:
            ticket.lacks_file = True
            return _line({"needs": missing.args[0]})


def _line(reply: Mapping[str, Any]) -> bytes:
    return json.dumps(reply).encode() + b"\n"


def _answer(request: Mapping[str, Any], given: Collection[Upload], ticket: Ticket) -> bytes:
    visit = Visit(Memory.restore(request["tab"], request["browser"], given), request["address"])
    handled = 0
    for event in request["events"]:
        if visit.must_wait(event):
            break
        visit.handle(event)
        if visit.making:
            break
        handled += 1
        if visit.download:  # A reply carries one file.
            break
    view, figure = view_of(visit, ticket)
    name, content = visit.download or (None, b"")
    view |= {"handled": handled, "download": name, **visit.memory.saved()}
    view |= _text(visit, request.get("textName"))
    if "partNames" in request:
        view |= _changed_parts(view["parts"], request["partNames"])
    scene, tables = _news(figure, request)
    view["tables"] = [[name, pages, len(part)] for name, pages, part in tables]
    head = f'{{"scene":{scene},{json.dumps(view, separators=(",", ":"))[1:]}\n'
    return b"".join([head.encode(), *(part for _, _, part in tables), content])


def _news(figure: Figure | None, request: Mapping[str, Any]) -> tuple[str, list[tuple[str, Any, bytes]]]:
    """What the browser lacks of the scene. It lists its tables, and over a network the pages it wants."""
    if not figure:
        return "null", []
    tables, is_new = figure.scene.tables, figure.digest != request["digest"]
    if not is_new:
        wanted = request.get("wanted", {}).items()
        return "null", [(name, pages, tables[name].pages(pages)) for name, pages in wanted if name in tables]
    if "tables" not in request:
        return to_json(figure.scene), []
    whole = sent_whole(tables, request["tables"], inf if request.get("isLocal") else limits.SENT_TABLES)
    return figure.scene.json, [(name, None, tables[name].content) for name in whole]


def _changed_parts(parts: Mapping[str, Any], known: Mapping[str, str]) -> dict[str, Any]:
    """Over a network, a browser names the controls that it has, part by part, and is sent the others."""
    names = {part: sha256(json.dumps(each).encode()).hexdigest()[:12] for part, each in parts.items()}
    return {
        "partNames": names,
        "parts": {part: parts[part] for part in parts if names[part] != known.get(part)},
    }


def _text(visit: Visit, known: str | None) -> dict[str, Any]:
    """The page's words, unless the browser has them."""
    lesson, guide = visit.lesson, visit.guide
    name = f"{guide.slug} {guide.digest}" if guide else f"{lesson.slug} {lesson.notation.name}"
    if name == known:
        return {"textName": name, "text": None}
    if guide:
        return {"textName": name, "text": ("", []), "article": article(guide)}
    return {"textName": name, "text": page_text(lesson.slug, lesson.notation)}


def view_of(visit: Visit, ticket: Ticket | None = None) -> tuple[dict[str, Any], Figure | None]:
    """What the page shows. A long job is given one turn, and the page asks again until it is done."""
    problems, figure, pin = list(visit.problems), None, None
    turn, ticket = Turn(), ticket or Ticket()
    with reporting(problems.append):
        if (job := visit.job()).progress:
            turn = QUEUE.work_on(job, ticket)
        if turn.progress:
            figure = draft_figure(visit.lesson.for_scene(), job.turns)
        elif figure := job.result:
            visit.memory.drawn = True
            visit.drop_lost_pin()
            pin = figure.scene.find(visit.lesson.pin)
        if visit.making and not turn.progress:
            turn = QUEUE.work_on(visit.making, ticket)
    lesson, parts = visit.lesson, visit.controls(problems.append)
    # A link with a fault stays in the address bar, to be mended, until something is changed.
    query = None if visit.problems and not visit.guide else visit.link().query
    if PAGE in visit.memory.refused:
        problems.append(visit.memory.refused[PAGE].message)
    parts["messages"] = [note(each, "error") for each in dict.fromkeys(problems)]
    parts["notes"] = [markdown(figure.notes)] if figure and figure.notes else []
    view = {
        "page": visit.link().page,
        "query": query,
        "on": visit.on_screen,
        "digest": figure and figure.digest,
        "options": {
            "pin": pin_option(pin),
            "present": lesson.mode.present,
            "predict": lesson.mode.predict,
            "panel": lesson.mode.panel,
            "hide": lesson.mode.hide,
        },
        "parts": {
            part: [_described(each, lesson.notation) for each in controls] for part, controls in parts.items()
        },
        **turn._asdict(),
        "ticks": lesson.is_running and bool(figure) and not turn.progress,
    }
    if visit.guide:
        view["reading"] = visit.reading(figure.scene if figure else None)
    return view, figure


def control_called(words: str, view: Mapping[str, Any]) -> dict[str, Any] | None:
    """For scripts: a control by its name, or as a person would call it, such as "Notation: PyTorch"."""

    def spoken(controls: Iterable[dict[str, Any]], switch: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
        for each in controls:
            yield switch + each["label"], each
            yield from spoken(
                each.get("children", ()), f"{each['label']}: " if each["kind"] == "switch" else ""
            )

    controls = list(spoken(each for part in view["parts"].values() for each in part))
    named = (each for _, each in controls if each["name"] == words)
    labelled = (each for call, each in controls if words in (call, each["label"]))
    return next(named, None) or next(labelled, None)


def _described(control: Control, notation: Notation) -> Mapping[str, Any]:
    names_a_file = control.kind == "card"
    looks = {
        "label": control.label if names_a_file else notation.worded(control.label),
        "name": control.name,
        **control.looks,
        "children": [_described(each, notation) for each in control.children],
    }
    if control.kind == "markdown":
        looks["value"] = rendered(looks["value"])
    return {"kind": control.kind, **{name: value for name, value in looks.items() if value not in (None, [])}}
