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
from declcv.report.page.listing import needed_width, with_whole_intervals
from declcv.report.text.findings import details, effort, headline, points, subject
from declcv.report.text.scores import metric_meanings, score_tables
from declcv.report.text.steps import arguments_of, selected

_JOINT = re.compile(r"(?<=[(./=])(?=[^\W\d])|(?<=\w{12}_)(?=\w{12})")


def source(name: str) -> str:
    """The text of a file in `templates/`."""
    return (files("declcv.report.page") / "templates" / name).read_text("utf-8")


def _without_control_characters(value: Any) -> Any:
    """A value that a template prints, made printable if it is plain text. `Markup` stays as it is."""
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
        finalize=_without_control_characters,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (arguments_of, breakable, counted, listed, needed_width, selected, with_whole_intervals)
    templates.filters |= {function.__name__: function for function in filters}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def rendered(template: str, report: Report, **values: Any) -> str:
    """A template filled in with these values, and with the report and the parts of its summary."""
    summary = {
        "report": report,
        "headline": headline(report),
        "subject": subject(report),
        "tables": score_tables(report),
        "meanings": metric_meanings(report),
        "points": points(report),
    }
    return _templates().get_template(template).render(summary, **values)


def notebook_html(report: Report, run: Run) -> str:
    """The brief summary, with the rest of the verbose one folded under it."""
    return rendered("notebook.html", report, details=[*details(report), effort(run)])
