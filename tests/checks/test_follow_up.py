"""A follow-up time among the features of a yes-or-no outcome is suspected, and other times are not."""

import numpy as np
import pandas as pd
import pytest

from tests.support import assert_close, folds, run

SPEC = {"data": {"target": "died"}, "model": "LogisticRegression"}


@pytest.fixture
def patients():
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    ends = random.exponential(5 * np.exp(-x))
    left = random.uniform(2, 10, 400)
    return pd.DataFrame({"x": x, "time": np.minimum(ends, left), "died": (ends <= left).astype(int)})


def verdict(frame, spec=SPEC):
    return next(check for check in run(spec, frame).report.checks if check.id == "target-leak")


@pytest.mark.parametrize("name", ["time", "futime", "FollowUpDays", "os_months"])
def test_a_follow_up_time_is_suspected_and_the_survival_target_shown(patients, name):
    found = verdict(patients.rename(columns={"time": name}))
    assert found.status == "warn"
    assert f"target: {{duration: {name}, event: died}}" in found.message


def test_it_is_suspected_whichever_label_is_the_event(patients):
    assert verdict(patients.assign(died=patients.died.map({1: "dead", 0: "living"}))).status == "warn"


def test_other_times_are_not_suspected(patients):
    unrelated = patients.assign(time=patients.time.sample(frac=1, random_state=0).to_numpy())
    longer_for_events = patients.assign(died=1 - patients.died)
    for frame in (unrelated, longer_for_events, patients.rename(columns={"time": "dose"})):
        assert verdict(frame).status == "pass"


@pytest.mark.parametrize("positive", [0, 1])
def test_observed_to_expected_of_two_classes(patients, positive):
    spec = SPEC | {
        "data": {"target": "died", "positive": positive},
        "metrics": ["brier", "observed_to_expected"],
    }
    result = run(spec, patients)
    by_fold = result.predictions.assign(hit=lambda table: table.actual == positive).groupby("fold")
    expected = by_fold.hit.mean() / by_fold[f"probability_{positive}"].mean()
    assert_close(folds(result, "observed_to_expected"), expected)
