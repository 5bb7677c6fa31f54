"""The spec's `threshold`, checked against the data and the models."""

from collections.abc import Iterator, Sequence

from declcv.core.candidate import Candidate
from declcv.core.metric import Metric
from declcv.core.recipe import Recipe
from declcv.core.responses import PROBA
from declcv.core.threshold import SCORES, Threshold
from declcv.data import Dataset
from declcv.engine.fast.formulas import with_shortcut
from declcv.errors import Problem, SpecError, suggest
from declcv.postprocess.requirements import HAVE_A_THRESHOLD, final_steps, gives
from declcv.postprocess.threshold.goal import Goal
from declcv.postprocess.threshold.postprocessors import (
    KEY,
    FixedThreshold,
    ThresholdAfterCalibration,
    ThresholdTuner,
)
from declcv.search.postprocessor import PostProcessor
from declcv.spec.models.root import SpecFile


def threshold_from_spec(
    spec: SpecFile, data: Dataset, candidates: Sequence[Candidate], metrics: Sequence[Metric]
) -> PostProcessor | None:
    """The post-processor for the spec's threshold, if it has one. Raises `SpecError` if it can't apply."""
    given = spec.threshold
    if given is None:
        return None
    positive = data.target.positive_code("a threshold", KEY)
    problems = list(_model_problems(candidates, isinstance(given, float) and not spec.calibrate))
    if problems:
        raise SpecError(*problems)
    if isinstance(given, float):
        fixed = ThresholdAfterCalibration if spec.calibrate else FixedThreshold
        return fixed(Threshold(given, positive))
    ((key, value),) = given.model_dump(exclude_none=True).items()
    if isinstance(value, str):
        return ThresholdTuner(Goal(positive, metric=_goal_metric(key, value, data, metrics)))
    return ThresholdTuner(Goal(positive, rate=key, level=value))


def _goal_metric(direction: str, name: str, data: Dataset, metrics: Sequence[Metric]) -> Metric:
    """The metric that a threshold is to `maximize` or `minimize`: one of the spec's, or any built-in one."""
    key = (*KEY, direction)
    known = {metric.name: metric for metric in data.target.named_metrics()}
    known |= {metric.name: metric for metric in metrics}
    usable = [n for n, metric in known.items() if metric.reads_labels]
    hint = "name a metric of labels, such as f1, balanced_accuracy or matthews_corrcoef"
    if name not in known:
        raise SpecError(Problem(f"unknown metric {name!r}", suggest(name, usable) or hint, key))
    if name not in usable:
        raise SpecError(Problem(f"no threshold changes {name}", hint, key))
    metric = known[name]
    right, better = ("maximize", "higher") if metric.higher_is_better else ("minimize", "lower")
    if direction != right:
        raise SpecError(Problem(f"{name} is better when {better}", f"write {right}", key, on_key=True))
    if data.weights is not None and not metric.takes_weights:
        raise SpecError(Problem(f"{name} can't take data.weights", "choose another metric", key))
    return with_shortcut(metric)


def _model_problems(candidates: Sequence[Candidate], needs_probabilities: bool) -> Iterator[Problem]:
    """A problem for each model that can have no threshold."""
    for model in final_steps(candidates):
        if problem := _model_problem(model, needs_probabilities):
            yield problem


def _model_problem(model: Recipe, needs_probabilities: bool) -> Problem | None:
    """Why one model can have no threshold, and what to do about it, if so."""
    name = model.cls.__name__
    if name in HAVE_A_THRESHOLD:
        return Problem(f"{name} has a threshold of its own", "keep only one of the two", KEY)
    if gives(model, [PROBA]):
        return None
    if not gives(model, SCORES):
        needs = "probabilities" if needs_probabilities else "probabilities or scores"
        hint = "choose a model that has predict_proba, or remove the threshold"
        return Problem(f"the threshold needs {needs}, which {name} doesn't give", hint, KEY)
    if needs_probabilities:
        hint = "add calibrate: sigmoid, or tune it on the scores, as in threshold: {sensitivity: 0.9}"
        return Problem(f"the threshold needs probabilities, which {name} doesn't give", hint, KEY)
    return None
