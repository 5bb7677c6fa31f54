"""Data and shorthands that the tests share."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import declcv
from declcv.cli import app
from declcv.core.metric import MetricFunction
from declcv.core.recipe import Function
from declcv.targets import Classes, Number


def table(rows=120, columns=4, classes=2, seed=0):
    """Features x0, x1, ... and a target y that depends on the first two. `classes=0` makes it a number."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    signal = frame["x0"] - frame["x1"] + random.normal(size=rows)
    return frame.assign(y=pd.qcut(signal, classes, labels=False) if classes else signal)


def cohort(rows=120, seed=0):
    """Features x0, x1 and x2, and the `days` until a row `died` or was censored, with ties."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3))).add_prefix("x")
    ends = random.exponential(500 * np.exp(-frame["x0"] - frame["x1"] / 2))
    left = random.uniform(50, 1200, rows)
    return frame.assign(days=np.ceil(np.minimum(ends, left) / 5) * 5, died=(ends <= left).astype(int))


def spec_of(model, data=None, **sections):
    return {"data": {"target": "y", **(data or {})}, "model": model, **sections}


def run(spec, frame=None, **options):
    return declcv.validate(spec, frame, **{"jobs": 1, "cache": False, **options})


def folds(result, metric=None):
    return result.report.estimate.metrics[metric or result.report.metric].folds


def candidate_folds(result, metric=None):
    return [c.metrics[metric or result.report.metric].folds for c in result.report.candidates]


def assert_close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-9, atol=1e-9)


def refusal(spec, frame=None, **options):
    with pytest.raises(declcv.SpecError) as caught:
        run(spec, frame, **options)
    return str(caught.value)


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def target_of(classes=None, positive=None):
    """A numeric target, or one of these classes, of which the one at position `positive` is positive."""
    if classes is None:
        return Number()
    return Classes(classes=classes, positive_label=None if positive is None else classes[positive])


def metric_of(name, classes=None, positive=None):
    return target_of(classes, positive).metric(name)


def function_metric(function, higher_is_better=True):
    return Number().metric(MetricFunction("own", Function(function), higher_is_better))
