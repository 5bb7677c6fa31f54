"""Times ten lags of 1,000,000 rows in 10,000 series against pandas' `groupby`, and checks that they agree.

Run it as `python -m tests.benchmarks.lags`. declcv's time includes placing the rows in their series, which
pandas leaves to the caller's sorting. Times are the least CPU seconds of several runs.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from declcv.data.derivation import Derivation, declare_derived
from declcv.data.forecast import read_series
from declcv.data.read.raw_table import Wanted
from declcv.data.reader import Reader
from declcv.data.spec_expressions import Expressions
from declcv.spec.models.data import DataSpec

SERIES = 10_000
STEPS = 100
LAGS = range(1, 11)
REPEATS = 5


def panel(ids):
    days = pd.date_range("2020-01-01", periods=STEPS)
    sales = np.random.default_rng(0).normal(size=SERIES * STEPS)
    return pd.DataFrame({"shop": ids.repeat(STEPS), "day": np.tile(days, SERIES), "y": sales})


def with_pandas(frame):
    by_shop = frame.groupby("shop")["y"]
    return [by_shop.shift(lag) for lag in LAGS]


def with_declcv(frame):
    derive = {f"lag_{lag}": f"lag(y, {lag})" for lag in LAGS}
    spec = DataSpec(target="y", time="day", groups="shop", derive=derive)
    expressions = Expressions(spec)
    reader = Reader(spec, Path(), frame, Wanted(["y"]))
    declare_derived(expressions, reader)
    read_series(reader, Derivation(expressions, reader), {"time": "day", "groups": "shop"})
    return list(reader.derived.values())


def seconds(function, frame):
    start = time.process_time()
    function(frame)
    return time.process_time() - start


if __name__ == "__main__":
    numbers = pd.Index(range(SERIES))
    for kind, ids in {"numbers": numbers, "text": "shop " + numbers.astype(str)}.items():
        frame = panel(ids)
        np.testing.assert_array_equal(with_declcv(frame), with_pandas(frame))
        runs = [(seconds(with_declcv, frame), seconds(with_pandas, frame)) for _ in range(REPEATS)]
        ours, theirs = np.min(runs, axis=0)
        print(f"ids as {kind}: declcv {ours:.3f} s, pandas {theirs:.3f} s, ratio {ours / theirs:.2f}")
