"""Centres as folds: one without events is not estimable, and the others still give an AUC."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut

from declcv.review.diff import Diff
from declcv.review.stored_report import StoredReport
from tests.support import assert_close, cli, cohort, folds, refusal, run, spec_of, table

FEATURES = ["x0", "x1", "x2", "x3"]
BY_GROUP = {"scheme": "leave_one_group_out"}


def centres(count=5, rows=30, empty=("c1",)):
    frame = table(count * rows).assign(site=np.repeat([f"c{i}" for i in range(count)], rows))
    return frame.assign(y=frame.y.where(~frame.site.isin(empty), 0))


def spec(model="LogisticRegression", data=None, **sections):
    sections = {"validation": BY_GROUP, "metrics": ["roc_auc", "brier"], **sections}
    return spec_of(model, data or {"groups": "site"}, **sections)


def aucs(frame, splitter, **settings):
    """Plain scikit-learn's AUC on each fold, or NaN on one with a single class."""
    scores = []
    for train, test in splitter.split(frame, groups=frame.site):
        train, test = frame.iloc[train], frame.iloc[test]
        model = LogisticRegression(**settings).fit(train[FEATURES], train.y)
        response = model.decision_function(test[FEATURES])
        scores.append(roc_auc_score(test.y, response) if test.y.nunique() == 2 else np.nan)
    return np.array(scores)


@pytest.mark.parametrize(
    "sections",
    [{}, {"data": {"target": "y"}, "validation": {"scheme": "predefined", "column": "site"}}],
    ids=str,
)
def test_the_estimate_is_the_mean_over_the_estimable_centres(sections):
    result = run(spec(**sections), centres())
    report = result.report
    want = aucs(centres(), LeaveOneGroupOut())
    score = report.estimate.metrics["roc_auc"]
    assert_close(np.array(score.folds, float), want)
    assert_close([score.mean, score.std], [np.nanmean(want), np.nanstd(want)])
    assert score.interval[0] < score.mean < score.interval[1]
    assert not score.pooled
    assert report.baseline.metrics["roc_auc"].folds == [0.5, None, 0.5, 0.5, 0.5]
    assert None not in folds(result, "brier")
    assert [centre and centre.score for centre in report.estimate.centres] == score.folds
    assert report.method.notes[0].startswith("roc_auc is not estimable in c1, for lack of a row of every")
    assert "not estimable" in [text.get_text() for text in result.plot("centres").axes[0].texts]


def test_a_centres_interval_is_that_of_a_test_table(tmp_path):
    frame = centres()
    frame[frame.site == "c0"].to_csv(tmp_path / "c0.csv", index=False)
    held_out = spec(data={"groups": "site", "test": str(tmp_path / "c0.csv")})
    want = run(held_out, frame[frame.site != "c0"]).report.test.metrics["roc_auc"]
    assert_close(run(spec(), frame).report.estimate.centres[0].interval, want.interval)


def test_a_nested_search_selects_on_the_estimable_inner_folds():
    frame = centres()
    values = [1e-4, 0.05, 100]
    report = run(spec(grid={"model.C": values}), frame).report
    for site, choice in zip(frame.site.unique(), report.estimate.choices, strict=True):
        means = [np.nanmean(aucs(frame[frame.site != site], GroupKFold(4), C=c)) for c in values]
        assert_close(means[choice.candidate], max(means))
    listed = [candidate.metrics["roc_auc"].mean for candidate in report.candidates]
    assert_close(listed, [np.nanmean(aucs(frame, LeaveOneGroupOut(), C=c)) for c in values])


def test_a_race_drops_candidates_on_estimable_centres_alone():
    model = {"use": "DecisionTreeClassifier", "with": {"max_depth": 3}}
    sections = {"grid": {"model.min_samples_leaf": [10, 900]}, "search": {"race": True}}
    result = run(
        spec(model, validation=BY_GROUP | {"nested": False}, **sections), centres(12, 30, ("c0", "c1"))
    )
    winner, loser = result.report.candidates
    assert (winner.rank, loser.status) == (1, "dropped")
    assert len(loser.ran) >= 5
    assert {0, 1}.isdisjoint(loser.ran)
    assert result.plot("race").axes[0].lines


@pytest.mark.parametrize(
    "sections",
    [
        {"search": {"select": "blend"}, "model": ["LogisticRegression", "GaussianNB"]},
        {
            "search": {"select": "one_standard_error", "prefer": {"model.C": "low"}},
            "grid": {"model.C": [0.1, 1]},
        },
        {"calibrate": "sigmoid", "threshold": {"maximize": "balanced_accuracy"}},
        {"analyses": {"importance": True, "learning_curve": [0.5, 1], "permutation_test": 2}},
    ],
    ids=lambda sections: str(next(iter(sections.values()))),
)
def test_other_features_go_with_it(sections, tmp_path):
    result = run(spec(**sections), centres())
    assert [score is None for score in folds(result)] == [False, True, False, False, False]
    assert result.report.estimate.metrics["roc_auc"].mean > 0.75
    saved = pd.read_csv(result.save(tmp_path, html=False) / "tables/folds.csv")
    assert saved.low.isna().tolist() == [False, True, False, False, False]


def test_rows_without_weight_do_not_make_a_centre_estimable():
    frame = centres(empty=()).eval("w = 1 - y * (site == 'c2')")
    assert folds(run(spec(data={"groups": "site", "weights": "w"}), frame))[2] is None


def test_the_c_index_leaves_out_a_centre_without_events():
    pytest.importorskip("sksurv")
    frame = cohort(120).assign(site=np.arange(120) % 4).eval("died = died * (site != 3)")
    data = {"target": {"duration": "days", "event": "died"}, "groups": "site"}
    result = run(spec("sksurv.linear_model.CoxPHSurvivalAnalysis", data, metrics=["c_index"]), frame)
    *scores, last = folds(result)
    assert last is None
    assert_close(result.report.estimate.metrics["c_index"].mean, np.mean(scores))


def test_leaving_folds_out_is_refused_where_it_would_mislead():
    assert "under half of the folds" in refusal(spec(), centres(empty=("c0", "c1", "c2")))
    drawn = {"scheme": "group_kfold", "n_splits": 5}
    assert "which a test fold lacks" in refusal(spec(validation=drawn), centres())


def test_diff_and_reproduce_read_it_back(tmp_path):
    centres().to_csv(tmp_path / "d.csv", index=False)
    data = {"groups": "site", "path": str(tmp_path / "d.csv")}
    models = ["LogisticRegression", "GaussianNB"]
    a, b = (run(spec(model, data)).save(tmp_path / model, html=False) for model in models)
    assert json.loads((a / "report.json").read_text())["estimate"]["metrics"]["roc_auc"]["folds"][1] is None
    assert cli("reproduce", a, "--jobs", 1).exit_code == 0
    (want,) = run(spec(models, data)).report.comparisons
    paired = Diff(StoredReport.read(b), StoredReport.read(a)).paired("roc_auc")
    assert_close([paired.value, paired.p_value], [want.difference, want.p_value])
    (a / "predictions.csv").unlink()
    by_folds = Diff(StoredReport.read(b), StoredReport.read(a)).paired("roc_auc")
    assert_close([by_folds.value, by_folds.degrees], [want.difference, 3])
