"""A section of the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from declcv.report.text.finding import Finding

if TYPE_CHECKING:
    from declcv.report.figures.chart import Chart


@dataclass(frozen=True)
class PageSection:
    """A heading, a paragraph, charts and then findings. `id` is its anchor.

    `text` starts with a plain sentence on what the section shows. The lines of the summary that have one of
    the `labels` link to the section. A part's first section gets the labels of that part's findings.
    """

    id: str
    title: str
    text: str = ""
    charts: Sequence["Chart"] = ()
    findings: Sequence[Finding] = ()
    labels: Sequence[str] = ()
    folds_tables: bool = True
    """Whether its charts stand for its tables, which the reader then has to unfold."""
    lists_candidates: bool = False
    """Whether it ends with the sortable table of candidates."""

    @property
    def folded(self) -> list[Finding]:
        """The tables and details that the reader has to unfold, since the charts show their gist."""
        if not self.charts or not self.folds_tables:
            return []
        plain = [finding for finding in self.findings if finding.tone == "plain"]
        return [finding for finding in plain if finding.listing or finding.detail]
