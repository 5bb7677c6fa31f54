"""A process keeps recent work, within its budget, and never gives it to other rows or another target."""

import numpy as np
import pytest

from declcv.engine import recent
from tests.support import run, spec_of, table


def test_the_least_recently_used_value_goes_first():
    kept = recent.Recent()
    for key in "abcd":
        kept.put(key, key.upper(), recent.LARGEST)
        kept.get("a")
    kept.put("huge", "HUGE", recent.LARGEST + 1)
    assert list(map(kept.get, [*"abcd", "huge"])) == ["A", None, "C", "D", None]


def test_a_race_preprocesses_each_training_set_once():
    grid = {"model.C": {"logspace": [-4, 1, 8]}}
    spec = spec_of("SVC", pipeline=["MinMaxScaler"], grid=grid, search={"race": True})
    assert run(spec, table(200)).run.fits.preprocessing <= 15


@pytest.mark.parametrize(("encoder", "refits"), [("OrdinalEncoder", 0), ("TargetEncoder", 19 * 2)])
def test_only_steps_that_read_the_target_are_refitted_when_it_is_shuffled(encoder, refits):
    frame = table(60, classes=0).assign(kind=np.resize(list("abc"), 60))
    branches = [
        {"select": "numeric", "steps": ["MinMaxScaler"]},
        {"select": "categorical", "steps": [encoder]},
    ]
    spec = spec_of(
        "Ridge",
        pipeline=[{"columns": branches}],
        validation={"n_splits": 2},
        analyses={"permutation_test": 19},
    )
    result, plain = run(spec, frame), run(spec, frame, reference=True)
    assert result.run.fits.preprocessing == 2 * 2 + refits
    assert result.report.permutation_test == plain.report.permutation_test
