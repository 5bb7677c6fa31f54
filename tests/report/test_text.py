"""The user's text stays text in every form."""

import csv
import json
import re

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from declcv.report.csv_text import csv_pieces
from declcv.report.text.markdown import to_markdown
from declcv.report.text.preview import preview
from declcv.report.text.terminal import summary


def test_the_terminal_gets_no_markup_and_no_control_characters(awkward):
    console = Console(width=300, color_system=None)
    with console.capture() as capture:
        console.print(summary(awkward.report, awkward.run), preview(awkward.experiment, []))
    text = capture.get()
    assert "[bold]$y$[/bold]" in text
    assert "<u>[red]|#1" in text
    assert "이탈" in text
    assert text.replace("\n", "").isprintable()


def parsed(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


@pytest.mark.parametrize(
    "name",
    ["*a* _b_ __c__ ~~d~~ `e`", "<img src=x> &amp; \\", "![a](b) [c]: d", "a | b #", "`@a``@b` www.a.b_ :x:"],
)
def test_markdown_renders_a_name_as_it_is(plain, name):
    title = parsed(to_markdown(plain.report.model_copy(update={"name": name})))[1].children
    assert {token.type for token in title} <= {"text", "code_inline"}
    assert "".join(token.content for token in title).startswith(f"{name}: rmse")


def test_markdown_keeps_its_tables_and_mentions_nobody(awkward):
    tokens = parsed(to_markdown(awkward.report))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for parts in inline for part in parts} == {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert {"<u>[red]|#1", "-`m`"} <= {"".join(part.content for part in parts) for parts in inline}
    assert not [p for parts in inline for p in parts if p.type == "text" and re.search(r"@\w|#\d", p.content)]


def test_the_page_and_the_notebook_escape_everything(awkward, saved):
    page = (saved(awkward) / "report.html").read_text("utf-8")
    for html in (page, awkward._repr_html_()):
        assert not re.search("<img|<u>|<i>fill|<b>이탈|\x1b", html)
        assert "&lt;u&gt;[red]|#1" in html
    assert page.count("</script>") == 2
    data = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    assert ["</script><b>\ufffd[2J"] in data["rows"][-1]


def test_no_csv_cell_is_a_formula(awkward, saved):
    for name, rows in (("predictions.csv", 120), ("candidates.csv", 6)):
        with (saved(awkward) / name).open(encoding="utf-8", newline="") as file:
            table = list(csv.reader(file))
        assert len(table) == 1 + rows
        assert not [cell for row in table for cell in row if re.match(r"[=@+]|-\D", cell)]
    assert "=1+2 <b>이탈</b>" in set(awkward.predictions.actual)


def test_csv_leaves_negative_numbers_alone():
    table = pd.DataFrame({"=a": ["-1.5e3", "-1+1", " =b", "\tc"], "n": [-1, 2, 3, 4]})
    assert "".join(csv_pieces(table)) == "'=a,n\n-1.5e3,-1\n'-1+1,2\n' =b,3\n\tc,4\n"
