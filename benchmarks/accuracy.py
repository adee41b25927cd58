"""Held-out accuracy of every built-in task with its default recipe: python -m benchmarks.accuracy"""

import argparse
from dataclasses import replace
from statistics import median
from time import process_time

from threadpoolctl import threadpool_limits

from lcnn_viz.core.words import shape_text
from lcnn_viz.nn.tasks import TASKS


def row(name: str, seeds: range) -> str:
    data, recipe = TASKS[name].data, TASKS[name].recipe
    accuracies, seconds = [], []
    for seed in seeds:
        start = process_time()
        *_, last = replace(recipe, seed=seed).train(data)
        seconds.append(process_time() - start)
        accuracies.append(last.held_out.accuracy)
    spread = f"{min(accuracies):.1%} to {max(accuracies):.1%}"
    return (
        f"| `{name}` | {shape_text(data.shape)} | {last.network.parameter_count:,} | {recipe.epochs} "
        f"| {median(accuracies):.1%} | {spread} | {median(seconds):.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 4), metavar=("FIRST", "LAST"))
    first, last = parser.parse_args().seeds
    print("| Task | Input | Parameters | Epochs | Median | Range | Seconds per run |\n" + "|---" * 7 + "|")
    with threadpool_limits(1):
        for name in TASKS:
            print(row(name, range(first, last + 1)), flush=True)


if __name__ == "__main__":
    main()
