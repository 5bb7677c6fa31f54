"""What the report says of the spec's `calibrate`."""

from collections.abc import Iterator

from declcv.analyses.base import Analysis, Cost
from declcv.analyses.tuning import tuning_cost
from declcv.data import Dataset
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding
from declcv.spec.models.root import SpecFile
from declcv.statistics.records import Record
from declcv.study.experiment import Experiment
from declcv.study.search import Search

_CURVES = {"sigmoid": "a sigmoid", "isotonic": "isotonic regression"}
_SOURCES = {"sigmoid": "Platt, 1999", "isotonic": "Zadrozny and Elkan, 2002"}


class AppliedCalibration(Record):
    method: str
    inner: str | None = None
    """The folds on which it was learned within each training set, in words."""


class CalibrationRecord(Record):
    calibration: AppliedCalibration | None = None


class CalibrationPart(ReportPart[CalibrationRecord]):
    """The calibration in the report's text. Every report's calibration plot already shows its effect."""

    record_type = CalibrationRecord
    in_procedure = True

    def findings(self) -> Iterator[Finding]:
        """The summary's line on how the probabilities were calibrated, if they were."""
        if calibration := self.record.calibration:
            yield Finding("Calibrated", f"by {_CURVES[calibration.method]}, within each training set")

    def methods(self) -> Iterator[str]:
        """The methods' sentence on the calibration: its curve, and the folds on which it was learned."""
        if not (calibration := self.record.calibration):
            return
        curve = f"{_CURVES[calibration.method]} ({_SOURCES[calibration.method]})"
        if len(self.report.data.classes or ()) > 2:
            curve += " for each class against the rest"
        yield (
            f"Probabilities were calibrated by {curve}, fitted to the out-of-fold predictions of "
            f"{calibration.inner} within each training set."
        )


class CalibrationAnalysis(Analysis[str, CalibrationRecord]):
    """The spec's `calibrate` asks for it. The search has calibrated the winners by the time that it runs."""

    name = "calibration"
    part = CalibrationPart

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> str | None:
        """The spec's method of calibration, or `None`, which leaves this analysis out."""
        return spec.calibrate

    def cost(self, experiment: Experiment) -> Cost:
        """The fits on the tuning folds from which each winner's calibration is learned."""
        return tuning_cost(experiment)

    def run(self, search: Search) -> CalibrationRecord:
        """Record the method and the tuning folds for the report. The search has done the calibrating."""
        folds = search.experiment.tuning_folds
        assert folds is not None
        return CalibrationRecord(calibration=AppliedCalibration(method=self.options, inner=folds.inner_words))
