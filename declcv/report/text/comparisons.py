"""What a report says of several models. A difference is always the first model's score less the second's."""

import math
from collections.abc import Iterator
from string import ascii_uppercase

from declcv.phrases import joined, number, short_text, span
from declcv.report.model import ModelResult, Report
from declcv.report.text.finding import Finding, Listing, p_in_words, p_value, scale, with_interval
from declcv.statistics.records import Comparison

_MOST_PAIRS = 10
_LONGEST_NAME = 10
_SCREEN_WIDTH = 80


def pair_name(pair: Comparison) -> str:
    """Two compared models as the subtraction that gives their difference, with a true minus sign."""
    return f"{pair.a} \N{MINUS SIGN} {pair.b}"


def better_of(report: Report, pair: Comparison) -> str | None:
    """The better model, if the data can tell the two apart."""
    if not pair.distinct:
        return None
    return pair.a if report.estimate.metrics[report.metric].signed(pair.difference) > 0 else pair.b


def shown_pairs(report: Report, most: int) -> list[Comparison]:
    """All the comparisons, or those with the winner's model if they are too many."""
    pairs = report.comparisons
    return pairs if len(pairs) <= most else [p for p in pairs if report.best.model in (p.a, p.b)]


def unreached_models(report: Report) -> list[str]:
    """The models that a time limit left without any candidate."""
    reached = {candidate.model for candidate in report.candidates}
    return [model.name for model in report.models if model.name not in reached]


def compares_only(report: Report) -> bool:
    """Whether the spec lists models to compare, and searches nothing within them."""
    return len(report.models) > 1 and not report.spec["grid"] and not report.blends


def _reached_models(report: Report) -> list[ModelResult]:
    """The models that have a candidate. A time limit may have left some without."""
    unreached = unreached_models(report)
    return [model for model in report.models if model.name not in unreached]


def model_listing(report: Report) -> Listing:
    """The table of the models, with as many of the later metrics as fit the width of a screen."""
    others = list(report.estimate.metrics)[1:]
    while others and _model_listing(report, others).width > _SCREEN_WIDTH:
        others.pop()
    return _model_listing(report, others)


def _model_listing(report: Report, others: list[str]) -> Listing:
    """A row for each model, the best first: the first metric, the `others`, and the verdict on it."""
    estimates = report.estimate.metrics
    first = report.metric
    winner = report.best.model

    def place(model: ModelResult) -> float:
        """A sort key that puts the best model first, and one that failed last."""
        score = model.metrics.get(first)
        return -score.signed(score.mean) if score else math.inf

    rows = []
    for model in sorted(_reached_models(report), key=place):
        scores = model.metrics
        means = [number(scores[m].mean, scale(estimates[m])) if m in scores else "" for m in others]
        estimate = with_interval(scores[first]) if first in scores else "failed"
        rows.append((short_text(model.name), estimate, *means, _against(report, model.name, winner)))
    header = ("model", *map(short_text, (first, *others)), "against the winner")
    return Listing(header, "<>" + ">" * len(others) + "<", rows).without_empty_columns()


def _pair_of(report: Report, a: str, b: str) -> Comparison | None:
    """The comparison of two named models, in whichever order the report has them, if it has one."""
    return next((pair for pair in report.comparisons if {pair.a, pair.b} == {a, b}), None)


def _against(report: Report, model: str, winner: str) -> str:
    """How a model compares with the winner's, or nothing if they weren't compared or a blend won."""
    pair = _pair_of(report, model, winner)
    if pair is None or report.best.is_blend:
        return ""
    verdict = {None: "can't tell", model: "better", winner: "worse"}[better_of(report, pair)]
    return f"{verdict}, {p_in_words(pair.p_value)}"


