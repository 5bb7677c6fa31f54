"""What the page and its figures cost: beside importing scikit-learn, and on large runs.

Run it as `python -m tests.benchmarks.page`. It fails if, on the run with two grid keys, they take longer
than that import.
"""

import json
import subprocess
import sys
import time

import numpy as np
import pandas as pd

import declcv
from declcv.report.faults import Faults
from declcv.report.page.html import page_files

REPEATS = 5
CANCER = {
    "data": {"builtin": "breast_cancer"},
    "pipeline": ["StandardScaler"],
    "validation": {"nested": False},
}
NEIGHBOURS = {"knn.n_neighbors": [3, 9, 27], "knn.weights": ["uniform", "distance"]}
KNN = {"name": "knn", "use": "KNeighborsClassifier"}
SMALL = {
    "one regressor": {"data": {"builtin": "diabetes"}, "model": "Ridge"},
    "one classifier": CANCER | {"model": KNN},
    "two grid keys": CANCER | {"model": KNN, "grid": NEIGHBOURS, "metrics": ["roc_auc", "accuracy"]},
    "three models, six keys": CANCER
    | {
        "model": [KNN, {"name": "logit", "use": "LogisticRegression"}, {"name": "svm", "use": "SVC"}],
        "grid": NEIGHBOURS
        | {
            "logit.C": [0.1, 1],
            "logit.fit_intercept": [True, False],
            "svm.C": [1, 9],
            "svm.gamma": [0.01, 0.1],
        },
        "metrics": ["roc_auc", "accuracy"],
    },
}
# Both are timed in one new process, so that each pays for its own imports and meets the same load.
FRESH = """
import json, sys, time
clocks = lambda: [time.perf_counter(), time.process_time()]
marks = [clocks()]
import sklearn
marks.append(clocks())
import declcv
result = declcv.validate(json.loads(sys.argv[1]), cache=False, jobs=1)
marks.append(clocks())
from declcv.report.faults import Faults
from declcv.report.page.html import page_files
files = page_files(result.report, result.run, result._search, Faults())
print(json.dumps([len(files) // 2, [*marks, clocks()]]))
"""
GRID = {"model.alpha": {"logspace": [-3, 3, 5000]}, "model.fit_intercept": [True, False]}
LARGE = {  # The rows, features and classes, and what the spec adds.
    "1,000,000 rows": (1_000_000, 2, 2, {}),
    "1,000 folds": (1000, 2, 2, {"validation": {"scheme": "leave_one_out"}}),
    "100 classes": (20_000, 2, 100, {}),
    "5,000 features": (200, 5000, 2, {}),
    "10,000 candidates": (100, 2, 2, {"model": "Ridge", "grid": GRID, "validation": {"nested": False}}),
}


def small_run(spec):
    """The number of figures, and the median elapsed and CPU seconds of the import and of the page."""
    command = [sys.executable, "-c", FRESH, json.dumps(spec)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(REPEATS)]
    importing, _, drawing = np.median([np.diff(marks, axis=0) for _, marks in runs], axis=0)
    return runs[0][0], importing, drawing


def large_run(rows, features, classes, additions):
    """The CPU seconds that the page and figures take once matplotlib is imported, and the page's bytes."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")
    frame = frame.assign(y=pd.qcut(frame.x0 + rng.normal(size=rows), classes, labels=False))
    spec = {"data": {"target": "y"}, "model": "GaussianNB"} | additions
    result = declcv.validate(spec, frame, cache=False, jobs=1)
    start = time.process_time()
    page = page_files(result.report, result.run, result._search, Faults())["report.html"]
    return time.process_time() - start, len(page.encode())


def main():
    ratios = {}
    for name, spec in SMALL.items():
        figures, importing, drawing = small_run(spec)
        ratios[name] = drawing[0] / importing[0]
        for clock, page, base in zip(("elapsed", "CPU"), drawing, importing, strict=True):
            share = f"{page / base:.2f} of the import's {base:.2f} s"
            print(f"{name}, {figures} figures, {clock}: {page:.2f} s, {share}")
    for name, shape in LARGE.items():
        seconds, size = large_run(*shape)
        print(f"{name}: {seconds:.2f} s, {size / 1000:,.0f} kB")
    return bool(ratios["two grid keys"] > 1)


if __name__ == "__main__":
    sys.exit(main())
