"""Times `load_dataset` on a clean CSV file against pandas, as it is and with `where` and `derive`.

Run it as `python -m tests.benchmarks.reading [ROWS]`. declcv's time includes types, roles and the hash.
Both use threads, so each time is given on the clock and in CPU seconds.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from declcv.data import load_dataset
from declcv.spec.models.data import DataSpec
from declcv.targets import Classes

REPEATS = 3


def numeric_table(rows):
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=rows).round(6) for i in range(10)}
    return pd.DataFrame(columns | {"y": rng.integers(2, size=rows)})


def mixed_table(rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "age": rng.integers(18, 90, rows),
            "income": rng.lognormal(10, 1, rows).round(2),
            "score": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "city": rng.choice(["Oslo", "São Paulo", "New York", "Lagos", "Kyoto"], rows),
            "product": rng.choice([f"item-{i}" for i in range(2000)], rows),
            "member": rng.random(rows) < 0.5,
            "joined": (np.datetime64("2015-01-01") + rng.integers(3650, size=rows)).astype(str),
            "y": rng.choice(["stayed", "left"], rows),
        }
    )


SHAPED = {
    "where": "age >= 21 and present(score)",
    "derive": {
        "per_year": "income / (age - 17) ** 2",
        "log_income": "log(income)",
        "weekday": "weekday(joined)",
        "local": "city == 'Oslo' or member",
        "gain": "score if score > 0 else 0",
    },
}


def shaped_by_pandas(path):
    frame = pd.read_csv(path, parse_dates=["joined"])
    frame = frame[(frame.age >= 21) & frame.score.notna()]
    return frame.assign(
        per_year=frame.income / (frame.age - 17) ** 2,
        log_income=np.log(frame.income),
        weekday=frame.joined.dt.day_of_week,
        local=(frame.city == "Oslo") | frame.member,
        gain=frame.score.where(frame.score > 0, 0),
    )


CASES = {
    "numeric": (numeric_table, pd.read_csv, {}),
    "mixed": (mixed_table, partial(pd.read_csv, parse_dates=["joined"]), {}),
    "shaped": (mixed_table, shaped_by_pandas, SHAPED),
}


def seconds(work):
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - cpu


def main(rows):
    print(
        f"{'table':14} {'MB':>4} {'pandas':>8} {'declcv':>8} {'ratio':>6}  best of {REPEATS}, {rows:,} rows"
    )
    for name, (make, by_pandas, keys) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            csv.write_csv(pa.table(make(rows)), path, csv.WriteOptions(quoting_style="none"))
            spec, size = DataSpec(path=path.name, target="y", **keys), path.stat().st_size / 1e6
            readers = (
                partial(by_pandas, path),
                partial(load_dataset, spec, folder=path.parent, target=Classes()),
            )
            best = np.min([[seconds(read) for read in readers] for _ in range(REPEATS)], axis=0)
            for kind, (theirs, ours) in zip(("clock", "CPU"), best.T, strict=True):
                print(f"{name:8} {kind:5} {size:4.0f} {theirs:7.2f}s {ours:7.2f}s {ours / theirs:6.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
