"""The sentences of the methods paragraph on the search."""

from collections.abc import Iterator
from typing import Any

from declcv.phrases import counted, joined
from declcv.report.model import Report
from declcv.report.text.steps import value_in_full


def search_sentences(report: Report) -> Iterator[str]:
    if report.estimate.kind == "plain":
        return
    search, grid, count = report.spec["search"], report.spec["grid"], len(report.candidates)
    spaces = [
        "; ".join(f"{key} {_values(values)}" for key, values in own.items()) or "the models as given"
        for own in (grid if isinstance(grid, list) else [grid] if grid else [])
    ]
    if spaces:
        each = f", {search.get('n', 0):,} for each model at most," * (len(report.models) > 1)
        how = {
            "grid": f"We tried all {count:,} candidates of",
            "random": f"We drew {count:,} candidates at random{each} from",
        }[search["method"]]
        where = f"the grid: {spaces[0]}"
        if len(spaces) > 1:
            where = f"{len(spaces)} grids: {joined(f'({space})' for space in spaces)}"
        yield f"{how} {where}."
    rule = f"the candidate with the best {report.metric}"
    if search["select"] != "best":
        simple = ", then ".join(f"{end} {key}" for key, end in search["prefer"].items())
        rule = f"the simplest candidate ({simple}) within one standard error of the best {report.metric}"
    yield f"We selected {rule}."
    if failed := sum(candidate.status == "failed" for candidate in report.candidates):
        yield f"{counted(failed, 'candidate')} failed and could not be selected."


def _values(axis: Any) -> str:
    """The values of a grid key, after its name."""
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
        case list():
            return "in {" + ", ".join(map(value_in_full, axis)) + "}"
    return f"from {value_in_full(axis)}"


def winner_sentences(report: Report) -> Iterator[str]:
    if report.estimate.kind != "plain":
        best = report.best
        values = [f"{key}={value_in_full(value)}" for key, value in best.params.items()]
        model = f"{best.model} with " * (len(report.models) > 1)
        yield f"The final selection was {model + joined(values) if values else best.model}."
