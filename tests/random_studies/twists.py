"""Changes that make a study awkward, as real ones are. Each alters a study's tables or spec."""

import numpy as np


def rare_outcome(study, random):
    """One value of the target is left in few training rows."""
    train = study.train
    if train["y"].nunique() <= 3:
        rare, common, *_ = random.sample(sorted(set(train["y"].tolist())), 2)
        rows = train.index[train["y"] == rare]
        train.loc[rows[random.choice([5, 9]) :], "y"] = common


def one_outcome_in_the_test_table(study, random):
    study.test["y"] = random.choice(study.test["y"].tolist())


def few_test_rows(study, random):
    study.test = study.test.head(random.choice([1, 3]))


def weights_of_zero(study, random):
    for frame in study.train, study.test:
        frame.loc[(frame["site"] == "s1") | (frame["step"] % 7 == 0), "weight"] = 0


def new_labels(study, random):
    study.train.loc[study.train.index[-1], "colour"] = "pink"
    study.test.loc[study.test.index[0], "colour"] = "mauve"


def coded_labels(study, random):
    """The labels are numbers, or true and false."""
    codes = random.choice([{"red": 1, "green": 2, "blue": 10}, {"red": True, "green": False, "blue": False}])
    for frame in study.train, study.test:
        frame["colour"] = frame["colour"].map(codes)
    if codes["green"]:
        study.spec["data"].setdefault("types", {})["colour"] = "categorical"


def empty_test_column(study, random):
    study.test["x1"] = np.nan


def constant_site(study, random):
    study.train.loc[study.train["site"] == "s2", "y"] = study.train["y"].iloc[0]


def ragged_series(study, random):
    train = study.train
    is_late_starter = (train["site"] == "s3") & (train["step"] < 21)
    is_gap = (train["site"] == "s4") & (train["step"] % 9 == 0)
    study.train = train[~(is_late_starter | is_gap)]


def failing_candidate(study, random):
    for key, values in study.spec.get("grid", {}).items():
        if key.endswith("n_neighbors"):
            study.spec["grid"][key] = [*values, 100]
    models = study.spec["model"]
    if (
        study.kind in ("number", "forecast", "numbers")
        and "weights" not in study.spec["data"]
        and "pipeline" in study.spec
    ):
        models.append({"name": "far", "use": "KNeighborsRegressor", "with": {"n_neighbors": 100}})
        study.spec["analyses"].pop("equation", None)


def other_scheme(study, random):
    data = study.spec["data"]
    inner = {"n_splits": 2}
    if "time" in data:
        scheme = {"n_splits": 4, "test_size": 1, "gap": 2, "max_train_size": 14}
    elif "groups" in data:
        scheme = random.choice(
            [{"scheme": "leave_one_group_out"}, {"scheme": "group_shuffle_split", "n_splits": 2}]
        )
    else:
        predefined = {"scheme": "predefined", "column": "site"}
        scheme = random.choice([predefined, {"scheme": "shuffle_split", "n_splits": 3}])
    study.spec["validation"] = scheme | {"nested": inner}


def groups_and_time(study, random):
    if study.spec["validation"].get("scheme") in (None, "holdout") and "time" in study.spec["data"]:
        study.spec["data"]["groups"] = "site"


def gates(study, random):
    metric = study.spec["metrics"][-1]
    study.spec["gates"] = [
        {"metric": metric, "min": -1000, "interval": True},
        {"metric": f"test.{metric}", "max": 1000},
    ]


def metric_function(study, random):
    references = {
        "binary": "sklearn.metrics.matthews_corrcoef",
        "multiclass": "sklearn.metrics.cohen_kappa_score",
        "labels": "sklearn.metrics.accuracy_score",
    }
    if study.kind != "event":
        reference = references.get(study.kind, "sklearn.metrics.explained_variance_score")
        metric = {"name": "mine", "ref": reference, "higher_is_better": True}
        study.spec["metrics"].insert(random.choice([0, 1]), metric)


