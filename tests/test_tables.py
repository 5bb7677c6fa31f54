import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from declcv.report import csv_text
from declcv.review.stored_report import StoredReport
from tests.support import assert_close, cohort, run, spec_of, table


def to_csv(frame):
    return "".join(csv_text.csv_pieces(frame))


@given(st.lists(st.tuples(st.floats(), st.text('a ,"\r\né', min_size=1)), min_size=1, max_size=5))
def test_csv_reads_back(rows):
    frame = pd.DataFrame(rows, columns=["number", 'a "name", here'])
    found = pd.read_csv(io.StringIO(to_csv(frame), newline=""), dtype={1: str})
    np.testing.assert_allclose(found.number.astype(float), frame.number, rtol=1e-11)
    assert [text.lstrip("'") for text in found['a "name", here']] == [text for _, text in rows]


def test_numbers_lose_their_noise_and_a_missing_cell_keeps_its_row():
    assert to_csv(pd.DataFrame({"a": [0.1 + 0.2, np.nan, 2.0, 0]})) == 'a\n0.3\n""\n2\n0\n'


COX = "sksurv.linear_model.CoxPHSurvivalAnalysis"


@pytest.mark.parametrize(
    ("target", "model", "ids", "columns"),
    [
        (["days", "x0"], "Ridge", ["actual_days", "predicted_x0"], ["actual_days (id)", "predicted_x0 (id)"]),
        (
            {"duration": "days", "event": "died", "horizon": 300},
            COX,
            ["risk", "duration", "event"],
            ["risk (id)", "duration (id)", "event (id)"],
        ),
        ("days", "Ridge", ["predicted", "predicted (id)"], ["predicted (id) (id)", "predicted (id)"]),
        ("days", "Ridge", ["weight", "risk"], ["weight (id)", "risk"]),
    ],
)
def test_no_id_is_lost_to_a_column_of_the_predictions(target, model, ids, columns):
    labels = [f"p{n}" for n in range(120)]
    frame = cohort().assign(**dict.fromkeys(ids, labels))
    result = run(spec_of(model, {"target": target, "id": ids}), frame)
    for column in columns:
        assert result.predictions[column].tolist() == labels
    for rows in (frame, frame.head(1)):
        predicted = result.predict(rows)
        assert predicted.columns.is_unique
        assert predicted.iloc[0].tolist().count("p0") == len(ids)


def test_an_id_is_not_read_back_as_a_response_that_the_models_lack(tmp_path):
    frame = cohort().assign(risk=[f"p{n}" for n in range(120)])
    result = run(spec_of(COX, {"target": {"duration": "days", "event": "died"}, "id": "risk"}), frame)
    stored = StoredReport.read(result.save(tmp_path / "out", html=False)).predictions
    assert_close(np.sort(stored.responses["predict"]), np.sort(result.predictions["predicted"]))


def test_predictions_say_whose_they_are(tmp_path):
    frame = table(40).assign(model=[f"{n:03}" for n in range(40)], site=np.resize(["01", "1", "b", "c"], 40))
    frame.to_csv(tmp_path / "d.csv", index=False)
    data = {"path": str(tmp_path / "d.csv"), "id": "model", "groups": "site", "where": "x3 > -1"}
    models = [{"name": "a/b", "use": "GaussianNB"}, {"name": "A:b", "use": "SVC"}]
    result = run(spec_of(models, data, validation={"scheme": "leave_one_group_out"}))
    folder, kept = result.save(tmp_path / "out", html=False), frame[frame.x3 > -1]
    both, bayes, svc = (
        pd.read_csv(folder / f"predictions{suffix}.csv", dtype={"model (id)": str, "group": str})
        for suffix in ("", "-a-b", "-A-b_")
    )
    for found in (both, bayes, svc):
        assert found.row.tolist() == kept.index.tolist()
        assert (
            found[["model (id)", "group"]].to_numpy().tolist() == kept[["model", "site"]].to_numpy().tolist()
        )
    assert both.model.tolist() == [result.report.estimate.choices[fold].model for fold in both.fold]
    assert (set(svc.model), "score_1" in svc) == ({"A:b"}, True)
    splits, X = GroupKFold(4).split(kept, groups=kept.site), kept.filter(like="x")
    expected = cross_val_predict(GaussianNB(), X, kept.y, cv=splits, method="predict_proba")
    assert_close(bayes.probability_1, expected[:, 1])


