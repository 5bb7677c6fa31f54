"""What the threshold achieves on the out-of-fold predictions."""

from contextlib import suppress

import numpy as np

from declcv.analyses.net_benefit import net_benefit_at
from declcv.analyses.records import AppliedThreshold
from declcv.core.metrics import Metric
from declcv.core.responses import PROBA
from declcv.search.thresholds import Thresholds
from declcv.statistics.held_out import HeldOut
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from declcv.study.search import Search

RATES = ("sensitivity", "specificity", "ppv", "npv")


def applied_threshold(search: Search, thresholds: Thresholds) -> AppliedThreshold:
    held, final, rates = HeldOut.of(search.results), thresholds.final, {}
    for name in RATES:
        metric = Metric(name, search.ledger.table.classes, final.positive)
        with suppress(ValueError):  # A predictive value is undefined if its class is never predicted.
            rates[name] = estimated(Spread.of(metric, held, within=np.ones(len(held.y), bool)))
    winner = search.ledger.candidates[search.best].recipe.chain[-1]
    is_probability = hasattr(winner.build(), PROBA)
    has_benefit = is_probability and PROBA in held.responses and 0 < final.value < 1
    return AppliedThreshold(
        value=final.value,
        folds=[own.value for own in thresholds.folds],
        inner=search.experiment.tuning and search.experiment.tuning.folds.inner_words,
        scale="probability" if is_probability else "score",
        rates=rates,
        net_benefit=net_benefit_at(held, search.ledger.table.classes, final) if has_benefit else None,
        notes=_notes(search, thresholds),
    )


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
