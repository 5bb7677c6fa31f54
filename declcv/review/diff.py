"""Comparing two reports: what changed, and whether the second is worse."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from declcv.errors import printable
from declcv.phrases import joined, number, wrapped
from declcv.review.changes import TOLERANCE, changes, columns, data_changes, fold_changes, section, spec_of
from declcv.review.side import Side
from declcv.statistics.comparisons import BY_FOLDS, Difference, difference, difference_by_folds

__all__ = ["Diff", "Side", "cells_of", "method_of"]


@dataclass(frozen=True)
class Diff:
    """Differences are B less A."""

    a: Side
    b: Side
    name: str = "B"

    @cached_property
    def unpaired(self) -> str | None:
        """Why the two were not scored on the same rows and folds, if so."""
        a, b = self.a.report, self.b.report
        if a.task != b.task:
            return "the tasks differ"
        if a.data.rows != b.data.rows:
            return "the data's rows differ"
        if fold_changes(a, b):
            return "the folds differ"
        if None not in (a.data.positive, b.data.positive) and a.data.positive != b.data.positive:
            return "the positive classes differ"
        if a.data.hash == b.data.hash:
            return None
        # The hash also changes with the choice of features, which is just what one wants to compare.
        first, second = self.a.held, self.b.held
        if first is None or second is None:
            return "the data differs, and without each report's predictions.csv its rows can't be matched"
        same = all(np.array_equal(getattr(first, k), getattr(second, k)) for k in ("rows", "y", "weights"))
        return None if same and a.data.classes == b.data.classes else "the rows' targets or weights differ"

    def shares(self, metric: str) -> bool:
        both = all(metric in side.report.estimate.metrics for side in (self.a, self.b))
        return both and self.a.meaning(metric) == self.b.meaning(metric)

    def loss(self, metric: str) -> float:
        """By how much B is worse. It is 0 within the tolerance, and negative if B is better."""
        a, b = (side.report.estimate.metrics[metric] for side in (self.a, self.b))
        if abs(a.mean - b.mean) <= TOLERANCE * max(abs(a.mean), abs(b.mean)):
            return 0
        return a.mean - b.mean if a.higher_is_better else b.mean - a.mean

    @cached_property
    def _paired(self) -> dict[str, Difference | None]:
        return {}

    def paired(self, metric: str) -> Difference | None:
        """The paired test, on the predictions where both folders have them, or else on the folds' scores."""
        if self.unpaired or not self.shares(metric):
            return None
        if metric not in self._paired:
            a, b, folds = self.a.spread(metric), self.b.spread(metric), self.a.report.folds
            if a and b and a.terms.keys() == b.terms.keys():
                self._paired[metric] = difference(b, a)
            else:
                own, other = (side.report.estimate.metrics[metric].folds for side in (self.b, self.a))
                self._paired[metric] = difference_by_folds(own, other, folds)
        return self._paired[metric]

    @property
    def obstacle(self) -> str | None:
        """Why B can't be judged against A on A's first metric, if so."""
        metric = self.a.report.metric
        if not self.shares(metric):
            return f"{self.name} has no {metric} as A defines it"
        if self.b.report.estimate.kind == "selection" != self.a.report.estimate.kind:
            return self.unpaired or f"{self.name}'s estimate is the optimistic score of a flat search"
        return self.unpaired

    def verdict(self, margin: float = 0) -> tuple[bool, str]:
        """Whether B is shown to be no worse than A on A's first metric, and a sentence that says why."""
        metric = self.a.report.metric
        if self.obstacle:
            return False, f"Can't tell whether B is worse: {self.obstacle}."
        if not (loss := self.loss(metric)):
            return True, f"B has the same {metric} as A."
        words = f"B is {'worse' if loss > 0 else 'better'} than A on {metric} by {abs(loss):.4g}"
        if 0 < loss <= margin:
            words += f", within the margin of {margin:g}"
        if test := self.paired(metric):
            words += f". That is {'more than' if test.distinct else 'within'} the noise"
        return loss <= margin, f"{words}."

    def lines(self, margin: float = 0) -> list[str]:
        a, b = self.a.report, self.b.report
        winners = [{"model": report.best.model, **report.best.params} for report in (a, b)]
        checks = [{check.id: check.status for check in report.checks} for report in (a, b)]
        sections: dict[str, list[Any]] = {
            "Spec": list(changes(spec_of(a), spec_of(b))),
            "Data": data_changes(a, b),
            "Versions": list(changes(a.versions, b.versions)),
            "Folds": fold_changes(a, b),
            "Winner": list(changes(winners[0], winners[1])),
            "Checks": list(changes(checks[0], checks[1])),
        }
        if kinds := list(changes(a.estimate.kind, b.estimate.kind)):
            sections["Estimate"] = kinds
        if failed := [
            f"{n} fails: {g.message}" for n, r in (("A", a), ("B", b)) for g in r.gates if not g.passed
        ]:
            sections["Gates"] = failed
        lines = [line for title, found in sections.items() for line in section(title, found, most=40)]
        return [*lines, "", *self._table(), "", *wrapped(self._method()), *wrapped(self.verdict(margin)[1])]

    def _table(self) -> list[str]:
        scores = [side.report.estimate.metrics for side in (self.a, self.b)]
        rows = [["", "A", "B", "B - A", "", "95% interval", "p"]]
        for metric in scores[0] | scores[1]:
            row = [printable(metric), *(number(s[metric].mean) if metric in s else "-" for s in scores)]
            if self.shares(metric):
                loss, change = self.loss(metric), scores[1][metric].mean - scores[0][metric].mean
                word = "" if scores[0][metric].ideal is not None else "worse" if loss > 0 else "better"
                row += [f"{change:+.3g}", word] if loss else ["0", "same"]
                row += cells_of(test) if (test := self.paired(metric)) else []
            rows.append(row)
        a, b = (side.report.test.metrics if side.report.test else {} for side in (self.a, self.b))
        for metric in a | b:
            row = [
                printable(f"test.{metric}"),
                *(number(s[metric].mean) if metric in s else "-" for s in (a, b)),
            ]
            row += [f"{b[metric].mean - a[metric].mean:+.3g}"] if metric in a and metric in b else []
            rows.append(row)
        return columns(rows)

    def _method(self) -> str:
        if self.unpaired:
            return f"Not paired: {self.unpaired}."
        tests = {
            metric: self.paired(metric) for metric in self.a.report.estimate.metrics if self.shares(metric)
        }
        return f"Paired on the same rows and folds. {method_of(tests)}"


def cells_of(test: Difference) -> list[str]:
    """A difference's interval and p-value."""
    low, high = test.interval
    return [f"{low:+.3g} to {high:+.3g}", f"{test.p_value:.3f}" if test.p_value >= 0.001 else "<0.001"]


def method_of(tests: dict[str, Difference | None]) -> str:
    """Where the intervals come from, and what the coarser or missing ones would need."""
    methods = {test.method for test in tests.values() if test}
    words = [f"Intervals: {method}." for method in sorted(methods - {BY_FOLDS})]
    coarse = [name for name, test in tests.items() if test and test.method == BY_FOLDS]
    missing = [name for name, test in tests.items() if not test]
    words += [f"For {joined(coarse)}: {BY_FOLDS}."] if coarse else []
    words += [f"There is no interval for {joined(missing)}."] if missing else []
    if coarse or missing:
        words.append(
            "The test on the rows needs both folders' predictions.csv, with any groups and times, "
            "and --allow for a metric of your own."
        )
    return " ".join(words)
