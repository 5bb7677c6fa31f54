"""Arguments that act on the positive class, which every library takes to be the one that sorts last.

No step of scikit-learn's can swap two classes. So where the positive class sorts first, these arguments are
reversed. But for rounding, the model is then the one fitted to 1 for positive and 0 for the other.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from declcv.core.aliases import arguments_named, main_name
from declcv.core.recipe import LIBRARIES, Recipe, defaults_of, package_of
from declcv.errors import Problem, SpecError

_MONOTONE = ("monotone_constraints", "monotonic_cst")
_BAGGING = {"pos_bagging_fraction": "neg_bagging_fraction", "neg_bagging_fraction": "pos_bagging_fraction"}
_NEUTRAL_VALUES = {"scale_pos_weight": 1, "base_score": 0.5}
_OBJECTIVES = ("objective", "loss_function")
_STOPPING_METRICS = ("metric", "eval_metric")
_SIGN = re.compile(r"(?<![^(\[,:\s])([+-]?)1(?=\s*(?:[,)\]]|$))")
"""A constraint of 1 or -1 in text such as `(1,0,-1)` or `1:-1,age:1`, where `1:` is a column."""

# The objectives and metrics that stay the same when the two classes swap, in lower case and without options.
_SYMMETRIC = {
    "lightgbm": "binary binary_logloss binary_error auc auc_mu cross_entropy xentropy kullback_leibler kldiv "
    "multiclass softmax multiclassova multiclass_ova ova ovr multi_logloss multi_error l1 mae "
    "mean_absolute_error l2 mse mean_squared_error rmse l2_root root_mean_squared_error regression "
    "regression_l1 regression_l2 huber fair none null na custom",
    "xgboost": "binary:logistic binary:logitraw binary:hinge reg:logistic reg:squarederror multi:softmax "
    "multi:softprob logloss mlogloss error merror auc rmse mae mphe",
    "catboost": "logloss crossentropy multiclass multiclassonevsall auc accuracy balancedaccuracy "
    "balancederrorrate brierscore hammingloss hingeloss kappa wkappa mcc normalizedgini totalf1 zerooneloss",
}
_PRECISION_RECALL = ("average_precision", "aucpr")
"""LightGBM's and XGBoost's names for the area under the precision-recall curve."""


def directed_arguments(step: Recipe) -> dict[str, Any]:
    """The arguments of a library's classifier whose effect depends on which class is positive."""
    library = package_of(step.cls)
    if library not in LIBRARIES or not step.label.endswith("Classifier"):
        return {}
    found = {name: value for name, value in arguments_named(step, *_MONOTONE).items() if _constrains(value)}
    if library not in _SYMMETRIC:
        return found
    for name, neutral in _NEUTRAL_VALUES.items():
        if step.args.get(name) not in (None, neutral):
            found[name] = step.args[name]
    fractions = arguments_named(step, *_BAGGING)
    by_class = {main_name(step.cls, name): value for name, value in fractions.items()}
    if by_class.get("pos_bagging_fraction", 1) != by_class.get("neg_bagging_fraction", 1):
        found |= fractions
    for name, value in arguments_named(step, *_OBJECTIVES, *_STOPPING_METRICS).items():
        is_used = step.early_stopping or main_name(step.cls, name) in _OBJECTIVES
        if is_used and not _is_symmetric(library, _stopping_metric(library, value)):
            found[name] = value
    return found


def with_classes_swapped(step: Recipe, classes: tuple[Any, ...]) -> Recipe:
    """The step, with the arguments that act on its last class changed to act on its first, the positive one.

    Raises `SpecError` if one can't be changed.
    """
    directed = directed_arguments(step)
    args = {name: value for name, value in step.args.items() if name not in directed}
    stopping = step.early_stopping
    for name, value in directed.items():
        meaning = main_name(step.cls, name)
        if meaning in _MONOTONE:
            args[name] = _negated(value)
        elif meaning in _BAGGING:
            args[_BAGGING[meaning]] = value
        elif meaning == "base_score" and step["objective"] in (None, "binary:logistic", "reg:logistic"):
            args[name] = 1 - _checked_number(step, name, value)
        elif meaning == "scale_pos_weight":
            args |= _first_class_weighted(step, _checked_number(step, name, value), classes)
        elif meaning in _STOPPING_METRICS:
            metric = _stopping_metric(package_of(step.cls), value)
            if metric in _PRECISION_RECALL:
                stopping = replace(stopping, on_first_class=True)
            args[name] = _first_class_metric(step, name, metric)
        else:
            raise _cannot_swap(step, name)
    return replace(step, args=args, early_stopping=stopping)


def _constrains(constraints: Any) -> bool:
    """Whether monotone constraints, in any library's form, hold a sign other than 0."""
    if isinstance(constraints, str):
        return bool(_SIGN.search(constraints))
    return bool(np.any(list(constraints.values()) if isinstance(constraints, Mapping) else constraints))


