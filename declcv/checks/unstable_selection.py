"""`unstable-selection`: the outer folds choose different winners, and that costs some of the score."""

from collections import Counter

from declcv.checks.base import Check, Context, Verdict, scale_of
from declcv.phrases import number

_GAIN = 0.02
"""The selection score must beat the nested estimate by this (as a share, for a loss) and a standard error."""
_AGREEMENT = 0.75
"""A candidate that wins more than this share of the outer folds is a stable choice."""


def check(context: Context) -> Verdict:
    """Warn if the folds choose different winners, and the selection score is well above the estimate."""
    search = context.search
    estimates = context.estimates
    if len(search.levels.inner) < 2:
        return Verdict("skip", "There is no nested search over several folds.")
    metric = search.experiment.metrics[0]
    picks = Counter(frozenset(winner.members.items()) for winner in search.fold_winners)
    spec = search.experiment.spec
    noun = "candidate" if spec.grid else "model"
    if any(winner.is_blend for winner in search.fold_winners):
        noun = "blend"
    if len(picks) == 1:
        return Verdict("pass", f"Every fold chose the same {noun}.")
    nested = search.results.mean(metric)
    selection = search.selection_score
    least = max(_GAIN * scale_of(metric, nested), estimates.spreads[metric].error)
    evidence = f"The {len(search.fold_winners):,} folds chose {len(picks)} different {noun}s"
    mostly_agree = max(picks.values()) > _AGREEMENT * len(search.fold_winners)
    if metric.signed(selection - nested) <= least or mostly_agree:
        return Verdict("pass", f"{evidence}, but mostly agree or score much the same.")
    remedy = "Use a smaller grid" if spec.grid else "Quote that, or choose the model on other grounds"
    if spec.grid and spec.search.select == "best":
        remedy += ", or search.select: one_standard_error"
    return Verdict(
        "warn",
        f"{evidence}. The winner's {metric.name} of {number(selection)} is partly luck: "
        f"choosing without the test rows gives {number(nested)}. {remedy}.",
    )


CHECK = Check(check, needs="results")
