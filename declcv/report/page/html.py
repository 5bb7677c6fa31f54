"""`report.html`, one page that needs nothing else, and the files of its figures."""

import base64
import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

from markupsafe import Markup

from declcv.errors import printable
from declcv.phrases import by_type
from declcv.report.figures.chart import Chart, drawing
from declcv.report.figures.rendering import Picture
from declcv.report.model import Report, Run
from declcv.report.page.candidates import candidate_data
from declcv.report.page.sections import sections_of
from declcv.report.page.templating import rendered, source
from declcv.report.text.findings import findings, verdict
from declcv.report.text.methods import methods
from declcv.report.text.provenance import provenance
from declcv.report.text.search import searched_keys
from declcv.report.text.steps import models_of, pipeline_of
from declcv.study.search import Search


def page_files(report: Report, run: Run, search: Search) -> dict[str, str | bytes]:
    """The page and each figure as SVG and PNG, by their paths in the report's folder."""
    svgs, pngs, inline = {}, {}, {}
    # Compressing a PNG lets go of the interpreter, so it goes on while the next chart is drawn.
    with drawing(), ThreadPoolExecutor(1) as compressor:
        lead, *sections = sections_of(report, search)
        for chart in (chart for section in (lead, *sections) for chart in section.charts):
            picture = chart.picture()
            svgs[f"figures/{chart.name}.svg"] = picture.svg
            pngs[f"figures/{chart.name}.png"] = compressor.submit(picture.png)
            inline[chart.name] = _inline(chart, picture)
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


def _inline(chart: Chart, picture: Picture) -> Markup:
    """The SVG as an element, without its XML prolog."""
    element = picture.svg.partition("<svg ")[2]
    opening = Markup('<svg role="img" aria-label="{}" style="--width: {:.0f}pt" ')
    return opening.format(printable(chart.title), picture.width) + Markup(re.sub(r">\n +<", "><", element))
