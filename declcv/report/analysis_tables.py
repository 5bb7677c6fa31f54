"""The analyses as DataFrames. One that the spec didn't ask for has its columns and no rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from declcv.analyses.net_benefit import net_benefit, trade_off
from declcv.analyses.records import Coefficient, Gap, Importance, Shift
from declcv.analyses.threshold import results_on_final_scale
from declcv.core.responses import PROBA
from declcv.core.threshold import SCORES
from declcv.report.model import Report
from declcv.report.text.analyses import on_test
from declcv.statistics.records import Estimated, Record
from declcv.study.search import Search

_SCORE = ("metric", "mean", "low", "high")


class AnalysisTables:
    """The part of `Result` that gives the analyses. `low` and `high` are the ends of a 95% interval."""

    report: Report
    _search: Search

    @property
    def test(self) -> pd.DataFrame:
        """A row per metric, and per rate of a threshold, on the table of `data.test`."""
        return pd.DataFrame(_scores(on_test(self.report.test) if self.report.test else {}), columns=_SCORE)

    @property
    def moved(self) -> pd.DataFrame:
        """The features whose distribution in the test table has moved, and where it differs most."""
        return _records(Shift, self.report.test.moved if self.report.test else [])

    @property
    def thresholds(self) -> pd.DataFrame:
        """For two classes: the rates at every distinct out-of-fold score, as a threshold."""
        results = results_on_final_scale(self._search)
        curve = trade_off(results, self._search.experiment, SCORES) if results else None
        rates = ("sensitivity", "specificity", "precision")
        columns = [curve.thresholds, *(getattr(curve, rate) for rate in rates)] if curve else np.empty((4, 0))
        return pd.DataFrame(dict(zip(("threshold", *rates), (own[::-1] for own in columns), strict=True)))

    @property
    def net_benefit(self) -> pd.DataFrame:
        """For two classes: the decision curve of the out-of-fold probabilities."""
        curve = trade_off(self._search.results, self._search.experiment, (PROBA,))
        return (
            net_benefit(curve)
            if curve
            else pd.DataFrame(columns=["threshold", "net_benefit", "all_positive"])
        )

    @property
    def subgroups(self) -> pd.DataFrame:
        """A row per part and metric. `too_small` says why a part has no score."""
        rows = []
        for part in self.report.subgroups:
            scores = [(*score, None) for score in _scores(part.metrics)]
            scores += [(name, np.nan, np.nan, np.nan, cause) for name, cause in part.too_small.items()]
            rows += [(part.column, part.value, part.rows, *score) for score in scores]
        return pd.DataFrame(rows, columns=["column", "value", "rows", *_SCORE, "too_small"])

    @property
    def subgroup_gaps(self) -> pd.DataFrame:
        """For each column and metric, the gap between the two parts that differ most clearly."""
        return _records(Gap, self.report.subgroup_gaps)

    @property
    def importance(self) -> pd.DataFrame:
        """What the first metric loses when each feature is shuffled, the most important first."""
        return _records(Importance, self.report.importance)

    @property
    def coefficients(self) -> pd.DataFrame:
        """A linear winner's coefficients on all rows, and their spread over the folds."""
        return _records(Coefficient, self.report.coefficients)

    @property
    def permutation_test(self) -> pd.DataFrame:
        """The estimate of the first metric on each shuffled target."""
        test = self.report.permutation_test
        return pd.DataFrame({self.report.metric: test.scores if test else []})

    @property
    def learning_curve(self) -> pd.DataFrame:
        """A row per training size and metric."""
        rows = [
            (point.rows, *score) for point in self.report.learning_curve for score in _scores(point.metrics)
        ]
        return pd.DataFrame(rows, columns=["rows", *_SCORE])


def _scores(metrics: Mapping[str, Estimated]) -> list[tuple[Any, ...]]:
    return [(name, score.mean, *score.interval) for name, score in metrics.items()]


def _records(kind: type[Record], records: Iterable[Record]) -> pd.DataFrame:
    """A column for each field, and two for a pair of ends."""
    ends: dict[str, Sequence[str]] = {"interval": ("low", "high"), "range": ("min", "max")}
    rows = [[cell for name, value in own for cell in (value if name in ends else [value])] for own in records]
    return pd.DataFrame(
        rows, columns=[column for name in kind.model_fields for column in ends.get(name, [name])]
    )
