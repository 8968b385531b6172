"""The default model beside boosted peers. It prints the tables of docs/accuracy.md.

Arguments that it does not know go to `baleen train`.
"""

import argparse
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from peers import boosters
from peers.boosters import Array
from scipy import stats
from tasks import (
    FOLDS,
    LOGS,
    TABLES,
    Users,
    fold_of,
    gini,
    print_table,
    simulated,
    tool,
    users_of,
)

GAME_USERS = 200_000
# The seed of each game, and the share of its payers who take their purchases back.
GAMES = {101: 0.0, 102: 0.0, 103: 0.0, 104: 0.05, 105: 0.1}
# A model of 91 days is trained at the first cutoff, and scores at the second.
PERIODS = {"cdnow": ("1997-10-01", "1998-01-01"), "online_retail": ("2011-06-02", "2011-09-01")}


@dataclass
class Run:
    labels: Array
    scores: Array
    seconds: float


@dataclass
class Bench:
    folder: Path
    peers: list[str]
    options: list[str]

    def scores_of(self, *input: str | Path) -> Array:
        tool("predict", self.folder / "model", *input, "--out", self.folder / "scores.csv")
        scores = pd.read_csv(self.folder / "scores.csv", usecols=["predicted_ltv"])
        return scores.to_numpy(float).ravel()

    def run(self, users: Users, held_out: list[Array]) -> dict[str, list[Run]]:
        """Each contender's run for each mask of held-out rows. Only Baleen's time has file I/O."""
        texts, table = users.read(), pd.read_csv(users.file, low_memory=False)
        labels = table[users.target].to_numpy(float)
        features = table.drop(
            columns=[users.id, users.target, *filter(None, users.ignore.split(","))]
        )
        features = features.astype(
            dict.fromkeys(features.select_dtypes(exclude="number"), "category")
        )
        train, test = self.folder / "train.csv", self.folder / "test.csv"
        runs: dict[str, list[Run]] = {name: [] for name in ["Baleen", *self.peers]}
        for mask in held_out:
            texts[~mask].to_csv(train, index=False)
            texts[mask].to_csv(test, index=False)
            start = time.perf_counter()
            tool("train", train, *users.options(), *self.options, "--out", self.folder / "model")
            seconds = time.perf_counter() - start
            runs["Baleen"].append(Run(labels[mask], self.scores_of(test), seconds))
            for peer in self.peers:
                start = time.perf_counter()
                predict = boosters.fit(peer, features[~mask], labels[~mask])
                seconds = time.perf_counter() - start
                runs[peer].append(Run(labels[mask], predict(features[mask]), seconds))
        return runs


def cell(runs: list[Run], total: float) -> str:
    mean_gini = np.mean([gini(run.labels, run.scores) for run in runs])
    share = sum(run.scores.sum() for run in runs) / total
    return f"{mean_gini:.4f}, {share:.2f}, {np.mean([run.seconds for run in runs]):.1f} s"


def deciles(runs: list[Run]) -> list[str]:
    """Predicted over actual in each tenth of the users by score, the highest first."""
    both = pd.concat(pd.DataFrame({"label": run.labels, "score": run.scores}) for run in runs)
    tenths = pd.qcut(both["score"].rank(method="first", ascending=False), 10, labels=False)
    sums = both.groupby(tenths.to_numpy()).sum()
    return [f"{share:.2f}" for share in sums["score"] / sums["label"]]


def real(bench: Bench) -> None:
    rows, tenths = [], []
    for task in [*LOGS, *TABLES]:
        log = LOGS.get(task)
        users = users_of(log, bench.folder, f"--horizon={log.horizon}d") if log else TABLES[task]
        folds = users.read()[users.id].map(fold_of).to_numpy()
        runs = bench.run(users, [folds == fold for fold in range(FOLDS)])
        total = sum(run.labels.sum() for run in runs["Baleen"])
        rows.append([f"`{task}`", *(cell(own, total) for own in runs.values())])
        tenths.append([f"`{task}`", *deciles(runs["Baleen"])])
    print_table(["", *runs], rows)
    print_table(["Tenth", *map(str, range(1, 11))], tenths)


def later(bench: Bench) -> None:
    rows = []
    for task, cutoffs in PERIODS.items():
        early, late = (
            replace(LOGS[task], window=f"--cutoff {day} --horizon 91d") for day in cutoffs
        )
        tool("train", early.file, *early.options(), *bench.options, "--out", bench.folder / "model")
        users = users_of(late, bench.folder)
        labels = users.read()[users.target].to_numpy(float)
        scores = bench.scores_of(late.file, "--cutoff", cutoffs[1])
        figures = f"{gini(labels, scores):.4f}", f"{scores.sum() / labels.sum():.2f}"
        rows.append([f"`{task}`", *cutoffs, *figures])
    print_table(["", "Trained at", "Scored at", "Gini", "Total"], rows)


def synthetic(bench: Bench) -> None:
    rows, games = [], []
    truth = bench.folder / "truth.csv"
    for seed, refunds in GAMES.items():
        shape = [f"--users={2 * GAME_USERS}", f"--seed={seed}", f"--refund-share={refunds}"]
        users = users_of(
            simulated(bench.folder, *shape, "--truth", truth), bench.folder, "--horizon=60d"
        )
        ids = users.read()[users.id]
        held_out = np.arange(len(ids)) % 2 == 1
        expected = pd.read_csv(truth, dtype={"user": str}, index_col="user").iloc[:, 0]
        games.append(bench.run(users, [held_out]))
        total = expected[ids[held_out]].sum()
        rows.append([f"{seed}, {refunds:.0%}", *(cell(own, total) for own in games[-1].values())])
    ginis = pd.DataFrame(
        {name: gini(run.labels, run.scores) for name, (run,) in game.items()} for game in games
    )
    tests = [stats.ttest_rel(ginis["Baleen"], ginis[peer]).pvalue for peer in bench.peers]
    rows.append(["Mean Gini", *(f"{mean:.4f}" for mean in ginis.mean())])
    rows.append(["Paired t-test, p", "", *(f"{p:.3f}" for p in tests)])
    print_table(["Seed, refunds", *ginis], rows)
    tenths = deciles([game["Baleen"][0] for game in games])
    print_table(["Tenth", *map(str, range(1, 11))], [["Synthetic", *tenths]])


def main() -> None:
    parts = {part.__name__: part for part in (real, later, synthetic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--peers", nargs="*", choices=boosters.PEERS, default=list(boosters.PEERS))
    arguments, options = parser.parse_known_args()
    for name in arguments.only:
        if name != "synthetic" and not LOGS["cdnow"].file.exists():
            print(f"skipped {name}: BALEEN_DATA does not name a folder of data sets")
            continue
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Bench(Path(folder), arguments.peers, options))


if __name__ == "__main__":
    main()
