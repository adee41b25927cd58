"""A page's settings, to and from its link. It has only the groups that it shows, so it leaks no others."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar
from urllib.parse import parse_qsl, urlencode

from lcnn_viz.core import limits
from lcnn_viz.core.errors import InputError
from lcnn_viz.settings.group import Group, Parameters, Setting
from lcnn_viz.settings.pin import Mode, Pin
from lcnn_viz.settings.uploads import UPLOADS, Attached, Upload, unattached

G = TypeVar("G", bound=Group)


class Link(NamedTuple):
    """With no parameters at all, it leads to the page as the student left it."""

    page: str
    parameters: Parameters | None = None
    uploads: Collection[Upload] = ()

    @classmethod
    def parse(cls, address: str) -> "Link":
        """
        >>> Link.parse("http://localhost:8501/windows?shape=6,7")[:2]
        ('windows', {'shape': '6,7'})
        """
        path, _, query = address.partition("?")
        page = path.rpartition("/")[2].removesuffix("index.html").removesuffix(".html")  # As the site has it.
        return cls(page, dict(parse_qsl(query, keep_blank_values=True)))

    def address(self, start: str) -> str:
        """In the app or the site that has its Start page at this address.

        >>> [Link("windows", {"seed": "2"}).address(start) for start in ("/app/", "/site/index.html")]
        ['/app/windows?seed=2', '/site/windows.html?seed=2']
        """
        home = start.removesuffix("index.html")
        page = self.page if home == start else f"{self.page or 'index'}.html"
        return f"{home}{page}?{self.query}".rstrip("?")

    @property
    def query(self) -> str:
        return urlencode(
            self.parameters or {}, safe=",:;*", errors="replace"
        )  # A file may name half an emoji.


class Member(NamedTuple):
    """One of a page's groups. Pages share the groups that have the same key."""

    default: Group
    key: str
    linked: bool = True
    local: bool = False  # Only a link that shows it sets it, so other groups may have the same names.
    work: str = ""  # If the whole group is one piece of a student's work, the words for it.


def group(default: G, key: str = "", linked: bool = True, local: bool = False, work: str = "") -> G:
    """A field of Settings. Its key is its name, unless one is given. An unlinked one is in no link."""
    return field(default=default, metadata={"key": key, "linked": linked, "local": local, "work": work})


@dataclass(frozen=True, kw_only=True)
class Settings:
    mode: Mode = group(Mode())

    @classmethod
    @cache
    def members(cls) -> dict[str, Member]:
        return {
            each.name: Member(each.default, **{**each.metadata, "key": each.metadata["key"] or each.name})
            for each in sorted(fields(cls), key=lambda each: each.name in ("mode", "writing"))
            if isinstance(each.default, Group)
        }

    @classmethod
    def load(
        cls, source: Callable[[Member], Parameters], attached: Attached = unattached
    ) -> tuple[Self, list[str]]:
        """The settings, and a message for each thing on show that could not be used."""
        problems: dict[str, list[str]] = {name: [] for name in cls.members()}
        groups: dict[str, Any] = {
            name: each.default.read(source(each), attached, problems[name])
            for name, each in cls.members().items()
        }
        settings = cls(**groups)
        return settings, list(dict.fromkeys(each for name in settings.on_show() for each in problems[name]))

    @classmethod
    def read(cls, link: Parameters, attached: Attached = unattached) -> tuple[Self, list[str]]:
        limits.LINK_CHARACTERS.check(sum(map(len, link.values())), "The link")
        return cls.load(lambda member: link if member.linked else {}, attached)

    @classmethod
    def from_query(cls, query: str, attached: Attached = unattached) -> Self:
        """The settings of "shape=6,7&…", all of which must be readable."""
        settings, problems = cls.read(dict(parse_qsl(query, keep_blank_values=True)), attached)
        if problems:
            raise InputError(" ".join(problems))
        return settings

    def completed(self, link: Link) -> Link:
        """What a link in the page's own words stands for."""
        return link

    def hidden(self) -> Collection[str]:
        """The linked groups that have no part in the page as it now is."""
        return ()

    def on_show(self) -> list[str]:
        hidden = self.hidden()
        return [name for name, each in self.members().items() if each.linked and name not in hidden]

    def shown(self) -> Self:
        """Only what the page shows. The link and the scene are both made from this, so they agree."""
        on_show = self.on_show()
        unseen: dict[str, Any] = {n: each.default for n, each in self.members().items() if n not in on_show}
        return replace(self, **unseen)

    def for_link(self) -> Self:
        """What the page shows, whatever is selected in it."""
        return replace(self.shown(), mode=Mode())

    def to_link(self) -> dict[str, str]:
        shown = self.shown()
        return {
            name: text for each in self.on_show() for name, text in getattr(shown, each).to_link().items()
        }

    def uploads(self) -> Iterator[Upload]:
        for name, member in self.members().items():
            for each in member.default.settings().values():
                if each.spelling is UPLOADS:
                    yield from filter(None, getattr(getattr(self, name), each.name))

    @property
    def pin(self) -> Pin | None:
        return self.mode.pin

    def __getitem__(self, name: str) -> Any:
        return getattr(getattr(self, self._holders(name)[0]), name)

    def setting(self, name: str) -> Setting:
        return self.members()[self._holders(name)[0]].default.settings()[name]

    def changed(self, **changes: Any) -> Self:
        """With new values for whole groups, or for single settings."""
        settings = self
        for name, value in changes.items():
            groups: dict[str, Any] = {name: value}
            if not isinstance(value, Group):
                groups = {
                    each: replace(getattr(settings, each), **{name: value}) for each in self._holders(name)
                }
            settings = replace(settings, **groups)
        return settings

    def _holders(self, name: str) -> list[str]:
        """The groups with a setting of this name: those on show, if there are any."""
        holders = [each for each in self.members() if name in vars(getattr(self, each))]
        return [each for each in holders if each in self.on_show()] or [holders[0]]
