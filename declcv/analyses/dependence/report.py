"""The partial dependence in the report's text, page and tables."""

from collections.abc import Iterator

import pandas as pd

from declcv.analyses.dependence.record import Dependence, DependenceRecord
from declcv.analyses.labels import quantity_words
from declcv.phrases import joined, listed, short_text, span
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding
from declcv.study.search import Search


class DependencePart(ReportPart[DependenceRecord]):
    record_type = DependenceRecord
    tables = ("dependence",)

    def findings(self) -> Iterator[Finding]:
        """The range of the first quantity over each column's values, the widest first."""
        if not (curves := self.record.dependence):
            return
        first = curves[0]
        alike = [curve for curve in curves if (curve.quantity, curve.label) == (first.quantity, first.label)]
        alike.sort(key=lambda curve: min(curve.mean) - max(curve.mean))
        words = short_text(quantity_words(first.quantity, first.label))
        yield Finding("Dependence", f"mean {words}: {_range_words(alike[0])}")
        if others := list(map(_range_words, alike[1:])):
            yield Finding("Dependence", listed(others), detail=True)

    def methods(self) -> Iterator[str]:
        """Which rows the means are over, and whether derived features followed."""
        if not (curves := self.record.dependence):
            return
        columns = joined(dict.fromkeys(short_text(curve.column) for curve in curves), 8)
        mean = "weighted mean" if "weights" in self.report.spec["data"] else "mean"
        rows = "all" if curves[0].rows == self.report.data.rows else f"{curves[0].rows:,} of the"
        derived = ", and derived features computed anew" if any(curve.derived for curve in curves) else ""
        yield (
            f"Partial dependence (Friedman, 2001) on {columns} was the final model's {mean} prediction for "
            f"{rows} training rows, with the column set to each value in turn{derived}."
        )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """One section, with a chart for each column."""
        from declcv.analyses.dependence.figures import dependence_plots

        if curves := self.record.dependence:
            text = (
                "Each point is the final model's mean prediction if every row had that value and kept its "
                "other columns. It shows what the model does, not what causes the target. "
                "Where columns go together, some of these rows are unlike any real one."
            )
            charts = list(dependence_plots(curves, self.report.data.rows))
            yield PageSection("dependence", "Partial dependence", text, charts)

    def dependence(self, search: Search) -> pd.DataFrame:
        """The final model's mean prediction for each column and value, and for each class or target."""
        rows = [
            (curve.column, value, quantity_words(curve.quantity, curve.label), mean)
            for curve in self.record.dependence
            for value, mean in zip(curve.values, curve.mean, strict=True)
        ]
        return pd.DataFrame(rows, columns=["column", "value", "quantity", "mean"])


def _range_words(curve: Dependence) -> str:
    """A curve's least and greatest mean, as in "0.12 to 0.48 over age"."""
    ends = (min(curve.mean), max(curve.mean))
    return f"{span(ends, max(map(abs, ends)))} over {short_text(curve.column)}"
