"""The site's pages, and the files that they share."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

from lcnn_viz.exercises.worksheet import TEMPLATES
from lcnn_viz.hosts.site.folder import SUPPORT, WEB
from lcnn_viz.lessons.catalogue import NEXT, menu, menu_entry, pages
from lcnn_viz.lessons.guides.guide import Guide
from lcnn_viz.lessons.lesson import Lesson
from lcnn_viz.paths import ASSETS
from lcnn_viz.player.html import plotly_file, script, web_file
from lcnn_viz.visit.text import page_text
from lcnn_viz.visit.view import page_markup


def site_files(ahead: dict[str, list[str]], python: dict[str, str], licences: str) -> dict[str, str]:
    """By their names in the folder. web/types.d.ts describes what the script is told."""
    described = {slug: _page(page) for slug, page in pages().items()}
    replies = {slug: files[0] for slug, files in ahead.items()}
    site = {"pages": described, "markup": page_markup(), "replies": replies, "python": python}
    site["worker"] = script("worker.js", WEB)
    shared = {
        "script.js": f'"use strict"; globalThis.lcnnSite = {json.dumps(site)}; {{{script("site.js", WEB)}}}',
        "style.css": web_file("theme.css") + web_file("site.css", WEB),
        "plotly.js": plotly_file().read_text(encoding="utf-8"),
    }
    addresses = {Path(name).stem: _address(name, text) for name, text in shared.items()}
    template = TEMPLATES.from_string(
        web_file("page.html", WEB), {"sections": _sections(), "support": SUPPORT}
    )
    files = {
        page["file"]: template.render(
            slug=slug, pages=described, ahead=ahead[slug], words=_words(pages()[slug]), **addresses
        )
        for slug, page in described.items()
    }
    credits = [
        file.read_text(encoding="utf-8")
        for file in sorted(ASSETS.rglob("*"))
        if file.suffix in (".md", ".txt", "") and file.is_file()
    ]
    files[f"{SUPPORT}/credits.txt"] = "\ufeff" + "\n\n".join([*credits, licences])  # The mark says UTF-8.
    files[f"{SUPPORT}/icon.svg"] = (ASSETS / "icon.svg").read_text(encoding="utf-8")
    return files | dict(zip(addresses.values(), shared.values(), strict=True))


def _words(page: type[Lesson] | Guide) -> tuple[str, list[str]]:
    """The heading and the sections, as HTML. The page's file has them, to be read while Python starts."""
    if isinstance(page, Guide):
        return page.opening.words, [f"<h3>{step.title}</h3>{step.words}" for step in page.steps]
    heading, sections = page_text(page.slug, page().notation)
    return heading, [html for _, html in sections]


def _sections() -> dict[str, dict[str, str]]:
    """The menu: in each section, every entry's title and the slug that it leads to."""
    return {
        section: {title: page.slug for title, page in map(menu_entry, listed)}
        for section, listed in menu().items()
    }


def _address(name: str, text: str) -> str:
    """It holds the file's digest, so no browser mixes two exports."""
    return f"{SUPPORT}/{sha256(text.encode()).hexdigest()[:8]}-{name}"


def _page(lesson: type[Lesson] | Guide) -> dict[str, Any]:
    following = None if isinstance(lesson, Guide) else NEXT.get(lesson)
    return {
        "file": f"{lesson.slug or 'index'}.html",
        "title": lesson.title,
        "listedAs": menu_entry(lesson)[1].slug,
        "next": following and following.slug,
    }
