from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import permutation_test_score

from declcv.analyses.permutation_test.shuffles import Shuffles
from tests.analyses.mixed import PIPELINE, mixed, plain
from tests.support import assert_close, run, spec_of, table

GRID = {"model.n_neighbors": [1, 5, 15]}


def donors_of(result, count):
    experiment = result.experiment
    return islice(Shuffles(experiment.table, experiment.folds, 0), count)


def estimate(result):
    return result.report.estimate.metrics[result.report.metric].mean


def test_it_agrees_with_scikit_learns():
    frame, analyses = mixed(), {"permutation_test": 9}
    spec = spec_of("LogisticRegression", pipeline=PIPELINE, analyses=analyses, validation={"n_splits": 2})
    result = run(spec, frame)
    _, scores, p_value = permutation_test_score(
        plain(LogisticRegression()), frame, frame.y, cv=2, n_permutations=9
    )
    assert_close(result.report.permutation_test.p_value, p_value)
    assert abs(result.permutation_test.accuracy.mean() - scores.mean()) < 0.05
    assert result.run.fits.done == 20


@pytest.mark.parametrize(
    ("data", "sections"),
    [
        ({"drop": "role"}, {"validation": "kfold"}),
        (
            {"drop": "role"},
            {"validation": "kfold", "search": {"race": True}, "threshold": {"maximize": "accuracy"}},
        ),
        ({"groups": "role"}, {}),
        ({"time": "role"}, {"validation": {"n_splits": 2}}),
    ],
)
def test_each_score_is_that_of_the_whole_procedure_on_the_shuffled_table(data, sections):
    frame = table(100).assign(role=np.arange(100) // (1 if "time" in data else 4))
    spec = spec_of("KNeighborsClassifier", data, grid=GRID, **sections)
    result = run(spec | {"analyses": {"permutation_test": 2}}, frame)
    again = [estimate(run(spec, frame.assign(y=frame.y.to_numpy()[rows]))) for rows in donors_of(result, 2)]
    assert_close(result.report.permutation_test.scores, again)


def test_weights_go_with_the_target_and_a_loss_counts_downwards():
    frame = table(classes=0).assign(w=lambda f: 1 + f.y**2)
    spec = spec_of("Ridge", {"weights": "w"}, metrics=["mae"])
    result = run(spec | {"analyses": {"permutation_test": 4}}, frame)
    (rows,) = donors_of(result, 1)
    shuffled = frame.assign(y=frame.y.to_numpy()[rows], w=frame.w.to_numpy()[rows])
    assert_close(result.report.permutation_test.scores[0], estimate(run(spec, shuffled)))
    assert result.report.permutation_test.p_value == 0.2


def test_subjects_with_one_label_swap_it():
    subjects = table(30)
    frame = subjects.loc[subjects.index.repeat(subjects.index % 3 + 1)].reset_index(names="subject")
    spec = spec_of("GaussianNB", {"groups": "subject"}, analyses={"permutation_test": 9})
    test = run(spec, frame.assign(y=frame.x0 > 0)).report.permutation_test
    assert test.p_value == 0.1
    assert test.shuffle == "shuffled among whole groups"


def test_a_short_series_has_only_so_many_rotations():
    frame = table(12, classes=0).assign(day=range(12))
    spec = spec_of(
        "Ridge",
        {"time": "day"},
        metrics=["mae"],
        validation={"n_splits": 2},
        analyses={"permutation_test": 50},
    )
    report = run(spec, frame).report
    assert report.permutation_test.n == 11
    assert "only 11 of the 50" in report.analysis_notes[0]


@pytest.mark.parametrize(("column", "classes"), [("site", 2), ("y", 0)])
def test_shuffled_runs_are_stratified_as_the_spec_says(column, classes):
    frame = table(60, classes=classes).assign(site=np.arange(60) % 3)
    model = "GaussianNB" if classes else "Ridge"
    # Repeats cut the rows too finely to shuffle within the folds.
    spec = spec_of(model, {"drop": "site"}, validation={"stratify_by": column, "repeats": 2})
    result = run(spec | {"analyses": {"permutation_test": 2}}, frame)
    again = [estimate(run(spec, frame.assign(y=frame.y.to_numpy()[rows]))) for rows in donors_of(result, 2)]
    assert_close(result.report.permutation_test.scores, again)
