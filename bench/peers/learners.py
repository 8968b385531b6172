"""Times one peer on the tables that compare_learners.py wrote, and prints the figures as JSON.

usage: learners.py boost|forest|smote|svm PEER FOLDER
"""

import ctypes
import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import mean_tweedie_deviance, roc_auc_score

THREADS = len(os.sched_getaffinity(0))
Array = Any
Scorer = Callable[[], Array]


class Rows:
    """One table, with its features as float32 in the layout that each peer likes best."""

    def __init__(self, folder: Path) -> None:
        self.names = sorted(file.name for file in folder.iterdir() if file.name != "y")
        self.categories = [i for i, name in enumerate(self.names) if name.startswith("c")]
        self.y = np.fromfile(folder / "y")
        self.x = np.empty((len(self.y), len(self.names)), "f4")
        for i, name in enumerate(self.names):
            self.x[:, i] = np.fromfile(folder / name)

    def columns(self) -> dict[str, Array]:
        return {
            name: self.x[:, i].astype("i4" if i in self.categories else "f4")
            for i, name in enumerate(self.names)
        }


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(field)[1].split()[0]) / 1024


class Run:
    def __init__(self, folder: Path) -> None:
        self.past, self.fresh = Rows(folder / "past"), Rows(folder / "fresh")
        self.figures: dict[str, float] = {}

    def fit(self, work: Callable[[], Any]) -> Any:
        Path("/proc/self/clear_refs").write_text("5")
        before, start = megabytes("VmRSS:"), time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        self.figures |= {
            "fit": seconds,
            "input_mb": before,
            "added_mb": megabytes("VmHWM:") - before,
        }
        return result

    def boosted(self, score: Scorer) -> None:
        times = []
        for _ in range(7):
            start = time.perf_counter()
            means = score()
            times.append(time.perf_counter() - start)
        self.figures["score"] = float(np.median(times)) / len(means) * 1e6
        self.figures["quality"] = mean_tweedie_deviance(
            self.fresh.y, np.maximum(means, 1e-3), power=1.5
        )

    def ranked(self, scores: Array) -> None:
        self.figures["quality"] = roc_auc_score(self.fresh.y > 0, scores)


def one_row(lightgbm: Any, model: Any, rows: Array) -> float:
    """LightGBM's fast C call, less what an empty call with the same arguments takes from Python."""
    library, config = lightgbm.basic._LIB, ctypes.c_void_p()
    library.LGBM_BoosterPredictForMatSingleRowFastInit(
        model._handle, 0, 0, -1, 0, rows.shape[1], b"num_threads=1", ctypes.byref(config)
    )
    pointers = [ctypes.c_void_p(row.ctypes.data) for row in rows[:10000]]
    length, result = ctypes.byref(ctypes.c_int64()), ctypes.byref(ctypes.c_double())

    def seconds(function: Any) -> float:
        start = time.perf_counter()
        for pointer in pointers:
            function(config, pointer, length, result)
        return time.perf_counter() - start

    call, empty = library.LGBM_BoosterPredictForMatSingleRowFast, library.LGBM_GetLastError
    return (
        float(np.median([seconds(call) - seconds(empty) for _ in range(7)])) / len(pointers) * 1e6
    )


