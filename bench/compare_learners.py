"""Times the trees and classic learners beside their peers, on the same tables.

The contenders take turns, and each figure is the median of the rounds. A peer that is half again as
slow as another in every way runs once. The pg17 workloads need BALEEN_DATA.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PEER = Path(__file__).resolve().parent / "peers" / "learners.py"
Columns = dict[str, Any]
Figures = dict[str, float]
TIMES = {"fit": "fit, s", "score": "score, us/row", "one_row": "one row, us"}
OTHERS = {"quality": "deviance or AUC", "input_mb": "MB before", "added_mb": "MB added"}


def players(rows: int, width: int, seed: int) -> Columns:
    """Synthetic: half normal columns, half counts that are mostly zero; about 12% of rows pay."""
    random = np.random.default_rng(seed)
    a = random.normal(size=(rows, width // 2)).astype("f4")
    b = (random.poisson(3, a.shape) * (random.random(a.shape) < 0.3)).astype("f4")
    s = a[:, :8] @ np.linspace(0.8, 0.1, 8) + 0.5 * a[:, 8] * a[:, 9]
    s += 0.4 * np.log1p(b[:, :4]).sum(1)
    pays = random.random(rows) < 1 / (1 + np.exp(3.4 - s))
    y = pays * np.exp(0.5 + 0.3 * s + 0.4 * np.abs(a[:, 10]) + random.normal(size=rows))
    return {f"x{i}": column for i, column in enumerate([*a.T, *b.T])} | {"y": y}


def synthetic(rows: int, width: int, fresh: int = 100_000) -> Callable[[], list[Columns]]:
    return lambda: [players(rows, width, 1), players(fresh, width, 2)]


def with_categories() -> list[Columns]:
    table = players(100_000, 50, 1)
    table["x49"] = np.random.default_rng(0).integers(0, 200, 100_000)
    for i in (47, 48, 49):
        table[f"c{i}"] = table.pop(f"x{i}")
    return [table, table]


def pg17() -> list[Columns]:
    data = pd.read_csv(
        Path(os.environ["BALEEN_DATA"]) / "pg17" / "policies.csv.gz", low_memory=False
    )
    table = {"y": data.pop("claim_amount").clip(lower=0).to_numpy()}
    ignored = ["id_client", "id_vehicle", "id_policy", "id_year", "claim_nb"]
    for i, (_, column) in enumerate(data.drop(columns=ignored).items()):
        if pd.api.types.is_numeric_dtype(column):
            table[f"x{i}"] = column.to_numpy()
        else:
            table[f"c{i}"] = pd.factorize(column, use_na_sentinel=False)[0]
    is_fresh = np.arange(len(data)) % 5 == 0
    return [{name: x[rows] for name, x in table.items()} for rows in (~is_fresh, is_fresh)]


@dataclass
class Workload:
    job: str
    tables: Callable[[], list[Columns]]
    peers: list[str]


BOOSTERS = ["LightGBM", "XGBoost", "CatBoost", "YDF", "intelex"]
FORESTS = ["scikit-learn", "intelex", "YDF"]
WORKLOADS = {
    "boost": Workload("boost", synthetic(500_000, 100), BOOSTERS),
    "boost-2k": Workload("boost", synthetic(2000, 100), BOOSTERS),
    "boost-pg17": Workload("boost", pg17, BOOSTERS[:3]),
    "boost-5m": Workload("boost", synthetic(5_000_000, 30), BOOSTERS[:2]),
    "forest": Workload("forest", synthetic(100_000, 50, 50_000), FORESTS),
    "forest-2k": Workload("forest", synthetic(2000, 50, 50_000), FORESTS),
    "forest-pg17": Workload("forest", pg17, FORESTS[:2]),
    "smote": Workload("smote", with_categories, ["imbalanced-learn"]),
    "svm": Workload("svm", synthetic(20_000, 50, 10_000), ["libsvm", "intelex"]),
    "svm-2k": Workload("svm", synthetic(2000, 50, 10_000), ["libsvm", "intelex"]),
}


def output_of(command: list[str | Path], folder: Path) -> str:
    environment = os.environ | {"BALEEN_BENCH_TABLES": str(folder)}
    return subprocess.run(
        command, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def run_baleen(program: Path, name: str, folder: Path) -> Figures:
    pattern = f"^((fit|score)/{name}{'|score/one-row' if name == 'boost' else ''})/real_time"
    output = output_of(
        [program, f"--benchmark_filter={pattern}", "--benchmark_format=json"], folder
    )
    figures: Figures = {}
    for each in json.loads(output)["benchmarks"]:
        if each["name"].startswith("fit"):
            figures |= {"fit": each["real_time"] / 1e6} | {
                key: each[key] for key in OTHERS if key in each
            }
        else:
            figures["one_row" if "one-row" in each["name"] else "score"] = (
                each["real_time"] / each["rows"]
            )
    return figures


def run_peer(job: str, peer: str, folder: Path) -> Figures:
    figures: Figures = json.loads(
        output_of([sys.executable, PEER, job, peer, folder], folder).splitlines()[-1]
    )
    return figures


def time_rounds(
    workload: Workload, build: Path, folder: Path, rounds: int
) -> dict[str, list[Figures]]:
    job = workload.job
    own = {"Baleen": ("baleen-bench", job), "Baleen, headers": ("baleen-bench-headers", job)}
    if job == "boost":
        own["Baleen, oblivious"] = ("baleen-bench", "boost-oblivious")
    runs: dict[str, list[Figures]] = {name: [] for name in [*own, *workload.peers]}

    def is_close(peer: str) -> bool:
        others = [runs[other][0] for other in workload.peers]
        return peer == workload.peers[0] or any(
            runs[peer][0][key] < 1.5 * min(other[key] for other in others if key in other)
            for key in TIMES
            if key in runs[peer][0]
        )

    for index in range(rounds):
        for name, (program, benchmark) in own.items():
            runs[name].append(run_baleen(build / program, benchmark, folder))
        for peer in workload.peers:
            if index == 0 or is_close(peer):
                runs[peer].append(run_peer(job, peer, folder))
    return runs


def print_table(title: str, runs: dict[str, list[Figures]]) -> None:
    """Beside each time stands its ratio to Baleen's."""
    medians = {
        name: {key: statistics.median(run[key] for run in each) for key in each[0]}
        for name, each in runs.items()
    }
    labels = {key: label for key, label in (TIMES | OTHERS).items() if key in medians["Baleen"]}
    print(f"\n{title:18}" + "".join(f"{label:>18}" for label in labels.values()))
    for name, figures in medians.items():
        cells = [
            "-"
            if key not in figures
            else f"{figures[key]:.3g} ({figures[key] / medians['Baleen'][key]:.2f}x)"
            if key in TIMES
            else f"{figures[key]:.5g}"
            for key in labels
        ]
        print(f"{name:18}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.only:
        if "pg17" in name and "BALEEN_DATA" not in os.environ:
            print(f"\n{name} is skipped: BALEEN_DATA is not set")
            continue
        with tempfile.TemporaryDirectory() as folder:
            for part, table in zip(("past", "fresh"), WORKLOADS[name].tables(), strict=True):
                (Path(folder) / part).mkdir()
                for column, values in table.items():
                    values.astype("f8").tofile(Path(folder) / part / column)
            print_table(
                name, time_rounds(WORKLOADS[name], arguments.build, Path(folder), arguments.rounds)
            )


if __name__ == "__main__":
    main()
