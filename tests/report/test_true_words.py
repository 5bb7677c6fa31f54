"""What the summary and the methods must not leave out, checked against counts made by hand."""

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

from declcv.formats import Report
from declcv.report.text.methods import methods
from declcv.report.text.scores import metric_meanings
from tests.support import assert_close, run, spec_of, table


def words(text):
    return " ".join(str(text).split())


def test_the_methods_count_the_events_and_the_missing_values():
    frame = table()
    frame.loc[:4, "x0"] = np.nan
    frame.loc[3:5, "x1"] = np.nan
    text = methods(run(spec_of("GaussianNB", pipeline=["SimpleImputer"]), frame).report)
    assert f"Of the 120 rows, y was 1 in {frame.y.sum()} ({frame.y.mean():.1%})." in text
    assert "In 6 of the 120 rows, 8 values were missing: x0 in 5 and x1 in 3." in text


def test_the_methods_count_each_class_and_no_number():
    frame = table(classes=3)
    text = methods(run(spec_of("GaussianNB"), frame).report)
    assert all(f"{label} in {rows} (" in text for label, rows in frame.y.value_counts().items())
    text = methods(run(spec_of("Ridge"), table(classes=0)).report)
    assert "Of the 120 rows" not in text
    assert "None of the 120 rows lacked a feature's value." in text


@pytest.fixture(scope="module")
def thresholded():
    frame = table(400).assign(site=["east", "west"] * 200)
    # In the west the features say the opposite for the positive rows, so the threshold misses those.
    turned = (frame.site == "west") & (frame.y == 1) & (frame.index % 4 == 1)
    features = ["x0", "x1", "x2", "x3"]
    frame.loc[turned, features] = frame.loc[frame.y == 0, features].mean().to_numpy()
    more = {"metrics": ["roc_auc", "recall"], "threshold": {"precision": 0.7}}
    spec = spec_of("LogisticRegression", {"drop": "site"}, analyses={"subgroups": "site"}, **more)
    return run(spec, frame), frame


def test_the_subgroups_have_the_thresholds_rates(thresholded):
    result, frame = thresholded
    scores = result.subgroups.set_index(["value", "metric"])["mean"]
    assert list(scores["east"].index) == ["roc_auc", "recall", "specificity", "precision", "npv"]
    for site, rows in result.predictions.groupby(frame.site):
        assert_close(scores[site, "precision"], precision_score(rows.actual, rows.predicted))
        assert_close(scores[site, "specificity"], recall_score(rows.actual, rows.predicted, pos_label=0))
    assert f"from {scores['west', 'recall']:.3f} to {scores['east', 'recall']:.3f}" in words(result)
    assert "clear gap" in words(result)
    assert "no clear gap" not in words(result)


def test_a_rate_has_the_specs_name_for_it_and_the_methods_say_what_was_reached(thresholded):
    report = thresholded[0].report
    text = thresholded[0].summary(verbose=True) + methods(report)
    assert "ppv" not in text
    assert "sensitivity" not in text
    assert f"reached recall {report.estimate.metrics['recall'].mean:.3f}" in text
    assert f"precision {report.threshold.rates['ppv'].mean:.3f}" in methods(report)


def test_a_gap_allows_for_every_metric():
    frame = table(200, classes=0).assign(site=["east", "west"] * 100)
    frame.y += np.resize([0, 1.5, 0, -1.5], 200)

    def p_value(*metrics):
        spec = spec_of("Ridge", {"drop": "site"}, metrics=list(metrics), analyses={"subgroups": "site"})
        return run(spec, frame).report.subgroup_gaps[0].p_value

    assert p_value("mae", "rmse", "r2") == pytest.approx(3 * p_value("mae"), rel=1e-9, abs=0)


def test_a_predictive_value_needs_rows_that_were_called_so():
    frame = table(200)
    spec = spec_of("LogisticRegression", threshold=0.5, analyses={"subgroups": "x0"})
    frame.y = (frame.x0 > 0).astype(int)
    lowest, *_, highest = run(spec, frame).report.subgroups
    assert "ppv" not in lowest.metrics
    assert "npv" not in highest.metrics


@pytest.mark.parametrize(("count", "too_few"), [(18, True), (19, False)])
def test_a_permutation_test_says_if_it_cannot_reach_five_percent(count, too_few):
    result = run(spec_of("GaussianNB", analyses={"permutation_test": count}), table())
    assert ("too few to reach 5%" in words(result)) == too_few
    assert ("could not reach 5%" in methods(result.report)) == too_few


def test_listed_models_lead_with_their_table_and_are_no_search():
    result = run(spec_of(["DummyClassifier", "GaussianNB"], metrics=["roc_auc", "accuracy"]), table())
    _, _, header, best, other, *_ = map(words, str(result).splitlines())
    assert header == "model roc_auc accuracy against the winner"
    assert best.startswith(
        f"{result.report.models[1].name} {result.report.models[1].metrics['roc_auc'].mean:.3f}"
    )
    assert other.startswith(f"{result.report.models[0].name} 0.500")
    assert "worse, p" in other
    for word in ("grid", "candidate"):
        assert word not in result.summary(verbose=True) + methods(result.report)


def test_the_methods_give_the_rule_of_a_first_round():
    grid = {"model.min_samples_leaf": list(range(1, 14))}
    spec = spec_of("DecisionTreeRegressor", grid=grid, search={"race": True}, validation={"nested": False})
    report = run(spec, table(1300, classes=0)).report
    assert "a first round fitted each on 260 rows of one fold" in methods(report)
    assert "The best 20% went on" in methods(report)


@pytest.mark.parametrize(
    ("n", "told"), [(4, "all of these were random"), (11, "started with 10 random draws")]
)
def test_the_methods_say_that_bayes_starts_at_random(n, told):
    pytest.importorskip("optuna")
    more = {"search": {"method": "bayes", "n": n}, "validation": {"nested": False}}
    spec = spec_of("Ridge", grid={"model.alpha": {"loguniform": [0.01, 100]}}, **more)
    assert told in methods(run(spec, table(classes=0)).report)


def test_a_constant_baselines_auc_is_exact():
    baseline = run(spec_of("GaussianNB", metrics=["roc_auc", "accuracy"]), table()).report.baseline
    assert baseline.metrics["roc_auc"].interval == (0.5, 0.5)
    low, high = baseline.metrics["accuracy"].interval
    assert low < high


@pytest.mark.parametrize("kind", Report.target_kinds.kinds)
def test_every_metric_is_explained_in_a_sentence(kind):
    for metric in kind().named_metrics():
        assert metric.meaning[:1].isupper(), metric.name
        assert metric.meaning.endswith(".")
        assert ("minus sign" in metric.meaning) == metric.negated


def test_the_meanings_cover_the_thresholds_rates(thresholded):
    meanings = metric_meanings(thresholded[0].report)
    assert list(meanings) == ["roc_auc", "recall", "specificity", "precision", "npv"]
    assert meanings["precision"] == "Of the rows that were called positive, the share that are."
