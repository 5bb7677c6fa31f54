"""Several reports in one table, ranked on the first one's first metric, and each paired against that one."""

from collections.abc import Sequence

from declcv.errors import printable
from declcv.phrases import joined, number, span, wrapped
from declcv.report.text.finding import scale
from declcv.review.diff import Diff, cells_of, method_of
from declcv.review.layout import columns
from declcv.review.stored_report import StoredReport
from declcv.statistics.comparisons import adjusted


class Ranking:
    """Reports in order of their score. Each is known by its position in `reports`, and the first is A."""

    def __init__(self, reports: Sequence[StoredReport]) -> None:
        first = reports[0]
        self._metric = first.report.metric
        self._first_score = first.scores[self._metric]
        names = _names(reports)
        self._diffs = [Diff(first, stored, name) for stored, name in zip(reports, names, strict=True)]
        paired = {i: diff.paired(self._metric) for i, diff in enumerate(self._diffs[1:], start=1)}
        tests = {i: test for i, test in paired.items() if test}
        self._tests = dict(zip(tests, adjusted(list(tests.values())), strict=True))

    def verdict(self, margin: float = 0) -> tuple[bool, str]:
        """Whether every report is shown to be no worse than A, and what the tests say."""
        found: dict[str, list[str]] = {"Better than A": [], "Worse than A": [], "Within the noise of A": []}
        better, worse, alike = found.values()
        for i, test in self._tests.items():
            diff = self._diffs[i]
            if not test.distinct:
                alike.append(diff.name)
            elif diff.loss(self._metric) > 0:
                worse.append(diff.name)
            else:
                better.append(diff.name)
        words = " ".join(f"{title}: {joined(names)}." for title, names in found.items() if names)
        return all(diff.verdict(margin)[0] for diff in self._diffs[1:]), words

    def lines(self, margin: float = 0) -> list[str]:
        """What is printed for the reports: the table, notes on how they were compared, and the verdict."""
        direction = "higher" if self._first_score.higher_is_better else "lower"
        paragraphs = [f"Ranked on {self._metric}, where {direction} is better."]
        for diff in self._diffs:
            if diff.obstacle:
                paragraphs.append(f"Can't judge {diff.name} against A: {diff.obstacle}.")
        tests = {
            diff.name: self._tests.get(i)
            for i, diff in enumerate(self._diffs[1:], start=1)
            if diff.shares(self._metric) and not diff.unpaired
        }
        if tests:
            holm = f", and adjusted for {len(self._tests)} comparisons" if len(self._tests) > 1 else ""
            paragraphs.append(f"Paired with A on the same rows and folds{holm}. {method_of(tests)}")
        paragraphs.append(self.verdict(margin)[1])
        return [*self._table(), "", *(line for text in paragraphs for line in wrapped(text))]

    def _table(self) -> list[str]:
        """The lines of a table with a row for each report: the best first, and the unranked last."""
        losses = {i: diff.loss(self._metric) for i, diff in enumerate(self._diffs) if self._is_ranked(diff)}
        unranked = [i for i in range(len(self._diffs)) if i not in losses]
        digits = len(str(len(losses)))
        rows = [["", printable(self._metric), "95% interval", "less A", "95% interval", "p"]]
        for i in sorted(losses, key=losses.__getitem__) + unranked:
            rank = str(1 + sum(loss < losses[i] for loss in losses.values())) if i in losses else "-"
            name = self._diffs[i].name if i else f"{self._diffs[i].name} (A)"
            row = [f"{rank:>{digits}}  {name}", *self._score_cells(self._diffs[i])]
            if i and i in losses:
                row += self._difference_cells(i)
            rows.append(row)
        return columns(rows)

    def _is_ranked(self, diff: Diff) -> bool:
        """Whether the report that `diff` sets against the first gets a rank.

        A score on other folds of the first's data does, and one on other data doesn't.
        """
        same_data = diff.b.report.data.hash == diff.a.report.data.hash
        return diff.shares(self._metric) and (same_data or not diff.unpaired)

    def _score_cells(self, diff: Diff) -> list[str]:
        """The score and interval of the report that `diff` sets against the first, with equal decimals."""
        if not diff.shares(self._metric):
            return ["-"]
        like = scale(self._first_score)
        score = diff.b.scores[self._metric]
        return [number(score.mean, like), span(score.interval, like)]

    def _difference_cells(self, position: int) -> list[str]:
        """A report's score less A's, and the interval and p-value of that, if it has a test."""
        diff = self._diffs[position]
        change = diff.b.scores[self._metric].mean - self._first_score.mean
        cells = [f"{change:+.3g}" if diff.loss(self._metric) else "0"]
        if position in self._tests:
            cells += cells_of(self._tests[position])
        elif diff.unpaired:
            cells.append("not paired")
        return cells


def _names(reports: Sequence[StoredReport]) -> list[str]:
    """What the table calls the reports: their names or, if two share one, their paths."""
    names = [stored.report.name for stored in reports]
    if len(set(names)) < len(names):
        names = [str(stored.path) for stored in reports]
    return [printable(name) for name in names]
