"""Every scikit-learn estimator gives scikit-learn's scores through a spec, or a message that says why not."""

import inspect
import warnings

import numpy as np
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators
from threadpoolctl import threadpool_limits

from declcv.models.loading import load_model
from declcv.models.winner import save_model
from tests.support import assert_close, folds, refusal, run, spec_of, table

ESTIMATORS = [
    (kind, *found) for kind in ("classifier", "regressor", "transformer") for found in all_estimators(kind)
]
# Small sizes, for speed and to suit the small table.
SMALL = {"n_estimators": 3, "n_components": 2, "n_clusters": 2, "n_quantiles": 10, "max_iter": 10, "k": 2}
NEEDS_CLASSES = ("Select", "Discriminant", "Neighborhood", "Classifier")
SPECIAL = {
    **{name: {"n_components": 1} for name in ("CCA", "PLSCanonical", "LinearDiscriminantAnalysis")},
    **{name: {"radius": 9} for name in ("RadiusNeighborsClassifier", "RadiusNeighborsRegressor")},
    **{name: {"alpha": 1} for name in ("SelectFdr", "SelectFpr", "SelectFwe")},
    "TunedThresholdClassifierCV": {"thresholds": 3},
    "TheilSenRegressor": {"max_subpopulation": 20},
    "SelectPercentile": {"percentile": 50},
    "GenericUnivariateSelect": {"param": 50},
    "MissingIndicator": {"features": "all"},
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
    "OrthogonalMatchingPursuitCV": {"max_iter": 3},
    "IsotonicRegression": {"out_of_bounds": "clip"},
    "SparseCoder": {"dictionary": np.eye(4).tolist()},
}
# These can't take their place in a plain pipeline on a table either.
REFUSED = {
    "several targets": "ClassifierChain RegressorChain MultiOutputClassifier MultiOutputRegressor"
    " MultiTaskElasticNet MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV",
    "encodes a target": "LabelBinarizer LabelEncoder MultiLabelBinarizer",
    "not a table": "DictVectorizer FeatureHasher PatchExtractor transformer-IsotonicRegression",
    "returns the target": "PLSSVD transformer-CCA transformer-PLSCanonical transformer-PLSRegression",
    "can't transform new rows": "TSNE",
    "numpy array": "SparseCoder",
    "written with 'columns'": "ColumnTransformer",
}


def arguments(classifier, cls):
    """The arguments as a spec writes them, and as Python does."""
    parameters = inspect.signature(cls).parameters
    written = {name: value for name, value in SMALL.items() if name in parameters}
    written |= SPECIAL.get(cls.__name__, {})
    python, inner = dict(written), LogisticRegression(random_state=0) if classifier else Ridge(random_state=0)
    step = {"name": "a", "use": type(inner).__name__}
    required = [name for name in parameters if parameters[name].default is inspect.Parameter.empty]
    if "estimator" in required or cls.__name__ == "SelfTrainingClassifier":
        written["estimator"], python["estimator"] = step, inner
    if "estimators" in parameters:
        written["estimators"], python["estimators"] = [step], [("a", inner)]
    if "transformer_list" in parameters:
        written["transformer_list"], python["transformer_list"] = (
            ["StandardScaler"],
            [("a", StandardScaler())],
        )
    if "random_state" in parameters and cls.__name__ != "TargetEncoder":
        python["random_state"] = 0
    if "cv" in parameters and not cls.__name__.startswith("Ridge") and not cls.__name__.endswith("Chain"):
        python["cv"] = (StratifiedKFold if classifier else KFold)(5, shuffle=True, random_state=0)
    return written, python


@pytest.mark.parametrize(
    ("kind", "name", "cls"), ESTIMATORS, ids=[f"{kind}-{name}" for kind, name, _ in ESTIMATORS]
)
def test_estimator(kind, name, cls, tmp_path):
    classifier = kind == "classifier" or (
        kind == "transformer" and any(word in name for word in NEEDS_CLASSES)
    )
    frame = table(60, classes=2 * classifier)
    frame = frame - frame.min() + 1
    if name.endswith("Vectorizer") or name == "IsotonicRegression":
        frame = (
            frame[["x0", "y"]]
            if kind == "regressor"
            else frame[["y"]].assign(x0=np.resize(["big cat", "big dog"], 60))
        )
    elif name == "CategoricalNB":
        frame = frame.clip(upper=2).round().astype(int)
    elif name == "KernelCenterer":
        frame = (frame[["x0"]] @ frame[["x0"]].T).add_prefix("k").assign(y=frame["y"])
    written, python = arguments(classifier, cls)
    step, last = {"use": name, "with": written}, GaussianNB if classifier else Ridge
    steps = {"model": last.__name__, "pipeline": [step]} if kind == "transformer" else {"model": step}
    spec = spec_of(validation={"scheme": "kfold", "n_splits": 2}, **steps)
    for words, names in REFUSED.items():
        if {name, f"{kind}-{name}"} & set(names.split()):
            assert words in refusal(spec, frame)
            return
    X = frame["x0"] if name.endswith("Vectorizer") else frame.drop(columns="y")
    X = X.to_numpy() if name == "KernelCenterer" else X
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        plain = make_pipeline(cls(**python), *[last()] * (kind == "transformer"))
        cv, scoring = KFold(2, shuffle=True, random_state=0), "accuracy" if classifier else "r2"
        expected = cross_val_score(plain, X, frame["y"], cv=cv, scoring=scoring, error_score="raise")
        predicted = plain.fit(X, frame["y"]).predict(X)
    result, path = run(spec, frame), tmp_path / "model.skops"
    assert_close(folds(result), expected)
    save_model(result.refit, result.experiment, result.report, path)
    with warnings.catch_warnings(action="ignore"):
        assert_close(
            load_model(path).predict(frame).predicted,
            predicted.ravel(),
        )
