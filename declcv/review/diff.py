"""Comparing two reports: what changed, and whether the second is worse."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from declcv.analyses.external.report import ExternalPart
from declcv.errors import printable
from declcv.phrases import joined, number, wrapped
from declcv.report.model import Report
from declcv.report.text.search import named
from declcv.review.changes import TOLERANCE, changes, data_changes, fold_changes, spec_of
from declcv.review.layout import columns, section
from declcv.review.stored_report import StoredReport
from declcv.statistics.comparisons import BY_FOLDS, Difference, difference, difference_by_folds
from declcv.statistics.records import Estimated


@dataclass(frozen=True)
class Diff:
    """Report B against report A. Differences are B less A, and `name` is what messages call B."""

    a: StoredReport
    b: StoredReport
    name: str = "B"
    _tests_by_metric: dict[str, Difference | None] = field(default_factory=dict, init=False, compare=False)

    @cached_property
    def unpaired(self) -> str | None:
        """Why the two were not scored on the same rows and folds, if so."""
        a = self.a.report
        b = self.b.report
        if a.task != b.task:
            return "the tasks differ"
        if a.data.rows != b.data.rows:
            return "the data's rows differ"
        if fold_changes(a, b):
            return "the folds differ"
        if None not in (a.data.positive, b.data.positive) and a.data.positive != b.data.positive:
            return "the positive classes differ"
        if a.data.hash == b.data.hash:
            # Several labels are each stored with their positive value last.
            return None if a.data.classes == b.data.classes else "the positive classes differ"
        # The hash also changes with the choice of features, which is just what one wants to compare.
        if self.a.predictions is None or self.b.predictions is None:
            return "the data differs, and without each report's predictions.csv its rows can't be matched"
        same_rows = all(
            np.array_equal(getattr(self.a.predictions, array), getattr(self.b.predictions, array))
            for array in ("rows", "truth", "weights")
        )
        if not same_rows or a.data.classes != b.data.classes:
            return "the rows' targets or weights differ"
        return None

    def shares(self, metric: str) -> bool:
        """Whether both reports have a metric of this name, and mean the same by it."""
        in_both = metric in self.a.scores and metric in self.b.scores
        return in_both and self.a.meaning(metric) == self.b.meaning(metric)

    def loss(self, metric: str) -> float:
        """By how much B is worse. It is 0 within the tolerance, and negative if B is better."""
        a = self.a.scores[metric]
        b = self.b.scores[metric]
        if abs(a.mean - b.mean) <= TOLERANCE * max(abs(a.mean), abs(b.mean)):
            return 0
        return a.signed(a.mean - b.mean)

    def paired(self, metric: str) -> Difference | None:
        """The paired test of B's score less A's, or `None` if they don't share the rows, folds and metric.

        It is on the predictions where both folders have them, and else on the folds' scores.
        """
        if self.unpaired or not self.shares(metric):
            return None
        if metric not in self._tests_by_metric:
            a = self.a.spread(metric)
            b = self.b.spread(metric)
            if a and b and a.terms.keys() == b.terms.keys():
                self._tests_by_metric[metric] = difference(b, a)
            else:
                self._tests_by_metric[metric] = difference_by_folds(
                    self.b.scores[metric].folds, self.a.scores[metric].folds, self.a.report.folds
                )
        return self._tests_by_metric[metric]

    @property
    def obstacle(self) -> str | None:
        """Why B can't be judged against A on A's first metric, if so."""
        metric = self.a.report.metric
        if not self.shares(metric):
            return f"{self.name} has no {metric} as A defines it"
        if self.b.report.estimate.kind == "selection" and self.a.report.estimate.kind != "selection":
            return self.unpaired or f"{self.name}'s estimate is the optimistic score of a flat search"
        return self.unpaired

    def verdict(self, margin: float = 0) -> tuple[bool, str]:
        """Whether B is shown to be no worse than A on A's first metric, and a sentence that says why."""
        metric = self.a.report.metric
        if self.obstacle:
            return False, f"Can't tell whether B is worse: {self.obstacle}."
        loss = self.loss(metric)
        if not loss:
            return True, f"B has the same {metric} as A."
        words = f"B is {'worse' if loss > 0 else 'better'} than A on {metric} by {abs(loss):.4g}"
        if 0 < loss <= margin:
            words += f", within the margin of {margin:g}"
        if test := self.paired(metric):
            words += f". That is {'more than' if test.distinct else 'within'} the noise"
        return loss <= margin, f"{words}."

    def lines(self, margin: float = 0) -> list[str]:
        """What `declcv diff` prints: the changes, a table of the scores, the method and the verdict."""
        lines = []
        for title, found in self._sections().items():
            lines += section(title, found, most=40)
        _, verdict = self.verdict(margin)
        return [*lines, "", *self._table(), "", *wrapped(self._method()), *wrapped(verdict)]

    def _sections(self) -> dict[str, list[Any]]:
        """What differs apart from the scores, under the title of each part of the reports."""
        a = self.a.report
        b = self.b.report
        winners = [_winner(a), _winner(b)]
        checks = [{check.id: check.status for check in report.checks} for report in (a, b)]
        sections: dict[str, list[Any]] = {
            "Spec": list(changes(spec_of(a), spec_of(b))),
            "Data": data_changes(a, b),
            "Versions": list(changes(a.versions, b.versions)),
            "Folds": fold_changes(a, b),
            "Winner": list(changes(winners[0], winners[1])),
            "Checks": list(changes(checks[0], checks[1])),
        }
        if a.estimate.kind != b.estimate.kind:
            sections["Estimate"] = list(changes(a.estimate.kind, b.estimate.kind))
        for name, report in (("A", a), ("B", b)):
            for gate in report.gates:
                if not gate.passed:
                    sections.setdefault("Gates", []).append(f"{name} fails: {gate.message}")
        return sections

    def _table(self) -> list[str]:
        """The lines of a table with a row for each estimate, and for each score on the test table."""
        rows = [["", "A", "B", "B - A", "", "95% interval", "p"]]
        for metric in self.a.scores | self.b.scores:
            row = [printable(metric), _mean_cell(self.a.scores, metric), _mean_cell(self.b.scores, metric)]
            if self.shares(metric):
                row += self._change_cells(metric)
            if test := self.paired(metric):
                row += cells_of(test)
            rows.append(row)
        tests = [ExternalPart.record_in(stored.report).test for stored in (self.a, self.b)]
        a, b = (test.metrics if test else {} for test in tests)
        for metric in a | b:
            row = [printable(f"test.{metric}"), _mean_cell(a, metric), _mean_cell(b, metric)]
            if metric in a and metric in b:
                row.append(f"{b[metric].mean - a[metric].mean:+.3g}")
            rows.append(row)
        return columns(rows)

    def _change_cells(self, metric: str) -> list[str]:
        """B's score less A's, and a word for whether that is better, unless the tables differ."""
        loss = self.loss(metric)
        if not loss:
            return ["0", "same"]
        only_folds_differ = self.a.has_rows_of(self.b) and fold_changes(self.a.report, self.b.report)
        change = f"{self.b.scores[metric].mean - self.a.scores[metric].mean:+.3g}"
        if self.a.scores[metric].ideal is not None or (self.unpaired and not only_folds_differ):
            return [change, ""]
        return [change, "worse" if loss > 0 else "better"]

    def _method(self) -> str:
        """The sentences on how the two were paired and tested, or why they weren't."""
        if self.unpaired:
            return f"Not paired: {self.unpaired}."
        tests = {metric: self.paired(metric) for metric in self.a.scores if self.shares(metric)}
        return f"Paired on the same rows and folds. {method_of(tests)}"


