"""Several reports in one table, ranked on the first one's first metric, and each paired against that one."""

from collections.abc import Sequence

from declcv.errors import printable
from declcv.phrases import joined, number, span, wrapped
from declcv.review.changes import columns
from declcv.review.diff import Diff, cells_of, method_of
from declcv.review.side import Side
from declcv.statistics.comparisons import adjusted


class Ranking:
    """Reports are given by their position in `sides`. The first is A."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._sides, self._metric = sides, sides[0].report.metric
        names = [side.report.name for side in sides]
        if len(set(names)) < len(names):
            names = [str(s.file.parent if s.file.name == "report.json" else s.file) for s in sides]
        self._names = [printable(name) for name in names]
        self._diffs = [Diff(sides[0], side, name) for side, name in zip(sides, self._names, strict=True)]
        tests = {i: test for i, diff in enumerate(self._diffs) if i and (test := diff.paired(self._metric))}
        self._tests = dict(zip(tests, adjusted(list(tests.values())), strict=True))

    def verdict(self, margin: float = 0) -> tuple[bool, str]:
        """Whether every report is shown to be no worse than A, and what the tests say."""
        found: dict[str, list[str]] = {"Better than A": [], "Worse than A": [], "Within the noise of A": []}
        better, worse, alike = found.values()
        for i, test in self._tests.items():
            loss = self._diffs[i].loss(self._metric)
            (alike if not test.distinct else worse if loss > 0 else better).append(self._names[i])
        words = " ".join(f"{title}: {joined(names)}." for title, names in found.items() if names)
        return all(diff.verdict(margin)[0] for diff in self._diffs[1:]), words

    def lines(self, margin: float = 0) -> list[str]:
        first = self._sides[0].report.estimate.metrics[self._metric]
        notes = [
            f"Can't judge {diff.name} against A: {diff.obstacle}." for diff in self._diffs if diff.obstacle
        ]
        paired = [
            i for i, diff in enumerate(self._diffs) if i and diff.shares(self._metric) and not diff.unpaired
        ]
        if paired:
            holm = f", and adjusted for {len(self._tests)} comparisons" * (len(self._tests) > 1)
            tests = {self._names[i]: self._tests.get(i) for i in paired}
            notes.append(f"Paired with A on the same rows and folds{holm}. {method_of(tests)}")
        order = (
            f"Ranked on {self._metric}, where {'higher' if first.higher_is_better else 'lower'} is better."
        )
        paragraphs = [order, *notes, self.verdict(margin)[1]]
        return [*self._table(), "", *(line for text in paragraphs for line in wrapped(text))]

    def _table(self) -> list[str]:
        metric, data = self._metric, self._sides[0].report.data
        # A score on other folds of the same data can still be ranked. One on other data can't.
        losses = {
            i: diff.loss(metric)
            for i, diff in enumerate(self._diffs)
            if diff.shares(metric) and (not diff.unpaired or diff.b.report.data.hash == data.hash)
        }
        first = self._sides[0].report.estimate.metrics[metric]
        like = max(abs(first.mean), (first.interval[1] - first.interval[0]) / 2)
        rows = [["", printable(metric), "95% interval", "less A", "95% interval", "p"]]
        for i in [
            *sorted(losses, key=losses.__getitem__),
            *(i for i in range(len(self._sides)) if i not in losses),
        ]:
            rank = str(1 + sum(loss < losses[i] for loss in losses.values())) if i in losses else "-"
            row = [f"{rank:>{len(str(len(losses)))}}  {self._names[i]}{'' if i else ' (A)'}"]
            if not self._diffs[i].shares(metric):
                rows.append([*row, "-"])
                continue
            score = self._sides[i].report.estimate.metrics[metric]
            row += [number(score.mean, like), span(score.interval, like)]
            if i and i in losses:
                row.append(f"{score.mean - first.mean:+.3g}" if losses[i] else "0")
                row += (
                    cells_of(self._tests[i])
                    if i in self._tests
                    else ["not paired"] * bool(self._diffs[i].unpaired)
                )
            rows.append(row)
        return columns(rows)
