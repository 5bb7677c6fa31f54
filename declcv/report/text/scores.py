"""The tables that open the summary: the metrics, and the models if there are several."""

from collections.abc import Iterator

from declcv.phrases import number, short_text
from declcv.report.model import Report
from declcv.report.text.comparisons import compares_only, model_listing
from declcv.report.text.finding import Finding, Listing, scale, with_interval
from declcv.report.text.steps import value_in_full
from declcv.statistics.records import Estimated

_MOST_MODELS = 6


def score_tables(report: Report, verbose: bool = False) -> list[Finding]:
    """The table of metrics and that of the models, which comes first if the spec only compares models."""
    metrics = metric_listing(report)
    if compares_only(report):
        return [
            *_models(report, verbose),
            Finding("Metrics", "for choosing among the models", listing=metrics),
        ]
    return [Finding("Metrics", listing=metrics), *_models(report, verbose)]


def metric_listing(report: Report) -> Listing:
    """A row for each metric and each rate of a threshold, with its estimate, test score and baseline."""
    estimates = _estimates(report)
    tested: dict[str, Estimated] = {}
    for part in report.parts:
        tested |= part.test_scores()
    rows = [
        (
            short_text(name),
            with_interval(estimates[name]) if name in estimates else "",
            with_interval(tested[name]) if name in tested else "",
            _baseline(report, name, score),
        )
        for name, score in (estimates | tested | estimates).items()
    ]
    return Listing(("", "validation", "test", "baseline"), "<>>>", rows).without_empty_columns()


def metric_meanings(report: Report) -> dict[str, str]:
    """A plain sentence on each metric of that table, by its name."""
    meanings = {metric.name: metric.meaning for metric in report.target.named_metrics()}
    for metric in report.spec["metrics"]:
        if isinstance(metric, dict):  # A function may have the name of another metric.
            meanings[metric["name"]] = f"The score of {value_in_full(metric)}."
    return {name: meanings[name] for name in _estimates(report) if meanings.get(name)}


def _estimates(report: Report) -> dict[str, Estimated]:
    """The estimate of each metric, and then those that the parts add."""
    estimates = dict(report.estimate.metrics)
    for part in report.parts:
        estimates |= {name: score for name, score in part.estimates().items() if name not in estimates}
    return estimates


def _baseline(report: Report, metric: str, score: Estimated) -> str:
    """What a score is to be held against: its baseline or, if it has no better direction, its ideal."""
    if baseline := report.baseline.metrics.get(metric):
        return number(baseline.mean, scale(score))
    return "" if score.ideal is None else f"ideal {score.ideal:g}"


def _models(report: Report, verbose: bool) -> Iterator[Finding]:
    """The table of models. No one model wins if a blend does, and their table is then a detail."""
    if report.best.is_blend and not verbose:
        return
    listing = model_listing(report)
    count = len(listing.rows)
    if count > _MOST_MODELS + 1 and not verbose:
        best = Listing(listing.header, listing.align, listing.rows[:_MOST_MODELS])
        yield Finding("Models", f"the {_MOST_MODELS} best of {count:,}", listing=best)
    elif count > 1:
        yield Finding("Models", listing=listing, detail=report.best.is_blend)
