"""A setting is declared once, as a field of a Group: its default, its spelling and its label."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, dataclass, field, fields
from functools import cache, partial
from inspect import get_annotations
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from lcnn_viz.core.errors import InputError
from lcnn_viz.data.readers.reading import quoted
from lcnn_viz.settings.fields import Spelling
from lcnn_viz.settings.uploads import UPLOADS, Attached, read_uploads

T = TypeVar("T")
Parameters = Mapping[str, str]
"""What follows the ? of a link."""


class Setting(NamedTuple):
    name: str
    default: Any
    spelling: Spelling[Any]
    label: str
    work: str = ""


def setting(default: T, spelling: Spelling[Any], label: str = "", work: str = "") -> T:
    """If it holds what a student made, `work` has the words for that, such as "your layers"."""
    return field(default=default, metadata={"spelling": spelling, "label": label, "work": work})


@dataclass(frozen=True, kw_only=True)
class Group:
    """Settings that belong together. A link calls each by its name, unless `renamed` has another."""

    renamed: ClassVar[Mapping[str, str | None]] = {}  # None leaves an inherited setting out.

    @classmethod
    @cache
    def settings(cls) -> dict[str, Setting]:
        """By their names in a link. Inherited ones come last."""
        ordered = sorted(fields(cls), key=lambda each: each.name not in get_annotations(cls))
        return {
            name: Setting(each.name, each.default, **each.metadata)
            for each in ordered
            if each.default is not MISSING and (name := cls.renamed.get(each.name, each.name))
        }

    @classmethod
    def read(cls, link: Parameters, attached: Attached, problems: list[str]) -> Self:
        """A parameter that cannot be read is noted in `problems`, and the others are used."""
        given = {}
        for name, each in cls.settings().items():
            if (text := link.get(name)) is None:
                continue
            guard = partial(_noting, problems, name, text)
            with guard():
                is_upload = each.spelling is UPLOADS
                given[each.name] = (
                    read_uploads(text, attached, guard) if is_upload else each.spelling.read(text)
                )
        return cls.fitted(given, problems)

    @classmethod
    def fitted(cls, given: dict[str, Any], problems: list[str]) -> Self:
        """The group with these values, and defaults that fit them."""
        return cls(**given)

    def to_link(self) -> dict[str, str]:
        """Whatever differs from its default."""
        return {
            name: each.spelling.write(value)
            for name, each in self.settings().items()
            if (value := getattr(self, each.name)) != each.default
        }


@contextmanager
def _noting(problems: list[str], name: str, text: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        problems.append(f"The link has {name}={quoted(text)}, which could not be used. {error}")
