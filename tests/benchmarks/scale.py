"""How time and peak memory grow with the rows and the candidates. Each case is a process of its own.

python -m tests.benchmarks.scale
"""

import json
import resource
import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import declcv
from tests.benchmarks.speed import print_header, print_row, process, timed


def measure(tool, rows, columns, candidates):
    """Logistic regression behind a scaler, or with many candidates, ridge, whose fits cost almost nothing."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        random.normal(size=(rows, columns)), columns=[f"x{i}" for i in range(columns)], copy=False
    )
    y = (frame["x0"] + random.normal(size=rows) > 0).astype(int)
    values = np.logspace(-3, 1, candidates).tolist()
    model, key = ("LogisticRegression", "C") if candidates < 100 else ("Ridge", "alpha")
    spec = {
        "data": {"target": "y"},
        "pipeline": ["StandardScaler"],
        "model": model,
        "grid": {f"model.{key}": values},
        "validation": {"nested": False},
    }
    declcv.load(spec)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if tool == "declcv":
        seconds, _ = timed(declcv.validate, spec, frame.assign(y=y), jobs=1, cache=False)
    else:
        cv = StratifiedKFold(5, shuffle=True, random_state=0)
        search = GridSearchCV(
            make_pipeline(StandardScaler(), LogisticRegression()),
            {"logisticregression__C": values},
            cv=cv,
            refit=False,
        )
        with threadpool_limits(1):
            seconds, _ = timed(search.fit, frame, y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([seconds, peak, peak - before]))


def main():
    print_header(
        "tool", "rows", "columns", "candidates", "time", "peak memory", "of which added by the search"
    )
    for case in [
        ("declcv", 100_000, 50, 3),
        ("declcv", 1_000_000, 50, 3),
        ("GridSearchCV", 1_000_000, 50, 3),
        ("declcv", 500, 10, 1_000),
        ("declcv", 500, 10, 10_000),
    ]:
        seconds, peak, added = json.loads(process(sys.executable, "-m", "tests.benchmarks.scale", *case)[1])
        print_row(
            case[0],
            *(f"{n:,}" for n in case[1:]),
            f"{seconds:.1f} s",
            f"{peak:,.0f} MiB",
            f"{added:,.0f} MiB",
        )


if __name__ == "__main__":
    measure(sys.argv[1], *map(int, sys.argv[2:])) if sys.argv[1:] else main()
