"""The reference path: one plain `Pipeline` per candidate and training set, and scikit-learn's scorers."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from declcv.engine.caught import caught_warnings
from declcv.engine.recipe import Grouped, Recipe
from declcv.engine.responses import Fitted
from declcv.engine.work import Job, Outcome, Scorer, Table


def takes_kernel(recipe: Recipe, table: Table) -> bool:
    """Whether the features are a precomputed kernel, whose columns stand for rows too."""
    first = recipe.chain[0]
    square = table.X.shape[0] == table.X.shape[1]
    return square and hasattr(first.cls, "__sklearn_tags__") and get_tags(first.build()).input_tags.pairwise


def fit_pipeline(recipe: Recipe, table: Table, train: np.ndarray) -> Any:
    y = table.y[train]
    pipeline = recipe.build(None if table.groups is None else Grouped(y, table.groups[train]))
    keywords = {}
    if table.weights is not None:
        path, step = "", pipeline
        while isinstance(step, Pipeline):
            name, step = step.steps[-1]
            path += f"{name}__"
        keywords[f"{path}sample_weight"] = table.weights[train]
    return pipeline.fit(table.features(train, train if takes_kernel(recipe, table) else None), y, **keywords)


def reference_outcome(recipe: Recipe, table: Table, job: Job, scorer: Scorer) -> Outcome:
    train = job.train.index
    with caught_warnings() as warned:
        try:
            pipeline = fit_pipeline(recipe, table, train)
            columns = train if takes_kernel(recipe, table) else None
            fitted = Fitted.of(pipeline, scorer.sets)

            def call(method: str, i: int) -> Any:
                return getattr(pipeline, method)(table.features(scorer.sets[i], columns))

            outcome = scorer.outcome(replace(fitted, call=call), table.classes)
        except Exception as error:
            outcome = Outcome.failure(error)
    return replace(outcome, warnings=tuple(warned))
