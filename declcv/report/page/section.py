"""A section of the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from declcv.report.text.finding import Finding

if TYPE_CHECKING:
    from declcv.report.figures.chart import Chart


@dataclass(frozen=True)
class PageSection:
    """A heading, a paragraph, charts and then tables. `id` is its anchor."""

    id: str
    title: str
    text: str = ""
    charts: Sequence["Chart"] = ()
    findings: Sequence[Finding] = ()
