"""The default path: a walk through the prefix tree of a task's candidates."""

import math
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, cast

import numpy as np
import pandas as pd

from declcv.core.fit_warnings import caught_warnings, one_line
from declcv.core.recipe import Recipe
from declcv.engine.branches import common_parts, fits_of
from declcv.engine.fast.arrays import FOR_MODELS, as_numbers
from declcv.engine.fast.mirror import Declined
from declcv.engine.fast.preprocessor import Preprocessor
from declcv.engine.fast.registry import SWEEPS
from declcv.engine.fast.sweeps.base import Sweep
from declcv.engine.plan import Task, Unit, share_work
from declcv.engine.reference import reference_outcome, takes_kernel
from declcv.engine.scorer import Scorer
from declcv.engine.stage import Stage
from declcv.engine.work import Outcome, Setting

# A walk is cut short only when refitting its prefix would add at most this share to the work done.
REFIT_SHARE = 0.05


@dataclass
class Batch:
    """Finished outcomes of the job with this key, by recipe key, and the fits that they took."""

    job: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    model_fits: int = 0
    preprocessing_fits: int = 0
    setup_seconds: float = 0
    """The time before the first model, which both halves of a divided task would spend."""
    seconds: float = 0
    """The time after that."""
    notes: set[str] = field(default_factory=set)
    unfinished: list[str] = field(default_factory=list)
    """The recipes whose fit was under way when the batch was cut off."""

    def extend(self, other: "Batch") -> None:
        self.outcomes |= other.outcomes
        self.notes |= other.notes
        self.model_fits += other.model_fits
        self.preprocessing_fits += other.preprocessing_fits


