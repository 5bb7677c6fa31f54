"""Post-processors that are defined here run through the estimate, the analyses and the final model."""

from dataclasses import dataclass

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import FixedThresholdClassifier, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

from declcv import postprocess
from declcv.core.responses import PREDICT
from declcv.search.postprocessor import PostProcessor
from tests.support import assert_close, folds, run, spec_of, table


class FixedBlend(PostProcessor):
    """A quarter of the first finalist, and the rest of the last."""

    key = ("search", "select")

    def select(self, members, trials, eligible):
        return {eligible[0]: 0.25, eligible[-1]: 0.75} if len(eligible) > 1 else members


@dataclass(frozen=True)
class Shift:
    amount: float

    def apply(self, responses):
        return {PREDICT: responses[PREDICT] + self.amount, "unshifted": responses[PREDICT]}

    def wrap(self, pipeline):
        pipeline[-1].intercept_ += self.amount
        return pipeline


class MedianShift(PostProcessor):
    """Moves the predictions by their median error."""

    key = ("shift",)
    learns = True

    def fit(self, predictions):
        return Shift(np.median(predictions.truth - predictions.responses[PREDICT]))


@pytest.fixture
def first(monkeypatch):
    def add(postprocessor):
        listed = [lambda *_: postprocessor, *postprocess.POSTPROCESSORS]
        monkeypatch.setattr(postprocess, "POSTPROCESSORS", listed)

    return add


def splits_of(result):
    return [(split.train.index, split.test.index) for split in result.experiment.folds.outer]


def test_a_winner_of_several_candidates_is_scikit_learns_voting_regressor(first):
    frame, test = table(classes=0), table(40, classes=0)
    X = frame.drop(columns="y")
    spec = spec_of(
        ["Ridge", "KNeighborsRegressor"],
        metrics=["mae"],
        validation={"train_scores": True},
        analyses={"importance": {"repeats": 2}},
    )
    first(FixedBlend())
    result = run(spec, frame, test=test)
    oracle = VotingRegressor([("a", Ridge()), ("b", KNeighborsRegressor())], weights=[0.25, 0.75])
    scoring = "neg_mean_absolute_error"
    splits = splits_of(result)
    want = cross_validate(
        oracle, X, frame.y, cv=splits, scoring=scoring, return_train_score=True, return_estimator=True
    )
    assert_close(folds(result), -want["test_score"])
    assert_close(result.report.estimate.metrics["mae"].train_folds, -want["train_score"])

    losses = [
        permutation_importance(
            model, X.iloc[rows], frame.y[rows], scoring=scoring, n_repeats=2, random_state=0
        )
        for model, (_, rows) in zip(want["estimator"], splits, strict=True)
    ]
    found = {entry.feature: entry.mean for entry in result.report.importance}
    assert_close([found[name] for name in X], np.mean([loss.importances_mean for loss in losses], axis=0))

    expected = oracle.fit(X, frame.y).predict(test[X.columns])
    assert_close(result.report.test.metrics["mae"].mean, mean_absolute_error(test.y, expected))
    assert_close(result.predict(test).predicted, expected)
    saved = skops.io.dumps(result.refit())
    loaded = skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))
    assert_close(loaded.predict(test[X.columns]), expected)


def test_a_threshold_applies_to_the_blended_probabilities(first):
    frame = table().assign(y=lambda frame: frame.y.map({0: "well", 1: "ill"}))
    X = frame.drop(columns="y")
    first(FixedBlend())
    result = run(spec_of(["LogisticRegression", "GaussianNB"], {"positive": "ill"}, threshold=0.3), frame)
    members = [("a", LogisticRegression()), ("b", GaussianNB())]
    vote = VotingClassifier(members, voting="soft", weights=[0.25, 0.75])
    oracle = FixedThresholdClassifier(vote, threshold=0.3, pos_label="ill")
    assert list(result.predictions.predicted) == list(
        cross_val_predict(oracle, X, frame.y, cv=splits_of(result))
    )
    assert list(result.predict(X).predicted) == list(oracle.fit(X, frame.y).predict(X))


def test_a_post_processor_learns_within_each_training_set_from_the_searchs_own_fits(first):
    frame = table(classes=0).assign(y=lambda frame: np.exp(frame.y))
    X = frame.drop(columns="y")
    spec = spec_of("Ridge", grid={"model.alpha": [1.0], "model.tol": [1e-4, 1e-5]}, metrics=["mae"])
    plain = run(spec, frame)
    first(MedianShift())
    result = run(spec, frame)
    assert result.run.fits.done == plain.run.fits.done

    def predict(train, test):
        return Ridge().fit(X.iloc[train], frame.y[train]).predict(X.iloc[test])

    def shift(splits):
        return np.median(np.concatenate([frame.y[test] - predict(train, test) for train, test in splits]))

    splits = splits_of(result)
    expected = []
    for train, test in splits:
        inner = [(np.setdiff1d(train, other), other) for _, other in splits if other is not test]
        expected.append(mean_absolute_error(frame.y[test], predict(train, test) + shift(inner)))
    assert_close(folds(result), expected)
    assert_close(result.predictions.unshifted, plain.predictions.predicted)
    assert_close(result.refit().predict(X), predict(X.index, X.index) + shift(splits))
