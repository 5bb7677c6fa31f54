"""Whether the models and metrics can take this data. Only what is sure to fail is refused."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import get_tags

from declcv.core.columns import column_branches, follow_columns
from declcv.core.metric import Metric
from declcv.core.recipe import Recipe, package_of
from declcv.core.responses import Fitted
from declcv.core.roles.per_target import PER_TARGET
from declcv.core.roles.stopping import is_booster
from declcv.data import Dataset
from declcv.errors import Problem
from declcv.phrases import listed
from declcv.spec.compile.builder import VECTORIZERS
from declcv.spec.compile.compiler import Candidate

_ENCODERS = {"sklearn.OneHotEncoder", "sklearn.OrdinalEncoder", "sklearn.TargetEncoder"}
_SCALERS = ("MaxAbsScaler", "MinMaxScaler", "RobustScaler", "StandardScaler")
_KEEP_MISSING = {f"sklearn.{name}" for name in (*_SCALERS, "PowerTransformer", "QuantileTransformer")}


_WORDS = "words"
_MISSING = "missing"

_Obstacles = dict[str, set[str]]
"""For each feature, which of `_WORDS` and `_MISSING` it is sure to have when it reaches a step."""


def unsuitable(
    candidates: Sequence[Candidate],
    metrics: Sequence[Metric],
    data: Dataset,
    calibrated: bool,
) -> Iterator[Problem]:
    """The problems of each model none of whose candidates could be fitted and scored."""
    yield from _metric_problems(metrics, data)
    # A calibration gives any classifier probabilities, and refuses one that it can't take.
    metrics_to_serve = () if calibrated else metrics
    obstacles = _obstacles_in(data) if data.given is None else None
    for _, group in groupby(candidates, lambda candidate: candidate.model):
        recipes = [candidate.recipe for candidate in group]

        def problems(recipe: Recipe) -> list[Problem]:
            """Why this pipeline is sure to fail on the data, or can't give what a metric reads."""
            found = _step_problems(recipe.chain, obstacles, data)
            return found + list(_model_problems(recipe.chain[-1], metrics_to_serve, data))

        if all(map(problems, recipes)):
            yield from problems(recipes[0])


def features_used(candidates: Sequence[Candidate], data: Dataset) -> list[str]:
    """The features that some candidate doesn't drop in its first step."""
    used: set[str] = set()
    first_steps = {candidate.recipe.chain[0].key: candidate.recipe.chain[0] for candidate in candidates}
    for step in first_steps.values():
        branches = column_branches(step, data.kinds)
        if branches is None:
            return list(data.kinds)
        used.update(name for branch in branches if not branch.is_dropped for name in branch.columns)
    return [name for name in data.kinds if name in used]


def _obstacles_in(data: Dataset) -> _Obstacles:
    """The words and the missing values that each feature has before the first step."""
    obstacles: _Obstacles = {name: set() for name in data.kinds}
    for name, kind in data.kinds.items():
        if kind != "numeric" and _first_word(data, name) is not None:
            obstacles[name].add(_WORDS)
    for name in data.X.columns[data.X.isna().any()]:
        obstacles[name].add(_MISSING)
    return obstacles


def _first_word(data: Dataset, name: str) -> int | None:
    """The position of the first row in which a feature holds a word or a date, or `None` if none does."""
    column = data.X[name]
    if data.kinds[name] == "datetime":
        return 0
    for row, value in enumerate(() if column.dtype.kind in "biuf" else column.array):
        try:
            float(value if isinstance(value, str) else 0)
        except ValueError:
            return row
    return None


def _step_problems(steps: Sequence[Recipe], obstacles: _Obstacles | None, data: Dataset) -> list[Problem]:
    """A problem for each step that is sure to get words or missing values, and can't take them."""
    problems: list[Problem] = []

    def after_step(step: Recipe, before: _Obstacles) -> _Obstacles | None:
        """Note whether the step refuses the words or missing values that reach it, and say which remain."""
        if not any(before.values()):
            return before
        if step.label == "sklearn.VotingClassifier" and len(step["estimators"]) == 1:
            member = getattr(step["estimators"][0][1], "chain", ())
            return follow_columns(member, before, after_step, _joined)
        if step.label == "sklearn.FunctionTransformer" and step.code == {step.cls, np.ravel}:
            return before
        words = [name for name in data.kinds if _WORDS in before.get(name, ())]
        missing = [name for name in data.kinds if _MISSING in before.get(name, ())]
        if _is_known_to_check_input(step):
            problems.extend(_word_problems(step, words, data))
            problems.extend(_missing_problems(step, missing, data))
        kept = {_MISSING} if step.label in _KEEP_MISSING else set()
        if step.label == "sklearn.SimpleImputer" and _takes_words(step, words, data):
            kept.add(_WORDS)
        return {name: found & kept for name, found in before.items()}

    follow_columns(steps, obstacles, after_step, _joined)
    return problems


def _joined(outputs: list[_Obstacles | None]) -> _Obstacles:
    """The obstacles that come out of any of some branches."""
    joined: _Obstacles = {}
    for output in outputs:
        for name, found in (output or {}).items():
            joined.setdefault(name, set()).update(found)
    return joined


