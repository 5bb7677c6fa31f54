"""A kind of target that is defined here alone runs through `validate` to the page, `diff` and `predict`."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

import declcv
from declcv.core.metric import A_ROW, Constant, Metric
from declcv.core.responses import PREDICT
from declcv.core.target import Target, TargetValues
from declcv.core.variable import Amounts
from declcv.data.roles import complete
from declcv.report.figures.chart import Chart
from declcv.targets import KINDS
from declcv.targets.cells import numbers_in
from declcv.targets.functions import function_metric
from tests.support import assert_close, cli, folds


def to_points(degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def to_degrees(points):
    return np.degrees(np.arctan2(points[:, 1], points[:, 0])) % 360


def angle_error(truth, predicted, weights):
    return float(np.average(180 - abs(180 - abs(truth - predicted)), weights=weights))


def mean_directions(truth, weights, parts, count):
    sums = [
        np.bincount(parts, axis * (1 if weights is None else weights), count) for axis in to_points(truth).T
    ]
    return {PREDICT: to_degrees(np.column_stack(sums))}


def mean_direction(metric, truth, weights):
    return mean_directions(truth, weights, np.zeros(len(truth), int), 1)


MEAN_DIRECTION = Constant(mean_direction, "the training mean direction", "the mean direction")


class Direction(Target):
    """A compass bearing. Models are fitted on its cosine and sine, and metrics get degrees."""

    kind = "direction"
    default_metric = usual_metrics = "angle_error"

    @classmethod
    def for_spec(cls, in_spec, model_task):
        return cls() if in_spec == "bearing" else None

    def read(self, reader, columns):
        ((name, column),) = columns.items()
        degrees = complete(reader, name, "target", column)
        return TargetValues(self, to_points(degrees.to_numpy()), {name: degrees}, [degrees])

    read_later = read

    def truth_of(self, columns):
        return columns.iloc[:, 0].to_numpy(float)

    def encode(self, y):
        return to_degrees(y)

    def response(self, fitted, method, i):
        return to_degrees(fitted.output(method, i))

    def named_metrics(self):
        traits = {"requires": A_ROW, "bounds": (0, 180), "higher_is_better": False}
        return [Metric("angle_error", angle_error, MEAN_DIRECTION, **traits)]

    def function_metric(self, given):
        return function_metric(given, MEAN_DIRECTION)

    def averages(self, truth, weights, parts, count):
        return mean_directions(truth, weights, parts, count)

    def variables(self, truth):
        return [Amounts(self.name, truth)]

    def actual_columns(self, y):
        return {"actual": to_degrees(y)}

    def read_predictions(self, table):
        return numbers_in(table["actual"]), {PREDICT: numbers_in(table["predicted"])}

    def figures(self, report, data, pooled, by_model):
        chart = Chart("compass", "Predicted bearings")
        chart.axes.plot(*to_points(pooled.responses[PREDICT]).T, ".")
        return [chart]


@pytest.fixture
def winds(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(KINDS), "metric_names", [*KINDS.metric_names, "angle_error"])
    monkeypatch.setitem(vars(KINDS), "kinds", [Direction, *KINDS.kinds])
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 2)).round(3), columns=["east", "north"])
    frame["bearing"] = to_degrees(frame.to_numpy() + random.normal(0, 0.2, (200, 2))).round(3)
    frame[:150].to_csv("winds.csv", index=False)
    frame[150:].to_csv("later.csv", index=False)
    return frame[:150]


SPEC = {
    "data": {"path": "winds.csv", "test": "later.csv", "target": "bearing"},
    "model": "KNeighborsRegressor",
    "analyses": {"importance": True, "permutation_test": 19, "learning_curve": True},
}


def test_its_scores_are_those_of_plain_scikit_learn(winds):
    result = declcv.validate(SPEC, jobs=1, cache=False)
    splitter = KFold(5, shuffle=True, random_state=0)
    points = cross_val_predict(
        KNeighborsRegressor(), winds[["east", "north"]], to_points(winds.bearing), cv=splitter
    )
    truth = winds.bearing.to_numpy()
    expected = [angle_error(truth[test], to_degrees(points[test]), None) for _, test in splitter.split(winds)]
    assert_close(folds(result, "angle_error"), expected)
    assert_close(result.predictions.predicted, to_degrees(points))
    assert result.report.baseline.strategy == "the training mean direction"
    assert [check.id for check in result.report.checks if check.status == "warn"] == []


def test_it_reaches_the_page_the_review_and_the_saved_model(winds, tmp_path):
    searched = SPEC | {"grid": {"model.n_neighbors": [3, 30]}, "search": {"race": True}}
    (tmp_path / "winds.yaml").write_text(json.dumps(searched))
    assert cli("validate", "winds.yaml", "--jobs", 1, "--no-cache").exit_code == 0
    page = (tmp_path / "reports/winds/report.html").read_text("utf-8")
    assert "Predicted bearings" in page
    assert "bearing (direction)" in page
    assert "has the same angle_error" in cli("diff", "reports/winds", "reports/winds").stdout
    assert cli("fit", "winds.yaml", "-o", "winds.skops", "--jobs", 1, "--no-cache").exit_code == 0
    assert cli("predict", "winds.skops", "later.csv", "-o", "predicted.csv").exit_code == 0
    expected = pd.read_csv("reports/winds/test-predictions.csv").predicted
    assert_close(pd.read_csv("predicted.csv").predicted, expected)
