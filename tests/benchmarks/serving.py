"""A saved model against its bare pipeline: on one row, and from file to file on many.

python -m tests.benchmarks.serving [ROWS]
"""

import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import declcv
from declcv.spec.yaml.source import to_yaml
from tests.support import cli

NUMBERS = [f"x{i}" for i in range(10)]
ENCODED = [
    {
        "columns": [
            {"select": "numeric", "steps": ["SimpleImputer", "StandardScaler"]},
            {"select": "categorical", "steps": ["OneHotEncoder"]},
        ]
    }
]
DERIVE = {"month": "month(day)", "weekday": "weekday(day)", "ratio": "x0 / (1 + abs(x1))"}
FOREST = {"use": "RandomForestClassifier", "with": {"n_estimators": 30, "max_depth": 8}}
CASES = {
    "ridge": {"data": {"target": "amount", "features": NUMBERS}, "model": "Ridge"},
    "logistic": {"data": {"target": "y", "features": NUMBERS}, "model": "LogisticRegression"},
    "logistic, derive, id": {
        "data": {"target": "y", "id": "id", "derive": DERIVE, "features": [*NUMBERS, *DERIVE]},
        "model": "LogisticRegression",
    },
    "encoded logistic": {
        "data": {"target": "y", "id": "id", "features": [*NUMBERS, "shop", "colour"]},
        "pipeline": ENCODED,
        "model": "LogisticRegression",
    },
    "forest": {"data": {"target": "y", "features": NUMBERS}, "model": FOREST},
}


def table(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, len(NUMBERS))).round(4), columns=NUMBERS)
    amount = frame.x0 + random.normal(size=rows)
    days = pd.date_range("2024-01-01", periods=700).strftime("%Y-%m-%d")
    return frame.assign(
        id=np.arange(rows),
        shop=random.choice([f"shop {i}" for i in range(8)], rows),
        colour=random.choice(["red", "green", "blue"], rows),
        day=random.choice(days, rows),
        amount=amount.round(3),
        y=np.where(amount > 0, "yes", "no"),
    )


def features(frame, pipeline):
    """What a user of the bare pipeline must compute."""
    if "month" in pipeline.feature_names_in_:
        day = pd.to_datetime(frame.day).dt
        frame = frame.assign(month=day.month, weekday=day.day_of_week, ratio=frame.x0 / (1 + frame.x1.abs()))
    return frame[pipeline.feature_names_in_]


def one_row(model, frame):
    """The median CPU ms of one call of the bare pipeline, and of the model on a dict and a frame."""
    row = frame.drop(columns=["y", "amount"]).iloc[[3]]
    cells = row.to_dict("records")[0]
    X = features(row, model.pipeline)
    bare = getattr(model.pipeline, "predict_proba", model.pipeline.predict)
    calls = [lambda: bare(X), lambda: model.predict(cells), lambda: model.predict(row)]
    times = [[] for _ in calls]
    for _ in range(150):
        for call, taken in zip(calls, times, strict=True):
            start = time.thread_time()
            call()
            taken.append(1000 * (time.thread_time() - start))
    return map(median, times)


def many_rows(pipeline):
    """The CPU seconds from `new.csv` to a CSV of predictions, with pandas and with the command."""
    start = time.process_time()
    new = pd.read_csv("new.csv")
    X = features(new, pipeline)
    output = pd.DataFrame({"predicted": pipeline.predict(X)})
    if hasattr(pipeline, "predict_proba"):
        output[list(pipeline.classes_)] = pipeline.predict_proba(X)
    output.to_csv("bare.csv", index=False)
    middle = time.process_time()
    done = cli("predict", "model.skops", "new.csv", "-o", "out.csv")
    assert done.exit_code == 0, done.output
    end = time.process_time()
    Path("out.csv").unlink()
    return middle - start, end - middle


def main(rows=1_000_000):
    training = table(2000)
    training.to_csv("train.csv", index=False)
    if rows:
        table(rows).drop(columns=["y", "amount"]).to_csv("new.csv", index=False)
    for name, case in CASES.items():
        spec = {**case, "data": {"path": "train.csv", **case["data"]}, "validation": {"n_splits": 2}}
        Path("spec.yaml").write_text(to_yaml(spec))
        done = cli("fit", "spec.yaml", "-o", "model.skops", "--jobs", "1", "--no-cache")
        assert done.exit_code == 0, done.output
        model = declcv.load_model("model.skops")
        bare, as_dict, as_frame = one_row(model, training)
        line = f"{name:22} bare {bare:.2f} ms, dict {as_dict:.2f}, frame {as_frame:.2f}"
        if rows:
            plain, command = many_rows(model.pipeline)
            line += f" | {rows:,} rows: pandas {plain:.1f} s, predict {command:.1f} s, {command / plain:.2f}x"
        print(line, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
