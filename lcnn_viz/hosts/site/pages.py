"""Every file of the course, by its name in the folder."""

from typing import Any

from markupsafe import Markup

from lcnn_viz.core.notation import PAPER
from lcnn_viz.exercises import LEVELS, TOPICS
from lcnn_viz.exercises.quiz import CONVENTIONS
from lcnn_viz.hosts.site.folder import SUPPORT
from lcnn_viz.hosts.site.questions import RULES, question_sets
from lcnn_viz.hosts.site.rendering import TEMPLATES, WEB, file_of, links_in
from lcnn_viz.hosts.site.store import Store
from lcnn_viz.hosts.site.views import views_of
from lcnn_viz.lessons.catalogue import LESSONS, NEXT, SECTIONS
from lcnn_viz.lessons.lesson import prose_sections
from lcnn_viz.lessons.paper import lesson as paper
from lcnn_viz.paths import ASSETS
from lcnn_viz.player import Scene
from lcnn_viz.player.html import PLOTLY_JS, player_html, script, web_file


def course_files() -> dict[str, str]:
    store = Store()
    pages = {}
    links = [link.partition("?") for link in links_in("\n\n".join(each.prose() for each in LESSONS.values()))]
    for lesson in (each for slug, each in LESSONS.items() if slug not in ("exercises", "paper")):
        views = views_of(lesson, [query for slug, _, query in links if slug == lesson.slug], store)
        pages[lesson.slug] = _page("lesson" if lesson.slug else "start", lesson.slug, data=views)
    topics = {name: topic.title for name, topic in TOPICS.items()}
    pages["exercises"] = _page(
        "exercises",
        "exercises",
        data={"rules": RULES, "sets": question_sets(store), "topics": topics},
        levels=LEVELS,
        conventions=CONVENTIONS,
    )
    pages["paper"] = _page("paper", "paper", paper=paper)
    return {**{file_of(slug): page for slug, page in pages.items()}, **_shared_files(), **store.files}


def _page(template: str, slug: str, **fields: Any) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(
        slug=slug,
        lesson=LESSONS[slug](),
        sections=SECTIONS,
        following=NEXT.get(LESSONS[slug]),
        support=SUPPORT,
        player=Markup(player_html(Scene(LESSONS[slug].title))),
        prose_sections=lambda prose: prose_sections(PAPER.worded(prose)),
        **fields,
    )


def _shared_files() -> dict[str, str]:
    copied = [WEB / "course.css", PLOTLY_JS, ASSETS / "icon.svg"]
    files = {file.name: file.read_text(encoding="utf-8") for file in copied}
    credits = [
        (ASSETS / name).read_text(encoding="utf-8") for name in ("photos/CREDITS.md", "digits/README.md")
    ]
    files |= {"player.js": script("standalone.js"), "player.css": web_file("player.css")}
    for entry in ("lesson.js", "exercises.js"):  # A block keeps their names apart from the player's.
        files[entry] = "\n".join(['"use strict"; {', script(entry, WEB), "}"])
    files["credits.txt"] = "\n\n".join(credits)
    return {f"{SUPPORT}/{name}": text for name, text in files.items()}
