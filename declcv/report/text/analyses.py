"""What the analyses found: the summary's lines, and the fuller tables of the page."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from declcv.analyses.coefficients import INTERCEPT
from declcv.analyses.cost import costs
from declcv.analyses.records import ExternalScores, Gap, Label, Shift, Subgroup
from declcv.phrases import counted, joined, listed, number, span, written
from declcv.report.model import Report
from declcv.report.text.finding import Finding, Listing, p_value, scale, with_interval
from declcv.statistics.records import Estimated
from declcv.study.experiment import Experiment

MOST_ROWS = 40
"""In one of the page's tables. `report.json` and the DataFrames have the rest."""


def analysis_findings(report: Report) -> Iterator[Finding]:
    yield from threshold_findings(report)
    yield from external_findings(report)
    for column, parts in by_column(report).items():
        yield _subgroup_finding(report, column, parts)
    yield from _importance_findings(report)
    yield from permutation_findings(report)
    yield from _curve_findings(report)
    yield from (Finding("Note", note) for note in report.analysis_notes)


def external_findings(report: Report) -> Iterator[Finding]:
    if not (test := report.test):
        return
    yield Finding("Test", f"the refitted winner on the {counted(test.rows, 'row')} of {table_name(report)}")
    if test.excluded:
        yield Finding(
            "Test", f"data.where leaves out {test.excluded:,} of its {test.rows + test.excluded:,} rows"
        )
    yield from (Finding("Test", _scores({name: score})) for name, score in on_test(test).items())
    yield from _unscored("Test", test)
    if test.target_moved:
        yield Finding("Test", f"the target has moved: {_shift(test.target_moved)}")
    if test.moved:
        others = [written(shift.column) for shift in test.moved[1:]]
        also = f"; also {joined(others, 6)}" if others else ""
        moved = f"{counted(len(test.moved), 'feature has', 'features have')} moved"
        yield Finding("Test", f"{moved}: {_shift(test.moved[0])}{also}")
    yield from (Finding("Test", note) for note in test.notes)


def on_test(test: ExternalScores) -> dict[str, Estimated]:
    """The metrics, and then those of the threshold's rates that aren't among them."""
    return test.metrics | {name: own for name, own in test.rates.items() if name not in test.metrics}


def _unscored(label: str, test: ExternalScores) -> Iterator[Finding]:
    for cause, names in _by_cause(test.failed_metrics).items():
        yield Finding(label, f"no {names}: {cause}", "warn")


def _by_cause(causes: Mapping[str, str]) -> dict[str, str]:
    """The metrics that each cause keeps from having a score, in words."""
    return {
        cause: joined(written(name) for name, own in causes.items() if own == cause)
        for cause in causes.values()
    }


def table_name(report: Report) -> str:
    path = report.spec["data"].get("test")
    return path if isinstance(path, str) else "a second table"


def external_tables(report: Report, test: ExternalScores) -> Iterator[Finding]:
    estimate = (report.threshold.rates if report.threshold else {}) | report.estimate.metrics
    rows = [
        (written(name), with_interval(estimate[name]) if name in estimate else "", with_interval(score))
        for name, score in on_test(test).items()
    ]
    yield Finding("Scores", listing=Listing(("", "cross-validation", "test table"), "<>>", rows))
    yield from _unscored("Scores", test)
    kinds = {
        "with the features and target of a training row": test.shared.rows,
        "with the id of a training row": test.shared.ids,
        "with the group of a training row": test.shared.groups,
        "no later than the last training row": test.shared.times,
    }
    counts = joined(f"{count:,} {words}" for words, count in kinds.items() if count is not None)
    yield Finding("Shared", f"Among its {counted(test.rows, 'row')}, it has {counts}.")
    shifts = [*filter(None, [test.target_moved]), *test.moved[:MOST_ROWS]]
    cells = [(written(s.column), s.rows, percent(s.train), percent(s.test)) for s in shifts]
    if cells:
        yield Finding("Moved", listing=Listing(("column", "rows", "training", "test"), "<<>>", cells))
    else:
        yield Finding("Moved", "No column's distribution differs much, and beyond chance.")


