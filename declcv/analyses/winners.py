"""The models behind a search's estimate, as the analyses ask for them again."""

from dataclasses import replace

from declcv.core.recipe import Recipe
from declcv.core.rows import Rows
from declcv.core.view import View
from declcv.engine.evaluator import Detail, Request
from declcv.engine.work import Job, Outcome
from declcv.study.search import Search

Fit = tuple[Job, Recipe]


def fold_winners(search: Search) -> list[Fit]:
    """Each outer fold's job, with the candidate and the threshold that its training rows chose."""
    jobs = [replace(job, timed=False) for job in search.levels.outer.jobs]
    if search.thresholds:
        jobs = [replace(job, threshold=own) for job, own in zip(jobs, search.thresholds.folds, strict=True)]
    return [(job, search.ledger.candidates[c].recipe) for job, c in zip(jobs, search.picks, strict=True)]


def final_winner(search: Search) -> Fit:
    """The fit that `refit()` makes, with no test rows yet."""
    table, threshold = search.ledger.table, search.thresholds.final if search.thresholds else None
    job = Job(View.of(table, Rows(table.order)), (), (), threshold=threshold, timed=False)
    return job, search.ledger.candidates[search.best].recipe


def outcomes_of(search: Search, fits: list[Fit], detail: Detail = Detail.SCORES) -> list[Outcome]:
    evaluator = search.ledger.evaluator
    evaluator.evaluate(Request(job, [recipe], detail) for job, recipe in fits)
    return [evaluator.outcome(job, recipe) for job, recipe in fits]


def first_failure(outcomes: list[Outcome], metric: str = "") -> str | None:
    """Why one of the fits failed, or the metric with this name."""
    return next(filter(None, (outcome.error or outcome.failures.get(metric) for outcome in outcomes)), None)
