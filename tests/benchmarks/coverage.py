"""How often the 95% interval holds the true score, and what nesting does on pure noise.

    python -m tests.benchmarks.coverage [SCHEME...]

The truth is the score, on 20,000 new rows, of the model fitted on all n rows. New rows come from new
groups, and from the same stationary process in time. Both tables are printed as Markdown.
"""

import sys
from typing import get_args

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter

import declcv
from declcv.spec.models.checks import CheckId

DATA_SETS = 200
FEATURES = [f"x{i}" for i in range(5)]
WEIGHTS = np.array([1.0, -0.7, 0.5, 0, 0])
# name: (the kind of rows, the validation)
SCHEMES = {
    "hold-out": ("independent", {"scheme": "holdout"}),
    "5-fold": ("independent", {}),
    "5-fold, 3 repeats": ("independent", {"repeats": 3}),
    "shuffle-split": ("independent", {"scheme": "shuffle_split"}),
    "leave-one-out": ("independent", {"scheme": "leave_one_out"}),
    "grouped hold-out": ("groups", {"scheme": "holdout"}),
    "grouped 5-fold": ("groups", {"scheme": "group_kfold"}),
    "grouped shuffle-split": ("groups", {"scheme": "group_shuffle_split"}),
    "leave-one-group-out": ("groups", {"scheme": "leave_one_group_out"}),
    "timed hold-out": ("time", {"scheme": "holdout"}),
    "time series": ("time", {}),
}


def draw(random, kind, rows, group_size, classifier):
    """Features and noise are independent, or half shared within a group, or autocorrelated at 0.5."""
    values, unit = random.normal(size=(rows, 6)), np.arange(rows)
    if kind == "groups":
        unit = unit // group_size
        values = (values + random.normal(size=(unit[-1] + 1, 6))[unit]) / np.sqrt(2)
    elif kind == "time":
        values = lfilter([np.sqrt(0.75)], [1, -0.5], values, axis=0)
    y = values[:, :5] @ WEIGHTS + values[:, 5]
    return pd.DataFrame(values[:, :5], columns=FEATURES).assign(unit=unit, y=(y > 0) * 1 if classifier else y)


def covers(name, rows, classifier, seed):
    kind, validation = SCHEMES[name]
    random, size = np.random.default_rng([seed, rows, classifier]), 4 if rows == 100 else 20
    frame, fresh = (draw(random, kind, count, size, classifier) for count in (rows, 20_000))
    spec = {
        "seed": seed,
        "data": {"target": "y", "features": FEATURES, **({} if kind == "independent" else {kind: "unit"})},
        "model": "RidgeClassifier" if classifier else "Ridge",
        "validation": validation,
        "checks": {"mute": get_args(CheckId)},
    }
    result = declcv.validate(spec, frame, jobs=1, cache=False)
    low, high = result.report.estimate.metrics[result.report.metric].interval
    return low <= result.refit().score(fresh[FEATURES], fresh["y"]) <= high


def on_noise(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(100, 10))).add_prefix("x").assign(y=np.arange(100) % 2)
    grid = {
        "model.n_neighbors": {"range": [1, 31, 2]},
        "model.weights": ["uniform", "distance"],
        "model.p": [1, 2],
    }
    spec = {"seed": seed, "data": {"target": "y"}, "model": "KNeighborsClassifier", "grid": grid}
    estimate = declcv.validate(spec, frame, jobs=1, cache=False).report.estimate
    return estimate.metrics["accuracy"].mean, estimate.selection_score


def main(only):
    with Parallel(n_jobs=-1) as parallel:
        print(
            "| scheme | accuracy, n = 100 | accuracy, n = 1,000 | R², n = 100 | R², n = 1,000 |\n|"
            + " --- |" * 5
        )
        for name in only or SCHEMES:
            count = DATA_SETS // 2 if name.startswith("leave-one") else DATA_SETS
            shares = [
                np.mean(parallel(delayed(covers)(name, rows, classifier, seed) for seed in range(count)))
                for classifier in (True, False)
                for rows in (100, 1000)
            ]
            cells = (f"{share:.1%}" if 0.92 <= share <= 0.99 else f"**{share:.1%}**" for share in shares)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        if not only:
            scores = np.array(parallel(delayed(on_noise)(seed) for seed in range(DATA_SETS)))
            for name, column in zip(("nested estimate", "selection score"), scores.T, strict=True):
                print(f"{name} on noise: {column.mean():.3f} ± {column.std() / np.sqrt(DATA_SETS):.3f}")


if __name__ == "__main__":
    main(sys.argv[1:])
