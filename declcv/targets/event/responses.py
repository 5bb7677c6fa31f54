"""What a survival model says about rows: a score that ranks them and, if it can, their risks."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from declcv.core.recipe import package_of
from declcv.core.responses import PREDICT, SURVIVAL, Fitted
from declcv.core.roles.weights import leaves

SCORE = "risk score"
"""Higher for an earlier event: the model's `predict`, negated if that is a time."""
RISK = "risk"
"""The probability of the event by the horizon."""
RISKS = "risks over time"
"""The probability of the event by each of `times_up_to` the horizon, as columns."""

_STEPS = 50
_PROPORTIONAL = ("Cox", "GradientBoosting", "ComponentwiseGradientBoosting")
"""How the names of scikit-survival's models with proportional hazards begin."""


def times_up_to(horizon: float) -> np.ndarray:
    """The times over which the Brier score is integrated: even steps, of which the last is the horizon."""
    return np.append(horizon * np.arange(1, _STEPS) / _STEPS, horizon)


def with_risks(fitted: Fitted, horizon: float | None) -> Fitted:
    """A fitted survival model that also gives a risk score and, if it can, risks up to the horizon.

    Those are the methods `SCORE`, `RISK` and `RISKS`. The risks need a horizon and a survival function.
    """
    model = leaves(fitted.model)[-1] if fitted.model is not None else None
    methods = [PREDICT, SCORE]
    if horizon is not None and SURVIVAL in fitted.methods and _has_survival_function(model):
        methods += [RISK, RISKS]

    @lru_cache(maxsize=1)
    def predicted(i: int) -> np.ndarray:
        return fitted.output(PREDICT, i)

    @lru_cache(maxsize=1)
    def risks(i: int) -> np.ndarray:
        assert horizon is not None
        return 1 - _survival(fitted, model, i, times_up_to(horizon))

    def call(method: str, i: int) -> np.ndarray:
        if method == RISKS:
            return risks(i)
        if method == RISK:
            return risks(i)[:, -1].copy()
        # No public attribute says that a model predicts times. scikit-survival's own `score` reads this one.
        is_time = method == SCORE and not getattr(model, "_predict_risk_score", True)
        return -predicted(i) if is_time else predicted(i)

    return replace(fitted, methods=methods, call=call)


def _has_survival_function(model: Any) -> bool:
    """Whether the model's arguments let its `predict_survival_function` work."""
    if not _is_sksurvs(model):
        return True
    arguments = vars(model)
    has_baseline = arguments.get("fit_baseline_model", True) and arguments.get("loss", "coxph") == "coxph"
    return has_baseline and not arguments.get("low_memory")


def _survival(fitted: Fitted, model: Any, i: int, times: np.ndarray) -> np.ndarray:
    """For the model's `i`-th set of rows, the probability of no event by each of the times, as columns."""
    if _is_sksurvs(model) and type(model).__name__.startswith(_PROPORTIONAL):
        # These rows share one array of hazards, where each survival function has one as long as the table.
        return np.exp(-_step_values(fitted.call("predict_cumulative_hazard_function", i), times))
    functions = fitted.call(SURVIVAL, i)
    if callable(functions):  # A sweep answers with one function for all the rows.
        return functions(times)
    return _step_values(functions, times)


def _step_values(functions: Iterable[Any], times: np.ndarray) -> np.ndarray:
    """The values of scikit-survival's step functions at the times, with a row for each function.

    After its last step a function is taken as flat, where calling it would raise.
    """
    values = []
    known = None
    for function in functions:
        if function.x is not known:
            known = function.x
            steps = np.maximum(np.searchsorted(known, times, side="right") - 1, 0)
        values.append(function.a * function.y[steps] + function.b)
    return np.array(values)


def _is_sksurvs(model: Any) -> bool:
    return package_of(type(model)) == "sksurv"
