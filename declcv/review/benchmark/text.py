"""What `declcv diff` prints for reports on different tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from declcv.phrases import clipped, counted, joined, number, wrapped
from declcv.report.text.finding import p_in_words, p_value
from declcv.review.benchmark.scores import Scores
from declcv.review.layout import columns
from declcv.statistics.ranks import FEWEST_FOR_TESTS, LEVEL, Ranks

_WIDTH = 80
_LONGEST_NAME = 28
_MOST_PAIRS = 15


@dataclass(frozen=True)
class Benchmark:
    """Models over data sets, with the methods of `Diff` and `Ranking` that the command line calls."""

    scores: Scores

    def verdict(self, margin: float = 0) -> tuple[bool, str]:
        """False with its reason, for `--fail-if-worse`: scores on different tables can't be compared.

        The `margin` is only there because the command line gives it to every kind of comparison.
        """
        return False, "Can't tell whether any report is worse than A: they are on different tables."

    def lines(self, margin: float = 0) -> list[str]:
        """The table of data sets by models, the tests of the pairs, and what they show."""
        scores = self.scores
        ranks = scores.ranks
        lines = self._score_table()
        if ranks and ranks.pairs:
            lines += ["", *self._pair_table(ranks)]
        direction = "higher" if scores.higher_is_better else "lower"
        paragraphs = [f"Each model's {scores.metric}, where {direction} is better.", *scores.caveats()]
        paragraphs += self._conclusions(ranks) if ranks else [self._why_unranked()]
        return [*lines, "", *(line for text in paragraphs for line in wrapped(text))]

    def _score_table(self) -> list[str]:
        """The lines of the table, with the best model first. Models that don't fit go in further blocks."""
        table = self.scores.table
        ranks = self.scores.ranks
        names = ["", *(clipped(name, _LONGEST_NAME) for name in table.index)]
        if ranks:
            names.append("mean rank")
        sizes = table.abs().max(axis="columns")
        blocks: list[list[list[str]]] = [[names]]
        for position in ranks.order if ranks else range(table.shape[1]):
            cells = [clipped(table.columns[position], _LONGEST_NAME)]
            for score, like in zip(table.iloc[:, position], sizes, strict=True):
                cells.append("-" if np.isnan(score) else number(score, like))
            if ranks:
                cells.append(f"{ranks.mean_ranks[position]:.2f}")
            if _width([*blocks[-1], cells]) > _WIDTH:
                blocks.append([names])
            blocks[-1].append(cells)
        lines = []
        for block in blocks:
            lines += ["", *columns([list(row) for row in zip(*block, strict=True)])]
        return lines[1:]

    def _pair_table(self, ranks: Ranks) -> list[str]:
        """The lines of a table of the pairs or, if they are many, of those with the best model."""
        models = [clipped(name, _LONGEST_NAME) for name in self.scores.table.columns]
        rows = [["", "wins", "losses", "p", ""]]
        for pair in ranks.pairs:
            if len(ranks.pairs) <= _MOST_PAIRS or pair.a == ranks.order[0]:
                cells = [str(pair.wins), str(pair.losses), p_value(pair.p_value)]
                verdict = "differ" if pair.distinct else "can't tell"
                rows.append([f"{models[pair.a]} against {models[pair.b]}", *cells, verdict])
        return columns(rows)

    def _why_unranked(self) -> str:
        if self.scores.table.shape[1] < 2:
            return "No ranks: there is only one model, and scores on different tables can't be compared."
        return "No ranks: they need at least 2 data sets on which every model has a score."

    def _conclusions(self, ranks: Ranks) -> Iterator[str]:
        """Sentences on the tests, and on what so few data sets can't show."""
        data_sets, models = ranks.signed_scores.shape
        if data_sets < FEWEST_FOR_TESTS:
            yield f"No tests: {data_sets} data sets are too few."
        if friedman := ranks.friedman:
            found = "The models' ranks differ" if friedman.p_value < LEVEL else "The ranks could be chance"
            yield (
                f"{found}: Friedman's test over {data_sets:,} data sets gives a chi-square of "
                f"{friedman.statistic:.2f}, and {p_in_words(friedman.p_value)}."
            )
        if ranks.pairs:
            adjusted = f", Holm-adjusted for {len(ranks.pairs):,} comparisons" if models > 2 else ""
            yield f"Pairs: Wilcoxon's signed-rank test{adjusted}."
        if data_sets < ranks.data_sets_needed:
            yield (
                f"Telling any two of {counted(models, 'model')} apart takes at least "
                f"{ranks.data_sets_needed} data sets, even if one wins on them all."
            )
        best, *others = ranks.order
        beaten = [pair.b for pair in ranks.pairs if pair.a == best and pair.distinct]
        names = self.scores.table.columns
        if ranks.mean_ranks[best] < ranks.mean_ranks[others[0]]:
            apart = f", and differs from {joined(names[beaten])}" if beaten else ""
            yield f"{names[best]} has the best mean rank{apart}."


def _width(table_columns: Sequence[Sequence[str]]) -> int:
    """The width of these columns of cells, side by side."""
    return sum(max(map(len, cells)) + 2 for cells in table_columns) - 2
