"""`report.html`, one page that needs nothing else, and the summary that a notebook shows."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from declcv.errors import printable
from declcv.phrases import by_type, clipped, counted, extent, listed, number, written
from declcv.report.figures.predictions import prediction_plots
from declcv.report.figures.scores import fold_scores, model_plots, overview
from declcv.report.figures.search import search_plots
from declcv.report.figures.splits import fold_picture
from declcv.report.model import Report, Run
from declcv.report.text.findings import (
    effort,
    findings,
    has_spread,
    headline,
    scale,
    searched_keys,
    subject,
    verdict,
)
from declcv.report.text.methods import methods, provenance
from declcv.report.text.steps import arguments_of, models_of, pipeline_of, selected
from declcv.study.search import Search

_MOST_CANDIDATES, _PAGE = 10_000, 20
Cell = tuple[str] | tuple[str, float]
"""A cell's text, and the number to sort it by if it has one."""


def _source(name: str) -> str:
    return (files("declcv.report.page") / "templates" / name).read_text("utf-8")


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {f.__name__: f for f in (arguments_of, counted, extent, listed, selected)}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _summary(report: Report) -> dict[str, Any]:
    return {"report": report, "headline": headline(report), "subject": subject(report)}


def notebook_html(report: Report, run: Run) -> str:
    points = [*findings(report), effort(run)]
    return _templates().get_template("notebook.html").render(_summary(report), points=points)


def to_html(report: Report, run: Run, search: Search) -> str:
    script = _source("table.js")
    return (
        _templates()
        .get_template("page.html")
        .render(
            _summary(report),
            style=Markup(_source("page.css")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            verdict=verdict(report),
            points=findings(report, top=False),  # The sortable table takes their place.
            overview=overview(report),
            pipeline=pipeline_of(report),
            models=models_of(report),
            searched=searched_keys(report),
            features=by_type(report.data.features),
            fold_picture=fold_picture(search.experiment),
            fold_scores=list(fold_scores(report)),
            search_plots=list(search_plots(report)),
            candidates=_candidates(report),
            model_plots=list(model_plots(report)),
            prediction_plots=list(prediction_plots(search)),
            methods=methods(report),
            provenance=provenance(report, run),
        )
    )


def _candidates(report: Report) -> dict[str, Any]:
    """The candidates' table, the best first. The page holds one page of it as HTML and all of it as data."""
    ranked = sorted(report.candidates, key=lambda c: c.rank or len(report.candidates) + 1)[:_MOST_CANDIDATES]
    winner = report.candidates[report.best.candidate]
    columns: list[tuple[str, list[Cell]]] = [
        ("rank", [(str(c.rank), c.rank) if c.rank else ("failed",) for c in ranked])
    ]
    for metric, estimate in report.estimate.metrics.items():
        for part in ("mean", "std") if metric == report.metric and has_spread(report) else ("mean",):
            values = [getattr(c.metrics.get(metric), part, None) for c in ranked]
            cells: list[Cell] = [("",) if v is None else (number(v, scale(estimate)), v) for v in values]
            columns.append((metric if part == "mean" else part, cells))
    scores = len(columns)
    if len(report.models) > 1:
        columns.append(("model", [(written(c.model),) for c in ranked]))
    for key in searched_keys(report):
        columns.append((key, [_value(c.params[key]) if key in c.params else ("",) for c in ranked]))
    if any(c.error for c in ranked):
        columns.append(("error", [(clipped(c.error or "", 160),) for c in ranked]))
    return {
        "header": [title for title, _ in columns],
        "scores": scores,
        "rows": list(zip(*(cells for _, cells in columns), strict=True)),
        "winner": next((i for i, c in enumerate(ranked) if c is winner), None),
        "page": _PAGE,
    }


def _value(value: Any) -> Cell:
    return (written(value), value) if type(value) in (int, float) else (written(value),)