def _mean_cell(scores: dict[str, Estimated], metric: str) -> str:
    return number(scores[metric].mean) if metric in scores else "-"


def cells_of(test: Difference) -> list[str]:
    """A difference's interval and p-value, as cells of a table."""
    low, high = test.interval
    return [f"{low:+.3g} to {high:+.3g}", f"{test.p_value:.3f}" if test.p_value >= 0.001 else "<0.001"]


def method_of(tests: dict[str, Difference | None]) -> str:
    """Sentences on where the tests' intervals come from, and what the coarser or missing ones would need."""
    methods = {test.method for test in tests.values() if test}
    sentences = [f"Intervals: {method}." for method in sorted(methods - {BY_FOLDS})]
    coarse = [name for name, test in tests.items() if test and test.method == BY_FOLDS]
    missing = [name for name, test in tests.items() if not test]
    if coarse:
        sentences.append(f"For {joined(coarse)}: {BY_FOLDS}.")
    if missing:
        sentences.append(f"There is no interval for {joined(missing)}.")
    if coarse or missing:
        sentences.append(
            "The test on the rows needs both folders' predictions.csv, with any groups and times, "
            "and --allow for a metric of your own."
        )
    return " ".join(sentences)


def _winner(report: Report) -> dict[str, Any]:
    """The final model's name with its grid values or, for a blend, with each member's weight."""
    best = report.best
    if not best.is_blend:
        return {"model": best.model, **best.params}
    shares = {f"weight of {named(report, report.candidates[m.candidate])}": m.weight for m in best.members}
    return {"model": best.name} | {member: round(weight, 3) for member, weight in shares.items()}
