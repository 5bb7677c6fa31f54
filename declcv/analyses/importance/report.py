"""The importance and the coefficients in the report's text, page and tables."""

from collections.abc import Iterator, Sequence

import pandas as pd

from declcv.analyses.importance.record import INTERCEPT, Coefficient, Importance, ImportanceRecord
from declcv.analyses.tables import record_table
from declcv.analyses.wording import MOST_TABLE_ROWS, label_name
from declcv.phrases import counted, joined, listed, number, short_text, span
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing, scale
from declcv.study.search import Search


class ImportancePart(ReportPart[ImportanceRecord]):
    record_type = ImportanceRecord
    tables = ("importance", "coefficients")

    def findings(self) -> Iterator[Finding]:
        """The three most important features, and those that are correlated."""
        if not (features := self.record.importance):
            return
        metric = self.report.metric
        like = max(abs(features[0].mean), scale(self.report.estimate.metrics[metric]))
        means = [f"{short_text(f.feature)} {number(f.mean, like)}" for f in features[:3]]
        yield Finding("Importance", f"{short_text(metric)} lost: {', '.join(means)}")
        top = [
            f"{short_text(f.feature)} {number(f.mean, like)} ({span(f.interval, like)})" for f in features[:3]
        ]
        yield Finding("Importance", f"lost by shuffling, with intervals: {', '.join(top)}", detail=True)
        yield from _correlation_findings(features, 3)

    def methods(self) -> Iterator[str]:
        """How the importance and the coefficients were found."""
        if self.record.importance:
            repeats = self.report.spec["analyses"]["importance"]["repeats"]
            yield (
                f"A feature's importance was the loss in {self.report.metric} when its values were permuted "
                f"among each split's test rows, averaged over {counted(repeats, 'permutation')}."
            )
        if self.record.coefficients:
            yield "Coefficients were the final model's, with their range over its fits on the training sets."

    def sections(self, search: Search) -> Iterator[PageSection]:
        """One section, with the importance and the coefficients."""
        from declcv.analyses.importance.figures import coefficient_plot, importance_plot

        features = self.record.importance
        coefficients = self.record.coefficients
        if not (features or coefficients):
            return
        text = (
            "This shows which columns the model relies on. "
            "Each fold's model predicted its test rows again with one column shuffled. The loss shows "
            "what it uses, not what causes the target."
        )
        charts = [*importance_plot(self.report, features), *coefficient_plot(coefficients)]
        findings = list(_correlation_findings(features, 8))
        if coefficients:
            noun = "class" if search.experiment.table.y.ndim == 1 else "target"
            findings.append(_coefficient_finding(coefficients, noun))
        yield PageSection("importance", "Importance", text, charts, findings)

    def importance(self, search: Search) -> pd.DataFrame:
        """What the first metric loses when each feature is shuffled, the most important first."""
        return record_table(Importance, self.record.importance)

    def coefficients(self, search: Search) -> pd.DataFrame:
        """A linear winner's coefficients on all rows, and their spread over the folds."""
        return record_table(Coefficient, self.record.coefficients)


def _correlation_findings(features: Sequence[Importance], most: int) -> Iterator[Finding]:
    """A line on the `most` important of the correlated features, each with its closest partners."""
    named: set[str] = set()
    sets = []
    for feature in features:
        partners = feature.correlated_with
        if partners and feature.feature not in named:
            sets.append(f"{short_text(feature.feature)} with {joined(map(short_text, partners), 2)}")
            named.update((feature.feature, *partners))
    if sets:
        text = "correlated columns can hide each other's importance"
        yield Finding("Importance", f"{text}: {listed(sets, most, '; ')}", detail=True)


def _coefficient_finding(coefficients: Sequence[Coefficient], noun: str) -> Finding:
    """The page's table of the largest coefficients, and how to read it. `noun` is what their labels name."""
    shown = coefficients[:MOST_TABLE_ROWS]
    by_class = len({coefficient.label for coefficient in coefficients}) > 1
    text = ""
    if len(shown) < len(coefficients):
        text += f"The largest {len(shown)} of {len(coefficients):,}. "
    if not by_class and shown[0].label is not None:
        text += f"A positive one speaks for {label_name(shown[0].label)}. "
    if sum(coefficient.term != INTERCEPT for coefficient in coefficients) > 1:
        text += (
            "They are of the columns after preprocessing, so their sizes compare only if those are scaled."
        )
    rows = []
    for coefficient in shown:
        names = [short_text(coefficient.term)]
        if by_class:
            names.append(label_name(coefficient.label))
        like = max(map(abs, (coefficient.value, *coefficient.range)))
        rows.append((*names, number(coefficient.value, like), span(coefficient.range, like)))
    names = ["term", noun] if by_class else ["term"]
    listing = Listing((*names, "all rows", "over the folds"), "<" * len(names) + ">>", rows)
    return Finding("Coefficients", text, listing=listing)
