"""A race makes fewer fits, changes none of their scores, and never looks at a fold's own test rows."""

import numpy as np
import pandas as pd
import pytest

from declcv.loader import loaded_from
from declcv.search.rounds import plan_rounds
from declcv.study.experiment import prepare
from declcv.study.search import fit_range
from tests.support import assert_close, folds, run, spec_of, table

GRID = {"model.alpha": {"logspace": [-3, 1, 14]}}
FLAT, RACE = {"nested": False}, {"race": True}


def both(spec, frame, **options):
    raced = {**spec, "search": {**spec.get("search", {}), **RACE}}
    return run(spec, frame, **options), run(raced, frame, **options)


def assert_exact(whole, raced):
    metric = whole.report.metric
    for plain, entrant in zip(whole.report.candidates, raced.report.candidates, strict=True):
        if entrant.status == "ok":
            assert entrant.metrics == plain.metrics
        elif entrant.ran:
            expected = plain.metrics[metric].folds
            assert entrant.metrics[metric].folds == [expected[fold] for fold in entrant.ran if expected]


def with_roles(rows):
    random = np.random.default_rng(1)
    roles = {"site": np.arange(rows) // 6, "day": np.arange(rows) // 2, "w": random.uniform(0.2, 3, rows)}
    return table(rows, classes=0).assign(**roles)


@pytest.mark.parametrize(
    ("data", "validation", "metric"),
    [
        ({}, {}, "rmse"),
        ({"weights": "w"}, {"repeats": 2}, "neg_median_absolute_error"),
        ({"groups": "site"}, {}, "mae"),
        ({"groups": "site"}, {"scheme": "leave_one_group_out"}, "r2"),
        ({"time": "day"}, {}, "mse"),
    ],
)
def test_losers_are_dropped_and_the_scores_stay_exact(data, validation, metric):
    data, grid = {**data, "features": ["x0", "x1", "x2"]}, {"model.alpha": [0.01, 0.02, 0.7, 1, 3]}
    spec = spec_of("Lasso", data, grid=grid, validation={**validation, **FLAT}, metrics=[metric])
    whole, raced = both(spec, with_roles(180))
    assert_exact(whole, raced)
    assert raced.run.fits.done < 0.75 * whole.run.fits.done
    assert [c.status for c in raced.report.candidates][-2:] == ["dropped"] * 2
    assert raced.report.estimate.selection_score == pytest.approx(whole.report.estimate.selection_score, 0.01)


def test_a_large_table_is_first_raced_on_part_of_its_rows():
    spec = spec_of("Lasso", grid=GRID, metrics=["rmse"], search=RACE)
    result = run(spec, table(1500, classes=0))
    least, most = fit_range(result.experiment)
    assert result.report.search.screening_rows == 300
    assert [] in [c.ran for c in result.report.candidates]
    assert least <= result.run.fits.done < 14 * 15 / 2 < most


def test_a_candidate_that_fails_only_on_few_rows_is_not_out():
    grid = {"model.n_neighbors": [400], "model.leaf_size": {"range": [20, 32]}}
    result = run(spec_of("KNeighborsRegressor", grid=grid, search=RACE, validation=FLAT), table(1300, 2, 0))
    assert result.report.search.screening_rows == 260
    assert "failed" not in set(result.candidates.status)


@pytest.mark.parametrize("rows", [200, 1300])
@pytest.mark.parametrize("search", [RACE, {"method": "bayes", "n": 12, **RACE}])
def test_a_folds_test_rows_never_reach_its_choice(rows, search):
    frame, spec = table(rows, classes=0), spec_of("Lasso", grid=GRID, metrics=["mae"], search=search)
    before = run(spec, frame)
    for fold in (0, 4):
        test = before.experiment.folds.outer[fold].test.index
        spoilt = frame.assign(y=frame.y.mask(frame.index.isin(test), -50 * frame.y))
        choices = run(spec, spoilt).report.estimate.choices
        assert choices[fold].params == before.report.estimate.choices[fold].params


def test_five_nested_races_start_on_three_fits():
    experiment = prepare(loaded_from(spec_of("Lasso", grid=GRID, search=RACE)), table(200, classes=0))
    levels = experiment.levels.inner
    plans = plan_rounds(levels, experiment.table, experiment.metrics[0], 0)
    first = [level.part(plan.folds[0]) for level, plan in zip(levels, plans, strict=True)]
    assert len({job for level in first for job in level.jobs}) == 3


def test_each_model_keeps_its_own_estimate_with_a_ranking_metric():
    frame = table(300).assign(y=lambda frame: frame.y.map({0: "a", 1: "b"}))
    grid = {"tree.min_samples_leaf": [1, 2, 20], "linear.C": [1]}
    models = [
        {"name": "tree", "use": "DecisionTreeClassifier"},
        {"name": "linear", "use": "LogisticRegression"},
    ]
    whole, raced = both(spec_of(models, {"positive": "a"}, grid=grid, metrics=["average_precision"]), frame)
    assert_exact(whole, raced)
    assert raced.report.models == whole.report.models
    assert raced.report.candidates[0].status == "dropped"


def test_the_one_standard_error_rule_keeps_its_simpler_candidates():
    search = {"select": "one_standard_error", "prefer": {"model.alpha": "high"}}
    whole, raced = both(spec_of("Lasso", grid=GRID, search=search, validation=FLAT), table(300, classes=0))
    assert raced.report.best.candidate == whole.report.best.candidate
    assert raced.run.fits.done < whole.run.fits.done


def test_one_sweep_is_not_raced():
    whole, raced = both(spec_of("Ridge", grid={"model.alpha": {"logspace": [0, 6, 20]}}), table(classes=0))
    assert (raced.run.fits.done, set(raced.candidates.status)) == (15, {"ok"})
    assert_close(folds(raced), folds(whole))


def test_the_dropped_return_if_their_leader_fails_later():
    # Only the last fold meets a label that its training rows lack.
    frame = table(200, classes=0).assign(kind=pd.Series(["usual"] * 199 + ["rare"]))
    steps = [
        {"select": "numeric"},
        {"select": "categorical", "steps": [{"name": "hot", "use": "OneHotEncoder"}]},
    ]
    grid = [
        {"prep.categorical.hot.handle_unknown": ["error"], "model.alpha": [0.01]},
        {"prep.categorical.hot.handle_unknown": ["ignore"], "model.alpha": [0.5, 5]},
    ]
    validation = {"shuffle": False, **FLAT}
    spec = spec_of("Lasso", pipeline=[{"name": "prep", "columns": steps}], grid=grid, validation=validation)
    whole, raced = both(spec, frame)
    assert [c.status for c in raced.report.candidates] == ["failed", "ok", "dropped"]
    assert raced.report.estimate == whole.report.estimate


def test_a_race_resumes_from_the_cache():
    spec, frame = spec_of("Lasso", grid=GRID, search=RACE), table(200, classes=0)
    cold, warm = (run(spec, frame, cache=True) for _ in range(2))
    assert (warm.report, warm.run.fits.done) == (cold.report, 0)
