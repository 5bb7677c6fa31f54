"""No work is done twice, and siblings don't disturb each other."""

import numpy as np
import pytest
import sklearn

import declcv
from declcv.engine.plan import cost_of, plan_bundles
from tests.estimators import CALLS
from tests.support import assert_close, candidate_folds, run, spec_of, table

SCALER, MODEL = "tests.estimators.Scaler", "tests.estimators.Model"
FLAT = {"nested": False}


def counted(spec, **options):
    CALLS.clear()
    return run(spec, table(), allow="tests", **options)


def test_nested_search_shares_inner_fits_between_pairs_of_folds():
    result = counted(spec_of(MODEL, pipeline=[SCALER], grid={"model.C": [0.1, 1, 10, 100]}))
    assert (CALLS["scaler"], CALLS["model"]) == (15, 15 * 4)
    assert result.run.fits.model_dump() == {"done": 60, "cached": 0, "preprocessing": 15, "plain": 105}


def test_winners_are_refitted_when_predictions_are_too_large_to_keep(monkeypatch):
    spec = spec_of(MODEL, pipeline=[SCALER], grid={"model.C": [0.1, 1, 10]})
    kept = counted(spec)
    monkeypatch.setattr("declcv.study.search._KEEP_BYTES", 0)
    refitted = counted(spec)
    assert (CALLS["scaler"], CALLS["model"]) == (15, 15 * 3 + 5)
    assert refitted.report == kept.report
    assert refitted.predictions.equals(kept.predictions)


def test_reference_path_shares_nothing():
    counted(spec_of(MODEL, pipeline=[SCALER], grid={"model.C": [0.1, 1]}, validation=FLAT), reference=True)
    assert (CALLS["scaler"], CALLS["model"]) == (10, 10)


def test_one_prediction_serves_all_metrics():
    counted(spec_of(MODEL, metrics=["accuracy", "f1", "matthews_corrcoef", "log_loss", "brier"]))
    assert (CALLS["predict"], CALLS["predict_proba"]) == (5, 5)


def test_an_untouched_branch_is_fitted_once():
    def step(tag):
        return {"name": tag, "use": SCALER, "with": {"tag": tag}}

    branches = [
        {"name": "a", "select": ["x0", "x1"], "steps": [step("first"), step("varied")]},
        {"name": "b", "select": "numeric", "steps": [step("untouched")]},
    ]
    grid = {"prep.a.varied.factor": [1, 2, 3], "model.C": [1, 2]}
    result = counted(
        spec_of(MODEL, pipeline=[{"name": "prep", "columns": branches}], grid=grid, validation=FLAT)
    )
    assert (CALLS["first"], CALLS["varied"], CALLS["untouched"], CALLS["model"]) == (5, 15, 5, 30)
    recipes = [candidate.recipe for candidate in result.experiment.candidates]
    planned = cost_of(plan_bundles(recipes))
    assert (5 * planned.preprocessing, 5 * planned.model) == (result.run.fits.preprocessing, 30)


def test_features_are_scored_once_for_all_k():
    select = {
        "name": "select",
        "use": "SelectKBest",
        "with": {"score_func": {"ref": "tests.estimators.scores"}},
    }
    counted(spec_of(MODEL, pipeline=[select], grid={"select.k": [1, 2, 3]}, validation=FLAT))
    assert CALLS["scores"] == 5


def test_equal_candidates_are_fitted_once_and_tie():
    result = counted(
        spec_of(MODEL, grid=[{"model.C": [1, 0.001]}, {"model.C": [1]}], validation=FLAT, metrics="log_loss")
    )
    assert CALLS["model"] == 10
    assert (result.report.best.candidate, result.report.best.tied_with) == (0, [2])
    assert [candidate.rank for candidate in result.report.candidates] == [1, 3, 1]


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (MODEL, {"model.does": ["scribble", None]}),
        (
            {"use": "RidgeClassifier", "with": {"copy_X": False, "solver": "svd"}},
            {"model.fit_intercept": [True, False]},
        ),
    ],
)
def test_a_step_that_writes_to_its_input_leaves_its_siblings_alone(model, grid):
    spec = spec_of(model, pipeline=["MinMaxScaler"], grid=grid, validation=FLAT, metrics="roc_auc")
    assert_close(candidate_folds(counted(spec)), candidate_folds(counted(spec, reference=True)))


def test_a_failed_candidate_is_reported_and_cannot_win():
    report = counted(spec_of(MODEL, grid={"model.does": ["fail", None]})).report
    assert [(c.status, c.error, c.rank) for c in report.candidates] == [
        ("failed", "ValueError: told to fail", None),
        ("ok", None, 1),
    ]
    assert {choice.candidate for choice in (report.best, *report.estimate.choices)} == {1}


def test_when_all_fail_the_error_gives_the_cause_and_the_mend():
    frame = table().assign(label=np.arange(120).astype(str).astype(object) + "x")
    with pytest.raises(
        declcv.RunError, match=r"(?s)all 2 candidates failed: .*unknown categories.*handle_unknown"
    ):
        run(
            spec_of("SVC", {"features": ["label"]}, pipeline=["OneHotEncoder"], grid={"model.C": [1, 2]}),
            frame,
        )


def test_warnings_are_counted_not_repeated():
    result = counted(spec_of(MODEL, grid={"model.does": ["warn", None]}))
    assert [(w.message, w.count) for w in result.run.warnings] == [
        ("UserWarning: a grumble about 72 rows", 15)
    ]


def test_pandas_output_is_honoured_on_permuted_rows():
    frame = table().sample(frac=1, random_state=0)
    branches = [{"select": ["x0"], "steps": ["StandardScaler"]}, {"select": "numeric"}]
    spec = spec_of(
        "LogisticRegression", pipeline=[{"columns": branches}], validation="shuffle_split", metrics="log_loss"
    )
    with sklearn.config_context(transform_output="pandas"):
        named = run(spec, frame)
    assert_close(candidate_folds(named), candidate_folds(run(spec, frame)))


def test_a_sweep_that_raises_leaves_a_note(monkeypatch):
    spec, frame = spec_of("Ridge", grid={"model.alpha": [1, 9]}), table(classes=0)
    expected = run(spec, frame)
    monkeypatch.setattr("scipy.linalg.get_lapack_funcs", None)
    result = run(spec, frame)
    assert_close(candidate_folds(result), candidate_folds(expected))
    assert expected.run.notes == []
    assert result.run.notes[0].startswith("the ridge sweep failed, so plain fits were made: TypeError")
