import numpy as np
import pytest

from declcv.core.clusters import GROUPS, ROWS, STRETCHES, stretches_of_time
from declcv.core.predictions import Predictions, divide_by_fold
from declcv.core.rows import Rows, Split
from declcv.core.table import Table
from declcv.targets import Number

NUMBERS = np.arange(12.0)
TRUTHS = {
    "number": NUMBERS,
    "columns": np.column_stack([NUMBERS, -NUMBERS]),
    "fields": np.array([(i % 2, i) for i in NUMBERS], [("event", bool), ("duration", float)]),
}


@pytest.mark.parametrize("truth", TRUTHS.values(), ids=TRUTHS)
def test_the_truth_and_the_responses_may_have_any_shape(truth):
    tests = [np.arange(5, 12), np.arange(5)]
    splits = [Split(Rows(np.delete(np.arange(12), test)), Rows(test)) for test in tests]
    rows = np.concatenate(tests)
    bounds = np.stack([TRUTHS["columns"] - 1, TRUTHS["columns"] + 1], axis=2)
    by_fold = divide_by_fold({"predict": NUMBERS[rows], "bounds": bounds[rows]}, [7, 5])
    predictions = Predictions.of_splits(Table(None, truth, Number(), weights=NUMBERS % 3), splits, by_fold)
    assert predictions.fold_of.tolist() == [0] * 7 + [1] * 5
    assert predictions.sizes == (6, 12)

    counted = predictions.with_weight()
    assert counted.rows.tolist() == [5, 7, 8, 10, 11, 1, 2, 4]
    assert np.array_equal(counted.truth, truth[counted.rows])
    assert np.array_equal(counted.responses["bounds"], bounds[counted.rows])

    shuffled = predictions.shuffled().responses
    assert not np.array_equal(shuffled["predict"], NUMBERS[rows])
    assert np.array_equal(shuffled["bounds"], bounds[shuffled["predict"].astype(int)])


def test_a_stretch_has_the_cube_root_of_the_times_and_never_parts_a_time():
    time = np.repeat(np.arange(1000)[::-1] ** 2, 2)
    assert stretches_of_time(time).tolist() == np.repeat(np.arange(100)[::-1], 20).tolist()


@pytest.mark.parametrize(
    ("groups", "timed", "kinds"),
    [(1, False, [ROWS]), (2, False, [GROUPS]), (4, True, [STRETCHES]), (5, True, [GROUPS, STRETCHES])],
)
def test_too_few_groups_are_no_clusters(groups, timed, kinds):
    rows = np.arange(12)
    roles = {"groups": rows % groups, "time": rows if timed else None}
    assert list(Predictions(NUMBERS, [{"predict": NUMBERS}], **roles).clusters) == kinds
