"""The analyses against scikit-learn's own functions, and how often the permutation test rejects on noise.

python -m tests.benchmarks.analyses speed
python -m tests.benchmarks.analyses noise [SAMPLES]
"""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, learning_curve, permutation_test_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import declcv

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
PERMUTATIONS, SHARES = 20, [0.1, 0.25, 0.5, 0.75, 1.0]
ENCODER = {"use": "OneHotEncoder", "with": {"handle_unknown": "ignore"}}
COLUMNS = [
    {"select": "numeric", "steps": ["SimpleImputer", "StandardScaler"]},
    {"select": "categorical", "steps": [ENCODER]},
]


def mixed(rows):
    """Eight numbers with missing values, and four labels of 3 to 12 values."""
    random = np.random.default_rng(0)
    numbers = pd.DataFrame(random.normal(size=(rows, 8))).add_prefix("x")
    labels = pd.DataFrame({f"k{n}": random.integers(n, size=rows) for n in (3, 5, 8, 12)})
    y = (numbers.x0 - numbers.x1 + labels.k3 + random.normal(size=rows) > 1).astype(int)
    return numbers.mask(random.random((rows, 8)) < 0.05).join("v" + labels.astype(str)), y


def seconds(function, *arguments, **keywords):
    started = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - started


def importances(pipeline, X, y, cv, scoring):
    for train, test in cv.split(X, y):
        fitted = clone(pipeline).fit(X.iloc[train], y[train])
        permutation_importance(fitted, X.iloc[test], y[test], scoring=scoring, random_state=0)


def speed():
    """declcv's time is that of a whole run, with its estimate, intervals and checks."""
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    )
    forest = {"n_estimators": 20, "max_depth": 6, "random_state": 0}
    cases = [
        (LogisticRegression, {}, 1000),
        (LogisticRegression, {}, 20_000),
        (RandomForestClassifier, forest, 1000),
    ]
    plain = {
        "importance": (True, importances, {}),
        "permutation_test": (PERMUTATIONS, permutation_test_score, {"n_permutations": PERMUTATIONS}),
        "learning_curve": (True, learning_curve, {"train_sizes": SHARES}),
    }
    for model, arguments, rows in cases:
        (X, y), pipeline = mixed(rows), make_pipeline(columns, model(**arguments))
        spec = {"data": {"target": "y"}, "pipeline": [{"columns": COLUMNS}], "metrics": ["roc_auc"]}
        spec["model"] = {"use": model.__name__, "with": arguments}
        declcv.validate(spec, X.assign(y=y), jobs=1, cache=False)
        for name, (value, function, keywords) in plain.items():
            theirs = seconds(function, pipeline, X, y, cv=FOLDS, scoring="roc_auc", **keywords)
            ours = seconds(
                declcv.validate, spec | {"analyses": {name: value}}, X.assign(y=y), jobs=1, cache=False
            )
            print(
                f"{model.__name__} {rows} {name}: {theirs:.2f} s, {ours:.2f} s, {theirs / ours:.1f}x",
                flush=True,
            )


def noise_cases(random):
    """Tables whose features say nothing of the target, though both may follow a group or drift in time."""
    rows, search = 60, {"model": "KNeighborsClassifier", "grid": {"model.n_neighbors": [1, 5, 11]}}
    X = pd.DataFrame(random.normal(size=(rows, 3))).add_prefix("x")
    labels = {"metrics": ["brier"], "validation": {"n_splits": 4}}
    yield "a nested search", X.assign(y=np.arange(rows) % 3 == 0), {**search, **labels}, {}
    group = np.sort(np.append(np.arange(24), random.integers(24, size=rows - 24)))
    grouped = (0.3 * X + random.normal(size=(24, 3))[group]).assign(group=group)
    flat = {**search, **labels, "validation": {"n_splits": 3, "nested": False}}
    yield "a flat search, one label for each group", grouped.assign(y=group % 2), flat, {"groups": "group"}
    y = random.normal(size=24)[group] + 0.5 * random.normal(size=rows)
    ridge = {"model": "Ridge", "metrics": ["mae"], "validation": {"n_splits": 3}}
    yield "targets that vary within groups", grouped.assign(y=y), ridge, {"groups": "group"}
    smooth = pd.DataFrame(random.normal(size=(rows + 20, 4))).ewm(alpha=0.3).mean()[20:]
    yield (
        "autocorrelated series",
        smooth.set_axis([*X, "y"], axis=1).assign(day=range(rows)),
        ridge,
        {"time": "day"},
    )


def noise(samples=500):
    """With 19 permutations, a valid test gives p = 0.05 in 5% of the samples, and p <= 0.25 in 25%."""
    found = {}
    for seed in range(int(samples)):
        for name, frame, sections, roles in noise_cases(np.random.default_rng(seed)):
            spec = {
                "data": {"target": "y", **roles},
                "seed": seed,
                "analyses": {"permutation_test": 19},
                **sections,
            }
            report = declcv.validate(spec, frame, jobs=1, cache=False).report
            found.setdefault(name, []).append(report.permutation_test.p_value)
        if (seed + 1) % 50 == 0:
            for name, values in found.items():
                rates = (np.mean(np.array(values) <= level) for level in (0.05, 0.25))
                print("{}: {:.1%} at 5%, {:.1%} at 25%, of {}".format(name, *rates, len(values)), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        {"speed": speed, "noise": noise}[sys.argv[1]](*sys.argv[2:])
