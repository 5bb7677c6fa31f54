import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import candidate_folds, run, spec_of, table

SEPARABLE = pd.DataFrame({"x": np.arange(30) % 2 * 10 + np.arange(30) / 100, "y": np.arange(30) % 2})


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_one_standard_error_picks_the_simplest_close_candidate(metric):
    alphas, frame = [0.01, 3, 10, 30, 3000], table(100, classes=0)
    search = {"select": "one_standard_error", "prefer": {"model.alpha": "high"}}
    spec = spec_of("Ridge", grid={"model.alpha": alphas}, search=search, metrics=metric)
    result = run(spec, frame)
    scores = np.array(candidate_folds(result)) * (1 if metric == "r2" else -1)
    best = scores.mean(axis=1).argmax()
    close = np.flatnonzero(scores.mean(axis=1) >= scores[best].mean() - stats.sem(scores[best]))
    assert best < result.report.best.candidate == close[-1] < 4
    plain = run({**spec, "search": {}}, frame).report.estimate.choices
    steps = [a.candidate - b.candidate for a, b in zip(result.report.estimate.choices, plain, strict=True)]
    assert min(steps) >= 0
    assert max(steps) > 0


def test_null_is_the_deepest_depth():
    search = {"select": "one_standard_error", "prefer": {"model.max_depth": "low"}}
    spec = spec_of("DecisionTreeClassifier", grid={"model.max_depth": [None, 3, 2]}, search=search)
    assert run(spec, SEPARABLE).report.best.params == {"model.max_depth": 2}


def test_selection_score_stands_beside_the_nested_estimate():
    spec = spec_of("KNeighborsClassifier", grid={"model.n_neighbors": [1, 5, 15]})
    nested, flat = (
        run({**spec, "validation": {"nested": n}}, table()).report.estimate for n in (True, False)
    )
    assert (nested.kind, flat.kind) == ("nested", "selection")
    assert nested.selection_score == flat.metrics["accuracy"].mean
