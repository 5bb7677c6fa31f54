"""The search that an experiment asks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from declcv.core.recipe import Recipe
from declcv.core.rows import Rows
from declcv.core.table import Table
from declcv.core.view import View
from declcv.engine.evaluator import Detail, Evaluator
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome
from declcv.errors import RunError
from declcv.search.candidates import Candidates
from declcv.search.clock import TimeLimit
from declcv.search.failures import SearchFailed
from declcv.search.leader import Leader, with_leader
from declcv.search.levels import Level, lay_out
from declcv.search.nesting import NestedSearch
from declcv.search.outcomes import WinnerFit, winner_outcomes
from declcv.search.pending import resolve, together
from declcv.search.procedure import Procedure, Stops
from declcv.search.race import FEWEST_SCREENED, FIRST_SHARE
from declcv.search.result import SearchResult
from declcv.search.rounds import plan_rounds
from declcv.search.scoreboard import Scoreboard
from declcv.search.scores import LevelScores
from declcv.search.winner import Winner
from declcv.spec.compile.spaces import spaces_of
from declcv.study.diagnosis import column_problems
from declcv.study.experiment import Experiment

_KEEP_BYTES = 2**27
"""All candidates' responses are kept if they fit in this. Otherwise the winners are fitted again."""
_BLEND_BYTES = 2**30
"""The same for a blend, on every level. Otherwise the finalists that may join it are fitted again."""
_OUTCOME_BYTES = 500


@dataclass(frozen=True, eq=False)
class Search(SearchResult):
    """What the search of an experiment found. The experiment has just the candidates that it lists."""

    experiment: Experiment
    test: LevelScores | None = None
    """The refitted winner's results on the test table, once the analyses have run."""

    def fold_fits(self) -> list[WinnerFit]:
        """Each outer fold's job, with the winner that its training rows chose."""
        return list(zip(self.levels.outer.jobs, self.fold_winners, strict=True))

    def final_fit(self) -> WinnerFit:
        """The final winner with a job that trains on all rows, as `refit()` does, and has no test set yet."""
        rows = View.of(self.table, Rows(self.table.order))
        return Job(rows, (), (), calibration_inputs=self.experiment.calibration_inputs), self.winner

    def outcomes(self, fits: Sequence[WinnerFit], detail: Detail = Detail.SCORES) -> list[Outcome]:
        """Fit winners on any jobs, and return their post-processed responses and scores.

        The evaluator must still be open.
        """
        pending = winner_outcomes(self.scoreboard, self.experiment.setting.tables, fits, detail)
        return resolve(pending, self.evaluator)

    def recipe_of(self, winner: Winner) -> Recipe | None:
        """The pipeline of a winner before any post-processing, or `None` for a blend of several."""
        return None if winner.is_blend else self.candidates[winner.candidate].recipe


def run_search(experiment: Experiment, evaluator: Evaluator, leader: Leader | None = None) -> Search:
    """Run an experiment's search. Raises `RunError` if it gives no estimate."""
    search = _nested_search(experiment, evaluator, experiment.setting.tables, experiment.replay)
    search = replace(search, scoreboard=replace(search.scoreboard, kept_jobs=_jobs_to_keep(search)))
    progress = evaluator.progress
    if leader:
        evaluator.progress = with_leader(progress, leader, search.scoreboard, experiment.levels.ranking)
    try:
        found = resolve(search.run(), evaluator)
    except SearchFailed as error:
        blamed = column_problems(error.recipes, experiment.table, experiment.folds)
        raise RunError(*error.problems, *blamed) from error
    finally:
        evaluator.progress = progress
    return Search(**vars(found), experiment=replace(experiment, candidates=found.candidates))


def estimates(experiments: Sequence[Experiment], like: Search) -> list[LevelScores | None]:
    """Repeat the finished search `like` on shuffled targets, and give each one's outer test scores.

    `experiments` are its experiment with those targets. The searches run side by side, and each stops where
    the clocks stopped `like`. One that fails gives `None`.
    """
    # Listed candidates that were too slow stay out. Proposed ones differ from search to search.
    is_bayesian = like.experiment.spec.search.method == "bayes"
    too_slow = {} if is_bayesian else dict.fromkeys(like.stops.timed_out, 0)
    replay = replace(like.stops, timed_out=too_slow)
    if replay.batches:  # The stops count among all candidates, and `like` lists only those that it reached.
        planned = like.experiment.compiled.candidates()
        experiments = [replace(experiment, candidates=planned) for experiment in experiments]
    tables = like.experiment.setting.tables
    count = len(experiments)
    searches = [_nested_search(each, like.evaluator, tables, replay, count) for each in experiments]
    return resolve(together(search.run_for_estimate() for search in searches), like.evaluator)


