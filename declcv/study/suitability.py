"""Whether the models and metrics can take this data. Only what is sure to fail is refused."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from declcv.core.metrics import POSITIVE_SCORERS, Metric
from declcv.core.recipe import Recipe, package_of
from declcv.core.responses import SCALED
from declcv.core.roles.stopping import is_booster
from declcv.data import Dataset
from declcv.errors import Key, Problem
from declcv.phrases import listed
from declcv.spec.compile.builder import DROP, VECTORIZERS
from declcv.spec.compile.compiler import Candidate

_ENCODERS = {"sklearn.OneHotEncoder", "sklearn.OrdinalEncoder", "sklearn.TargetEncoder"}
_SCALERS = ("MaxAbsScaler", "MinMaxScaler", "RobustScaler", "StandardScaler")
_KEEP_MISSING = {f"sklearn.{name}" for name in (*_SCALERS, "PowerTransformer", "QuantileTransformer")}


@dataclass(frozen=True)
class _Flow:
    """The features whose words or missing values are sure to reach a step."""

    words: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    def only(self, names: Sequence[str]) -> "_Flow":
        wanted = set(names)
        return _Flow(*(tuple(name for name in part if name in wanted) for part in (self.words, self.missing)))


def unsuitable(
    candidates: Sequence[Candidate], metrics: Sequence[Metric], data: Dataset, places: dict[str, Key]
) -> Iterator[Problem]:
    """The problems of each model none of whose candidates could be fitted and scored."""
    yield from _metric_problems(metrics, data)
    words = tuple(
        name for name, kind in data.kinds.items() if kind != "numeric" and _first_word(data, name) is not None
    )
    flow = _Flow(words, tuple(data.X.columns[data.X.isna().any()])) if data.given is None else _Flow()
    for _, group in groupby(candidates, lambda candidate: candidate.model):
        recipes = [candidate.recipe for candidate in group]

        def problems(recipe: Recipe) -> list[Problem]:
            found: list[Problem] = []
            _follow(recipe.chain, flow, data, found)
            return found + list(_model_problems(recipe.chain[-1], metrics, data, places))

        if all(map(problems, recipes)):
            yield from problems(recipes[0])


def features_used(candidates: Sequence[Candidate], data: Dataset) -> list[str]:
    """The features that some candidate doesn't drop in its first step."""
    used: set[str] = set()
    for step in {
        candidate.recipe.chain[0].key: candidate.recipe.chain[0] for candidate in candidates
    }.values():
        selections = _selections(step)
        if selections is None or step["remainder"] != "drop":
            return list(data.kinds)
        used.update(*selections)
    return [name for name in data.kinds if name in used]


def _selections(step: Recipe) -> list[list[str]] | None:
    """Each branch's columns, if the step has branches and they all name theirs."""
    if step.label != "sklearn.ColumnTransformer":
        return None
    selections = [[columns] if isinstance(columns, str) else columns for *_, columns in step["transformers"]]
    named = all(isinstance(names, list) and all(isinstance(n, str) for n in names) for names in selections)
    return selections if named else None


def _first_word(data: Dataset, name: str) -> int | None:
    """The first row of a feature that is not a number."""
    column = data.X[name]
    if data.kinds[name] == "datetime":
        return 0
    for row, value in enumerate(() if column.dtype.kind in "biuf" else column.array):
        try:
            float(value if isinstance(value, str) else 0)
        except ValueError:
            return row
    return None


def _follow(steps: Sequence[Recipe], flow: _Flow, data: Dataset, found: list[Problem]) -> _Flow:
    """What is left of the flow after the steps, as far as that is certain."""
    for step in steps:
        if not (flow.words or flow.missing):
            break
        if (selections := _selections(step)) is not None:
            branches = [
                inner.chain if isinstance(inner, Recipe) else () for _, inner, _ in step["transformers"]
            ]
            parts = [
                _follow(b, flow.only(names), data, found)
                for b, names, (_, inner, _) in zip(branches, selections, step["transformers"], strict=True)
                if inner != DROP
            ]
            if step["remainder"] == "passthrough":
                parts.append(flow.only(list(set(data.kinds).difference(*selections))))
            flow = _Flow(sum((part.words for part in parts), ()), sum((part.missing for part in parts), ()))
        elif step.label == "sklearn.VotingClassifier" and len(step["estimators"]) == 1:
            return _follow(getattr(step["estimators"][0][1], "chain", ()), flow, data, found)
        elif step.label == "sklearn.FunctionTransformer" and step.code == {step.cls, np.ravel}:
            continue
        else:
            found += _refusals(step, flow, data)
            keeps_words = step.label == "sklearn.SimpleImputer" and _takes_words(step, flow, data)
            flow = _Flow(
                flow.words if keeps_words else (), flow.missing if step.label in _KEEP_MISSING else ()
            )
    return flow


