"""Boosters take the bins of an earlier fit only where their own would be the same."""

from unittest.mock import patch

import lightgbm
import numpy as np
import pytest

from tests.support import candidate_folds, run, spec_of, table

FLAT = {"n_splits": 2, "nested": False}


def assert_exact(use, grid, frame, **model):
    grid = {f"model.{name}": values for name, values in grid.items()}
    spec = spec_of({"use": use, **model}, grid=grid, validation=FLAT, metrics="log_loss")
    result = run(spec, frame)
    assert not result.run.notes
    assert candidate_folds(result) == candidate_folds(run(spec, frame, reference=True))


@pytest.mark.parametrize("stopping", [{}, {"early_stopping": {"rounds": 1}}])
@pytest.mark.parametrize(
    ("use", "grid"),
    [
        (
            "HistGradientBoostingClassifier",
            {"max_iter": [3], "max_bins": [4, 9], "class_weight": [None, "balanced"]},
        ),
        ("xgboost.XGBClassifier", {"n_estimators": [3], "max_bin": [4, 9], "max_depth": [1, 2]}),
        (
            "lightgbm.LGBMClassifier",
            {"n_estimators": [3], "subsample_for_bin": [20, 900], "num_leaves": [2, 4]},
        ),
    ],
)
def test_arguments_that_change_the_bins(use, grid, stopping):
    frame = table(200, classes=4).assign(y=lambda frame: frame["y"] == 0, kind=np.resize(list("abc"), 200))
    assert_exact(use, grid, frame, **stopping)


def test_lightgbm_bins_again_only_for_a_leaf_size_that_may_drop_other_columns():
    frame = table(200).assign(rare=(np.arange(200) < 24) * 1.0)
    grid = {"min_child_samples": [2, 5, 3, 4, 25, 35, 30], "colsample_bytree": [0.5], "n_estimators": [5]}
    with patch("lightgbm.Dataset", side_effect=lightgbm.Dataset) as dataset:
        assert_exact("lightgbm.LGBMClassifier", grid, frame)
    assert dataset.call_count == 2 * 4
