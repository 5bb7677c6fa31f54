"""A study for each seed: a small table, perhaps a test table, and a spec that mixes declcv's features."""

from dataclasses import dataclass
from random import Random

import numpy as np
import pandas as pd
import yaml

from tests.random_studies.twists import TWISTS

KINDS = ["binary", "number", "event", "forecast", "multiclass", "numbers", "labels"]
SERIES = 6
STEPS = 26
TEST_STEPS = 4

DEPTHS = {"max_depth": [2, 3], "min_samples_leaf": [4, 8]}
FEW_TREES = {"n_estimators": 4}
STOPS = {"rounds": 2, "fraction": 0.25}
LIGHTGBM = {"n_estimators": 8, "min_child_samples": 4}
FEW_BINS = {"max_iter": 4, "max_bins": 8, "min_samples_leaf": 4}
ALPHAS = {"alpha": [0.1, 10, 100]}


def model(use, grid, arguments=None, **keys):
    return {"use": use, "with": arguments or {}, **keys}, grid


CLASSIFIERS = [
    model("LogisticRegression", {"C": [0.01, 0.3, 10]}),
    model("DecisionTreeClassifier", DEPTHS),
    model("GaussianNB", {"var_smoothing": [1e-3, 0.1]}),
    model("LinearSVC", {"C": [0.01, 1]}),
    model("lightgbm.LGBMClassifier", {"num_leaves": [2, 4]}, LIGHTGBM, early_stopping=STOPS),
    model("xgboost.XGBClassifier", {"max_depth": [1, 2]}, FEW_TREES, early_stopping=STOPS),
    model(
        "BaggingClassifier",
        {"estimator.C": [0.1, 1]},
        {"estimator": {"use": "LogisticRegression"}, "n_estimators": 2},
    ),
    model("KNeighborsClassifier", {"n_neighbors": [3, 9]}),
    model("HistGradientBoostingClassifier", {"max_depth": [1, 2]}, FEW_BINS, early_stopping=STOPS),
    model("RandomForestClassifier", {"n_estimators": [2, 3]}, {"max_depth": 3, "class_weight": "balanced"}),
    model("CalibratedClassifierCV", {"estimator.C": [0.1, 1]}, {"estimator": {"use": "LinearSVC"}, "cv": 2}),
]
REGRESSORS = [
    model("Ridge", ALPHAS),
    model("Lasso", {"alpha": [0.01, 0.3]}),
    model("DecisionTreeRegressor", DEPTHS),
    model("SVR", {"C": [0.3, 3]}),
    model("lightgbm.LGBMRegressor", {"num_leaves": [2, 4]}, LIGHTGBM, early_stopping=STOPS),
    model("xgboost.XGBRegressor", {"max_depth": [1, 2]}, FEW_TREES, early_stopping=STOPS),
    model(
        "TransformedTargetRegressor",
        {"regressor.alpha": [0.1, 30]},
        {"regressor": {"use": "Ridge"}, "transformer": {"use": "StandardScaler"}},
    ),
    model("RidgeCV", {"fit_intercept": [True, False]}, {"cv": 2, "alphas": [1, 10]}),
    model("HistGradientBoostingRegressor", {"max_depth": [1, 2]}, FEW_BINS, early_stopping=STOPS),
    model("ExtraTreesRegressor", {"n_estimators": [2, 3]}, {"max_depth": 3}),
]
SURVIVAL_MODELS = [
    model("sksurv.linear_model.CoxPHSurvivalAnalysis", ALPHAS),
    model("sksurv.tree.SurvivalTree", DEPTHS),
    model("sksurv.linear_model.CoxnetSurvivalAnalysis", {"alphas": [[0.01], [0.1]]}),
    model("sksurv.ensemble.GradientBoostingSurvivalAnalysis", {"max_depth": [1, 2]}, FEW_TREES),
    model("sksurv.ensemble.RandomSurvivalForest", {"max_depth": [2, 3]}, {"n_estimators": 2}),
    model("sksurv.svm.FastSurvivalSVM", {"alpha": [0.1, 1]}, {"rank_ratio": 0.0, "max_iter": 5}),
]
BOOSTERS = ("LGBM", "XGB", "HistGradient")
LINEAR = ("Logistic", "Linear", "Ridge", "Lasso", "Cox", "TransformedTarget")
WITHOUT_WEIGHTS = ("KNeighbors", "Cox", "FastSurvival")
WITHOUT_PROBABILITIES = ("LinearSVC", "FastSurvival")

