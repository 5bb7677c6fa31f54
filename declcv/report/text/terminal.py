"""The summary that the terminal shows."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from declcv.errors import printable
from declcv.report.model import Report, Run
from declcv.report.text.finding import Finding, Listing
from declcv.report.text.findings import effort, findings, headline, subject

_STYLES = {"plain": "dim", "good": "green", "warn": "bold yellow", "bad": "bold red"}


def summary(report: Report, run: Run) -> RenderableType:
    """The estimate, the findings and the run's effort, for Rich to print."""
    estimate, interval = headline(report)
    return Group(
        Text.assemble((estimate, "bold"), f"  ({interval})"),
        Text(printable(f"{report.name}: {subject(report)}")),
        Text(),
        labelled([*findings(report), effort(run)]),
    )


def labelled(points: Iterable[Finding]) -> RenderableType:
    """Findings as a column of labels beside their text. Only `Text` goes in, so that nothing is markup."""
    grid = Table.grid(padding=(0, 2))
    previous = None
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for point in points:
        parts: list[RenderableType] = [Text(printable(point.text))] if point.text else []
        parts += [_table(point.listing)] if point.listing else []
        repeated = point.label == previous and point.tone == "plain"
        grid.add_row(Text("" if repeated else point.label, _STYLES[point.tone]), Group(*parts))
        previous = point.label
    return _Trimmed(grid)


@dataclass(frozen=True)
class _Trimmed:
    """A table without the spaces that pad its lines, which would end up in logs and pasted text."""

    table: Table

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self.table, options, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            yield text


def _table(listing: Listing) -> Table:
    table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="dim")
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
