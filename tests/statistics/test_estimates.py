import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from tests.support import run, spec_of, table

CENTRES = np.repeat(["Oslo", "Lima", "Pune", "Cork"], [60, 100, 22, 3])


@pytest.mark.parametrize(
    ("data", "validation"),
    [({"groups": "centre"}, "leave_one_group_out"), ({}, {"scheme": "predefined", "column": "centre"})],
)
def test_unequal_folds_are_named_and_scored_per_row_too(data, validation):
    spec = spec_of("GaussianNB", data, validation=validation, metrics="brier")
    result = run(spec, table(185).assign(centre=CENTRES))
    score, rows = result.report.estimate.metrics["brier"], result.predictions
    assert score.per_row == pytest.approx(brier_score_loss(rows["actual"], rows["probability_1"]))
    assert score.mean == pytest.approx(np.mean(score.folds))
    assert {fold.name: fold.test for fold in result.report.folds} == pd.Series(
        CENTRES
    ).value_counts().to_dict()


def test_folds_in_time_are_named_by_their_dates():
    frame = table(60, classes=0).assign(day=pd.date_range("2024-01-01", periods=60)[::-1])
    report = run(spec_of("Ridge", {"time": "day"}), frame).report
    assert (report.folds[0].name, report.data.period) == (
        "2024-01-11 to 2024-01-20",
        ("2024-01-01", "2024-02-29"),
    )
    assert report.estimate.metrics["r2"].per_row is None
