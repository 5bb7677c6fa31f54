"""Choosing how several reports are compared."""

from collections.abc import Sequence

from declcv.errors import Problem, SpecError
from declcv.review.benchmark.data_sets import by_data_set
from declcv.review.benchmark.scores import Scores
from declcv.review.benchmark.text import Benchmark
from declcv.review.ranking import Ranking
from declcv.review.stored_report import StoredReport


def comparison_of(reports: Sequence[StoredReport]) -> Ranking | Benchmark:
    """A ranking of the reports on one table or, if they are on several, one of their models over those.

    Variants on one table are still ranked against the first if a few strays are on others.
    """
    data_sets = by_data_set(reports)
    sizes = sorted(map(len, data_sets))
    mostly_share_rows = sum(map(reports[0].has_rows_of, reports)) > len(reports) / 2
    if len(sizes) == 1 or (sizes[-2] == 1 and mostly_share_rows):
        return Ranking(reports)
    return Benchmark(Scores(data_sets))


def benchmark_of(reports: Sequence[StoredReport]) -> Benchmark:
    """The reports' models over their tables. Raises `SpecError` if there is only one table."""
    data_sets = by_data_set(reports)
    if len(data_sets) == 1:
        message = "-o writes ranks over different tables, and these reports are all on one table"
        raise SpecError(Problem(message, "leave out -o"))
    return Benchmark(Scores(data_sets))
