import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from declcv.analyses.subgroups.partition import partition
from tests.support import assert_close, refusal, run, spec_of, table


def test_each_part_has_the_weighted_score_of_its_predictions():
    frame = table(300).assign(site=np.resize(["east", "west", None], 300), w=np.linspace(1, 2, 300))
    frame.loc[frame.site == "west", "y"] = np.resize([0, 1], 100)
    frame.loc[frame.index[(frame.y == 1) & (frame.site == "east")][:6], "site"] = "north"
    frame.loc[[2, 5], "site"] = "south"
    spec = spec_of(
        "GaussianNB",
        {"drop": "site", "weights": "w"},
        metrics=["roc_auc", "accuracy"],
        analyses={"subgroups": "site"},
    )
    result = run(spec, frame)
    parts = {part.value: part for part in result.report.subgroups}
    assert list(parts) == ["east", "north", "south", "west", None]
    for name in ("east", "west"):
        said = result.predictions[frame.site == name]
        expected = roc_auc_score(said.actual, said.probability_1, sample_weight=said.weight)
        assert_close([parts[name].metrics["roc_auc"].mean, parts[name].rows], [expected, len(said)])
    assert parts["north"].too_small == {"roc_auc": "it lacks a row of every class"}
    assert parts["north"].metrics
    assert not parts["south"].metrics
    assert "too small for roc_auc: north, south" in " ".join(str(result).split())
    gap = result.report.subgroup_gaps[0]
    assert gap.lower == "west"
    assert gap.interval[0] > 0
    assert gap.p_value < 0.05
    assert_close(
        gap.difference, parts[gap.higher].metrics["roc_auc"].mean - parts["west"].metrics["roc_auc"].mean
    )
    assert len(result.subgroups) == 10
    assert result.run.fits.done == 5


def test_a_small_parts_luck_hides_no_real_gap():
    frame = table(305, classes=0).assign(site=[*["east", "west"] * 150, *["north"] * 5])
    frame = frame.assign(y=frame.y + np.resize([0, 2.5, 0, -2.5], 305) + 30 * (frame.index == 304))
    spec = spec_of("Ridge", {"drop": "site"}, metrics=["mae"], analyses={"subgroups": "site"})
    result = run(spec, frame)
    assert result.subgroups.set_index("value")["mean"].idxmax() == "north"
    assert list(result.subgroup_gaps.query("p_value < 0.05").higher) == ["west"]


def test_the_earliest_rows_are_never_tested():
    frame = table(classes=0).assign(day=range(120))
    spec = spec_of("Ridge", {"time": "day"}, validation={"n_splits": 2}, analyses={"subgroups": "day"})
    result = run(spec, frame)
    assert list(result.subgroups.rows) == [0, 20, 30, 30]
    assert "never tested: 0 to 29" in " ".join(str(result).split())


def test_a_part_may_be_one_group():
    frame = table(classes=0).assign(centre=np.arange(120) % 6)
    parts = run(
        spec_of("Ridge", {"groups": "centre"}, metrics=["mae"], analyses={"subgroups": "centre"}), frame
    ).subgroups
    assert list(parts.rows) == [20] * 6
    assert (parts.low < parts["mean"]).all()


@pytest.mark.parametrize(
    ("column", "values", "sizes"),
    [
        (np.arange(20), ["0 to 4", "5 to 9", "10 to 14", "15 to 19"], [5, 5, 5, 5]),
        ([*[0] * 70, *range(1, 20), np.nan], ["0", "1 to 19", None], [70, 19, 1]),
        ([*range(12), *[50] * 80], ["0 to 11", "50"], [12, 80]),
        (
            1 + np.arange(12) / 1e5,
            ["1 to 1.00002", "1.00003 to 1.00005", "1.00006 to 1.00008", "1.00009 to 1.00011"],
            [3] * 4,
        ),
        ([3.0, 1.0, 1.0, np.nan], [1, 3, None], [2, 1, 1]),
        (pd.array([True, None, False]), [False, True, None], [1, 1, 1]),
        (
            pd.array([*range(12), None], "Int64"),
            ["0 to 2", "3 to 5", "6 to 8", "9 to 11", None],
            [3, 3, 3, 3, 1],
        ),
        (pd.Categorical(["low", "high"], ["low", "none", "high"]), ["low", "high"], [1, 1]),
        (
            pd.date_range("2024-01-01", periods=12),
            [f"2024-01-{a:02} to 2024-01-{a + 2:02}" for a in (1, 4, 7, 10)],
            [3] * 4,
        ),
    ],
)
def test_how_a_column_is_divided(column, values, sizes):
    found, codes = partition(pd.Series(column))
    assert found == values
    assert list(np.bincount(codes)) == sizes


def test_bad_input():
    frame = table(300).assign(centre=1, code=[f"p{i}" for i in range(300)])
    spec = spec_of("GaussianNB", {"drop": ["code"]}, analyses={"subgroups": ["center", "code", "x0", "x0"]})
    message = refusal(spec, frame)
    assert all(
        words in message for words in ("did you mean 'centre'", "'code' has 300 values", "listed twice")
    )
