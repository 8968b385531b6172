"""Times each model family and command at several sizes. It prints the tables of docs/sweep.md."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from peers.families import PEERS
from pyarrow import csv
from tasks import TOOL, print_table


class Shape(NamedTuple):
    rows: int
    numbers: int = 26
    levels: int = 10


SHAPES = {
    "1,000 rows": Shape(1000),
    "100,000 rows": Shape(100_000),
    "5 million rows": Shape(5_000_000),
    "5,000 rows of 1,000 columns": Shape(5000, numbers=1000),
    "2 million rows, a million levels": Shape(2_000_000, levels=1_000_000),
}
ONE_EPOCH = "folds=2 epochs=1"
# A preset, its settings, and the most numbers (rows times columns) on which it is timed.
FAMILIES = [
    ("auto", "", 2e8),
    ("expltv", "", 2e8),
    ("boost", "", 2e8),
    ("tree", "folds=1 depth=8", 2e8),
    ("forest", "folds=1 trees=4", 2e8),
    ("ridge", "folds=1", 2e8),
    ("logistic", "folds=1", 2e8),
    ("bg-nbd", "horizon=60", 2e8),
    ("pareto-nbd", "horizon=60", 2e8),
    ("svm", "folds=2 cost=1 gamma=0.02", 1e5),
    ("boost-nearest", "trees=20", 5e6),
    ("kinematic", ONE_EPOCH, 5e6),
    ("bilstm", ONE_EPOCH, 5e6),
    ("ft-transformer", ONE_EPOCH, 5e6),
    ("tsur", ONE_EPOCH, 5e6),
]
LOG = "--user user --time time --amount amount --attributes country --observe 7d --horizon 60d"


def run(*command: Any) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def tool_seconds(*arguments: Any) -> float:
    return timed(run, TOOL, *arguments, "--quiet")[1]


def cell(*seconds: float) -> str:
    return ", ".join(f"{each:.3g}" if each >= 0.1 else f"{each:.2g}" for each in seconds)


def time_families(title: str, names: list[str], folder: Path) -> None:
    shape, file, model = SHAPES[title], folder / "users.csv", folder / "model"
    compiled, headers = (TOOL.with_name(f"baleen-bench-sweep{end}") for end in ("", "-headers"))
    run(compiled, *shape, file)
    table, reading = timed(csv.read_csv, file)
    features: pd.DataFrame = table.to_pandas(categories=["group"])
    labels = features.pop("y").to_numpy(float)
    rows = []
    for name, settings, most in FAMILIES:
        is_too_large = shape.rows * shape.numbers > most
        if name not in names or is_too_large or (shape.levels > 10 and settings):
            continue
        own, direct = (
            [*map(float, run(each, *shape, name, *settings.split()).split())]
            for each in (compiled, headers)
        )
        options = ["--target=y", f"--model={name}", *(f"--set={each}" for each in settings.split())]
        by_tool = (
            tool_seconds("train", file, *options, "--out", model),
            tool_seconds("predict", model, file, "--out", folder / "scores.csv"),
        )
        rows.append([f"`{name}`", cell(*direct), cell(*own), cell(*by_tool), "", ""])
        print(*rows[-1], file=sys.stderr)
        if name in PEERS:
            predict, fitting = timed(PEERS[name], features, labels)
            scoring = timed(predict, features)[1]
            rows[-1][-2:] = (
                cell(fitting, scoring),
                f"{fitting / own[0]:.1f}, {scoring / own[1]:.1f}",
            )
            print("peer", *rows[-1][-2:], file=sys.stderr)
    print(f"### {title}\n\nArrow alone reads the file in {cell(reading)} s.\n")
    print_table(["Model", "Headers", "Compiled", "Tool", "Peer", "Ratio"], rows)


def time_commands(folder: Path) -> None:
    log, users, model, out = (
        folder / name for name in ("log.csv", "users.csv", "model", "out.csv")
    )
    table = [users, "--target=ltv", "--id=user"]
    columns: dict[str, dict[str, float]] = {}
    for title, (rows, *_) in list(SHAPES.items())[:3]:
        # The simulator writes about 20 events a user.
        commands: dict[str, list[Any]] = {
            "simulate": ["--users", rows // 20, "--out", log],
            "features": [log, *LOG.split(), "--out", out],
            "simulate --table": ["--users", rows, "--out", users],
            "train --model=boost": [*table, "--out", model],
            "predict": [model, users, "--out", out],
            "evaluate": [model, users],
            "evaluate --report": [folder / "report.html", model, users],
            "explain": [model],
            "compare --models=boost,ridge --folds=2": table,
            "search --roots=boost,ridge --trials=3": [*table, "--total-tolerance=9", "--out", out],
        }
        columns[title] = {
            f"`{name}`": tool_seconds(*name.split(), *more) for name, more in commands.items()
        }
        columns[title]["Arrow reads the log"] = timed(csv.read_csv, log)[1]
        columns[title]["Arrow reads the table"] = timed(csv.read_csv, users)[1]
    seconds = pd.DataFrame(columns)
    print("### Commands\n")
    print_table(
        ["Seconds", *seconds], [[name, *map(cell, row)] for name, row in seconds.iterrows()]
    )


def main() -> None:
    names = [name for name, _, _ in FAMILIES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*SHAPES, "commands"])
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    for title in arguments.only or [*SHAPES, "commands"]:
        with tempfile.TemporaryDirectory() as folder:
            if title == "commands":
                time_commands(Path(folder))
            else:
                time_families(title, arguments.models, Path(folder))


if __name__ == "__main__":
    main()