def _takes_words(step: Recipe, features: Sequence[str], data: Dataset) -> bool:
    """Whether the step can take these features, which hold words."""
    if step.label == "sklearn.SimpleImputer":
        return step["strategy"] not in ("mean", "median")
    if is_booster(step):
        categories = all(isinstance(data.X[name].dtype, pd.CategoricalDtype) for name in features)
        # Positions in a tuple are those of label columns that have been coded by now.
        declared = (step.args.get(name) for name in ("categorical_features", "cat_features", "text_features"))
        return categories or any(v and not (type(v) is tuple and type(v[0]) is int) for v in declared)
    return step.label in _ENCODERS | VECTORIZERS or get_tags(step.build()).input_tags.string


def _is_known_to_check_input(step: Recipe) -> bool:
    """Whether the step is a library's own, with nothing inside, so that its tags say what it refuses."""
    if step.label == "sklearn.FunctionTransformer" or "Dummy" in step.label or len(step.code) > 1:
        return False
    if package_of(step.cls) == "sksurv":  # Its transformers take labels, and their tags don't say so.
        return hasattr(step.cls, "predict")
    return package_of(step.cls) in ("sklearn", "lightgbm", "xgboost", "catboost")


def _word_problems(step: Recipe, features: Sequence[str], data: Dataset) -> Iterator[Problem]:
    """A problem if the step takes only numbers, given the features that reach it with words."""
    if not features or _takes_words(step, features, data):
        return
    column = features[0]
    row = _first_word(data, column) or 0
    word = str(data.X[column].iloc[row])[:40]
    message = f"{step.cls.__name__} takes numbers, and {column!r} holds {word!r}{_likewise(features)}"
    hint = "encode it, as in pipeline: [{columns: [{select: categorical, steps: [OneHotEncoder]}, ...]}]"
    if data.kinds[column] == "datetime":
        hint = f"set data.time to {column!r} to test on the future, or list it in data.drop"
    elif data.kinds[column] == "text":
        hint = "give it a 'columns' branch with TfidfVectorizer, or list it in data.drop"
        if is_booster(step):
            hint += "; if it holds labels, declare it categorical in data.types"
    yield Problem(message, hint, place=data.place(row, column))


def _missing_problems(step: Recipe, features: Sequence[str], data: Dataset) -> Iterator[Problem]:
    """A problem if the step can't take missing values, given the features that reach it with some."""
    if not features or step.label == "sklearn.OneHotEncoder" or get_tags(step.build()).input_tags.allow_nan:
        return
    column = features[0]
    missing = data.X[column].isna().to_numpy()
    count = f"{missing.sum():,}{_likewise(features)}"
    message = f"{step.cls.__name__} can't take missing values, and {column!r} has {count}"
    imputer = "SimpleImputer"
    if step.label in VECTORIZERS:
        imputer = "{use: SimpleImputer, with: {strategy: constant, fill_value: ''}}"
    place = data.place(int(missing.argmax()), column)
    yield Problem(message, f"put {imputer} before it in the pipeline", place=place)


def _likewise(names: Sequence[str]) -> str:
    """The end of a message about the first of these columns, which names the others. Empty if none."""
    return f"; the same goes for {listed(list(map(repr, names[1:])), 5)}" if names[1:] else ""


def _model_problems(model: Recipe, metrics: Sequence[Metric], data: Dataset) -> Iterator[Problem]:
    """A problem for each metric that needs a response which the model doesn't give."""
    inner = model["estimator"] if model.cls.__name__ in PER_TARGET else model
    # Other models may show a method only once they are fitted.
    if not isinstance(inner, Recipe) or not (inner.is_simple or package_of(inner.cls) == "sksurv"):
        return
    name = inner.cls.__name__
    target = data.target
    methods = target.offered(Fitted.of(model.build(), ())).methods
    for i, metric in enumerate(metrics):
        sources = [target.derived_from.get(method, method) for method in metric.needs]
        if not any(source in methods for source in sources):
            hint = f"wrap it: {{use: CalibratedClassifierCV, with: {{estimator: {{use: {name}}}}}}}"
            if data.target.can_be_calibrated:
                hint = f"add calibrate: sigmoid, or {hint}"
            message = f"{metric.name} needs {target.method_words(sources)}, which {name} doesn't have"
            if inner is not model and any(hasattr(inner.build(), source) for source in sources):
                message += f" inside {model.cls.__name__}"
                hint = f"wrap it: {{use: OneVsRestClassifier, with: {{estimator: {{use: {name}}}}}}}"
            yield Problem(message, hint if is_classifier(model.build()) else None, ("metrics", i))


def _metric_problems(metrics: Sequence[Metric], data: Dataset) -> Iterator[Problem]:
    """A problem for each metric that can't take this target, its positive class or the weights."""
    for i, metric in enumerate(metrics):
        if data.weights is not None and not metric.takes_weights:
            hint = (
                "give the function a sample_weight argument" if metric.function else "choose another metric"
            )
            yield Problem(f"{metric.name} can't take data.weights", hint, ("metrics", i))
        for problem in metric.problems:
            yield replace(problem, key=("metrics", i, *problem.key))
