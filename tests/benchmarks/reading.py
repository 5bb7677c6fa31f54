"""Times `load_dataset` on a clean CSV file against `pandas.read_csv`.

Run it as `python tests/benchmarks/reading.py [ROWS]`. declcv's time includes types, roles and the hash.
Times are CPU seconds, summed over threads.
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


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main(rows):
    print(
        f"{'table':8} {'MB':>5} {'pandas':>8} {'declcv':>8} {'ratio':>6}   best of {REPEATS}, {rows:,} rows"
    )
    for name, make in {"numeric": numeric_table, "mixed": mixed_table}.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            csv.write_csv(pa.table(make(rows)), path, csv.WriteOptions(quoting_style="none"))
            spec = DataSpec(path=path.name, target="y")
            readers = (
                partial(pd.read_csv, path),
                partial(load_dataset, spec, folder=path.parent, classifier=True),
            )
            theirs, ours = np.min([[seconds(read) for read in readers] for _ in range(REPEATS)], axis=0)
            print(
                f"{name:8} {path.stat().st_size / 1e6:5.0f} {theirs:7.2f}s {ours:7.2f}s {ours / theirs:6.2f}"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
