"""The test table in the report's text, page and tables."""

from collections.abc import Iterator

import pandas as pd

from declcv.analyses.external.record import ExternalRecord, ExternalScores, Shared, Shift
from declcv.analyses.tables import SCORE_COLUMNS, record_table, score_rows
from declcv.analyses.threshold.report import ThresholdPart
from declcv.analyses.wording import MOST_TABLE_ROWS, metrics_by_cause, with_rates
from declcv.phrases import counted, joined, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing, with_interval
from declcv.statistics.records import Estimated
from declcv.study.search import Search

_MOST_SHIFTS = 6


class ExternalPart(ReportPart[ExternalRecord]):
    record_type = ExternalRecord
    tables = ("test", "moved")

    def findings(self) -> Iterator[Finding]:
        """The test table's size, and what has moved in it."""
        if not (test := self.record.test):
            return
        text = counted(test.rows, "row")
        if test.excluded:
            text += f", as data.where leaves out {test.excluded:,} of its {test.rows + test.excluded:,} rows"
        shifts = [test.target_moved, *test.moved] if test.target_moved else test.moved
        if shifts:
            names = joined([short_text(shift.column) for shift in shifts], 3)
            text += f"; {names} {'has' if len(shifts) == 1 else 'have'} moved"
        yield Finding("Test", text)
        yield from _failed_metrics("Test", test)
        yield Finding("Test", f"the refitted winner on {self._rows_in_words(test)}", detail=True)
        for shift in shifts[:_MOST_SHIFTS]:
            yield Finding("Test", _shift_in_words(shift), detail=True)
        for note in test.notes:
            yield Finding("Test", note)

    def test_scores(self) -> dict[str, Estimated]:
        """The metrics and any threshold's rates on the test table, for the summary's table."""
        test = self.record.test
        return with_rates(self.report, test.metrics, test.rates) if test else {}

    def methods(self) -> Iterator[str]:
        """How the test table was scored, and which of its rows and columns were changed."""
        if not (test := self.record.test):
            return
        data_spec = self.report.spec["data"]
        if test.metrics:
            scores = joined(f"{name} {with_interval(score)}" for name, score in self.test_scores().items())
            yield (
                f"The final model, fitted on all {self.report.data.rows:,} rows, was then scored once on "
                f"{self._rows_in_words(test)}, which informed no choice: {scores}."
            )
        if test.counts:
            yield from test.counts.sentences(test.rows, f"its {counted(test.rows, 'row')}")
        if test.excluded:
            yield (
                f"That table had {test.rows + test.excluded:,} rows, of which we kept those where "
                f"{data_spec['where']}, which left out {test.excluded:,}."
            )
        if derived := data_spec.get("test_derive"):
            formulas = "; ".join(f"{name} as {formula}" for name, formula in derived.items())
            yield f"In that table, we derived {formulas}."

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The test scores beside the estimate, the shared rows, and the columns that have moved."""
        from declcv.analyses.external.figures import prediction_plots, score_plot, shift_plot

        if not (test := self.record.test):
            return
        text = (
            "The test table is a second set of rows, which was kept apart. "
            f"The winner, refitted on all {self.report.data.rows:,} rows, was scored once on "
            f"{self._rows_in_words(test)}. They took no part in any choice."
        )
        charts = [*score_plot(self.report, test), *shift_plot(test), *prediction_plots(self.report, search)]
        findings = [
            Finding("Scores", listing=self._score_listing()),
            *_failed_metrics("Scores", test),
            Finding(
                "Shared", f"Among its {counted(test.rows, 'row')}, it has {_shared_in_words(test.shared)}."
            ),
            _shift_finding(test),
        ]
        yield PageSection("test", "Test table", text, charts, findings)

    def test(self, search: Search) -> pd.DataFrame:
        """A row per metric, and per rate of a threshold, on the table of `data.test`."""
        return pd.DataFrame(score_rows(self.test_scores()), columns=SCORE_COLUMNS)

    def moved(self, search: Search) -> pd.DataFrame:
        """The features whose distribution in the test table has moved, and where it differs most."""
        return record_table(Shift, self.record.test.moved if self.record.test else [])

    def _rows_in_words(self, test: ExternalScores) -> str:
        """The test table as a sentence names it, such as "the 300 rows of second.csv"."""
        path = self.report.spec["data"].get("test")
        table = path if isinstance(path, str) else "a second table"
        return f"the {counted(test.rows, 'row')} of {table}"

    def _score_listing(self) -> Listing:
        """Each score on the test table, beside its cross-validated estimate."""
        estimates = ThresholdPart(self.report).estimates() | self.report.estimate.metrics
        rows = [
            (
                short_text(name),
                with_interval(estimates[name]) if name in estimates else "",
                with_interval(score),
            )
            for name, score in self.test_scores().items()
        ]
        return Listing(("", "cross-validation", "test table"), "<>>", rows)


def _failed_metrics(label: str, test: ExternalScores) -> Iterator[Finding]:
    """A warning under this label for each cause that left some metrics without a test score."""
    for cause, metrics in metrics_by_cause(test.failed_metrics).items():
        yield Finding(label, f"no {metrics}: {cause}", "warn")


def _shared_in_words(shared: Shared) -> str:
    """How many rows have each thing in common with the training table, and how many chance would give."""
    counts = {
        f"with the features and target of a training row {shared.chance_in_words}": shared.rows,
        "with the id of a training row": shared.ids,
        "with the group of a training row": shared.groups,
        "no later than the last training row": shared.times,
    }
    return joined(f"{count:,} {words}" for words, count in counts.items() if count is not None)


def _shift_finding(test: ExternalScores) -> Finding:
    """A table of the columns whose distribution has moved, the target first.

    Each line describes the rows whose share differs most, such as "above 60", and gives it in both tables.
    """
    shifts = [test.target_moved] if test.target_moved else []
    shifts += test.moved[:MOST_TABLE_ROWS]
    if not shifts:
        return Finding("Moved", "No column's distribution differs much, and beyond chance.")
    rows = [(short_text(s.column), s.rows, _percent(s.train), _percent(s.test)) for s in shifts]
    return Finding("Moved", listing=Listing(("column", "rows", "training", "test"), "<<>>", rows))


def _shift_in_words(shift: Shift) -> str:
    return (
        f"{short_text(shift.column)} is {shift.rows} in {_percent(shift.test)} of the test rows and "
        f"{_percent(shift.train)} of the training rows"
    )


def _percent(share: float) -> str:
    """A share as a percentage, with a decimal if it is near 0 or 1."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.1 else f"{share:.0%}"
