"""What must hold for every study. Each invariant is a function of a finished `Run`."""

import copy
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import declcv
from declcv.api import run_experiment
from declcv.loader import loaded_from
from declcv.models.winner import save_model
from declcv.review.changes import changes
from declcv.review.diff import Diff
from declcv.review.reproduction import compare_runs, prepare_again
from declcv.review.stored_report import StoredReport
from declcv.study.experiment import prepare
from tests.random_studies.drawing import STEPS, Study
from tests.support import cli

PREDICTED = r"^(predicted|probability|risk|lower|upper)\w*$"


@dataclass(frozen=True)
class Run:
    """A study's first run, which has filled the cache and saved its report."""

    study: Study
    path: Path
    result: declcv.Result

    @property
    def report_folder(self):
        return self.path.parent / "report"

    def again(self, reference=False, **options):
        """The same study's result. A search that ran out of time stops where it did before."""
        experiment = prepare_again(self.report_folder, self.result.report, None, ())
        if reference:
            plain = prepare(loaded_from(self.path, (), None), reference=True)
            experiment = replace(plain, replay=experiment.replay)
        return run_experiment(experiment, **{"jobs": 1, "cache": False, **options})


def first_run(study, folder):
    path = study.write(folder)
    run = Run(study, path, declcv.validate(path, jobs=1))
    run.result.save(run.report_folder, html=False)
    return run


def assert_same_report(first, second):
    before, after = (result.report.model_dump(mode="json", exclude={"spec"}) for result in (first, second))
    assert [str(change) for change in changes(before, after, 1e-9)] == []
    pd.testing.assert_frame_equal(first.predictions, second.predictions, rtol=1e-9, atol=1e-9)


def assert_same_predictions(got, expected):
    got, expected = (table.filter(regex=PREDICTED).reset_index(drop=True) for table in (got, expected))
    assert len(expected.columns) > 0
    # XGBoost's outputs have single precision, which a CSV file doesn't say.
    pd.testing.assert_frame_equal(
        got, expected, check_dtype=False, check_like=True, check_categorical=False, rtol=1e-6, atol=1e-7
    )


def texts_are_whole(run):
    texts = [
        run.result.summary(),
        run.result.summary(verbose=True),
        (run.report_folder / "report.md").read_text(),
    ]
    for text in texts:
        assert "It failed on this data" not in " ".join(text.split())
        assert not re.search(r".{0,60}\b(nan|inf)\b.{0,20}", text)
    assert [check for check in run.result.report.checks if "It failed" in check.message] == []


def page_is_made(run):
    folder = run.result.save(run.path.parent / "with-page")
    assert "<svg" in (folder / "report.html").read_text()


def reference_agrees(run):
    assert_same_report(run.result, run.again(reference=True))


def workers_agree(run):
    assert_same_report(run.result, run.again(jobs=2))


def reproduces_from_the_cache(run):
    fresh = run.again(cache=True)
    outcome = compare_runs(declcv.Report.read(run.report_folder / "report.json"), fresh.report)
    assert not outcome.differing, str(outcome)
    assert_same_report(run.result, fresh)


def equals_itself_in_a_diff(run):
    shown = cli("diff", run.report_folder, run.report_folder)
    assert shown.exit_code == 0, shown.output
    is_flat = run.result.report.estimate.kind == "selection"
    assert is_flat or f"B has the same {run.result.report.metric} as A" in " ".join(shown.output.split())
    assert "->" not in shown.output, shown.output


