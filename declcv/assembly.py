"""Putting a search's findings together as a report."""

from collections.abc import Sequence
from operator import is_
from typing import Any

from scipy.stats import rankdata

from declcv.analyses.run import AnalysisResults
from declcv.checks import run_checks
from declcv.checks.gates import judge
from declcv.core.metric import Metric
from declcv.formats import Report
from declcv.phrases import joined
from declcv.report import model
from declcv.report.counts import Counts
from declcv.search.levels import Level, tests_single_groups
from declcv.search.scores import LevelScores
from declcv.spec.resolved import resolved
from declcv.statistics.comparisons import compare_models
from declcv.statistics.estimates import Estimates, is_stratified
from declcv.statistics.records import Fold, Score, rounded
from declcv.study.experiment import Experiment
from declcv.study.fold_names import fold_names, period
from declcv.study.search import Search

_MOST_CENTRES = 60
"""More folds than this get no interval each."""


def assemble(search: Search, versions: dict[str, str], analyses: AnalysisResults) -> model.Report:
    """The report of a finished search and its analyses. This computes the statistics and runs the checks."""
    experiment = search.experiment
    spec = experiment.spec
    estimates = Estimates(search.results, experiment.metrics, is_stratified(experiment))
    checks = run_checks(experiment, search, estimates)
    by_model = _estimates_by_model(search, estimates)
    spreads = {name: of_model.spreads[experiment.metrics[0]] for name, of_model in by_model.items()}
    return Report(
        name=spec.name,
        task=experiment.data.target.kind,
        spec=resolved(spec),
        data=_data(experiment),
        versions=versions,
        method=method_of(experiment, search.notes),
        folds=_folds(experiment),
        estimate=_estimate(search, estimates),
        best=_best(search),
        candidates=_candidates(search),
        search=_search(search),
        baseline=estimates.baseline(),
        models=[
            model.ModelResult(name=name, metrics=by_model[name].records if name in by_model else {})
            for name, _ in spec.models
        ],
        comparisons=compare_models(spreads),
        checks=checks,
        gates=[judge(gate, estimates.records | analyses.gate_scores, checks) for gate in spec.gates],
        **dict(experiment.data.target.record(search, estimates) or ()),
        **analyses.fields,
    )


def _estimates_by_model(search: Search, overall: Estimates) -> dict[str, Estimates]:
    """The estimates of each model's winners, by the model's name."""
    by_model = {}
    for name, results in search.models.items():
        if all(map(is_, results.outcomes, search.results.outcomes)):  # Every fold chose this model.
            by_model[name] = overall
        else:
            by_model[name] = Estimates(results, search.experiment.metrics, overall.predictions.stratified)
    return by_model


def _estimate(search: Search, estimates: Estimates) -> model.Estimate:
    """The record of the headline scores, with what each outer fold chose."""
    choices = []
    if search.kind == "nested":
        choices = [_choice(search.experiment, winner.candidate) for winner in search.fold_winners]
    folds = search.experiment.folds
    has_centres = folds.are_centres and 1 < len(folds.outer) <= _MOST_CENTRES
    return model.Estimate(
        kind=search.kind,
        metrics=estimates.records,
        centres=estimates.by_centre() if has_centres else [],
        rounds=_boosting_rounds(search),
        failed_metrics=_failures(search.results, search.experiment),
        selection_score=None if search.kind == "plain" else search.selection_score,
        choices=choices,
    )


def _boosting_rounds(search: Search) -> list[Any]:
    """The round at which each outer fold's winner stopped early, or nothing if none did."""
    if any(winner.is_blend for winner in search.fold_winners):  # A blend has no one number of rounds.
        return []
    rounds = [outcome.facts.get("rounds") for outcome in search.results.outcomes]
    return rounds if any(rounds) else []


def _choice(experiment: Experiment, position: int) -> model.Choice:
    """The record of the candidate at this position, as one that a fold or the whole search chose."""
    candidate = experiment.candidates[position]
    return model.Choice(candidate=position, model=candidate.model, params=candidate.params)


def _best(search: Search) -> model.Best:
    """The record of the final winner, with the candidates whose scores round to the same."""
    winner = search.winner.candidate
    scores = search.scores
    tied = [
        other for other in scores if other != winner and rounded(scores[other]) == rounded(scores[winner])
    ]
    return model.Best(**vars(_choice(search.experiment, winner)), tied_with=tied, members=_members(search))


def method_of(experiment: Experiment, failures: Sequence[str] = ()) -> model.Method:
    """How the estimate is made. `failures` are a finished search's sentences on what failed in it."""
    data = experiment.data
    notes = []
    has_groups_and_time = data.groups is not None and data.time is not None
    if has_groups_and_time and experiment.spec.validation.scheme != "predefined":
        notes.append("The splits follow time, so a group may recur in training and test rows.")
    notes += _not_estimable_notes(experiment)
    notes += _pooling_notes(experiment)
    if experiment.levels.holds_out and not experiment.spec.grid:
        notes.append("The winner is chosen on the inner folds, without the test rows.")
    elif experiment.levels.holds_out:
        notes.append(
            "The candidates are scored on the inner folds. Only each model's winner saw the test rows."
        )
    notes += failures
    return model.Method(scheme=experiment.folds.words, inner=experiment.folds.inner_words, notes=notes)


