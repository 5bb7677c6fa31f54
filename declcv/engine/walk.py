"""The default path: a walk through the prefix tree of a task's candidates."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.fit_warnings import caught_warnings
from declcv.core.recipe import Recipe
from declcv.core.roles.stopping import EarlyStopping
from declcv.core.rows import Rows
from declcv.core.table import Table
from declcv.core.view import View
from declcv.engine.branches import common_parts, fits_of
from declcv.engine.delivery import Delivery
from declcv.engine.fast.preprocessor import Preprocessor
from declcv.engine.fast.shuffled import prepare_for_shuffles
from declcv.engine.fast.wrappers import steps_of
from declcv.engine.fitter import ModelFitter
from declcv.engine.outcome import Outcome
from declcv.engine.plan import Bundle, Task, share_work
from declcv.engine.recent import Recent
from declcv.engine.reference import reference_outcome, takes_kernel
from declcv.engine.scorer import Scorer
from declcv.engine.setting import Setting
from declcv.engine.stage import Stage

REFIT_SHARE = 0.05
"""A walk stops early only if fitting its shared steps again would add at most this share to its work."""


@dataclass(frozen=True)
class _Node:
    """Bundles that have their first `depth` steps in common, and the stage after those steps."""

    stage: Stage
    bundles: Sequence[Bundle]
    depth: int = 0
    warnings: tuple[str, ...] = ()
    """The warnings of the steps so far."""
    seconds: float = 0
    """The time that it took to reach the stage."""
    seconds_each: float = 0
    """Each candidate's part of the time of the steps so far."""
    common_branches: Collection[str] = ()
    """The keys of the column branches that the next step has in common with its siblings."""

    @property
    def first(self) -> Recipe:
        """One of its candidates, which stands for all as far as the next step."""
        return self.bundles[0][0]