def cache_tells_meanings_apart(run):
    """With another horizon, lag or positive class, the first run's cache changes nothing."""
    spec = copy.deepcopy(run.study.spec)
    data = spec["data"]
    if "time_limit" in spec.get("search", {}):
        return
    if run.study.kind == "event" and spec["seed"] % 2:
        data["target"]["horizon"] = 20
    elif run.study.kind == "forecast" and spec["seed"] % 2:
        data["forecast"] = {"horizon": 3 - data["forecast"]["horizon"], "season": 3}
    elif run.study.kind == "forecast":
        data["derive"]["recent"] = "lag(y, 3)"
    elif "above" in data["target"]:
        data["positive"] = 1 - data["positive"]
    elif "positive" in data:
        (data["positive"],) = set(run.study.train["y"].tolist()) - {data["positive"]}
    else:
        return
    path = replace(run.study, spec=spec).write(run.path.parent / "other")
    with suppress(declcv.SpecError):  # A test fold may have no event by the other horizon.
        assert_same_report(declcv.validate(path, jobs=1), declcv.validate(path, jobs=1, cache=False))


def cache_adds_nothing_of_other_metrics(run):
    """With another metric, the first run's cache changes neither the report nor the predictions' columns."""
    spec = run.study.spec
    if "time_limit" in spec.get("search", {}):
        return
    usual = {"event": "c_index", "number": "mae", "numbers": "mae", "forecast": "mae"}
    spec = spec | {"metrics": [usual.get(run.study.kind, "accuracy")], "gates": []}
    path = replace(run.study, spec=spec).write(run.path.parent / "other-metric")
    assert_same_report(declcv.validate(path, jobs=1), declcv.validate(path, jobs=1, cache=False))


def models_predict_as_reported(run):
    """The report's test predictions are those of `Result.predict`, and of the saved model without `allow`."""
    result = run.result
    study = run.study
    file = run.path.parent / "model.skops"
    notes = save_model(result.refit, result.experiment, result.report, file)
    assert not [note for note in notes if "probe" in note or "--allow" in note]
    model = declcv.load_model(file)
    expected = result.test_predictions
    types = expected.filter(regex=PREDICTED).dtypes.to_dict()
    in_file = pd.read_csv(run.report_folder / "test-predictions.csv", dtype=types)
    assert_same_predictions(in_file, expected)
    source = run.path.parent / study.spec["data"]["test"]
    kept = (
        study.test.eval("x0 > -1.5")
        if "square" in study.spec["data"]["features"]
        else study.test["step"] >= 0
    )
    if study.has_lags:
        source = pd.concat([study.train, study.test])
        kept = source["step"] >= STEPS
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for predictor in result, model:
            assert_same_predictions(predictor.predict(source)[kept.to_numpy()], expected)
        assert_scores_as_reported(model, run)
        if not study.has_lags:
            rows = study.test[kept].drop(columns=study.targets).to_dict("records")
            gappy = [row for row, cells in enumerate(rows) if pd.isna(list(cells.values())).any()]
            for row in [0, *gappy[:3]]:
                assert_same_predictions(model.predict(rows[row]), expected.iloc[[row]])


def assert_scores_as_reported(model, run):
    """A saved model scores the test table as the report does, unless that takes training rows or weights."""
    data = run.study.spec["data"]
    if run.study.has_lags or run.study.kind == "event" or "where" in data or len(run.study.test) < 20:
        return
    reported = run.result.report.test.metrics
    for metric, score in model.score(run.path.parent / data["test"]).items():
        if metric in reported and np.isfinite(score):
            np.testing.assert_allclose(score, reported[metric].mean, rtol=1e-6, err_msg=metric)


def frames_give_the_same_predictions(run):
    """From DataFrames with labels as categories and an index of their own, the predictions are the files'."""
    spec = copy.deepcopy(run.study.spec)
    if "time_limit" in spec.get("search", {}):
        return
    del spec["data"]["path"], spec["data"]["test"]
    train, test = (as_typed_frame(frame) for frame in (run.study.train, run.study.test))
    result = declcv.validate(spec, train, test=test, jobs=1, cache=False)
    assert_same_predictions(result.predictions, run.result.predictions)
    assert_same_predictions(result.test_predictions, run.result.test_predictions)
    models_predict_as_reported(replace(run, result=result))


def as_typed_frame(frame):
    typed = frame.astype({"colour": "category", "site": "category", "month": "datetime64[us]"})
    return typed.set_axis(np.arange(len(frame))[::-1] * 3)