def simplest_within_one_standard_error(study, random):
    search = study.spec.get("search")
    if search is not None and "select" not in search:
        search |= {"select": "one_standard_error", "prefer": {next(iter(study.spec["grid"])): "low"}}


def every_analysis_of_the_data(study, random):
    study.spec["analyses"] |= {"describe": True, "subgroups": ["site", "x1"], "dependence": ["x1", "colour"]}


def searched_preprocessing(study, random):
    spec = study.spec
    if "pipeline" in spec and "grid" in spec:
        spec["pipeline"].insert(1, {"name": "reduce", "use": "passthrough"})
        spec["grid"]["reduce"] = ["passthrough", {"use": "TruncatedSVD", "with": {"n_components": 2}}]


def id_with_an_outputs_name(study, random):
    name = random.choice(["risk", "event", "lower", "predicted", "predicted_y", "duration", "fold", "model"])
    for frame in study.train, study.test:
        frame[name] = frame["code"]
    study.spec["data"]["id"] = name


def lags_of_any_target(study, random):
    """A forecast of classes or of several targets, or one with a lag of labels."""
    spec = study.spec
    data = spec["data"]
    if study.kind == "event" or "where" in data:
        return
    data |= {"time": "month", "groups": "site", "forecast": {"horizon": 2, "season": 4}}
    lagged = "y" if study.train["y"].dtype.kind in "if" else f"(y == {study.train['y'].tolist()[0]!r})"
    data["derive"] = data.get("derive", {}) | {"before": f"lag({lagged} * 1, 2)", "x_before": "lag(x1, 1)"}
    data["features"] += ["before", "x_before"]
    spec["validation"] = {"n_splits": 2, "test_size": 4, "nested": {"n_splits": 2}}
    spec["analyses"].pop("permutation_test", None)


def cut_target(study, random):
    if study.kind == "binary" and "forecast" not in study.spec["data"]:
        for frame in study.train, study.test:
            frame["y"] = (frame["y"] == study.spec["data"]["positive"]) * 10 + frame["step"] % 3
        study.spec["data"] |= {"target": {"column": "y", "above": 5}, "positive": random.choice([0, 1])}


def pipeline_within_the_first_model(study, random):
    """Only the first model gets the preprocessing, beside a booster that reads the table as it is."""
    spec = study.spec
    if study.kind == "event" or "note" in spec["data"]["features"] or len(spec.get("pipeline", ())) != 1:
        return
    role = "Classifier" if study.kind in ("binary", "multiclass", "labels") else "Regressor"
    first = {"name": "a", "steps": [*spec.pop("pipeline"), spec["model"][0] | {"name": "last"}]}
    booster = {
        "name": "b",
        "use": f"lightgbm.LGBM{role}",
        "with": {"n_estimators": 5, "min_child_samples": 4},
    }
    spec["model"] = [first, booster]
    spec["analyses"].pop("equation", None)
    grid = spec.get("grid", {})
    spec["grid"] = {f"a.last{key[1:]}": values for key, values in grid.items() if key.startswith("a.")}
    spec["grid"]["b.num_leaves"] = [2, 3]
    if "prefer" in spec.get("search", {}):
        spec["search"]["prefer"] = {"b.num_leaves": "low"}


TWISTS = [
    searched_preprocessing,
    id_with_an_outputs_name,
    lags_of_any_target,
    cut_target,
    rare_outcome,
    one_outcome_in_the_test_table,
    few_test_rows,
    weights_of_zero,
    new_labels,
    coded_labels,
    empty_test_column,
    constant_site,
    ragged_series,
    failing_candidate,
    other_scheme,
    groups_and_time,
    gates,
    metric_function,
    simplest_within_one_standard_error,
    every_analysis_of_the_data,
    pipeline_within_the_first_model,
]
"""In the order in which they are applied."""
