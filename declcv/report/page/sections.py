"""The page's sections of results. Their charts are also the files in `figures/` and those of `Result.plot`.

To add a section, write a function like those here and put it in `SECTIONS`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from declcv.errors import Problem, SpecError
from declcv.phrases import counted, extent
from declcv.report.faults import Faults
from declcv.report.figures.chart import Chart, drawing
from declcv.report.figures.race import race_plot, trial_plot
from declcv.report.figures.scores import fold_scores, model_plots, overview
from declcv.report.figures.search import search_plots
from declcv.report.figures.splits import fold_picture
from declcv.report.model import Report
from declcv.report.page.section import PageSection
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding
from declcv.report.text.folds import fold_listing
from declcv.report.text.search import drops
from declcv.study.search import Search

_MOST_LISTED_FOLDS = 60
_COMMON_LABELS = ("Note", "Warning", "Failed")
"""The labels that a finding on any subject may have, and that therefore link to no part's section."""


def _estimate(report: Report, search: Search) -> Iterator[PageSection]:
    """The page's opening section, which is just the plot of the estimate beside the baseline."""
    yield PageSection("verdict", "", charts=[overview(report)])


def _folds(report: Report, search: Search) -> Iterator[PageSection]:
    """The picture of the splits, the scores of the folds, and a table of the folds if they have names."""
    train = extent([fold.train for fold in report.folds])
    test = extent([fold.test for fold in report.folds])
    text = (
        "A model is trained on some rows and tested on others, which it has not seen. This study has "
        f"{counted(len(report.folds), 'such split')}, with {train} training and {test} test rows."
    )
    charts = [fold_picture(report, search.experiment), *fold_scores(report)]
    tables = []
    listing = fold_listing(report, _MOST_LISTED_FOLDS)
    if listing and len(report.folds) > 1 and any(fold.name for fold in report.folds):
        tables.append(Finding("Each fold", listing=listing))
    yield PageSection("folds", "Folds", text, charts, tables, labels=("Method", "Per row"))


def _models(report: Report, search: Search) -> Iterator[PageSection]:
    """The page's section that compares the models, if the spec has several."""
    if charts := list(model_plots(report)):
        text = "Each model was tested on the same rows, so each two can be compared split by split."
        labels = ("Models", "Compared")
        yield PageSection(
            "models", "Models", text, charts, labels=labels, lists_candidates=not _has_grid(report)
        )


def _has_grid(report: Report) -> bool:
    """Whether some model has more than one candidate, so that there was a search to show."""
    return len(report.candidates) > len(report.models)


def _search(report: Report, search: Search) -> Iterator[PageSection]:
    """The plots of the candidates' scores, above their table. Models without a grid need neither."""
    if not _has_grid(report):
        return
    text = (
        "Each candidate is a model with one choice of settings. These scores were used to rank them, so the "
        "best are optimistic."
    )
    if dropped := drops(report):
        text += f" To save time, a race dropped {dropped}."
    charts = [*race_plot(report), *trial_plot(report), *search_plots(report)]
    labels = ("Winner", "Selection", "Chosen", "Trials", "Race", "Time limit")
    yield PageSection("search", "Search", text, charts, labels=labels, lists_candidates=True)


def _predictions(report: Report, search: Search) -> Iterator[PageSection]:
    """The plots of the out-of-fold predictions, if the models' responses allow any."""
    data = search.experiment.data
    by_model = {name: results.predictions for name, results in search.models.items()}
    charts = list(data.target.figures(report, data, search.results.predictions, by_model))
    text = (
        "These plots hold the predictions against what really happened. Each comes from a model that did not "
        "train on its row. The folds are pooled here, so a plot can differ from a mean over folds."
    )
    if sum(fold.test for fold in report.folds) > report.data.rows:
        text += " A row counts each time it is tested."
    if "weights" in report.spec["data"]:
        text += f" {data.target.weights_in_figures}"
    if charts:
        yield PageSection("predictions", "Out-of-fold predictions", text, charts)


SECTIONS: tuple[Callable[[Report, Search], Iterable[PageSection]], ...] = (
    _estimate,
    _folds,
    _models,
    _search,
    _predictions,
)


def sections_of(report: Report, search: Search, faults: Faults) -> list[PageSection]:
    """The sections in order, with a distinct file name for each chart. Use it within `drawing()`."""
    sections: list[PageSection] = []
    for part in SECTIONS:
        with faults.guard(f"the page's {part.__name__.strip('_').replace('_', ' ')}"):
            sections.extend(part(report, search))
    for analysis in report.parts:
        with faults.guard(f"the page's {' and '.join(analysis.record_type.model_fields)}"):
            sections.extend(_linked_sections(analysis, search))
    taken: Counter[str] = Counter()
    for chart in charts_of(sections):
        name = re.sub(r"[^a-z0-9_]+", "-", chart.name.lower())[:80].strip("-")
        taken[name] += 1
        chart.name = name if taken[name] == 1 else f"{name}--{taken[name]}"
    return sections


def _linked_sections(part: ReportPart[Any], search: Search) -> list[PageSection]:
    """A part's sections, of which the first is where its lines in the summary link to."""
    sections = list(part.sections(search))
    if sections and not sections[0].labels:
        labels = [finding.label for finding in part.findings() if finding.label not in _COMMON_LABELS]
        sections[0] = replace(sections[0], labels=labels)
    return sections


def charts_of(sections: Iterable[PageSection]) -> list[Chart]:
    return [chart for section in sections for chart in section.charts]


def figure_named(report: Report, search: Search, name: str) -> Figure:
    """The figure with this file name, whether or not the page shows it."""
    faults = Faults()
    with drawing():
        charts = {chart.name: chart for chart in charts_of(sections_of(report, search, faults))}
        if name in charts:
            return charts[name].figure()
    faults.raise_any(f"no figure {name!r} was made, and there were faults in")
    raise SpecError(Problem(f"this report has no figure {name!r}", f"it has {', '.join(charts)}"))
