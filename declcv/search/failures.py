"""The error that ends a search without an estimate."""

from collections import Counter
from collections.abc import Mapping

from declcv.core.recipe import Recipe
from declcv.errors import Problem, RunError
from declcv.search.candidates import Candidates

_MOST_CAUSES = 5
_REMEDIES = {
    "unknown categories": "set the encoder's handle_unknown, as in with: {handle_unknown: ignore}",
    "search direction contains NaN": "a feature may be constant, or follow from others: set alpha above 0",
    "Input y contains infinity": "the model may take the target's logarithm, which a value of 0 doesn't have",
    "contains NaN": "put SimpleImputer before the step that failed",
    "contains infinity": "a feature is infinite, or a step makes it so",
    "could not convert string": "add a branch such as {select: categorical, steps: [OneHotEncoder]}",
    "dense data is required": "give OneHotEncoder with: {sparse_output: false}",
    "Cannot center sparse": "give the scaler with: {with_mean: false}",
    "at least 2 classes": "a training fold has one class only: shuffle the folds, or stratify them",
    "liblinear": "use the default solver, or wrap the model in OneVsRestClassifier",
    "worker process died": "--jobs 1 runs the fits in this process, where a crash shows its cause",
}
"""What to do about a failure whose message has these words."""


class SearchFailed(RunError):
    """A level has no winner, or a winner has no score on its test rows."""

    def __init__(self, *problems: Problem, recipes: Mapping[str, Recipe] | None = None) -> None:
        super().__init__(*problems)
        self.recipes = recipes or {}
        """For each cause of failure, a pipeline that had it."""


def remedy_for(cause: str) -> str | None:
    """Advice for a failed fit, if its error message is a well-known one."""
    return next((remedy for words, remedy in _REMEDIES.items() if words in cause), None)


def all_failed(errors: Mapping[int, str], candidates: Candidates) -> SearchFailed:
    """The error for a level on which every candidate failed, with the commonest causes."""
    causes = {candidate: errors[candidate] for candidate in sorted(errors)}
    problems = []
    for cause, count in Counter(causes.values()).most_common(_MOST_CAUSES):
        if len(causes) == 1:
            subject = "the model"
        elif count == len(causes):
            subject = f"all {count} candidates"
        else:
            subject = f"{count} of {len(causes)} candidates"
        problems.append(Problem(f"{subject} failed: {cause}", remedy_for(cause)))
    return SearchFailed(*problems, recipes={cause: candidates[c].recipe for c, cause in causes.items()})
