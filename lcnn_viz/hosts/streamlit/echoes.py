"""Tells a student's edits from the echoes of old values.

A browser sends every widget's value with every action. If it acts before it has seen our last reply, the
widgets that we have just set come back with their old values, and Streamlit reports those as edits.
"""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Echoes:
    overwritten: dict[str, object] = field(default_factory=dict)  # What widgets showed before we set them.
    doubtful: list[Callable[[], None]] = field(default_factory=list)  # Edits back to such a value.
    acted: bool = False  # Something that is no echo has caused this run.
    behind: bool = False  # This run was asked for with echoes.

    def note(self, key: str, shown: object, wanted: object) -> None:
        if shown == wanted:
            self.overwritten.pop(key, None)
        else:
            self.overwritten[key] = shown

    def receive(self, key: str, value: object, edit: Callable[[], None]) -> None:
        if key in self.overwritten and self.overwritten[key] == value:
            self.doubtful.append(edit)
        else:
            edit()

    def settle(self) -> None:
        """After a run's callbacks. A doubtful edit is real if nothing else can have caused the run."""
        if len(self.doubtful) == 1 and not self.acted:
            self.doubtful.pop()()
        self.behind, self.doubtful, self.acted = bool(self.doubtful), [], False
