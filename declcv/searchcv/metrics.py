"""The metrics of a search class: its own scorers, called on the responses that the engine has made."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer
from sklearn.utils import _safe_indexing

from declcv.core.metrics import Metric, Requires, Traits, replaying
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.core.table import Table
from declcv.engine.fast.formulas import with_formula
from declcv.searchcv.call import Call, Unshared
from declcv.spec.objects.scorers import ScorerDefinition


@dataclass(frozen=True, eq=False, kw_only=True)
class ScorerMetric(Metric):
    """A scorer on one set of rows, with their target and weights as the caller gave them."""

    given: Any
    response_methods: tuple[str, ...]
    target: Any
    keywords: dict[str, Any] = field(default_factory=dict)
    quicker: Metric | None = None
    """One of declcv's metrics that gives the same number here."""

    @cached_property
    def traits(self) -> Traits:
        return Traits(None, Requires.A_ROW, needs=self.response_methods)

    @cached_property
    def key(self) -> str:
        return self.name

    def score(self, y: np.ndarray, responses: Responses, weights: np.ndarray | None) -> float:
        if self.quicker:
            return self.quicker.score(y, responses, weights if self.keywords else None)
        method = next(method for method in self.traits.needs if method in responses)
        coded = method == PREDICT and self.classes is not None
        response = self.classes[responses[method]] if coded else responses[method].copy()  # type: ignore[index]
        model = replaying(method, response, self.classes)
        return float(self.given(model, None, self.target.copy(), **self.keywords))


def metrics_for(call: Call, table: Table, rows: np.ndarray) -> tuple[Metric, ...]:
    """The search's scorers on these rows."""
    has_every_class = table.classes is None or len(np.unique(table.truth[rows])) == len(table.classes)
    metrics = []
    for key, scorer in call.scorers.items():
        keywords = {}
        if call.score_params and scorer._accept_sample_weight():
            keywords["sample_weight"] = _safe_indexing(call.score_params["sample_weight"], rows)
        if call.search.scoring is None:  # The model's `score` method is known to be the usual one.
            scorer = get_scorer("r2" if table.classes is None else "accuracy")
        definition = ScorerDefinition.of(scorer)
        assert definition
        if unknown := set(definition.response_methods) - {PREDICT, PROBA, DECISION}:
            raise Unshared(f"the scorer {key!r} needs {min(unknown)}")
        name = definition.name
        quicker = _quicker(name, table) if name and has_every_class else None
        metric = ScorerMetric(
            key,
            table.classes,
            given=scorer,
            response_methods=definition.response_methods,
            target=None if quicker else _safe_indexing(call.y, rows),
            keywords=keywords,
            quicker=quicker,
        )
        metrics.append(metric)
    return tuple(metrics)


def _quicker(name: str, table: Table) -> Metric | None:
    """The metric with a formula, unless it would choose another positive class or task than the scorer."""
    labels = [] if table.classes is None else table.classes.tolist()
    metric = with_formula(Metric(name, table.classes, 1 if len(labels) == 2 else None))
    if metric.traits.task != ("classification" if labels else "regression") or not metric.formula:
        return None
    if metric.traits.binary and len(labels) != 2:
        return None
    takes_one = metric.needs_positive or name == "neg_brier_score"
    return None if takes_one and labels not in ([0, 1], [-1, 1]) else metric