def _negated(constraints: Any) -> Any:
    """Monotone constraints with each sign reversed, in the form that they came in."""
    if isinstance(constraints, str):
        return _SIGN.sub(lambda sign: "1" if sign[1] == "-" else "-1", constraints)
    if isinstance(constraints, Mapping):
        return {column: _negated(sign) for column, sign in constraints.items()}
    if isinstance(constraints, list | tuple):
        return type(constraints)(_negated(sign) for sign in constraints)
    return -constraints if isinstance(constraints, Real | np.ndarray) else constraints


def _first_class_weighted(step: Recipe, weight: float, classes: tuple[Any, ...]) -> dict[str, Any]:
    """The arguments that give a booster's first class the weight that `scale_pos_weight` gives its last.

    The inverse weight alone has the right ratio, but shrinks all gradients, so penalties would weigh more.
    """
    library = package_of(step.cls)
    if library == "catboost":
        if arguments_named(step, "class_weights", "auto_class_weights"):
            raise SpecError(Problem("CatBoost takes scale_pos_weight or class weights, but not both"))
        return {"class_weights": (weight, 1)}
    if library == "xgboost":
        return {"scale_pos_weight": 1 / weight, **_scaled_penalties(step, 1 / weight)}
    if any(objective != "binary" for objective in arguments_named(step, "objective").values()):
        return {"scale_pos_weight": weight}  # LightGBM's other objectives ignore it, or treat classes alike.
    class_weight = step["class_weight"] or {}
    if not isinstance(class_weight, Mapping):
        raise _cannot_swap(step, "scale_pos_weight beside class_weight")
    # A weight on the first class alone would also move LightGBM's initial score, as this argument doesn't.
    scaled = {label: weight * class_weight.get(label, 1) for label in classes}
    return {"scale_pos_weight": 1 / weight, "class_weight": scaled}


def _scaled_penalties(xgboost: Recipe, factor: float) -> dict[str, float]:
    """XGBoost's arguments that are compared with sums of gradients or Hessians, each times the factor."""
    defaults = {} if xgboost["booster"] == "gblinear" else {"reg_lambda": 1, "min_child_weight": 1}
    if defaults_of(xgboost.cls)["reg_lambda"] is not None:  # Its forests have a default of their own.
        defaults["reg_lambda"] = defaults_of(xgboost.cls)["reg_lambda"]
    penalties = arguments_named(xgboost, "reg_lambda", "reg_alpha", "gamma", "min_child_weight")
    for name in penalties:
        defaults.pop(main_name(xgboost.cls, name), None)
    return {
        name: factor * _checked_number(xgboost, name, value) if value else value
        for name, value in (defaults | penalties).items()
    }


def _stopping_metric(library: str, metrics: Any) -> Any:
    """Of a booster's metrics, the one that it stops on: LightGBM's first, and XGBoost's last."""
    if library == "lightgbm" and isinstance(metrics, str):
        metrics = metrics.lower().split(",")
    if not isinstance(metrics, list | tuple):
        return metrics
    if not metrics:
        return ""
    return metrics[0] if library == "lightgbm" else metrics[-1]


def _is_symmetric(library: str, measure: Any) -> bool:
    """Whether a booster's objective or metric is known to stay the same when the two classes swap."""
    if not isinstance(measure, str):
        return False
    if library == "catboost" and "border" not in measure:
        measure = measure.partition(":")[0]
    return measure.lower() in ("", *_SYMMETRIC[library].split())


def _first_class_metric(step: Recipe, argument: str, metric: Any) -> str | None:
    """The value for a booster's metric argument that makes it stop on its first class, not its last.

    Precision-recall areas are switched off here, since `EarlyStopping` computes them for that class.
    """
    if metric == "average_precision":
        return "None"
    if metric == "aucpr":
        return None
    if isinstance(metric, str) and re.fullmatch(r"error@0?\.\d+", metric):
        threshold = float(metric.removeprefix("error@"))
        return f"error@{1 - threshold:g}"
    raise _cannot_swap(step, argument)


def _checked_number(step: Recipe, argument: str, value: Any) -> Any:
    """An argument's value as a number above 0, so that it can be inverted or scaled. Else a `SpecError`."""
    number = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(number, Real) or float(number) <= 0:
        raise SpecError(Problem(f"{step.cls.__name__}'s {argument} must be a number above 0, not {value!r}"))
    return number


def _cannot_swap(step: Recipe, argument: str) -> SpecError:
    """The error for an argument that can't be made to act on a positive class that sorts first."""
    message = f"{step.cls.__name__}'s {argument} acts on the class that sorts last, not on the positive one"
    return SpecError(Problem(message, "do without it, or give the target as 1 for positive and 0 otherwise"))
