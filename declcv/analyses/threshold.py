"""What the threshold achieves on the out-of-fold predictions."""

from contextlib import suppress
from itertools import compress

import numpy as np

from declcv.analyses.net_benefit import net_benefit_at
from declcv.analyses.records import AppliedThreshold
from declcv.core.metrics import Metric
from declcv.core.responses import PREDICT, PROBA
from declcv.engine.fast.formulas import with_formula
from declcv.search.thresholds import Thresholds
from declcv.statistics.held_out import HeldOut
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.search import Search

RATES = ("sensitivity", "specificity", "ppv", "npv")


def applied_threshold(search: Search, thresholds: Thresholds) -> AppliedThreshold:
    held, final = HeldOut.of(search.results), thresholds.final
    winner = search.models.get(search.ledger.candidates[search.best].model, search.results)
    is_probability = PROBA in winner.responses
    has_benefit = is_probability and PROBA in held.responses and 0 < final.value < 1
    return AppliedThreshold(
        value=final.value,
        folds=[own.value for own in thresholds.folds],
        inner=search.experiment.tuning and search.experiment.tuning.folds.inner_words,
        scale="probability" if is_probability else "score",
        rates=rates_of(held, search.ledger.table.classes, final.positive),
        net_benefit=net_benefit_at(held, search.ledger.table.classes, final) if has_benefit else None,
        notes=_notes(search, thresholds),
    )


def rates_of(held: HeldOut, classes: np.ndarray | None, positive: int) -> dict[str, Estimated]:
    """Those of the rates that the pooled labels define."""
    rates, labels = {}, (positive, 1 - positive)
    needed = [(own == label).any() for own in (held.y, held.responses[PREDICT]) for label in labels]
    for name in compress(RATES, needed):
        metric = with_formula(Metric(name, classes, positive))
        with suppress(ValueError):  # The rows that it needs may all have the weight 0.
            rates[name] = estimated(Spread.of(metric, held, within=np.ones(len(held.y), bool)))
    return rates


def _notes(search: Search, thresholds: Thresholds) -> list[str]:
    if (tuning := search.experiment.tuning) is None:
        return []
    goal, first, notes = tuning.goal, search.ledger.metric.name, []
    if thresholds.missed:
        notes.append(
            f"No threshold gave a {goal.rate} of {goal.level:g} in {thresholds.missed} of the "
            f"{len(thresholds.folds) + 1} times that it was tuned, so the closest was taken."
        )
    rate = {"recall": "sensitivity", "ppv": "precision"}.get(first, first)
    if rate == goal.rate and len(search.ledger.candidates) > 1:
        notes.append(
            f"The threshold gives every candidate about the same {first}, so chance picks the winner: "
            "put another metric first."
        )
    return notes
