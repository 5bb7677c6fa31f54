"""`not-converged`: fits that stopped before their solver had converged."""

from sklearn.exceptions import ConvergenceWarning

from declcv.checks.base import Check, Context, Verdict
from declcv.search.scores import LevelScores

_CATEGORY = f"{ConvergenceWarning.__name__}:"


def check(context: Context) -> Verdict:
    """Warn if a fit behind the estimate, or of a ranked candidate, raised a `ConvergenceWarning`."""
    search = context.search
    folds = len(search.results.outcomes)
    candidates = [c for c, ran in search.folds.items() if ran and c not in search.errors]
    stopped_folds = _unconverged_folds(search.results)
    stopped_candidates = (
        [c for c in candidates if _unconverged_folds(search.ranked(c))] if len(candidates) > 1 else []
    )
    if not stopped_folds and not stopped_candidates:
        return Verdict("pass", "No fit warned that it didn't converge.")
    found = []
    harm = "Such a model may be far from the one that the spec describes"
    if stopped_folds:
        where = f" in {stopped_folds:,} of the {folds:,} folds" if folds > 1 else ""
        found.append(f"The fit behind the estimate didn't converge{where}.")
    else:
        harm = "They may have ranked otherwise"
    if stopped_candidates:
        who = "a member of the blend" if search.winner.is_blend else "the winner"
        winner = (
            f"{who} among them" if search.winner.members.keys() & stopped_candidates else f"but not {who}"
        )
        share = f"{len(stopped_candidates):,} of {len(candidates):,} candidates"
        found.append(f"Fits didn't converge for {share}, {winner}.")
    return Verdict(
        "warn",
        f"{' '.join(found)} {harm}. Scale the features, as with StandardScaler, or raise max_iter. "
        "run.json has the warnings.",
    )


def _unconverged_folds(results: LevelScores) -> int:
    """The number of folds in which some step didn't converge."""
    return sum(any(text.startswith(_CATEGORY) for text in outcome.warnings) for outcome in results.outcomes)


CHECK = Check(check, needs="results")
