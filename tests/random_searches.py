"""Searches drawn at random, arguments and all, on which the default path must match the reference path.

    python -m tests.random_searches MINUTES

draws from fresh seeds for that much CPU time, and prints each seed that fails.
"""

import secrets
import sys
import time
import traceback
from random import Random

import numpy as np

import declcv
from tests.support import assert_close, run, spec_of, table

BOTH = [True, False]
BALANCED = {"class_weight": [None, "balanced"]}
LIMITS = {"max_depth": [1, 3, 6, None], "min_samples_split": [2, 5, 0.2]}
TREE = {
    **LIMITS,
    "min_samples_leaf": [1, 4, 0.05],
    "max_features": [None, 1, 0.6, "sqrt"],
    "max_leaf_nodes": [None, 5],
    "min_impurity_decrease": [0.0, 0.01],
    "min_weight_fraction_leaf": [0.0, 0.05],
    "ccp_alpha": [0.0, 0.02],
}
FOREST = {"n_estimators": [1, 2, 5], **TREE, "bootstrap": BOTH, "max_samples": [None, 0.6]}
KERNEL = {
    "C": [0.01, 1, 20],
    "kernel": ["rbf", "linear", "poly", "sigmoid"],
    "gamma": ["scale", "auto", 0.05],
    "degree": [1, 2, 3],
    "coef0": [0, 1.5],
    "shrinking": BOTH,
    "tol": [0.001, 0.1],
}
RIDGE = {
    "alpha": [0, 1e-9, 0.1, 1, 300.0],
    "fit_intercept": BOTH,
    "copy_X": BOTH,
    "solver": ["auto", "auto", "cholesky", "lsqr"],
    "tol": [1e-4, 0.01],
    "max_iter": [None, 3],
}
RATE = {"learning_rate": [0.05, 0.3, 1.0]}
SPLITS = {"criterion": ["gini", "entropy"], **BALANCED}
ERRORS = {"criterion": ["squared_error", "absolute_error"]}
# Each family's arguments, of which the first is always searched, and those of its classifier and regressor.
FAMILIES = {
    "KNeighbors{}": (
        {
            "n_neighbors": [1, 2, 5, 12, 25],
            "weights": ["uniform", "distance"],
            "algorithm": ["auto", "brute", "kd_tree", "ball_tree"],
            "metric": ["minkowski", "manhattan", "chebyshev", "cosine", "hamming", "nan_euclidean"],
            "p": [1, 2, 3],
            "leaf_size": [2, 30],
        },
    ),
    "DecisionTree{}": (TREE, SPLITS, ERRORS),
    "ExtraTree{}": (TREE, SPLITS, ERRORS),
    "RandomForest{}": (FOREST, SPLITS, ERRORS),
    "ExtraTrees{}": (FOREST, SPLITS, ERRORS),
    "AdaBoost{}": ({"n_estimators": [1, 3, 8], **RATE}, {}, {"loss": ["linear", "square", "exponential"]}),
    "GradientBoosting{}": (
        {"n_estimators": [1, 3, 8], **RATE, **LIMITS, "subsample": [1.0, 0.6], "n_iter_no_change": [None, 1]},
        {"init": [None, "zero"]},
        {"loss": ["squared_error", "huber", "quantile"]},
    ),
    "HistGradientBoosting{}": (
        {
            "max_iter": [1, 3, 12],
            "min_samples_leaf": [2, 8],
            **RATE,
            "max_bins": [4, 255],
            "max_features": [1.0, 0.5],
            "l2_regularization": [0, 2.0],
            "early_stopping": BOTH,
            "n_iter_no_change": [1, 3],
        },
        BALANCED,
        {"loss": ["squared_error", "absolute_error"]},
    ),
    "lightgbm.LGBM{}": (
        {
            "n_estimators": [1, 6, 15, 30],
            "min_child_samples": [2, 8, 20],
            **RATE,
            "boosting_type": ["gbdt", "goss", "dart"],
            "num_leaves": [2, 31],
            "subsample": [1.0, 0.5],
            "subsample_freq": [1, 3],
            "colsample_bytree": [1.0, 0.4],
            "reg_alpha": [0, 1, 4],
            "min_split_gain": [0, 1.0],
            "subsample_for_bin": [20, 200000],
        },
        BALANCED,
        {"objective": ["regression", "regression_l1", "huber"]},
    ),
    "xgboost.XGB{}": (
        {
            "n_estimators": [1, 3, 8],
            **RATE,
            "max_depth": [1, 4],
            "tree_method": ["hist", "exact", "approx"],
            "max_bin": [4, 256],
            "subsample": [1.0, 0.5],
            "colsample_bytree": [1.0, 0.4],
            "gamma": [0, 3],
            "num_parallel_tree": [1, 2],
            "grow_policy": ["depthwise", "lossguide"],
        },
    ),
}
MODELS = {
    classifier: {
        name.format(kind): arguments | (special[not classifier] if special else {})
        for name, (arguments, *special) in FAMILIES.items()
    }
    for classifier, kind in ((True, "Classifier"), (False, "Regressor"))
}
MODELS[True] |= {
    "SVC": {**KERNEL, **BALANCED, "break_ties": BOTH},
    "RidgeClassifier": RIDGE | BALANCED,
    "MultinomialNB": {"alpha": [0.001, 1, 5.0], "fit_prior": BOTH},
    "LogisticRegression": {"C": [0.01, 1], "solver": ["lbfgs", "newton-cg"], "fit_intercept": BOTH},
}
MODELS[False] |= {
    "SVR": {**KERNEL, "epsilon": [0, 0.5]},
    "Ridge": RIDGE,
    "LassoCV": {"alphas": [2, 3], "fit_intercept": BOTH, "copy_X": BOTH},
    "LinearRegression": {"fit_intercept": BOTH, "copy_X": BOTH},
}
STEPS = {
    "StandardScaler": {"with_mean": BOTH, "copy": BOTH},
    "MaxAbsScaler": {"copy": BOTH},
    "Normalizer": {"norm": ["l1", "max"], "copy": BOTH},
    "PCA": {"n_components": [1, 2], "whiten": BOTH, "copy": BOTH},
    "SelectKBest": {"k": [1, 2, "all"]},
    "KBinsDiscretizer": {"n_bins": [2, 4], "strategy": ["uniform"]},
}
ENCODER = {"sparse_output": BOTH, "drop": [None, "first"], "min_frequency": [None, 12]}
METRICS = {
    True: ["accuracy", "f1_macro", "balanced_accuracy", "matthews_corrcoef"],
    False: ["r2", "rmse", "mae", "neg_median_absolute_error"],
}


