import io

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from declcv.report.tables import to_csv
from tests.support import assert_close, run, spec_of, table


@given(st.lists(st.tuples(st.floats(), st.text('a ,"\r\né', min_size=1)), min_size=1, max_size=5))
def test_csv_reads_back(rows):
    frame = pd.DataFrame(rows, columns=["number", 'a "name", here'])
    found = pd.read_csv(io.StringIO(to_csv(frame), newline=""), dtype={1: str})
    np.testing.assert_allclose(found.number.astype(float), frame.number, rtol=1e-11)
    assert [text.lstrip("'") for text in found['a "name", here']] == [text for _, text in rows]


def test_numbers_lose_their_noise_and_a_missing_cell_keeps_its_row():
    assert to_csv(pd.DataFrame({"a": [0.1 + 0.2, np.nan, 2.0, 0]})) == 'a\n0.3\n""\n2\n0\n'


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
