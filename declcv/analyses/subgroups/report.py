"""The subgroups in the report's text, page and tables."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from declcv.analyses.subgroups.record import Gap, Subgroup, SubgroupRecord
from declcv.analyses.tables import SCORE_COLUMNS, record_table, score_rows
from declcv.analyses.wording import label_name, metrics_by_cause, rate_name
from declcv.phrases import joined, listed, number, short_text, span
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing, p_value, scale, with_interval
from declcv.study.search import Search
from declcv.targets.classes.metrics import SYNONYMS

_METRICS_PER_TABLE = 3


class SubgroupPart(ReportPart[SubgroupRecord]):
    record_type = SubgroupRecord
    tables = ("subgroups", "subgroup_gaps")

    def findings(self) -> Iterator[Finding]:
        """For each column, the metrics that differ clearly, and as a detail every metric's clearest gap."""
        for column, subgroups in self._by_column().items():
            clauses = "; ".join(self._summary_clauses(column, subgroups))
            yield Finding("Subgroups", f"by {short_text(column)}: {clauses}")
            if self._gaps_of(column):
                yield Finding("Subgroups", listing=self._pair_listing(column, subgroups), detail=True)

    def methods(self) -> Iterator[str]:
        """Which subgroups were scored, and how their gaps were tested."""
        columns = []
        for column, subgroups in self._by_column().items():
            values = ", ".join(label_name(subgroup.value) for subgroup in subgroups)
            columns.append(f"{column} ({values})")
        if columns:
            yield (
                f"We scored the pooled out-of-fold predictions in subgroups by {joined(columns)}, and "
                "on each metric compared the two that differed most clearly, with a Bonferroni adjustment "
                "for all of a column's pairs and all the metrics."
            )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """A plot and tables for each column."""
        from declcv.analyses.subgroups.figures import subgroup_plot

        if not self.record.subgroups:
            return
        text = (
            "This shows whether the model does as well for each kind of row. "
            "Each score is computed once, on the out-of-fold predictions for the part's rows. "
            "A gap is between the two parts that differ most clearly, so its interval allows for all pairs "
            "and all the metrics."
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
            where = (subgroup.column, subgroup.value, subgroup.rows)
            rows += [(*where, self._name(str(metric)), *rest) for metric, *rest in scores]
        return pd.DataFrame(rows, columns=["column", "value", "rows", *SCORE_COLUMNS, "too_small"])

    def subgroup_gaps(self, search: Search) -> pd.DataFrame:
        """For each column and metric, the gap between the two subgroups that differ most clearly."""
        gaps = [
            gap.model_copy(update={"metric": self._name(gap.metric)}) for gap in self.record.subgroup_gaps
        ]
        return record_table(Gap, gaps)

    def _by_column(self) -> dict[str, list[Subgroup]]:
        """The record's subgroups, by the column that defines them."""
        by_column: dict[str, list[Subgroup]] = {}
        for subgroup in self.record.subgroups:
            by_column.setdefault(subgroup.column, []).append(subgroup)
        return by_column

    def _gaps_of(self, column: str) -> dict[str, Gap]:
        """One column's gaps, by metric."""
        return {gap.metric: gap for gap in self.record.subgroup_gaps if gap.column == column}

    def _name(self, metric: str) -> str:
        """The name under which the rest of the report has a metric or a threshold's rate."""
        return metric if metric in self.report.estimate.metrics else rate_name(self.report, metric)

    def _scale(self, metric: str) -> float:
        """The size that settles a metric's decimals. A rate that isn't among the metrics is a share."""
        estimate = self.report.estimate.metrics.get(metric)
        return scale(estimate) if estimate else 0.5

    def _gap_in_words(self, gap: Gap) -> str:
        """The difference between two subgroups' scores, with its interval."""
        like = self._scale(gap.metric)
        return f"{number(gap.difference, like)} ({span(gap.interval, like)})"

    def _range_in_words(self, metric: str, subgroups: list[Subgroup]) -> str:
        """From a metric's lowest score in these subgroups to its highest."""
        means = [subgroup.metrics[metric].mean for subgroup in subgroups if metric in subgroup.metrics]
        return f"from {span((min(means), max(means)), self._scale(metric))}"

    def _summary_clauses(self, column: str, subgroups: list[Subgroup]) -> Iterator[str]:
        """The metrics whose gaps are beyond chance, the range of the main one, and the unscored subgroups."""
        gaps = self._gaps_of(column)
        clear = sorted((m for m in gaps if gaps[m].p_value < 0.05), key=lambda m: gaps[m].p_value)
        if clear:
            names = [short_text(self._name(metric)) for metric in clear]
            names[0] += f" ({self._range_in_words(clear[0], subgroups)})"
            yield f"{'clear gaps' if clear[1:] else 'a clear gap'} in {joined(names)}"
        elif gaps:
            yield f"no clear gap in {len(gaps)} metrics" if len(gaps) > 1 else "no clear gap"
        # Few events can leave a wide gap in sensitivity unproven, and the reader must still see it.
        main = next((m for m in gaps if SYNONYMS.get(m, m) == "sensitivity"), self.report.metric)
        if main in gaps and main not in clear[:1]:
            yield f"{short_text(self._name(main))} {self._range_in_words(main, subgroups)}"
        first = self.report.metric
        if small := [label_name(s.value) for s in subgroups if s.rows and first not in s.metrics]:
            yield f"too small for {short_text(first)}: {listed(small)}"
        if untested := [label_name(s.value) for s in subgroups if not s.rows]:
            yield f"never tested: {listed(untested)}"
        if len(subgroups) == 1:
            yield f"every row has {label_name(subgroups[0].value)}"

    def _pair_listing(self, column: str, subgroups: list[Subgroup]) -> Listing:
        """A row for each metric: the two subgroups that differ most clearly, with their scores."""
        scores = {subgroup.value: subgroup.metrics for subgroup in subgroups}
        rows = []
        for metric, gap in self._gaps_of(column).items():
            ends = [
                f"{number(scores[value][metric].mean, self._scale(metric))} for {label_name(value)}"
                for value in (gap.lower, gap.higher)
            ]
            rows.append((short_text(self._name(metric)), *ends, p_value(gap.p_value)))
        return Listing((f"by {short_text(column)}", "lower", "higher", "p"), "<<<>", rows)

    def _details(self, column: str, subgroups: list[Subgroup]) -> Iterator[Finding]:
        """For the page: a column's tables of every metric, its gaps, and what its small subgroups lack."""
        label = short_text(column)
        scored = (metric for subgroup in subgroups for metric in subgroup.metrics)
        metrics = list(dict.fromkeys([*self.report.estimate.metrics, *scored]))
        for start in range(0, len(metrics), _METRICS_PER_TABLE):
            shown = {metric: self._name(metric) for metric in metrics[start : start + _METRICS_PER_TABLE]}
            yield Finding(label, listing=_score_listing(subgroups, shown))
        rows = [
            (
                short_text(self._name(name)),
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
            causes = {self._name(metric): cause for metric, cause in subgroup.too_small.items()}
            for cause, unscored in metrics_by_cause(causes).items():
                yield Finding(label, f"{label_name(subgroup.value)} has no {unscored}, since {cause}.")


def _score_listing(subgroups: Sequence[Subgroup], metrics: Mapping[str, str]) -> Listing:
    """A row for each subgroup, and a column for each of these metrics, under the name that it maps to."""
    rows = []
    for subgroup in subgroups:
        unscored = "too small" if subgroup.rows else ""
        cells = [with_interval(subgroup.metrics[m]) if m in subgroup.metrics else unscored for m in metrics]
        rows.append((label_name(subgroup.value), f"{subgroup.rows:,}", *cells))
    return Listing(("", "rows", *map(short_text, metrics.values())), "<>" + ">" * len(metrics), rows)
