"""`report.html`, one page that needs nothing else, and the files of its figures."""

import base64
import gc
import hashlib
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from markupsafe import Markup

from declcv.errors import printable
from declcv.phrases import by_type
from declcv.report.model import Report, Run
from declcv.report.page.candidates import candidate_data
from declcv.report.page.templating import rendered, source
from declcv.report.text.findings import findings, verdict
from declcv.report.text.methods import methods
from declcv.report.text.provenance import provenance
from declcv.report.text.search import searched_keys
from declcv.report.text.steps import models_of, pipeline_of
from declcv.study.search import Search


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
def page_files(report: Report, run: Run, search: Search) -> dict[str, str | bytes]:
    """The page and each figure as SVG and PNG, by their paths in the report's folder."""
    from declcv.report.figures.chart import drawing
    from declcv.report.page.sections import sections_of

    svgs, pngs, inline = {}, {}, {}
    # Compressing a PNG lets go of the interpreter, so it goes on while the next chart is drawn.
    with drawing(), ThreadPoolExecutor(1) as compressor:
        lead, *sections = sections_of(report, search)
        for chart in (chart for section in (lead, *sections) for chart in section.charts):
            picture = chart.picture()
            svgs[f"figures/{chart.name}.svg"] = picture.svg
            pngs[f"figures/{chart.name}.png"] = compressor.submit(picture.png)
            inline[chart.name] = _inline(picture.svg, chart.title, picture.width)
    script = source("table.js")
    page = rendered(
        "page.html",
        report,
        style=Markup(source("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        verdict=verdict(report),
        points=findings(report, top=False),  # The sortable table takes their place.
        overview=lead.charts[0],
        sections=sections,
        inline=inline,
        pipeline=pipeline_of(report),
        models=models_of(report),
        searched=searched_keys(report),
        features=by_type(report.data.features),
        candidates=candidate_data(report),
        methods=methods(report),
        provenance=provenance(report, run),
    )
    return {"report.html": page, **svgs, **{name: png.result() for name, png in pngs.items()}}


def _inline(svg: str, title: str, width: float) -> Markup:
    """The SVG as an element, without its XML prolog."""
    element = svg.partition("<svg ")[2]
    opening = Markup('<svg role="img" aria-label="{}" style="--width: {:.0f}pt" ')
    return opening.format(printable(title), width) + Markup(re.sub(r">\n +<", "><", element))