def _table(random, classes):
    rows, columns = random.choice([(70, 4), (70, 4), (50, 60), (70, 2), (300, 9)])
    frame = table(rows, columns, classes, random.randrange(10**6))
    y, X = frame["y"], frame.drop(columns="y").iloc[:, : 1 if columns == 2 else None]
    X = random.choice([X, X, X.round(), X.round().astype(int), X.astype("float32"), X * 30 + 1e4])
    if random.random() < 0.2:
        X = X.assign(x0=X["x0"].mask(np.arange(rows) % 7 == 0))
    if classes and random.random() < 0.3:
        y = y.map({0: "c", 1: "a", 2: "b"})
    return X.assign(y=y)


def _step(random, name, use, arguments, grid, fixed=None):
    """A step with some arguments given, and others added to the grid."""
    given = dict(fixed or {})
    for i, (argument, values) in enumerate(arguments.items()):
        first = i == 0 and name.startswith("model")
        if first or (random.random() < 0.2 and np.prod(list(map(len, grid.values()))) <= 3):
            grid[f"{name}.{argument}"] = random.sample(values, min(len(values), 2 + first))
        elif random.random() < 0.35 or argument in ("min_child_samples", "min_samples_leaf"):
            given[argument] = random.choice(values)
    return {"name": name.rpartition(".")[2], "use": use, "with": given}


