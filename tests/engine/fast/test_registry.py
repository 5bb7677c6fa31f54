"""One contract for every mirror: the same scores for less work, and none of it on an untested version."""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np
import pytest

from declcv.engine import fast, stage
from declcv.engine.fast.mirror import TESTED
from declcv.engine.fast.registry import MIRRORS
from tests.support import assert_close, candidate_folds, cohort, run, spec_of, table

SIZES, ALPHAS = {"model.n_estimators": [2, 3]}, {"model.alpha": [1, 2]}
LABELS = [{"use": "SimpleImputer", "with": {"strategy": "most_frequent"}}, "OneHotEncoder"]
SELECT = [{"name": "select", "use": "SelectKBest"}]
RATES = {"model.learning_rate": [0.1, 0.2]}
BINNING = "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper.fit"
SURVIVAL_BOOSTING = "sksurv.ensemble.GradientBoostingSurvivalAnalysis"
WRAPPED = {
    "use": "TransformedTargetRegressor",
    "with": {"regressor": {"use": "Ridge"}, "transformer": {"use": "StandardScaler"}},
}
BRANCHES = [{"columns": [{"select": ["x0"], "steps": ["StandardScaler"]}], "remainder": "passthrough"}]
BRANCH = [{"columns": [{"select": "numeric", "steps": ["StandardScaler"]}]}]
# For each mirror: a pipeline, a model, a grid, and the library's function that it spares.
CASES = {
    "arrays for models": ([], "GaussianNB", {"model.var_smoothing": [0, 1]}, "pandas.DataFrame.__array__"),
    "arrays for steps": (["MinMaxScaler"], "GaussianNB", {}, "pandas.DataFrame.__array__"),
    "metric formulas": ([], "GaussianNB", {}, "sklearn.metrics._scorer._Scorer._score"),
    "column branches": (BRANCH, "GaussianNB", {}, "sklearn.compose.ColumnTransformer.transform"),
    "feature scores": (SELECT, "GaussianNB", {"select.k": [1, 2]}, "scipy.special.fdtrc"),
    "tokens": (["CountVectorizer"], "SVC", {}, "sklearn.feature_extraction.text.CountVectorizer.decode"),
    "one-hot codes": (LABELS, "SVC", {}, "sklearn.preprocessing.OneHotEncoder.fit"),
    "imputed codes": (LABELS, "SVC", {}, "sklearn.impute.SimpleImputer.fit"),
    "steps that ignore the target": (
        ["MaxAbsScaler"],
        "GaussianNB",
        {},
        "sklearn.preprocessing.MaxAbsScaler.fit",
    ),
    "histogram bins": ([], "HistGradientBoostingClassifier", {**RATES, "model.max_iter": [2]}, BINNING),
    "XGBoost bins": (
        [],
        "xgboost.XGBClassifier",
        {**RATES, "model.n_estimators": [2]},
        "xgboost.QuantileDMatrix.__init__",
    ),
    "unchanged branches": (BRANCHES, "GaussianNB", {}, "sklearn.preprocessing.StandardScaler.transform"),
    "opened wrappers": ([], WRAPPED, {"model.regressor.alpha": [1, 2]}, "sklearn.linear_model.Ridge.fit"),
    "imputed numbers": (["SimpleImputer"], "GaussianNB", {}, "sklearn.impute.SimpleImputer.fit"),
    "standardized numbers": (
        ["StandardScaler"],
        "GaussianNB",
        {},
        "sklearn.preprocessing.StandardScaler.fit",
    ),
    "sparse ridge": (
        ["KBinsDiscretizer"],
        "RidgeClassifier",
        ALPHAS,
        "sklearn.linear_model.RidgeClassifier.fit",
    ),
    "counts": ([], "MultinomialNB", ALPHAS, "sklearn.naive_bayes.MultinomialNB.fit"),
    "boosting": ([], "AdaBoostClassifier", SIZES, "sklearn.ensemble.AdaBoostClassifier.fit"),
    "forest": ([], "ExtraTreesClassifier", SIZES, "sklearn.ensemble.ExtraTreesClassifier.fit"),
    "kernel": ([], "SVC", {"model.C": [1, 2]}, "sklearn.svm.SVC._compute_kernel"),
    "neighbours": (
        [],
        "KNeighborsClassifier",
        {"model.n_neighbors": [1, 3]},
        "sklearn.neighbors.KNeighborsClassifier.fit",
    ),
    "shortlist": ([], "KNeighborsClassifier", {}, "sklearn.neighbors.KNeighborsClassifier.kneighbors"),
    "ridge": ([], "RidgeClassifier", ALPHAS, "sklearn.linear_model.RidgeClassifier.fit"),
    "Cholesky solver": ([], "RidgeClassifier", ALPHAS, "scipy.linalg.solve"),
    "LightGBM rounds": ([], "lightgbm.LGBMClassifier", SIZES, "lightgbm.Booster.update"),
    "XGBoost rounds": ([], "xgboost.XGBClassifier", SIZES, "xgboost.Booster.update"),
    "Coxnet baseline": (
        [],
        "sksurv.linear_model.CoxnetSurvivalAnalysis",
        {"model.n_alphas": [2]},
        "sksurv.linear_model.coxph.BreslowEstimator.fit",
    ),
    "survival boosting": ([], SURVIVAL_BOOSTING, SIZES, f"{SURVIVAL_BOOSTING}.fit"),
    "survival forest": (
        [],
        "sksurv.ensemble.RandomSurvivalForest",
        SIZES,
        "sksurv.ensemble.RandomSurvivalForest.fit",
    ),
    "tree": (
        [],
        "DecisionTreeClassifier",
        {"model.max_depth": [50, None]},
        "sklearn.tree.DecisionTreeClassifier.fit",
    ),
}
ANALYSES = {
    "steps that ignore the target": {"permutation_test": 19},
    "unchanged branches": {"importance": True},
}
BY_NAME = {mirror.name: mirror for mirror in MIRRORS}


