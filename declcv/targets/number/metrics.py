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
_MEANINGS = {
    "rmse": "The typical error in the target's unit, in which large errors count most.",
    "mse": "The mean of the squared errors, in the square of the target's unit.",
    "mae": "The mean size of the errors, in the target's unit.",
    "neg_mean_absolute_percentage_error": "The mean size of the errors, each as a share of the actual value.",
    "neg_mean_gamma_deviance": "An error for positive amounts, which goes by the ratio of the two values.",
    "neg_mean_poisson_deviance": "An error for counts, which expects larger counts to vary more.",
    "neg_mean_squared_log_error": "The mean squared error of log(1 + value), which goes by ratios.",
    "neg_root_mean_squared_log_error": "The typical error of log(1 + value): 0.1 is about 10% off.",
    "neg_median_absolute_error": "The size that half of the errors stay under, in the target's unit.",
    "neg_max_error": "The largest error, in the target's unit.",
    "r2": "The share of the target's variance that the model explains: 1 is perfect, and the mean gets 0.",
    "explained_variance": "The share of the target's variance that the model explains, if an error that all "
    "rows share is ignored.",
    "d2_absolute_error_score": "The share of the median's absolute error that the model removes.",
    "smape": "The mean size of the errors, each as a share of the mean of the actual and predicted sizes.",
    "mase": "The mean size of the errors, relative to a naive forecast's on the training rows: below 1 is "
    "better than that.",
}


def _skill(name: str, constant: Constant, **traits: Any) -> Metric:
    """The metric of a scikit-learn scorer such as `r2`, which is 1 at best and 0 for its `constant`."""
    bounds = (-math.inf, 1)
    return Metric(
        name,
        ScorerFormula(name),
        constant,
        requires=VARIATION,
        bounds=bounds,
        scorer=name,
        meaning=_MEANINGS[name],
        **traits,
    )


def _loss(scorer: str, constant: Constant, name: str | None = None, **traits: Any) -> list[Metric]:
    """The metrics of a scikit-learn loss: under its `neg_` scorer's name, and under any short `name`.

    `constant` is its baseline, and `traits` are further fields of `Metric`.
    """
    name = name or scorer
    traits |= {"scorer": scorer, "meaning": _MEANINGS[name]}
    return named_losses(Metric(name, ScorerFormula(scorer), constant, **_LOSS, **traits))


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
            meaning=_MEANINGS["smape"],
            has_light_tail=True,
            **_LOSS,
            **_MEAN_LOSS,
        ),
        Metric(
            "mase",
            naive.mase,
            MEDIAN,
            needs=(naive.SCALED,),
            meaning=_MEANINGS["mase"],
            needs_time=True,
            needs_training=True,
            **_LOSS,
            **_MEAN_LOSS,
        ),
    ]
