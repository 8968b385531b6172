"""Times the training step beside JAX and PyTorch, and prints one table.

The contenders take turns, round after round, so that a noisy machine treats them alike. Each figure
is the median over the rounds; the ratio is the median of each round's own.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers"
TARGETS = {"small": 4.0, "small-8k": 2.5, "wide": 1.4}

Command = list[str | Path]


def contenders(build: Path, workload: str) -> dict[str, Command]:
    only = [f"--benchmark_filter=^train_step/{workload}/real_time", "--benchmark_format=json"]
    torch: Command = [sys.executable, PEERS / "nets_torch.py", workload]
    return {
        "Baleen": [build / "baleen-bench", *only],
        "JAX": [sys.executable, PEERS / "nets_jax.py", workload],
        "Baleen headers": [build / "baleen-bench-headers", *only],
        "PyTorch eager": [*torch, "eager", "cpu"],
        "PyTorch compile": [*torch, "compile", "cpu"],
    }


def microseconds(command: Command) -> float:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command} failed:\n{result.stderr}")
    output = json.loads(result.stdout)
    return float(output["benchmarks"][0]["real_time"] if isinstance(output, dict) else output)


def time_rounds(commands: dict[str, Command], rounds: int) -> dict[str, list[float]]:
    times = {name: [microseconds(command)] for name, command in commands.items()}
    for _ in range(rounds - 1):
        fastest_peer = min(min(runs) for name, runs in times.items() if "Baleen" not in name)
        for name, command in commands.items():
            # A peer that is far behind another cannot become the baseline.
            if "Baleen" in name or min(times[name]) < 1.5 * fastest_peer:
                times[name].append(microseconds(command))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    for number, (workload, target) in enumerate(TARGETS.items()):
        runs = time_rounds(contenders(arguments.build, workload), arguments.rounds)
        times = {name: statistics.median(each) for name, each in runs.items()}
        peer = min((name for name in times if "Baleen" not in name), key=times.__getitem__)
        ratio = statistics.median(a / b for a, b in zip(runs[peer], runs["Baleen"], strict=False))
        if number == 0:
            print("".join(f"{name:>17}" for name in ["us a step", *times, "ratio", "target"]))
        cells = [workload, *(f"{time:.1f}" for time in times.values()), f"{ratio:.2f}", target]
        print(
            "".join(f"{cell:>17}" for cell in cells),
            "" if ratio >= target else "MISSED",
            flush=True,
        )


if __name__ == "__main__":
    main()
