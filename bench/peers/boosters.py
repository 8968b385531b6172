"""Tweedie boosting, as LTV teams use it. Each fit stops early on 15% of the rows."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import catboost
import lightgbm
import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = tuple[pd.DataFrame, Array]
PATIENCE = 30
GRID = [
    {
        "num_leaves": leaves,
        "min_data_in_leaf": rows,
        "extra_trees": is_random,
        "learning_rate": 0.05,
        "feature_fraction": 0.6,
    }
    for leaves in (4, 16)
    for rows in (20, 200)
    for is_random in (False, True)
]


def best_lightgbm(grid: list[dict[str, Any]], train: Rows, stop: Rows) -> Callable[..., Array]:
    models = [
        lightgbm.train(
            {"objective": "tweedie", "verbose": -1, **settings},
            lightgbm.Dataset(*train),
            1000,
            [lightgbm.Dataset(*stop)],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        for settings in grid
    ]
    return min(models, key=lambda model: model.best_score["valid_0"]["tweedie"]).predict


def fit_catboost(train: Rows, stop: Rows) -> Callable[..., Array]:
    categories = list(train[0].select_dtypes("category"))
    unit = train[1].mean()

    def coded(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{name: table[name].cat.codes for name in categories})

    model = catboost.CatBoostRegressor(
        loss_function="Tweedie:variance_power=1.5",
        learning_rate=0.05,
        cat_features=categories,
        early_stopping_rounds=PATIENCE,
        verbose=0,
        allow_writing_files=False,
    ).fit(coded(train[0]), train[1] / unit, eval_set=(coded(stop[0]), stop[1] / unit))
    return lambda table: model.predict(coded(table)) * unit


PEERS: dict[str, Callable[[Rows, Rows], Callable[..., Array]]] = {
    "LightGBM": partial(best_lightgbm, [{}]),
    "LightGBM, best of 8": partial(best_lightgbm, GRID),
    "CatBoost": fit_catboost,
}


def fit(peer: str, features: pd.DataFrame, labels: Array) -> Callable[..., Array]:
    """The loss takes no negative label, so those count as 0."""
    stops, gross = np.random.default_rng(0).random(len(labels)) < 0.15, labels.clip(0)
    return PEERS[peer]((features[~stops], gross[~stops]), (features[stops], gross[stops]))
