import numpy as np
import pandas as pd
import pytest

DAYS = pd.date_range("2015-01-01", periods=1200, freq="3D")


@pytest.fixture
def drifting(table):
    return table(1200, regression=True).assign(day=DAYS, y=lambda frame: frame["y"] + np.arange(1200) / 300)


@pytest.mark.parametrize("data", [{}, {"drop": ["day"]}])
@pytest.mark.parametrize("classes", [False, True])
def test_a_trend_under_shuffled_folds(data, classes, drifting, unfitted):
    frame = drifting.assign(y=drifting["y"] > 2) if classes else drifting
    check = unfitted(frame.sample(frac=1, random_state=0), data)["ignored-time"]
    assert check.status == "warn"
    assert "data.time: day" in check.message


def test_a_season_in_a_file_with_missing_dates(table, unfitted, tmp_path):
    frame = table(1200, regression=True).assign(day=DAYS.where(np.arange(1200) % 9 > 0))
    frame.assign(y=frame["y"] + 2 * np.sin(DAYS.day_of_year / 58)).to_csv(tmp_path / "d.csv", index=False)
    data = {"path": str(tmp_path / "d.csv"), "target": "y", "drop": ["day"]}
    assert unfitted(None, data, model="Ridge")["ignored-time"].status == "warn"


def test_what_is_no_fault(drifting, rng, unfitted):
    def status(frame, data=None, **sections):
        return unfitted(frame, data, **sections)["ignored-time"].status

    assert status(drifting, {"time": "day"}) == "skip"
    assert status(drifting.rename(columns={"day": "date_of_birth"})) == "skip"
    assert status(drifting.assign(day=rng.permutation(DAYS))) == "pass"
    assert status(drifting, validation={"scheme": "kfold", "shuffle": False}) == "pass"
    subject = np.arange(1200) // 20
    enrolled = drifting.assign(g=subject, day=DAYS[subject], y=rng.normal(size=60)[subject])
    assert status(enrolled, {"groups": "g"}) == "pass"
