"""What `report.html` costs: a small run with and without it, and its size and time on large runs.

Run it as `python tests/benchmarks/page.py`. It fails if the page more than doubles the small run's time.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import declcv
from declcv.report.page.html import to_html

REPEATS, LIMIT = 7, 2
SMALL = """
data: {builtin: breast_cancer}
pipeline: [StandardScaler]
model: KNeighborsClassifier
grid: {model.n_neighbors: [3, 9, 27], model.weights: [uniform, distance]}
metrics: [roc_auc, accuracy]
"""
GRID = {"model.alpha": {"logspace": [-3, 3, 5000]}, "model.fit_intercept": [True, False]}
LARGE = {  # The rows, features and classes, and what the spec adds.
    "1,000,000 rows": (1_000_000, 2, 2, {}),
    "1,000 folds": (1000, 2, 2, {"validation": {"scheme": "leave_one_out"}}),
    "100 classes": (20_000, 2, 100, {}),
    "5,000 features": (200, 5000, 2, {}),
    "10,000 candidates": (100, 2, 2, {"model": "Ridge", "grid": GRID, "validation": {"nested": False}}),
}


def clocks():
    return np.array([time.perf_counter(), os.times().children_user + os.times().children_system])


def small_run(folder):
    """The median elapsed and CPU seconds of the whole process, with the page and without, taken in turns."""
    (folder / "small.yaml").write_text(SMALL)
    command = [sys.executable, "-m", "declcv", "validate", "small.yaml", "--no-cache", "--jobs", "1"]
    times = [], []
    for _ in range(REPEATS):
        for taken, options in zip(times, ([], ["--no-html"]), strict=True):
            start = clocks()
            subprocess.run(command + options, cwd=folder, check=True, capture_output=True)
            taken.append(clocks() - start)
    return np.median(times, axis=1)


def large_run(rows, features, classes, additions):
    """The seconds that the page takes to make, and its bytes."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")
    frame = frame.assign(y=pd.qcut(frame.x0 + rng.normal(size=rows), classes, labels=False))
    spec = {"data": {"target": "y"}, "model": "GaussianNB"} | additions
    result = declcv.validate(spec, frame, cache=False, jobs=1)
    start = time.perf_counter()
    page = to_html(result.report, result.run, result._search)
    return time.perf_counter() - start, len(page.encode())


def main():
    with tempfile.TemporaryDirectory() as folder:
        with_page, without = small_run(Path(folder))
    for clock, a, b in zip(("elapsed", "CPU"), with_page, without, strict=True):
        print(f"small run, {clock}: {a:.2f} s with the page, {b:.2f} s without, {a / b:.2f}x")
    for name, shape in LARGE.items():
        seconds, size = large_run(*shape)
        print(f"{name}: {seconds:.2f} s, {size / 1000:,.0f} kB")
    return bool(with_page[0] > LIMIT * without[0])


if __name__ == "__main__":
    sys.exit(main())
