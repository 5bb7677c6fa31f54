"""`unstable-selection`: the outer folds choose different winners, and that costs some of the score."""

from collections import Counter

from declcv.checks.base import Verdict, scale_of, signed
from declcv.statistics.estimates import Estimates
from declcv.study.search import Search

_GAIN = 0.02
"""The selection score must beat the nested estimate by this (as a share, for a loss) and a standard error."""
_AGREEMENT = 0.75
"""A candidate that wins more than this share of the outer folds is a stable choice."""


def check(search: Search, estimates: Estimates) -> Verdict:
    if len(search.levels.inner) < 2:
        return Verdict("skip", "There is no nested search over several folds.")
    metric, picks = search.experiment.metrics[0], Counter(winner.candidate for winner in search.fold_winners)
    if len(picks) == 1:
        return Verdict("pass", "Every fold chose the same candidate.")
    nested, selection = search.results.mean(metric), search.ranked(search.winner.candidate).mean(metric)
    least = max(_GAIN * scale_of(metric, nested), estimates.spreads[metric].error)
    evidence = f"The {len(search.fold_winners):,} folds chose {len(picks)} different candidates"
    if signed(metric, selection - nested) <= least or max(picks.values()) > _AGREEMENT * len(
        search.fold_winners
    ):
        return Verdict("pass", f"{evidence}, but mostly agree or score much the same.")
    remedy = "Use a smaller grid" + ", or search.select: one_standard_error" * (
        not search.experiment.spec.search.prefer
    )
    return Verdict(
        "warn",
        f"{evidence}. The winner's {metric.name} of {selection:.3g} is partly luck: "
        f"choosing without the test rows gives {nested:.3g}. {remedy}.",
    )
