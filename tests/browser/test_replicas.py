"""Two replicas, on loopback: behind nginx, and taking turns."""

from contextlib import ExitStack
from itertools import cycle

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.harness import running_app
from lcnn_viz.paths import HOME
from tests.browser.driver import Driver
from tests.nginx import NGINX, SHIPPED, running_nginx


def table(first):
    """Too large for a link."""
    return "\n".join(",".join(str(first + 20 * i + j) for j in range(20)) for i in range(20)).encode()


def open_connections(replica):
    return sum(each.status == "ESTABLISHED" for each in psutil.Process(replica.process.pid).net_connections())


@pytest.fixture
def replicas(monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_BASE_URL_PATH", "cnn")
    with ExitStack() as stack:
        yield [stack.enter_context(running_app()) for _ in range(2)]


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
@pytest.mark.parametrize("site", [SHIPPED, HOME / "tests/released/nginx.conf"], ids=["shipped", "released"])
def test_a_student_behind_nginx_survives_the_loss_of_their_replica(new_page, tmp_path, replicas, site):
    with running_nginx(tmp_path, replicas, site) as proxy:
        student = Driver(new_page())
        student.page.goto(f"{proxy.url}/cnn/windows?embed=true")
        student.ready().unfold("Your own data").upload("table.csv", table(1000))
        student.expect("1020·")
        student.page.get_by_role("link", name="Next:").click()
        student.expect_link(r"/cnn/indices\?.*shape=20,20.*&embed=true$")
        student.page.go_back()
        student.expect("1020·")
        student.expect_link(r"/cnn/windows\?.*&embed=true$")
        idle, serving = sorted(replicas, key=open_connections)
        assert open_connections(idle) == 0 < open_connections(serving)

        serving.process.kill()
        student.set("Stride, axis 1", 9)
        student.expect_link("stride=9,")
        student.page.reload()
        student.expect("1020·")


def test_replicas_that_take_turns_serve_two_files_and_a_long_job(new_page, replicas):
    student, turns = Driver(new_page()), cycle(replicas)

    def to_the_next_replica(route):
        route.fulfill(response=route.fetch(url=f"{next(turns).url}/cnn/visit"))

    student.page.goto(f"{replicas[0].url}/cnn/windows")
    student.ready().unfold("Your own data").upload("input.csv", table(1000))
    student.ready().box("Use it as").select_option("Filter F1")
    student.settled().upload("filter.csv", table(5000))
    student.expect("1000·5000")
    student.page.route("**/visit", to_the_next_replica)
    for stride in (2, 3):  # The second replica has neither file.
        student.set("Stride, axis 1", stride)
        student.expect_link(f"stride={stride},")
    assert "1000·5000" in student.ready().readout
    student.page.goto(f"{replicas[0].url}/cnn/train?task=signals")
    student.expect("Epoch 30 of 30")
    expect(student.alerts).to_have_count(0)
