"""The subgroups in the report's text, page and tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from declcv.analyses.subgroups.record import Gap, Subgroup, SubgroupRecord
from declcv.analyses.tables import SCORE_COLUMNS, record_table, score_rows
from declcv.analyses.wording import label_name, metrics_by_cause
from declcv.phrases import joined, listed, number, short_text, span
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing, p_value, scale, with_interval
from declcv.study.search import Search

_METRICS_PER_TABLE = 3


class SubgroupPart(ReportPart[SubgroupRecord]):
    record_type = SubgroupRecord
    tables = ("subgroups", "subgroup_gaps")

    def findings(self) -> Iterator[Finding]:
        for column, subgroups in self._by_column().items():
            yield Finding("Subgroups", "; ".join(self._summary_clauses(column, subgroups)))

    def methods(self) -> Iterator[str]:
        """Which subgroups were scored, and how their gaps were tested."""
        columns = []
        for column, subgroups in self._by_column().items():
            values = ", ".join(label_name(subgroup.value) for subgroup in subgroups)
            columns.append(f"{column} ({values})")
        if columns:
            yield (
                f"We scored the pooled out-of-fold predictions in subgroups by {joined(columns)}, and "
                "compared the two that differed most clearly, with a Bonferroni adjustment for all pairs."
            )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """A plot and tables for each column."""
        from declcv.analyses.subgroups.figures import subgroup_plot

        if not self.record.subgroups:
            return
        text = (
            "Each score is computed once, on the out-of-fold predictions for the part's rows. "
            "A gap is between the two parts that differ most clearly, so its interval allows for all pairs."
        )
        columns = self._by_column().items()
        charts = [chart for _, subgroups in columns for chart in subgroup_plot(self.report, subgroups)]
        findings = [finding for column, subgroups in columns for finding in self._details(column, subgroups)]
        yield PageSection("subgroups", "Subgroups", text, charts, findings)

    def subgroups(self, search: Search) -> pd.DataFrame:
        """A row per subgroup and metric. `too_small` says why a subgroup has no score."""
        rows = []
        for subgroup in self.record.subgroups:
            scores = [(*score, None) for score in score_rows(subgroup.metrics)]
            scores += [(name, np.nan, np.nan, np.nan, cause) for name, cause in subgroup.too_small.items()]
            rows += [(subgroup.column, subgroup.value, subgroup.rows, *score) for score in scores]
        return pd.DataFrame(rows, columns=["column", "value", "rows", *SCORE_COLUMNS, "too_small"])

    def subgroup_gaps(self, search: Search) -> pd.DataFrame:
        """For each column and metric, the gap between the two subgroups that differ most clearly."""
        return record_table(Gap, self.record.subgroup_gaps)

    def _by_column(self) -> dict[str, list[Subgroup]]:
        by_column: dict[str, list[Subgroup]] = {}
        for subgroup in self.record.subgroups:
            by_column.setdefault(subgroup.column, []).append(subgroup)
        return by_column

    def _gaps_of(self, column: str) -> dict[str, Gap]:
        """One column's gaps, by metric."""
        return {gap.metric: gap for gap in self.record.subgroup_gaps if gap.column == column}

    def _gap_in_words(self, gap: Gap) -> str:
        like = scale(self.report.estimate.metrics[gap.metric])
        return f"{number(gap.difference, like)} ({span(gap.interval, like)})"

    def _summary_clauses(self, column: str, subgroups: list[Subgroup]) -> Iterator[str]:
        """The first metric at both ends of a column's clearest gap, the gap, and the unscored subgroups."""
        metric = self.report.metric
        like = scale(self.report.estimate.metrics[metric])
        means = {s.value: s.metrics[metric].mean for s in subgroups if metric in s.metrics}
        gap = self._gaps_of(column).get(metric)
        scores = []
        for value in (gap.lower, gap.higher) if gap else means:
            name = "missing" if value is None else short_text(value)
            scores.append(f"{number(means[value], like)} where {short_text(column)} is {name}")
        if scores:
            yield f"{short_text(metric)} {', and '.join(scores)}"
        if gap:
            which = "this clearest" if len(means) > 2 else "the"
            verdict = "is beyond chance" if gap.p_value < 0.05 else "could be chance"
            yield f"{which} gap of {self._gap_in_words(gap)} {verdict}"
        if small := [label_name(s.value) for s in subgroups if s.rows and metric not in s.metrics]:
            by_column = "" if scores else f" by {short_text(column)}"
            yield f"too small for {short_text(metric)}{by_column}: {listed(small)}"
        if untested := [label_name(s.value) for s in subgroups if not s.rows]:
            yield f"never tested: {listed(untested)}"

    def _details(self, column: str, subgroups: list[Subgroup]) -> Iterator[Finding]:
        """For the page: a column's tables of every metric, its gaps, and what its small subgroups lack."""
        label = short_text(column)
        metrics = list(self.report.estimate.metrics)
        for start in range(0, len(metrics), _METRICS_PER_TABLE):
            shown = metrics[start : start + _METRICS_PER_TABLE]
            yield Finding(label, listing=_score_listing(subgroups, shown))
        rows = [
            (
                short_text(name),
                label_name(g.higher),
                label_name(g.lower),
                self._gap_in_words(g),
                p_value(g.p_value),
            )
            for name, g in self._gaps_of(column).items()
        ]
        if rows:
            yield Finding(label, listing=Listing(("", "higher", "lower", "clearest gap", "p"), "<<<>>", rows))
        for subgroup in subgroups:
            for cause, unscored in metrics_by_cause(subgroup.too_small).items():
                yield Finding(label, f"{label_name(subgroup.value)} has no {unscored}, since {cause}.")


def _score_listing(subgroups: Sequence[Subgroup], metrics: Sequence[str]) -> Listing:
    """A row for each subgroup, and a column for each of these metrics."""
    rows = []
    for subgroup in subgroups:
        unscored = "too small" if subgroup.rows else ""
        cells = [with_interval(subgroup.metrics[m]) if m in subgroup.metrics else unscored for m in metrics]
        rows.append((label_name(subgroup.value), f"{subgroup.rows:,}", *cells))
    return Listing(("", "rows", *map(short_text, metrics)), "<>" + ">" * len(metrics), rows)
