"""The summary that the terminal shows."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from declcv.errors import printable
from declcv.report.model import Report, Run
from declcv.report.text.comparisons import compares_only
from declcv.report.text.finding import Finding, Listing
from declcv.report.text.findings import brief_warnings, effort, headline, points, subject
from declcv.report.text.scores import score_tables
from declcv.report.text.search import winner_findings

_STYLES = {"plain": "dim", "good": "green", "warn": "bold yellow", "bad": "bold red"}


def summary(report: Report, run: Run, verbose: bool = False) -> RenderableType:
    """The estimate, the tables of scores, the findings and the run's effort, for Rich to print."""
    # Who compares models wants their table first, and not the score of choosing among them.
    blocks: list[RenderableType] = [] if compares_only(report) else [_headline(report)]
    blocks.append(Text(printable(f"{report.name}: {subject(report)}")))
    for table in score_tables(report, verbose):
        assert table.listing
        caption = [Text(f"{table.label}: {table.text}")] if table.text else []
        blocks += [Text(), *caption, _Trimmed(_Fitted(table.listing))]
    return Group(*blocks, Text(), labelled([*points(report, verbose), effort(run)]))


def fit_summary(report: Report) -> RenderableType:
    """What `declcv fit` says of the model that it saves: its estimate, the winner and any warnings."""
    found = [*winner_findings(report), *brief_warnings(report)]
    if report.estimate.kind == "selection":
        found.append(Finding("Estimate", "optimistic, since it also chose the winner", "warn"))
    return Group(_headline(report), labelled(point for point in found if not point.detail))


def _headline(report: Report) -> Text:
    """The summary's first line: the first metric's estimate in bold, and its interval."""
    estimate, interval = headline(report)
    return Text.assemble((estimate, "bold"), f"  ({interval})")


def labelled(findings: Iterable[Finding]) -> RenderableType:
    """Findings as a column of labels beside their text. Only `Text` goes in, so that nothing is markup."""
    grid = Table.grid(padding=(0, 2))
    previous = None
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for point in findings:
        parts: list[RenderableType] = [Text(printable(point.text))] if point.text else []
        parts += [_table(point.listing)] if point.listing else []
        repeated = point.label == previous and point.tone == "plain"
        grid.add_row(Text("" if repeated else point.label, _STYLES[point.tone]), Group(*parts))
        previous = point.label
    return _Trimmed(grid)


@dataclass(frozen=True)
class _Trimmed:
    """A table without the spaces that pad its lines, which would end up in logs and pasted text."""

    table: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Rich's hook for printing: the table's lines, each without its trailing spaces."""
        for line in console.render_lines(self.table, options, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            yield text


@dataclass(frozen=True)
class _Fitted:
    """A table whose columns move closer together before any of its cells is wrapped."""

    listing: Listing

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Rich's hook for printing: the table, with narrower gaps if it wouldn't fit the terminal."""
        is_roomy = self.listing.width <= options.max_width
        yield _table(self.listing, gap=2 if is_roomy else 1)


def _table(listing: Listing, gap: int = 2) -> Table:
    """A listing as a Rich table without borders, with `gap` spaces between its columns."""
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False, header_style="dim")
    for title, align in zip(listing.header, listing.align, strict=True):
        table.add_column(Text(printable(title)), justify="right" if align == ">" else "left", overflow="fold")
    for row in listing.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def as_text(renderable: RenderableType, width: int = 80) -> str:
    """What a terminal without colours would show."""
    console = Console(width=width, color_system=None, force_jupyter=False)
    lines = console.render_lines(renderable, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)
