"""The Jinja templates, and the summary that a notebook shows."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from declcv.errors import printable
from declcv.phrases import counted, listed
from declcv.report.model import Report, Run
from declcv.report.text.findings import effort, findings, headline, subject
from declcv.report.text.steps import arguments_of, selected

_JOINT = re.compile(r"(?<=[(./=])(?=[^\W\d])|(?<=\w{12}_)(?=\w{12})")


def source(name: str) -> str:
    """The text of a file in `templates/`."""
    return (files("declcv.report.page") / "templates" / name).read_text("utf-8")


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


def breakable(text: str) -> Markup:
    """Text in which a long name may go on to the next line after a bracket or a dot.

    Only what would not fit a phone even so may also break after an underscore.
    """
    words = printable(text).split(" ")
    parts = (_JOINT.split(word) if len(word) > 24 else [word] for word in words)
    return Markup(" ").join(Markup("<wbr>").join(pieces) for pieces in parts)


@cache
def _templates() -> jinja2.Environment:
    """The Jinja environment, which escapes every value and replaces control characters."""
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {f.__name__: f for f in (arguments_of, breakable, counted, listed, selected)}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def rendered(template: str, report: Report, **values: Any) -> str:
    """A template filled in with these values, and with the report, its headline and its subject."""
    summary = {"report": report, "headline": headline(report), "subject": subject(report)}
    return _templates().get_template(template).render(summary, **values)


def notebook_html(report: Report, run: Run) -> str:
    return rendered("notebook.html", report, points=[*findings(report), effort(run)])
