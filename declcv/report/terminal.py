"""The summary that the terminal shows."""

from rich.console import RenderableType
from rich.text import Text

from declcv.report.model import Report, Run


def summary(report: Report, run: Run) -> RenderableType:
    return Text(f"{report.metric} {report.estimate.metrics[report.metric].mean}")
