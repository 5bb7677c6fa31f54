"""Small searches by the clock, against scikit-learn's: two calls in a new process, and a later one.

    python -m tests.benchmarks.small_searches [REPEATS]

Imports of the calling process aren't timed. Each figure is the median of the repeats, which take turns. It
needs idle cores. `validate` also computes its statistics and checks, and here isn't nested.
"""

import json
import subprocess
import sys
import time

import numpy as np
from sklearn import model_selection
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from declcv import GridSearchCV, validate

JOBS = 2


def boosting():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1), {"max_depth": [2, 3]}


SEARCHES = {
    "logistic": lambda: (
        make_pipeline(StandardScaler(), LogisticRegression()),
        {"logisticregression__C": [0.01, 0.1, 1, 10]},
    ),
    "SVC": lambda: (SVC(), {"C": [0.1, 1, 10], "gamma": ["scale", 0.001]}),
    "LightGBM": boosting,
}


def fit(cls, estimator, grid, data):
    cls(estimator, grid, n_jobs=JOBS).fit(*data)


def run_spec(jobs, estimator, grid, data):
    search = model_selection.GridSearchCV(estimator, grid)
    validate(search, data, jobs=jobs, cache=False, overrides={"validation.nested": False})


WAYS = {
    "scikit-learn": (fit, model_selection.GridSearchCV),
    "declcv.GridSearchCV": (fit, GridSearchCV),
    "validate": (run_spec, None),
    "validate(jobs=1)": (run_spec, 1),
}


def seconds_of_calls(search, way):
    function, option = WAYS[way]
    arguments = *SEARCHES[search](), load_breast_cancer(return_X_y=True)

    def seconds():
        started = time.perf_counter()
        function(option, *arguments)
        return time.perf_counter() - started

    first, second = seconds(), seconds()
    if way in ("declcv.GridSearchCV", "validate"):
        run_spec(JOBS, *arguments)  # A number of jobs waits for the workers.
    return first, second, seconds()


def in_new_process(search, way):
    return json.loads(subprocess.check_output([sys.executable, "-m", __spec__.name, search, way]))


def main(repeats=5):
    print("| search | by | first call | second | once workers run |\n| --- | --- | --- | --- | --- |")
    for search in SEARCHES:
        seconds = [[in_new_process(search, way) for way in WAYS] for _ in range(repeats)]
        for way, medians in zip(WAYS, np.median(seconds, axis=0), strict=True):
            cells = search, way, *(f"{median:.2f} s" for median in medians)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(seconds_of_calls(*sys.argv[1:])))
    else:
        main(*map(int, sys.argv[1:]))
