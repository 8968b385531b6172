"""Five-fold accuracy of `baleen train` and `baleen predict` on the real tables in $BALEEN_DATA.

A user's fold is the CRC-32 of the id modulo 5. Prints the mean centred Gini over the folds, and the
predicted total over the actual one. Arguments go to `baleen train`.
"""

import csv
import gzip
import os
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

TOOL = Path(__file__).resolve().parents[1] / "build" / "baleen"
FOLDS = 5


@dataclass
class Task:
    name: str
    file: str
    id: str
    target: str
    options: list[str]


TASKS = [
    Task("lineage", "accounts.csv.gz", "acc_id", "ltv", []),
    Task(
        "pg17",
        "policies.csv.gz",
        "id_client",
        "claim_amount",
        ["--ignore", "id_vehicle,id_policy,id_year,claim_nb"],
    ),
]


def gini(labels: list[float], scores: list[float]) -> float:
    """Computed here, so that the tool does not mark its own work."""

    def lift(keys: list[float]) -> float:
        total, below = 0.0, 0
        for _, pairs in groupby(sorted(zip(keys, labels, strict=True)), key=lambda pair: pair[0]):
            tied = [label for _, label in pairs]
            total += sum(tied) * (below + (len(tied) - len(labels)) / 2)
            below += len(tied)
        return total

    return lift(scores) / lift(labels)


def write_csv(path: Path, rows: list[list[str]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def measure(task: Task, data: Path, folder: Path, options: list[str]) -> str:
    with gzip.open(data / task.name / task.file, "rt", newline="") as source:
        header, *rows = csv.reader(source)
    folds = [zlib.crc32(row[header.index(task.id)].encode()) % FOLDS for row in rows]
    train, test, model, out = (folder / name for name in ("train.csv", "test.csv", "m", "out.csv"))
    ginis, predicted, actual, seconds = 0.0, 0.0, 0.0, 0.0
    for fold in range(FOLDS):
        held_out = [row for row, own in zip(rows, folds, strict=True) if own == fold]
        write_csv(
            train, [header] + [row for row, own in zip(rows, folds, strict=True) if own != fold]
        )
        write_csv(test, [header, *held_out])
        columns = ["--target", task.target, "--id", task.id, *task.options]
        start = time.perf_counter()
        subprocess.run(
            [TOOL, "train", train, *columns, "--out", model, "--quiet", *options], check=True
        )
        seconds += time.perf_counter() - start
        subprocess.run([TOOL, "predict", model, test, "--out", out, "--quiet"], check=True)
        with out.open(newline="") as file:
            scores = [float(row["predicted_ltv"]) for row in csv.DictReader(file)]
        labels = [float(row[header.index(task.target)]) for row in held_out]
        ginis += gini(labels, scores)
        predicted += sum(scores)
        actual += sum(labels)
    quality = f"Gini {ginis / FOLDS:.4f}, total {predicted / actual:.3f}"
    return f"{task.name}: {quality}, {seconds / FOLDS:.1f} s to train a fold"


def main() -> None:
    if "BALEEN_DATA" not in os.environ:
        print("skipped: BALEEN_DATA does not name a folder of data sets")
        return
    with tempfile.TemporaryDirectory() as folder:
        for task in TASKS:
            print(
                measure(task, Path(os.environ["BALEEN_DATA"]), Path(folder), sys.argv[1:]),
                flush=True,
            )


if __name__ == "__main__":
    main()
