"""Sweeps and preprocessing are shared through a wrapper that only recodes the target."""

import numpy as np
import pytest

from tests.support import assert_close, candidate_folds, run, spec_of, table

LOG = {"func": {"ref": "numpy.log1p"}, "inverse_func": {"ref": "numpy.expm1"}}


@pytest.mark.parametrize("data", [{"drop": ["w"]}, {"weights": "w"}])
@pytest.mark.parametrize("inside", [False, True])
def test_a_log_target_takes_one_fit_per_training_set(inside, data):
    frame = table(classes=0).assign(y=lambda frame: np.exp(frame["y"]), w=np.linspace(0.1, 2, 120))
    regressor = {"steps": ["MinMaxScaler", "Ridge"]} if inside else {"use": "Ridge"}
    spec = spec_of(
        {"use": "TransformedTargetRegressor", "with": {"regressor": regressor, **LOG}},
        data,
        pipeline=[] if inside else ["MinMaxScaler"],
        grid={f"model.regressor{'.ridge' * inside}.alpha": [0.1, 1, 10]},
    )
    result, plain = run(spec, frame), run(spec, frame, reference=True)
    assert (result.run.fits.done, result.run.fits.preprocessing) == (15, 15)
    assert_close(candidate_folds(result), candidate_folds(plain))
    assert_close(result.predictions["predicted"], plain.predictions["predicted"])


@pytest.mark.parametrize("classes", [2, 3])
def test_xgboost_on_text_labels_is_swept(classes):
    frame = table(classes=classes).assign(y=lambda frame: frame["y"].map({0: "c", 1: "a", 2: "b"}))
    grid, validation = {"model.n_estimators": [1, 2, 4]}, {"n_splits": 2, "nested": False}
    spec = spec_of(
        "xgboost.XGBClassifier", grid=grid, validation=validation, metrics=["log_loss", "accuracy"]
    )
    result = run(spec, frame)
    assert result.run.fits.done == 2
    assert result.report == run(spec, frame, reference=True).report
