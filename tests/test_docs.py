"""The docs' specs and code run, and their output and references are current."""

import ast
import re
from functools import cache

import pytest

from declcv.formats import Report
from declcv.report.model import Run
from declcv.spec import limits
from tests.manual import PAGES, ROOT, spec_reference, with_real_output

pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def test_the_spec_reference_is_current():
    assert (ROOT / "docs/spec.md").read_text("utf-8") == spec_reference()


def test_every_field_of_a_report_is_described():
    text = (ROOT / "docs/report-format.md").read_text("utf-8")
    schemas = [record.model_json_schema() for record in (Report, Run)]
    records = [record for schema in schemas for record in (schema, *schema["$defs"].values())]
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))
    assert {field for record in records for field in record["properties"]} <= described


def test_the_limits_are_stated():
    text = (ROOT / "docs/trust.md").read_text("utf-8")
    assert all(f"| {value:,} |" in text for name, value in vars(limits).items() if name.isupper())


@cache
def rerun(page):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "80")
        return with_real_output(page.read_text("utf-8"))


@pages
def test_specs_and_code_run(page):
    assert "Traceback" not in rerun(page)


@pages
def test_output_is_real(page):
    assert rerun(page) == page.read_text("utf-8")


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [path for path in paths if f"]({path})" not in readme] == []


def texts_for_users(source):
    """The strings of a module that a user may see: all but its docstrings, which only `cli` prints."""
    nodes = list(ast.walk(ast.parse(source.read_text("utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    if source.parent.name != "cli":
        nodes = [node for node in nodes if node not in docstrings]
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def test_no_message_points_into_the_clone():
    """Someone who installed the wheel has no docs, examples or tests to look at."""
    in_clone = re.compile(r"\b(docs|specs|tests)/|README\.md|CHANGELOG")
    package = ROOT / "declcv"
    texts = [text for source in package.rglob("*.py") for text in texts_for_users(source)]
    texts += [file.read_text("utf-8") for file in package.rglob("*") if file.suffix in (".html", ".yaml")]
    assert [text for text in texts if in_clone.search(text)] == []


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
