"""Which candidates a race drops after a round.

Candidates are compared on the same test rows, so the luck of the rows cancels and one fold is enough
to drop most.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from declcv.core.influence import influence
from declcv.core.metric import Metric
from declcv.search.rounds import clusters_of
from declcv.search.scores import LevelScores
from declcv.search.selection import complexities
from declcv.search.trials import Trials

_CONFIDENCE = 0.95
_WORTHWHILE = 0.001
"""A candidate is also dropped if its expected gain over the leader is below this share of the loss."""


def survivors(
    trials: Trials, contenders: list[int], folds: Sequence[int], prefer: Mapping[str, str]
) -> list[int]:
    """The candidates of a race that may yet beat its leader, judged on the `folds` run so far.

    The leader is noted in the trials. With `prefer`, which gives the simpler end of some grid keys, a simpler
    candidate may lie further behind, as the one-standard-error rule could still pick it.
    """
    scores = trials.scores_on(folds, contenders)
    if len(scores) < 2:  # A pooled metric may not be defined on so few folds.
        return contenders
    leader = max(scores, key=scores.__getitem__)
    trials.leaders.add(leader)
    candidates = trials.scoreboard.candidates
    lead = _Lead(trials, trials.results(leader, folds), scores[leader])
    complexity = complexities(candidates, candidates[leader].model, prefer)

    def survives(candidate: int) -> bool:
        gap = scores[leader] - scores[candidate]
        if prefer and complexity[candidate] < complexity[leader]:
            gap -= lead.margin_for_simpler
        return lead.can_be_lost(gap, trials.results(candidate, folds))

    return [c for c in contenders if c == leader or c not in scores or survives(c)]


class _Lead:
    """A leader's results on the folds so far, to which the others are compared."""

    def __init__(self, trials: Trials, results: LevelScores, signed_score: float) -> None:
        metric = trials.scoreboard.metric
        rows = results.predictions.rows
        self._metric = metric
        self._results = results
        self._clusters = clusters_of(results.table, rows)
        self._influence = self._influence_of(results)
        counted = trials.level.estimable(metric, results.table, trials.all_folds)
        self._share_seen = len(rows) / sum(len(trials.level.splits[fold].test) for fold in counted)
        self._quantile = special.stdtrit(self._clusters.max(), _CONFIDENCE)
        self._worthwhile = _WORTHWHILE * abs(signed_score - _signed_best(metric))
        # Labels that agree on every row so far may still differ on about one row in as many again.
        self._least_error = 1 / len(rows) if metric.reads_labels else 0

    @property
    def margin_for_simpler(self) -> float:
        """How far behind the leader a simpler candidate may still win by the one-standard-error rule.

        The standard error is noisy on few folds, so it is doubled.
        """
        return 2 * math.sqrt(self._influence @ self._influence * self._share_seen)

    def can_be_lost(self, gap: float, rival: LevelScores) -> bool:
        """Whether a rival whose score is `gap` behind the race's leader may yet win, and by a worthwhile
        margin.
        """
        error = max(float(np.linalg.norm(self._influence - self._influence_of(rival))), self._least_error)
        folds = len(rival.outcomes)
        if folds > 2 and rival.level.averages(self._metric):  # The rows don't show the luck of the fits.
            by_fold = self._results.folds(self._metric) - rival.folds(self._metric)
            error = max(error, by_fold.std(ddof=1) / math.sqrt(folds))
        error *= math.sqrt(1 - self._share_seen)  # Only the folds still to come can change the order.
        return gap < self._quantile * error and _expected_gain(gap, error) > self._worthwhile

    def _influence_of(self, results: LevelScores) -> np.ndarray:
        """What each cluster of test rows adds to the error of a candidate's score."""
        found = results.predictions
        return influence(self._metric, found.truth, found.responses, found.weights, self._clusters)


def _signed_best(metric: Metric) -> float:
    """A metric's best score, signed so that greater is better, or 0 if it has no bound."""
    best = metric.signed(metric.best)
    return best if math.isfinite(best) else 0


def _expected_gain(gap: float, error: float) -> float:
    """How much a rival that is `gap` behind a race's leader can be expected to improve on it.

    The final gap d is taken as normal with the standard deviation `error`, and this is the mean of max(0,
    -d).
    """
    if not error:
        return max(0.0, -gap)
    z = gap / error
    return error * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - gap * special.ndtr(-z)