def _scoring_sections(random, classes, use):
    """A spec's metrics, validation and search, for a model of the class named `use`."""
    metrics = random.sample(METRICS[bool(classes)], 2)
    if classes and use not in ("SVC", "RidgeClassifier"):
        metrics.append(random.choice(["log_loss", "brier", "roc_auc_ovr" if classes == 3 else "roc_auc"]))
    validation = {"n_splits": 2, "nested": False, "train_scores": random.random() < 0.2}
    if random.random() < 0.15:
        validation["n_splits"], validation["nested"] = 3, True
    sections = {"validation": validation, "metrics": metrics}
    if random.random() < 0.15:
        sections["search"] = {"race": True}
    return sections


def draw(random):
    """A spec and its table."""
    classes, grid, pipeline, data = random.choice([0, 0, 2, 3]), {}, [], {}
    frame, use = _table(random, classes), random.choice(list(MODELS[bool(classes)]))
    wrapped = not classes and random.random() < 0.25
    booster = "Hist" in use or "." in use
    limit = {"max_iter": 2000} if use.startswith("SV") else {}
    model = _step(random, "model" + ".regressor" * wrapped, use, MODELS[bool(classes)][use], grid, limit)
    if booster and random.random() < 0.25:
        model["early_stopping"] = {"rounds": 2, "fraction": 0.3}
    if wrapped:
        del model["name"]
        scaler = {"use": random.choice(["StandardScaler", "PowerTransformer"])}
        model = {"use": "TransformedTargetRegressor", "with": {"regressor": model, "transformer": scaler}}
    if use == "MultinomialNB":
        frame = frame.drop(columns="y").abs().assign(y=frame["y"])
    if random.random() < 0.4:
        frame["label"] = random.choices("aabbcdefghijklmn"[: random.choice([4, 16])], k=len(frame))
        encoder = _step(
            random, "prep.labels.code", "OneHotEncoder", ENCODER, grid, {"handle_unknown": "ignore"}
        )
        numbers = {"name": "numbers", "select": "numeric", "steps": ["SimpleImputer"]}
        labels = {"name": "labels", "select": "categorical", "steps": [encoder]}
        if not booster or random.random() < 0.5 or "prep" in str(grid):
            pipeline.append({"name": "prep", "columns": [numbers, labels]})
    elif frame.isna().any(axis=None) and random.random() < 0.6:
        pipeline.append("SimpleImputer")
    for step in random.sample(list(STEPS), random.choice([0, 0, 1, 1, 2])):
        # On sparse rows of low rank, PCA's default solver differs from one run to the next despite its seed.
        solver = {"svd_solver": "covariance_eigh"} if step == "PCA" else {}
        pipeline.append(_step(random, step.lower(), step, STEPS[step], grid, solver))
    if random.random() < 0.3 and not use.startswith("KNeighbors"):
        frame["w"], data = (
            random.choices([0.3, 1, 2.5, random.choice([0, 1])], k=len(frame)),
            {"weights": "w"},
        )
    sections = {"pipeline": pipeline, "grid": grid, **_scoring_sections(random, classes, use)}
    return spec_of(model, data, seed=random.randrange(99), **sections), frame


def compare(random):
    """Check one search. Returns whether it could be run at all."""
    spec, frame = draw(random)
    try:
        plain = run(spec, frame, reference=True)
    except (declcv.SpecError, declcv.RunError):
        return False
    fast = run(spec, frame)
    assert not fast.run.notes, fast.run.notes
    for got, expected in zip(fast.report.candidates, plain.report.candidates, strict=True):
        assert (got.status, got.metrics.keys()) == (expected.status, expected.metrics.keys()), got
        for name, scores in expected.metrics.items():
            assert_close(got.metrics[name].folds, scores.folds)
    return True


def main(minutes):
    counts = dict.fromkeys(["agreed", "not runnable", "failed"], 0)
    while time.process_time() < 60 * minutes:
        seed = secrets.randbits(32)
        try:
            counts["agreed" if compare(Random(seed)) else "not runnable"] += 1
        except Exception:
            counts["failed"] += 1
            print(seed, draw(Random(seed))[0], traceback.format_exc(-1), sep="\n", flush=True)
    print(counts)


if __name__ == "__main__":
    main(float(sys.argv[1]))