def test_predictions_have_their_times():
    frame = table(40, classes=0).assign(day=pd.date_range("2024-01-01", periods=40)[::-1])
    found = run(spec_of("Ridge", {"time": "day"}), frame).predictions
    assert found.time.tolist() == frame.day[found.row].tolist()
    assert ",2024-02-09," in to_csv(found)


@pytest.mark.parametrize(
    "text", ["+", "-", "++", "+/-", "--", "=", "@", "-5", "+1.5e3", "-5%", "a=b", "'a", "'+"]
)
def test_what_no_spreadsheet_evaluates_stays(text):
    assert csv_text.escape_formula(text) == text


@pytest.mark.parametrize("text", ["=a", "==", "+ve", "-1-2", "@a", " =1", "\t-a", "+-(1)", "- a", "'=a"])
def test_a_formula_gets_an_apostrophe(text):
    assert csv_text.escape_formula(text) == f"'{text}"


def test_pieces_are_small_and_join_to_the_same_text(monkeypatch):
    times = pd.to_datetime(["2024-01-01 00:00"] * 9 + ["2024-01-01 12:30"])
    frame = pd.DataFrame({"time": times, "n": pd.array([None, *range(9)], "Int64"), "x": np.arange(10) / 3})
    whole = to_csv(frame)
    monkeypatch.setattr(csv_text, "_CELLS_PER_PIECE", 9)
    pieces = list(csv_text.csv_pieces(frame))
    assert [piece.count("\n") for piece in pieces] == [1, 3, 3, 3, 1]
    assert "".join(pieces) == whole


@pytest.mark.parametrize("old_spelling", [False, True])
def test_signs_as_labels_are_read_back(tmp_path, old_spelling):
    frame = table(45, classes=3)
    result = run(spec_of("GaussianNB"), frame.assign(y=frame.y.map({0: "+", 1: "-", 2: "=a"})))
    file = result.save(tmp_path, html=False) / "predictions.csv"
    assert set(pd.read_csv(file).actual) == {"+", "-", "'=a"}
    if old_spelling:
        file.write_text(re.sub(r"(?<=,)[-+](?=,)", r"'\g<0>", file.read_text()))
    assert StoredReport.read(tmp_path).spread(result.report.metric) is not None


def test_each_fold_keeps_the_kind_of_response_that_its_model_gives(tmp_path):
    frame = table(100, seed=10)
    result = run(spec_of(["LinearSVC", "GaussianNB"], metrics=["roc_auc", "accuracy"]), frame)
    found = result.predictions
    assert set(found.model) == {"linearsvc", "gaussiannb"}
    X = frame.drop(columns="y")
    for _, fold in found.groupby("fold"):
        train = X.drop(index=fold.row), frame.y.drop(index=fold.row)
        if fold.model.iloc[0] == "linearsvc":
            assert_close(fold.score_1, LinearSVC().fit(*train).decision_function(X.loc[fold.row]))
            assert fold.probability_1.isna().all()
        else:
            assert_close(fold.probability_1, GaussianNB().fit(*train).predict_proba(X.loc[fold.row])[:, 1])
            assert fold.score_1.isna().all()
    side = StoredReport.read(result.save(tmp_path, html=False))
    assert side.spread("roc_auc") is not None
    assert side.spread("accuracy") is not None


def test_thresholds_are_shown_on_the_winners_scale():
    spec = spec_of(["LinearSVC", "GaussianNB"], metrics=["roc_auc"], threshold={"sensitivity": 0.8})
    result = run(spec, table(100, seed=10))
    threshold = result.report.threshold
    assert (result.report.best.model, threshold.scale) == ("gaussiannb", "probability")
    assert threshold.fold_scales == ["score", "probability", "score", "score", "probability"]
    low, high = sorted([threshold.folds[1], threshold.folds[4]])
    assert f"{low:.3g} to {high:.3g} in the 2 folds" in " ".join(result.summary(verbose=True).split())
    probabilities = result.model_predictions["gaussiannb"].probability_1
    assert_close(result.thresholds.threshold, np.unique(probabilities))
    curve = result.plot("threshold").axes[0].lines[0]
    assert set(curve.get_xdata()) <= set(probabilities)
