"""The `cv` of a step that splits its own training rows, where those have groups or times."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from declcv.core.recipe import Deferred, Recipe, build
from declcv.core.roles.order import feasible_sizes, forward_splits
from declcv.core.roles.training import TrainingRoles


@dataclass(frozen=True)
class OwnFolds(Deferred):
    """A splitter that is run on the training rows' groups or times, since the step itself knows neither."""

    splitter: Any
    plain: Any
    """What the step gets when it is built without training rows."""
    adapts: bool = False
    """Whether to make fewer folds where the groups or times are too few."""

    def build(self, training: TrainingRoles | None) -> Any:
        if training is None or (training.time is None and training.groups is None):
            return build(self.plain)
        splitter = self.splitter
        if self.adapts:
            splitter = splitter.with_args(**_feasible(splitter, training))
        if training.time is not None:
            return list(forward_splits(training.time, build(splitter)))
        splits = build(splitter).split(training.y, training.y, training.groups)
        return [(train, test) for train, test in splits if len(test)]


def _feasible(splitter: Recipe, training: TrainingRoles) -> dict[str, Any]:
    if training.time is not None:
        return feasible_sizes(training.time, splitter["n_splits"], splitter.args.get("gap", 0))
    return {"n_splits": max(2, min(splitter["n_splits"], len(np.unique(np.asarray(training.groups)))))}