class Walk:
    """Runs a task, and yields its outcomes as they finish.

    The candidates' steps form a prefix tree. The walk goes depth first, and fits each node's step once.
    After `patience` seconds it stops early, once little shared work would be lost by that.
    `memory` holds what one process can reuse from task to task. `announce` is told whose fit comes next.
    """

    def __init__(
        self,
        setting: Setting,
        task: Task,
        patience: float = math.inf,
        memory: dict[str, Any] | None = None,
        announce: Callable[[Sequence[Bundle]], None] | None = None,
    ) -> None:
        self._setting = setting
        self._task = task
        self._job = task.job
        self._patience = patience
        self._memory = {} if memory is None else memory
        self._announce = announce or (lambda bundles: None)
        self._scorer = Scorer(setting.tables, self._job, task.complete)
        self._started = time.perf_counter()

    def __iter__(self) -> Iterator[Delivery]:
        if self._setting.reference:
            return self._fit_pipelines()
        # Sets with a shuffled column are many, so a whole pipeline responds to one at a time.
        if any(view.column is not None for view in self._job.tests):
            return self._fit_pipelines(prepare_for_shuffles)
        return self._fit_pipelines() if self._job.inspect else self._walk_tree()

    def _out_of_patience(self, refit_seconds: float = 0) -> bool:
        """Whether to hand back the rest of the task, at the cost of redoing `refit_seconds` of work."""
        return time.perf_counter() - self._started > max(self._patience, refit_seconds / REFIT_SHARE)

    def _fit_pipelines(self, adapt: Callable[[Any], None] | None = None) -> Iterator[Delivery]:
        """Fit a whole `Pipeline` for each candidate. `adapt` may change it once it is fitted."""
        for recipe in chain.from_iterable(self._task.bundles):
            self._announce([(recipe,)])
            started = time.perf_counter()
            outcome = reference_outcome(recipe, self._setting.tables, self._job, self._scorer, adapt)
            outcome = replace(outcome, seconds=time.perf_counter() - started)
            step_fits = sum(len(fits_of(step)) for step in recipe.chain[:-1])
            yield Delivery(self._job.key, {recipe.key: outcome}, model_fits=1, preprocessing_fits=step_fits)
            if self._out_of_patience():
                return

    def _walk_tree(self) -> Iterator[Delivery]:
        """Go through the prefix tree, with a delivery for each step and for each bundle's models."""
        # Only the nodes still to do hold on to a stage, so its memory is freed after its last use.
        todo = self._roots()
        while todo:
            node = todo.pop()
            delivery = Delivery(self._job.key)
            started = time.perf_counter()
            self._announce(node.bundles)
            candidate = node.first
            if step := _step_at(candidate, node.depth):
                todo += self._fit_step(step, node, delivery)
            else:
                self._fit_models(node, delivery)
            seconds = time.perf_counter() - started
            del node
            yield delivery
            if delivery.outcomes and todo and self._out_of_patience():
                refit_seconds = todo[-1].seconds
                if share_work(candidate, todo[-1].first):
                    refit_seconds += seconds
                if self._out_of_patience(refit_seconds):
                    return

    def _roots(self) -> list[_Node]:
        """The nodes of the first steps. Candidates that stop early or take a kernel start from other rows."""
        table = self._job.train.source(self._setting.tables)

        def input_of(bundle: Bundle) -> tuple[bool, EarlyStopping | None]:
            return takes_kernel(bundle[0], table), bundle[0].stopping

        roots = []
        for (kernel, stopping), bundles in groupby(self._task.bundles, input_of):
            stage = self._first_stage(table, kernel, stopping)
            roots += _children(_Node(stage, list(bundles), seconds=time.perf_counter() - self._started))
        return roots

    def _first_stage(self, table: Table, kernel: bool, stopping: EarlyStopping | None) -> Stage:
        """The job's rows before any step, with those for early stopping set aside.

        With `kernel`, the features are a precomputed kernel, of which only the training rows' columns are
        taken.
        """
        views = [self._job.train, *self._scorer.sets]
        train = self._job.train.rows.index
        if stopping:
            train, held_out = (train[side] for side in stopping.split(table.roles(train)))
            views[0] = View(table.key, Rows(train))
            if len(held_out):  # The rows to stop on go through the steps as one more set.
                views.append(View(table.key, Rows(held_out)))
        X, *sets = (view.features(self._setting.tables, train if kernel else None) for view in views)
        roles = table.roles(train)
        threads = self._setting.threads or 0
        stage = Stage(X, roles.y, sets, table.target, roles.weights, roles.groups, roles.time, threads)
        stage.stopping = (stopping, table.roles(held_out)) if stopping else None
        stage.key = kernel, *((view.table, view.rows.key) for view in views)
        stage.target_key = self._job.train.key, stopping
        stage.recent = self._memory.setdefault("recent", Recent())
        if all(view.table == table.key for view in views) and isinstance(table.X, pd.DataFrame):
            stage.origin = table.X, np.concatenate([view.rows.index for view in views])
        return stage

    def _fit_step(self, step: Recipe, node: _Node, delivery: Delivery) -> list[_Node]:
        """Fit the node's next step, and return the nodes after it. If it fails, so do all its candidates."""
        preprocessor = Preprocessor(self._memory)
        started = time.perf_counter()
        try:
            with caught_warnings() as warned:
                stage = preprocessor.apply(step, node.stage, node.common_branches)
        except Exception as error:
            failure = Outcome.failure(error, (*node.warnings, *warned))
            delivery.outcomes = {recipe.key: failure for bundle in node.bundles for recipe in bundle}
            return []
        finally:
            delivery.preprocessing_fits = preprocessor.fits
        delivery.notes |= preprocessor.notes
        seconds = time.perf_counter() - started
        after = _Node(
            stage,
            node.bundles,
            depth=node.depth + 1,
            warnings=(*node.warnings, *warned),
            seconds=node.seconds + seconds,
            seconds_each=node.seconds_each + seconds / sum(map(len, node.bundles)),
        )
        return _children(after)

    def _fit_models(self, node: _Node, delivery: Delivery) -> None:
        """Fit the models of a leaf, which has one bundle, and put their outcomes in the delivery."""
        bundle = node.bundles[0]
        fitter = ModelFitter(self._scorer, node.warnings, node.seconds_each)
        outcomes = fitter.outcomes([steps_of(recipe)[-1] for recipe in bundle], node.stage)
        delivery.outcomes = {recipe.key: outcome for recipe, outcome in zip(bundle, outcomes, strict=True)}
        delivery.model_fits = fitter.fits
        delivery.notes = fitter.notes


def _step_at(candidate: Recipe, depth: int) -> Recipe | None:
    """The candidate's preprocessing step at this depth, or `None` if its model is there."""
    steps = steps_of(candidate)
    return steps[depth] if depth < len(steps) - 1 else None


def _children(node: _Node) -> list[_Node]:
    """A prefix tree node's children: one for each distinct next step, and for each bundle's models.

    They are in reverse order, since the walk takes them from the end of its list.
    """
    steps = [_step_at(bundle[0], node.depth) for bundle in node.bundles]
    distinct = {step.key: step for step in steps if step}
    common = common_parts(distinct.values()) if len(distinct) > 1 else ()
    groups: dict[object, list[Bundle]] = {}
    for bundle, step in zip(node.bundles, steps, strict=True):
        groups.setdefault(step.key if step else bundle, []).append(bundle)
    node.stage.readers = len(groups)
    return [replace(node, bundles=bundles, common_branches=common) for bundles in reversed(groups.values())]
