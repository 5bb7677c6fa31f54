import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.analyses.mixed import PIPELINE, mixed, plain
from tests.support import cohort, refusal, run, spec_of, table

ASKED = {"analyses": {"equation": True}, "validation": {"n_splits": 2}}


def clinic(classes=2):
    frame = mixed(classes=classes)
    return frame.assign(x0=2000 + 10 * frame.x0, x2=np.exp(frame.x2))


def branches(numbers, labels=("OneHotEncoder",)):
    return [
        {
            "columns": [
                {"select": "numeric", "steps": numbers},
                {"select": "categorical", "steps": list(labels)},
            ]
        }
    ]


def by_hand(equation, frame):
    """The sum, as a reader would work it out from report.json."""
    filled = frame.fillna(equation.imputed)
    total = equation.intercept
    for term in equation.terms:
        values = filled[term.column]
        if term.missing:
            values = frame[term.column].isna()
        elif term.level is not None:
            values = values == term.level
        else:
            values = getattr(np, term.function)(values) if term.function else values
            values = values if term.knot is None else (values - term.knot).clip(lower=0)
            values = (values - term.centre).fillna(0) ** term.power
        total = total + term.coefficient * values.to_numpy(float)
    return total


def close(got, expected):
    np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_it_is_scikit_learns_model_in_the_tables_units(positive):
    frame = clinic().assign(y=lambda f: np.where(f.y == 1, "ill", "well"))
    result = run(spec_of("LogisticRegression", {"positive": positive}, pipeline=PIPELINE, **ASKED), frame)
    equation = result.report.equation
    X = frame.drop(columns="y")
    model = plain(LogisticRegression()).fit(X, frame.y == positive)
    close(expit(by_hand(equation, X)), model.predict_proba(X)[:, 1])
    close(equation.terms[0].ratio, np.exp(model[-1].coef_[0, 0] / X.x0.std(ddof=0)))
    assert equation.imputed == pytest.approx({"x0": X.x0.mean(), "x2": X.x2.mean()})
    assert (equation.label, equation.ratio, equation.references) == (positive, "odds ratio", {"kind": "high"})
    assert result.equation.term.tolist() == ["(intercept)", "x0", "x2", "kind = low", "kind = middle"]


def spline(**arguments):
    return ["StandardScaler", "SimpleImputer", {"use": "SplineTransformer", "with": arguments}]


@pytest.mark.parametrize(
    "pipeline",
    [
        branches([{"use": "SimpleImputer", "with": {"add_indicator": True}}, "RobustScaler"]),
        branches(["StandardScaler", "SimpleImputer", "PCA"], ["TargetEncoder"]),
        branches(["SimpleImputer", {"use": "FunctionTransformer", "with": {"func": {"ref": "numpy.log"}}}]),
        [
            *PIPELINE,
            {
                "use": "SelectKBest",
                "with": {"k": 2, "score_func": {"ref": "sklearn.feature_selection.f_regression"}},
            },
        ],
        branches(spline()),
        [
            {
                "columns": [{"select": ["x0"], "steps": ["StandardScaler", "PolynomialFeatures"]}],
                "remainder": "drop",
            }
        ],
        branches(spline(knots="quantile", extrapolation="linear", degree=2)),
        branches(spline(extrapolation="continue")),
    ],
)
def test_it_undoes_the_steps_for_new_rows_too(pipeline):
    frame = clinic(0)
    result = run(spec_of("Ridge", pipeline=pipeline, **ASKED), frame)
    assert result.report.analysis_notes == []
    new = frame.drop(columns="y").assign(x0=np.linspace(1940, 2060, len(frame)))
    close(by_hand(result.report.equation, new), result.refit().predict(new))


def test_knots_and_imputed_values_are_in_the_tables_units():
    frame = clinic(0)
    equation = run(spec_of("Ridge", pipeline=branches(spline()), **ASKED), frame).report.equation
    close(equation.knots["x0"], np.linspace(frame.x0.min(), frame.x0.max(), 5))
    close(equation.imputed["x2"], frame.x2.mean())


@pytest.mark.parametrize("strategy", ["most_frequent", "constant"])
def test_labels_keep_their_reference_and_their_imputed_level(strategy):
    frame = clinic(0).assign(kind=lambda f: f.kind.mask(f.index % 7 == 0))
    encoder = {"use": "OneHotEncoder", "with": {"drop": ["middle"]}}
    pipeline = branches(
        ["SimpleImputer"], [{"use": "SimpleImputer", "with": {"strategy": strategy}}, encoder]
    )
    result = run(spec_of("Ridge", pipeline=pipeline, **ASKED), frame)
    equation = result.report.equation
    close(by_hand(equation, frame), result.predict(frame).predicted)
    assert equation.references == {"kind": "middle"}
    assert equation.imputed.get("kind") == (frame.kind.mode()[0] if strategy == "most_frequent" else None)


