"""The report names the steps and arguments that ran, and none that the grid replaced."""

import pytest
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from declcv.report.text.methods import methods
from declcv.report.text.steps import described, models_of, pipeline_of
from tests.support import run, spec_of, table

SCALE = [{"name": "scale", "use": "StandardScaler", "with": {"with_mean": False}}]
RIDGE = {"use": "Ridge", "with": {"alpha": 7, "tol": 0.5}}
BRANCH = [{"name": "prep", "columns": [{"select": "numeric", "steps": ["SimpleImputer", "StandardScaler"]}]}]
BARE = [{"name": "prep", "columns": [{"select": ["x0"], "steps": "drop"}, {"select": ["x1", "x2", "x3"]}]}]
WRAPPER = {"use": "TransformedTargetRegressor", "with": {"regressor": RIDGE}}
VOTE = {"use": "VotingRegressor", "with": {"estimators": ["LinearRegression", "Ridge"]}}


@pytest.mark.parametrize(
    ("pipeline", "model", "grid", "expected"),
    [
        (SCALE, "Ridge", {"scale": ["MinMaxScaler", None]}, "one of [MinMaxScaler; passthrough], then Ridge"),
        (
            SCALE,
            "Ridge",
            [{"scale": ["MinMaxScaler"]}, {"model.alpha": [2]}],
            "one of [MinMaxScaler; StandardScaler(with_mean=false)], then Ridge",
        ),
        ([], RIDGE, {"model.alpha": [1, 2]}, "Ridge(tol=0.5)"),
        ([], RIDGE, {"model.alpha": [3]}, "Ridge(alpha=3, tol=0.5)"),
        ([], RIDGE, [{"model.alpha": [3]}, {"model.solver": ["svd"]}], "Ridge(alpha=7, tol=0.5)"),
        ([], "Lars", {"model": ["Lasso", RIDGE], "model.alpha": [1, 2]}, "one of [Lasso; Ridge(tol=0.5)]"),
        (
            BRANCH,
            "Ridge",
            {"prep.numeric.standardscaler": ["RobustScaler"]},
            "[for numeric features: SimpleImputer, then RobustScaler], then Ridge",
        ),
        (
            [],
            WRAPPER,
            {"model.regressor.alpha": [1, 2]},
            "TransformedTargetRegressor(regressor=Ridge(tol=0.5))",
        ),
        (BARE, "Ridge", {}, "[for x0: dropped; for x1, x2 and x3: no change], then Ridge"),
        (
            BRANCH,
            "Ridge",
            {"prep.numeric": ["passthrough", "MinMaxScaler"]},
            "[for numeric features: one of [passthrough; MinMaxScaler]], then Ridge",
        ),
        (
            SCALE,
            "Ridge",
            {"scale": [{"columns": [{"select": "numeric"}]}]},
            "[for numeric features: no change], then Ridge",
        ),
        ([], WRAPPER, {"model.regressor": ["Lasso"]}, "TransformedTargetRegressor(regressor=Lasso)"),
        ([], VOTE, {"model.ridge": ["Lasso"]}, "VotingRegressor(estimators=[LinearRegression, Lasso])"),
    ],
)
def test_the_grid_takes_the_place_of_what_it_sets(pipeline, model, grid, expected):
    spec = spec_of(model, pipeline=pipeline, grid=grid, validation={"n_splits": 2, "nested": False})
    report = run(spec, table(30, classes=0)).report
    assert described({"steps": [*pipeline_of(report), *models_of(report)]}) == expected


def test_no_file_for_people_names_a_replaced_step(tmp_path):
    spec = spec_of("Ridge", pipeline=SCALE, grid={"scale": ["MinMaxScaler", None]}, validation="holdout")
    run(spec, table(40, classes=0)).save(tmp_path)
    for name in ("report.md", "report.html"):
        text = (tmp_path / name).read_text("utf-8")
        assert "MinMaxScaler" in text
        assert "StandardScaler" not in text


@pytest.mark.parametrize("remainder", ["drop", "passthrough", StandardScaler()])
def test_a_column_transformer_with_passthrough_and_drop_is_reported(tmp_path, remainder):
    branches = ColumnTransformer([("a", "passthrough", ["x0"]), ("b", "drop", ["x1"])], remainder=remainder)
    frame = table(40, classes=0)
    run(make_pipeline(branches, Ridge()), (frame.drop(columns="y"), frame.y)).save(tmp_path)
    assert "for x0: no change; for x1: dropped" in (tmp_path / "report.html").read_text("utf-8")


def test_a_mapping_with_the_key_either_is_no_step():
    step = {"use": "DummyClassifier", "with": {"class_weight": {"either": 2, "both": 1}}}
    assert described(step) == "DummyClassifier(class_weight={either: 2, both: 1})"


def test_keys_that_a_grid_value_sets_to_null_are_not_described():
    branch = {"select": {"pattern": "x", "dtype_include": None}}
    steps = [{"use": "PCA", "steps": None, "columns": None}, {"columns": [branch], "remainder": "drop"}]
    spec = spec_of("Ridge", pipeline=SCALE, grid={"scale": steps}, validation="holdout")
    text = methods(run(spec, table(40, classes=0)).report)
    assert text.count("PCA") >= 2
    assert text.count("for the columns whose names match x: no change") >= 2