def threshold_findings(report: Report) -> Iterator[Finding]:
    if not (threshold := report.threshold):
        return
    text = f"predicts {written(report.data.positive)} from a {threshold.scale} of {threshold.value:.3g} up"
    if goal := goal_of(report):
        text += f", tuned for {goal}"
        folds = threshold.folds_on_scale
        if len(set(folds)) > 1:
            which = f"{len(folds)} folds that chose a model with a {threshold.scale}"
            text += f"; {min(folds):.3g} to {max(folds):.3g} in the "
            text += which if threshold.fold_scales else "folds"
    yield Finding("Threshold", text)
    # The rates that are among the metrics have their own lines.
    if rates := {name: own for name, own in threshold.rates.items() if name not in report.estimate.metrics}:
        yield Finding("Threshold", _scores(rates))
    if benefit := threshold.net_benefit:
        like = max(abs(benefit.mean), abs(benefit.all_positive), 1e-3)
        useful = "at no threshold"
        if benefit.useful:
            useful = f"at thresholds from {benefit.useful[0]:g} to {benefit.useful[1]:g}"
        yield Finding(
            "Threshold",
            f"net benefit {number(benefit.mean, like)} ({span(benefit.interval, like)}), against "
            f"{number(benefit.all_positive, like)} for calling every row positive and 0 for none; the model "
            f"beats both {useful}",
        )
    yield from (Finding("Threshold", note, "warn") for note in threshold.notes)


def goal_of(report: Report) -> str | None:
    """What the threshold was tuned for, if it was."""
    if not isinstance(goal := report.spec.get("threshold"), dict):
        return None
    ((name, value),) = goal.items()
    if isinstance(value, str):
        return f"the {'highest' if name == 'maximize' else 'lowest'} {value}"
    return f"a {name} of at least {value:g}"


def by_column(report: Report) -> dict[str, list[Subgroup]]:
    parts: dict[str, list[Subgroup]] = {}
    for part in report.subgroups:
        parts.setdefault(part.column, []).append(part)
    return parts


def part_name(value: Label | None) -> str:
    return "(missing)" if value is None else written(value)


def _subgroup_finding(report: Report, column: str, parts: list[Subgroup]) -> Finding:
    metric, like = report.metric, scale(report.estimate.metrics[report.metric])
    means = {part.value: part.metrics[metric].mean for part in parts if metric in part.metrics}
    gap = next((gap for gap in report.subgroup_gaps if (gap.column, gap.metric) == (column, metric)), None)
    shown = (gap.lower, gap.higher) if gap else means
    names = {value: "missing" if value is None else written(value) for value in shown}
    ends = [f"{number(means[value], like)} where {written(column)} is {names[value]}" for value in shown]
    said = [f"{written(metric)} {', and '.join(ends)}"] if ends else []
    if gap:
        which = "this clearest" if len(means) > 2 else "the"
        said.append(
            f"{which} gap of {_gap(gap, like)} {'is beyond' if gap.p_value < 0.05 else 'could be'} chance"
        )
    if small := [part_name(part.value) for part in parts if part.rows and metric not in part.metrics]:
        said.append(
            f"too small for {written(metric)}{f' by {written(column)}' * (not ends)}: {listed(small)}"
        )
    if untested := [part_name(part.value) for part in parts if not part.rows]:
        said.append(f"never tested: {listed(untested)}")
    return Finding("Subgroups", "; ".join(said))


def subgroup_tables(report: Report) -> Iterator[Finding]:
    """For each column a table of every metric, then its gaps, and then what the small parts lack."""
    metrics = report.estimate.metrics
    for column, parts in by_column(report).items():
        label, names = written(column), list(metrics)
        for some in (names[start : start + 3] for start in range(0, len(names), 3)):
            rows = [
                (
                    part_name(part.value),
                    f"{part.rows:,}",
                    *(
                        with_interval(part.metrics[name])
                        if name in part.metrics
                        else "too small" * bool(part.rows)
                        for name in some
                    ),
                )
                for part in parts
            ]
            yield Finding(
                label, listing=Listing(("", "rows", *map(written, some)), "<>" + ">" * len(some), rows)
            )
        gaps = [
            (
                written(g.metric),
                part_name(g.higher),
                part_name(g.lower),
                _gap(g, scale(metrics[g.metric])),
                p_value(g.p_value),
            )
            for g in report.subgroup_gaps
            if g.column == column
        ]
        if gaps:
            yield Finding(label, listing=Listing(("", "higher", "lower", "clearest gap", "p"), "<<<>>", gaps))
        for part in parts:
            for cause, lost in _by_cause(part.too_small).items():
                yield Finding(label, f"{part_name(part.value)} has no {lost}, since {cause}.")


