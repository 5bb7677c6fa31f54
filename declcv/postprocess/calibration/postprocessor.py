"""The post-processor for the spec's `calibrate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.recipe import Recipe
from declcv.core.responses import DECISION, PROBA
from declcv.core.table import Table
from declcv.data import Dataset
from declcv.engine.job import CALIBRATED_FROM, Inputs, survives_calibration
from declcv.errors import Problem, SpecError
from declcv.postprocess.calibration.adjustment import Calibration
from declcv.postprocess.requirements import HAVE_A_THRESHOLD, final_steps, gives, require_two_classes
from declcv.search.outcomes import rescored
from declcv.search.postprocessor import PostProcessor
from declcv.search.scores import LevelScores
from declcv.spec.models.root import SpecFile
from declcv.splits.folds import Folds

KEY = ("calibrate",)
_SCORE_EACH_CLASS = ("OneVsRestClassifier", "OneVsOneClassifier", "AdaBoostClassifier", "RUSBoostClassifier")
"""The wrappers whose decision scores are one for each class, whatever those of their model are."""


@dataclass(frozen=True)
class Calibrator(PostProcessor):
    """Calibrates each winner. Candidates compete calibrated, unless the metric only ranks their scores."""

    key = KEY
    learns = True
    method: str

    def check(self, table: Table, folds: Folds) -> None:
        hint = "use fewer folds, or stratified ones"
        require_two_classes(table, folds, "nothing can be calibrated", hint, KEY)

    def needs_responses(self, metrics: Sequence[Metric]) -> bool:
        """Whether some metric changes with calibration, so that every candidate's responses must be kept."""
        return not all(map(survives_calibration, metrics))

    def rescore(self, results: LevelScores) -> LevelScores:
        """The results with which a candidate competes: calibrated on its own out-of-fold predictions.

        Only the metrics that calibration can change are scored again.
        """
        level = results.level
        return rescored(
            results, self.fit, [m for m in level.metrics + level.pooled if not survives_calibration(m)]
        )

    def fit(self, predictions: Predictions) -> Calibration:
        return Calibration.fit(self.method, predictions)


def calibration_from_spec(
    spec: SpecFile, data: Dataset, candidates: Sequence[Candidate], metrics: Sequence[Metric]
) -> PostProcessor | None:
    """The post-processor for the spec's `calibrate`, if it has one. Raises `SpecError` if it can't apply."""
    if spec.calibrate is None:
        return None
    if not data.target.can_be_calibrated:
        message = f"calibrate is for one column of classes, and the target is for {data.target.kind}"
        raise SpecError(Problem(message, "remove it", KEY))
    if problems := [*_model_problems(candidates, len(np.unique(data.y))), *_metric_problems(metrics)]:
        raise SpecError(*problems)
    return Calibrator(spec.calibrate)


def calibration_inputs_of(spec: SpecFile) -> Inputs:
    """The responses that the engine must keep for the spec's `calibrate`, each as alternative methods.

    They replace those that a report would show of the raw model, since each further one costs a prediction. A
    blend needs probabilities too. Without `calibrate` there are none.
    """
    if spec.calibrate is None:
        return ()
    return (CALIBRATED_FROM, (PROBA,)) if spec.search.select == "blend" else (CALIBRATED_FROM,)


def _model_problems(candidates: Sequence[Candidate], class_count: int) -> Iterator[Problem]:
    """A problem for each model that can't be calibrated."""
    for model in final_steps(candidates):
        name = model.cls.__name__
        if name in HAVE_A_THRESHOLD:
            hint = "give the model without it, and set the spec's 'threshold'"
            yield Problem(f"calibrating would discard the threshold of {name}", hint, KEY)
        elif not gives(model, CALIBRATED_FROM):
            message = f"calibrate needs probabilities or scores, which {name} doesn't give"
            yield Problem(message, "choose a model that has predict_proba or decision_function", KEY)
        elif class_count > 2 and _scores_pairs(model):
            message = f"calibrate needs a score for each class, and {name} gives one for each pair"
            yield Problem(message, "remove decision_function_shape", KEY)


def _scores_pairs(model: Recipe) -> bool:
    """Whether a model's decision scores are for pairs of classes, or it passes on those of such a model."""
    if model.args.get("decision_function_shape") == "ovo":
        return True
    inner = model.args.get("final_estimator", model.args.get("estimator"))
    if not isinstance(inner, Recipe) or model.cls.__name__ in _SCORE_EACH_CLASS:
        return False
    return _scores_pairs(inner.chain[-1]) and gives(model, (DECISION,))


def _metric_problems(metrics: Sequence[Metric]) -> Iterator[Problem]:
    """A problem for each metric that needs decision scores, which calibration replaces by probabilities."""
    for i, metric in enumerate(metrics):
        if metric.needs == (DECISION,):
            message = f"{metric.name} needs {DECISION}, which a calibrated model doesn't have"
            yield Problem(message, "remove the metric or 'calibrate'", ("metrics", i))
