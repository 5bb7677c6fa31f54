"""The sentences of the methods paragraph on the search."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from declcv.phrases import counted, joined
from declcv.report.model import CandidateResult, Choice, Report
from declcv.report.text.search import drops, limit, rounds, tried
from declcv.report.text.steps import models_of, value_in_full
from declcv.search.race import FEWEST_ADMITTED, FEWEST_SCREENED, FIRST_SHARE
from declcv.search.strategy import BAYES_BATCH, RANDOM_START


def search_sentences(report: Report) -> Iterator[str]:
    """The candidates that were tried, any race or time limit, and the rule of selection."""
    if report.estimate.kind == "plain":
        return
    search = report.spec["search"]
    if report.spec["grid"]:
        yield f"{_proposals(report)} {_spaces(report)}."
    if search["method"] == "bayes":
        yield _bayes_start(report)
    if search.get("race"):
        yield from _race(report)
    yield from _time_limits(report)
    noun = "candidate" if report.spec["grid"] else "model"
    rule = f"the {noun} with the best {report.metric}"
    if search["select"] == "one_standard_error":
        simple = ", then ".join(f"{end} {key}" for key, end in search["prefer"].items())
        rule = f"the simplest candidate ({simple}) within one standard error of the best {report.metric}"
    if report.blends:
        rule = f"a blend of candidates, unless a single one had a better {report.metric}"
    yield f"We selected {rule}."
    if failed := sum(candidate.status == "failed" for candidate in report.candidates):
        yield f"{counted(failed, noun)} failed and could not be selected."


def _proposals(report: Report) -> str:
    """The start of a sentence on how many candidates were proposed, and how."""
    search = report.spec["search"]
    candidates = f"{tried(report):,} candidates"
    if search["method"] == "grid":
        return f"We tried {candidates} of" if _ran_out_of_time(report) else f"We tried all {candidates} of"
    each = f", {search.get('n', 0):,} for each model at most," if len(report.models) > 1 else ""
    if search["method"] == "bayes":
        return f"Optuna's tree-structured Parzen estimator proposed {candidates}{each} from"
    return f"We drew {candidates} at random{each} from"


def _spaces(report: Report) -> str:
    """The spec's grids or search spaces, with the values of every key."""
    grids = report.spec["grid"]
    spaces = [
        "; ".join(f"{key} {_values(values)}" for key, values in grid.items()) or "the models as given"
        for grid in (grids if isinstance(grids, list) else [grids])
    ]
    noun = "grid" if report.spec["search"]["method"] == "grid" else "search space"
    if len(spaces) == 1:
        return f"the {noun}: {spaces[0]}"
    return f"{len(spaces)} {noun}s: {joined(f'({space})' for space in spaces)}"


def _ran_out_of_time(report: Report) -> bool:
    """Whether the time limit stopped the search, since only then is its number of batches recorded."""
    return report.search is not None and report.search.waves is not None


def _bayes_start(report: Report) -> str:
    """Which of a Bayesian search's candidates were random."""
    by_model = Counter(candidate.model for candidate in report.candidates if candidate.status != "inner")
    each = " for each model" if len(report.models) > 1 else ""
    if max(by_model.values()) <= RANDOM_START:
        return f"It starts with {RANDOM_START} random draws{each}, so all of these were random."
    return f"It started with {RANDOM_START} random draws{each}, and went on in batches of {BAYES_BATCH}."


def _race(report: Report) -> Iterator[str]:
    """The rules of a race, from its first round on, and what it dropped."""
    search = report.spec["search"]
    if report.search and report.search.screening_rows:
        yield (
            f"Where a model's candidates took {FEWEST_SCREENED} fits or more, a first round fitted each on "
            f"{report.search.screening_rows:,} rows of one fold and scored it on two others. The best "
            f"{FIRST_SHARE:.0%} went on, with any that shared their fits; more were admitted, up to twice "
            "the first-round rank of the one that then led."
        )
    elif search["method"] == "bayes" and "time_limit" not in search:
        admitted = f"only the best {FIRST_SHARE:.0%} of each model's, and at least {FEWEST_ADMITTED}, went on"
        if search.get("prefer"):
            admitted = "all went on"
        yield f"In a first round, every candidate was scored on the first fold or folds, and {admitted}."
    yield (
        "Each model's candidates were raced: after each round of folds, one was dropped if it was behind "
        "the leader in a paired one-sided test at the 5% level, or if its expected gain was under 0.1% of "
        "the loss."
    )
    yield f"The race dropped {drops(report) or 'no candidate'}."


def _time_limits(report: Report) -> Iterator[str]:
    """Whether the time limit stopped the search, and any limit on a single fit."""
    search = report.spec["search"]
    if report.search and _ran_out_of_time(report):
        planned = f"{report.search.planned:,} planned"
        yield f"A time limit of {limit(search['time_limit'])} stopped the search short of the {planned}."
    elif "time_limit" in search:
        yield f"The search ended within its time limit of {limit(search['time_limit'])}."
    if "fit_time_limit" in search:
        yield f"A candidate failed if one of its fits took over {limit(search['fit_time_limit'])}."


def stopping_sentences(report: Report) -> Iterator[str]:
    """On which rows each booster stopped early, and how many boosting rounds it kept."""
    if "time" in report.spec["data"]:
        how = "the latest "
    elif report.data.groups:
        how = "whole groups making up "
    else:
        how = "a random "
    for model in models_of(report):
        for step in model.get("either", [model]):
            if stopping := step.get("early_stopping"):
                yield (
                    f"{step['use']} stopped after {counted(stopping['rounds'], 'round')} without gain on "
                    f"{how}{100 * stopping['fraction']:g}% of each training set, which it did not train on."
                )
    if kept := rounds(report):
        yield f"Early stopping kept {kept}."


def _values(axis: Any) -> str:
    """The values of a grid key, in words that follow its name."""
    match axis:
        case {"range": [start, stop, *step]}:
            return f"from {start} to below {stop} in steps of {step[0] if step else 1}"
        case {"linspace": [first, last, count]}:
            return f"at {count:,} evenly spaced values from {first} to {last}"
        case {"logspace": [first, last, count]}:
            return f"at {count:,} logarithmically spaced values from {10.0**first:.12g} to {10.0**last:.12g}"
        case {"uniform": [low, high]}:
            return f"uniform from {low} to {high}"
        case {"loguniform": [low, high]}:
            return f"log-uniform from {low} to {high}"
        case {"randint": [low, high]}:
            return f"uniform on the integers from {low} to {high - 1}"
        case {"lograndint": [low, high]}:
            return f"log-uniform on the integers from {low} to {high - 1}"
        case [only]:
            return f"= {value_in_full(only)}"
        case list():
            return "in {" + ", ".join(map(value_in_full, axis)) + "}"
    return f"from {value_in_full(axis)}"


def winner_sentences(report: Report) -> Iterator[str]:
    """The winner of a search, with its grid values."""
    if report.estimate.kind == "plain":
        return
    if not report.best.is_blend:
        yield f"The final selection was {_in_full(report, report.best)}."
        return
    members = [
        f"{_in_full(report, report.candidates[member.candidate])} (weight {member.weight:.3g})"
        for member in report.best.members
    ]
    yield f"The final selection was a blend of {len(members)} candidates: {'; '.join(members)}."


def _in_full(report: Report, candidate: Choice | CandidateResult) -> str:
    """A candidate's grid values with every digit, after its model's name if there are several models."""
    values = joined(f"{key}={value_in_full(value)}" for key, value in candidate.params.items())
    if values and len(report.models) > 1:
        return f"{candidate.model} with {values}"
    return values or candidate.model
