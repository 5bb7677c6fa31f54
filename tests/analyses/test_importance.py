import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.preprocessing import OneHotEncoder

from declcv.analyses.importance import shuffles
from tests.analyses.mixed import PIPELINE, mixed, plain, splits_of
from tests.support import assert_close, run, spec_of, table

WANTED = {"importance": {"repeats": 2}}


@pytest.mark.parametrize(
    ("model", "sections", "scoring"),
    [
        (Ridge, {"metrics": ["rmse"], "grid": {"model.alpha": [1, 3, 10]}}, "neg_root_mean_squared_error"),
        (LogisticRegression, {"metrics": ["f1"], "threshold": {"sensitivity": 0.9}}, "f1"),
    ],
)
def test_it_is_scikit_learns_for_each_folds_own_winner(model, sections, scoring):
    frame = mixed(classes=0 if model is Ridge else 2).assign(w=np.linspace(1, 3, 150))
    sections |= {"pipeline": PIPELINE, "analyses": WANTED, "validation": {"n_splits": 3}}
    result = run(spec_of(model.__name__, {"weights": "w"}, **sections), frame)
    X, report, losses = frame.drop(columns=["y", "w"]), result.report, []
    for fold, (train, test) in enumerate(splits_of(result)):
        own = Ridge(report.estimate.choices[fold].params["model.alpha"]) if model is Ridge else model()
        fitted = plain(own).fit(
            X.iloc[train], frame.y[train], **{f"{model.__name__.lower()}__sample_weight": frame.w[train]}
        )
        if report.threshold:
            fitted = FixedThresholdClassifier(fitted, threshold=report.threshold.folds[fold])
        options = {"scoring": scoring, "n_repeats": 2, "random_state": 0, "sample_weight": frame.w[test]}
        losses.append(permutation_importance(fitted, X.iloc[test], frame.y[test], **options).importances_mean)
    found = result.importance.set_index("feature")
    assert_close(found["mean"][X.columns], np.mean(losses, axis=0))
    assert found["mean"].is_monotonic_decreasing
    assert found.low.x0 > 0
    assert found.low.x2 < 0 < found.high.x2


def test_a_column_is_shuffled_even_if_it_is_constant_in_each_test_fold():
    frame = table(60, 2, 0).assign(site=np.arange(60) // 5)
    frame = frame.assign(level=frame.site % 4, y=frame.y + 3 * (frame.site % 4))
    spec = spec_of("Ridge", {"groups": "site"}, validation="leave_one_group_out", analyses=WANTED)
    assert run(spec, frame).importance.feature[0] == "level"


def test_each_fold_is_fitted_once_or_once_for_each_batch(monkeypatch):
    spec = spec_of("KNeighborsRegressor", analyses=WANTED)
    whole = run(spec, table(classes=0))
    monkeypatch.setattr(shuffles, "_MOST_RESPONSES", 500)
    batched = run(spec, table(classes=0))
    assert (whole.run.fits.done, batched.run.fits.done) == (10, 15)
    assert batched.report == whole.report


def test_only_the_shuffled_columns_branch_is_transformed_again(monkeypatch):
    calls, transform = [], OneHotEncoder.transform
    monkeypatch.setattr(
        OneHotEncoder, "transform", lambda *given: calls.append(len(given[1])) or transform(*given)
    )
    run(spec_of("Ridge", pipeline=PIPELINE, analyses=WANTED, validation="holdout"), mixed(100, classes=0))
    assert calls.count(2 * 25) == 2  # Once for both numbers, and once for its own column.


def test_correlated_and_dropped_columns_are_told():
    frame = mixed(classes=0).assign(
        twin=lambda f: np.exp(f.x0), sign=lambda f: np.where(f.kind == "high", "a", "b")
    )
    columns = [{"select": ["x0", "twin"], "steps": ["StandardScaler"]}, PIPELINE[0]["columns"][1]]
    spec = spec_of("Ridge", pipeline=[{"columns": columns, "remainder": "drop"}], analyses=WANTED)
    result = run(spec, frame)
    found = result.importance.set_index("feature")
    assert found.correlated_with.to_dict() == {
        "x0": ["twin"],
        "twin": ["x0"],
        "kind": ["sign"],
        "sign": ["kind"],
        "x2": [],
    }
    assert found["mean"].x2 == 0
    assert "x0 with twin" in " ".join(result.summary(verbose=True).split())
