"""A small class of real clients."""

from benchmarks import lecture_hall
from benchmarks.harness import COMMAND, running_app


def test_a_class_fits_where_programs_start_with_few_open_files():
    with running_app(["sh", "-c", 'ulimit -Sn 30; exec "$@"', "sh", *COMMAND]) as app:
        students = lecture_hall.together(
            40, lambda number: lecture_hall.opening(app.url, "windows?", number)[1]
        )
    assert [each.errors for each in students] == [[]] * 40
    assert len({each.digest for each in students}) == 40
