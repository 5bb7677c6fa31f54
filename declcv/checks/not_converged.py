"""`not-converged`: fits that stopped before their solver had converged."""

from sklearn.exceptions import ConvergenceWarning

from declcv.checks.base import Verdict
from declcv.search.result import SearchResult
from declcv.search.scores import OutOfFold

_CATEGORY = f"{ConvergenceWarning.__name__}:"


def check(search: SearchResult) -> Verdict:
    folds = len(search.results.outcomes)
    candidates = [c for c, ran in search.folds.items() if ran and c not in search.errors]
    own = _stopped(search.results)
    others = [c for c in candidates if _stopped(search.ranked(c))] if len(candidates) > 1 else []
    if not own and not others:
        return Verdict("pass", "No fit warned that it didn't converge.")
    found, harm = [], "Such a model may be far from the one that the spec describes"
    if own:
        where = f" in {own:,} of the {folds:,} folds" if folds > 1 else ""
        found.append(f"The fit behind the estimate didn't converge{where}.")
    else:
        harm = "They may have ranked otherwise"
    if others:
        winner = "the winner among them" if search.winner.candidate in others else "but not the winner"
        found.append(f"Fits didn't converge for {len(others):,} of {len(candidates):,} candidates, {winner}.")
    return Verdict(
        "warn",
        f"{' '.join(found)} {harm}. Scale the features, as with StandardScaler, or raise max_iter. "
        "run.json has the warnings.",
    )


def _stopped(results: OutOfFold) -> int:
    """The number of folds in which some step didn't converge."""
    return sum(any(text.startswith(_CATEGORY) for text in outcome.warnings) for outcome in results.outcomes)
