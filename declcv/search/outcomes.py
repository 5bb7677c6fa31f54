"""A winner's outcomes: what the engine would answer if the winner, post-processed, were one candidate."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import Responses
from declcv.core.table import Table
from declcv.engine.evaluator import Detail, Request
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.search.pending import Pending, Requests
from declcv.search.postprocessor import Adjustment
from declcv.search.scoreboard import Scoreboard
from declcv.search.scores import LevelScores
from declcv.search.winner import Winner

WinnerFit = tuple[Job, Winner]
"""A winner, to be fitted on a job's training rows and scored on its test sets."""
_TruthAndWeights = tuple[np.ndarray, np.ndarray | None]
"""Some rows' truth and weights."""


def winner_outcomes(
    scoreboard: Scoreboard, tables: Mapping[str, Table], fits: Sequence[WinnerFit], detail: Detail
) -> Pending[list[Outcome]]:
    """Fit each winner's members on its job, and return the winner's post-processed responses and scores.

    The jobs may have any views of the `tables`. No time limit holds, since the winners have been chosen.
    """
    requests = []
    for job, winner in fits:
        recipes = scoreboard.candidates.recipes(winner.members)
        if _is_left_to_engine(job, winner):
            requests.append(Request(replace(job, timed=False), recipes, detail))
        else:
            requests.append(Request(_job_for_members(job), recipes, Detail.COMPLETE))
    yield Requests(requests)
    outcomes = []
    for (job, winner), request in zip(fits, requests, strict=True):
        by_member = [scoreboard.evaluator.outcome(request.job, recipe) for recipe in request.recipes]
        if _is_left_to_engine(job, winner):
            outcomes.append(by_member[0])
        else:
            outcomes.append(_outcome_from_members(by_member, job, winner, tables))
    return outcomes


def first_failure(outcomes: Iterable[Outcome], metric_name: str = "") -> str | None:
    """The first cause of failure among some outcomes: of a fit, or of the metric with this name."""
    for outcome in outcomes:
        if outcome.error or metric_name in outcome.failures:
            return outcome.error or outcome.failures[metric_name]
    return None


def _is_left_to_engine(job: Job, winner: Winner) -> bool:
    """Whether the engine's outcome for a candidate is already the winner's, with nothing to post-process.

    That is so if the winner is no blend, and has no adjustment but the threshold that the job applies.
    """
    return not winner.is_blend and winner.adjustments in ((), (job.threshold,))


def _job_for_members(job: Job) -> Job:
    """The job on which a winner's members are fitted, so that the winner can be scored on `job`.

    Scores on the training rows need responses to blend and adjust, so those rows become a last test set.
    """
    if not job.train_metrics:
        return replace(job, timed=False)
    kept = tuple(dict.fromkeys(job.metrics + job.kept + job.train_metrics))
    return replace(job, tests=(*job.tests, job.train), metrics=(), kept=kept, train_metrics=(), timed=False)


def _outcome_from_members(
    by_member: list[Outcome], job: Job, winner: Winner, tables: Mapping[str, Table]
) -> Outcome:
    """A winner's outcome on a job: its members' responses blended, adjusted and scored.

    `by_member` are their outcomes on `_job_for_members(job)`. If a member's fit failed, so has the winner.
    """
    for outcome in by_member:
        if outcome.error:
            return outcome
    warnings = tuple(dict.fromkeys(chain.from_iterable(outcome.warnings for outcome in by_member)))
    # A member's own cause says more than the error that it leads to here.
    inherited = {name: cause for outcome in by_member for name, cause in outcome.failures.items()}
    try:
        responses = [winner.respond(parts) for parts in zip(*(o.responses for o in by_member), strict=True)]
    except (ValueError, KeyError) as error:  # A response that an adjustment needs is missing or has gaps.
        return Outcome(warnings=warnings, error=next(iter(inherited.values()), one_line(error)))

    scored = {metric.name for metric in job.metrics}
    failures = {name: cause for name, cause in inherited.items() if name not in scored}
    scores = []
    for view, on_view in zip(job.tests, responses, strict=False):
        truth_and_weights = view.source(tables).truth_of(view.rows.index)
        values, failed = _scores_and_failures(job.metrics, on_view, truth_and_weights)
        scores.append(values)
        failures |= {name: inherited.get(name, cause) for name, cause in failed.items()}
    train_scores: tuple[float, ...] = ()
    if job.train_metrics:
        truth_and_weights = job.train.source(tables).truth_of(job.train.rows.index)
        train_scores, failed = _scores_and_failures(job.train_metrics, responses.pop(), truth_and_weights)
        failures |= {f"{name} on the training rows": cause for name, cause in failed.items()}
    facts = {} if winner.is_blend else by_member[0].facts
    return Outcome(tuple(scores), train_scores, tuple(responses), True, warnings, None, failures, facts)


def rescored(
    results: LevelScores, learn: Callable[[Predictions], Adjustment], metrics: Sequence[Metric]
) -> LevelScores:
    """A candidate's results on a level after post-processing, with these metrics scored anew.

    `learn` makes the adjustment, such as a threshold, from the candidate's own out-of-fold predictions. If it
    can't, the metrics fail.
    """
    if not metrics or any(outcome.error for outcome in results.outcomes):
        return results
    try:
        with quietly():
            adjustment = learn(results.predictions)
        return with_responses(results, map(adjustment.apply, results.by_fold), metrics)
    except ValueError as error:
        failed = {metric.name: one_line(error) for metric in metrics}
        outcomes = [replace(outcome, failures={**outcome.failures, **failed}) for outcome in results.outcomes]
        return replace(results, outcomes=outcomes)


def with_responses(
    results: LevelScores, by_fold: Iterable[Responses], metrics: Sequence[Metric]
) -> LevelScores:
    """Results with other responses for each fold. Of the level's metrics, the given ones are scored anew."""
    level = results.level
    changed = [metric for metric in level.metrics if metric in metrics]
    names = {metric.name for metric in changed}
    outcomes = []
    for split, (_, test), outcome, responses in zip(
        level.splits, level.slots, results.outcomes, by_fold, strict=True
    ):
        values, failed = _scores_and_failures(changed, responses, results.table.truth_of(split.test.index))
        scores = dict(zip(level.metrics, outcome.scores[test], strict=True))
        scores.update(zip(changed, values, strict=True))
        failures = {name: cause for name, cause in outcome.failures.items() if name not in names}
        outcomes.append(
            replace(
                outcome,
                scores=(*outcome.scores[:test], tuple(scores.values()), *outcome.scores[test + 1 :]),
                responses=(*outcome.responses[:test], responses, *outcome.responses[test + 1 :]),
                failures=failures | failed,
            )
        )
    return LevelScores(level, results.table, outcomes)


def _scores_and_failures(
    metrics: Sequence[Metric], responses: Responses, truth_and_weights: _TruthAndWeights
) -> tuple[tuple[float, ...], dict[str, str]]:
    """Each metric's score on one set of rows, and by name the cause of each that failed and is NaN."""
    truth, weights = truth_and_weights
    scores = []
    failures = {}
    with quietly():
        for metric in metrics:
            try:
                scores.append(metric.score(truth, responses, weights))
            except Exception as error:  # The user's function may raise anything.
                scores.append(math.nan)
                failures[metric.name] = one_line(error)
    return tuple(scores), failures
