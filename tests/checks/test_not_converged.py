import pytest

from tests import support
from tests.support import run, spec_of


def test_a_fit_that_stops_early(table, fitted):
    check = fitted(table(), model={"use": "LogisticRegression", "with": {"max_iter": 1}})["not-converged"]
    assert check.status == "warn"
    assert "in 5 of the 5 folds" in check.message
    assert fitted(table(), model="LogisticRegression")["not-converged"].status == "pass"


@pytest.mark.parametrize("nested", [False, True])
def test_a_loser_that_stops_early_is_found_alike_in_the_cache_and_the_reference(nested):
    spec = spec_of("LogisticRegression", grid={"model.max_iter": [1, 100]}, validation={"nested": nested})
    frame = support.table().eval("x0 = x0 * 20")
    messages = {
        check.message
        for options in ({"cache": True}, {"cache": True}, {"reference": True})
        for check in run(spec | {"metrics": "log_loss"}, frame, **options).report.checks
        if check.id == "not-converged"
    }
    (message,) = messages
    assert message.startswith("Fits didn't converge for 1 of 2 candidates, but not the winner.")
