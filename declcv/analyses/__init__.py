"""Further questions about a finished search. Each analysis is one folder or file, and one line here."""

from pkgutil import resolve_name
from typing import Any

from declcv.analyses.base import Analysis

# This is their order in the spec and in the report.
_CLASSES = (
    "external.analysis:ExternalValidation",
    "blend.analysis:BlendAnalysis",
    "calibration:CalibrationAnalysis",
    "threshold.analysis:ThresholdAnalysis",
    "interval.analysis:IntervalAnalysis",
    "forecast.analysis:ForecastAnalysis",
    "describe.analysis:DescribeAnalysis",
    "subgroups.analysis:SubgroupAnalysis",
    "importance.analysis:ImportanceAnalysis",
    "equation.analysis:EquationAnalysis",
    "dependence.analysis:DependenceAnalysis",
    "permutation_test.analysis:PermutationAnalysis",
    "learning_curve.analysis:LearningCurveAnalysis",
)
ANALYSES: list[type[Analysis[Any, Any]]] = [resolve_name(f"{__name__}.{name}") for name in _CLASSES]
