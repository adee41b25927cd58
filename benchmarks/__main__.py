"""Every measurement of docs/performance.md, as Markdown. Name whole parts, or single tables."""

import argparse
import os
import platform
import secrets
from importlib import import_module
from inspect import signature

import numpy as np
from threadpoolctl import threadpool_info

PARTS = {  # Each table's module and function.
    "library": {
        "high-ranks": "library.against_scipy",
        "low-ranks": "library.against_pytorch",
        "jobs": "library.whole_jobs",
        "growth": "library.growth",
        "resnet": "models.resnet",
        "heat-maps": "attribution.against_captum",
        "findings": "findings.counts",
        "findings-cost": "findings.cost",
    },
    "browser": {
        "pointing": "browser.pointing",
        "changes": "browser.changes",
        "explore": "browser.explore",
        "site": "browser.site",
        "hosts": "hosts.report",
        "batches": "batches.report",
        "bytes": "traffic.bytes_per_change",
        "first-visit": "traffic.first_visits",
    },
    "class": {"course": "course.report", "heavy-links": "lecture_hall.report", "crowds": "crowds.report"},
}
TABLES = {name: function for tables in PARTS.values() for name, function in tables.items()}
NAMES = list(dict.fromkeys([*PARTS, *TABLES]))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="name", help=f"any of {', '.join(NAMES)} (default: all)")
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="to draw a run's cases again")
parser.add_argument("--rows", nargs="+", default=[], metavar="ROW", help="of the crowds (default: all)")
parser.add_argument("--most", type=int, default=200, help="students in one of the crowds")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no such part or table: {', '.join(unknown)}")

kernel = next((each.get("architecture") for each in threadpool_info() if each["user_api"] == "blas"), None)
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
    f"NumPy {np.__version__} (OpenBLAS kernel: {kernel}), seed {arguments.seed}"
)
for part, tables in PARTS.items():
    for name, path in tables.items():
        if not arguments.names or {part, name} & set(arguments.names):
            module, function = path.split(".")
            report = getattr(import_module(f"benchmarks.{module}"), function)
            report(
                **{
                    each: value
                    for each, value in vars(arguments).items()
                    if each in signature(report).parameters
                }
            )
