"""`calibrate` against `CalibratedClassifierCV(ensemble=False)` on the same folds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import log_loss, recall_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from declcv.postprocess.calibration.curves import Sigmoid
from tests.support import candidate_folds, folds, refusal, run, spec_of, table

MODELS = {"GaussianNB": GaussianNB(), "SVC": SVC(), "LogisticRegression": LogisticRegression()}


def close(got, expected):
    np.testing.assert_allclose(got, expected, atol=1e-5)


def parts(frame):
    return frame.filter(like="x"), frame["y"]


def pairs(splits, among):
    """Splits as positions among some sorted rows."""
    return [tuple(np.searchsorted(among, rows.index) for rows in (s.train, s.test)) for s in splits]


def oracle(model, method, frame, rows, splits):
    weights = frame["w"].to_numpy()[rows] if "w" in frame else None
    calibrated = CalibratedClassifierCV(model, method=method, cv=pairs(splits, rows), ensemble=False)
    return calibrated.fit(*parts(frame.iloc[rows]), sample_weight=weights)


def fold_oracles(result, model, method, frame):
    """For each outer fold: scikit-learn's calibrated model, and the test rows."""
    layout = result.experiment.tuning_folds
    for split, inner in zip(layout.outer, layout.inner, strict=True):
        yield oracle(model, method, frame, np.sort(split.train.index), inner), frame.iloc[split.test.index]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("name", MODELS)
def test_the_folds_and_the_final_model_are_scikit_learns(name, method, classes):
    frame = table(classes=classes)
    result = run(spec_of(name, calibrate=method, metrics=["log_loss", "accuracy"]), frame)
    for fold, (expected, test) in enumerate(fold_oracles(result, MODELS[name], method, frame)):
        found = result.predictions.set_index("row").loc[test.index]
        close(found.filter(like="probability"), expected.predict_proba(parts(test)[0]))
        close(folds(result, "accuracy")[fold], expected.score(*parts(test)))
    final = oracle(MODELS[name], method, frame, np.arange(len(frame)), result.experiment.folds.outer)
    X = parts(table(30, seed=1))[0]
    close(result.refit().predict_proba(X), final.predict_proba(X))
    close(result.predict(X).filter(like="probability"), final.predict_proba(X))
    close(clone(result.refit()).fit(*parts(frame)).predict(X), final.predict(X))
    assert result.report.calibration.method == method


def test_weights_groups_and_a_test_table():
    random = np.random.default_rng(0)
    frame = table().assign(w=random.integers(0, 4, 120), g=np.arange(120) // 4)
    test = table(40, seed=1).assign(w=1, g=np.arange(40) + 100)
    data = {"weights": "w", "groups": "g"}
    spec = spec_of("RidgeClassifier", data, calibrate="sigmoid", metrics=["log_loss"])
    result = run(spec, frame, test=test)
    final = oracle(RidgeClassifier(), "sigmoid", frame, np.arange(120), result.experiment.folds.outer)
    expected = log_loss(test["y"], final.predict_proba(parts(test)[0]))
    close(result.report.test.metrics["log_loss"].mean, expected)


def test_a_fixed_threshold_applies_to_the_calibrated_probability_of_a_class_that_sorts_first():
    frame = table()
    frame["y"] = frame["y"].map({0: "sound", 1: "faulty"})
    sections = {
        "calibrate": "sigmoid",
        "threshold": 0.3,
        "metrics": ["recall"],
        "grid": {"model.C": [1, 1.0001]},
    }
    result = run(spec_of("SVC", {"positive": "faulty"}, **sections), frame)
    for found in (result.predictions, result.predict(frame)):
        assert (found["predicted"] == "faulty").equals(found["probability_faulty"] >= 0.3)
    recall = recall_score(frame["y"], result.predictions["predicted"], pos_label="faulty")
    close(np.mean(folds(result)), recall)
    assert abs(np.mean(candidate_folds(result)[0]) - recall) < 0.05


def test_candidates_compete_calibrated():
    frame = table(300)
    # With many copies of each feature, naive Bayes ranks well and is far too sure.
    frame = frame.assign(**{f"x{i}": frame[f"x{i % 2}"] for i in range(2, 40)})
    spec = spec_of(["DummyClassifier", "GaussianNB"], metrics=["log_loss"])
    assert run(spec, frame).report.best.candidate == 0
    assert run(spec | {"calibrate": "sigmoid"}, frame).report.best.candidate == 1


def test_a_class_that_a_training_set_lacks_gets_no_probability():
    frame = table(classes=3)
    frame.loc[0, "y"] = 3
    spec = spec_of("RidgeClassifier", calibrate="sigmoid", validation="kfold")
    with_rare = run(spec, frame)
    assert with_rare.predictions["probability_3"].max() < 0.1
    assert np.mean(folds(with_rare)) > 0.5


BY_PAIRS = {"use": "SVC", "with": {"decision_function_shape": "ovo", "kernel": "linear"}}


def test_a_wrapper_that_scores_each_class_may_hold_a_model_that_scores_pairs():
    def score(inner):
        model = {"use": "OneVsRestClassifier", "with": {"estimator": inner}}
        return run(spec_of(model, calibrate="sigmoid"), table(classes=3)).report.estimate.metrics

    assert score(BY_PAIRS) == score({"use": "SVC", "with": {"kernel": "linear"}})


@pytest.mark.parametrize(
    ("model", "classes", "words"),
    [
        ("Ridge", 0, "calibrate is for one column of classes"),
        (
            {"use": "FixedThresholdClassifier", "with": {"estimator": {"use": "SVC"}}},
            2,
            "discard the threshold",
        ),
        ({"use": "OutputCodeClassifier", "with": {"estimator": {"use": "SVC"}}}, 3, "needs probabilities or"),
        (BY_PAIRS, 4, "one for each pair"),
        ({"use": "BaggingClassifier", "with": {"estimator": BY_PAIRS}}, 3, "one for each pair"),
        (
            {
                "use": "BaggingClassifier",
                "with": {"estimator": {"use": "RFE", "with": {"estimator": BY_PAIRS}}},
            },
            4,
            "one for each pair",
        ),
    ],
)
def test_refusals(model, classes, words):
    assert words in refusal(spec_of(model, calibrate="sigmoid"), table(classes=classes))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.integers(2, 200), st.sampled_from([0, 1, 1000]), st.sampled_from([1e-9, 1, 1e9]), st.integers(0, 99)
)
def test_the_sigmoid_is_the_optimum_for_any_scale_and_separation(rows, separation, scale, seed):
    random = np.random.default_rng(seed)
    is_class = random.random(rows) < 0.2
    scores = random.standard_cauchy(rows) + separation * is_class
    fitted = Sigmoid.fit(scale * scores, is_class, np.ones(rows))(scale * scores)
    errors = fitted - np.where(is_class, 1 - 1 / (is_class.sum() + 2), 1 / ((~is_class).sum() + 2))
    close([errors.mean(), (errors * scores).mean() / np.abs(scores).max()], 0)
