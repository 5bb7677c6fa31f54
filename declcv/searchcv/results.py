"""The results of a search that come from the engine, in the form that scikit-learn gives its own."""

import math
import warnings
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import _safe_indexing

from declcv.core.fit_warnings import one_line
from declcv.core.locks import one_at_a_time
from declcv.core.recipe import LIBRARIES, Recipe, package_of
from declcv.core.rows import Rows
from declcv.core.table import Table
from declcv.core.target import Target
from declcv.core.view import View
from declcv.engine.evaluator import Evaluator, Request
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.engine.setting import Setting
from declcv.searchcv.call import Call, Unshared
from declcv.searchcv.candidates import Converter, EngineCandidate
from declcv.searchcv.generators import GeneratorSnapshot
from declcv.searchcv.metrics import has_every_class, metrics_for
from declcv.targets import Classes, Number

Pair = tuple[int, int]
"""The positions of a candidate and of a split."""


@dataclass
class SharedResults:
    """The results of a search that the engine can vouch for."""

    results: dict[Pair, dict[str, Any]] = field(default_factory=dict)
    """In the form that scikit-learn's `_fit_and_score` returns."""
    candidates: dict[int, EngineCandidate] = field(default_factory=dict)
    """Those that were given to the engine, by position."""
    model_fits: int = 0
    reasons: list[str] = field(default_factory=list)
    """Why the other results are missing."""


def shared_results(call: Call, candidates: list[dict[str, Any]], splits: list[Any]) -> SharedResults:
    """Have the engine fit every candidate on every split, as far as it would get scikit-learn's result."""
    shared = SharedResults()
    converter = Converter(call)
    for position, params in enumerate(candidates):
        try:
            shared.candidates[position] = converter.candidate(params)
        except Unshared as reason:
            shared.reasons.append(str(reason))
    if not shared.candidates:
        return shared
    generators = GeneratorSnapshot((call.estimator, candidates, call.scorers))
    try:
        _add_results(shared, call, splits, generators)
    except Unshared as reason:
        return SharedResults(reasons=[str(reason)])
    except Exception as error:  # scikit-learn may still manage, as with code that can't reach a worker.
        return SharedResults(reasons=[one_line(error)])
    finally:
        if generators.has_changed():
            generators.restore()
    return shared


def _add_results(shared: SharedResults, call: Call, splits: list[Any], generators: GeneratorSnapshot) -> None:
    """Fit the candidates that `shared` lists on every split, and put the results into it.

    A result that might not be scikit-learn's is left out, with a reason. Raises `Unshared` if all might not
    be.
    """
    recipes = [candidate.recipe for candidate in shared.candidates.values()]
    table = _table(call, recipes)
    jobs = {}
    for position, split in enumerate(splits):
        try:
            jobs[position] = _job(call, table, split)
        except Unshared as reason:
            shared.reasons.append(str(reason))
    evaluator = _evaluate([Request(job, recipes) for job in jobs.values()], table, call.workers, generators)
    shared.model_fits = evaluator.tally.model_fits
    for pair in product(shared.candidates, jobs):
        candidate, split = pair
        outcome = evaluator.outcome(jobs[split], shared.candidates[candidate].recipe)
        try:
            shared.results[pair] = _as_result(call, outcome)
        except Unshared as reason:
            shared.reasons.append(str(reason))


def _job(call: Call, table: Table, split: Any) -> Job:
    """The engine's job for a split, whose two sides may be positions or masks. Raises `Unshared`."""
    positions = np.arange(len(table.y))
    train, test = (positions[np.asarray(rows)] for rows in split)
    if not has_every_class(table, train):
        raise Unshared("a training set lacks a class")  # The engine would add columns for it.
    return Job(
        View(table.key, Rows(train)),
        (View(table.key, Rows(test)),),
        metrics_for(call, table, test),
        train_metrics=metrics_for(call, table, train) if call.search.return_train_score else (),
    )