METRICS = {
    "binary": ["roc_auc", "log_loss", "brier", "f1", "accuracy", "average_precision", "observed_to_expected"],
    "multiclass": ["accuracy", "log_loss", "f1_macro", "balanced_accuracy", "roc_auc_ovr", "brier"],
    "number": ["r2", "rmse", "mae", "smape"],
    "forecast": ["mase", "rmse", "mae", "smape", "r2"],
    "event": [
        "c_index",
        "uno_c_index",
        "roc_auc",
        "brier",
        "integrated_brier",
        "observed_to_expected",
        "calibration_slope",
    ],
    "numbers": ["r2", "rmse", "mae"],
    "labels": ["accuracy", "hamming", "f1_macro", "f1_samples", "roc_auc", "log_loss"],
}
METRICS_OF_RANK_OR_LABEL = {"roc_auc", "f1", "accuracy", "f1_macro", "c_index", "uno_c_index", "hamming"}
BEST_AT_ONE = {"observed_to_expected", "calibration_slope"}
ANALYSES = {
    "describe": True,
    "subgroups": ["colour"],
    "importance": {"repeats": 1},
    "equation": True,
    "dependence": ["x0", "colour"],
    "learning_curve": [0.6, 1],
    "permutation_test": 2,
}
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "parquet": lambda frame, path: frame.astype({"colour": "category"}).to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@dataclass
class Study:
    """A spec, and the tables that it names. `kind` is one of `KINDS`."""

    kind: str
    spec: dict
    train: pd.DataFrame
    test: pd.DataFrame
    targets: list[str]
    """The columns that hold the target."""

    @property
    def has_lags(self):
        return "forecast" in self.spec["data"]

    def write(self, folder):
        """Write the tables and the spec into a folder, and return the spec's path."""
        folder.mkdir(exist_ok=True)
        for key, frame in ("path", self.train), ("test", self.test):
            path = folder / self.spec["data"][key]
            WRITERS[path.suffix[1:]](frame, path)
        path = folder / "study.yaml"
        path.write_text(yaml.safe_dump(self.spec, sort_keys=False))
        return path


def draw_study(seed):
    """The study of a seed. Seeds take the kinds of target in turn."""
    random = Random(seed)
    kind = KINDS[seed % len(KINDS)]
    frame, signal = features(seed)
    targets, data = draw_target(random, kind, signal, np.random.default_rng(seed + 1))
    frame = frame.assign(**targets)
    data |= draw_roles(random, kind)
    data["path"] = f"train.{random.choice(['csv', 'parquet'])}"
    data["test"] = f"test.{random.choice(list(WRITERS))}"
    spec = {"seed": seed, "data": data, **draw_pipeline(random, kind, data)}
    spec |= draw_models(random, kind, data)
    spec["validation"] = draw_validation(random, data)
    spec |= draw_postprocessors(random, kind)
    spec["analyses"] = {key: value for key, value in ANALYSES.items() if random.random() < 0.25}
    if kind == "forecast":
        spec["analyses"].pop("permutation_test", None)
    if all(is_one_of(step, BOOSTERS) for step in spec["model"]) and "note" not in data["features"]:
        del spec["pipeline"]
    if "note" in data["features"] or not all(is_one_of(step, LINEAR) for step in spec["model"]):
        spec["analyses"].pop("equation", None)
    is_later = frame["step"] >= STEPS
    train = frame[~is_later]
    if random.random() < 0.5:
        train = train.sample(frac=1, random_state=seed)
    study = Study(kind, spec, train.reset_index(drop=True), frame[is_later].copy(), list(targets))
    for twist in sorted(random.sample(TWISTS, random.choice([0, 2, 3, 4])), key=TWISTS.index):
        twist(study, random)
    return study