def _nested_search(
    experiment: Experiment,
    evaluator: Evaluator,
    tables: Mapping[str, Table],
    replay: Stops | None,
    concurrent_searches: int = 1,
) -> NestedSearch:
    """The search that an experiment's spec describes, ready to run. Concurrent ones share the memory."""
    options = experiment.spec.search
    spaces = spaces_of(experiment.compiled) if options.method == "bayes" else []
    seed = experiment.spec.search_seed
    limit = _time_limit(experiment)
    procedure = Procedure(seed, options.race, spaces, options.n or 0, options.prefer, limit, replay)
    candidates = Candidates([] if spaces else experiment.candidates)
    metric = experiment.metrics[0]
    scoreboard = Scoreboard(evaluator, experiment.table, candidates, metric, experiment.postprocessors)
    if options.select == "blend":
        size = (
            concurrent_searches
            * len(experiment.candidates)
            * _response_bytes(experiment.levels.searched, experiment.table)
        )
        # A race keeps the responses by which it compares in any case.
        scoreboard = replace(scoreboard, keeps_responses=options.race or size <= _BLEND_BYTES)
    return NestedSearch(scoreboard, experiment.levels, procedure, tables, _tuning_levels(experiment))


def _time_limit(experiment: Experiment) -> TimeLimit | None:
    """The spec's time limit, with the time already spent and what must still be done after the search."""
    options = experiment.spec.search
    if options.seconds is None:
        return None
    levels = experiment.levels
    winner_rows = len(levels.outer.splits[0].train) if levels.holds_out else 0
    return TimeLimit(options.seconds, experiment.seconds, winner_rows, blends=options.select == "blend")


def _tuning_levels(experiment: Experiment) -> list[Level]:
    """The inner levels on which post-processors learn. Those of a nested search serve, with their fits."""
    if experiment.tuning_folds is None:
        return []
    if experiment.levels.inner:
        return experiment.levels.inner
    return lay_out(
        experiment.tuning_folds, experiment.table, (), False, calibration_inputs=experiment.calibration_inputs
    ).inner


def _jobs_to_keep(search: NestedSearch) -> frozenset[Job]:
    """The jobs on which a winner's responses will be read, as far as all candidates' fit in memory.

    The outer folds come first, and then the inner ones on which post-processors learn.
    """
    procedure = search.procedure
    table = search.scoreboard.table
    candidates = procedure.n * len(procedure.spaces) or len(search.scoreboard.candidates)
    share = FIRST_SHARE if procedure.race else 1
    kept: set[Job] = set()
    size = 0
    for levels in ([search.levels.outer], search.tuning_levels):
        size += _response_bytes(levels, table)
        if candidates == 1 or candidates * size * share <= _KEEP_BYTES:
            kept.update(job for level in levels for job in level.jobs)
    return frozenset(kept)


def _response_bytes(levels: Sequence[Level], table: Table) -> int:
    """The memory that one candidate's outcomes take on some levels, with all their responses."""
    row_bytes = 8 * table.target.response_width
    return sum(_OUTCOME_BYTES + row_bytes * len(split.test) for level in levels for split in level.splits)


def fit_range(experiment: Experiment) -> tuple[int, int]:
    """The least and the most model fits of the search. They differ where it adapts to the scores."""
    options = experiment.spec.search
    levels = experiment.levels.searched
    jobs = _count_jobs(levels)
    first_jobs = jobs
    screening_jobs = 0
    if options.race:
        plans = plan_rounds(levels, experiment.table, experiment.metrics[0], experiment.spec.search_seed)
        first_jobs = _count_jobs(
            [level.part(plan.folds[0]) for level, plan in zip(levels, plans, strict=True)]
        )
        screening_jobs = _count_jobs([plan.screening for plan in plans if plan.screening])

    candidates = Candidates(experiment.candidates)
    least = 0
    most = 0
    for of_model in candidates.by_model(range(len(candidates))).values():
        fits = candidates.model_fits(of_model)
        starting = fits
        if options.method == "bayes":  # After the first batch, each level may propose other candidates.
            most += len(of_model) * sum(len(level.jobs) for level in levels) + len(experiment.levels.inner)
        else:
            most += fits * jobs
            if screening_jobs and fits >= FEWEST_SCREENED and not options.prefer:
                starting = math.ceil(FIRST_SHARE * fits)
                least += screening_jobs * fits
                most += screening_jobs * fits
        least += starting * first_jobs + (jobs - first_jobs)  # At least one candidate runs the other folds.
    return least, most


def _count_jobs(levels: Sequence[Level]) -> int:
    """The number of distinct jobs on these levels, since two levels may share one."""
    return len({job for level in levels for job in level.jobs})
