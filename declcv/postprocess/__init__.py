"""Post-processors: what is done to each winner after the search, learned from out-of-fold predictions."""

from collections.abc import Sequence

from declcv.core.candidate import Candidate
from declcv.core.metric import Metric
from declcv.data import Dataset
from declcv.postprocess.blend.spec import blend_from_spec
from declcv.postprocess.calibration.postprocessor import calibration_from_spec
from declcv.postprocess.interval.postprocessor import interval_from_spec
from declcv.postprocess.threshold.spec import threshold_from_spec
from declcv.search.postprocessor import PostProcessor
from declcv.spec.models.root import SpecFile

POSTPROCESSORS = [
    blend_from_spec,
    calibration_from_spec,
    threshold_from_spec,
    interval_from_spec,
]
"""In the order in which they apply. Each gives its post-processor if the spec asks for it, or else `None`."""


def postprocessors_of(
    spec: SpecFile, data: Dataset, candidates: Sequence[Candidate], metrics: Sequence[Metric]
) -> list[PostProcessor]:
    """The post-processors that a spec asks for. Raises `SpecError` if one can't be applied."""
    found = (from_spec(spec, data, candidates, metrics) for from_spec in POSTPROCESSORS)
    return [postprocessor for postprocessor in found if postprocessor]
