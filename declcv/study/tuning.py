"""The folds on which post-processors learn."""

from collections.abc import Sequence
from dataclasses import replace

from declcv.core.table import Table
from declcv.errors import SpecError
from declcv.search.postprocessor import PostProcessor
from declcv.spec.models.validation import Validation
from declcv.splits.folds import Folds, make_folds
from declcv.splits.schemes import Layout


def tuning_folds_for(
    postprocessors: Sequence[PostProcessor],
    folds: Folds,
    validation: Validation,
    layout: Layout,
    table: Table,
    seed: int,
) -> Folds | None:
    """The folds with the search's inner ones or, if it has none, those that a nested search would have.

    It is `None` if no post-processor learns. Raises `SpecError` if one can't learn on these folds.
    """
    learners = [postprocessor for postprocessor in postprocessors if postprocessor.learns]
    if not learners:
        return None
    if not folds.inner:
        nested = validation.model_copy(update={"nested": validation.nested or True})
        try:
            folds = make_folds(nested, layout, seed, candidates=2)
        except SpecError as error:
            key = ".".join(learners[0].key)
            hint = f"'{key}' is tuned on inner folds: give others under validation.nested, or don't tune it"
            raise SpecError(*(replace(problem, hint=hint) for problem in error.problems)) from error
    for learner in learners:
        learner.check(table, folds)
    return folds
