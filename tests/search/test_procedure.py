"""Searches that a clock cuts short."""

from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest
from sklearn.linear_model import HuberRegressor
from sklearn.tree import ExtraTreeRegressor

from declcv.api import run_experiment
from declcv.loader import loaded_from
from declcv.search.procedure import Stops
from declcv.study.experiment import prepare
from tests.support import refusal, run, spec_of, table

GRID = {"model.alpha": {"logspace": [-3, 1, 30]}}


@pytest.fixture
def ticking(monkeypatch):
    """A clock on which each fit takes a second."""
    clock = SimpleNamespace(monotonic=count().__next__)
    for module in ("search.clock", "engine.execution.executor"):
        monkeypatch.setattr(f"declcv.{module}.time", clock)


def replayed(spec, frame, report, **options):
    stops = Stops(report.search.waves, report.search.reached, report.search.timed_out)
    experiment = replace(prepare(loaded_from(spec, **options), frame), replay=stops)
    return run_experiment(experiment, jobs=1, cache=False).report


@pytest.mark.parametrize("search", [{}, {"race": True}, {"method": "bayes", "n": 30, "race": True}])
def test_a_search_that_is_cut_short_is_replayed(ticking, search):
    spec, frame = spec_of("Lasso", grid=GRID, search={"time_limit": "2m", **search}), table(200, classes=0)
    report = run(spec, frame).report
    assert 1 < len(report.candidates) < report.search.planned == 30
    assert replayed(spec, frame, report) == report


def test_the_report_is_that_of_a_search_over_the_candidates_reached(ticking):
    frame = table(classes=0)
    cut = run(spec_of("Lasso", grid=GRID, search={"time_limit": 100}), frame)
    alphas = [candidate.params["model.alpha"] for candidate in cut.experiment.candidates]
    whole = run(spec_of("Lasso", grid={"model.alpha": alphas}), frame).report
    assert (cut.report.estimate, cut.report.best) == (whole.estimate, whole.best)
    assert cut.run.fits.done <= 100


@pytest.mark.parametrize("search", [{}, {"race": True}, {"method": "bayes", "n": 30, "race": True}])
def test_the_shortest_limit_costs_one_candidate(ticking, search):
    result = run(spec_of("Lasso", grid=GRID, search={"time_limit": 1, **search}), table(classes=0))
    # A proposal is started whatever the time, and one job notices the clock only after a fit.
    assert (len(result.report.candidates), result.run.fits.done) == (1, 16 if "method" in search else 15)


@pytest.mark.parametrize("search", [{}, {"method": "bayes", "n": 12}])
def test_a_limit_that_is_not_reached_changes_no_result(search):
    specs = (spec_of("Lasso", grid=GRID, search=search | limit) for limit in ({"time_limit": "1h"}, {}))
    limited, free = (run(spec, table(classes=0)).report for spec in specs)
    assert (limited.estimate, limited.candidates, limited.search.waves) == (
        free.estimate,
        free.candidates,
        None,
    )


def test_the_shortest_limit_reports_on_what_the_cache_holds(ticking):
    frame, alphas = table(classes=0), [0.01, 0.1, 1, 2, 3]
    earlier = run(spec_of("Lasso", grid={"model.alpha": alphas[:3]}), frame, cache=True)
    later = run(spec_of("Lasso", grid={"model.alpha": alphas}, search={"time_limit": 1}), frame, cache=True)
    assert (later.report.candidates, later.run.fits.done) == (earlier.report.candidates, 0)


MODELS = [{"name": "tree", "use": "DecisionTreeRegressor"}, {"name": "lasso", "use": "Lasso"}, "LinearSVR"]
RANGES = {"tree.max_depth": [1, 2, 3, 4, 5], "lasso.alpha": [0.01, 0.1, 1]}


@pytest.mark.parametrize("search", [{}, {"race": True}, {"method": "bayes", "n": 3}])
def test_only_the_first_model_is_sure_of_a_candidate(ticking, search):
    spec = spec_of(MODELS, grid=RANGES, search={"time_limit": 1, **search})
    frame = table(classes=0)
    report = run(spec, frame).report
    assert [candidate.model for candidate in report.candidates] == ["tree"]
    assert replayed(spec, frame, report) == report


def test_a_model_that_was_not_reached_has_not_failed(ticking, tmp_path):
    search = {"time_limit": 1, "select": "blend"}
    run(spec_of(MODELS, grid=RANGES, search=search), table(classes=0)).save(tmp_path, html=False)
    (summary,) = (file.read_text("utf-8") for file in tmp_path.glob("*.md"))
    assert "at 1 of 9 candidates, with none of lasso and linearsvr" in summary
    assert "failed" not in summary


