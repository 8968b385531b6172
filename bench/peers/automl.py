"""FLAML on a table of users, with its default learners, maximising the centred Gini."""

import argparse
from typing import Any

import pandas as pd
from flaml import AutoML


def lost_gini(x: Any, y: Any, model: Any, *_: Any, **__: Any) -> tuple[float, dict[str, float]]:
    labels = pd.Series(y).reset_index(drop=True)

    def lift(keys: Any) -> float:
        return float((labels * (pd.Series(keys).rank() - (len(labels) + 1) / 2)).sum())

    return 1 - lift(model.predict(x)) / lift(labels), {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    for name in ("test", "out", "id", "target", "ignore", "seconds", "seed"):
        parser.add_argument(f"--{name}", default="")
    given = parser.parse_args()
    train, test = (pd.read_csv(path, low_memory=False) for path in (given.train, given.test))
    others = [given.id, given.target, *given.ignore.split(",")]
    # Labels over shorter horizons are not features.
    features = [c for c in train if c not in others and not c.startswith(f"{given.target}_by_")]
    automl = AutoML()
    automl.fit(
        train[features],
        train[given.target],
        task="regression",
        metric=lost_gini,
        time_budget=float(given.seconds),
        seed=int(given.seed),
        n_jobs=1,
        verbose=0,
    )
    pd.DataFrame({"predicted_ltv": automl.predict(test[features])}).to_csv(given.out, index=False)


if __name__ == "__main__":
    main()
