"""The default path: a walk through the prefix tree of a task's candidates."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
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

# A walk is cut short only when refitting its prefix would add at most this share to the work done.
REFIT_SHARE = 0.05


@dataclass(frozen=True)
class _Node:
    """Bundles that have `depth` steps in common, the stage after those, and what that stage cost."""

    stage: Stage
    bundles: Sequence[Bundle]
    depth: int = 0
    warnings: tuple[str, ...] = ()
    seconds: float = 0
    common: Collection[str] = ()
    share: float = 0
    """Each candidate's part of the time that the steps took."""


class Walk:
    """Yields the outcomes of a task as they finish.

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
        self._memory, self._announce = {} if memory is None else memory, announce or (lambda bundles: None)
        self._setting, self._task, self._patience = setting, task, patience
        self._job = task.job
        self._scorer = Scorer(setting.tables, self._job, task.complete)
        self._started = time.perf_counter()

    def __iter__(self) -> Iterator[Delivery]:
        # Sets with a shuffled column are many, so a whole pipeline answers for one at a time.
        shuffled = any(view.column is not None for view in self._job.tests)
        if shuffled and not self._setting.reference:
            return self._plainly(prepare_for_shuffles)
        return self._plainly() if self._setting.reference or self._job.inspect else self._sharing()

    def _out_of_patience(self, refit_seconds: float = 0) -> bool:
        return time.perf_counter() - self._started > max(self._patience, refit_seconds / REFIT_SHARE)

    def _plainly(self, adapt: Callable[[Any], None] | None = None) -> Iterator[Delivery]:
        for recipe in (recipe for bundle in self._task.bundles for recipe in bundle):
            self._announce([(recipe,)])
            started = time.perf_counter()
            outcome = reference_outcome(recipe, self._setting.tables, self._job, self._scorer, adapt)
            outcomes = {recipe.key: replace(outcome, seconds=time.perf_counter() - started)}
            yield Delivery(self._job.key, outcomes, 1, sum(len(fits_of(step)) for step in recipe.chain[:-1]))
            if self._out_of_patience():
                return

    def _sharing(self) -> Iterator[Delivery]:
        # Only the nodes still to do hold on to a stage, so its memory is freed after its last use.
        todo = self._roots()
        while todo:
            node, delivery, started = todo.pop(), Delivery(self._job.key), time.perf_counter()
            self._announce(node.bundles)
            if self._step(node.bundles[0], node.depth) is None:
                self._fit_bundle(node.bundles[0], node, delivery)
            else:
                todo += self._descend(node, delivery)
            bundle, seconds = node.bundles[0], time.perf_counter() - started
            del node
            yield delivery
            if delivery.outcomes and todo and self._out_of_patience():
                lost = todo[-1].seconds + (seconds if share_work(bundle[0], todo[-1].bundles[0][0]) else 0)
                if self._out_of_patience(lost):
                    return

    def _step(self, bundle: Bundle, depth: int) -> Recipe | None:
        """The bundle's preprocessing step at this depth, or `None` if its model comes next."""
        chain = steps_of(bundle[0])
        return chain[depth] if depth < len(chain) - 1 else None

    def _roots(self) -> list[_Node]:
        table, roots = self._job.train.source(self._setting.tables), []
        for (kernel, stopping), bundles in groupby(
            self._task.bundles, lambda bundle: (takes_kernel(bundle[0], table), bundle[0].stopping)
        ):
            stage = self._first_stage(table, kernel, stopping)
            roots += self._children(_Node(stage, list(bundles), seconds=time.perf_counter() - self._started))
        return roots

    def _first_stage(self, table: Table, kernel: bool, stopping: EarlyStopping | None) -> Stage:
        views, train = [self._job.train, *self._scorer.sets], self._job.train.rows.index
        if stopping:  # The rows to stop on go through the steps as one more set, if there are any.
            train, held = (train[side] for side in stopping.split(table.roles(train)))
            views[0] = View(table.key, Rows(train))
            views += [View(table.key, Rows(held))] if len(held) else []
        X, *sets = (view.features(self._setting.tables, train if kernel else None) for view in views)
        roles, threads = table.roles(train), self._setting.threads or 0
        stage = Stage(X, roles.y, sets, table.target, roles.weights, roles.groups, roles.time, threads)
        stage.stopping = (stopping, table.roles(held)) if stopping else None
        stage.key = kernel, *((view.table, view.rows.key) for view in views)
        stage.target_key = self._job.train.key, stopping
        stage.recent = self._memory.setdefault("recent", Recent())
        if all(view.table == table.key for view in views) and isinstance(table.X, pd.DataFrame):
            stage.origin = table.X, np.concatenate([view.rows.index for view in views])
        return stage

    def _children(self, node: _Node) -> list[_Node]:
        """A node for each distinct next step and for each model, last first."""
        steps = [self._step(bundle, node.depth) for bundle in node.bundles]
        distinct = {step.key: step for step in steps if step}
        common = common_parts(distinct.values()) if len(distinct) > 1 else ()
        groups: dict[object, list[Bundle]] = {}
        for bundle, step in zip(node.bundles, steps, strict=True):
            groups.setdefault(step.key if step else bundle, []).append(bundle)
        node.stage.readers = len(groups)
        return [replace(node, bundles=bundles, common=common) for bundles in reversed(groups.values())]

    def _descend(self, node: _Node, delivery: Delivery) -> list[_Node]:
        step, preprocessor, started = (
            self._step(node.bundles[0], node.depth),
            Preprocessor(self._memory),
            time.perf_counter(),
        )
        assert step is not None
        try:
            with caught_warnings() as warned:
                stage = preprocessor.apply(step, node.stage, node.common)
        except Exception as error:
            failure = Outcome.failure(error, (*node.warnings, *warned))
            delivery.outcomes = {recipe.key: failure for bundle in node.bundles for recipe in bundle}
            return []
        finally:
            delivery.preprocessing_fits = preprocessor.fits
        delivery.notes |= preprocessor.notes
        seconds, texts = time.perf_counter() - started, (*node.warnings, *warned)
        share = node.share + seconds / sum(map(len, node.bundles))
        return self._children(
            _Node(stage, node.bundles, node.depth + 1, texts, node.seconds + seconds, (), share)
        )

    def _fit_bundle(self, bundle: Bundle, node: _Node, delivery: Delivery) -> None:
        fitter, models = ModelFitter(self._scorer), [steps_of(recipe)[-1] for recipe in bundle]
        for recipe, outcome in zip(bundle, fitter.outcomes(models, node.stage), strict=True):
            texts = tuple(dict.fromkeys(node.warnings + outcome.warnings))
            delivery.outcomes[recipe.key] = replace(
                outcome, warnings=texts, seconds=outcome.seconds + node.share
            )
        delivery.model_fits, delivery.notes = fitter.fits, fitter.notes
