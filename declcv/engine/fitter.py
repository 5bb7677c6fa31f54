"""Fitting the models of one bundle: by a sweep where one applies, and otherwise one by one."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from declcv.core.fit_warnings import caught_warnings, one_line
from declcv.core.recipe import Recipe
from declcv.engine.fast.arrays import FOR_MODELS, as_numbers
from declcv.engine.fast.bins import sharing_bins
from declcv.engine.fast.mirror import Declined
from declcv.engine.fast.registry import SWEEPS
from declcv.engine.fast.sweeps.base import Sweep
from declcv.engine.fast.wrappers import sweep_each_target
from declcv.engine.outcome import Outcome
from declcv.engine.scorer import Scorer
from declcv.engine.stage import Stage


class ModelFitter:
    """Fits and scores the models of one bundle, and counts the fits.

    Each outcome is charged with the `warnings` of the steps before the model, and `seconds` of their time.
    """

    def __init__(self, scorer: Scorer, warnings: tuple[str, ...], seconds: float) -> None:
        self._scorer = scorer
        self._step_warnings = warnings
        self._step_seconds = seconds
        self.fits = 0
        self.notes: set[str] = set()

    def outcomes(self, models: Sequence[Recipe], stage: Stage) -> list[Outcome]:
        """Each model's outcome on the stage. The models differ only in the arguments of a sweep."""
        started = time.perf_counter()
        first = models[0]
        if all(model.is_simple for model in models) and FOR_MODELS.serves(first.label):
            stage = as_numbers(stage)
        sweep = SWEEPS.get(first.label)
        if sweep is None or sweep.objection(first) or (len(models) == 1 and not sweep.alone):
            return [self._fit_plainly(model, stage) for model in models]
        answers = self._sweep(sweep, models, stage)
        seconds = (time.perf_counter() - started) / len(models)
        outcomes = []
        for model, answer in zip(models, answers, strict=True):
            if isinstance(answer, Outcome):
                outcomes.append(self._with_costs_of_steps(answer, answer.warnings, seconds))
            else:
                outcomes.append(self._fall_back(model, stage, sweep, answer))
        return outcomes

    def _sweep(self, sweep: Sweep, models: Sequence[Recipe], stage: Stage) -> list[Outcome | Exception]:
        """Each model's outcome by the sweep, or the error that kept the sweep from giving it."""
        try:
            with caught_warnings() as shared_warnings:
                prepare = partial(sweep_each_target, sweep) if stage.per_target else sweep.prepare
                answer = prepare(models, stage)
        except Exception as error:
            if not sweep.alone or len(models) == 1 or isinstance(error, Declined):
                return [error] * len(models)
            # One model may be at fault, and the others' numbers mustn't depend on that.
            return [self._sweep(sweep, [model], stage)[0] for model in models]
        answers: list[Outcome | Exception] = []
        with caught_warnings() as warned:  # One block for all: opening it costs as much as a quick score.
            for model in models:
                warned.clear()
                try:
                    outcome = self._scorer.outcome(stage.decode(answer(model)), stage.target, strict=True)
                except Exception as error:
                    answers.append(error)
                    continue
                if shared_warnings or warned:
                    outcome = replace(outcome, warnings=(*shared_warnings, *warned))
                answers.append(outcome)
        answered = sum(isinstance(found, Outcome) for found in answers)
        self.fits += answered if sweep.fits_each else min(answered, 1)
        return answers

    def _fall_back(self, model: Recipe, stage: Stage, sweep: Sweep, error: Exception) -> Outcome:
        """The outcome of a plain fit, in place of a sweep that raised this error.

        If the plain fit fails too, the fault is the candidate's. Otherwise it is the sweep's, and is noted.
        """
        outcome = self._fit_plainly(model, stage)
        if not (isinstance(error, Declined) or outcome.error or outcome.failures):
            self.notes.add(f"the {sweep.name} sweep failed, so plain fits were made: {one_line(error)}")
        return outcome

    def _fit_plainly(self, model: Recipe, stage: Stage) -> Outcome:
        """The outcome of the model's own `fit` on the stage. An error becomes a failed outcome."""
        if stage.per_target:
            model = stage.per_target.with_args(estimator=model)
        self.fits += 1
        started = time.perf_counter()
        with caught_warnings() as warned:
            try:
                fitted = stage.responses(stage.fit(sharing_bins(model, stage)))
                outcome = self._scorer.outcome(stage.decode(fitted), stage.target)
            except Exception as error:
                outcome = Outcome.failure(error)
        return self._with_costs_of_steps(outcome, warned, time.perf_counter() - started)

    def _with_costs_of_steps(self, outcome: Outcome, warnings: Sequence[str], seconds: float) -> Outcome:
        """The outcome with its model's `warnings` and `seconds`, plus those of its preprocessing."""
        distinct = tuple(dict.fromkeys((*self._step_warnings, *warnings)))
        return replace(outcome, warnings=distinct, seconds=self._step_seconds + seconds)
