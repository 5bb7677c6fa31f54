"""Fitting the models of one bundle: by a sweep where one applies, and otherwise one by one."""

import time
from collections.abc import Sequence
from dataclasses import replace

from declcv.core.fit_warnings import caught_warnings, one_line
from declcv.core.recipe import Recipe
from declcv.engine.fast.arrays import FOR_MODELS, as_numbers
from declcv.engine.fast.bins import sharing_bins
from declcv.engine.fast.mirror import Declined
from declcv.engine.fast.registry import SWEEPS
from declcv.engine.fast.sweeps.base import Sweep
from declcv.engine.outcome import Outcome
from declcv.engine.scorer import Scorer
from declcv.engine.stage import Stage


class ModelFitter:
    """Scores models that differ only in a sweep's arguments, and counts the fits."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self.fits = 0
        self.notes: set[str] = set()

    def outcomes(self, models: Sequence[Recipe], stage: Stage) -> list[Outcome]:
        first, started = models[0], time.perf_counter()
        if all(model.is_simple for model in models) and FOR_MODELS.serves(first.label):
            stage = as_numbers(stage)
        sweep = SWEEPS.get(first.label)
        if not (sweep and (sweep.alone or len(models) > 1) and not sweep.objection(first)):
            return [self._fitted(model, stage) for model in models]
        answers = self._swept(sweep, models, stage)
        seconds = (time.perf_counter() - started) / len(models)
        return [
            replace(answer, seconds=seconds)
            if isinstance(answer, Outcome)
            else self._fitted_instead(model, stage, sweep, answer)
            for model, answer in zip(models, answers, strict=True)
        ]

    def _swept(self, sweep: Sweep, models: Sequence[Recipe], stage: Stage) -> list[Outcome | Exception]:
        """Each model's outcome, or what kept the sweep from giving it."""
        answers: list[Outcome | Exception] = []
        try:
            with caught_warnings() as shared:
                answer = sweep.prepare(models, stage)
        except Exception as error:
            if not sweep.alone or len(models) == 1 or isinstance(error, Declined):
                return [error] * len(models)
            return [self._swept(sweep, [model], stage)[0] for model in models]
        for model in models:
            try:
                with caught_warnings() as warned:
                    outcome = self._scorer.outcome(stage.decode(answer(model)), stage.target, strict=True)
            except Exception as error:
                answers.append(error)
            else:
                texts = tuple(dict.fromkeys(shared + warned))
                answers.append(replace(outcome, warnings=texts) if texts else outcome)
        answered = sum(isinstance(found, Outcome) for found in answers)
        self.fits += answered if sweep.fits_each else bool(answered)
        return answers

    def _fitted_instead(self, model: Recipe, stage: Stage, sweep: Sweep, error: Exception) -> Outcome:
        """If the plain fit fails too, the fault is the candidate's, and the outcome says what it is."""
        outcome = self._fitted(model, stage)
        if not (isinstance(error, Declined) or outcome.error or outcome.failures):
            self.notes.add(f"the {sweep.name} sweep failed, so plain fits were made: {one_line(error)}")
        return outcome

    def _fitted(self, model: Recipe, stage: Stage) -> Outcome:
        self.fits += 1
        started = time.perf_counter()
        with caught_warnings() as warned:
            try:
                fitted = stage.responses(stage.fit(sharing_bins(model, stage)))
                outcome = self._scorer.outcome(stage.decode(fitted), stage.target)
            except Exception as error:
                outcome = Outcome.failure(error)
        return replace(outcome, warnings=tuple(warned), seconds=time.perf_counter() - started)
