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
from declcv.report import model
from declcv.search.levels import Level, tests_single_groups
from declcv.search.scores import LevelScores
from declcv.spec.resolved import resolved
from declcv.statistics.comparisons import compare_models
from declcv.statistics.estimates import Estimates, is_stratified
from declcv.statistics.records import Fold, Score, rounded
from declcv.study.experiment import Experiment
from declcv.study.fold_names import fold_names, period
from declcv.study.search import Search


def assemble(search: Search, versions: dict[str, str], analyses: AnalysisResults) -> model.Report:
    experiment, spec, data = search.experiment, search.experiment.spec, search.experiment.data

    def choice(candidate: int) -> model.Choice:
        chosen = experiment.candidates[candidate]
        return model.Choice(candidate=candidate, model=chosen.model, params=chosen.params)

    estimates = Estimates(search.results, experiment.metrics, is_stratified(experiment))
    metrics, merit = estimates.records, search.scores
    checks = run_checks(experiment, search, estimates)
    # A model that every fold chose has the very results of the estimate.
    by_model = {
        name: estimates
        if all(map(is_, results.outcomes, search.results.outcomes))
        else Estimates(results, experiment.metrics, estimates.predictions.stratified)
        for name, results in search.models.items()
    }
    tied = [
        c
        for c in merit
        if c != search.winner.candidate and rounded(merit[c]) == rounded(merit[search.winner.candidate])
    ]
    rounds = [outcome.facts.get("rounds") for outcome in search.results.outcomes]
    if any(winner.is_blend for winner in search.fold_winners):  # A blend has no one number of rounds.
        rounds = []
    return Report(
        name=spec.name,
        task=data.target.kind,
        spec=resolved(spec),
        data=_data(experiment),
        versions=versions,
        method=method_of(experiment, search.notes),
        folds=_folds(experiment),
        estimate=model.Estimate(
            kind=search.kind,
            metrics=metrics,
            rounds=rounds if any(rounds) else [],
            failed_metrics=_failures(search.results, experiment),
            selection_score=None if search.kind == "plain" else search.selection_score,
            choices=[choice(winner.candidate) for winner in search.fold_winners]
            if search.kind == "nested"
            else [],
        ),
        best=model.Best(**vars(choice(search.winner.candidate)), tied_with=tied, members=_members(search)),
        candidates=_candidates(search),
        search=_search(search),
        baseline=estimates.baseline(),
        models=[
            model.ModelResult(name=name, metrics=by_model[name].records if name in by_model else {})
            for name, _ in spec.models
        ],
        comparisons=compare_models(
            {name: own.spreads[experiment.metrics[0]] for name, own in by_model.items()}
        ),
        checks=checks,
        gates=[judge(gate, metrics | analyses.gate_scores, checks) for gate in spec.gates],
        **analyses.fields,
    )


def method_of(experiment: Experiment, failures: Sequence[str] = ()) -> model.Method:
    """How the estimate is made. `failures` are a finished search's sentences on what failed in it."""
    data, levels, notes = experiment.data, experiment.levels, []
    if (
        data.groups is not None
        and data.time is not None
        and experiment.spec.validation.scheme != "predefined"
    ):
        notes.append("The splits follow time, so a group may recur in training and test rows.")

    def reason(metric: Metric, level: Level, fold: str) -> str:
        if metric.is_skill and tests_single_groups(level.splits, experiment.table):
            return "it is meant across groups, and each test fold is one group"
        return f"{fold} lacks {metric.requires.words}"

    for metric in levels.outer.pooled:
        notes.append(
            f"{metric.name} is pooled over all folds, since {reason(metric, levels.outer, 'a test fold')}."
        )
    first = experiment.metrics[0]
    if levels.inner and first in levels.inner[0].pooled and first not in levels.outer.pooled:
        notes.append(
            f"{first.name} is pooled over the inner folds, since {reason(first, levels.inner[0], 'one')}."
        )
    if levels.holds_out:
        notes.append(
            "The candidates are scored on the inner folds. Only each model's winner saw the test rows."
        )
    notes += failures
    return model.Method(scheme=experiment.folds.words, inner=experiment.folds.inner_words, notes=notes)


def _members(search: Search) -> list[model.Member]:
    """The final blend's members, the heaviest first, if the spec asks for a blend."""
    if search.experiment.spec.search.select != "blend":
        return []
    return model.Member.listed(search.winner.members)


def _folds(experiment: Experiment) -> list[Fold]:
    splits = experiment.folds.outer
    names = fold_names(experiment.data, splits, experiment.spec.validation.scheme == "predefined")
    return [
        Fold(train=len(split.train), test=len(split.test), fingerprint=split.key, name=name)
        for split, name in zip(splits, names, strict=True)
    ]


def _data(experiment: Experiment) -> model.Data:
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
        reading=data.reading,
        notes=list(data.notes),
    )


def _candidates(search: Search) -> list[model.CandidateResult]:
    merit, listed = search.scores, []
    ranks = dict(zip(merit, rankdata([-value for value in merit.values()], "min").tolist(), strict=True))
    for c, candidate in enumerate(search.experiment.candidates):
        entry: dict[str, Any] = {"status": "inner"}
        if c in search.errors:
            entry = {"status": "failed", "error": search.errors[c]}
        elif c in search.folds:
            entry = (
                {"status": "ok", "rank": ranks[c]}
                if c in merit
                else {"status": "dropped", "ran": search.folds[c]}
            )
        if c not in search.errors and search.folds.get(c):
            results = search.ranked(c)
            scored = [metric for metric in search.experiment.metrics if results.defines(metric)]
            entry["metrics"] = {metric.name: Score(**vars(results.score(metric))) for metric in scored}
            failed = _failures(results, search.experiment) if c in merit else {}
            entry["error"] = "; ".join(f"{name}: {cause}" for name, cause in failed.items()) or None
        listed.append(model.CandidateResult(model=candidate.model, params=candidate.params, **entry))
    return listed


def _search(search: Search) -> model.SearchRecord | None:
    asked = search.experiment.spec.search
    if not (asked.race or asked.method == "bayes" or asked.time_limit or asked.fit_time_limit):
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
    return {m.name: cause for m in experiment.metrics[1:] if (cause := results.failure(m))}
