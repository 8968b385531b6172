"""Trains every preset on one split of each task, and prints the tables of docs/leaderboard.md.

Users whose id's CRC-32 is a multiple of 5 are held out. The real tasks need BALEEN_DATA.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from tasks import LOGS, TABLES, Users, fold_of, print_table, simulated, tool, users_of

Array: TypeAlias = NDArray[np.float64]
RESAMPLES = 300
TASKS = [*TABLES, *LOGS, "synthetic"]
REFERENCE = "boost"
ABLATIONS = ["expltv-ne", "expltv-nssb", "expltv-sp", "expltv-wide-deep", "simgw", "simgw2", "ziln"]
SWEEP = [f"ltv_weight={value}" for value in (4, 8, 15)] + [
    f"embedding_width={value}" for value in (4, 12)
]


def lift(labels: Array, keys: Array, weights: Array) -> Array:
    """For each row of weights, the sum of the labels times their keys' centred mid-ranks."""
    order = np.argsort(keys)
    starts = np.unique(keys[order], return_index=True)[1]
    tied, money = (np.add.reduceat(x[:, order], starts, 1) for x in (weights, weights * labels))
    return (money * (tied.cumsum(1) - tied / 2 - tied.sum(1, keepdims=True) / 2)).sum(1)


def top_share(marks: Array, keys: Array, weights: Array, share: float) -> Array:
    """For each row of weights, how many of the marked users are in the top share by key."""
    order = np.argsort(-keys, kind="stable")
    is_top = weights[:, order].cumsum(1) <= share * len(keys)
    return (is_top * (weights * marks)[:, order]).sum(1) / np.maximum((weights * marks).sum(1), 1)


@dataclass
class Result:
    """The first value of an array is of the held-out users, and the rest are of resamples."""

    gini: Array
    recall: Array
    total: float
    seconds: float


class Split:
    def __init__(self, table: Users, folder: Path, horizon: int = 0) -> None:
        self.folder, self.columns, self.horizon = folder, table.options(), horizon
        users = table.read()
        is_held_out = users[table.id].map(fold_of) == 0
        users[~is_held_out].to_csv(folder / "train.csv", index=False)
        users[is_held_out].to_csv(folder / "test.csv", index=False)
        labels = users[table.target].astype(float)
        self.labels = labels[is_held_out].to_numpy()
        self.whales = 1.0 * (self.labels >= labels[~is_held_out].quantile(0.993))
        count = len(self.labels)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self.weights = np.vstack([np.ones(count), draws])
        self.best_lift = lift(self.labels, self.labels, self.weights)

    def measure(self, name: str) -> Result | None:
        """Of a preset, or of expltv with one setting. None if it refuses the task."""
        options = ["--model", "expltv", "--set", name] if "=" in name else ["--model", name]
        if name.endswith("nbd") and self.horizon:
            options += ["--set", f"horizon={self.horizon}"]
        model, out = self.folder / "model", self.folder / "scores.csv"
        start = time.perf_counter()
        try:
            tool("train", self.folder / "train.csv", *self.columns, *options, "--out", model)
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            print(f"{name}: {error.stderr or error!s}".strip(), file=sys.stderr)
            return None
        seconds = time.perf_counter() - start
        tool("predict", model, self.folder / "test.csv", "--out", out)
        scores = pd.read_csv(out)
        ltv = scores["predicted_ltv"].to_numpy(float)
        whale_score = scores.get("whale_score", scores["predicted_ltv"]).to_numpy(float)
        result = Result(
            lift(self.labels, ltv, self.weights) / self.best_lift,
            top_share(self.whales, whale_score, self.weights, 0.02),
            ltv.sum() / self.labels.sum(),
            seconds,
        )
        print(f"{name}: {result.gini[0]:.4f}, {result.total:.2f}, {seconds:.1f} s", file=sys.stderr)
        return result


def split_of(task: str, folder: Path) -> Split:
    if task in TABLES:
        return Split(TABLES[task], folder)
    if task == "synthetic":
        log, more = simulated(folder, "--users=60000", "--refund-share=0.1", "--seed=11"), []
    else:
        log, more = LOGS[task], ["--days=14", *["--attributes=Country"] * (task == "online_retail")]
    users = users_of(log, folder, *more, f"--horizon=7d,30d,{log.horizon}d")
    return Split(users, folder, log.horizon)


def interval(values: Array, sign: str = "") -> str:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{sign}.3f} ({low:{sign}.3f}, {high:{sign}.3f})"


def print_task(task: str, results: dict[str, Result], origins: dict[str, str]) -> None:
    print(f"### {task}\n")
    ranked = sorted(
        results.keys() & origins.keys(), key=lambda name: (-results[name].gini[0], name)
    )
    reference, full = results[REFERENCE], results["expltv"]
    print_table(
        ["Model", "Built", "Gini", f"Less that of `{REFERENCE}`", "Total", "Seconds"],
        [
            [
                f"`{name}`",
                origins[name],
                interval(own.gini),
                interval(own.gini - reference.gini, "+"),
                f"{own.total:.2f}",
                f"{own.seconds:.1f}",
            ]
            for name, own in ((name, results[name]) for name in ranked)
        ],
    )
    print(f"`expltv` finds {interval(full.recall)} of the {task} whales. Beside it:\n")
    print_table(
        ["Change", "Gini", "Whale recall"],
        [
            [
                f"`{name}`",
                interval(results[name].gini - full.gini, "+"),
                interval(results[name].recall - full.recall, "+"),
            ]
            for name in ABLATIONS + SWEEP
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=TASKS)
    marks = {"[as specified]": "As specified", "[after its paper]": "After its paper"}
    origins = {
        line.split()[0]: next((text for mark, text in marks.items() if line.endswith(mark)), "")
        for line in tool("models").splitlines()
    }
    for task in parser.parse_args().only:
        if task != "synthetic" and "BALEEN_DATA" not in os.environ:
            print(
                f"skipped {task}: BALEEN_DATA does not name a folder of data sets", file=sys.stderr
            )
            continue
        with tempfile.TemporaryDirectory() as folder:
            split = split_of(task, Path(folder))
            results = {name: own for name in [*origins, *SWEEP] if (own := split.measure(name))}
        print_task(task, results, origins)


if __name__ == "__main__":
    main()
