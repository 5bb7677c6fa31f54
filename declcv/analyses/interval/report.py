"""The prediction intervals in the report's text, page and tables."""

from collections.abc import Iterator

import pandas as pd

from declcv.analyses.interval.record import AppliedInterval, Coverage, IntervalRecord, PartCoverage
from declcv.analyses.wording import MOST_TABLE_ROWS, label_name
from declcv.phrases import number, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing
from declcv.study.search import Search

_MEANING = (
    "Each prediction comes with a lower and an upper bound, which should hold the actual value. "
    "Coverage is the share of the actual values that lie within their bounds, with its 95% interval. "
    "No row's bounds were learned from that row. Width is the mean distance between the bounds."
)
_FAMILY_WISE = 1.25
"""Of many parts, one is reported as short only if it misses by this multiple of its margin of error."""


class IntervalPart(ReportPart[IntervalRecord]):
    record_type = IntervalRecord
    in_procedure = True
    tables = ("coverage",)

    def findings(self) -> Iterator[Finding]:
        """One line: the coverage and the width, and any rows for which the intervals clearly fall short."""
        if not (applied := self.record.prediction_interval):
            return
        text = f"{percent(applied.level)} prediction intervals hold {_coverage_text(applied)} of the rows"
        text += f", at a mean width of {number(applied.width)}"
        if applied.test:
            text += f"; {_coverage_text(applied.test)} of the test table"
        wholes = [applied, applied.test] if applied.test else [applied]
        is_short = any(whole.coverage.interval[1] < applied.level for whole in wholes)
        if part := _least_covered_part(applied):
            text += f"; only {part.coverage.mean:.1%} where {_subgroup_name(part)}"
        yield Finding("Bounds", text, "warn" if is_short or part else "plain")

    def methods(self) -> Iterator[str]:
        """How the bounds were set."""
        if applied := self.record.prediction_interval:
            yield (
                f"Each prediction was given a {percent(applied.level)} conformal interval, from quantiles of "
                f"the signed out-of-fold errors of {applied.inner} within each training set, taken in bins "
                "of the prediction with a finite-sample correction and interpolated between the bins."
            )
            if self.report.spec["data"].get("time"):
                yield (
                    "The intervals allowed for errors of either sign, and were widened as far as those from "
                    "earlier inner folds needed to hold in later ones."
                )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """The bounds around the errors, and the coverage in each part of the rows."""
        from declcv.analyses.interval.figures import bounds_plot, coverage_plot

        if not (applied := self.record.prediction_interval):
            return
        rows = [
            (name, f"{part.rows:,}", _coverage_text(part), number(part.width, applied.width))
            for name, part in _named_parts(applied)
        ]
        more = f"The first {MOST_TABLE_ROWS} of {len(rows):,} parts" if len(rows) > MOST_TABLE_ROWS else ""
        listing = Listing(("", "rows", "coverage", "width"), "<>>>", rows[:MOST_TABLE_ROWS])
        charts = [bounds_plot(self.report, search), coverage_plot(applied.level, _named_parts(applied))]
        findings = [Finding("Coverage", more, listing=listing)]
        yield PageSection("bounds", "Prediction intervals", _MEANING, charts, findings)

    def coverage(self, search: Search) -> pd.DataFrame:
        """With prediction intervals: their coverage and width, by size of prediction and by subgroup."""
        applied = self.record.prediction_interval
        rows = [
            (name, part.rows, part.coverage.mean, *part.coverage.interval, part.width)
            for name, part in (_named_parts(applied) if applied else ())
        ]
        return pd.DataFrame(rows, columns=["part", "rows", "coverage", "low", "high", "width"])


def percent(level: float) -> str:
    """The coverage that a spec asks for, with just the digits that it needs, as in "90%" or "97.5%"."""
    return f"{100 * level:.6g}%"


def _coverage_text(part: Coverage) -> str:
    """The share of rows within their bounds, with its confidence interval."""
    low, high = part.coverage.interval
    return f"{part.coverage.mean:.1%} ({low:.1%} to {high:.1%})"


def _subgroup_name(subgroup: PartCoverage) -> str:
    """The rows that a coverage is for, as in "site is A"."""
    return f"{short_text(subgroup.column)} is {label_name(subgroup.value)}"


def _named_parts(applied: AppliedInterval) -> list[tuple[str, Coverage]]:
    """Every set of rows that has a coverage, with its name."""
    named: list[tuple[str, Coverage]] = [("all rows", applied)]
    named += [(_subgroup_name(part), part) for part in applied.by_size]
    if applied.test:
        named.append(("test table", applied.test))
        named += [(f"test table, {_subgroup_name(part)}", part) for part in applied.test.by_size]
    return named + [(_subgroup_name(part), part) for part in applied.subgroups]


def _least_covered_part(applied: AppliedInterval) -> PartCoverage | None:
    """The quarter or subgroup with the least coverage, of those that miss the level beyond chance."""

    def is_short(part: PartCoverage) -> bool:
        """Whether a part's coverage is below the level even with a widened margin of error."""
        score = part.coverage
        return score.mean + _FAMILY_WISE * (score.interval[1] - score.mean) < applied.level

    short = filter(is_short, [*applied.by_size, *applied.subgroups])
    return min(short, key=lambda part: part.coverage.mean, default=None)