def boost(peer: str, run: Run) -> None:
    past, fresh = run.past, run.fresh
    library = importlib.import_module("daal4py" if peer == "intelex" else peer.lower())
    if peer == "LightGBM":
        options = {"objective": "tweedie", "num_leaves": 64, "max_depth": 6, "verbose": -1}
        data = library.Dataset(past.x, past.y, categorical_feature=past.categories)
        model = run.fit(lambda: library.train(options | {"num_threads": THREADS}, data, 200))
        run.boosted(lambda: model.predict(fresh.x))
        run.figures["one_row"] = one_row(library, model, fresh.x)
    elif peer == "XGBoost":
        options = {"objective": "reg:tweedie", "max_depth": 6, "eta": 0.1, "min_child_weight": 20}
        kinds = ["c" if name.startswith("c") else "q" for name in past.names]
        data = {"feature_types": kinds, "enable_categorical": True}
        model = run.fit(
            lambda: library.train(options, library.QuantileDMatrix(past.x, past.y, **data), 200)
        )
        run.boosted(lambda: model.inplace_predict(fresh.x))
    elif peer == "CatBoost":
        pandas = importlib.import_module("pandas")
        # It diverges on large amounts unless they are scaled.
        unit = past.y.mean() if past.categories else 1
        tables = [
            pandas.DataFrame(each.columns()) if past.categories else each.x
            for each in (past, fresh)
        ]
        model = library.CatBoostRegressor(
            200,
            0.1,
            6,
            loss_function="Tweedie:variance_power=1.5",
            verbose=0,
            allow_writing_files=False,
        )
        run.fit(lambda: model.fit(tables[0], past.y / unit, cat_features=past.categories))
        pool = library.Pool(tables[1], cat_features=past.categories)
        run.boosted(lambda: model.predict(pool) * unit)
    elif peer == "YDF":  # It has no Tweedie loss, and counts the leaves as a level.
        learner = library.GradientBoostedTreesLearner(
            label="y",
            task=library.Task.REGRESSION,
            loss="POISSON",
            num_trees=200,
            max_depth=7,
            min_examples=20,
            validation_ratio=0.0,
            early_stopping="NONE",
            discretize_numerical_columns=True,
            num_threads=THREADS,
        )
        tables = [past.columns() | {"y": past.y}, fresh.columns()]
        model = run.fit(lambda: learner.train(tables[0], verbose=0))
        run.boosted(lambda: model.predict(tables[1]))
    else:  # It has only the squared loss.
        learner = library.gbt_regression_training(
            fptype="float",
            maxIterations=200,
            maxTreeDepth=6,
            shrinkage=0.1,
            minObservationsInLeafNode=20,
        )
        x = np.nan_to_num(past.x, copy=False)
        model = run.fit(lambda: learner.compute(x, past.y.astype("f4")[:, None]).model)
        predictor = library.gbt_regression_prediction
        run.boosted(lambda: predictor(fptype="float").compute(fresh.x, model).prediction[:, 0])


def scikit(peer: str, module: str) -> Any:
    return importlib.import_module(f"{'sklearnex' if peer == 'intelex' else 'sklearn'}.{module}")


def forest(peer: str, run: Run) -> None:
    if peer == "YDF":
        learner = importlib.import_module("ydf").RandomForestLearner(
            label="y",
            num_trees=151,
            max_depth=-1,
            min_examples=1,
            num_threads=THREADS,
            compute_oob_performances=False,
        )
        table = run.past.columns() | {"y": run.past.y > 0}
        run.ranked(run.fit(lambda: learner.train(table, verbose=0)).predict(run.fresh.columns()))
        return
    model = scikit(peer, "ensemble").RandomForestClassifier(151, n_jobs=THREADS, random_state=0)
    x = np.nan_to_num(run.past.x, copy=False)
    run.fit(lambda: model.fit(x, run.past.y > 0))
    run.ranked(model.predict_proba(np.nan_to_num(run.fresh.x))[:, 1])


def smote(_peer: str, run: Run) -> None:
    sampler = importlib.import_module("imblearn.over_sampling").SMOTENC(
        run.past.categories, random_state=0
    )
    run.fit(lambda: sampler.fit_resample(run.past.x, run.past.y > 0))


def svm(peer: str, run: Run) -> None:
    mean, deviation = run.past.x.mean(0), run.past.x.std(0)
    model = scikit(peer, "svm").SVC(C=1, gamma=0.02, cache_size=200)
    x = (run.past.x - mean) / deviation
    run.fit(lambda: model.fit(x, run.past.y > 0))
    run.ranked(model.decision_function((run.fresh.x - mean) / deviation))


def main() -> None:
    job, peer, folder = sys.argv[1:]
    run = Run(Path(folder))
    {"boost": boost, "forest": forest, "smote": smote, "svm": svm}[job](peer, run)
    print(json.dumps(run.figures))


if __name__ == "__main__":
    main()
