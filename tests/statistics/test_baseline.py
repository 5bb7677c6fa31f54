import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import cross_val_score

import declcv
from tests.support import assert_close, run, spec_of, table


def baseline(spec, frame):
    """The first metric's, which the check must quote too."""
    report = run(spec, frame).report
    score, words = report.baseline.metrics[report.metric], report.baseline.words(report.metric)
    (check,) = (check for check in report.checks if check.id == "no-better-than-baseline")
    assert f"against {score.mean:.3g} for {words}" in check.message
    return score, words


@pytest.mark.parametrize(
    ("classes", "model", "dummy", "metric", "words"),
    [
        (3, "SVC", DummyClassifier(), "accuracy", "the most frequent class"),
        (3, "GaussianNB", DummyClassifier(), "neg_log_loss", "the training class shares"),
        (0, "Ridge", DummyRegressor(), "r2", "the training mean"),
    ],
)
def test_it_is_the_dummy_on_the_same_folds(classes, model, dummy, metric, words):
    frame, spec = table(101, classes=classes), declcv.load(spec_of(model, metrics=metric))
    score, said = baseline(spec, frame)
    assert_close(
        score.folds, cross_val_score(dummy, *spec.load_data(frame), cv=spec.splits(frame), scoring=metric)
    )
    assert said == words


def test_leaving_a_row_out_does_not_turn_it_against_that_row():
    score, words = baseline(spec_of("GaussianNB", validation="leave_one_out"), table(30))
    assert (score.mean, words) == (0.5, "the most frequent class of all rows")


@pytest.mark.parametrize(("metric", "chance"), [("recall", 0.25), ("specificity", 0.75)])
def test_where_a_constant_means_nothing_it_is_chance(metric, chance):
    frame = table(400).assign(y=lambda frame: frame["x0"].rank() > 300)
    score, words = baseline(spec_of("DecisionTreeClassifier", metrics=metric), frame)
    assert (score.mean, words) == (pytest.approx(chance, abs=0.02), "the model's own predictions, shuffled")


@pytest.mark.parametrize("grouped", [False, True])
def test_with_time_it_may_be_the_last_training_value(grouped):
    random, day = np.random.default_rng(0), np.arange(240) // 2
    frame = pd.DataFrame({"day": day, "shop": np.arange(240) % 2, "x": random.normal(size=240)})
    frame = frame.assign(y=day + 50 * frame["shop"] * grouped + frame["x"]).sample(frac=1, random_state=0)
    roles = {"time": "day", **({"groups": "shop"} if grouped else {})}
    spec, expected = declcv.load(spec_of("Ridge", roles, metrics=["mae", "mase"])), []
    for train, test in spec.splits(frame):
        last, new = frame.iloc[train].query("day == day.max()"), frame.iloc[test]
        said = new["shop"].map(last.set_index("shop")["y"]) if grouped else last["y"].mean()
        expected.append((new["y"] - said).abs().mean())
    score, words = baseline(spec, frame)
    assert_close(score.folds, expected)
    assert words == "the last training value" + " of the same group" * grouped
    noise = run(spec, frame.assign(y=random.normal(size=240))).report.baseline
    assert noise.strategies == dict.fromkeys(["mae", "mase"], "the training mean")
