import logging

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error

from declcv.core.influence import influence
from tests.support import function_metric, metric_of

REGRESSION = ["mae", "mse", "rmse", "neg_mean_absolute_error", "neg_mean_absolute_percentage_error", "r2"]
LABELS = ["accuracy", "brier", "log_loss", "balanced_accuracy", "f1_macro", "matthews_corrcoef"]
BINARY = ["roc_auc", "average_precision", "f1", "precision"]


def case(classes, rows=40):
    random = np.random.default_rng(classes)
    if not classes:
        y = random.normal(size=rows)
        return y, {"predict": y + random.normal(size=rows)}
    y = np.arange(rows) % classes
    scores = random.integers(1, 5, size=(rows, classes)) + np.eye(classes)[y]
    return y, {"predict": scores.argmax(axis=1), "predict_proba": scores / scores.sum(axis=1, keepdims=True)}


@pytest.mark.parametrize(
    ("name", "classes", "positive"),
    [
        *((name, 0, None) for name in REGRESSION),
        *((name, 2, 0) for name in LABELS + BINARY),
        *((name, 3, None) for name in ("brier", "log_loss", "f1_macro", "roc_auc_ovr")),
        ("average_precision", 2, 1),
    ],
)
def test_a_term_is_what_scikit_learn_gains_from_more_of_the_row(name, classes, positive):
    metric, (y, said) = metric_of(name, np.arange(classes) if classes else None, positive), case(classes)
    weights = np.random.default_rng(0).integers(0, 4, len(y)).astype(float)
    nudged = [metric.score(y, said, weights * (1 + 1e-6 * row)) for row in np.eye(len(y))[:8]]
    expected = (np.array(nudged) - metric.score(y, said, weights)) / 1e-6
    np.testing.assert_allclose(influence(metric, y, said, weights)[:8], expected, rtol=1e-3, atol=1e-6)


def own(function):
    return function_metric(function, higher_is_better=False)


@pytest.mark.parametrize("units", [None, np.arange(40) // 4])
def test_the_jackknife_of_a_mean_is_its_closed_form(units):
    y, said = case(0)
    expected = influence(metric_of("mae"), y, said, clusters=units)
    np.testing.assert_allclose(
        influence(own(mean_absolute_error), y, said, clusters=units, blocks=40), expected
    )


def test_blocks_of_rows_give_the_variance_of_the_rows():
    y, said = case(0, 5000)
    variances = [
        (influence(m, y, said, blocks=200) ** 2).sum() for m in (own(mean_absolute_error), metric_of("mae"))
    ]
    assert variances[0] == pytest.approx(variances[1], rel=0.25)


def test_a_metric_that_fails_on_part_of_the_rows_leaves_a_trace(caplog):
    caplog.set_level(logging.DEBUG, "declcv")
    assert not influence(own(lambda y, predicted: 1 / 0), *case(0)).any()
    assert "ZeroDivisionError" in caplog.text
