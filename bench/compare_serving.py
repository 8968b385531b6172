"""Times scoring beside ONNX Runtime, and each family: compare_serving.py BUILD [PROGRAM]"""

import json
import subprocess
import sys
from pathlib import Path

from peers.small_onnx import convert

FAMILIES = (
    "auto expltv ziln expltv-bst kinematic gru-peers tsur boost boost-ziln forest tree svm "
    "ridge bg-nbd boost-nearest stack"
)
LOG = "--user user --time time --amount amount --attributes country,campaign --observe 7d"


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def print_table(lines: str) -> None:
    print("\n| µs a row | One row, median | 99th percentile | 33 rows | 1,024 rows |")
    print("|---|---|---|---|---|")
    for line in map(json.loads, lines.splitlines()):
        times = [*line["1"], *(line[batch][0] for batch in ("33", "1024") if batch in line)]
        print("|", line["name"], *(f"| {time:.3g}" for time in times), "|")


def main(build: Path, program: str) -> None:
    bench, tool, folder = build / program, build / "baleen", build / "serving"
    folder.mkdir(exist_ok=True)
    run(bench, "write", folder / "small.baleen")
    convert(folder / "small.baleen", folder / "small.onnx")
    print_table(run(bench, "small", folder / "small.baleen", folder / "small.onnx"))

    run(tool, "simulate", "--users", "10000", "--seed", "1", "--quiet", "--out", folder / "log.csv")
    models = [folder / f"{name}.baleen" for name in FAMILIES.split()]
    for model in models:
        if not model.exists():
            options = [*LOG.split(), "--horizon", "60d", "--model", model.stem, "--quiet"]
            run(tool, "train", folder / "log.csv", *options, "--out", model)
    print_table(run(bench, "log", *models))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "baleen-bench-serving")