@dataclass(frozen=True)
class _Node:
    """Units that have `depth` steps in common, the stage after those, and what that stage cost."""

    stage: Stage
    units: Sequence[Unit]
    depth: int = 0
    warnings: tuple[str, ...] = ()
    seconds: float = 0
    common: Collection[str] = ()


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
        announce: Callable[[Sequence[Unit]], None] | None = None,
    ) -> None:
        self._memory, self._announce = {} if memory is None else memory, announce or (lambda units: None)
        self._setting, self._task, self._patience = setting, task, patience
        self._job = task.job
        self._scorer = Scorer(setting.tables, self._job, task.complete)
        self._started = time.perf_counter()

    def __iter__(self) -> Iterator[Batch]:
        if self._setting.reference or self._job.inspect:
            return self._plainly()
        return self._sharing()

    def _out_of_patience(self, refit_seconds: float = 0) -> bool:
        return time.perf_counter() - self._started > max(self._patience, refit_seconds / REFIT_SHARE)

    def _plainly(self) -> Iterator[Batch]:
        for (recipe,) in self._task.units:
            self._announce([(recipe,)])
            outcome = reference_outcome(recipe, self._setting.tables, self._job, self._scorer)
            yield Batch(
                self._job.key, {recipe.key: outcome}, 1, sum(len(fits_of(step)) for step in recipe.chain[:-1])
            )
            if self._out_of_patience():
                return

    def _sharing(self) -> Iterator[Batch]:
        # Only the nodes still to do hold on to a stage, so its memory is freed after its last use.
        todo = self._roots()
        while todo:
            node, batch, started = todo.pop(), Batch(self._job.key), time.perf_counter()
            self._announce(node.units)
            if self._step(node.units[0], node.depth) is None:
                self._fit_unit(node.units[0], node, batch)
            else:
                todo += self._descend(node, batch)
            unit, seconds = node.units[0], time.perf_counter() - started
            del node
            yield batch
            if batch.outcomes and todo and self._out_of_patience():
                lost = todo[-1].seconds + (seconds if share_work(unit[0], todo[-1].units[0][0]) else 0)
                if self._out_of_patience(lost):
                    return

    def _step(self, unit: Unit, depth: int) -> Recipe | None:
        """The unit's preprocessing step at this depth, or `None` if its model comes next."""
        chain = unit[0].chain
        return chain[depth] if depth < len(chain) - 1 else None

    def _roots(self) -> list[_Node]:
        tables, views, roots = self._setting.tables, (self._job.train, *self._scorer.sets), []
        table, train = views[0].source(tables), views[0].rows.index
        for kernel, units in groupby(self._task.units, lambda unit: takes_kernel(unit[0], table)):
            X, *sets = (view.features(tables, train if kernel else None) for view in views)
            roles, threads = table.roles(train), self._setting.threads or 0
            stage = Stage(X, roles.y, sets, table.classes, roles.weights, roles.groups, roles.time, threads)
            as_given = all(view.table == table.key and view.column is None for view in views)
            if as_given and isinstance(table.X, pd.DataFrame):
                stage.origin = table.X, np.concatenate([view.rows.index for view in views])
            roots += self._children(_Node(stage, list(units), seconds=time.perf_counter() - self._started))
        return roots

    def _children(self, node: _Node) -> list[_Node]:
        """A node for each distinct next step and for each model, last first."""
        steps = [self._step(unit, node.depth) for unit in node.units]
        distinct = {step.key: step for step in steps if step}
        common = common_parts(distinct.values()) if len(distinct) > 1 else ()
        groups: dict[object, list[Unit]] = {}
        for unit, step in zip(node.units, steps, strict=True):
            groups.setdefault(step.key if step else unit, []).append(unit)
        node.stage.private = len(groups) == 1
        return [replace(node, units=units, common=common) for units in reversed(groups.values())]

    def _descend(self, node: _Node, batch: Batch) -> list[_Node]:
        step, preprocessor, started = (
            self._step(node.units[0], node.depth),
            Preprocessor(self._memory),
            time.perf_counter(),
        )
        assert step is not None
        try:
            with caught_warnings() as warned:
                stage = preprocessor.apply(step, node.stage, node.common)
        except Exception as error:
            failure = Outcome.failure(error, (*node.warnings, *warned))
            batch.outcomes = {recipe.key: failure for unit in node.units for recipe in unit}
            return []
        finally:
            batch.preprocessing_fits = preprocessor.fits
        batch.notes |= preprocessor.notes
        seconds = node.seconds + time.perf_counter() - started
        return self._children(_Node(stage, node.units, node.depth + 1, (*node.warnings, *warned), seconds))

    def _fit_unit(self, unit: Unit, node: _Node, batch: Batch) -> None:
        models = {recipe.key: recipe.chain[-1] for recipe in unit}
        first = unit[0].chain[-1]
        simple = all(model.is_simple for model in models.values()) and FOR_MODELS.serves(first.label)
        stage, sweep = as_numbers(node.stage) if simple else node.stage, SWEEPS.get(first.label)
        answers: dict[str, Outcome | Exception] = {}
        if sweep and (sweep.alone or len(unit) > 1) and not sweep.objection(first):
            answers = self._swept(sweep, models, stage, batch)
        for member, model in models.items():
            answer = answers.get(member)
            outcome = answer if isinstance(answer, Outcome) else self._fitted(model, stage, batch)
            unexpected = isinstance(answer, Exception) and not isinstance(answer, Declined)
            if sweep and unexpected and not (outcome.error or outcome.failures):
                cause = one_line(cast(Exception, answer))
                batch.notes.add(f"the {sweep.name} sweep failed, so plain fits were made: {cause}")
            if node.warnings:
                outcome = replace(outcome, warnings=tuple(dict.fromkeys(node.warnings + outcome.warnings)))
            batch.outcomes[member] = outcome

    def _swept(
        self, sweep: Sweep, models: dict[str, Recipe], stage: Stage, batch: Batch
    ) -> dict[str, Outcome | Exception]:
        """Each model's outcome, or what kept the sweep from giving it."""
        answers: dict[str, Outcome | Exception] = {}
        recipes = list(models.values())
        try:
            with caught_warnings() as shared:
                answer = sweep.prepare(recipes, stage)
        except Exception as error:
            if not sweep.alone or len(models) == 1:
                return dict.fromkeys(models, error)
            for member, model in models.items():
                answers |= self._swept(sweep, {member: model}, stage, batch)
            return answers
        for member, model in models.items():
            try:
                with caught_warnings() as warned:
                    outcome = self._scorer.outcome(answer(model), stage.classes, strict=True)
            except Exception as error:
                answers[member] = error
            else:
                texts = tuple(dict.fromkeys(shared + warned))
                answers[member] = replace(outcome, warnings=texts) if texts else outcome
        answered = sum(isinstance(found, Outcome) for found in answers.values())
        batch.model_fits += answered if sweep.fits_each else bool(answered)
        return answers

    def _fitted(self, model: Recipe, stage: Stage, batch: Batch) -> Outcome:
        batch.model_fits += 1
        with caught_warnings() as warned:
            try:
                outcome = self._scorer.outcome(stage.fitted(model), stage.classes)
            except Exception as error:
                outcome = Outcome.failure(error)
        return replace(outcome, warnings=tuple(warned)) if warned else outcome
