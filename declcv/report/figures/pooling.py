"""Which models made the pooled predictions in a figure."""

from collections import Counter

from declcv.phrases import counted, joined
from declcv.report.figures.chart import INK, model_colour
from declcv.report.model import Report


def pooling_note(report: Report) -> str:
    """For a plot of the estimate's predictions: which models made them, if there were several to choose."""
    if report.blends:
        return "Predictions of the blend"
    chosen = Counter(choice.model for choice in report.estimate.choices) or {report.best.model: 0}
    if len(chosen) > 1:
        return "Pools " + joined(f"{name} ({counted(n, 'fold')})" for name, n in chosen.items())
    return f"Predictions of {next(iter(chosen))}" if len(report.models) > 1 else ""


def pooled_colour(report: Report) -> str:
    """The colour of the model that made the estimate's predictions, or ink if several did."""
    if report.blends:
        return INK
    chosen = {choice.model for choice in report.estimate.choices} or {report.best.model}
    return model_colour(report, chosen.pop()) if len(chosen) == 1 else INK