def _not_estimable_notes(experiment: Experiment) -> list[str]:
    """A sentence for the metrics that leave out some centres, which names those and says why."""
    outer = experiment.levels.outer
    if not outer.partial:
        return []
    names = [fold.name or f"fold {number}" for number, fold in enumerate(_folds(experiment), 1)]
    metrics_by_cause: dict[str, list[str]] = {}
    for metric in outer.partial:
        estimable = outer.estimable(metric, experiment.table, range(len(names)))
        left_out = [name for fold, name in enumerate(names) if fold not in estimable]
        cause = (
            f"in {joined(left_out, 6)}, for lack of {metric.requires.words}. "
            f"The estimate is the mean over the other {len(estimable):,} folds."
        )
        metrics_by_cause.setdefault(cause, []).append(metric.name)
    return [
        f"{joined(metrics)} {'is' if len(metrics) == 1 else 'are'} not estimable {cause}"
        for cause, metrics in metrics_by_cause.items()
    ]


def _pooling_notes(experiment: Experiment) -> list[str]:
    """A sentence for each metric that is scored on all folds' predictions together, which says why."""
    levels = experiment.levels

    def reason(metric: Metric, level: Level, fold: str) -> str:
        """Why a metric can't be scored on each fold of a level. `fold` is the sentence's words for one."""
        if metric.is_skill and tests_single_groups(level.splits, experiment.table):
            return "it is meant across groups, and each test fold is one group"
        return f"{fold} lacks {metric.requires.words}"

    notes = [
        f"{metric.name} is pooled over all folds, since {reason(metric, levels.outer, 'a test fold')}."
        for metric in levels.outer.pooled
        if not levels.outer.averages(metric)
    ]
    first = experiment.metrics[0]
    if levels.inner and not levels.inner[0].averages(first) and first not in levels.outer.pooled:
        notes.append(
            f"{first.name} is pooled over the inner folds, since {reason(first, levels.inner[0], 'one')}."
        )
    return notes


def _members(search: Search) -> list[model.Member]:
    """The final blend's members, the heaviest first, if the spec asks for a blend."""
    if search.experiment.spec.search.select != "blend":
        return []
    return model.Member.listed(search.winner.members)


def _folds(experiment: Experiment) -> list[Fold]:
    """The record of each outer fold: its sizes, its fingerprint and any name."""
    splits = experiment.folds.outer
    names = fold_names(experiment.data, splits, experiment.spec.validation.scheme == "predefined")
    return [
        Fold(
            train=len(split.train),
            test=len(split.test),
            fingerprint=split.key,
            unordered_fingerprint=None if experiment.data.time is None else split.unordered_key,
            name=name,
        )
        for split, name in zip(splits, names, strict=True)
    ]


def _data(experiment: Experiment) -> model.Data:
    """The record of the table that the study ran on."""
    data = experiment.data
    target = data.target.stored()
    return model.Data(
        rows=data.rows,
        hash=data.fingerprint,
        target=target.name,
        features=dict(data.kinds),
        classes=target.classes,
        positive=target.positive,
        groups=None if data.groups is None else int(data.groups.max()) + 1,
        period=period(data),
        excluded=data.excluded,
        counts=Counts.of(data),
        reading=data.reading,
        notes=list(data.notes),
    )


def _candidates(search: Search) -> list[model.CandidateResult]:
    """The record of every candidate, in the search's order."""
    signed_scores = search.scores
    places = rankdata([-score for score in signed_scores.values()], "min").tolist()
    ranks = dict(zip(signed_scores, places, strict=True))
    return [
        model.CandidateResult(
            model=candidate.model,
            params=candidate.params,
            **_candidate_fields(search, position, ranks.get(position)),
        )
        for position, candidate in enumerate(search.experiment.candidates)
    ]


def _candidate_fields(search: Search, position: int, rank: int | None) -> dict[str, Any]:
    """How a candidate fared on the ranking level, as fields of its record. Only finalists have a rank."""
    if position in search.errors:
        return {"status": "failed", "error": search.errors[position]}
    if position not in search.folds:
        return {"status": "inner"}
    folds = search.folds[position]
    fields: dict[str, Any] = {"status": "ok", "rank": rank} if rank else {"status": "dropped", "ran": folds}
    if not folds:
        return fields
    results = search.ranked(position)
    scored = [metric for metric in search.experiment.metrics if results.defines(metric)]
    fields["metrics"] = {metric.name: Score(**vars(results.score(metric))) for metric in scored}
    failed = _failures(results, search.experiment) if rank else {}
    fields["error"] = "; ".join(f"{name}: {cause}" for name, cause in failed.items()) or None
    return fields


def _search(search: Search) -> model.SearchRecord | None:
    """The record of how far the search went, if it raced, was Bayesian or had a time limit."""
    options = search.experiment.spec.search
    if not (options.race or options.method == "bayes" or options.time_limit or options.fit_time_limit):
        return None
    stops = search.stops
    return model.SearchRecord(
        planned=search.experiment.compiled.size if stops.batches else len(search.folds),
        screening_rows=search.screening_rows,
        waves=stops.batches,
        reached=stops.reached,
        timed_out=stops.timed_out,
    )


def _failures(results: LevelScores, experiment: Experiment) -> dict[str, str]:
    """Why each metric after the first couldn't be scored, by name, for those that couldn't."""
    causes = {metric.name: results.failure(metric) for metric in experiment.metrics[1:]}
    return {name: cause for name, cause in causes.items() if cause}
