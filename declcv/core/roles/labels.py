"""Arguments that name classes, or list a value for each, such as `class_weight` and `priors`.

A spec names classes by the data's labels at any depth. A step may know them only as 0, 1, 2 and so on, or
take a list in their sorted order, so such arguments are translated for it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from declcv.core.recipe import LIBRARIES, Recipe, package_of
from declcv.errors import Problem, SpecError

_MAPPINGS = ("class_weight", "sampling_strategy")
_SINGLE_LABELS = ("constant", "outlier_label", "pos_label")
_PRIORS = ("class_prior", "priors")
_CATBOOST = ("class_names", "class_weights")


@dataclass(frozen=True)
class Classes:
    """The target's classes, in sorted order."""

    labels: tuple[Any, ...]
    """As the data and the spec have them."""
    in_step: tuple[Any, ...]
    """As the step gets them. Inside some wrappers, these are 0, 1, 2 and so on."""
    positive_first: bool
    """Whether there are two, of which the positive one sorts first."""

    def position(self, label: Any) -> int | None:
        """Where a label sorts, or `None` if it is no class. JSON has numbers as text when they are keys."""
        if label in self.labels:
            return self.labels.index(label)
        texts = [str(known).casefold() for known in self.labels]
        text = str(label).casefold()
        return texts.index(text) if texts.count(text) == 1 else None


def class_arguments(step: Recipe) -> dict[str, Any]:
    """The arguments of a library's step that name classes or list a value for each."""
    if package_of(step.cls) not in LIBRARIES:
        return {}
    return {name: value for name, value in step.args.items() if _is_about_classes(step, name, value)}


def _is_about_classes(step: Recipe, argument: str, value: Any) -> bool:
    """Whether this argument of the step, with this value, names classes or lists a value for each."""
    if argument in _MAPPINGS:
        return isinstance(value, Mapping)
    if argument in _SINGLE_LABELS:
        return step.label.endswith("Classifier") and np.isscalar(value)
    return argument in _PRIORS + _CATBOOST and isinstance(value, Mapping | list | tuple | np.ndarray)


def with_translated_labels(step: Recipe, classes: Classes) -> Recipe:
    """The step with its `class_arguments` as it must get them. Raises `SpecError` where one is unclear."""
    given = class_arguments(step)
    if step.label == "sklearn.HistGradientBoostingClassifier":  # It looks its weights up by the codes.
        classes = replace(classes, in_step=tuple(range(len(classes.labels))))
    if given.keys() & set(_CATBOOST):
        return _with_sorted_catboost_weights(step, classes)
    translated: dict[str, Any] = {}
    for name, value in given.items():
        if name in _MAPPINGS:
            keys = _labels_in_step(step, name, list(value), classes)
            translated[name] = dict(zip(keys, value.values(), strict=True))
        elif name in _SINGLE_LABELS:
            (translated[name],) = _labels_in_step(step, name, [value], classes)
        elif isinstance(value, Mapping):
            translated[name] = _listed_by_class(step, name, value, classes)
        elif classes.positive_first and len(set(value)) > 1:
            raise _ambiguous_order_error(step, name, classes)
    return step.with_args(**translated)


def _labels_in_step(step: Recipe, argument: str, labels: Sequence[Any], classes: Classes) -> list[Any]:
    """The labels that an argument names, as the step will know them: a wrapper may code them as 0, 1, 2.

    Values that are not the data's labels stay as they are.
    """
    positions = [classes.position(label) for label in labels]
    # Plain scikit-learn wants the codes inside a wrapper, so a spec may have those.
    are_codes = None in positions and all(label in classes.in_step for label in labels)
    if are_codes and classes.positive_first:
        raise _ambiguous_order_error(step, argument, classes)
    if are_codes:
        return list(labels)
    return [
        label if position is None else classes.in_step[position]
        for label, position in zip(labels, positions, strict=True)
    ]


def _listed_by_class(step: Recipe, argument: str, by_label: Mapping[Any, Any], classes: Classes) -> list[Any]:
    """An argument that maps each class to a value, as the list that the step wants.

    The list follows the classes' sorted order. Raises `SpecError` if the mapping leaves out a class.
    """
    keys = _labels_in_step(step, argument, list(by_label), classes)
    values = dict(zip(keys, by_label.values(), strict=True))
    for label, key in zip(classes.labels, classes.in_step, strict=True):
        if key not in values:
            message = f"the {argument} of {step.cls.__name__} leave out the class {label!r}"
            raise SpecError(Problem(message, "name every class"))
    return [values[key] for key in classes.in_step]


def _with_sorted_catboost_weights(step: Recipe, classes: Classes) -> Recipe:
    """CatBoost without `class_names`, and with `class_weights` as a tuple in the classes' sorted order.

    Names or a mapping would reorder its probabilities, and scikit-learn expects them sorted. It can only be
    cloned with a tuple.
    """
    args = dict(step.args)
    names = args.pop("class_names", None)
    weights = args.get("class_weights")
    if names is not None and not isinstance(weights, Mapping):
        listed = [1] * len(names) if weights is None else weights
        if len(listed) != len(names):
            raise SpecError(Problem("CatBoost needs one of its class_weights for each of its class_names"))
        by_label = dict(zip(names, listed, strict=True))
        _listed_by_class(step, "class_names", by_label, classes)  # Raises if a class is not named.
        weights = None if weights is None else by_label
    if isinstance(weights, Mapping):
        args["class_weights"] = tuple(_listed_by_class(step, "class_weights", weights, classes))
    elif weights is not None:  # Of two weights without names, the second is the positive class's.
        args["class_weights"] = tuple(weights[::-1] if classes.positive_first else weights)
    return replace(step, args=args)


def _ambiguous_order_error(step: Recipe, argument: str, classes: Classes) -> SpecError:
    """The error for values that go by position, where the first could be meant for either class."""
    positive, other = classes.labels
    message = f"{step.cls.__name__}'s {argument} goes by position, and the positive class sorts first"
    if argument in _SINGLE_LABELS:
        return SpecError(Problem(message, f"give the label, {positive!r} or {other!r}"))
    return SpecError(
        Problem(message, f"name the classes, as in {argument}: {{{positive}: ..., {other}: ...}}")
    )
