import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info

import declcv
from declcv.models import model as model_module

DATA = {"id": "code", "derive": {"twice": "2 * x"}, "features": ["twice", "other"]}


@pytest.fixture
def model(cli, spec):
    cli("fit", spec(data=DATA), "-o", "m.skops")
    return declcv.load_model("m.skops")


def test_a_loaded_model_gives_the_table_of_the_command(cli, model, people):
    cli("predict", "m.skops", "people.csv", "-o", "p.parquet")
    expected = pd.read_parquet("p.parquet")
    X = pd.DataFrame({"twice": 2 * people.x, "other": people.other})
    plain = LogisticRegression().fit(X, people.y)
    np.testing.assert_allclose(expected.probability_left, plain.predict_proba(X)[:, 0])
    for data in ("people.csv", people, people.to_dict("records"), people.to_dict("list")):
        pd.testing.assert_frame_equal(model.predict(data), expected)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(people), expected)
    assert model.score(people) == {"accuracy": plain.score(X, people.y)}
    with pytest.raises(declcv.SpecError, match="too few rows"):
        model.score(people[:5])


def test_one_row_gets_what_it_gets_in_a_table_without_one_being_opened(model, people, monkeypatch):
    expected = model.predict(people)[5:6]
    pd.testing.assert_frame_equal(model.predict(people.iloc[5]), expected.reset_index(drop=True))
    monkeypatch.delattr(model_module, "read_new")
    pd.testing.assert_frame_equal(model.predict(people[5:6]), expected)
    pd.testing.assert_frame_equal(model.predict(dict(people.iloc[5])), expected.reset_index(drop=True))


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ({"x": 1}, "no column 'other'"),
        ({"x": 1, "other": "a"}, "not a number"),
        ({"x": None, "other": 1}, "missing"),
    ],
)
def test_a_bad_row_is_refused_with_the_reason(model, row, says):
    with pytest.raises(declcv.SpecError, match=says):
        model.predict(row)


def test_threads_share_a_model_and_leave_the_native_threads_as_they_were(model, people):
    before = threadpool_info()
    rows = people.to_dict("records")
    rows[::7] = [row | {"x": str(row["x"])} for row in rows[::7]]
    with ThreadPoolExecutor(8) as pool:
        found = pd.concat(pool.map(model.predict, rows), ignore_index=True)
    pd.testing.assert_frame_equal(found, model.predict(people))
    assert threadpool_info() == before


def test_code_of_ones_own_needs_allow(cli, spec, people):
    Path("tripling.py").write_text("def triple(X):\n    return 3 * X\n")
    step = {"use": "FunctionTransformer", "with": {"func": {"ref": "tripling.triple"}}}
    cli("fit", spec(pipeline=[step]), "-o", "m", "--allow", "tripling")
    del sys.modules["tripling"]
    with pytest.raises(declcv.SpecError, match="not trusted"):
        declcv.load_model("m")
    assert "tripling" not in sys.modules
    assert len(declcv.load_model("m", allow="tripling").predict(people)) == 80
    del sys.modules["tripling"]


def test_a_forest_predicts_its_likeliest_class(cli, spec, people):
    cli("fit", spec(model={"use": "RandomForestClassifier", "with": {"n_estimators": 2}}), "-o", "m")
    model = declcv.load_model("m")
    found = model.predict(people)
    assert (found.probability_left == 0.5).any()
    assert found.predicted.tolist() == model.pipeline.predict(people[["x", "other"]]).tolist()


def test_test_derive_recodes_new_data_on_request(cli, spec, people, model):
    assert (
        "has no data.test_derive" in cli("predict", "m.skops", "people.csv", "--test-derive", status=2).stderr
    )
    expected = model.predict(people)
    other_coding = people.assign(x=people.x * 10, factor=10, outcome=people.y).drop(columns="y")
    other_coding.to_csv("second.csv", index=False)
    recoding = {"test": "second.csv", "test_derive": {"x": "x / factor", "y": "outcome"}}
    cli("fit", spec(data=DATA | recoding), "-o", "m.skops")
    model = declcv.load_model("m.skops")
    pd.testing.assert_frame_equal(model.predict(people), expected)
    pd.testing.assert_frame_equal(
        model.predict(other_coding.drop(columns="outcome"), test_derive=True), expected
    )
    assert "Scored on 80 rows" in cli("predict", "m.skops", "second.csv", "--test-derive").stderr
    with pytest.raises(declcv.SpecError, match="no column 'factor'"):
        model.predict(people, test_derive=True)
