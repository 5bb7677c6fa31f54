"""`report.md`: the summary, for a comment on a pull request."""

import re
from collections.abc import Iterable, Sequence

from declcv.errors import printable
from declcv.report.model import Report
from declcv.report.text.finding import Finding, Listing
from declcv.report.text.findings import details, headline, points, subject, verdict
from declcv.report.text.methods import methods
from declcv.report.text.scores import score_tables

# GitHub makes mentions, links and emoji of these even after a backslash, but not inside code.
_LIVE = re.compile(r"((?:@[\w./-]+|#\d+|(?:(?:https?|ftp)?://|www\.)[\w./-]*|:[\w+-]+:)+)", re.IGNORECASE)
_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")


def to_markdown(report: Report) -> str:
    """The summary as Markdown, with the details and the methods folded away at its end."""
    estimate, interval = headline(report)
    blocks = [
        f"### {_escaped(report.name)}: {_escaped(estimate)} ({interval})",
        f"**{_escaped(verdict(report).text)}** From a run {_escaped(subject(report))}.",
    ]
    blocks += _blocks(score_tables(report))
    blocks += _blocks(points(report))
    blocks += ["<details><summary>Details</summary>", *_blocks(details(report)), "</details>"]
    blocks += ["<details><summary>Methods</summary>", _escaped(methods(report)), "</details>"]
    return "\n\n".join(blocks) + "\n"


def _blocks(findings: Iterable[Finding]) -> list[str]:
    """One list of the points that are sentences, and then those that have a table."""
    bullets = []
    tables = []
    for point in findings:
        words = f"**{point.label}:** {_escaped(point.text)}".rstrip()
        if point.listing:
            tables += [words, _table(point.listing)]
        else:
            bullets.append(f"- {words}")
    return ["\n".join(bullets), *tables] if bullets else tables


def _escaped(text: str) -> str:
    """Markdown that reads as this text, anywhere but at the start of a line."""
    parts = _LIVE.split(printable(text))
    return "".join(f"`{part}`" if i % 2 else _SYNTAX.sub(r"\\\g<0>", part) for i, part in enumerate(parts))


def _table(listing: Listing) -> str:
    """A listing as a Markdown table, with its cells escaped and its columns aligned."""

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(_escaped, cells))} |"

    rule = line(["---:" if align == ">" else "---" for align in listing.align])
    return "\n".join([line(listing.header), rule, *map(line, listing.rows)])
