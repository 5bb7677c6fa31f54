import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import learning_curve

from declcv.analyses.learning_curve.subsets import smaller_training_sets
from tests.analyses.mixed import PIPELINE, mixed, plain, splits_of
from tests.support import assert_close, run, spec_of, table

SHARES = [0.25, 0.5, 1]
WANTED = {"learning_curve": SHARES}


def parts_of(spec, frame):
    result = run(spec, frame)
    return result, [
        [rows.index for rows in parts] for parts in smaller_training_sets(result.experiment, SHARES).values()
    ]


def test_it_is_scikit_learns_on_the_same_rows():
    frame = mixed(classes=0)
    result, (quarters, halves) = parts_of(
        spec_of("Ridge", pipeline=PIPELINE, analyses=WANTED, validation={"train_scores": True}), frame
    )
    ordered = [
        (np.concatenate([quarter, np.setdiff1d(half, quarter), np.setdiff1d(train, half)]), test)
        for quarter, half, (train, test) in zip(quarters, halves, splits_of(result), strict=True)
    ]
    sizes, on_training, on_test = learning_curve(
        plain(Ridge()), frame, frame.y, train_sizes=[30, 60, 120], cv=ordered
    )
    points = result.report.learning_curve
    assert [point.rows for point in points] == list(sizes)
    assert result.run.fits.done == 15
    assert_close([point.metrics["r2"].folds for point in points], on_test)
    assert_close([point.metrics["r2"].train_folds for point in points], on_training)


def test_it_ends_at_the_nested_estimate_and_leaves_out_a_size_that_fails():
    spec = spec_of("KNeighborsClassifier", grid={"model.n_neighbors": [30, 40]}, analyses=WANTED)
    result = run(spec, table())
    assert list(result.learning_curve.rows) == [48, 96]
    assert "no point at 24 rows" in result.report.analysis_notes[0]
    assert result.report.learning_curve[-1].metrics["accuracy"] == result.report.estimate.metrics["accuracy"]


def test_the_parts_follow_the_roles():
    frame = table(200).assign(y=np.arange(200) % 20 == 0, role=np.arange(200) // 4)
    _, (quarters, _) = parts_of(spec_of("GaussianNB", {"drop": "role"}, analyses=WANTED), frame)
    assert {(len(rows), frame.y[rows].sum()) for rows in quarters} == {(40, 2)}
    _, (quarters, _) = parts_of(spec_of("GaussianNB", {"groups": "role"}, analyses=WANTED), frame)
    assert all(set(frame.role[rows].value_counts()) == {4} and frame.y[rows].any() for rows in quarters)
    frame = frame.assign(y=frame.x0).iloc[::-1].reset_index(drop=True)
    result, (_, halves) = parts_of(spec_of("Ridge", {"time": "role"}, analyses=WANTED), frame)
    for rows, (train, _) in zip(halves, splits_of(result), strict=True):
        assert list(rows) == list(train[-len(rows) :])
        assert len(rows) % 4 == 0


def test_the_parts_keep_the_shares_of_stratify_by():
    frame = table(200, classes=0).assign(rare=np.arange(200) % 20 == 0)
    spec = spec_of("Ridge", {"drop": "rare"}, validation={"stratify_by": "rare"}, analyses=WANTED)
    _, (quarters, _) = parts_of(spec, frame)
    assert {(len(rows), frame.rare[rows].sum()) for rows in quarters} == {(40, 2)}