def probes_pass_after_an_upgrade(run):
    """A model that seems to come from another NumPy predicts its probe rows as it did, and so is loaded."""
    report = run.result.report
    older = report.model_copy(update={"versions": report.versions | {"numpy": "1.0.0"}})
    file = run.path.parent / "older.skops"
    save_model(run.result.refit, run.result.experiment, older, file)
    with pytest.warns(UserWarning, match="numpy"):
        declcv.load_model(file)


def dependence_is_the_mean_prediction(run):
    """At a column's first value, the first curve is the weighted mean of what `Result.predict` gives."""
    data = run.study.spec["data"]
    if run.study.has_lags or "where" in data:
        return
    train = run.study.train
    weights = train["weight"] if "weights" in data else None
    for curve in run.result.report.model_dump().get("dependence") or ():
        changed = run.result.predict(train.assign(**{curve["column"]: curve["values"][0]}))
        responses = changed.filter(regex=PREDICTED).select_dtypes("number")
        if run.study.kind in ("binary", "multiclass", "labels") and responses.filter(like="prob").empty:
            return  # The curve is of decision scores, which no table of predictions has.
        means = np.average(responses, axis=0, weights=weights)
        assert np.isclose(means, curve["mean"][0], rtol=1e-5).any(), (curve, means)


def pairs_with_another_study(run):
    """With a feature less, `diff` tests the difference on the two reports' predictions."""
    spec = copy.deepcopy(run.study.spec) | {"analyses": {}}
    spec["data"]["features"].remove("x1")
    path = replace(run.study, spec=spec).write(run.path.parent / "smaller")
    folder = declcv.validate(path, jobs=1).save(path.parent / "report", html=False)
    for reports in [run.report_folder, folder], [run.report_folder, folder, folder]:
        shown = cli("diff", *reports)
        assert shown.exit_code == 0, shown.output
    stored = StoredReport.read(folder, ())
    assert Diff(StoredReport.read(run.report_folder, ()), stored).unpaired is None
    metric = stored.report.metric
    assert metric == "mine" or stored.spread(metric) is not None


def folds_do_not_leak(run):
    """Shuffling the targets of one outer fold's test rows changes none of that fold's predictions."""
    study = run.study
    is_flat = study.spec["validation"].get("nested") is False
    if is_flat or "time_limit" in study.spec.get("search", {}):
        return
    before = run.result.predictions
    fold = before["fold"].iloc[-1]
    before = before[before["fold"] == fold]
    rows = study.train.iloc[before["row"]]
    if study.has_lags:  # The earlier rows' targets are rightly the lags of later ones.
        rows = rows[rows["step"] > rows["step"].max() - 2]
    train = study.train.copy()
    shuffled = rows.sample(frac=1, random_state=0)
    validation = run.result.experiment.spec.validation
    is_stratified = "stratified" in validation.scheme or validation.stratify
    for column in study.targets:
        if column == "days" or not is_stratified:
            train.loc[rows.index, column] = shuffled[column].to_numpy()
    if train.equals(study.train):
        return
    path = replace(study, train=train, spec=study.spec | {"analyses": {}}).write(run.path.parent / "shuffled")
    after = declcv.validate(path, jobs=1).predictions
    after = after[after["fold"] == fold]
    np.testing.assert_array_equal(after["row"], before["row"])
    assert_same_predictions(after, before)


QUICK = [
    texts_are_whole,
    reproduces_from_the_cache,
    equals_itself_in_a_diff,
    models_predict_as_reported,
    folds_do_not_leak,
]
SLOW = [
    cache_adds_nothing_of_other_metrics,
    probes_pass_after_an_upgrade,
    dependence_is_the_mean_prediction,
    pairs_with_another_study,
    frames_give_the_same_predictions,
    reference_agrees,
    cache_tells_meanings_apart,
    workers_agree,
    page_is_made,
]
