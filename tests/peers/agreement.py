"""Checks the tool's learners against rpart and scikit-learn on synthetic tables.

usage: agreement.py TOOL. It needs Rscript with rpart, pandas and scikit-learn.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

NUMBERS = ["a", "b", "c", "d", "e"]
RPART = """
library(rpart)
past <- read.csv("past.csv", stringsAsFactors = TRUE, na.strings = "")
fresh <- read.csv("fresh.csv", stringsAsFactors = TRUE, na.strings = "")
fit <- rpart(cbind(t, y) ~ a + b + c + d + e + g + h, past, weights = w, method = "poisson",
             cp = 0.002, xval = 0, na.action = na.pass)
write(format(predict(fit, fresh), digits = 12), "rates.txt")
write(format(fit$cptable[, "CP"], digits = 12), "table.txt")
"""


def users(rows, seed, gaps=0.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5))
    x[:, 1] += x[:, 0]
    x[:, 4] = np.round(2 * x[:, 4] + x[:, 2])
    table = pd.DataFrame(x, columns=NUMBERS)
    level = np.clip(np.round(3 + x[:, 0] + random.normal(size=rows)), 0, 7).astype(int)
    table["g"] = [f"g{i}" for i in level]
    table["h"] = random.choice(list("pqr"), rows)
    score = 0.6 * x[:, 0] - 0.5 * x[:, 2] + 0.3 * x[:, 1] * (x[:, 3] > 0) + 0.6 * (level % 3 == 0)
    table = table.mask(random.random(table.shape) < gaps)
    table["t"], table["w"] = random.uniform(0.5, 2, rows), random.uniform(0.5, 2, rows)
    table["y"] = random.poisson(table.t * np.exp(score - 1))
    return table


class Tool:
    def __init__(self, program, folder):
        self.program, self.folder = Path(program).resolve(), Path(folder)

    def run(self, words):
        return subprocess.check_output(
            [self.program, *words.split(), "--quiet"], cwd=self.folder, text=True
        )

    def scores(self, past, fresh, options):
        past.to_csv(self.folder / "past.csv", index=False)
        fresh.to_csv(self.folder / "fresh.csv", index=False)
        self.run(f"train past.csv --target y --out model --set min_level_rows=1 {options}")
        self.run("predict model fresh.csv --out scores.csv")
        return pd.read_csv(self.folder / "scores.csv")


def check(name, gap, tolerance):
    print(f"{name:52}{gap:10.2g}  (at most {tolerance:g})")
    return gap <= tolerance


def against_rpart(tool):
    for seed in range(12):
        past = users(2000, seed, gaps=[0, 0.05, 0.25][seed % 3])
        fresh = pd.concat([past, users(1000, 100 + seed, gaps=0.3)])
        options = "--model poisson-tree --exposure t --weight w --set complexity=0.002"
        rates = tool.scores(past, fresh, options).rate.to_numpy()
        subprocess.check_call(["Rscript", "-e", RPART], cwd=tool.folder)
        differs = np.abs(rates / np.loadtxt(tool.folder / "rates.txt") - 1) > 1e-5
        leaves = len(np.unique(rates))
        yield check(
            f"rpart {seed}, {leaves} leaves: training rows that differ", differs[:2000].sum(), 0
        )
        yield check(f"rpart {seed}: new rows that differ", differs[2000:].sum(), 0)
        lines = tool.run("explain model").split("Its deviation\n")[1].split("\n\n")[0].splitlines()
        table = np.array([float(line.split()[0]) for line in lines])
        yield check(
            f"rpart {seed}: complexity table",
            np.abs(table - np.loadtxt(tool.folder / "table.txt")).max(),
            1e-6,
        )


def against_scikit_learn(tool):
    past, fresh = users(4000, 1), users(20000, 2)
    # Baleen does not extrapolate.
    fresh[NUMBERS] = fresh[NUMBERS].clip(past[NUMBERS].min(), past[NUMBERS].max(), axis=1)
    mean, deviation = past[NUMBERS].mean(), past[NUMBERS].std(ddof=0)
    x, new = (
        np.hstack([(each[NUMBERS] - mean) / deviation, pd.get_dummies(each[["g", "h"]])])
        for each in (past, fresh)
    )
    y, w = past.y, past.w

    def scores(options):
        return tool.scores(past, fresh, f"--ignore t --weight w --set match_total=false {options}")

    linear = "--set log_scale=false --set l2=3 --model"
    poisson = PoissonRegressor(alpha=3 / w.sum(), solver="newton-cholesky", tol=1e-10)
    for name, model in {"ridge": Ridge(3), "poisson": poisson}.items():
        expected = model.fit(x, y, w).predict(new).clip(0, y.max())
        yield check(
            f"{name}: largest gap",
            np.abs(scores(f"{linear} {name}").predicted_ltv - expected).max(),
            1e-4,
        )
    logistic = LogisticRegression(C=1 / 3, solver="newton-cholesky", tol=1e-10).fit(x, y > 0, w)
    gaps = scores(f"{linear} logistic").pay_probability - logistic.predict_proba(new)[:, 1]
    yield check("logistic: largest gap", np.abs(gaps).max(), 1e-5)

    svm = "--set log_scale=false --set balance=false --set cost=2 --set gamma=0.1 --set degree=3"
    for name, kernel in {"svm": "rbf", "svm-polynomial": "poly"}.items():
        expected = (
            SVC(C=2, gamma=0.1, kernel=kernel, coef0=1).fit(x, y > 0, w).decision_function(new)
        )
        own = scores(f"--model {name} {svm}")
        usual = own.pay_probability.between(0.001, 0.999)
        odds = np.log(own.pay_probability / (1 - own.pay_probability))[usual]
        decisions = np.polyval(np.polyfit(odds, expected[usual], 1), odds)
        yield check(
            f"{name}: mean gap in decision values", np.abs(decisions - expected[usual]).mean(), 2e-3
        )
        yield check(
            f"{name}: share of classes that differ", np.mean(own.will_pay != (expected > 0)), 1e-3
        )

    past, fresh = (each.drop(columns=["g", "h", "t", "w"]) for each in (past, fresh))
    x, new = past[NUMBERS], fresh[NUMBERS]
    forest = RandomForestClassifier(500, oob_score=True, random_state=0).fit(x, y > 0)
    own = tool.scores(past, fresh, "--model forest --set trees=500").pay_probability
    areas = [roc_auc_score(fresh.y > 0, each) for each in (own, forest.predict_proba(new)[:, 1])]
    yield check("forest: AUC", abs(areas[0] - areas[1]), 0.002)
    lines = tool.run("explain model").splitlines()
    yield check(
        "forest: out-of-bag error", abs(float(lines[1].split()[-1]) - 1 + forest.oob_score_), 0.02
    )
    shares = {name: float(share) for share, name in map(str.split, lines[-5:])}
    yield check(
        "forest: importance",
        np.abs([shares[name] for name in NUMBERS] - forest.feature_importances_).max(),
        0.01,
    )
    forest = RandomForestRegressor(500, min_samples_leaf=5, max_features=2, random_state=0).fit(
        x, y
    )
    options = "--model forest-regression --set trees=500 --set leaf_rows=5 --set features=2"
    errors = [
        np.std(each - fresh.y)
        for each in (tool.scores(past, fresh, options).predicted_ltv, forest.predict(new))
    ]
    yield check("regression forest: RMSE, relative", abs(errors[0] / errors[1] - 1), 0.01)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        baleen = Tool(sys.argv[1], scratch)
        sys.exit(not all([*against_rpart(baleen), *against_scikit_learn(baleen)]))
