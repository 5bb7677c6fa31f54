"""Getting a search's results from the evaluator, in the form that scikit-learn gives its own."""

import math
import warnings
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import _safe_indexing

from declcv.core.fit_warnings import one_at_a_time, one_line
from declcv.core.recipe import LIBRARIES, Recipe, package_of
from declcv.core.rows import Rows
from declcv.core.table import Table
from declcv.core.view import View
from declcv.engine.evaluator import Evaluator, Request
from declcv.engine.work import Job, Outcome, Setting
from declcv.searchcv.call import Call, Unshared
from declcv.searchcv.candidates import Converter
from declcv.searchcv.metrics import metrics_for

Results = dict[tuple[int, int], dict[str, Any]]
"""By the positions of the candidate and the split."""


def shared_results(
    call: Call, candidates: list[dict[str, Any]], splits: list[Any]
) -> tuple[Results, int, str | None]:
    """The results that the engine can vouch for, their fits, and why the first other one is missing."""
    converter, recipes, reasons = Converter(call), {}, []
    for position, params in enumerate(candidates):
        try:
            recipes[position] = converter.recipe(params)
        except Unshared as reason:
            reasons.append(str(reason))
    if not recipes:
        return {}, 0, reasons[0]
    try:
        outcomes, fits = _outcomes(call, recipes, splits, reasons)
    except Exception as error:  # scikit-learn may still manage, as with code that can't reach a worker.
        return {}, 0, str(error) if isinstance(error, Unshared) else one_line(error)
    results = {}
    for pair, outcome in outcomes.items():
        try:
            results[pair] = _as_result(call, outcome)
        except Unshared as reason:
            reasons.append(str(reason))
    return results, fits, next(iter(reasons), None)


def _outcomes(
    call: Call, recipes: dict[int, Recipe], splits: list[Any], reasons: list[str]
) -> tuple[dict[tuple[int, int], Outcome], int]:
    table, jobs = _table(call, list(recipes.values())), {}
    everyone = np.arange(len(table.y))
    for position, split in enumerate(splits):
        train, test = (everyone[np.asarray(rows)] for rows in split)
        if table.classes is not None and len(np.unique(table.truth[train])) < len(table.classes):
            reasons.append("a training set lacks a class")  # The engine would add columns for it.
            continue
        jobs[position] = Job(
            View(table.key, Rows(train)),
            (View(table.key, Rows(test)),),
            metrics_for(call, table, test),
            train_metrics=metrics_for(call, table, train) if call.search.return_train_score else (),
        )
    requests = [Request(job, list(recipes.values())) for job in jobs.values()]
    evaluator = _evaluated(requests, table, joblib.effective_n_jobs(call.search.n_jobs))
    outcomes = {(c, s): evaluator.outcome(jobs[s], recipes[c]) for c in recipes for s in jobs}
    return outcomes, evaluator.tally.model_fits


@one_at_a_time()
def _evaluated(requests: list[Request], table: Table, workers: int) -> Evaluator:
    """Each worker gets the native threads that joblib would give it."""
    setting = Setting({table.key: table}, None if workers == 1 else max(1, joblib.cpu_count() // workers))
    with Evaluator(setting, workers, head_start=True) as evaluator:
        evaluator.evaluate(requests)
    return evaluator


class _IndexedTable(Table):
    """Takes rows as scikit-learn does. A frame keeps its index, on which the user's own code may rely."""

    def features(self, index: np.ndarray, columns: np.ndarray | None = None) -> Any:
        rows = _safe_indexing(self.X, index)
        return rows if columns is None else _safe_indexing(rows, columns, axis=1)


def _table(call: Call, recipes: list[Recipe]) -> Table:
    classifiers = {issubclass(recipe.chain[-1].cls, ClassifierMixin) for recipe in recipes}
    y, weights = np.asarray(call.y), next(map(np.asarray, call.fit_params.values()), None)
    if len(classifiers) > 1 or (classifiers == {False} and y.dtype.kind not in "iuf"):
        raise Unshared("a regressor is searched beside a classifier, or on labels")
    if classifiers == {True} and y.dtype.kind == "f" and (y % 1).any():
        raise Unshared("a classifier is searched on a continuous target")
    own_code = any(package_of(code) not in LIBRARIES for recipe in recipes for code in recipe.code)
    kind = _IndexedTable if own_code or isinstance(call.X, pd.Series) else Table
    return kind(call.X, y, np.unique(y) if classifiers == {True} else None, weights)


def _as_result(call: Call, outcome: Outcome) -> dict[str, Any]:
    if outcome.error or not all(map(math.isfinite, outcome.scores[0] + outcome.train_scores)):
        raise Unshared(
            outcome.error or next(iter(outcome.failures.values()), "a score is not a finite number")
        )
    for text in outcome.warnings:
        name, _, message = text.partition(": ")
        try:
            warnings.warn_explicit(message, _category(name), __file__, 0, module="sklearn")
        except Warning as error:
            raise Unshared(f"a warning is set to be an error: {text}") from error

    def named(scores: tuple[float, ...]) -> Any:
        return dict(zip(call.scorers, scores, strict=True)) if call.is_multimetric else scores[0]

    result = {"fit_error": None, "test_scores": named(outcome.scores[0])}
    result |= {"fit_time": outcome.seconds, "score_time": 0.0}
    return result | ({"train_scores": named(outcome.train_scores)} if outcome.train_scores else {})


def _category(name: str) -> type[Warning]:
    """The class of a warning, which an outcome holds only by name."""
    classes = [Warning]
    for category in classes:
        if category.__name__ == name:
            return category
        classes += category.__subclasses__()
    return UserWarning
