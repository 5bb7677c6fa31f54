"""A section of the page."""

from collections.abc import Sequence
from dataclasses import dataclass

from declcv.report.figures.chart import Chart
from declcv.report.text.finding import Finding


@dataclass(frozen=True)
class PageSection:
    """A heading, a paragraph, charts and then tables. `id` is its anchor."""

    id: str
    title: str
    text: str = ""
    charts: Sequence[Chart] = ()
    findings: Sequence[Finding] = ()
