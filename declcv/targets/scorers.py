"""scikit-learn's scorers as formulas, for predictions that have already been made."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from declcv.core.metric import Metric, Weights
from declcv.core.responses import DECISION, PREDICT, PROBA
from declcv.core.scorers import replaying, scorer_for


@dataclass(frozen=True, eq=False)
class ScorerFormula:
    """Calls the scorer of this name, and gives a loss as a positive number."""

    name: str
    needs: tuple[str, ...] = (PREDICT,)
    classes: np.ndarray | None = None
    """The codes of a classifier's classes."""
    keywords: dict[str, Any] | None = None
    """What the scorer's function must be told, such as `pos_label`."""

    @cached_property
    def _scorer(self) -> Any:
        return scorer_for(self.name, **self.keywords) if self.keywords else get_scorer(self.name)

    def __call__(self, truth: np.ndarray, response: np.ndarray, weights: Weights) -> float:
        """The scorer's value, from a stand-in model that replays the response.

        A loss loses its minus sign.
        """
        method = self.needs[0]
        if len(self.needs) > 1:
            method = DECISION if response.ndim == 1 else PROBA
        model = replaying(method, response, self.classes)
        value = float(self._scorer(model, None, truth, sample_weight=weights))
        return -value if self.name.startswith("neg_") else value


def named_losses(loss: Metric) -> list[Metric]:
    """A loss under its scorer's `neg_` name, and under declcv's own name if it has one."""
    assert loss.scorer is not None
    negative = loss.as_negative(loss.scorer)
    return [negative] if loss.name == loss.scorer else [loss, negative]
