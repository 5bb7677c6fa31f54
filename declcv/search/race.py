"""Racing: candidates that are clearly behind on the first folds get no further ones.

Candidates are compared on the same test rows, so the luck of the rows cancels and one fold is enough
to drop most. A candidate races only against those of its own model, since each model gets an estimate.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from declcv.core.influence import influence
from declcv.core.responses import PREDICT
from declcv.engine.plan import cost_of, plan_units
from declcv.search.contest import Contest
from declcv.search.course import Course
from declcv.search.ledger import Ledger, Steps, together
from declcv.search.scores import OutOfFold
from declcv.search.selection import complexities

_CONFIDENCE = 0.95
_WORTHWHILE = 0.001
"""A candidate is also dropped if its expected gain over the leader is below this share of the loss."""
FEWEST_SCREENED, FIRST_SHARE = 12, 0.2
"""With this many fits, a wave is first ranked on part of the rows, and this share starts on the folds."""


class Race(Contest):
    def __init__(self, ledger: Ledger, course: Course, prefer: Mapping[str, str]) -> None:
        super().__init__(ledger, course.level)
        self._course, self._prefer = course, prefer
        self.screening_rows: int | None = None

    def run(self, wave: list[int]) -> Steps[None]:
        entering, models = set(wave), self.ledger.by_model(self.ledger.alive(wave))
        finalists = self.ledger.by_model(c for c in self.finalists if c not in entering)
        self.folds |= {c: () for c in wave if c not in self.folds}
        yield from together(self._race(own, finalists.get(model, [])) for model, own in models.items())

    def merits(self, wave: list[int]) -> dict[int, float]:
        """A dropped candidate counts as far behind the best finalist as it was on the folds that it ran."""
        final = self.ledger.merits(self.level, self.finalists)
        best, found = max(final, key=final.__getitem__, default=None), {}
        for c in self.ledger.alive(wave):
            if c in final:
                found[c] = final[c]
            elif best is not None and self.folds[c]:
                so_far = self.ledger.standing(self.level.part(self.folds[c]), [c, best])
                if len(so_far) == 2:
                    found[c] = final[best] + so_far[c] - so_far[best]
        return found

    def _race(self, wave: list[int], finalists: list[int]) -> Steps[None]:
        ledger, stages = self.ledger, self._course.stages
        final = ledger.merits(self.level, finalists)
        holder = [max(final, key=final.__getitem__)] if final else []
        unknown = not any(self.folds[c] for c in wave)
        if self._course.screen and unknown and not self._prefer and ledger.fits(wave) >= FEWEST_SCREENED:
            wave = yield from self._screen(wave)
        for folds in stages:
            # The values of one sweep come almost free, so dropping some of them would save nothing.
            if not holder and ledger.fits(wave) < 2:
                folds = stages[-1]
            yield from self._fit(wave, folds)
            wave = ledger.alive(wave)
            if folds is stages[-1] or not wave:
                return
            wave = [c for c in self._survivors(ledger.alive(holder) + wave, folds) if c not in holder]

    def _screen(self, wave: list[int]) -> Steps[list[int]]:
        """The candidates that start on the folds: more of them where the small fits prove a poor guide."""
        ledger, screen, first = self.ledger, self._course.screen, self._course.stages[0]
        assert screen is not None
        self.screening_rows = len(screen.splits[0].train)
        yield from ledger.fit(((job, wave) for job in screen.jobs), binding=False)
        merit = ledger.standing(screen, wave)
        # One that fails on few rows may well work on all of them.
        ranked, unranked = sorted(merit, key=lambda c: -merit[c]), [c for c in wave if c not in merit]
        count, wanted = 0, max(1, math.ceil(FIRST_SHARE * len(ranked)))
        while wanted > count:
            count = wanted
            admitted = self._with_free_values(ranked[:count] + unranked, wave)
            yield from self._fit(admitted, first)
            on_fold = ledger.standing(self.level.part(first), ranked[:count])
            place = ranked.index(max(on_fold, key=on_fold.__getitem__)) + 1 if on_fold else count
            wanted = min(2 * place, len(ranked))
        self.leaders.update(ranked[:count])
        return admitted

    def _fit(self, wave: list[int], folds: Sequence[int]) -> Steps[None]:
        yield from self.ledger.fit((job, wave) for job in self.level.part(folds).jobs)
        self.folds |= dict.fromkeys(wave, folds)

    def _with_free_values(self, chosen: list[int], wave: list[int]) -> list[int]:
        """The chosen candidates, and those of the wave that come from the same fits."""
        candidates = self.ledger.candidates
        keys = {candidates[c].recipe.key for c in chosen}
        for unit in plan_units(candidates[c].recipe for c in wave):
            if cost_of([unit]).model == 1 and any(recipe.key in keys for recipe in unit):
                keys.update(recipe.key for recipe in unit)
        return [c for c in wave if candidates[c].recipe.key in keys]

    def _survivors(self, contenders: list[int], folds: Sequence[int]) -> list[int]:
        ledger, metric, part = self.ledger, self.ledger.metric, self.level.part(folds)
        merit = ledger.standing(part, contenders)  # A pooled metric may not be defined on so few folds.
        if len(merit) < 2:
            return contenders
        leader = max(merit, key=merit.__getitem__)
        self.leaders.add(leader)
        ahead = ledger.results(part, leader)
        units = self._course.units(ahead.rows)
        ours = _terms(ahead, ledger, units)
        seen = len(ahead.rows) / sum(len(split.test) for split in self.level.splits)
        quantile = special.stdtrit(units.max(), _CONFIDENCE)
        perfect = metric.bounds[1] if metric.higher_is_better else -metric.bounds[0]
        worthwhile = _WORTHWHILE * abs(merit[leader] - (perfect if math.isfinite(perfect) else 0))
        # Labels that agree on every row so far may still differ on about one row in as many again.
        least = 1 / len(ahead.rows) if metric.classes is not None and metric.traits.needs == (PREDICT,) else 0
        # The one-standard-error rule may pick a simpler candidate that is behind, by a noisy margin.
        margin = 2 * math.sqrt(ours @ ours * seen)
        complexity = complexities(ledger.candidates, ledger.candidates[leader].model, self._prefer)

        def survives(c: int) -> bool:
            results = ledger.results(part, c)
            error = max(float(np.linalg.norm(ours - _terms(results, ledger, units))), least)
            if len(folds) > 2 and metric in part.metrics:  # The rows don't show the luck of the fits.
                by_fold = ahead.folds(metric) - results.folds(metric)
                error = max(error, by_fold.std(ddof=1) / math.sqrt(len(folds)))
            error *= math.sqrt(1 - seen)  # Only the folds still to come can change the order.
            simpler = bool(complexity) and complexity[c] < complexity[leader]
            gap = merit[leader] - merit[c] - margin * simpler
            return gap < quantile * error and _expected_gain(gap, error) > worthwhile

        return [c for c in contenders if c == leader or c not in merit or survives(c)]


class LateRace(Race):
    """For a strategy that follows the scores: every wave runs only the first round, and the best race last.

    Such a strategy's leader changes often, and taking each one through all folds would be most of the work.
    """

    def run(self, wave: list[int]) -> Steps[None]:
        yield from self._fit(wave, self._course.stages[0])

    def merits(self, wave: list[int]) -> dict[int, float]:
        return self.ledger.standing(self.level.part(self._course.stages[0]), wave)

    def finish(self) -> Steps[None]:
        entrants = []
        for own in self.ledger.by_model(self.ledger.alive(self.folds)).values():
            merit = self.merits(own)
            ranked = sorted(merit, key=lambda c: -merit[c])
            left_out = set(() if self._prefer else ranked[max(3, math.ceil(FIRST_SHARE * len(own))) :])
            entrants += [c for c in own if c not in left_out]
        self.leaders.update(entrants)
        yield from super().run(entrants)


def _terms(results: OutOfFold, ledger: Ledger, units: np.ndarray) -> np.ndarray:
    y, weights = results.table.target(results.rows)
    return influence(ledger.metric, y, results.responses, weights, units)


def _expected_gain(gap: float, error: float) -> float:
    """The mean of max(0, -d), for a final gap d that is normal around this one."""
    if not error:
        return max(0.0, -gap)
    z = gap / error
    return error * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - gap * special.ndtr(-z)
