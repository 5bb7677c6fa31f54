"""What `init` writes for a budget, for named models and for a metric."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from sksurv.util import Surv

import declcv
from declcv.errors import SpecError
from declcv.spec.models.search import seconds_of
from declcv.starter.ranges import Ranges, ranges_for

FLAT = {"validation": {"n_splits": 2, "nested": False}}


def table(rows=120, classes=0):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=rows), "b": random.normal(size=rows)})
    frame["kind"] = random.choice(list("pqr"), rows)
    frame["y"] = frame.a + np.sin(2 * frame.b) + random.normal(0, 0.3, rows)
    if classes:
        frame["y"] = pd.qcut(frame.y, classes, labels=["sound", "faulty", "worn"][:classes]).astype(str)
    return frame


def names(spec):
    return [name for name, _ in spec.models]


def run(spec, frame, **overrides):
    """One candidate of each model on two folds, none of which may fail or warn."""
    search = {"search.n": 1} if spec.search.n else {}
    result = declcv.validate(spec, frame, jobs=1, cache=False, overrides=FLAT | search | overrides)
    assert [candidate.error for candidate in result.report.candidates if candidate.error] == []
    assert [warning.message for warning in result.run.warnings if "n_components" not in warning.message] == []
    return result


@pytest.fixture
def only_sklearn(monkeypatch):
    monkeypatch.setattr("declcv.starter.ranges.find_spec", lambda package: None)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_budget_buys_a_blend_of_the_installed_models(classes):
    frame = table(classes=classes)
    spec = declcv.init(frame, target="y", budget="1m")
    assert {"linear", "lightgbm", "catboost", "xgboost", "mlp"} <= set(names(spec))
    assert (spec.search.select, spec.search.time_limit) == ("blend", "1m")
    assert spec.metrics[0] == ("log_loss" if classes else "rmse")
    result = run(spec, frame)
    assert [candidate.model for candidate in result.report.candidates] == names(spec)
    assert len(result.report.best.members) > 1
    assert len(result.predict(frame.drop(columns="y"))) == len(frame)


def test_scikit_learn_alone_boosts_too(only_sklearn):
    frame = table()
    spec = declcv.init(frame, target="y", budget=60)
    assert {"boosting", "boosting_fixed"} <= set(names(spec))
    assert not any(library in spec.to_yaml() for library in ("lightgbm", "catboost", "xgboost"))
    run(spec, frame)


@pytest.mark.parametrize("role", ["groups", "time", "weights"])
def test_a_portfolio_takes_every_role(role):
    frame = table(200)
    spec = declcv.init(frame, target="y", budget="1m")
    run(spec, frame.assign(role=np.arange(200) // 4 + 1), **{f"data.{role}": "role"})


def test_a_skewed_amount_and_a_text_get_models_of_their_own(only_sklearn):
    frame = table(400)
    # Only a model that sees more than the 300 commonest words can learn from the rare ones.
    frame["y"] = np.exp(np.arange(400) % 50 / 10)
    common = " ".join(f"word{i}" for i in range(300))
    frame["note"] = [f"{common} {f'rare{i % 50} ' * 6} row{i}" for i in range(400)]
    spec = declcv.init(frame, target="y", budget="1m")
    assert {"words", "log_linear", "log_boosting"} <= set(names(spec))
    few = spec.model_dump(exclude_unset=True)
    few["model"] = [model for model in few["model"] if model["name"] in ("linear", "words")]
    few["grid"] = [{"linear.alpha": [1]}, few["grid"][1]]
    errors = {c.model: c.metrics["rmse"].mean for c in run(declcv.load(few), frame).report.candidates}
    assert errors["words"] < 0.9 * errors["linear"]


@pytest.mark.parametrize(
    ("rows", "budget", "scheme", "inner"),
    [
        (3_000, None, None, True),
        (3_000, "1s", None, True),
        (8_000, "1h", None, True),
        (8_000, "2s", "holdout", 3),
        (30_000, None, "holdout", 3),
        (120_000, None, "holdout", "holdout"),
    ],
)
def test_the_validation_is_sized_to_the_table_and_the_budget(rows, budget, scheme, inner):
    validation = declcv.init(table(rows), target="y", budget=budget).validation
    nested = validation.nested
    assert validation.scheme == scheme
    assert inner == (nested if nested is True else nested.scheme or nested.n_splits)


def test_a_rare_class_keeps_its_folds_on_a_large_table():
    frame = table(30_000).assign(y=np.arange(30_000) < 40)
    assert declcv.init(frame, target="y").validation.n_splits == 5


def test_a_small_budget_gets_fewer_models_and_larger_steps():
    frame = table(30_000)
    short, long = (declcv.init(frame, target="y", budget=budget) for budget in ("2s", "1h"))
    assert names(short)[:2] == ["linear", "lightgbm"]
    assert set(names(short)) < set(names(long))
    quick, slow = (dict(spec.models)["lightgbm"].with_ for spec in (short, long))
    assert quick["learning_rate"] > slow["learning_rate"]
    assert quick["n_estimators"] < slow["n_estimators"]


@pytest.mark.parametrize(("kind", "classes"), [("regression", 0), ("classification", 2)])
def test_every_model_in_the_table_runs_with_its_ranges(kind, classes):
    frame = table(300, classes)
    classes = list(dict.fromkeys(model.use for model in ranges_for(kind).values()))
    spec = declcv.init(frame, target="y", models=classes)
    assert {key.partition(".")[0] for key in spec.grid} == set(names(spec))
    assert len(run(spec, frame).report.candidates) == len(classes)


@pytest.mark.parametrize("model", ranges_for("survival").values(), ids=lambda model: model.name)
def test_the_survival_models_take_the_ends_of_their_ranges(model: Ranges):
    frame = table(200)
    y = Surv.from_arrays(frame.kind != "p", np.exp(frame.y))
    module, _, name = model.use.rpartition(".")
    for end in (0, -1):
        values = {key: next(iter(v.values())) if isinstance(v, dict) else v for key, v in model.grid.items()}
        arguments = {**model.arguments, **{key: listed[end] for key, listed in values.items()}}
        if "n_estimators" in arguments:
            arguments["n_estimators"] = 5
        fitted = getattr(import_module(module), name)(**arguments).fit(frame[["a", "b"]], y)
        assert fitted.score(frame[["a", "b"]], y) >= 0.5


def test_the_command_takes_models_a_metric_and_a_budget(cli):
    table().to_csv("t.csv", index=False)
    options = "--model lightgbm.LGBMRegressor --model Ridge --model HuberRegressor --metric mae --budget 90s"
    cli("init", "t.csv", "--target", "y", "-o", "t.yaml", *options.split())
    spec = declcv.load("t.yaml")
    assert names(spec) == ["lightgbm", "linear", "huberregressor"]
    assert spec.metrics == ("mae", "rmse", "r2")
    assert seconds_of(spec.search.time_limit) == 90
    models = ["lightgbm.LGBMRegressor", "Ridge", "HuberRegressor"]
    assert declcv.init("t.csv", target="y", models=models, metric="mae", budget="90s").grid == spec.grid


@pytest.mark.parametrize("wish", [{"models": "Ridge"}, {"metric": "mae"}, {"task": "regression"}])
def test_a_model_or_a_metric_settles_the_kind_of_target(wish):
    frame = table().assign(y=np.arange(120) % 4)
    assert "accuracy" in declcv.init(frame, target="y").metrics
    assert "rmse" in declcv.init(frame, target="y", **wish).metrics


@pytest.mark.parametrize(("labels", "positive"), [(("sound", "faulty"), "faulty"), (("yes", "no"), None)])
def test_a_metric_that_needs_a_positive_class_gets_the_rarer_unless_the_labels_tell(labels, positive):
    frame = table().assign(y=np.where(np.arange(120) % 4, *labels))
    assert declcv.init(frame, target="y", metric="f1").data.positive == positive
    assert declcv.init(frame, target="y", metric="accuracy").data.positive is None


def test_models_without_probabilities_are_not_blended():
    spec = declcv.init(table(classes=2), target="y", models=["SVC", "LinearSVC"], budget=10)
    assert (spec.search.select, spec.metrics[0]) == ("best", "roc_auc")


def test_a_model_without_ranges_is_not_searched():
    frame = table(classes=2)
    spec = declcv.init(frame, target="y", models="GaussianNB", budget=10)
    assert run(spec, frame).report.estimate.kind == "plain"


@pytest.mark.parametrize(
    ("wish", "says"),
    [
        ({"budget": "soon"}, "a budget is a number of seconds"),
        ({"budget": 0}, "a budget is a number of seconds"),
        ({"models": "Rige"}, "did you mean 'Ridge'"),
        ({"models": [object()]}, "the name of its class"),
        ({"models": ["Ridge", "SVC"]}, "another model is for classification"),
        ({"models": "StandardScaler"}, "StandardScaler"),
        ({"models": "VotingRegressor", "budget": 9}, "estimators"),
        ({"models": "LogisticRegression"}, "too few rows per class"),
        ({"metric": "logloss"}, "log_loss"),
        ({"task": "ranking"}, "there is no task 'ranking'"),
        ({"target": "z"}, "there is no column 'z'"),
    ],
)
def test_a_wish_that_cannot_be_met_is_named(wish, says):
    with pytest.raises(SpecError, match=says):
        declcv.init(table(), **{"target": "y", **wish})
