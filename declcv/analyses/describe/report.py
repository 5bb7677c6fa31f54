"""The description of the rows in the report's text, page and tables."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from declcv.analyses.describe.record import ColumnSummary, DescribedRows, DescribeRecord
from declcv.phrases import counted, short_text
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing
from declcv.study.search import Search

_MOST_PAGE_COLUMNS = 60
_NOTHING = "-"
_MEDIAN = "median (IQR)"
_MISSING = "(missing)"


class DescribePart(ReportPart[DescribeRecord]):
    record_type = DescribeRecord
    tables = ("describe",)

    def findings(self) -> Iterator[Finding]:
        """How many columns have missing values in the training table, and which has the most."""
        if not (description := self.record.describe):
            return
        whole = description.groups[0]
        incomplete = [column for column in whole.columns if column.missing]
        gaps = "no value is missing"
        if incomplete:
            worst = max(incomplete, key=lambda column: column.missing)
            share = _percent(worst.missing, whole.rows)
            gaps = f"{len(incomplete):,} incomplete, up to {share} missing ({short_text(worst.column)})"
        yield Finding("Described", f"{counted(len(whole.columns), 'column')}; {gaps}")

    def methods(self) -> Iterator[str]:
        """The methods' sentence on how the columns were summarised."""
        if self.record.describe:
            unweighted = ", without weights" if "weights" in self.report.spec["data"] else ""
            yield (
                "Numbers were described by their median and quartiles, and labels by their counts and their "
                f"shares of the known values, before any imputation{unweighted}."
            )

    def sections(self, search: Search) -> Iterator[PageSection]:
        """A listing for the training table, and one for any test table."""
        if not (description := self.record.describe):
            return
        text = (
            "These are the rows behind the results, before any preprocessing. A number has its median and, "
            "in brackets, the range of its middle half. A label has its count, and its share of the "
            "known values."
        )
        if "weights" in self.report.spec["data"]:
            text += " Every row counts once, whatever its weight."
        described = len(description.groups[0].columns)
        if described > _MOST_PAGE_COLUMNS:
            text += f" These are the first {_MOST_PAGE_COLUMNS} of {described:,} columns."
        lines = list(_lines(description.groups, _MOST_PAGE_COLUMNS))
        findings = []
        for table in dict.fromkeys(group.table for group in description.groups):
            places = [place for place, group in enumerate(description.groups) if group.table == table]
            header = ["", *(_heading(description.groups[place], description.by) for place in places)]
            rows = [
                [_line_name(column, level), *(cells[place] for place in places)]
                for column, level, cells in lines
            ]
            listing = Listing(header, "<" + ">" * len(places), rows)
            findings.append(Finding(f"{table.capitalize()} table", listing=listing))
        yield PageSection("describe", "The rows", text, findings=findings)

    def describe(self, search: Search) -> pd.DataFrame:
        """The table as a paper prints it, with text in its cells. `report.json` has the numbers."""
        if not (description := self.record.describe):
            return pd.DataFrame(columns=["column", "level"])
        groups = description.groups
        heads = [_heading(group, description.by) for group in groups]
        if groups[-1].table != groups[0].table:
            heads = [f"{group.table}, {head}" for group, head in zip(groups, heads, strict=True)]
        rows = [(column, level, *cells) for column, level, cells in _lines(groups)]
        return pd.DataFrame(rows, columns=["column", "level", *heads])


def _heading(group: DescribedRows, by: str | None) -> str:
    """The heading over a set of rows: "all", or its value of the target `by`, as in "died: yes"."""
    return "all" if group.outcome is None else f"{by}: {group.outcome}"


def _line_name(column: str, level: str) -> str:
    """The page's name for a line: the column, with the label that the line counts, if it counts one."""
    return short_text(column) if level in ("", _MEDIAN) else f"{short_text(column)}: {short_text(level)}"


def _lines(groups: Sequence[DescribedRows], most: int | None = None) -> Iterator[tuple[str, str, list[str]]]:
    """The lines of the table for up to `most` columns: a column, a level, and a cell for each group."""
    yield "rows", "", [f"{group.rows:,}" for group in groups]
    sizes = [group.rows for group in groups]
    for summaries in zip(*(group.columns[:most] for group in groups), strict=True):
        name = summaries[0].column
        known = [size - summary.missing for size, summary in zip(sizes, summaries, strict=True)]
        if reference := next((summary for summary in summaries if summary.quartiles), None):
            yield name, _MEDIAN, [_quartiles_text(summary, reference) for summary in summaries]
        for counts in zip(*(summary.levels for summary in summaries), strict=True):
            yield name, str(counts[0].level), _count_cells([level.count for level in counts], known)
        if any(summary.others for summary in summaries):
            yield name, "(other)", _count_cells([summary.others for summary in summaries], known)
        has_line = reference or summaries[0].levels
        if not has_line or any(summary.missing for summary in summaries):
            yield name, _MISSING, _count_cells([summary.missing for summary in summaries], sizes)


def _count_cells(counts: Sequence[int], totals: Sequence[int]) -> list[str]:
    """Each count with its share of its total, as in "41 (13.7%)"."""
    return [
        f"{count:,} ({_percent(count, total)})" if total else _NOTHING
        for count, total in zip(counts, totals, strict=True)
    ]


def _percent(count: int, total: int) -> str:
    """A count as a percentage of a total. One that would round to 0.0% is "<0.1%"."""
    return "<0.1%" if 0 < count < total / 2000 else f"{count / total:.1%}"


def _quartiles_text(summary: ColumnSummary, reference: ColumnSummary) -> str:
    """A median with its quartiles, as in "61 (52 to 70)".

    `reference` is the same column in all rows. It limits the decimals, so that a line's cells match.
    """
    if not summary.quartiles:
        return _NOTHING
    numbers = [value for value in summary.quartiles if isinstance(value, float)]
    texts: Sequence[object] = summary.quartiles
    if numbers:
        most = _most_decimals(reference)
        exact = (count for count in range(most) if all(round(value, count) == value for value in numbers))
        decimals = next(exact, most)
        grouping = "," if max(map(abs, numbers)) >= 10_000 else ""  # A year has no comma.
        texts = [f"{value:z{grouping}.{decimals}f}" for value in numbers]
    first, median, third = texts
    return f"{median} ({first} to {third})"


def _most_decimals(summary: ColumnSummary) -> int:
    """The decimals that show three digits of a column's interquartile range or, failing that, its size."""
    first, median, third = map(float, summary.quartiles or (0, 0, 0))
    width = third - first or summary.std or abs(median) or 1
    return max(0, 2 - math.floor(math.log10(width)))