def features(seed):
    """A panel of sites by months with features of each type, some with gaps, and a signal for the target."""
    random = np.random.default_rng(seed)
    rows = SERIES * (STEPS + TEST_STEPS)
    step = np.arange(rows) // SERIES
    frame = pd.DataFrame(random.normal(size=(rows, 2)).round(3)).add_prefix("x")
    colour = random.choice(["red", "green", "blue"], rows)
    signal = frame["x0"] - frame["x1"] / 2 + (colour == "red")
    frame = frame.assign(
        x1=frame["x1"].mask(random.random(rows) < 0.1),
        colour=pd.Series(colour).mask(random.random(rows) < 0.1),
        note=pd.Series(random.choice(["very good one", "bad one", "not so good"], rows)).mask(
            random.random(rows) < 0.1
        ),
        code=[f"r{row}" for row in range(rows)],
        site=[f"s{row % SERIES}" for row in range(rows)],
        step=step,
        month=[f"{2020 + month // 12}-{month % 12 + 1:02}-01" for month in step],
        weight=random.choice([0.5, 1, 3], rows),
    )
    return frame, signal


def draw_target(random, kind, signal, noise):
    """The target's columns by name, and the keys of `data` that declare it."""
    first, second = (signal + noise.normal(size=len(signal)) for _ in range(2))
    negative, positive = random.choice(
        [(0, 1), ("well", "ill"), ("no", "yes"), (2, 1), (1, 0), (False, True)]
    )
    if kind == "binary":
        return {"y": np.where(first > 0.6, positive, negative)}, {"target": "y", "positive": positive}
    if kind == "multiclass":
        labels = random.choice([["low", "mid", "high"], [10, 2, 5]])
        return {"y": np.array(labels)[pd.qcut(first, 3, labels=False)]}, {"target": "y"}
    if kind == "numbers":
        return {"y": first.round(3), "z": (50 - 9 * second).round()}, {"target": ["y", "z"]}
    if kind == "labels":
        columns = {
            "y": np.where(first > 0.6, positive, negative),
            "z": np.where(second < 0, positive, negative),
        }
        return columns, {"target": ["y", "z"], "positive": positive}
    if kind == "event":
        ends = noise.exponential(50 * np.exp(-signal))
        leaves = noise.uniform(10, 120, len(signal))
        columns = {
            "days": np.ceil(np.minimum(ends, leaves)),
            "y": np.where(ends <= leaves, positive, negative),
        }
        return columns, {"target": {"duration": "days", "event": "y", "horizon": 30}, "positive": positive}
    amounts = (100 + 10 * first).round(random.choice([0, 2]))
    return {"y": amounts}, {"target": "y"}


def draw_roles(random, kind):
    """The keys of `data` for the features, the roles, `derive` and `where`."""
    data = {"features": ["x0", "x1", "colour"]}
    roles = {"groups": "site", "time": random.choice(["step", "month"]), "weights": "weight", "id": "code"}
    data |= {role: column for role, column in roles.items() if random.random() < 0.3}
    if kind == "forecast":
        horizon = random.choice([1, 2])
        data |= {"groups": "site", "time": roles["time"], "forecast": {"horizon": horizon, "season": 4}}
        data["derive"] = {"recent": "lag(y, 2)", "level": "rolling_mean(lag(y, 2), 2)"}
        data["features"] += ["recent", "level"]
        if random.random() < 0.5:
            data["where"] = "present(level)"
    elif "time" in data:
        data.pop("groups", None)
    if kind != "forecast" and random.random() < 0.2:
        data["derive"] = {"square": "x0 ** 2"}
        data["features"].append("square")
        data["where"] = "x0 > -1.5"
    return data


