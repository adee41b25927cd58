"""Every parameter that a link may have."""

from lcnn_viz.lessons.catalogue import LESSONS


def parameters_of(lesson):
    members = lesson.members().values()
    return {
        name: each for member in members if member.linked for name, each in member.default.settings().items()
    }


PARAMETERS = sorted({name for lesson in LESSONS.values() for name in parameters_of(lesson)})
