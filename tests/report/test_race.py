"""What the report shows of a race, of trials and of time limits."""

import numpy as np
import pytest

from declcv.report.model import SearchRecord
from declcv.report.page.candidates import candidate_data
from declcv.report.text.methods import methods
from declcv.report.text.preview import preview
from declcv.report.text.terminal import as_text, summary
from tests.support import run, spec_of, table


def searched(**search):
    grid = {"model.max_depth": {"randint": [1, 12]}, "model.ccp_alpha": {"loguniform": [0.001, 3]}}
    spec = spec_of("DecisionTreeRegressor", grid=grid, search=search, validation={"nested": False})
    return run(spec, table(300, classes=0))


@pytest.fixture(scope="module")
def raced():
    return searched(method="random", n=10, race=True)


def words(text):
    return " ".join(str(text).split())


def points(figure, label):
    return next(line for line in figure.axes[0].lines if line.get_label() == label).get_xydata()


def test_the_race_is_told_and_its_losers_are_listed_last(raced):
    dropped = [c for c in raced.report.candidates if c.status == "dropped"]
    first = sum(len(c.ran) == 1 for c in dropped)
    told = f"dropped {len(dropped)} of the 10 candidates: {first} after 1 fold"
    assert told in words(raced.summary(verbose=True))
    assert told in methods(raced.report)
    rows = [(row[0][0], row[1][0]) for row in candidate_data(raced.report)["rows"]]
    assert rows[0] == ("1", "all")
    assert rows[-first:] == [("dropped", "1")] * first


def test_a_dropped_candidate_is_drawn_by_its_lag_behind_the_winner(raced):
    report = raced.report
    winner = report.candidates[report.best.candidate].metrics["r2"]
    dropped = [c for c in report.candidates if c.status == "dropped"]
    lags = [c.metrics["r2"].mean - np.take(winner.folds, c.ran).mean() for c in dropped]
    ends = points(raced.plot("race"), "dropped")
    np.testing.assert_allclose(ends, [(len(c.ran), lag) for c, lag in zip(dropped, lags, strict=True)])
    crosses = points(raced.plot("search-model-ccp_alpha"), "dropped (projected)")
    np.testing.assert_allclose(crosses[:, 1], winner.mean + np.array(lags))


def test_a_dropped_candidate_is_placed_by_the_best_of_its_own_model():
    models = [{"name": "linear", "use": "Ridge"}, {"name": "tree", "use": "DecisionTreeRegressor"}]
    grid, search = {"tree.max_depth": [1, 2, 3, 5, 8]}, {"race": True}
    result = run(
        spec_of(models, grid=grid, search=search, validation={"nested": False}), table(300, classes=0)
    )
    trees = [c for c in result.report.candidates if c.model == "tree"]
    best = min((c for c in trees if c.rank), key=lambda c: c.rank).metrics["r2"]
    lags = [c.metrics["r2"].mean - np.take(best.folds, c.ran).mean() for c in trees if c.ran]
    crosses = points(result.plot("search-tree-max_depth"), "dropped (projected)")
    assert result.report.best.model == "linear"
    np.testing.assert_allclose(crosses[:, 1], best.mean + np.array(lags))


def test_check_gives_the_least_and_most_fits(raced):
    least, _, most = words(as_text(preview(raced.experiment, []))).partition(" models ")[2].split()[:3]
    assert int(least) <= raced.run.fits.done < int(most) == 50


def test_the_trials_show_the_best_so_far():
    pytest.importorskip("optuna")
    result = searched(method="bayes", n=12)
    scores = result.candidates.r2_mean
    np.testing.assert_allclose(result.plot("trials").axes[0].lines[0].get_ydata()[:-1], scores.cummax())
    assert f"the winner was trial {scores.idxmax() + 1}" in words(result.summary(verbose=True))
    assert "Parzen estimator proposed 12 candidates" in methods(result.report)


def test_a_search_that_the_clock_stopped_says_so(flat):
    spec = flat.report.spec | {
        "search": flat.report.spec["search"] | {"time_limit": "10m", "fit_time_limit": 5}
    }
    report = flat.report.model_copy(update={"spec": spec, "search": SearchRecord(planned=90, waves=1)})
    assert "10 min stopped the search at 4 of 90 candidates" in words(as_text(summary(report, flat.run)))
    assert "We tried 4 candidates" in methods(report)
    assert "short of the 90 planned. A candidate failed if one of its fits took over 5 s." in methods(report)


@pytest.mark.parametrize("name", ["race", "search-model-max_depth"])
def test_a_plot_says_how_many_candidates_it_shows(name, screened):
    note = " ".join(screened.plot(name).legends[0].get_title().get_text().split())
    scored = screened.candidates.accuracy_mean.notna().sum()
    assert 0 < scored < 40
    assert f"Only {scored} of 40 candidates. The race dropped {40 - scored} in its first round" in note
