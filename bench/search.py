"""Runs the search, its stages, random search and FLAML on the leaderboard's splits.

Each run has one core and 60 seconds, and is told to maximise the Gini. Finished runs are kept in
the results file, so the script resumes. It prints the table of docs/search.md.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import pandas as pd
from leaderboard import TASKS, Split, split_of
from tasks import TOOL, gini, print_table

FLAML = Path(__file__).resolve().parent / "peers" / "automl.py"
# A method of `baleen search`, or none for FLAML, and its seconds.
CONTENDERS = {
    "Search": ("both", 60),
    "In 30 s": ("both", 30),
    "Tree alone": ("tree", 60),
    "Islands alone": ("islands", 60),
    "Random": ("random", 60),
    "FLAML": ("", 60),
}


def run(split: Split, contender: str, seed: int, core: int) -> dict[str, float]:
    method, budget = CONTENDERS[contender]
    train, test = split.folder / "train.csv", split.folder / "test.csv"
    model, out = split.folder / f"{core}.model", split.folder / f"{core}.csv"
    given: list[str | Path] = [train, *split.columns, "--seconds", str(budget), "--seed", str(seed)]
    command: list[str | Path] = (
        [TOOL, "search", *given, "--method", method, "--metric-weights", "1,0,0,0", "--out", model]
        if method
        else [sys.executable, FLAML, *given, "--test", test, "--out", out]
    )
    start = time.perf_counter()
    subprocess.run(["taskset", "-c", str(core), *command], check=True, capture_output=True)
    seconds = time.perf_counter() - start
    if method:
        subprocess.run([TOOL, "predict", model, test, "--out", out, "--quiet"], check=True)
    scores = pd.read_csv(out)["predicted_ltv"]
    return {
        "gini": gini(list(split.labels), list(scores)),
        "total": scores.sum() / split.labels.sum(),
        "seconds": seconds,
    }


def print_results(results: pd.DataFrame) -> None:
    def cell(ginis: pd.Series) -> str:
        return f"{ginis.mean():.4f} ± {np.ptp(ginis) / 2:.4f}"

    names = [name for name in CONTENDERS if name in set(results["contender"])]
    rows = [
        [f"`{task}`", *(cell(own["gini"][own["contender"] == name]) for name in names)]
        for task, own in results.groupby("task", sort=False)
    ]
    means = results.assign(off=100 * abs(results["total"] - 1)).groupby("contender")
    for title, column, form in [
        ("Mean Gini", "gini", ".4f"),
        ("Total off by, %", "off", ".1f"),
        ("Seconds", "seconds", ".0f"),
    ]:
        rows.append([title, *(format(means[column].mean()[name], form) for name in names)])
    print_table(["", *names], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a file of JSON lines")
    parser.add_argument("--only", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    arguments.results.touch()
    lines = arguments.results.read_text().splitlines()
    done = {(each["seed"], each["task"], each["contender"]) for each in map(json.loads, lines)}
    cores: SimpleQueue[int] = SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    with tempfile.TemporaryDirectory() as folder, arguments.results.open("a", buffering=1) as file:
        splits = {
            task: split_of(task, Path(tempfile.mkdtemp(dir=folder))) for task in arguments.only
        }

        def measure(seed: int, task: str, contender: str) -> None:
            core = cores.get()
            try:
                figures = run(splits[task], contender, seed, core)
            finally:
                cores.put(core)
            names = {"seed": seed, "task": task, "contender": contender}
            file.write(json.dumps(names | figures) + "\n")

        wanted = product(range(arguments.seeds), splits, CONTENDERS)
        with ThreadPoolExecutor(cores.qsize()) as pool:
            for each in [pool.submit(measure, *key) for key in wanted if key not in done]:
                each.result()
    print_results(pd.read_json(arguments.results, lines=True))


if __name__ == "__main__":
    main()