def test_each_model_starts_in_the_middle_of_its_ranges(ticking):
    report = run(spec_of(MODELS[:2], grid=RANGES, search={"time_limit": 45}), table(classes=0)).report
    assert [c.params for c in report.candidates] == [{"tree.max_depth": 3}, {"lasso.alpha": 0.1}]


@pytest.fixture
def slow_trees(monkeypatch):
    """A clock that moves only during fits: a tree's takes a second, and any other a hundredth."""
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = clock.perf_counter = lambda: clock.now
    for module in ("search.clock", "engine.execution.executor", "engine.fitter"):
        monkeypatch.setattr(f"declcv.{module}.time", clock)
    for model, seconds in ((ExtraTreeRegressor, 1), (HuberRegressor, 0.01)):

        def fit(self, X, y, sample_weight=None, fit=model.fit, seconds=seconds):
            clock.now += seconds
            return fit(self, X, y)

        monkeypatch.setattr(model, "fit", fit)
    return clock


@pytest.mark.parametrize("race", [False, True])
def test_cheap_candidates_use_the_time_that_a_slow_one_would_overrun(slow_trees, race):
    models = [{"name": "tree", "use": "ExtraTreeRegressor"}, {"name": "huber", "use": "HuberRegressor"}]
    grid = {"tree.max_depth": [1, 2, 3], "huber.alpha": [1, 2, 3]}
    spec = spec_of(models, grid=grid, search={"time_limit": 25, "race": race})
    frame = table(classes=0)
    report = run(spec, frame).report
    assert [candidate.model for candidate in report.candidates] == ["tree", "huber", "huber", "huber"]
    assert slow_trees.now < 16  # No second tree was started.
    assert replayed(spec, frame, report) == report


@pytest.mark.parametrize("nested", [True, {"scheme": "holdout"}])
def test_the_limit_covers_the_held_out_fit_and_the_refit(slow_trees, nested):
    grid = {"model.max_depth": {"range": [1, 40]}}
    spec = spec_of("ExtraTreeRegressor", grid=grid, search={"time_limit": 20})
    result = run(spec | {"validation": {"scheme": "holdout", "nested": nested}}, table(classes=0))
    result.refit()
    assert 15 <= slow_trees.now <= 20


def test_the_limit_covers_the_members_of_a_blend(slow_trees):
    grid = {"model.random_state": {"range": [1, 40]}}
    spec = spec_of("ExtraTreeRegressor", grid=grid, search={"time_limit": 15, "select": "blend"})
    validation = {"scheme": "holdout", "nested": {"scheme": "holdout"}}
    result = run(spec | {"validation": validation}, table(classes=0))
    result.refit()
    assert len(result.report.best.members) > 1
    assert slow_trees.now <= 15


@pytest.mark.parametrize("method", ["random", "bayes"])
def test_a_method_needs_something_to_search(method):
    spec = spec_of("Ridge", search={"method": method, "n": 20})
    assert f"method: {method} has nothing to search" in refusal(spec, table(classes=0))


def test_a_slow_fit_fails_once_and_its_sweep_goes_on():
    grid = {"model.n_estimators": [2, 3, 2_000_000]}
    spec = spec_of("GradientBoostingRegressor", grid=grid, search={"fit_time_limit": "1s", "race": True})
    spec["validation"], frame = {"n_splits": 2, "nested": False}, table(classes=0)
    report = run(spec, frame).report
    assert [c.status for c in report.candidates] == ["ok", "ok", "failed"]
    assert "fit_time_limit" in report.candidates[2].error
    assert replayed(spec, frame, report) == report


def test_the_best_score_so_far_is_told():
    told, experiment = [], prepare(loaded_from(spec_of("Lasso", grid=GRID)), table(classes=0))
    ticks = SimpleNamespace(monotonic=(10**power for power in count(step=3) for _ in range(2)).__next__)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("declcv.search.leader.time", ticks)
        few = replace(experiment, candidates=experiment.candidates[:2])
        report = run_experiment(few, jobs=1, cache=False, leader=told.append).report
    assert told[0].endswith("on 1 of 5 folds")
    assert told[-1] == f"best r2 {report.estimate.selection_score:.3f}"


@pytest.mark.parametrize("limit", [0, -1, "soon", "10 years", True])
def test_a_limit_must_be_a_duration(limit):
    assert "such as 90s, 10m or 2h" in refusal(
        spec_of("Ridge", search={"time_limit": limit}), table(classes=0)
    )
