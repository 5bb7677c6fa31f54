"""Whole studies of a time to an event, against scikit-survival in a plain loop."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv import ensemble, linear_model, svm, tree
from sksurv import metrics as oracle
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

import declcv
from declcv.engine.fast.registry import SWEEPS
from tests.support import assert_close, candidate_folds, cli, cohort, folds, refusal, run

COX = "sksurv.linear_model.CoxPHSurvivalAnalysis"
HORIZON = 300
TARGET = {"duration": "days", "event": "died", "horizon": HORIZON}
METRICS = ["c_index", "uno_c_index", "roc_auc", "brier", "integrated_brier"]
CALIBRATION = ["observed_to_expected", "calibration_slope"]
SPLITTER = StratifiedKFold(5, shuffle=True, random_state=0)
FEATURES = ["x0", "x1", "x2"]
ALPHAS = {"model.alpha": [0.01, 1000]}


def spec_of(model=COX, data=None, **sections):
    return {"data": {"target": TARGET, **(data or {})}, "model": model, **sections}


def step_of(model):
    """The spec's step for one of scikit-survival's models."""
    defaults = type(model)().get_params()
    package = type(model).__module__.split(".")[1]
    given = {name: value for name, value in model.get_params().items() if value != defaults[name]}
    return {"use": f"sksurv.{package}.{type(model).__name__}", "with": given}


def truth_of(frame):
    return Surv.from_arrays(frame.died == 1, frame.days)


def plain_scores(model, train, test):
    known = truth_of(train)
    truth = truth_of(test)
    model.fit(train[FEATURES], known)
    scores = model.predict(test[FEATURES])
    times = HORIZON * np.arange(1, 51) / 50
    curves = np.array([curve(times) for curve in model.predict_survival_function(test[FEATURES])])
    harrell = oracle.concordance_index_censored(truth["event"], truth["time"], scores)[0]
    uno = oracle.concordance_index_ipcw(known, truth, scores, HORIZON)[0]
    truth["time"] = np.minimum(truth["time"], HORIZON + 1)
    auc = oracle.cumulative_dynamic_auc(known, truth, scores, HORIZON)[1]
    # It refuses a time before the shortest duration, so one more row is given, and taken out of the mean.
    truth = np.append(truth, np.array([(False, 0)], truth.dtype))
    _, briers = oracle.brier_score(known, truth, np.vstack([curves, curves[:1]]), times)
    briers *= len(truth) / len(test)
    return harrell, uno, auc, briers[-1], np.trapezoid(briers, times) / np.ptp(times)


@pytest.mark.parametrize("reference", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        linear_model.CoxPHSurvivalAnalysis(alpha=1),
        linear_model.CoxnetSurvivalAnalysis(n_alphas=5, fit_baseline_model=True),
        ensemble.RandomSurvivalForest(5, random_state=0),
        ensemble.ExtraSurvivalTrees(5, random_state=0),
        ensemble.GradientBoostingSurvivalAnalysis(n_estimators=5, random_state=0),
        ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=5, random_state=0),
        tree.SurvivalTree(max_depth=3, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_fold_scores_as_in_scikit_survival(model, reference):
    frame = cohort(150)
    step = step_of(model)
    step["with"].pop("fit_baseline_model", None)
    result = run(spec_of(step, metrics=METRICS), frame, reference=reference)
    splits = SPLITTER.split(frame, frame.died)
    expected = [plain_scores(model, frame.iloc[train], frame.iloc[test]) for train, test in splits]
    assert_close([folds(result, name) for name in METRICS], np.transpose(expected))
    assert not result.run.notes


@pytest.mark.parametrize(
    "model",
    [
        linear_model.IPCRidge(),
        svm.FastSurvivalSVM(random_state=0),
        svm.FastSurvivalSVM(rank_ratio=0, fit_intercept=True, random_state=0),
        ensemble.GradientBoostingSurvivalAnalysis(loss="squared", n_estimators=10, random_state=0),
    ],
    ids=["IPCRidge", "ranking SVM", "regression SVM", "squared loss"],
)
def test_a_model_without_a_survival_function_is_ranked_the_right_way_round(model):
    frame = cohort(150)
    result = run(spec_of(step_of(model), metrics=["c_index", "roc_auc"]), frame)
    X = frame[FEATURES]
    y = truth_of(frame)
    splits = SPLITTER.split(frame, frame.died)
    assert_close(folds(result), [model.fit(X.iloc[a], y[a]).score(X.iloc[b], y[b]) for a, b in splits])
    assert np.mean(folds(result, "roc_auc")) > 0.7
    assert "risk" not in result.predictions
    assert "brier needs a survival function" in refusal(spec_of(step_of(model), metrics=["brier"]), frame)


def test_a_nested_search_is_that_of_grid_search():
    frame = cohort(150)
    result = run(spec_of(grid=ALPHAS, validation={"nested": {"n_splits": 3}}), frame)
    expected = []
    for train, test in SPLITTER.split(frame, frame.died):
        train, test = frame.iloc[train], frame.iloc[test]
        inner = list(StratifiedKFold(3, shuffle=True, random_state=0).split(train, train.died))
        search = GridSearchCV(
            linear_model.CoxPHSurvivalAnalysis(), {"alpha": ALPHAS["model.alpha"]}, cv=inner
        )
        expected.append(search.fit(train[FEATURES], truth_of(train)).score(test[FEATURES], truth_of(test)))
    assert_close(folds(result), expected)


@pytest.mark.parametrize("name", ["RandomSurvivalForest", "GradientBoostingSurvivalAnalysis"])
def test_all_sizes_of_an_ensemble_come_from_one_fit(name):
    grid = {"model.n_estimators": [2, 3, 5]}
    spec = spec_of(f"sksurv.ensemble.{name}", grid=grid, metrics=METRICS, validation={"nested": False})
    swept = run(spec, cohort(100))
    plain = run(spec, cohort(100), reference=True)
    assert swept.run.fits.done == 5
    for metric in METRICS:
        assert_close(candidate_folds(swept, metric), candidate_folds(plain, metric))


SWEPT = {
    "CoxnetSurvivalAnalysis": ("linear_model", {"model.l1_ratio": [0.2, 0.9]}),
    "ExtraSurvivalTrees": ("ensemble", {"model.n_estimators": [2, 3]}),
    "GradientBoostingSurvivalAnalysis": ("ensemble", {"model.n_estimators": [2, 3]}),
    "RandomSurvivalForest": ("ensemble", {"model.n_estimators": [2, 3]}),
}


@pytest.mark.parametrize("label", sorted(label for label in SWEEPS if label.startswith("sksurv.")))
def test_every_sweep_gives_the_plain_scores(label):
    name = label.removeprefix("sksurv.")
    module, grid = SWEPT[name]
    spec = spec_of(f"sksurv.{module}.{name}", grid=grid, metrics=METRICS, validation={"nested": False})
    swept = run(spec, cohort(100))
    plain = run(spec, cohort(100), reference=True)
    assert swept.run.notes == []
    for metric in METRICS:
        assert_close(candidate_folds(swept, metric), candidate_folds(plain, metric))


@pytest.mark.parametrize("name", ["RandomSurvivalForest", "ExtraSurvivalTrees"])
@pytest.mark.parametrize("twist", ["missing", "weights", "sparse", "no bootstrap"])
def test_a_swept_forest_is_the_plain_one(name, twist):
    frame = cohort(80).assign(w=np.arange(80) % 3 + 1)
    if twist == "missing":
        frame.loc[::7, "x0"] = np.nan
    arguments = {"n_estimators": 3, "bootstrap": twist != "no bootstrap"}
    spec = spec_of(
        {"use": f"sksurv.ensemble.{name}", "with": arguments},
        {"weights": "w" if twist == "weights" else None},
        pipeline=["KBinsDiscretizer"] if twist == "sparse" else [],
        validation={"n_splits": 2},
    )
    swept = run(spec, frame)
    columns = ["predicted", "risk"]
    assert_close(swept.predictions[columns], run(spec, frame, reference=True).predictions[columns])
    assert not swept.run.notes


@pytest.mark.parametrize("search", [{"race": True}, {"method": "bayes", "n": 4}], ids=["race", "bayes"])
@pytest.mark.parametrize("metric", ["uno_c_index", "integrated_brier"])
def test_a_search_drops_a_model_that_is_penalized_to_nothing(search, metric):
    model = {"use": "sksurv.linear_model.CoxnetSurvivalAnalysis"}
    spec = spec_of(model, grid={"model.alphas": [[100], [0.01]]}, metrics=[metric], search=search)
    assert run(spec, cohort(200)).report.best.params == {"model.alphas": [0.01]}


def test_the_baseline_is_the_kaplan_meier_curve():
    frame = cohort(200)
    baseline = run(spec_of(metrics=METRICS), frame).report.baseline
    assert "Kaplan-Meier" in baseline.strategy
    stump = tree.SurvivalTree(min_samples_split=1000)
    splits = SPLITTER.split(frame, frame.died)
    expected = np.transpose([plain_scores(stump, frame.iloc[a], frame.iloc[b]) for a, b in splits])
    assert_close([baseline.metrics[name].folds for name in METRICS[:4]], expected[:4])


def test_folds_without_comparable_pairs_add_none_to_the_score():
    frame = cohort(100).assign(ward=np.arange(100) % 5)
    frame.loc[frame.ward == 0, "died"] = 0
    spec = spec_of(data={"groups": "ward"}, validation={"scheme": "group_kfold", "n_splits": 5})
    result = run(spec, frame)
    counts = [
        oracle.concordance_index_censored(fold.event == 1, fold.duration, fold.predicted)[1:3]
        for _, fold in result.predictions.query("group != '0' and group != 0").groupby("fold")
    ]
    concordant, discordant = np.sum(counts, axis=0)
    assert_close(result.report.estimate.metrics["c_index"].mean, concordant / (concordant + discordant))
    assert run(spec | {"grid": ALPHAS, "search": {"race": True}}, frame).report.best.params
    assert "which a test fold lacks" in refusal(spec_of(validation={"scheme": "leave_one_out"}), cohort(20))


@pytest.mark.parametrize("role", ["groups", "time", "weights"])
def test_every_metric_and_analysis_works_with_a_role(role):
    frame = cohort(300).assign(role=np.arange(300) // 10 + 1, sex=np.resize(["f", "m"], 300))
    model = {"use": "sksurv.tree.SurvivalTree", "with": {"min_samples_leaf": 20}}
    analyses = {"importance": True, "permutation_test": 19, "learning_curve": True, "subgroups": ["sex"]}
    data = {role: "role", "drop": ["sex"]}
    result = run(spec_of(model, data, metrics=METRICS + CALIBRATION[:1], analyses=analyses), frame)
    for score in result.report.estimate.metrics.values():
        assert score.interval[0] < score.mean < score.interval[1]
    assert len(result.report.estimate.metrics) == 6
    assert result.importance.iloc[0, 0] == "x0"
    assert result.report.permutation_test.p_value == 0.05
    assert not [check for check in result.report.checks if "It failed" in check.message]


def test_workers_and_the_cache_change_nothing():
    spec = spec_of(grid=ALPHAS, metrics=METRICS[::-1] + CALIBRATION)
    first = run(spec, cohort(), cache=True)
    again = run(spec, cohort(), cache=True)
    assert again.run.fits.done == 0
    assert first.report == again.report == run(spec, cohort(), jobs=2).report
    other = spec | {"data": {"target": TARGET | {"horizon": 200}}}
    assert run(other, cohort(), cache=True).predictions.equals(run(other, cohort()).predictions)
    ranked = spec_of()
    run(ranked, cohort(), cache=True)
    for data in ({"target": TARGET | {"horizon": 200}}, {"target": TARGET, "positive": 0}):
        changed = ranked | {"data": data}
        assert run(changed, cohort(), cache=True).predictions.equals(run(changed, cohort()).predictions)


def test_a_structured_y_from_python():
    frame = cohort()
    pipeline = make_pipeline(StandardScaler(), linear_model.CoxPHSurvivalAnalysis())
    result = declcv.validate(pipeline, (frame[FEATURES], truth_of(frame)), jobs=1, cache=False)
    assert_close(folds(result), folds(run(spec_of(pipeline=["StandardScaler"]), frame)))
    expected = pipeline.fit(frame[FEATURES], truth_of(frame)).predict(frame[FEATURES])
    assert_close(result.refit().predict(frame[FEATURES]), expected)


def test_the_drop_in_search_takes_a_structured_y():
    frame = cohort()
    scores = [
        search(linear_model.CoxPHSurvivalAnalysis(), {"alpha": [0.1, 100]})
        .fit(frame[FEATURES], truth_of(frame))
        .cv_results_["mean_test_score"]
        for search in (declcv.GridSearchCV, GridSearchCV)
    ]
    assert_close(*scores)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [([False, True], None), (["No", "Yes"], None), ([1, 2], 2), (["well", "dead"], "dead")],
)
def test_events_may_be_coded_in_many_ways(labels, positive):
    frame = cohort()
    coded = frame.assign(died=np.array(labels)[frame.died])
    result = run(spec_of(data={"positive": positive}), coded)
    assert_close(folds(result), folds(run(spec_of(), frame)))
    assert result.predictions.event.tolist() == frame.died.tolist()


def test_no_row_need_be_censored_and_a_duration_may_be_0():
    frame = cohort().assign(died=1)
    frame.loc[:4, "days"] = 0
    result = run(spec_of(metrics=METRICS), frame)
    splits = SPLITTER.split(frame, frame.died)
    cox = linear_model.CoxPHSurvivalAnalysis()
    expected = [
        cox.fit(frame.loc[a, FEATURES], truth_of(frame)[a]).score(frame.loc[b, FEATURES], truth_of(frame)[b])
        for a, b in splits
    ]
    assert_close(folds(result), expected)
    assert (result.predictions.censoring_weight == 1).all()


@pytest.mark.parametrize(
    ("change", "columns", "message"),
    [
        ({}, {"died": lambda frame: frame.died + 1}, "set data.positive"),
        ({}, {"died": lambda frame: frame.index % 3}, "competing risks"),
        ({}, {"died": 0}, "no row is known to have had the event"),
        ({}, {"days": lambda frame: frame.days - 100}, "which is negative"),
        ({}, {"days": "long"}, "a duration needs numbers"),
        ({}, {"days": lambda frame: frame.days.shift()}, "every row needs a value"),
        ({"data": {"target": TARGET | {"horizon": 5000}}}, {}, "no row is followed beyond the horizon"),
        ({"data": {"target": TARGET | {"horizon": 1}}}, {}, "no event happens by the horizon"),
        ({"data": {"target": TARGET | {"horizon": None}}, "metrics": ["brier"]}, {}, "brier needs a horizon"),
        ({"metrics": ["accuracy"]}, {}, "accuracy is not a metric for survival"),
        ({"metrics": ["observed_to_expected"]}, {}, "can't be the first metric"),
        ({"model": "Ridge"}, {}, "use a survival model"),
        ({"model": "CoxPHSurvivalAnalysis"}, {}, f"did you mean '{COX}'"),
        ({"model": [COX, "Ridge"]}, {}, "but another model is for"),
        ({"data": {"target": "died"}}, {}, "write target: {duration: COLUMN, event: COLUMN}"),
        ({"data": {"target": TARGET, "weights": "w"}}, {"w": 1.0}, "weights"),
        (
            {"data": {"target": TARGET, "time": "t", "forecast": {"horizon": 1}}},
            {"t": range(120)},
            "a forecast is",
        ),
        ({}, {"x2": "word"}, "takes numbers"),
        ({"threshold": 0.3}, {}, "threshold"),
        ({"calibrate": "sigmoid"}, {}, "calibrate"),
        ({"prediction_interval": 0.9}, {}, "prediction_interval"),
        (
            {"data": {"target": TARGET | {"horizon": None}}, "grid": ALPHAS, "search": {"select": "blend"}},
            {},
            "blend",
        ),
        ({"pipeline": ["TargetEncoder"]}, {}, "TargetEncoder can't learn from"),
        ({"pipeline": ["SelectKBest"]}, {}, "SelectKBest can't learn from"),
        ({"pipeline": ["imblearn.over_sampling.SMOTE"]}, {}, "SMOTE can't learn from"),
    ],
)
def test_what_cannot_work_is_refused_by_name(change, columns, message):
    assert message in refusal(spec_of() | change, cohort().assign(**columns))


@pytest.mark.parametrize(
    "model", [COX, "sksurv.linear_model.CoxnetSurvivalAnalysis", "sksurv.tree.SurvivalTree"]
)
def test_from_the_spec_to_the_page_the_review_and_the_saved_model(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = {0: "well", 1: "dead"}
    cohort().replace({"died": words}).to_csv("a.csv", index=False)
    cohort(seed=1).replace({"died": words}).to_parquet("b.parquet")
    data = {"path": "a.csv", "test": "b.parquet", "positive": "dead"}
    (tmp_path / "a.yaml").write_text(json.dumps(spec_of(model, data, metrics=METRICS[::-1] + CALIBRATION)))
    assert cli("validate", "a.yaml", "--jobs", 1).exit_code == 0
    page = (tmp_path / "reports/a/report.html").read_text("utf-8")
    for words in ("Kaplan-Meier curves by predicted risk", "Calibration at 300", "Net benefit at 300"):
        assert words in page
    assert cli("reproduce", "reports/a", "--jobs", 1).exit_code == 0
    assert "has the same integrated_brier" in cli("diff", "reports/a", "reports/a").stdout
    assert cli("fit", "a.yaml", "-o", "a.skops", "--jobs", 1).exit_code == 0
    predicted = cli("predict", "a.skops", "b.parquet", "-o", "p.csv")
    expected = pd.read_csv("reports/a/test-predictions.csv")
    assert_close(pd.read_csv("p.csv")[["predicted", "risk"]], expected[["predicted", "risk"]])
    score = json.loads((tmp_path / "reports/a/report.json").read_text())["test"]["metrics"]["c_index"]["mean"]
    assert f"c_index {score:.3f}" in predicted.output


def test_stored_predictions_give_the_same_scores():
    result = run(spec_of(step_of(linear_model.IPCRidge()), metrics=METRICS[:3]), cohort())
    full = run(spec_of(metrics=METRICS + CALIBRATION), cohort())
    for stored in (result, full):
        target = stored.report.target
        truth, responses = target.read_predictions(stored.predictions.query("fold == 0"))
        for name in stored.report.estimate.metrics:
            assert_close(target.metric(name).score(truth, responses, None), folds(stored, name)[0])


def test_scikit_survival_is_imported_only_when_it_is_named():
    program = (
        "import sys, declcv;"
        "declcv.validate({'data': {'builtin': 'iris'}, 'model': 'GaussianNB'}, jobs=1, cache=False);"
        "sys.exit('sksurv' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize("first", ["c_index", "roc_auc", "integrated_brier"])
def test_a_blend_is_the_mean_of_its_members_risks(first, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort(200).to_csv("a.csv", index=False)
    later = cohort(100, seed=1)
    later.to_csv("b.csv", index=False)
    # Each model sees one of the two features that matter, so they do best together.
    models = [
        {
            "name": name,
            "steps": [
                {"columns": [{"select": [name], "steps": ["StandardScaler"]}], "remainder": "drop"},
                COX,
            ],
        }
        for name in FEATURES[:2]
    ]
    metrics = list(dict.fromkeys([first, *METRICS]))
    spec = spec_of(models, {"path": "a.csv", "test": "b.csv"}, metrics=metrics, search={"select": "blend"})
    result = run(spec)
    blend = result.refit()[-1]
    assert len(blend.estimators) == 2
    survival = [
        [curve(HORIZON) for curve in member.predict_survival_function(later[FEATURES])]
        for _, member in blend.estimators
    ]
    assert_close(result.test_predictions.risk, 1 - np.average(survival, axis=0, weights=blend.weights))

    class Fitted:
        fit = staticmethod(lambda X, y: None)
        predict = blend.predict
        predict_survival_function = blend.predict_survival_function

    expected = plain_scores(Fitted, cohort(200), later)
    assert_close([result.report.test.metrics[name].mean for name in METRICS], expected)
    (tmp_path / "a.yaml").write_text(json.dumps(spec))
    assert cli("fit", "a.yaml", "-o", "a.skops", "--jobs", 1).exit_code == 0
    assert_close(declcv.load_model("a.skops").predict(later).risk, result.test_predictions.risk)


def test_a_cohort_that_is_followed_for_less_time_has_its_own_censoring_weights(tmp_path):
    later = cohort(400, seed=1)
    left = np.random.default_rng(0).uniform(0, 400, 400).round()
    later = later.assign(died=later.died * (later.days <= left), days=np.minimum(later.days, left))
    later.to_csv(tmp_path / "b.csv", index=False)
    result = run(spec_of(data={"test": str(tmp_path / "b.csv")}, metrics=["brier"]), cohort(400))
    truth = truth_of(later)
    survival = 1 - result.test_predictions.risk
    assert_close(
        result.report.test.metrics["brier"].mean, oracle.brier_score(truth, truth, survival, HORIZON)[1]
    )
    assert result.report.own_censoring.model_dump() == {"folds": [], "test": True}
    assert "weights are from the test table, not the training rows" in " ".join(
        result.summary(verbose=True).split()
    )


def test_rows_that_tie_in_time_and_features_are_ordered_by_their_target():
    frame = pd.concat([cohort(), cohort().assign(days=lambda table: table.days + 5)], ignore_index=True)
    frame["year"] = frame.index % 6
    spec = spec_of(data={"time": "year"})
    assert_close(folds(run(spec, frame)), folds(run(spec, frame[::-1].reset_index(drop=True))))


def test_a_subgroup_is_scored_on_ranks_since_the_folds_models_have_no_common_scale():
    frame = cohort(200).assign(sex=np.resize(["f", "m"], 200))
    result = run(spec_of(data={"drop": ["sex"]}, analyses={"subgroups": ["sex"]}), frame)
    table = result.predictions
    women = table.assign(rank=table.groupby("fold").predicted.rank())[frame.sex == "f"]
    expected = oracle.concordance_index_censored(women.event == 1, women.duration, women["rank"])[0]
    assert_close(result.report.subgroups[0].metrics["c_index"].mean, expected)


def test_a_metric_of_ones_own_gets_the_structured_y():
    def harrell(y, predicted):
        return oracle.concordance_index_censored(y["event"], y["time"], predicted)[0]

    frame = cohort()
    search = GridSearchCV(linear_model.CoxPHSurvivalAnalysis(), {}, scoring=make_scorer(harrell))
    result = run(search, (frame[FEATURES], truth_of(frame)))
    assert_close(folds(result), cross_val_score(search.estimator, frame[FEATURES], truth_of(frame)))


def test_a_shorter_follow_up_is_no_move_of_the_target_but_a_higher_risk_is():
    train = cohort(600)
    same = cohort(600, seed=1)
    cut_short = same.assign(days=same.days.clip(upper=150), died=same.died * (same.days <= 150))
    assert run(spec_of(), train, test=cut_short).report.test.target_moved is None

    sicker = same.assign(days=same.days / 4)
    moved = run(spec_of(), train, test=sicker).report.test.target_moved
    time = sicker.days.quantile(0.75)
    assert (moved.column, moved.rows) == ("died", f"equal to 1 by time {time:g}")
    for share, table in ((moved.train, train), (moved.test, sicker)):
        times, survival = kaplan_meier_estimator(table.died == 1, table.days)
        assert share == pytest.approx(1 - survival[times <= time][-1])


def test_the_methods_say_that_a_hold_out_is_stratified_by_event(tmp_path):
    run(spec_of(validation={"scheme": "holdout"}), cohort(100)).save(tmp_path, html=False)
    assert "stratified by event" in (tmp_path / "report.md").read_text("utf-8")