@one_at_a_time()
def _evaluate(
    requests: list[Request], table: Table, workers: int, generators: GeneratorSnapshot
) -> Evaluator:
    """An evaluator that has answered the requests. Raises `Unshared` if the order of the fits mattered."""

    def stop_after_a_draw(finished: int, needed: int) -> None:
        """A progress callback that gives up once a fit has drawn from a generator that all fits share.

        The draws would then depend on the order of the fits, which is not scikit-learn's.
        """
        # With workers, scikit-learn's fits don't draw from this process's generators, or in any fixed order.
        if workers == 1 and generators.has_changed():
            raise Unshared("a fit or a score draws from a common generator, such as that of np.random.seed")

    # Each worker gets the native threads that joblib would give it.
    threads = None if workers == 1 else max(1, joblib.cpu_count() // workers)
    setting = Setting({table.key: table}, threads)
    with Evaluator(setting, workers, progress=stop_after_a_draw, head_start=True) as evaluator:
        evaluator.evaluate(requests)
    return evaluator


class _IndexedTable(Table):
    """Takes rows as scikit-learn does. A frame keeps its index, on which the user's own code may rely."""

    def features(self, index: np.ndarray, columns: np.ndarray | None = None) -> Any:
        """The features of the rows at `index`, taken as scikit-learn does: a frame keeps its row labels."""
        rows = _safe_indexing(self.X, index)
        return rows if columns is None else _safe_indexing(rows, columns, axis=1)


def _table(call: Call, recipes: list[Recipe]) -> Table:
    """The call's data as the engine holds it. Raises `Unshared` if y doesn't suit all the models."""
    y = np.asarray(call.y)
    classifies = [issubclass(recipe.chain[-1].cls, ClassifierMixin) for recipe in recipes]
    if all(classifies):
        if y.dtype.kind == "f" and (y % 1).any():
            raise Unshared("a classifier is searched on a continuous target")
        classes = np.unique(y)
        target: Target = Classes(classes=classes, positive_label=classes.tolist()[-1])
    elif any(classifies) or y.dtype.kind not in "iuf":
        raise Unshared("a regressor is searched beside a classifier, or on labels")
    else:
        target = Number()
    weights = next(map(np.asarray, call.fit_params.values()), None)
    has_user_code = any(package_of(code) not in LIBRARIES for recipe in recipes for code in recipe.code)
    table_class = _IndexedTable if has_user_code or isinstance(call.X, pd.Series) else Table
    return table_class(call.X, y, target, weights)


def _as_result(call: Call, outcome: Outcome) -> dict[str, Any]:
    """An outcome in the form of scikit-learn's `_fit_and_score`, whose warnings are given now.

    Raises `Unshared` for any failure, which scikit-learn must meet for itself.
    """
    if outcome.error:
        raise Unshared(outcome.error)
    (test_scores,) = outcome.scores
    if not all(map(math.isfinite, test_scores + outcome.train_scores)):
        raise Unshared(next(iter(outcome.failures.values()), "a score is not a finite number"))
    for text in outcome.warnings:
        name, _, message = text.partition(": ")
        try:
            warnings.warn_explicit(message, _category(name), __file__, 0, module="sklearn")
        except Warning as error:
            raise Unshared(f"a warning is set to be an error: {text}") from error

    def by_metric(scores: tuple[float, ...]) -> Any:
        """Scores as scikit-learn holds them: by the scorers' names if there are several, else the one."""
        return dict(zip(call.scorers, scores, strict=True)) if call.is_multimetric else scores[0]

    result = {
        "fit_error": None,
        "test_scores": by_metric(test_scores),
        "fit_time": outcome.seconds,
        "score_time": 0.0,
    }
    if outcome.train_scores:
        result["train_scores"] = by_metric(outcome.train_scores)
    return result


def _category(name: str) -> type[Warning]:
    """The class of a warning, which an outcome holds only by name."""
    classes = [Warning]
    for category in classes:
        if category.__name__ == name:
            return category
        classes += category.__subclasses__()
    return UserWarning
