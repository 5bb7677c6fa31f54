"""The permutation test in the report's text, page and tables."""

from collections.abc import Iterator
from statistics import fmean

import pandas as pd

from declcv.analyses.permutation_test.record import PermutationRecord
from declcv.phrases import counted, number, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, p_value, scale
from declcv.study.search import Search


class PermutationPart(ReportPart[PermutationRecord]):
    record_type = PermutationRecord
    tables = ("permutation_test",)

    def findings(self) -> Iterator[Finding]:
        """The p-value, and the shuffled targets' mean score."""
        if not (test := self.record.permutation_test):
            return
        metric = self.report.metric
        mean = number(fmean(test.scores), scale(self.report.estimate.metrics[metric]))
        as_good = round(test.p_value * (test.n + 1)) - 1
        least = "" if as_good else f", the least that {test.n:,} can give"
        yield Finding(
            "Permutation",
            f"{_p_in_words(test.p_value)}{least}: {as_good:,} of {counted(test.n, 'shuffled target')} did as "
            f"well; their mean {short_text(metric)} is {mean}",
        )

    def methods(self) -> Iterator[str]:
        if not (test := self.record.permutation_test):
            return
        selection = ", selection included," if len(self.report.candidates) > 1 else ""
        yield (
            f"In a permutation test, we repeated the whole procedure{selection} {counted(test.n, 'time')} "
            f"with the target {test.shuffle} ({_p_in_words(test.p_value)})."
        )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The shuffled targets' scores beside the real one."""
        from declcv.analyses.permutation_test.figures import permutation_plot

        if not (test := self.record.permutation_test):
            return
        text = (
            f"The whole procedure was run again with the target {test.shuffle}, to see what chance can score."
        )
        chart = permutation_plot(self.report, test.scores, _p_in_words(test.p_value))
        yield PageSection("permutation-test", "Permutation test", text, [chart], list(self.findings()))

    def permutation_test(self, search: Search) -> pd.DataFrame:
        """The estimate of the first metric on each shuffled target."""
        test = self.record.permutation_test
        return pd.DataFrame({self.report.metric: test.scores if test else []})


def _p_in_words(value: float) -> str:
    """Such as "p = 0.03" or "p < 0.001"."""
    text = p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"
