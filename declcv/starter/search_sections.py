"""The sections of a first spec that say what is tried and how it is judged, from `model` to `metrics`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.search import seconds_of
from declcv.starter import preprocessing
from declcv.starter.portfolio import (
    Workload,
    affordable,
    default_models,
    named_models,
    portfolio,
    within_budget,
)
from declcv.starter.ranges import Ranges
from declcv.starter.survey import Survey
from declcv.starter.targets import TargetDraft
from declcv.starter.text import Remarked
from declcv.starter.validation import sizings_for, validation_section

_DEFAULT_DRAWS = 7
"""A plain first spec should answer in seconds. This covers each list of values in ranges.yaml."""
_NAMED_DRAWS = 20
_MOST_DRAWS = 100
_RACING_ROWS = 200
_CORE_MODELS = 6
"""A budget should let this many models have a candidate, before it pays for a more thorough validation."""


@dataclass(frozen=True)
class Wishes:
    """What the user asked of the spec."""

    task: str | None = None
    budget: str | float | None = None
    models: Sequence[str] = ()
    metric: str | None = None
    duration: str | None = None
    """The column of times until the event that the target marks."""


def search_sections(survey: Survey, target: TargetDraft, wishes: Wishes) -> dict[str, Any]:
    """The models, their ranges, the search, the validation and the metrics, by their keys in the spec."""
    width = preprocessing.width(survey, target)
    workloads = [Workload(target, width, sizing) for sizing in sizings_for(target)]
    workload = workloads[0]
    models = named_models(wishes.models, target) or default_models(target)
    draws = _NAMED_DRAWS if wishes.models else _DEFAULT_DRAWS
    if wishes.budget and target.allows_search:
        seconds = seconds_of(wishes.budget)
        if not wishes.models:
            models = portfolio(target, survey)
        workload = _most_thorough(workloads, models[:_CORE_MODELS], seconds)
        if not wishes.models:
            models = affordable(models, workload, seconds)
        models = within_budget(models, workload, seconds)
        draws = _draws_for(models, workload, seconds)

    grid = _grid(models, survey) if target.allows_search else {}
    chooses = bool(grid) or len(models) > 1
    blends = bool(wishes.budget) and chooses and _can_blend(models, target)
    sections: dict[str, Any] = {"model": _model_section(models, target)}
    if grid:
        sections["grid"] = Remarked(grid, "each fold picks its winner on its own training rows")
    if search := _search_section(draws if grid else None, target.rows >= _RACING_ROWS, blends, wishes.budget):
        sections["search"] = search
    sections["validation"] = validation_section(workload.sizing, target, survey.series)
    metrics = target.metrics(workload.sizing.folds, blends)
    if survey.series:
        metrics = ["mase", *metrics]
    first = wishes.metric or metrics[0]
    sections["metrics"] = Remarked(list(dict.fromkeys([first, *metrics])), "the first one selects")
    return sections


def _most_thorough(workloads: Sequence[Workload], models: Sequence[Ranges], seconds: float) -> Workload:
    """The most thorough way of validating at which `seconds` pays for a candidate of each model.

    The `workloads` get cheaper in order. If none fits, it is the last.
    """
    fitting = (workload for workload in workloads if sum(map(workload.seconds, models)) <= seconds)
    return next(fitting, workloads[-1])


def _draws_for(models: Sequence[Ranges], workload: Workload, seconds: float) -> int:
    """A first spec's `search.n`: so many that a few cores and a race won't run out within the budget."""
    turns = seconds / sum(map(workload.seconds, models))
    return min(_MOST_DRAWS, max(10, 10 * round(turns)))


def _can_blend(models: Sequence[Ranges], target: TargetDraft) -> bool:
    return all(target.can_blend(Resolver().estimator(model.use)) for model in models)


def _model_section(models: Sequence[Ranges], target: TargetDraft) -> Remarked:
    """A first spec's `model`: each model's step, under a comment."""
    steps = [model.step() for model in models]
    if not target.allows_search:
        return Remarked(steps, "there are too few rows to tune a model")
    return Remarked(steps, "compared on the same folds")


def _grid(models: Sequence[Ranges], survey: Survey) -> dict[str, Any] | list[dict[str, Any]]:
    """A first spec's `grid`: the models' ranges.

    The model `words` reads a text's whole vocabulary, which changes the pipeline, so it has a grid of its
    own.
    """
    features = len(survey.features)
    by_model = {model.name: model.grid_keys(features) for model in models}
    on_words = by_model.pop("words", None)
    shared = {key: values for keys in by_model.values() for key, values in keys.items()}
    return [shared, on_words | preprocessing.every_word(survey)] if on_words else shared


def _search_section(
    draws: int | None, races: bool, blends: bool, budget: str | float | None
) -> dict[str, Any]:
    """The spec's `search`. `draws` is `None` if there is no grid to draw from."""
    search: dict[str, Any] = {}
    if draws:
        search["method"] = "random"
        search["n"] = Remarked(draws, "the most candidates of each model")
    if draws and races:
        search["race"] = Remarked(True, "candidates that are clearly behind get no more folds")
    if blends:
        search["select"] = Remarked("blend", "a weighted mean of the candidates that do best together")
    if budget:
        search["time_limit"] = Remarked(budget, "the models take turns, in the order above")
    return search
