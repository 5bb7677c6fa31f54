"""The search that an experiment asks for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from declcv.core.candidate import Candidate
from declcv.engine.evaluator import Evaluator
from declcv.engine.execution.scheduler import OutOfTime
from declcv.errors import RunError
from declcv.search.course import courses
from declcv.search.leader import Leader, with_leader
from declcv.search.ledger import Ledger, Steps, together
from declcv.search.levels import Level, lay_out
from declcv.search.nesting import SearchResult, select
from declcv.search.procedure import Cut, Exploration, Procedure
from declcv.search.race import FEWEST_SCREENED, FIRST_SHARE, Race
from declcv.search.scores import OutOfFold
from declcv.search.thresholds import Thresholds, TuningLedger
from declcv.spec.compile.spaces import spaces_of
from declcv.study.diagnosis import column_problems
from declcv.study.experiment import Experiment

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Search(SearchResult):
    """What the search of an experiment found. The experiment has just the candidates that it lists."""

    experiment: Experiment
    screening_rows: int | None
    """The training rows of a race's first round, if it had one on part of the rows."""
    thresholds: Thresholds | None = None
    test: OutOfFold | None = None
    """The refitted winner's results on the test table, once the analyses have run."""


def ledger_for(
    experiment: Experiment, evaluator: Evaluator, candidates: list[Candidate] | None = None
) -> Ledger:
    listed = experiment.candidates if candidates is None else candidates
    parts = evaluator, experiment.table, listed, experiment.metrics[0]
    if (tuning := experiment.tuning) is None:
        return Ledger(*parts)
    inner = experiment.levels.inner or lay_out(tuning.folds, experiment.table, (), False).inner
    return TuningLedger(*parts, tuning.goal, experiment.levels, inner)


def run_search(experiment: Experiment, evaluator: Evaluator, leader: Leader | None = None) -> Search:
    exploration = _exploration(experiment, evaluator, experiment.levels.searched, experiment.replay)
    progress = evaluator.progress
    if leader:
        evaluator.progress = with_leader(progress, leader, exploration.ledger, experiment.levels.ranking)
    try:
        found = _answered(select(exploration, experiment.levels), evaluator, exploration)
    except RunError as error:
        ledger = exploration.ledger
        failures = {cause: ledger.candidates[c].recipe for c, cause in sorted(ledger.errors.items())}
        blamed = column_problems(failures, experiment.table, experiment.folds)
        raise RunError(*error.problems, *blamed) from error
    finally:
        evaluator.progress = progress
    first = exploration.contests[0]
    search = _search(found, experiment, first.screening_rows if isinstance(first, Race) else None)
    if isinstance(found.ledger, TuningLedger):
        return replace(search, thresholds=found.ledger.thresholds(found.best, found.picks))
    if (fixed := experiment.threshold) is None:
        return search
    return replace(search, thresholds=Thresholds(fixed, [fixed] * len(found.picks)))


def estimates(experiments: Sequence[Experiment], evaluator: Evaluator, like: Search) -> list[Search | None]:
    """Several searches in step, each as far as `like` got. Only their `results` are of use.

    A search in which every candidate fails gives `None`.
    """

    def estimate(experiment: Experiment) -> Steps[Search | None]:
        # Listed candidates that were too slow stay out. Proposed ones differ from search to search.
        slow = {} if experiment.spec.search.method == "bayes" else dict.fromkeys(like.cut.timed_out, 0)
        levels, replay = experiment.levels, replace(like.cut, timed_out=slow)
        whole = (
            replace(experiment, candidates=experiment.compiled.candidates()) if replay.waves else experiment
        )
        exploration = _exploration(whole, evaluator, levels.inner or [levels.outer], replay)
        try:
            return _search((yield from select(exploration, levels, estimate_only=True)), experiment)
        except RunError:
            return None

    return _answered(together(map(estimate, experiments)), evaluator)


def fit_range(experiment: Experiment) -> tuple[int, int]:
    """The least and the most model fits of the search. They differ where it adapts to the scores."""
    search, levels = experiment.spec.search, experiment.levels.searched
    ledger = Ledger(
        Evaluator(experiment.setting), experiment.table, experiment.candidates, experiment.metrics[0]
    )
    jobs = len({job for level in levels for job in level.jobs})
    laid = (
        courses(levels, experiment.table, ledger.metric, experiment.spec.search_seed) if search.race else []
    )
    first = len({job for course in laid for job in course.level.part(course.stages[0]).jobs}) or jobs
    screens = len({job for course in laid if course.screen for job in course.screen.jobs})
    least = most = 0
    for own in ledger.by_model(range(len(ledger.candidates))).values():
        fits = ledger.fits(own)
        if search.method == "bayes":  # After the first wave, each level may propose other candidates.
            least += fits * first + (jobs - first)
            most += len(own) * sum(len(level.jobs) for level in levels) + len(experiment.levels.inner)
            continue
        screened = screens * fits * (fits >= FEWEST_SCREENED and not search.prefer)
        least += screened + (math.ceil(FIRST_SHARE * fits) if screened else fits) * first + (jobs - first)
        most += screened + fits * jobs
    return least, most


def _exploration(
    experiment: Experiment, evaluator: Evaluator, levels: list[Level], replay: Cut | None
) -> Exploration:
    spec, search = experiment.spec, experiment.spec.search
    spaces = spaces_of(experiment.compiled) if search.method == "bayes" else []
    procedure = Procedure(
        spec.search_seed, search.race, spaces, search.n or 0, search.prefer, search.seconds, replay
    )
    ledger = ledger_for(experiment, evaluator, [] if spaces else None)
    return Exploration(ledger, levels, procedure)


def _search(found: SearchResult, experiment: Experiment, screening_rows: int | None = None) -> Search:
    listed = replace(experiment, candidates=found.ledger.candidates)
    return Search(**vars(found), experiment=listed, screening_rows=screening_rows)


def _answered(steps: Steps[_T], evaluator: Evaluator, exploration: Exploration | None = None) -> _T:
    try:
        requests = next(steps)
        while True:
            try:
                evaluator.evaluate(requests, exploration.deadline if exploration else math.inf)
            except OutOfTime as late:
                requests = steps.throw(late)
            else:
                requests = next(steps)
    except StopIteration as end:
        return end.value
