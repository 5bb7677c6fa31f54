import warnings
from concurrent.futures import ThreadPoolExecutor

from tests.support import run, spec_of, table


def test_runs_in_two_threads_keep_their_own_warnings_and_the_callers_filters():
    def warned(does):
        model = {"use": "tests.estimators.Model", "with": {"does": does, "seconds": 0.01}}
        return [warning.count for warning in run(spec_of(model), table(), allow="tests").run.warnings]

    filters = list(warnings.filters)
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(warned, ["warn", None] * 2)) == [[5], []] * 2
    assert warnings.filters == filters


def test_the_error_of_a_booster_has_no_clock_and_no_stack():
    spec = spec_of("xgboost.XGBRegressor", grid={"model.objective": ["reg:squarederror", "reg:gamma"]})
    spec |= {"validation": {"nested": False, "n_splits": 2}}
    error = run(spec, table(30, classes=0)).report.candidates[1].error
    assert "XGBoostError" in error
    assert "[" not in error