def draw_pipeline(random, kind, data):
    encoder = {"use": "OneHotEncoder", "with": {"handle_unknown": "ignore", "sparse_output": False}}
    if kind in ("binary", "number", "multiclass") and random.random() < 0.15:
        encoder = "TargetEncoder"
    branches = [
        {"select": "numeric", "steps": ["SimpleImputer", "StandardScaler"]},
        {"select": ["colour"], "steps": [encoder]},
    ]
    if random.random() < 0.15:
        data["features"].append("note")
        data["types"] = {"note": "text"}
        blank = {"use": "SimpleImputer", "with": {"strategy": "constant", "fill_value": ""}}
        branches.append({"name": "words", "select": ["note"], "steps": [blank, "TfidfVectorizer"]})
    steps = [{"columns": branches}]
    if kind in ("binary", "multiclass") and "weights" not in data and random.random() < 0.15:
        steps.append("imblearn.under_sampling.RandomUnderSampler")
    return {"pipeline": steps}


def draw_models(random, kind, data):
    """The keys `model`, `grid`, `search` and `metrics`."""
    choices = REGRESSORS
    if kind in ("binary", "multiclass", "labels"):
        choices = CLASSIFIERS
    elif kind == "event":
        choices = SURVIVAL_MODELS
    if "weights" in data:
        choices = [choice for choice in choices if not is_one_of(choice[0], WITHOUT_WEIGHTS)]
    chosen = dict(zip("ab", random.sample(choices, random.choice([1, 2])), strict=False))
    steps = [{"name": name, **step} for name, (step, _) in chosen.items()]
    grid = {f"{name}.{key}": values for name, (_, axes) in chosen.items() for key, values in axes.items()}
    search = random.choice(
        [{}, {}, {"race": True}, {"method": "random", "n": 2}, {"method": "bayes", "n": 2}]
    )
    metrics = METRICS[kind]
    if any(is_one_of(step, WITHOUT_PROBABILITIES) for step in steps):
        metrics = [metric for metric in metrics if metric in METRICS_OF_RANK_OR_LABEL]
        if kind == "labels":  # The wrapper for several labels has no decision scores.
            metrics.remove("roc_auc")
    elif kind not in ("numbers", "labels") and random.random() < 0.5:
        search["select"] = "blend"
    # A metric that is best at 1 can't select.
    metrics = sorted(random.sample(metrics, 2), key=lambda metric: metric in BEST_AT_ONE)
    spec = {"model": steps, "metrics": metrics}
    if "select" in search and steps[0]["use"] in ("Ridge", "LogisticRegression", "Lasso"):
        # More candidates than there is time for.
        grid[next(iter(grid))] = {"loguniform": [0.01, 1]}
        search |= {"method": random.choice(["random", "bayes"]), "n": 400, "time_limit": 0.7}
    if "select" in search or random.random() < 0.85:
        spec |= {"grid": grid, "search": search}
    return spec


def is_one_of(step, names):
    return any(name in step["use"] for name in names)


def draw_validation(random, data):
    if random.random() < 0.3:
        return {"scheme": "holdout", "nested": {"n_splits": 2}}
    validation = random.choice(
        [{"n_splits": 4}, {"n_splits": 3, "nested": False}, {"n_splits": 2, "nested": {"n_splits": 2}}]
    )
    if "time" in data:
        return validation | {"n_splits": 2, "test_size": 5}
    if random.random() < 0.6:
        validation["scheme"] = "group_kfold" if "groups" in data else "kfold"
    if validation["n_splits"] == 2 and "groups" not in data and random.random() < 0.4:
        validation["repeats"] = 2
    validation["train_scores"] = random.random() < 0.2
    return validation


def draw_postprocessors(random, kind):
    keys = {}
    if kind in ("binary", "multiclass") and random.random() < 0.5:
        keys["calibrate"] = random.choice(["sigmoid", "isotonic"])
    if kind == "binary" and random.random() < 0.6:
        keys["threshold"] = random.choice([0.3, {"sensitivity": 0.8}, {"maximize": "f1"}])
    if kind in ("number", "forecast") and random.random() < 0.6:
        keys["prediction_interval"] = 0.8
    return keys
