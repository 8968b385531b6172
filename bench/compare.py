"""Times the training step beside JAX and PyTorch, and prints one table.

The contenders take turns, round after round, so that a noisy machine treats them alike. Each figure
is the median over the rounds; the ratio is the median of each round's own.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).resolve().parent / "peers"
# These are timed beside JAX alone, the faster peer on their kind of network.
AWKWARD = ["small-1", "small-33", "width-7", "width-50", "width-300"]
# 0 where there is no target.
TARGETS = {
    "cpu": {"small": 4.0, "small-8k": 2.5, "wide": 1.4, "sequence": 1.7, "recurrent": 0}
    | dict.fromkeys(AWKWARD, 1.0),
    "cuda": {
        "small": 3.0,
        "small-8k": 2.0,
        "wide": 1.5,
        "sequence": 1.5,
        "recurrent": 0,
        "population": 5.0,
    },
}

Command = list[str | Path]


def contenders(build: Path, workload: str, device: str) -> dict[str, Command]:
    only = [f"--benchmark_filter=^train_step/{workload}/real_time", "--benchmark_format=json"]
    commands: dict[str, Command] = (
        {"Baleen": [build / "baleen-bench-cuda", workload]}
        if device == "cuda"
        else {
            "Baleen headers": [build / "baleen-bench-headers", *only],
            "Baleen": [build / "baleen-bench", *only],
        }
    )
    # JAX has no recurrent layer of its own, and only its peer trains a population.
    if workload != "recurrent":
        commands["JAX"] = [sys.executable, PEERS / "nets_jax.py", workload, device]
    if workload not in ["population", *AWKWARD]:
        for mode in ["compile"] if device == "cuda" else ["eager", "compile"]:
            torch: Command = [sys.executable, PEERS / "nets_torch.py", workload, device, mode]
            commands[f"PyTorch {mode}"] = torch
    return commands


def microseconds(command: Command, timeout: float) -> float:
    """Infinite if the command fails, so that the others are still timed."""
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=timeout
        )
    except (OSError, subprocess.SubprocessError) as error:
        print(error, getattr(error, "stderr", ""), file=sys.stderr)
        return math.inf
    output = json.loads(result.stdout)
    return float(output["benchmarks"][0]["real_time"] if isinstance(output, dict) else output)


def time_rounds(
    commands: dict[str, Command], rounds: int, timeout: float
) -> dict[str, list[float]]:
    times = {name: [microseconds(command, timeout)] for name, command in commands.items()}
    for _ in range(rounds - 1):
        fastest_peer = min(min(runs) for name, runs in times.items() if "Baleen" not in name)
        for name, command in commands.items():
            # A peer that is far behind another cannot become the baseline.
            if "Baleen" in name or min(times[name]) < 1.5 * fastest_peer:
                times[name].append(microseconds(command, timeout))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--device", choices=TARGETS, default="cpu")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one run")
    parser.add_argument("--workloads", nargs="+", help="all by default")
    arguments = parser.parse_args()
    targets = TARGETS[arguments.device]
    if unknown := set(arguments.workloads or []) - set(targets):
        parser.error(f"no workload {min(unknown)}; there are: {', '.join(targets)}")
    names = list(contenders(arguments.build, "small", arguments.device))
    print("".join(f"{name:>17}" for name in ["us a step", *names, "ratio", "target"]))
    failed = False
    for workload in arguments.workloads or targets:
        target = targets[workload]
        runs = time_rounds(
            contenders(arguments.build, workload, arguments.device),
            arguments.rounds,
            arguments.timeout,
        )
        times = {name: statistics.median(each) for name, each in runs.items()}
        peer = min((name for name in times if "Baleen" not in name), key=times.__getitem__)
        ratio = statistics.median(a / b for a, b in zip(runs[peer], runs["Baleen"], strict=False))
        cells = [workload, *(f"{times[name]:.1f}" if name in times else "-" for name in names)]
        verdict = "FAILED" if math.inf in times.values() else "" if ratio >= target else "MISSED"
        print(
            "".join(f"{cell:>17}" for cell in [*cells, f"{ratio:.2f}", target or "-"]),
            verdict,
            flush=True,
        )
        failed |= verdict != ""
    sys.exit(failed)


if __name__ == "__main__":
    main()