def _takes_words(step: Recipe, flow: _Flow, data: Dataset) -> bool:
    if step.label == "sklearn.SimpleImputer":
        return step["strategy"] not in ("mean", "median")
    if is_booster(step):
        categories = all(isinstance(data.X[name].dtype, pd.CategoricalDtype) for name in flow.words)
        # Positions in a tuple are those of label columns that have been coded by now.
        declared = (step.args.get(name) for name in ("categorical_features", "cat_features", "text_features"))
        return categories or any(v and not (type(v) is tuple and type(v[0]) is int) for v in declared)
    return step.label in _ENCODERS | VECTORIZERS or get_tags(step.build()).input_tags.string


def _refusals(step: Recipe, flow: _Flow, data: Dataset) -> Iterator[Problem]:
    if (
        package_of(step.cls) not in ("sklearn", "lightgbm", "xgboost", "catboost")
        or len(step.code) > 1
        or "Dummy" in step.label
    ):
        return
    if step.label == "sklearn.FunctionTransformer":
        return
    tags, name = get_tags(step.build()), step.cls.__name__
    if flow.words and not _takes_words(step, flow, data):
        column, row = flow.words[0], _first_word(data, flow.words[0]) or 0
        word = str(data.X[column].iloc[row])[:40]
        message = f"{name} takes numbers, and {column!r} holds {word!r}{_others(flow.words)}"
        hint = "encode it, as in pipeline: [{columns: [{select: categorical, steps: [OneHotEncoder]}, ...]}]"
        if data.kinds[column] == "datetime":
            hint = f"set data.time to {column!r} to test on the future, or list it in data.drop"
        elif data.kinds[column] == "text":
            hint = "give it a 'columns' branch with TfidfVectorizer, or list it in data.drop"
            hint += "; if it holds labels, declare it categorical in data.types" * is_booster(step)
        yield Problem(message, hint, place=data.place(row, column))
    if flow.missing and not tags.input_tags.allow_nan and step.label != "sklearn.OneHotEncoder":
        column = flow.missing[0]
        missing = data.X[column].isna().to_numpy()
        message = (
            f"{name} can't take missing values, and {column!r} has {missing.sum():,}{_others(flow.missing)}"
        )
        fill = (
            "{use: SimpleImputer, with: {strategy: constant, fill_value: ''}}"
            if step.label in VECTORIZERS
            else "SimpleImputer"
        )
        yield Problem(
            message, f"put {fill} before it in the pipeline", place=data.place(int(missing.argmax()), column)
        )


def _others(names: Sequence[str]) -> str:
    return f"; the same goes for {listed(list(map(repr, names[1:])), 5)}" if names[1:] else ""


def _model_problems(
    model: Recipe, metrics: Sequence[Metric], data: Dataset, places: dict[str, Key]
) -> Iterator[Problem]:
    name = model.cls.__name__
    for i, metric in enumerate(metrics if model.is_simple else ()):
        if not any(method == SCALED or hasattr(model.build(), method) for method in metric.traits.needs):
            hint = f"wrap it: {{use: CalibratedClassifierCV, with: {{estimator: {{use: {name}}}}}}}"
            message = f"{metric.name} needs {' or '.join(metric.traits.needs)}, which {name} doesn't have"
            yield Problem(message, hint if data.classes is not None else None, ("metrics", i))


def _metric_problems(metrics: Sequence[Metric], data: Dataset) -> Iterator[Problem]:
    for i, metric in enumerate(metrics):
        if data.weights is not None and not metric.traits.weights:
            hint = (
                "give the function a sample_weight argument" if metric.function else "choose another metric"
            )
            yield Problem(f"{metric.name} can't take data.weights", hint, ("metrics", i))
        if metric.function_truth == "binary" and (data.classes is None or len(data.classes) > 2):
            yield Problem("truth: binary is for two classes", "remove it", ("metrics", i, "truth"))
        if data.classes is None:
            continue
        if metric.truth_is_unclear:
            message = (
                f"the positive class {data.positive!r} sorts first, and {metric.name} may expect it last"
            )
            hint = "add truth: binary to give it 1 for positive rows and 0 for others, or truth: labels"
            yield Problem(message, hint, ("metrics", i))
        given = metric.function.keywords.get("pos_label") if metric.function else None
        if given is not None and given not in data.classes.tolist():
            message = f"the target has no class {given!r}"
            yield Problem(message, "remove pos_label, and set data.positive", ("metrics", i, "with"))
        if metric.traits.binary and len(data.classes) > 2:
            other = f"{metric.scorer}_macro" if metric.scorer in POSITIVE_SCORERS else "f1_macro"
            other = (
                "roc_auc_ovr" if metric.traits.ranks else "log_loss" if metric.ideal is not None else other
            )
            yield Problem(
                f"{metric.name} is for two classes, and there are {len(data.classes)}",
                f"use {other}",
                ("metrics", i),
            )
        elif metric.needs_positive and data.positive is None:
            first, second = data.classes.tolist()
            hint = f"set data.positive to {first!r} or {second!r}"
            yield Problem(f"{metric.name} depends on which class is positive", hint, ("metrics", i))
