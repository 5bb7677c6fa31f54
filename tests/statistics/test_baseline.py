import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import cross_val_score

import declcv
from declcv.core.metric import MetricFunction
from declcv.core.recipe import Function
from declcv.core.responses import PREDICT
from declcv.phrases import number
from declcv.targets import Number
from declcv.targets.number.naive import SCALED
from tests.support import assert_close, folds, run, spec_of, table


def baseline(spec, frame):
    """The first metric's, which the check must quote too."""
    report = run(spec, frame).report
    score, words = report.baseline.metrics[report.metric], report.baseline.words(report.metric)
    (check,) = (check for check in report.checks if check.id == "no-better-than-baseline")
    assert f"against {number(score.mean)} for {words}" in check.message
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
    assert noise.strategies == dict.fromkeys(["mae", "mase"], "the training median")


def skewed(rows=300):
    frame = table(rows, classes=0)
    return frame.assign(y=np.random.default_rng(1).lognormal(0, 1.2, rows))


def baseline_of(result):
    return result.report.baseline.metrics[result.report.metric]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("metric", ["mae", "d2_absolute_error_score"])
def test_an_absolute_error_has_the_median_as_its_baseline(metric, weights):
    frame = skewed().assign(w=np.arange(300) % 4 + 0.5)
    median = {"use": "DummyRegressor", "with": {"strategy": "median"}}
    spec = spec_of(median, metrics=[metric], gates=[{"check": "no-better-than-baseline"}])
    spec["data"]["weights"] = weights
    result = run(spec, frame)
    assert_close(baseline_of(result).folds, folds(result, metric))
    assert not result.report.passed


PINBALL = MetricFunction("accuracy_of_quantile", Function(mean_pinball_loss, {"alpha": 0.9}), False)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("given", [*(metric.name for metric in Number().named_metrics()), PINBALL])
def test_no_constant_beats_a_metrics_own(given, weighted):
    metric = Number().metric(given)
    truth = skewed(61).y.to_numpy()
    weights = np.arange(61) % 4 + 0.5 if weighted and metric.takes_weights else None

    def score(value):
        predicted = np.full(61, value)
        scaled = np.column_stack([predicted, np.ones(61)])
        return metric.signed(metric.score(truth, {PREDICT: predicted, SCALED: scaled}, weights))

    best = max(map(score, np.quantile(truth, np.linspace(0, 1, 31))))
    (constant,) = metric.constant.fit(metric, truth, weights)[PREDICT]
    assert score(constant) >= best - 1e-4 * abs(best) - 1e-12


def cost(truth, predicted):
    return np.mean(20 * (truth > predicted) + (truth < predicted))


@pytest.mark.parametrize(
    "metric", ["f1", {"name": "cost_accuracy", "ref": f"{__name__}.cost", "higher_is_better": False}]
)
def test_calling_every_row_positive_is_the_baseline_where_it_is_best(metric):
    frame = table(200).assign(y=(np.arange(200) % 5 == 0).astype(int))
    always = {"use": "DummyClassifier", "with": {"strategy": "constant", "constant": 1}}
    result = run(spec_of(always, metrics=[metric]), frame, allow=__name__)
    expected = folds(result, result.report.metric)
    never = run(spec_of("DummyClassifier", metrics=[metric]), frame, allow=__name__)
    assert_close(baseline_of(never).folds, expected)


def test_a_constant_with_a_perfect_score_is_no_baseline_for_a_function():
    recall = {"name": "found", "ref": "sklearn.metrics.recall_score", "higher_is_better": True}
    result = run(spec_of("LogisticRegression", metrics=[recall, "recall"]), table())
    baselines = result.report.baseline.metrics
    assert baselines["found"].mean == baselines["recall"].mean < 0.7
