"""A teacher's laptop and a student's, each in a network namespace, joined by a link of 1 Mbit/s."""

import os
import shutil
import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import COMMAND, launch_chromium
from tests.browser.driver import Driver

TEACHER, STUDENT = "192.0.2.10", "192.0.2.11"


@pytest.fixture
def laptops():
    """For each, the command that runs another on it."""
    if not shutil.which("tc") or os.geteuid():
        pytest.skip("Network namespaces need Linux, iproute2 and root.")
    names = [f"lcnn-{os.getpid()}-{who}" for who in ("teacher", "student")]
    steps = [f"ip netns add {name}" for name in names]
    steps.append(f"ip link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
    for name, address in zip(names, (TEACHER, STUDENT), strict=True):
        # An IPv6 address would come a second later, and Chromium drops its requests when addresses change.
        steps.append(f"ip -n {name} link set wire addrgenmode none")
        steps += [f"ip -n {name} addr add {address}/24 dev wire", f"ip -n {name} link set wire up"]
        steps.append(f"tc -n {name} qdisc add dev wire root tbf rate 1mbit burst 32k latency 400ms")
    try:
        for step in steps:
            subprocess.run(step.split(), check=True)
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def test_a_student_on_a_slow_link_opens_the_printed_address_and_works_on_a_photo(laptops):
    teacher, student = laptops
    command = [*teacher, *COMMAND[:2], "--host", TEACHER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = server.stdout.readline().split()[3]
            subprocess.run([*student, sys.executable, "-m", "tests.browser.test_class_mode", url], check=True)
        finally:
            server.kill()


def visit(url):
    Image.fromarray(np.random.RandomState(0).randint(0, 256, (30, 40, 3), np.uint8)).resize(
        (4000, 3000)
    ).save(photo := BytesIO(), "JPEG", quality=30)
    with sync_playwright() as playwright:
        lesson = Driver(launch_chromium(playwright).new_page(reduced_motion="reduce"))
        lesson.page.goto(f"{url}windows", timeout=90_000)
        lesson.ready().unfold("Your own data")
        file = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": photo.getvalue()}
        lesson.page.locator("input[type=file]").set_input_files(file)
        lesson.expect("of 783874")  # 767×511×2 windows
        lesson.set("Stride, axis 1", 3)
        lesson.expect("of 261632")
        lesson.page.reload()
        lesson.expect("of 261632")
        lesson.page.get_by_role("button", name="Example 1").click()
        lesson.page.get_by_role("button", name="Share").click()
        expect(lesson.page.get_by_label("The link", exact=True)).to_contain_text(
            f"http://{TEACHER}:8501/windows?"
        )


if __name__ == "__main__":
    visit(sys.argv[1])