def model_findings(report: Report) -> Iterator[Finding]:
    """For the summary of several models: why the best one isn't the winner, and their differences."""
    models = _reached_models(report)
    if len(models) == 1 or report.best.is_blend:
        return
    if reason := why_not_the_best(report):
        yield Finding("Note", reason)
    # Two long names side by side would not fit a terminal or a phone, so the pairs then go by letters.
    names = [model.name for model in models]
    lettered = max(map(len, names)) > _LONGEST_NAME and len(names) <= len(ascii_uppercase)
    short = dict(zip(names, ascii_uppercase if lettered else names, strict=False))
    if pairs := shown_pairs(report, _MOST_PAIRS):
        renamed = [pair.model_copy(update={"a": short[pair.a], "b": short[pair.b]}) for pair in pairs]
        yield _differences(report, renamed, scale(report.estimate.metrics[report.metric]))
        if lettered:
            yield Finding("Compared", ", ".join(f"{short[name]}: {name}" for name in names), detail=True)


def _differences(report: Report, pairs: list[Comparison], like: float) -> Finding:
    """The table of paired differences, with the decimals of a score of the size of `like`."""
    count = len(report.comparisons)
    rows = [
        (
            pair_name(pair),
            number(pair.difference, like),
            span(pair.interval, like),
            p_value(pair.p_value),
            better_of(report, pair) or "can't tell",
        )
        for pair in pairs
    ]
    words = f"differences in {short_text(report.metric)}"
    if count > 1:
        words += f", adjusted for {count:,} comparisons"
    if len(pairs) < count:
        words += f"; report.json has the other {count - len(pairs):,}"
    return Finding(
        "Compared",
        words,
        listing=Listing(("models", "difference", "95% interval", "p", "better"), "<><><", rows),
        detail=True,
    )


def why_not_the_best(report: Report) -> str | None:
    """Why the winner is not of the model with the best estimate, if it isn't."""
    signed = report.estimate.metrics[report.metric].signed
    signed_scores = {
        m.name: signed(m.metrics[report.metric].mean) for m in report.models if report.metric in m.metrics
    }
    winner = report.best.model
    leader = max(signed_scores, key=signed_scores.__getitem__)
    if winner not in signed_scores or signed_scores[leader] <= signed_scores[winner]:
        return None
    if report.spec["search"]["select"] == "one_standard_error":
        why = "is the simplest candidate within one standard error of the best"
    elif len(report.folds) == 1:
        why = "scored best on the inner folds, and the test rows take no part in the choice"
    elif compares_only(report):
        why = "has the best selection score"
    else:
        why = "is the best single candidate, while a model's estimate also counts how well its search chooses"
    pair = _pair_of(report, winner, leader)
    advice = "The data can't tell the two apart."
    if pair and better_of(report, pair):
        advice = f"The difference is clear, so consider {leader} alone."
    return f"{leader} has the best estimate, but the winner is from {winner}: it {why}. {advice}"


def comparison_sentences(report: Report) -> Iterator[str]:
    """For the methods: each model's estimate, the test that compared them, and its results."""
    if not (pairs := report.comparisons):
        return
    metric = report.metric
    like = scale(report.estimate.metrics[metric])
    scores = [
        f"{with_interval(m.metrics[metric])} for {m.name}" for m in report.models if metric in m.metrics
    ]
    yield f"Each model's own {metric} was {joined(scores)}."
    adjusted = ""
    if len(pairs) > 1:
        adjusted = f", with intervals and p-values Holm-adjusted for {len(pairs):,} comparisons"
    yield f"Models were compared by a {pairs[0].method}{adjusted}."
    shown = shown_pairs(report, _MOST_PAIRS)
    for pair in shown:
        better = better_of(report, pair)
        verdict = f"{better} was better" if better else "the two could not be told apart"
        yield (
            f"The difference {pair_name(pair)} was {number(pair.difference, like)} "
            f"({span(pair.interval, like)}; {p_in_words(pair.p_value)}), so {verdict}."
        )
    if len(shown) < len(pairs):
        yield "The differences among the other models are in report.json."
