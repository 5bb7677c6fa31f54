"""The metrics of a numeric target."""

import math
from typing import Any

from declcv.core.metric import A_ROW, VARIATION, Constant, Metric
from declcv.targets.number import gradients, naive, symmetric
from declcv.targets.number.constants import (
    DENSEST_HALF,
    LOG_MEAN,
    MEAN,
    MEDIAN,
    MIDRANGE,
    RELATIVE_MEDIAN,
    SEARCHED,
)
from declcv.targets.scorers import ScorerFormula, named_losses

_LOSS: dict[str, Any] = {"bounds": (0, math.inf), "higher_is_better": False}
_MEAN_LOSS: dict[str, Any] = {"requires": A_ROW, "is_average": True}


def _skill(name: str, constant: Constant, **traits: Any) -> Metric:
    bounds = (-math.inf, 1)
    return Metric(
        name, ScorerFormula(name), constant, requires=VARIATION, bounds=bounds, scorer=name, **traits
    )


def _loss(scorer: str, constant: Constant, name: str | None = None, **traits: Any) -> list[Metric]:
    return named_losses(
        Metric(name or scorer, ScorerFormula(scorer), constant, scorer=scorer, **_LOSS, **traits)
    )


def number_metrics() -> list[Metric]:
    """Every metric that a spec can name for a number."""
    return [
        *_loss("neg_root_mean_squared_error", MEAN, "rmse", gradient=gradients.root_squared_error),
        *_loss("neg_mean_squared_error", MEAN, "mse", gradient=gradients.squared_error, **_MEAN_LOSS),
        *_loss(
            "neg_mean_absolute_error",
            MEDIAN,
            "mae",
            gradient=gradients.absolute_error,
            has_light_tail=True,
            **_MEAN_LOSS,
        ),
        *_loss(
            "neg_mean_absolute_percentage_error",
            RELATIVE_MEDIAN,
            gradient=gradients.percentage_error,
            **_MEAN_LOSS,
        ),
        *_loss("neg_mean_gamma_deviance", MEAN, **_MEAN_LOSS),
        *_loss("neg_mean_poisson_deviance", MEAN, **_MEAN_LOSS),
        *_loss("neg_mean_squared_log_error", LOG_MEAN, **_MEAN_LOSS),
        *_loss("neg_root_mean_squared_log_error", LOG_MEAN),
        *_loss("neg_median_absolute_error", DENSEST_HALF),
        *_loss("neg_max_error", MIDRANGE, takes_weights=False),
        _skill("r2", MEAN, gradient=gradients.r2),
        _skill("explained_variance", MEAN),
        _skill("d2_absolute_error_score", MEDIAN),
        Metric(
            "smape",
            symmetric.smape,
            SEARCHED,
            gradient=symmetric.gradient,
            has_light_tail=True,
            **_LOSS,
            **_MEAN_LOSS,
        ),
        Metric(
            "mase",
            naive.mase,
            MEDIAN,
            needs=(naive.SCALED,),
            needs_time=True,
            needs_training=True,
            **_LOSS,
            **_MEAN_LOSS,
        ),
    ]
