"""For each model family that has one, a peer that does the same work as the preset in sweep.py."""

from collections.abc import Callable
from typing import Any, TypeAlias

import lightgbm
import pandas as pd
from peers import boosters
from peers.boosters import Array
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

Fit: TypeAlias = Callable[[pd.DataFrame, Array], Callable[..., Any]]


def cross_validated_lightgbm(features: pd.DataFrame, labels: Array) -> Callable[..., Any]:
    """As the preset does: five folds, or one above a million rows, then all the rows."""
    settings = {"objective": "tweedie", "num_leaves": 64, "max_depth": 6, "verbose": -1}
    settings |= {"learning_rate": 0.05, "feature_fraction": 0.7, "lambda_l2": 10}
    data, rows = lightgbm.Dataset(features, labels), pd.RangeIndex(len(labels))
    count = 5 if len(rows) <= 1_000_000 else 1
    folds = [(rows[rows % 5 != fold], rows[rows % 5 == fold]) for fold in range(count)]
    stop = lightgbm.early_stopping(30, verbose=False)
    losses = lightgbm.cv(settings, data, 2000, folds, callbacks=[stop])["valid tweedie-mean"]
    return lightgbm.train(settings, data, len(losses)).predict


def scikit(model: Any, *, of_payers: bool, is_tree: bool = False) -> Fit:
    def fit(features: pd.DataFrame, labels: Array) -> Callable[..., Any]:
        columns = make_column_transformer(
            (OrdinalEncoder() if is_tree else OneHotEncoder(), ["group"]),
            remainder="passthrough" if is_tree else StandardScaler(),
        )
        return (
            make_pipeline(columns, model).fit(features, labels > 0 if of_payers else labels).predict
        )

    return fit


PEERS: dict[str, Fit] = {
    "auto": lambda features, labels: boosters.fit("LightGBM, best of 8", features, labels),
    "boost": cross_validated_lightgbm,
    "tree": scikit(DecisionTreeClassifier(max_depth=8), of_payers=True, is_tree=True),
    "forest": scikit(RandomForestClassifier(4, n_jobs=-1), of_payers=True, is_tree=True),
    "ridge": scikit(Ridge(), of_payers=False),
    "logistic": scikit(LogisticRegression(), of_payers=True),
    "svm": scikit(
        CalibratedClassifierCV(SVC(gamma=0.02, class_weight="balanced"), cv=2, ensemble=False),
        of_payers=True,
    ),
}
