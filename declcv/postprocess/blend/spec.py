"""The spec's `select: blend`, checked against the target, the models and the first metric."""

from collections import Counter
from collections.abc import Sequence

from declcv.core.blending import Blending
from declcv.core.candidate import Candidate
from declcv.core.metric import Metric
from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, PROBA, Fitted
from declcv.core.target import Target
from declcv.data import Dataset
from declcv.engine.fast.formulas import with_shortcut
from declcv.errors import Problem, SpecError
from declcv.postprocess.blend.postprocessor import KEY, Blend
from declcv.postprocess.requirements import final_steps, gives
from declcv.search.postprocessor import PostProcessor
from declcv.spec.models.root import SpecFile


def blend_from_spec(
    spec: SpecFile, data: Dataset, candidates: Sequence[Candidate], metrics: Sequence[Metric]
) -> PostProcessor | None:
    """The post-processor for `select: blend`, if the spec has that. Raises `SpecError` if it can't apply."""
    if spec.search.select != "blend":
        return None
    blending = data.target.blending
    if blending is None:
        message = f"these models for {data.target.kind} can't be blended"
        raise SpecError(Problem(message, data.target.without_blending, KEY))
    if any(candidate.model == "blend" for candidate in candidates):
        raise SpecError(Problem("the report's name for the blend is also a model's", "rename the model", KEY))
    lacking = _candidates_without(blending.source, candidates, data.target)
    if problem := _too_few_members(candidates, lacking, blending):
        raise SpecError(problem)
    first = metrics[0]
    if not first.needs_training and {blending.source, PREDICT}.isdisjoint(first.needs):
        message = f"{first.name} needs {' or '.join(first.needs)}, which a blend doesn't give"
        raise SpecError(Problem(message, "put another metric first", KEY))
    return Blend(blending, _selection_metrics(spec, data, first), _model_names(lacking, candidates))


def _selection_metrics(spec: SpecFile, data: Dataset, first: Metric) -> list[Metric]:
    """The metric on which a blend's members are chosen, and then any that settle a tie.

    It is the spec's `first` metric where it can be. A metric of labels moves in steps, so many blends tie on
    it. If the threshold is yet to be tuned, or is for probabilities that are yet to be calibrated, the labels
    aren't known, and all that counts is the order of the rows.
    """
    if not first.reads_labels:
        return [first]
    brier = with_shortcut(data.target.metric("brier"))
    if spec.threshold is None or (isinstance(spec.threshold, float) and not spec.calibrate):
        return [first, brier]
    return [with_shortcut(data.target.metric("roc_auc")), brier]


def _too_few_members(
    candidates: Sequence[Candidate], lacking: Sequence[Candidate], blending: Blending
) -> Problem | None:
    """The problem if fewer than two candidates can be blended. Those in `lacking` give nothing to average."""
    if len(candidates) < 2:
        hint = "list several models or add a grid, or remove it"
        return Problem("a blend needs several candidates, and there is only one", hint, KEY)
    if len(candidates) - len(lacking) > 1:
        return None
    name = lacking[0].recipe.chain[-1].cls.__name__
    message = f"a blend needs several candidates with {blending.source_name}, which {name} doesn't give"
    hint = f"wrap it, as in {{use: CalibratedClassifierCV, with: {{estimator: {{use: {name}}}}}}}"
    return Problem(message, hint if blending.source == PROBA else "list other models, or remove it", KEY)


def _candidates_without(method: str, candidates: Sequence[Candidate], target: Target) -> list[Candidate]:
    """The candidates whose last step lacks a method."""
    lacking = {model.key for model in final_steps(candidates) if not _offers(model, method, target)}
    return [candidate for candidate in candidates if candidate.recipe.chain[-1].key in lacking]


def _offers(model: Recipe, method: str, target: Target) -> bool:
    """Whether a model will have a method, or the target can make that response of the ones it has."""
    return gives(model, [method]) or method in target.offered(Fitted.of(model.build(), ())).methods


def _model_names(some: Sequence[Candidate], candidates: Sequence[Candidate]) -> list[str]:
    """The names of the models of `some` candidates, as "part of NAME" where a model has others too."""
    totals = Counter(candidate.model for candidate in candidates)
    counts = Counter(candidate.model for candidate in some)
    return [name if count == totals[name] else f"part of {name}" for name, count in counts.items()]