@pytest.mark.parametrize("calibrate", [None, "sigmoid"])
def test_many_classes_have_an_equation_each(calibrate):
    frame = clinic(3)
    result = run(spec_of("LogisticRegression", pipeline=PIPELINE, calibrate=calibrate, **ASKED), frame)
    sums = np.column_stack([by_hand(equation, frame) for equation in result.report.equations])
    shares = expit(sums) / expit(sums).sum(axis=1, keepdims=True) if calibrate else softmax(sums, axis=1)
    close(shares, result.refit().predict_proba(frame.drop(columns="y")))
    assert calibrate or not sums[:, 0].any()


def test_a_calibration_is_part_of_it_and_a_threshold_changes_nothing():
    frame = clinic()
    spec = spec_of("LinearSVC", pipeline=PIPELINE, calibrate="sigmoid", threshold=0.3, **ASKED)
    result = run(spec, frame)
    close(expit(by_hand(result.report.equation, frame)), result.predict(frame).probability_1)


LOGS = {"func": {"ref": "numpy.log"}, "inverse_func": {"ref": "numpy.exp"}}


@pytest.mark.parametrize(
    "model",
    [
        {"use": "TransformedTargetRegressor", "with": {"regressor": {"use": "Ridge"}, **LOGS}},
        "PoissonRegressor",
    ],
)
def test_a_log_target_gives_ratios(model):
    frame = clinic(0).assign(y=lambda f: np.exp(f.y / 3))
    result = run(spec_of(model, pipeline=PIPELINE, prediction_interval=0.8, **ASKED), frame)
    assert (result.report.equation.link, result.report.equation.ratio) == ("log", "ratio")
    close(np.exp(by_hand(result.report.equation, frame)), result.predict(frame).predicted)


@pytest.mark.parametrize("horizon", [True, False])
def test_a_cox_model_has_hazard_ratios_and_a_baseline_survival(horizon):
    cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis
    frame = cohort().assign(x0=lambda f: 2000 + 10 * f.x0)
    time = float(frame.days.median())
    target = {"duration": "days", "event": "died"} | ({"horizon": time} if horizon else {})
    spec = spec_of(
        "sksurv.linear_model.CoxPHSurvivalAnalysis", {"target": target}, pipeline=["StandardScaler"], **ASKED
    )
    equation = run(spec, frame).report.equation
    X = frame[["x0", "x1", "x2"]] - [2000, 0, 0]
    model = cox().fit(X, np.rec.fromarrays([frame.died.astype(bool), frame.days]))
    assert equation.ratio == "hazard ratio"
    close([term.ratio for term in equation.terms], np.exp(model.coef_))
    if horizon:
        survival = [function(time) for function in model.predict_survival_function(X)]
        close(equation.baseline_survival ** np.exp(by_hand(equation, frame)), survival)


def test_several_targets_have_an_equation_each():
    frame = table(classes=0).assign(z=lambda f: f.x2 + f.x3**2)
    X = frame.filter(like="x")
    numbers = run(spec_of("LinearRegression", {"target": ["y", "z"]}, **ASKED), frame).report.equations
    close(
        np.column_stack([by_hand(each, X) for each in numbers]),
        LinearRegression().fit(X, frame[["y", "z"]]).predict(X),
    )
    frame = frame.assign(y=frame.y > 0, z=frame.z > 1)
    for each in run(spec_of("LogisticRegression", {"target": ["y", "z"]}, **ASKED), frame).report.equations:
        close(expit(by_hand(each, X)), LogisticRegression().fit(X, frame[each.label]).predict_proba(X)[:, 1])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_arrays_have_an_equation(dtype):
    frame = table(classes=0)
    X = frame.drop(columns="y").to_numpy(dtype)
    result = run({"model": "LinearRegression", "pipeline": ["StandardScaler"], **ASKED}, (X, frame.y))
    slopes = [term.coefficient for term in result.report.equation.terms]
    np.testing.assert_allclose(slopes, LinearRegression().fit(X, frame.y).coef_, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "sections", "reason"),
    [
        ("KNeighborsClassifier", {}, "KNeighborsClassifier is not a linear model"),
        ("LogisticRegression", {"pipeline": ["QuantileTransformer"]}, "QuantileTransformer bends"),
        ("LogisticRegression", {"pipeline": ["PolynomialFeatures"]}, "multiplies columns"),
        ("LogisticRegression", {"calibrate": "isotonic"}, "isotonic calibration"),
    ],
)
def test_what_can_have_none_is_refused_before_any_fit(model, sections, reason):
    assert reason in refusal(spec_of(model, **sections, **ASKED), table())


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("PolynomialFeatures", "columns are multiplied"),
        ({"use": "FunctionTransformer", "with": {"func": {"ref": "numpy.tanh"}}}, "bend x0"),
    ],
)
def test_what_only_the_fit_shows_gets_a_note(step, reason):
    result = run(spec_of("Ridge", pipeline=["StandardScaler", step], **ASKED), table(classes=0))
    assert result.report.equation is None
    assert reason in result.report.analysis_notes[0]
    pd.testing.assert_index_equal(
        result.equation.columns, pd.Index(["predicts", "term", "coefficient", "ratio"])
    )
