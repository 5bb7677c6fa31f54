"""The methods paragraph holds what is needed to run a study again."""

import re

import numpy as np
import pandas as pd

from declcv.report.text.methods import methods
from tests.support import run, spec_of, table


def assert_says(result, *facts):
    text = methods(result.report)
    assert [fact for fact in facts if fact not in text] == [], text
    assert not re.search(r"\d more|\.\.\.|…", text)


def test_a_comparison_on_groups(compared):
    pair = compared.report.comparisons[1]
    assert_says(
        compared,
        "By site, the rows formed 30 groups",
        "with left as the positive one",
        "weighted by w",
        "LogisticRegression as logit, DecisionTreeClassifier as tree",
        "logit.C in {0.001, 0.1, 10}",
        "Selection was nested",
        f"logit \N{MINUS SIGN} guess was {pair.difference:.3f}",
        "so logit was better",
        "scikit-learn 1.",
    )


def test_a_flat_search_with_failures(flat):
    assert_says(flat, "iris data set", "optimistic", "2 candidates failed", "(shuffled)")


def test_a_study_in_time():
    frame = table(200, classes=0).assign(day=pd.date_range("2024-01-01", periods=200))
    validation = {"n_splits": 2, "gap": 3, "test_size": 11, "max_train_size": 150}
    grid = {"model.alpha": {"logspace": [-2, 1, 4]}}
    assert_says(
        run(spec_of("Ridge", {"time": "day"}, validation=validation, grid=grid), frame),
        "by day, from 2024-01-01 to 2024-07-18",
        "testing on 11 distinct values of day",
        "a window of at most 150",
        "a gap of 3",
        "with the same gap and window",
        "4 logarithmically spaced values from 0.01 to 10",
    )


def test_a_cut_target_and_long_lists_are_given_in_full():
    dropped, values = [f"x{i}" for i in range(15, 30)], np.linspace(0.123456, 2, 14).round(6).tolist()
    data = {"target": {"column": "y", "above": 0.5}, "drop": dropped}
    pipeline = [{"columns": [{"select": [f"x{i}" for i in range(15)], "steps": ["StandardScaler"]}]}]
    spec = spec_of("RidgeClassifier", data, pipeline=pipeline, grid={"model.alpha": values})
    assert_says(
        run(
            spec | {"validation": {"scheme": "holdout", "test_size": 0.3, "nested": {"n_splits": 2}}},
            table(60, 30, 0),
        ),
        "whether y was above 0.5",
        f"left out the columns {', '.join(dropped[:-1])} and x29",
        "x13 and x14: StandardScaler",
        "testing on 30% of the rows",
        ", ".join(map(str, values)),
    )


def test_a_random_search_gives_its_distributions_and_its_rule():
    grid = {"model.alpha": {"loguniform": [0.01, 9]}, "model.max_iter": {"randint": [5, 51]}}
    search = {"method": "random", "n": 3, "select": "one_standard_error", "prefer": {"model.alpha": "high"}}
    assert_says(
        run(spec_of("Ridge", grid=grid, search=search, validation={"nested": False}), table(classes=0)),
        "3 candidates at random",
        "log-uniform from 0.01 to 9",
        "integers from 5 to 50",
        "(high model.alpha) within one standard error",
    )


def test_early_stopping_and_what_shaped_the_table():
    data = {"groups": "g", "where": "x0 > -1", "derive": {"z": "x1 * x2"}, "missing": {"x3": [999]}}
    model = {"use": "HistGradientBoostingRegressor", "early_stopping": {"rounds": 2, "fraction": 0.2}}
    frame = table(classes=0).assign(g=np.arange(120) // 3)
    result = run(spec_of(model, data, validation={"scheme": "holdout", "test_size": 9}), frame)
    kept = f"kept {result.report.estimate.rounds[0]} rounds"
    assert kept in result.summary(verbose=True)
    assert_says(
        result,
        f"those where x0 > -1, which left out {(frame.x0 <= -1).sum()}",
        "as missing 999 in x3",
        "derived z as x1 * x2",
        "after 2 rounds without gain on whole groups making up 20%",
        "testing on 9 groups",
        kept,
    )
