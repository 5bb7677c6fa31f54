"""The reference path: one plain `Pipeline` per candidate and training set, and scikit-learn's scorers."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from declcv.core.fit_warnings import caught_warnings
from declcv.core.recipe import Recipe
from declcv.core.responses import Fitted
from declcv.core.roles.stopping import stopping_facts
from declcv.core.table import Table
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.engine.scorer import Scorer


def takes_kernel(recipe: Recipe, table: Table) -> bool:
    """Whether the recipe takes the table's features as a precomputed kernel, whose columns are rows too."""
    first = recipe.chain[0]
    square = getattr(table.X, "shape", ()) == (len(table.y),) * 2
    return square and hasattr(first.cls, "__sklearn_tags__") and get_tags(first.build()).input_tags.pairwise


def fit_pipeline(recipe: Recipe, table: Table, train: np.ndarray) -> Any:
    """The recipe as a plain `Pipeline`, fitted on the table's rows at these positions."""
    roles = table.roles(train)
    if recipe.stopping:
        fitted_on, stopped_on = (train[side] for side in recipe.stopping.split(roles))
        roles = table.roles(fitted_on)
        stop_roles = table.roles(stopped_on)
        return recipe.stopping.fit(
            recipe.build(roles), table.features(fitted_on), roles, table.features(stopped_on), stop_roles
        )
    return roles.fit(
        recipe.build(roles), table.features(train, train if takes_kernel(recipe, table) else None)
    )


def reference_outcome(
    recipe: Recipe,
    tables: Mapping[str, Table],
    job: Job,
    scorer: Scorer,
    adapt: Callable[[Any], None] | None = None,
) -> Outcome:
    """The outcome of a recipe on a job, from a plain `Pipeline`. An error becomes a failed outcome.

    `adapt` may change the fitted pipeline before it responds.
    """
    table = job.train.source(tables)
    train = job.train.rows.index
    with caught_warnings() as warned:
        try:
            pipeline = fit_pipeline(recipe, table, train)
            if adapt:
                adapt(pipeline)
            columns = train if takes_kernel(recipe, table) else None
            fitted = Fitted.of(pipeline, scorer.sets)

            def call(method: str, i: int) -> Any:
                return getattr(pipeline, method)(scorer.sets[i].features(tables, columns))

            facts = stopping_facts(pipeline) if recipe.stopping else {}
            outcome = scorer.outcome(replace(fitted, call=call, facts=facts), table.target)
            if job.inspect:
                outcome = replace(outcome, facts={**outcome.facts, **job.inspect(pipeline)})
        except Exception as error:
            outcome = Outcome.failure(error)
    return replace(outcome, warnings=tuple(warned))
