from functools import partial

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.feature_selection import RFECV, SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessClassifier, kernels
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import PredefinedSplit, RepeatedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBClassifier

from declcv.core.conversion import ConversionError, recipe_of
from tests.support import table

X, y = table(60).drop(columns="y"), table(60).y
BRANCHES = make_column_transformer((PCA(1), make_column_selector("x[01]")), ("passthrough", slice(2, 3)))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler().set_output(transform="pandas"), BRANCHES, GaussianNB()),
        Pipeline([("none", None), ("twice", FunctionTransformer(lambda X: 2 * X)), ("m", GaussianNB())]),
        make_pipeline(SelectKBest(partial(mutual_info_classif, random_state=1), k=np.int64(2)), GaussianNB()),
        make_pipeline(FrozenEstimator(PCA(2).fit(X[:9])), GaussianNB(priors=np.array([0.2, 0.8]))),
        RandomForestClassifier(3, random_state=np.random.RandomState(1)),
        CalibratedClassifierCV(GaussianNB(), cv=RepeatedKFold(n_splits=2, n_repeats=2, random_state=3)),
        RFECV(LogisticRegression(), cv=PredefinedSplit(np.arange(60) % 2), scoring=make_scorer(f1_score)),
        VotingClassifier([("a", GaussianNB()), ("b", "drop")], voting="soft"),
        GaussianProcessClassifier(2 * kernels.RBF(3), optimizer=None),
        LGBMClassifier(n_estimators=2, verbose=-1, n_jobs=1),
        XGBClassifier(n_estimators=2, eta=0.9, n_jobs=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_recipe_builds_what_clone_gives_every_time(estimator):
    expected, recipe = clone(estimator).fit(X, y).predict_proba(X), recipe_of(estimator)
    for _ in range(2):
        np.testing.assert_array_equal(recipe.build().fit(X, y).predict_proba(X), expected)
    assert recipe.key == recipe_of(estimator).key


def test_only_changed_arguments_are_kept():
    assert recipe_of(LogisticRegression(C=1, tol=1e-4)).args == {"C": 1}
    assert recipe_of(XGBClassifier()).args == {}


def test_objects_are_told_apart_by_their_content():
    def key(value):
        return recipe_of(GaussianNB(priors=value)).key

    assert key(np.zeros(5000)) == key(np.zeros(5000)) != key(np.eye(1, 5000, 2500)[0])
    assert key(np.random.RandomState(0)) != key(np.random.RandomState(1))


def test_the_code_inside_an_object_is_known():
    def own(y, predicted):
        return 0

    assert own in recipe_of(RFECV(GaussianNB(), scoring=make_scorer(own))).code


@pytest.mark.parametrize(
    ("step", "words"), [(PCA().set_output(transform="polars"), "only 'pandas'"), (object(), "get_params")]
)
def test_what_cannot_be_converted_is_named(step, words):
    with pytest.raises(ConversionError, match=words):
        recipe_of(make_pipeline(step, GaussianNB()))
