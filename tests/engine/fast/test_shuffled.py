"""Importance is that of the reference path, whatever is skipped between one shuffled column and the next."""

import numpy as np
import pytest
import sklearn

from tests.support import run, spec_of, table

NUMBERS = {"select": "numeric", "steps": [{"use": "StandardScaler", "with": {"copy": False}}]}
LABELS = {"select": "categorical", "steps": ["OneHotEncoder"]}
PIPELINES = {
    "a model alone": ([], "GaussianNB"),
    "a scaler": (NUMBERS["steps"], "LogisticRegression"),
    "branches": ([{"columns": [NUMBERS, LABELS]}], "LogisticRegression"),
    "a remainder": ([{"columns": [LABELS], "remainder": "passthrough"}], "RidgeClassifier"),
    "native categories": ([], {"use": "HistGradientBoostingClassifier", "with": {"max_iter": 3}}),
}


def assert_same_importance(name):
    pipeline, model = PIPELINES[name]
    frame = table(100, 3)
    if name not in ("a model alone", "a scaler"):
        frame.insert(1, "kind", np.where(frame["y"] + frame["x2"] > 0.5, "high", "low"))
    sections = {"validation": {"n_splits": 2}, "analyses": {"importance": True}, "metrics": "roc_auc"}
    spec = spec_of(model, pipeline=pipeline, **sections)
    result, plain = run(spec, frame), run(spec, frame, reference=True)
    assert result.report.importance
    assert (result.report.importance, result.run.warnings) == (plain.report.importance, plain.run.warnings)


@pytest.mark.parametrize("name", PIPELINES)
def test_importance(name):
    assert_same_importance(name)


def test_importance_with_pandas_output():
    with sklearn.config_context(transform_output="pandas"):
        assert_same_importance("a scaler")
