"""`unstable-selection`: the outer folds choose different winners, and that costs some of the score."""

from collections import Counter

from declcv.checks.base import Verdict, scale_of, signed
from declcv.statistics.intervals import corrected_error, overlap_of
from declcv.study.search import Search


def check(search: Search) -> Verdict:
    if len(search.inner) < 2:
        return Verdict("skip", "There is no nested search over several folds.")
    metric, picks = search.experiment.metrics[0], Counter(search.picks)
    if len(picks) == 1:
        return Verdict("pass", "Every fold chose the same candidate.")
    nested, selection = search.results.mean(metric), search.ranked(search.best).mean(metric)
    least = 0.02 * scale_of(metric, nested)
    if metric not in search.results.level.pooled:
        least = max(least, corrected_error(search.results.folds(metric), overlap_of(search.results.level)))
    evidence = f"The {len(search.picks):,} folds chose {len(picks)} different candidates"
    if signed(metric, selection - nested) <= least or max(picks.values()) > 0.75 * len(search.picks):
        return Verdict("pass", f"{evidence}, but mostly agree or score much the same.")
    remedy = "Use a smaller grid" + ", or search.select: one_standard_error" * (
        not search.experiment.spec.search.prefer
    )
    return Verdict(
        "warn",
        f"{evidence}. The winner's {metric.name} of {selection:.3g} is partly luck: "
        f"choosing without the test rows gives {nested:.3g}. {remedy}.",
    )