def search(name, **options):
    pipeline, model, grid, _ = CASES[name]
    frame = table(300, 8, 0 if model is WRAPPED else 2).abs()
    if name.endswith(("tokens", "codes")):
        frame = frame[["y"]].assign(words=np.resize(["red wine", "white wine", "red", "rosé"], 300))
    spec = spec_of(model, pipeline=pipeline, grid=grid, validation={"n_splits": 2, "nested": False})
    if "sksurv" in BY_NAME[name].libraries:
        frame = cohort()
        spec |= {
            "data": {"target": {"duration": "days", "event": "died", "horizon": 300}},
            "metrics": ["brier"],
        }
    if name in ANALYSES:
        spec |= {"analyses": ANALYSES[name], "validation": {"scheme": "kfold", "n_splits": 2}}
    return run(spec, frame, **options)


def watched(name):
    """The result of a search, and how many rows the library's own function was given."""
    path, rows = CASES[name][-1], []
    original = resolve_name(path)

    def spy(*arguments, **keywords):
        first, *rest = arguments
        if getattr(first, "kernel", None) != "precomputed":
            rows.append(1 + sum(part.shape[0] for part in rest if np.ndim(part) == 2))
        return original(*arguments, **keywords)

    with patch(path, spy):
        return search(name), sum(rows)


def test_every_mirror_is_under_contract():
    assert CASES.keys() == BY_NAME.keys()


@pytest.mark.parametrize("name", CASES)
def test_a_mirror_spares_the_library_unless_its_version_is_untested(name, monkeypatch):
    mirror = BY_NAME[name]
    on, spared = watched(name)
    assert not on.run.notes
    plain = search(name, reference=True)
    assert_close(candidate_folds(on), candidate_folds(plain))
    assert name not in ANALYSES or on.report == plain.report
    untested = type(mirror).untested.fget
    monkeypatch.setattr(
        type(mirror), "untested", property(lambda self: ["it 9.9"] if self.name == name else untested(self))
    )
    off, whole = watched(name)
    assert spared < whole
    assert_close(candidate_folds(off), candidate_folds(on))
    assert [note.endswith(f": {name}") for note in off.run.notes] == [True]


@pytest.mark.parametrize(
    ("library", "name"),
    [
        ("sklearn", "forest"),
        ("numpy", "kernel"),
        ("scipy", "kernel"),
        ("lightgbm", "LightGBM rounds"),
        ("xgboost", "XGBoost rounds"),
    ],
)
def test_an_untested_version_is_noted_and_has_its_own_cache(library, name, monkeypatch):
    search(name, cache=True)
    monkeypatch.setitem(TESTED, library, ("0.0",))
    plain = search(name, cache=True).run
    assert (plain.fits.done, plain.fits.cached) == (4, 0)
    (note,) = plain.notes
    assert import_module(library).__version__ in note
    assert name in note
    assert search(name, cache=True).run.notes == [note]
    assert not search(name, reference=True).run.notes


@pytest.mark.parametrize("name", ["column branches", "imputed codes", "ridge"])
def test_the_reference_path_reaches_no_mirror(name):
    files = set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        search(name, reference=True)
    finally:
        sys.setprofile(None)
    assert any("sklearn" in file for file in files)
    assert not [file for file in files if file.startswith((str(Path(fast.__file__).parent), stage.__file__))]
