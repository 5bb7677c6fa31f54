"""The permutation test in the report's text, page and tables."""

from collections.abc import Iterator
from statistics import fmean

import pandas as pd

from declcv.analyses.permutation_test.record import PermutationRecord
from declcv.phrases import counted, number, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, p_in_words, scale
from declcv.study.search import Search

_FEWEST = 19
"""The least p-value of n permutations is 1 / (n + 1), so it takes this many to reach 5%."""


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
        text = f"{p_in_words(test.p_value)}: {as_good:,} of {counted(test.n, 'shuffled target')} did as well"
        if test.n < _FEWEST:
            yield Finding("Permutation", f"{text}; too few to reach 5%, which takes {_FEWEST}", "warn")
        else:
            yield Finding("Permutation", text)
        least = "" if as_good else f"; p is the least that {test.n:,} can give"
        yield Finding("Permutation", f"their mean {short_text(metric)} is {mean}{least}", detail=True)

    def methods(self) -> Iterator[str]:
        """The methods' sentences on how the target was shuffled, and on the p-value."""
        if not (test := self.record.permutation_test):
            return
        selection = ", selection included," if len(self.report.candidates) > 1 else ""
        yield (
            f"In a permutation test, we repeated the whole procedure{selection} {counted(test.n, 'time')} "
            f"with the target {test.shuffle} ({p_in_words(test.p_value)})."
        )
        if test.n < _FEWEST:
            yield f"So few permutations give no p below {1 / (test.n + 1):.2g}, and could not reach 5%."

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The shuffled targets' scores beside the real one."""
        from declcv.analyses.permutation_test.figures import permutation_plot

        if not (test := self.record.permutation_test):
            return
        text = (
            f"The whole procedure was run again with the target {test.shuffle}, to see what chance can score."
        )
        chart = permutation_plot(self.report, test.scores, p_in_words(test.p_value))
        yield PageSection("permutation-test", "Permutation test", text, [chart], list(self.findings()))

    def permutation_test(self, search: Search) -> pd.DataFrame:
        """The estimate of the first metric on each shuffled target."""
        test = self.record.permutation_test
        return pd.DataFrame({self.report.metric: test.scores if test else []})
