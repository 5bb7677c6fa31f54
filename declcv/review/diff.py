"""Comparing two reports: what changed, and whether the second is worse."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from declcv.errors import printable
from declcv.phrases import number, wrapped
from declcv.report.model import Report
from declcv.review.changes import TOLERANCE, changes, data_changes, fold_changes, section, spec_of
from declcv.statistics.intervals import CORRECTED_T, corrected_error, t_test


@dataclass(frozen=True)
class Side:
    """A report and its file."""

    report: Report
    file: Path

    @classmethod
    def read(cls, path: Path) -> "Side":
        """From a report's folder, or from its JSON file."""
        file = path if path.is_file() else path / "report.json"
        return cls(Report.read(file), file)

    def tested(self) -> list[tuple[str | None, ...]] | None:
        """The position, fold, target and weight of each test row, if the folder has them."""
        if self.file.name != "report.json":
            return None
        try:
            with self.file.with_name("predictions.csv").open(encoding="utf-8", newline="") as file:
                rows = [(r["row"], r["fold"], r["actual"], r.get("weight")) for r in csv.DictReader(file)]
        except (OSError, ValueError, KeyError, csv.Error):
            return None
        return list(rows) if len(rows) == sum(fold.test for fold in self.report.folds) else None

    def meaning(self, metric: str) -> tuple[Any, ...]:
        """What a metric's name stands for."""
        custom = [
            m for m in spec_of(self.report).get("metrics", ()) if isinstance(m, dict) and m["name"] == metric
        ]
        score = self.report.estimate.metrics[metric]
        return custom, score.higher_is_better, score.pooled


@dataclass(frozen=True)
class Diff:
    """Differences are B less A."""

    a: Side
    b: Side

    @cached_property
    def unpaired(self) -> str | None:
        """Why the two were not scored on the same rows and folds, if so."""
        a, b = self.a.report, self.b.report
        if a.task != b.task:
            return "the tasks differ"
        if a.data.rows != b.data.rows:
            return "the data's rows differ"
        if a.folds != b.folds:
            return "the folds differ"
        if None not in (a.data.positive, b.data.positive) and a.data.positive != b.data.positive:
            return "the positive classes differ"
        if a.data.hash == b.data.hash:
            return None
        # The hash also changes with the choice of features, which is just what one wants to compare.
        first, second = self.a.tested(), self.b.tested()
        if first is None or second is None:
            return "the data differs, and without each report's predictions.csv its rows can't be matched"
        return None if first == second else "the rows' targets or weights differ"

    def shares(self, metric: str) -> bool:
        both = all(metric in side.report.estimate.metrics for side in (self.a, self.b))
        return both and self.a.meaning(metric) == self.b.meaning(metric)

    def loss(self, metric: str) -> float:
        """By how much B is worse. It is 0 within the tolerance, and negative if B is better."""
        a, b = (side.report.estimate.metrics[metric] for side in (self.a, self.b))
        if abs(a.mean - b.mean) <= TOLERANCE * max(abs(a.mean), abs(b.mean)):
            return 0
        return a.mean - b.mean if a.higher_is_better else b.mean - a.mean

    def paired(self, metric: str) -> tuple[float, float, float] | None:
        """The ends of the difference's 95% interval and its p-value, where the folds can give them."""
        a, b = (side.report.estimate.metrics[metric] for side in (self.a, self.b))
        folds = self.a.report.folds
        if (
            self.unpaired
            or not len(a.folds) == len(b.folds) == len(folds) > 1
            or max(f.test for f in folds) == 1
        ):
            return None
        overlap = sum(fold.test for fold in folds) / sum(fold.train for fold in folds)
        error = corrected_error(np.subtract(b.folds, a.folds), overlap)
        if error <= TOLERANCE * max(abs(a.mean), abs(b.mean)):
            return None
        return t_test(b.mean - a.mean, error, len(folds) - 1)

    def verdict(self, margin: float = 0) -> tuple[bool, str]:
        """Whether B is shown to be no worse than A on A's first metric, and a sentence that says why."""
        metric, obstacle = self.a.report.metric, self.unpaired
        if not self.shares(metric):
            obstacle = f"B has no {metric} as A defines it"
        elif self.b.report.estimate.kind == "selection" != self.a.report.estimate.kind:
            obstacle = obstacle or "B's estimate is the optimistic score of a flat search, and A's is not"
        if obstacle:
            return False, f"Can't tell whether B is worse: {obstacle}."
        if not (loss := self.loss(metric)):
            return True, f"B has the same {metric} as A."
        words = f"B is {'worse' if loss > 0 else 'better'} than A on {metric} by {abs(loss):.4g}"
        if 0 < loss <= margin:
            words += f", within the margin of {margin:g}"
        if test := self.paired(metric):
            words += f". That is {'more than' if test[2] < 0.05 else 'within'} the noise of the folds"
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
                row += [f"{change:+.3g}", "worse" if loss > 0 else "better"] if loss else ["0", "same"]
                if test := self.paired(metric):
                    row += [
                        f"{test[0]:+.3g} to {test[1]:+.3g}",
                        f"{test[2]:.3f}" if test[2] >= 0.001 else "<0.001",
                    ]
            rows.append(row)
        rows[0] = rows[0][: max(map(len, rows[1:]))]
        widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
        room = max(80 - sum(widths[1:]) - 2 * len(widths[1:]), 8)
        widths[0] = max(len(row[0]) for row in rows if len(row[0]) <= room)
        lines = []
        for name, *cells in rows:
            if len(name) > room:
                lines.append(name)
                name = ""
            lines.append("  ".join(map(str.ljust, [name, *cells], widths)).rstrip())
        return lines

    def _method(self) -> str:
        if self.unpaired:
            return f"Not paired: {self.unpaired}."
        if any(self.shares(metric) and self.paired(metric) for metric in self.a.report.estimate.metrics):
            return f"Paired on the same rows and folds: {CORRECTED_T}."
        return "Paired on the same rows and folds, which give no spread for an interval."
