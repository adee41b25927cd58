"""The Train page's pairs on five seeds: the held-out accuracy of each run and of its twin."""

from lcnn_viz.lessons.cnn.runs import Run
from lcnn_viz.lessons.cnn.settings import Training
from lcnn_viz.lessons.train.pairs import PAIRS
from lcnn_viz.work.jobs import finish

SEEDS = range(1, 6)


def accuracy(training: Training) -> float:
    return finish(Run(training).history(None))[-1].held_out.accuracy


def main() -> None:
    print("| Pair | This run | Its twin | Seeds on which it holds |\n|---|---|---|---|")
    for name, pair in PAIRS.items():
        scores = [(accuracy(each.run), accuracy(each.twin)) for each in map(pair.seeded, SEEDS)]
        ranges = (f"{min(column):.1%} to {max(column):.1%}" for column in zip(*scores, strict=True))
        holds = sum(run > twin if pair.helps else run < twin for run, twin in scores)
        print(f"| {name} | {' | '.join(ranges)} | {holds} of {len(SEEDS)} |")


if __name__ == "__main__":
    main()
