"""What `declcv check` shows: the data, the folds and the planned fits."""

from rich.console import RenderableType
from rich.text import Text

from declcv.analysis.records import CheckResult
from declcv.experiment.preparing import Experiment


def preview(experiment: Experiment, checks: list[CheckResult]) -> RenderableType:
    return Text(experiment.folds.words)
