"""Times features from a synthetic log beside Polars and DuckDB, in memory and from CSV to CSV.

It also checks that all three compute the same columns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

PEER = Path(__file__).resolve().parent / "peers" / "features.py"
PEERS = ["polars", "duckdb"]
OPTIONS = (
    "--user user --time time --amount amount --event event --numbers moves --observe 7d"
    " --horizon 60d --keep-immature --quiet"
)


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def file_to_file(build: Path, log: Path) -> dict[str, float]:
    start = time.perf_counter()
    run(build / "baleen", "features", log, *OPTIONS.split(), "--out", log.with_stem("baleen"))
    seconds = {"Baleen": time.perf_counter() - start}
    return seconds | {
        peer: float(run(sys.executable, PEER, peer, log, log.with_stem(peer))) for peer in PEERS
    }


def in_memory(build: Path, log: Path, users: int) -> dict[str, float]:
    only = [f"--benchmark_filter=^features/{users}/", "--benchmark_format=json"]
    programs = {"Baleen": "baleen-bench", "Baleen, headers": "baleen-bench-headers"}
    return {
        name: json.loads(run(build / program, *only))["benchmarks"][0]["real_time"] / 1e3
        for name, program in programs.items()
    } | {peer: float(run(sys.executable, PEER, peer, log)) for peer in PEERS}


def check_columns(log: Path) -> None:
    """A few values may differ, where events of one second come in another order."""
    own = pd.read_csv(log.with_stem("baleen"), index_col="user").dropna(subset="ltv")
    for peer in PEERS:
        other = pd.read_csv(log.with_stem(peer), index_col="user").loc[own.index]
        assert set(other.columns) == set(own.columns), set(other.columns) ^ set(own.columns)
        for name in own.columns:
            theirs = other[name].fillna(0) if name.endswith("_trend") else other[name]
            assert np.isclose(own[name], theirs, atol=1e-6, equal_nan=True).mean() > 0.995, (
                peer,
                name,
            )
    print(f"All compute the same {len(own.columns)} columns.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    build = arguments.build
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        for users in (97_000, 970_000):
            run(build / "baleen", "simulate", "--users", str(users), "--out", log)
            rounds = [
                (in_memory(build, log, users), file_to_file(build, log))
                for _ in range(arguments.rounds)
            ]
            if users < 100_000:
                check_columns(log)
            for title, runs in zip(
                ("in memory", "file to file"), zip(*rounds, strict=True), strict=True
            ):
                times = {name: statistics.median(each[name] for each in runs) for name in runs[0]}
                ratio = min(times[peer] for peer in PEERS) / times["Baleen"]
                cells = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items())
                print(f"{users} users, {title}: {cells}; ratio {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
