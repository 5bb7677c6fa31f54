"""`report.html`, one page that needs nothing else, and the files of its figures."""

import base64
import gc
import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from markupsafe import Markup

from declcv.errors import printable
from declcv.phrases import by_type
from declcv.report.faults import Faults
from declcv.report.model import Report, Run
from declcv.report.page.candidates import candidate_data
from declcv.report.page.section import PageSection
from declcv.report.page.templating import rendered, source
from declcv.report.text.findings import details, verdict
from declcv.report.text.methods import methods
from declcv.report.text.provenance import provenance
from declcv.report.text.search import searched_keys
from declcv.report.text.steps import models_of, pipeline_of
from declcv.study.search import Search

if TYPE_CHECKING:
    from declcv.report.figures.chart import Drawing, Picture

_PROCEDURE = ("folds", "search")
"""The sections on how the results were made, which follow all the results."""


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing matplotlib makes many objects and no garbage, so collecting then only costs time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_collector_paused()
def page_files(report: Report, run: Run, search: Search, faults: Faults) -> dict[str, str | bytes]:
    """The page, and each figure as SVG and PNG, by their paths in the report's folder.

    A section or a figure that can't be made is left out, and its error goes to `faults`.
    """
    from declcv.report.figures.chart import drawing
    from declcv.report.page.sections import charts_of, sections_of

    files: dict[str, str | bytes] = {}
    inline: dict[str, Markup] = {}
    with drawing():
        sections = sections_of(report, search, faults)
        for chart in charts_of(sections):
            if not chart.on_request:
                with faults.guard(f"the figure {chart.name}"):
                    picture = chart.picture()
                    files[f"figures/{chart.name}.svg"] = picture.full.svg
                    files[f"figures/{chart.name}.png"] = picture.png
                    inline[chart.name] = _inline(picture, chart.title)
    with faults.guard("report.html"):
        files["report.html"] = _page(report, run, sections, inline)
    return files


def _page(report: Report, run: Run, sections: list[PageSection], inline: dict[str, Markup]) -> str:
    """The page's HTML. `inline` has the SVG of each chart that it shows, by name."""
    sections = [
        replace(section, charts=[chart for chart in section.charts if chart.name in inline])
        for section in sections
    ]
    in_sections = [finding for section in sections for finding in section.findings]
    links = {label: section.id for section in sections for label in section.labels}
    if report.checks:
        links |= dict.fromkeys(("Checks", "Warning"), "checks")
    script = source("table.js")
    return rendered(
        "page.html",
        report,
        style=Markup(source("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        verdict=verdict(report),
        # The sortable table takes the place of the top candidates.
        details=[finding for finding in details(report, top=False) if finding not in in_sections],
        links=links,
        overview=[chart for section in sections if section.id == "verdict" for chart in section.charts],
        results=[section for section in sections if section.id not in ("verdict", *_PROCEDURE)],
        procedure=[section for section in sections if section.id in _PROCEDURE],
        inline=inline,
        pipeline=pipeline_of(report),
        models=models_of(report),
        searched=searched_keys(report),
        features=by_type(report.data.features),
        candidates=candidate_data(report),
        methods=methods(report),
        provenance=provenance(report, run),
    )


def _inline(picture: "Picture", title: str) -> Markup:
    """A figure's SVG element, followed by that of its narrow form if it has one."""
    drawings = filter(None, (picture.full, picture.narrow))
    return Markup("").join(_svg_element(drawing, title) for drawing in drawings)


def _svg_element(drawing: "Drawing", title: str) -> Markup:
    """The SVG without its XML prolog."""
    element = drawing.svg.partition("<svg ")[2]
    opening = Markup('<svg role="img" aria-label="{}" style="--width: {:.0f}pt" ')
    return opening.format(printable(title), drawing.width) + Markup(re.sub(r">\n +<", "><", element))