def _importance_findings(report: Report) -> Iterator[Finding]:
    if not report.importance:
        return
    like = importance_scale(report)
    top = [
        f"{written(own.feature)} {number(own.mean, like)} ({span(own.interval, like)})"
        for own in report.importance[:3]
    ]
    yield Finding("Importance", f"{written(report.metric)} lost by shuffling: {', '.join(top)}")
    yield from correlation_findings(report, 3)


def importance_scale(report: Report) -> float:
    return max(abs(report.importance[0].mean), scale(report.estimate.metrics[report.metric]))


def correlation_findings(report: Report, most: int) -> Iterator[Finding]:
    """The most important of the correlated features, each with its closest partners."""
    named, sets = set[str](), []
    for own in report.importance:
        if (partners := own.correlated_with) and own.feature not in named:
            sets.append(f"{written(own.feature)} with {joined(map(written, partners), 2)}")
            named.update((own.feature, *partners))
    if sets:
        text = "correlated columns can hide each other's importance"
        yield Finding("Importance", f"{text}: {listed(sets, most, '; ')}")


def coefficient_table(report: Report) -> Finding:
    shown, several = report.coefficients[:MOST_ROWS], len({own.label for own in report.coefficients}) > 1
    rows = [
        (written(own.term), *[part_name(own.label)] * several, *_coefficient_cells(own.value, own.range))
        for own in shown
    ]
    header = ("term", *["class"] * several, "all rows", "over the folds")
    text = f"The largest {len(shown)} of {len(report.coefficients):,}. " * (
        len(shown) < len(report.coefficients)
    )
    if not several and (label := shown[0].label) is not None:
        text += f"A positive one speaks for {part_name(label)}. "
    terms = sum(own.term != INTERCEPT for own in report.coefficients)
    text += (
        "They are of the columns after preprocessing, so their sizes compare only if those are scaled."
        * (terms > 1)
    )
    return Finding("Coefficients", text, listing=Listing(header, "<" * (1 + several) + ">>", rows))


def _coefficient_cells(value: float, extremes: tuple[float, float]) -> tuple[str, str]:
    like = max(map(abs, (value, *extremes)))
    return number(value, like), span(extremes, like)


def permutation_findings(report: Report) -> Iterator[Finding]:
    if not (test := report.permutation_test):
        return
    like, as_good = scale(report.estimate.metrics[report.metric]), round(test.p_value * (test.n + 1)) - 1
    least = f", the least that {test.n:,} can give" * (not as_good)
    yield Finding(
        "Permutation",
        f"{p_words(test.p_value)}{least}: {as_good:,} of {counted(test.n, 'shuffled target')} did as well; "
        f"their mean {written(report.metric)} is {number(fmean(test.scores), like)}",
    )


def p_words(value: float) -> str:
    return f"p {text}" if (text := p_value(value)).startswith("<") else f"p = {text}"


def _curve_findings(report: Report) -> Iterator[Finding]:
    like = scale(report.estimate.metrics[report.metric])
    if points := [
        f"{number(p.metrics[report.metric].mean, like)} on {p.rows:,}" for p in report.learning_curve
    ]:
        shown = points if len(points) <= 6 else [points[0], points[len(points) // 2], points[-1]]
        yield Finding("Learning", f"{written(report.metric)} {joined(shown)} training rows")


def curve_table(report: Report) -> Finding:
    names = list(report.estimate.metrics)[:3]
    rows = [
        (
            f"{point.rows:,}",
            *(with_interval(point.metrics[name]) if name in point.metrics else "" for name in names),
        )
        for point in report.learning_curve
    ]
    return Finding(
        "Scores", listing=Listing(("training rows", *map(written, names)), ">" * (1 + len(names)), rows)
    )


def cost_findings(experiment: Experiment) -> Iterator[Finding]:
    """For `declcv check`: what the threshold, the test table and the analyses add to the search."""
    if rows := [(cost.name, f"{cost.fits:,}", cost.work) for cost in costs(experiment)]:
        yield Finding("Analyses", listing=Listing(("", "more fits, at most", ""), "<><", rows))


def _scores(metrics: Mapping[str, Estimated]) -> str:
    return ", ".join(f"{written(name)} {with_interval(score)}" for name, score in metrics.items())


def _gap(gap: Gap, like: float) -> str:
    return f"{number(gap.difference, like)} ({span(gap.interval, like)})"


def _shift(shift: Shift) -> str:
    return (
        f"{written(shift.column)} is {shift.rows} in {percent(shift.test)} of the test rows and "
        f"{percent(shift.train)} of the training rows"
    )


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.1 else f"{share:.0%}"
