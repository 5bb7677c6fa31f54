"""The learning curve in the report's text, page and tables."""

from collections.abc import Iterator

import pandas as pd

from declcv.analyses.learning_curve.record import LearningCurveRecord
from declcv.analyses.tables import SCORE_COLUMNS, score_rows
from declcv.analyses.threshold.report import goal_in_words
from declcv.phrases import joined, number, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing, scale, with_interval
from declcv.study.search import Search

_MOST_METRICS = 3


class LearningCurvePart(ReportPart[LearningCurveRecord]):
    record_type = LearningCurveRecord
    tables = ("learning_curve",)

    def findings(self) -> Iterator[Finding]:
        """The first metric at the least and the greatest training size, and as a detail at each."""
        if not (points := self.record.learning_curve):
            return
        metric = self.report.metric
        like = scale(self.report.estimate.metrics[metric])
        scores = [f"{number(point.metrics[metric].mean, like)} on {point.rows:,}" for point in points]
        ends = scores if len(scores) <= 2 else [scores[0], scores[-1]]
        yield Finding("Learning", f"{short_text(metric)} {joined(ends)} training rows")
        if len(scores) > 2:
            yield Finding("Learning", f"between them, {joined(scores[1:-1], 12)}", detail=True)

    def methods(self) -> Iterator[str]:
        """How the training sets were made smaller."""
        if not (points := self.record.learning_curve):
            return
        sizes = joined(f"{point.rows:,}" for point in points)
        learned = ["calibration"] if self.report.spec.get("calibrate") else []
        if goal_in_words(self.report):
            learned.append("threshold")
        unchanged = f", with its {joined(learned)} unchanged" if learned else ""
        yield (
            f"For a learning curve, each split's model was fitted again on {self._subsets_in_words()} of its "
            f"training set ({sizes} rows on average){unchanged}."
        )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The curve, and a table of its scores."""
        from declcv.analyses.learning_curve.figures import learning_plot

        if not (points := self.record.learning_curve):
            return
        text = (
            "This shows whether more rows would help. "
            "Each fold's model was fitted on growing parts of its training set, and tested on the same rows."
        )
        chart = learning_plot(self.report, points)
        scores = Finding("Scores", listing=self._score_listing())
        yield PageSection("learning-curve", "Learning curve", text, [chart], [scores])

    def learning_curve(self, search: Search) -> pd.DataFrame:
        """A row per training size and metric."""
        points = self.record.learning_curve
        rows = [(point.rows, *score) for point in points for score in score_rows(point.metrics)]
        return pd.DataFrame(rows, columns=["rows", *SCORE_COLUMNS])

    def _subsets_in_words(self) -> str:
        """How the smaller training sets were drawn, as the methods say it."""
        report = self.report
        if "time" in report.spec["data"]:
            return "the latest rows"
        if report.data.groups:
            return "nested random sets of whole groups"
        strata = list(filter(None, [report.target.strata_name]))
        if column := report.spec["validation"].get("stratify_by"):
            strata.append(column)
        return f"nested random parts, stratified by {joined(strata)}," if strata else "nested random parts"

    def _score_listing(self) -> Listing:
        """A row for each size, and a column for each of the first metrics."""
        metrics = list(self.report.estimate.metrics)[:_MOST_METRICS]
        rows = []
        for point in self.record.learning_curve:
            cells = [with_interval(point.metrics[name]) if name in point.metrics else "" for name in metrics]
            rows.append((f"{point.rows:,}", *cells))
        header = ("training rows", *map(short_text, metrics))
        return Listing(header, ">" * len(header), rows)
