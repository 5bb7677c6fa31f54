"""The docs' specs and code run, and their output and references are current."""

import re
from pathlib import Path

import pytest

from declcv.spec import limits
from tests.manual import BLOCK, PAGES, ROOT, spec_reference, with_real_output, workspace
from tests.support import cli, run

pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_spec_reference_is_current():
    assert (ROOT / "docs/spec.md").read_text("utf-8") == spec_reference()


def test_the_limits_are_stated():
    text = (ROOT / "docs/trust.md").read_text("utf-8")
    assert all(f"| {value:,} |" in text for name, value in vars(limits).items() if name.isupper())


@pages
def test_output_is_real(page, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = page.read_text("utf-8")
    assert with_real_output(text) == text


@pages
def test_specs_and_code_run(page):
    text, names = page.read_text("utf-8"), {}
    with workspace(text):
        for language, body in BLOCK.findall(text):
            if language == "yaml" and re.search(r"^data:", body, re.M) and re.search(r"^model:", body, re.M):
                Path("block.yaml").write_text(body, "utf-8")
                assert run("block.yaml").report.passed
            elif language == "sh" and body.startswith("declcv fit specs/"):
                assert [cli(*line.split()[1:]).exit_code for line in body.splitlines()] == [0, 0]
            elif language == "python":
                exec(body, names)


@pages
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
