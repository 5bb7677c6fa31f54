"""The report names the steps and arguments that ran, and none that the grid replaced."""

import pytest

from declcv.report.text.steps import described, models_of, pipeline_of
from tests.support import run, spec_of, table

SCALE = [{"name": "scale", "use": "StandardScaler", "with": {"with_mean": False}}]
RIDGE = {"use": "Ridge", "with": {"alpha": 7, "tol": 0.5}}
BRANCH = [{"name": "prep", "columns": [{"select": "numeric", "steps": ["SimpleImputer", "StandardScaler"]}]}]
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
