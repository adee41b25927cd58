"""What a change takes away of a student's work. Settings and groups say themselves that they are `work`."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from lcnn_viz.settings.link import Settings


def lost_work(
    old: Settings, new: Settings, altered: Collection[str] = (), examples: Sequence[Settings] = ()
) -> list[str]:
    """The words for each piece that `new` lacks.

    The settings and groups in `altered` were changed on purpose. What an example has is nobody's work.
    """
    pieces = zip(*map(_work_in, (old, new, type(old)(), *examples)), strict=True)
    lost = (
        words
        for (names, words, before), (_, _, after), *ready_made in pieces
        if not names.intersection(altered)
        and all(before != value for _, _, value in ready_made)
        and not _keeps(after, before)
    )
    return list(dict.fromkeys(lost))


def work_parameters(settings: type[Settings]) -> set[str]:
    """The names in a link that hold work."""
    return {
        name
        for member in settings.members().values()
        for name, each in member.default.settings().items()
        if member.linked and (member.work or each.work)
    }


def _work_in(settings: Settings) -> Iterator[tuple[set[str], str, Any]]:
    """Each piece's names, its words and its value."""
    for name, member in settings.members().items():
        group = getattr(settings, name)
        if member.work:
            yield {name}, member.work, group
        elif member.linked:
            for each in group.settings().values():
                if each.work:
                    yield {name, each.name}, each.work, getattr(group, each.name)


def _keeps(after: Any, before: Any) -> bool:
    """
    >>> _keeps((1, 2, 3), (3, None, 1)), _keeps((1, 2), (1, 3)), _keeps("a", "b")
    (True, False, False)
    """
    if isinstance(before, tuple) and isinstance(after, tuple):
        return {*before} - {None} <= {*after}
    return bool(before == after)
