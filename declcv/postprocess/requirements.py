"""What post-processors require of the models and the inner folds, checked before any fit."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.recipe import Recipe
from declcv.core.table import Table
from declcv.errors import Key, Problem, SpecError
from declcv.splits.folds import Folds

HAVE_A_THRESHOLD = {"FixedThresholdClassifier", "TunedThresholdClassifierCV"}


def final_steps(candidates: Sequence[Candidate]) -> list[Recipe]:
    """The distinct models at the end of the candidates' pipelines."""
    models = (candidate.recipe.chain[-1] for candidate in candidates)
    return list({model.key: model for model in models}.values())


def gives(model: Recipe, methods: Iterable[str]) -> bool:
    """Whether a model will have any of these methods, such as `predict_proba`, once it is fitted."""
    estimator = model.build()
    # A stack shows the methods of its default final model only once it is fitted.
    is_default_stack = getattr(estimator, "final_estimator", True) is None
    return is_default_stack or any(hasattr(estimator, method) for method in methods)


def inner_test_truths(table: Table, folds: Folds) -> Iterator[np.ndarray]:
    """For each outer fold, the truth that a post-processor learns from: its inner test rows with weight."""
    for splits in folds.inner:
        rows = np.unique(np.concatenate([split.test.index for split in splits]))
        truth, weights = table.truth_of(rows)
        yield truth if weights is None else truth[weights > 0]


def require_two_classes(table: Table, folds: Folds, consequence: str, hint: str, key: Key) -> None:
    """Raise `SpecError` if some outer fold's inner folds test only one class."""
    for number, truth in enumerate(inner_test_truths(table, folds), 1):
        if len(np.unique(truth)) < 2:
            message = f"the inner folds of fold {number} test only one class, so {consequence}"
            raise SpecError(Problem(message, hint, key))
