import numpy as np
import pandas as pd
import pytest

import declcv
from declcv.checks import run_checks
from declcv.loader import loaded_from
from declcv.study.experiment import prepare


def by_id(checks):
    assert not [check for check in checks if "failed on this data" in check.message]
    return {check.id: check for check in checks}


def spec_of(frame, data, rest):
    numeric = frame is not None and frame["y"].dtype.kind == "f"
    source = {} if frame is None else {"target": "y"}
    return {"data": source | (data or {}), "model": "DummyRegressor" if numeric else "DummyClassifier"} | rest


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def table(rng):
    """Makes clean features, and a target that depends on two of them."""

    def make(rows=400, columns=5, regression=False):
        frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
        signal = frame["x0"] + frame["x1"] + 0.7 * rng.normal(size=rows)
        return frame.assign(y=signal if regression else (signal > 0).astype(int))

    return make


@pytest.fixture
def unfitted():
    """Runs the checks that need no fit."""

    def run(frame=None, data=None, **rest):
        return by_id(run_checks(prepare(loaded_from(spec_of(frame, data, rest)), frame)))

    return run


@pytest.fixture
def warned(unfitted):
    """The ids of the checks that warn without a fit."""
    return lambda *args, **rest: [c.id for c in unfitted(*args, **rest).values() if c.status == "warn"]


@pytest.fixture
def fitted():
    def run(frame=None, data=None, **rest):
        return by_id(declcv.validate(spec_of(frame, data, rest), frame, jobs=1, cache=False).report.checks)

    return run
