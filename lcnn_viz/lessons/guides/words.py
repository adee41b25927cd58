"""A teacher's Markdown as HTML. Their own HTML stays text, and nothing in it loads or runs."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from lcnn_viz.core.errors import InputError
from lcnn_viz.lessons.guides.formulas import mathml
from lcnn_viz.lessons.guides.pictures import embedded, picture_path
from lcnn_viz.lessons.guides.source import Line, blaming
from lcnn_viz.settings.link import Link

OUTSIDE = re.compile(r"https?://(?!(localhost|127\.0\.0\.1)[:/])|mailto:", re.IGNORECASE)
OURS = re.compile(r"https?://|[\w./-]*(\?|$)", re.IGNORECASE)
# A $ that is no price: before a name or a command, after a name, or beside the signs of TeX.
OPEN_FORMULA = re.compile(r"\$[a-zA-Z\\({]|[a-z}]\$(?!\d)|\$.*[\\^_]|[\\^_].*\$")
NOT_THE_SCENES = ("embed", "embed_options", "present", "page")


class Reference(NamedTuple):
    link: Link
    line: Line


def pasted_link(text: str) -> Link:
    """As it comes from the address bar of the app or the site, whatever their host.

    >>> pasted_link("<https://example.edu/cnn/windows.html?shape=6,7&present=1#top>")[:2]
    ('windows', {'shape': '6,7'})
    """
    address = re.sub(r"^\[.*\]\((.*)\)$", r"\1", text).strip("<>`").partition("#")[0]
    path, _, query = address.replace("&amp;", "&").replace("\\&", "&").partition("?")
    page, parameters, _ = Link.parse(f"{re.sub(r'^[a-z]+://[^/]*', '', path).rstrip('/')}?{query}")
    page = (parameters or {}).get("page", page)  # On a disk, the site names its page so.
    return Link(page, {name: text for name, text in (parameters or {}).items() if name not in NOT_THE_SCENES})


@cache
def _markdown() -> MarkdownIt:
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    vars(markdown).update(validateLink=lambda _: True)  # Renderer refuses a bad link, and names its line.
    dollars = {"allow_labels": False, "allow_space": False, "allow_digits": False, "double_inline": True}
    markdown.block.ruler.before("paragraph", "formula_ahead", _formula_ahead, {"alt": ["paragraph"]})
    return markdown.use(dollarmath_plugin, **dollars)


def _formula_ahead(state: StateBlock, line: int, _: int, only_asks: bool) -> bool:
    """A line that opens $$ ends a paragraph, with no blank line between."""
    above, opens = state.getLines(state.line, line, 0, False), state.getLines(line, line + 1, 0, False)
    return only_asks and opens.strip() == "$$" and above.count("$$") % 2 == 0


class Renderer:
    """Renders the parts of one step, and collects their phrases, pictures and links to our pages."""

    def __init__(self) -> None:
        self.phrases: list[Reference] = []
        self.references: list[Reference] = []
        self.pictures: list[Path] = []

    def block(self, lines: Sequence[Line]) -> str:
        return self._html(_markdown().parse("\n".join(line.text for line in lines)), lines)

    def inline(self, line: Line, text: str) -> str:
        return self._html(_markdown().parseInline(text), [line])

    def _html(self, tokens: list[Token], lines: Sequence[Line]) -> str:
        row = 0
        for block in tokens:
            row = block.map[0] if block.map else row
            for token in block.children or [block]:
                with blaming(lines[row]):
                    breaks = token.type.endswith("break") + token.content.count("\n")
                    self._rewrite(token, lines[row])
                row = min(row + breaks, len(lines) - 1)
        return str(_markdown().renderer.render(tokens, _markdown().options, {}))

    def _rewrite(self, token: Token, line: Line) -> None:
        if token.type == "image":
            self.pictures.append(picture_path(unquote(str(token.attrs["src"])), line.file.parent))
            token.attrs["src"] = embedded(line.file.parent / self.pictures[-1])
        if token.type == "text" and "$$" in token.content:
            raise InputError("This formula has no closing $$.")
        unescaped = line.text.replace(r"\$", "")
        if token.type == "text" and OPEN_FORMULA.search(token.content) and OPEN_FORMULA.search(unescaped):
            raise InputError(r"This $ opens or closes no formula. Write $x^2$ with no space inside, or \$.")
        if token.type.startswith("math_"):
            token.content, token.type = mathml(token.content, token.type != "math_inline"), "html_inline"
        if token.type == "link_open":
            token.attrs = {**self._target(str(token.attrs["href"]), line)}

    def _target(self, href: str, line: Line) -> dict[str, str]:
        if OUTSIDE.match(href):
            return {"href": href, "target": "_blank", "rel": "noreferrer"}
        if not OURS.match(href):
            raise InputError(f'"{unquote(href)}" is not a web address, one of our pages, or a phrase.')
        link = pasted_link(href)
        if href.startswith("?"):
            self.phrases.append(Reference(link, line))
            named = {"data-panel": panel} if (panel := (link.parameters or {}).get("panel")) else {}
            return {"href": "#", "role": "button", "data-phrase": str(len(self.phrases)), **named}
        self.references.append(Reference(link, line))
        return {"href": f"{link.page}?{link.query}".rstrip("?") or "./"}
