"""A stored report, with the predictions in its folder."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.metrics import Metric
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.engine.fast.formulas import with_formula
from declcv.errors import SpecError
from declcv.loader import loaded_from
from declcv.report.csv_text import csv_pieces
from declcv.report.model import Report
from declcv.review.changes import spec_of
from declcv.statistics.held_out import HeldOut
from declcv.statistics.spread import Spread

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Side:
    """A report and its file. `allow` names the modules whose metric functions may be run."""

    report: Report
    file: Path
    allow: Sequence[str] = ()

    @classmethod
    def read(cls, path: Path, allow: Sequence[str] = ()) -> "Side":
        """From a report's folder, or from its JSON file."""
        file = path if path.is_file() else path / "report.json"
        return cls(Report.read(file), file, allow)

    def meaning(self, metric: str) -> tuple[Any, ...]:
        """What a metric's name stands for."""
        score = self.report.estimate.metrics[metric]
        return self._written(metric), score.higher_is_better, score.pooled

    @cached_property
    def held(self) -> HeldOut | None:
        """The out-of-fold predictions, if the folder has those of this report."""
        if self.file.name != "report.json":
            return None
        try:
            return self._read_predictions(self.file.with_name("predictions.csv"))
        except (OSError, ValueError, KeyError):
            _log.debug("the predictions beside %s can't be used", self.file, exc_info=True)
            return None

    def spread(self, name: str) -> Spread | None:
        """The terms of a metric's error, if the stored predictions give the report's score again."""
        score, data = self.report.estimate.metrics[name], self.report.data
        if (held := self.held) is None or (metric := self._metric(name)) is None:
            return None
        timed = spec_of(self.report).get("data", {}).get("time")
        if (data.groups and held.groups is None) or (timed and held.time is None):
            return None
        held = replace(held, pooled=[metric] * score.pooled, known={})
        # The file's 12 digits can't tell probabilities near 1 apart, which moves log-loss a little.
        if not abs(held.mean(metric) - score.mean) <= 0.02 * np.ptp(score.interval) + 1e-9 * abs(score.mean):
            return None
        held.known[metric] = np.array(score.folds or [score.mean])
        return Spread.of(metric, held)

    def _written(self, name: str) -> Any:
        listed = spec_of(self.report).get("metrics", ())
        return next((m for m in listed if isinstance(m, dict) and m["name"] == name), name)

    def _metric(self, name: str) -> Metric | None:
        """One metric of the spec, without loading its models, which may not be installed or allowed."""
        labels, positive = self.report.data.classes, self.report.data.positive
        model = "DummyRegressor" if labels is None else "DummyClassifier"
        spec = {"data": {"target": "y"}, "model": model, "metrics": [self._written(name)]}
        try:
            (metric,) = loaded_from(spec, self.allow).compile().metrics
        except SpecError:
            _log.debug("%s can't be computed from the predictions", name, exc_info=True)
            return None
        if labels is not None:
            classes = np.array(labels, object if isinstance(labels[0], str) else None)
            metric = replace(
                metric, classes=classes, positive=None if positive is None else labels.index(positive)
            )
        return with_formula(metric)

    def _read_predictions(self, file: Path) -> HeldOut:
        labels, folds = self.report.data.classes, self.report.folds
        texts = ["group"] if labels is None else ["group", "actual", "predicted"]
        table = _read(file, texts).sort_values("fold", kind="stable")
        if np.bincount(table["fold"].to_numpy(int)).tolist() != [fold.test for fold in folds]:
            raise ValueError("these are another report's predictions")

        def numbers(column: Any) -> np.ndarray:
            return table[column].replace("", np.nan).to_numpy(float)

        def values(column: str) -> np.ndarray:
            return numbers(column) if labels is None else _positions(table[column], labels)

        said: Responses = {PREDICT: values("predicted")} if "predicted" in table else {}
        if labels and {*(columns := [f"probability_{label}" for label in labels])} <= {*table}:
            said[PROBA] = numbers(columns)
        if labels and len(labels) == 2 and f"score_{labels[-1]}" in table:
            said[DECISION] = numbers(f"score_{labels[-1]}")
        ends = np.cumsum([fold.test for fold in folds])
        by_fold = [
            {m: own[end - f.test : end] for m, own in said.items()}
            for f, end in zip(folds, ends, strict=True)
        ]
        # A fold's cells are empty for a kind of response that its model doesn't give.
        by_fold = [{m: part for m, part in fold.items() if not np.isnan(part).all()} for fold in by_fold]
        groups, time = (
            pd.factorize(table[c], sort=True)[0] if c in table else None for c in ("group", "time")
        )
        sizes = float(np.mean([fold.train for fold in folds])), self.report.data.rows
        weights = numbers("weight") if "weight" in table else None
        return HeldOut(
            values("actual"), by_fold, weights, groups, time, table["row"].to_numpy(int), (), sizes
        )


def _read(file: Path | io.StringIO, texts: list[str]) -> pd.DataFrame:
    return pd.read_csv(file, dtype=dict.fromkeys(texts, str), keep_default_na=False, low_memory=False)


def _positions(cells: pd.Series, labels: list[Any]) -> np.ndarray:
    """Each cell's position among the labels, as the file spells them."""
    csv = "".join(csv_pieces(pd.DataFrame({"label": labels, "other": 0})))
    spellings = _read(io.StringIO(csv), ["label"])["label"]
    # Up to 0.2.0, labels such as + and - had an apostrophe too.
    position_of = {f"'{spelling}": position for position, spelling in enumerate(spellings)}
    position_of |= {spelling: position for position, spelling in enumerate(spellings)}
    positions = cells.map(position_of)
    if positions.hasnans:
        raise ValueError("a label is not one of the report's classes")
    return positions.to_numpy(int)
