"""How weights reach every model inside a wrapper. Preprocessing is fitted without them, at any depth."""

import inspect
from collections.abc import Iterator
from typing import Any

import sklearn
from sklearn.base import is_classifier
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from declcv.core.recipe import package_of

# The estimator inside these needs no weights: its rows are drawn by weight, or it is fitted already.
_KEEP_WEIGHTS = {"AdaBoostRegressor", "BaggingClassifier", "BaggingRegressor", "FrozenEstimator"}
# These take any keywords, and pass `sample_weight` on even without scikit-learn's metadata routing.
_FORWARDERS = ("RFE", "Stacking", "TransformedTarget", "Voting")


class WeightsError(TypeError):
    """The weights can't reach this estimator."""

    def __init__(self, estimator: Any, where: str = "") -> None:
        super().__init__(f"{type(estimator).__name__} can't be fitted with weights{where}")


def leaves(estimator: Any) -> list[Any]:
    """A live pipeline's steps in order, with sub-pipelines opened and `passthrough` left out.

    Any other estimator is its own only step.
    """
    if not isinstance(estimator, Pipeline):
        return [estimator]
    return [leaf for _, step in estimator.steps if step not in (None, "passthrough") for leaf in leaves(step)]


def request_weights(model: Any) -> bool:
    """Prepare an unfitted model for `sample_weight`, and tell whether its fit needs metadata routing.

    Raises `WeightsError` if the weights can't reach the model, or one inside it.
    """
    models = list(_models_within(model))
    for inner in models:
        if not _members(inner) and not _takes_weights(inner):
            raise WeightsError(inner)
    family = type(model).__name__.removesuffix("Classifier").removesuffix("Regressor")
    gets_any_keyword = len(models) == 1 or family in _FORWARDERS
    must_name_weights = models[1:] if gets_any_keyword else models
    if all(has_fit_parameter(inner, "sample_weight") for inner in must_name_weights):
        return False
    with sklearn.config_context(enable_metadata_routing=True):
        for part in (model, *model.get_params().values()):
            _set_weight_requests(part, wanted=any(part is inner for inner in models))
        for inner in reversed(models):
            if not _gets_routed_weights(inner):
                raise WeightsError(inner, " in this combination, as it has no metadata routing")
    return True


def _gets_routed_weights(model: Any) -> bool:
    """Whether metadata routing would bring `sample_weight` to the model's `fit`."""
    try:
        return bool(get_routing_for_object(model).consumes("fit", ["sample_weight"]))
    except NotImplementedError:
        return False


def _models_within(model: Any) -> Iterator[Any]:
    """The model, then each model inside it that must get the weights, at any depth."""
    yield model
    for member in _members(model):
        yield from _models_within(member)


def _members(model: Any) -> list[Any]:
    """The models to which a library's wrapper hands its weights."""
    if isinstance(model, Pipeline):
        return [model.steps[-1][1]]
    if package_of(type(model)) not in ("sklearn", "imblearn") or type(model).__name__ in _KEEP_WEIGHTS:
        return []
    found = [vars(model).get(name) for name in ("estimator", "regressor", "final_estimator", "init")]
    found += [member for _, member in vars(model).get("estimators", ())]
    return [member for member in found if hasattr(member, "fit")]


def _takes_weights(model: Any) -> bool:
    """Whether the model's `fit` accepts `sample_weight`, by name or among any keywords."""
    parameters = inspect.signature(model.fit).parameters
    return "sample_weight" in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


def _set_weight_requests(part: Any, wanted: bool) -> None:
    """Tell an estimator's methods and its scorer whether they want weights, as routing refuses to guess."""
    if not hasattr(part, "get_metadata_routing") or not hasattr(part, "fit") or inspect.isclass(part):
        return
    if type(part).__name__ == "TargetEncoder":  # It fails under routing unless it is given groups.
        raise WeightsError(part, " inside this wrapper; put it before the wrapper")
    for method in ("fit", "score"):
        setter = getattr(part, f"set_{method}_request", None)
        if setter and "sample_weight" in inspect.signature(setter).parameters:
            # An alias that is never passed stands for False, with which `LassoCV` refuses its own call.
            _without_owner(setter(sample_weight=wanted or "no_weight"))
    scoring = getattr(part, "scoring", None)
    if scoring in (None, "warn") and type(part).__name__ in ("LogisticRegressionCV", "RFECV"):
        scoring = "accuracy" if is_classifier(part) else "r2"
    scorer: Any = get_scorer(scoring) if scoring in get_scorer_names() else scoring
    if hasattr(scorer, "set_score_request"):
        part.scoring = _without_owner(scorer.set_score_request(sample_weight=wanted))


def _without_owner(part: Any) -> Any:
    """The estimator or scorer, with a name in place of its metadata request's reference back to it.

    That reference only serves error messages, and skops can't save such a cycle.
    """
    if request := getattr(part, "_metadata_request", None):
        for holder in (request, *vars(request).values()):
            if holder is request or hasattr(holder, "requests"):
                holder.owner = type(part).__name__
    return part
