"""The metrics of a search class: its own scorers, called on the responses that the engine has made."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing

from declcv.core.metric import Metric, Weights
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.core.scorers import replaying
from declcv.core.table import Table
from declcv.core.target import Target
from declcv.engine.fast.formulas import with_shortcut
from declcv.searchcv.call import Call, Unshared
from declcv.spec.objects.scorers import ScorerDefinition


@dataclass(frozen=True, eq=False, kw_only=True)
class ScorerMetric(Metric):
    """A scorer on one set of rows, with their target and weights as the caller gave them."""

    given: Any
    """scikit-learn's scorer."""
    labels: np.ndarray | None
    """A classifier's sorted labels."""
    y: Any
    keywords: dict[str, Any]
    """The scorer's `sample_weight`, if it gets any."""
    quicker: Metric | None
    """One of declcv's metrics that gives the same number here."""

    def score(self, truth: np.ndarray, responses: Responses, weights: Weights) -> float:
        """The scorer's value for a stand-in model that gives these responses."""
        if self.quicker:
            return self.quicker.score(truth, responses, weights if self.keywords else None)
        method = self.method_in(responses)
        response = responses[method].copy()
        if method == PREDICT and self.labels is not None:
            response = self.labels[response]
        model = replaying(method, response, self.labels)
        return float(self.given(model, None, self.y.copy(), **self.keywords))


def metrics_for(call: Call, table: Table, rows: np.ndarray) -> tuple[Metric, ...]:
    """The search's scorers as metrics on these rows. Raises `Unshared` if the engine can't serve one."""
    return tuple(_metric_for(name, call, table, rows) for name in call.scorers)


def _metric_for(name: str, call: Call, table: Table, rows: np.ndarray) -> ScorerMetric:
    """The search's scorer of this name, with the target and the weights of these rows."""
    scorer = call.scorers[name]
    default = _metrics_by_name(table.target)[table.target.default_metric]
    keywords = {}
    if call.score_params and scorer._accept_sample_weight():
        keywords["sample_weight"] = _safe_indexing(call.score_params["sample_weight"], rows)
    if call.search.scoring is None:  # The model's `score` method is known to be the usual one.
        scorer = get_scorer(default.name)
    definition = ScorerDefinition.of(scorer)
    assert definition
    if unknown := set(definition.response_methods) - {PREDICT, PROBA, DECISION}:
        raise Unshared(f"the scorer {name!r} needs {min(unknown)}")
    quicker = _equivalent_metric(definition.name, table.target) if has_every_class(table, rows) else None
    return ScorerMetric(
        name,
        default.compute,
        default.constant,
        definition.response_methods,
        given=scorer,
        labels=getattr(table.target, "classes", None),
        y=None if quicker else _safe_indexing(call.y, rows),
        keywords=keywords,
        quicker=quicker,
    )


def has_every_class(table: Table, rows: np.ndarray) -> bool:
    """Whether these rows hold all of the table's classes. That is true of a target without classes."""
    return table.strata is None or len(np.unique(table.strata[rows])) == table.strata.max() + 1


@lru_cache(maxsize=1)
def _metrics_by_name(target: Target) -> dict[str, Metric]:
    return {metric.name: metric for metric in target.named_metrics()}


def _equivalent_metric(name: str | None, target: Target) -> Metric | None:
    """declcv's quick metric that gives the same number as the scorer of this name, if there is one.

    A scorer takes 1 for the positive class, so one that needs that class has an equivalent only for such
    labels.
    """
    metric = _metrics_by_name(target).get(name or "")
    if metric is None or metric.problems:
        return None
    metric = with_shortcut(metric)
    has_positive_class = metric.positive is not None or name == "neg_brier_score"
    if has_positive_class and target.stored().classes not in ([0, 1], [-1, 1]):
        return None
    return metric if metric.shortcut else None
