"""`prediction_interval`: the bounds, their coverage in the report, and where they go."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.postprocess.interval.conformal import conformal_bounds, fewest_rows
from tests.support import assert_close, folds, refusal, run, spec_of, table

SPEC = spec_of("Ridge", prediction_interval=0.9)


def fanned(rows, seed=0):
    """Skewed errors that grow with the target."""
    random = np.random.default_rng(seed)
    x = random.uniform(1, 10, rows)
    return pd.DataFrame({"x": x, "y": 5 * x + x * random.exponential(size=rows)})


def held(predictions, actual=None):
    actual = predictions["actual"] if actual is None else actual
    return actual.between(predictions["lower"], predictions["upper"])


def bounds_of(errors, predicted=None, level=0.9, **roles):
    predicted = np.zeros(len(errors)) if predicted is None else predicted
    return conformal_bounds(Predictions(predicted + errors, [{PREDICT: predicted}], **roles), level)


def test_a_small_table_has_one_bin_with_the_conformal_order_statistics():
    frame = table(59, classes=0)
    result = run(SPEC, frame)
    splits = [(split.train.index, split.test.index) for split in result.experiment.folds.outer]
    errors = np.sort(frame["y"] - cross_val_predict(Ridge(), frame.drop(columns="y"), frame["y"], cv=splits))
    found = result.predict(frame)
    assert_close(found["lower"] - found["predicted"], errors[2])  # 3 of the 60 gaps lie below it.
    assert_close(found["upper"] - found["predicted"], errors[-3])


@pytest.mark.parametrize("rows", [19, 30, 200, 1000])
def test_the_mean_coverage_is_the_level_at_any_size(rows):
    random = np.random.default_rng(0)
    shares = []
    for _ in range(20_000 // rows + 100):
        bounds = bounds_of(random.random(rows), random.random(rows))
        shares.append(np.mean(bounds.greatest_errors - bounds.least_errors))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.006)


def test_widths_follow_the_errors():
    new = fanned(8000, seed=1)
    found = run(SPEC, fanned(12_000)).predict(new)
    quarters = pd.qcut(new["x"], 4)
    assert held(found, new["y"]).groupby(quarters).mean().between(0.87, 0.93).all()
    widths = (found["upper"] - found["lower"]).groupby(quarters).mean()
    assert widths.iloc[-1] > 3 * widths.iloc[0]


def test_rows_count_by_their_weights():
    random = np.random.default_rng(0)
    heavy = np.arange(4000) % 2 == 0
    errors = random.uniform(-1, 1, 4000) * np.where(heavy, 10, 1)
    bounds = bounds_of(errors, weights=np.where(heavy, 1, 1e-6))
    assert bounds.greatest_errors == pytest.approx(9, abs=0.3)
    assert bounds_of(errors, weights=np.where(heavy, 0, 1)).greatest_errors == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("role", ["groups", "positions"])
def test_copies_within_a_group_or_from_repeats_are_no_further_evidence(role):
    random = np.random.default_rng(0)
    shares = []
    for _ in range(500):
        copied = np.repeat(np.arange(40), 10)
        bounds = bounds_of(random.random(40)[copied], random.random(40)[copied], **{role: copied})
        shares.append(np.mean(bounds.greatest_errors - bounds.least_errors))
    assert 0.89 < np.mean(shares) < 0.93


def test_errors_that_last_in_time_give_fewer_bins():
    random = np.random.default_rng(0)
    predicted = random.random(3375)
    lasting = np.repeat(random.random(225), 15)
    in_time = bounds_of(lasting, predicted, time=np.arange(3375))
    assert len(in_time.predictions) < len(bounds_of(lasting, predicted).predictions) / 2


def test_bounds_in_time_allow_for_errors_that_turn_and_grow():
    random = np.random.default_rng(0)
    by_fold = [{PREDICT: np.zeros(200)}] * 5
    biased = random.uniform(4, 5, 1000)
    assert conformal_bounds(Predictions(biased, by_fold, time=np.arange(1000)), 0.9).least_errors.max() < -4.8
    growing = random.uniform(-1, 1, 1000) * np.repeat(1.5 ** np.arange(5), 200)
    in_time = conformal_bounds(Predictions(growing, by_fold, time=np.arange(1000)), 0.9)
    assert in_time.greatest_errors.min() > growing.max() > bounds_of(growing).greatest_errors.max()


def test_many_rows_at_zero_dont_raise_the_coverage():
    frame = table(3000, classes=0)
    frame["y"] = frame["y"].clip(lower=0)
    assert held(run(SPEC, frame).predictions).mean() == pytest.approx(0.9, abs=0.015)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(19, 3000),
    st.sampled_from([1, 2, 7, 10**6]),
    st.sampled_from([0.01, 0.5, 0.9]),
    st.integers(0, 99),
)
def test_bounds_are_in_order_whatever_the_ties(rows, distinct, level, seed):
    random = np.random.default_rng(seed)
    predicted = np.minimum(random.geometric(0.3, rows), distinct) * 0.1
    bounds = bounds_of(random.integers(0, 3, rows), predicted, level, weights=random.exponential(size=rows))
    assert (np.diff(bounds.predictions) > 0).all()
    assert (bounds.least_errors <= bounds.greatest_errors).all()


def test_a_folds_bounds_ignore_its_test_rows_and_change_no_score():
    frame = fanned(300)
    spec = SPEC | {"grid": {"model.alpha": [1, 100]}}
    before = run(spec, frame)
    tested = before.predictions.query("fold == 0")["row"]
    changed = frame.copy()
    changed.loc[tested, "y"] *= 9
    after = run(spec, changed).predictions
    assert_close(after.loc[tested, ["lower", "upper"]], before.predictions.loc[tested, ["lower", "upper"]])
    plain = run({**spec, "prediction_interval": None}, frame)
    assert folds(plain) == folds(before)
    assert plain.run.fits == before.run.fits


def test_the_report_has_the_coverage_of_every_part_and_gates_test_it():
    frame = fanned(600).assign(w=np.arange(600) % 3, site=np.where(np.arange(600) < 100, "noisy", "calm"))
    frame.loc[:99, "y"] += np.random.default_rng(1).normal(0, 25, 100)
    test = fanned(200, seed=1).assign(w=1, site="calm")
    test["y"] += 30
    gates = [{"metric": "coverage", "min": 0.85}, {"metric": "test.coverage", "min": 0.85}]
    spec = SPEC | {"gates": gates, "analyses": {"subgroups": ["site"]}}
    spec["data"] = {"target": "y", "weights": "w", "drop": ["site"]}
    result = run(spec, frame, test=test)
    found = result.predictions
    record = result.report.prediction_interval
    assert_close(record.coverage.mean, np.average(held(found), weights=found["weight"]))
    assert_close(record.width, np.average(found["upper"] - found["lower"], weights=found["weight"]))
    assert_close(
        record.subgroups[1].coverage.mean, np.average(held(found)[:100], weights=found["weight"][:100])
    )
    assert [part.rows for part in record.by_size] == [150] * 4
    assert_close(record.test.coverage.mean, held(result.predict(test), test["y"]).mean())
    assert [gate.passed for gate in result.report.gates] == [True, False]
    assert "where site is noisy" in " ".join(str(result).split())
    assert len(result.coverage) == 12
    assert len(result.plot("coverage").axes[0].get_yticklabels()) == 12


@pytest.mark.parametrize(
    ("spec", "classes", "words"),
    [
        (SPEC | {"model": "GaussianNB"}, 2, "prediction_interval is for one column of numbers"),
        (SPEC | {"prediction_interval": 90}, 0, "such as 0.9 for 90% intervals, not 90"),
        (SPEC | {"prediction_interval": 0.99}, 0, "needs the errors of 199 rows"),
        (spec_of("Ridge", gates=[{"metric": "coverage", "min": 0.8}]), 0, "set prediction_interval"),
        (SPEC | {"gates": [{"metric": "test.coverage", "min": 0.8}]}, 0, "needs a test table"),
    ],
)
def test_refusals(spec, classes, words):
    assert words in refusal(spec, table(classes=classes))


def test_fewest_rows():
    assert [fewest_rows(level) for level in (0.5, 0.8, 0.9, 0.95)] == [3, 9, 19, 39]
