"""A stored report, with the predictions in its folder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from pydantic import ValidationError

from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.engine.fast.formulas import with_shortcut
from declcv.errors import SpecError
from declcv.formats import Report
from declcv.review.changes import spec_of
from declcv.review.predictions_file import read_predictions
from declcv.spec.compile.builder import Builder
from declcv.spec.compile.metrics import metric_entry
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.metrics import CustomMetric
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.targets import KINDS

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class StoredReport:
    """A report and its file. `allow` names the modules whose metric functions may be run."""

    report: Report
    file: Path
    allow: Sequence[str] = ()

    @classmethod
    def read(cls, path: Path, allow: Sequence[str] = ()) -> "StoredReport":
        """From a report's folder, or from its JSON file."""
        file = path if path.is_file() else path / "report.json"
        return cls(Report.read(file), file, allow)

    @property
    def scores(self) -> dict[str, Estimated]:
        """The report's estimate on each metric, by the metric's name."""
        return self.report.estimate.metrics

    @property
    def path(self) -> Path:
        """What one would name it by: its folder, unless the file has been renamed."""
        return self.file.parent if self.file.name == "report.json" else self.file

    @property
    def source(self) -> str:
        """The name of its data's file or built-in table, or nothing if it was given a DataFrame."""
        data = self.report.spec.get("data", {})
        return str(data.get("builtin") or PurePath(data.get("path") or "").stem)

    def has_rows_of(self, other: "StoredReport") -> bool:
        """Whether both predict the same targets of the same rows, whatever their features and folds."""
        a = self.report.data
        b = other.report.data
        if a.hash == b.hash:
            return True
        if (self.report.task, a.rows, a.classes) != (other.report.task, b.rows, b.classes):
            return False
        if self.predictions is None or other.predictions is None:
            # Other features of the same file explain the other hash.
            return bool(self.source) and self.source == other.source and a.features != b.features
        shared, here, there = np.intersect1d(
            self.predictions.rows, other.predictions.rows, return_indices=True
        )
        return len(shared) > 0 and np.array_equal(
            self.predictions.truth[here], other.predictions.truth[there]
        )

    def definition(self, metric: str) -> tuple[Any, ...]:
        """How the spec defines a metric, and its direction."""
        return self._spec_entry(metric), self.scores[metric].higher_is_better

    def meaning(self, metric: str) -> tuple[Any, ...]:
        """What a metric's name stands for. Two reports' scores can be compared if this is equal."""
        return *self.definition(metric), self.scores[metric].pooled

    @cached_property
    def predictions(self) -> Predictions | None:
        """The out-of-fold predictions, if the folder has those of this report."""
        if self.file.name != "report.json":
            return None
        try:
            return read_predictions(self.file.with_name("predictions.csv"), self.report)
        except (OSError, ValueError, KeyError):
            _log.debug("the predictions beside %s can't be used", self.file, exc_info=True)
            return None

    def spread(self, name: str) -> Spread | None:
        """A metric's score and the terms of its error, if the stored predictions give that score again."""
        if self.predictions is None or self._lacks_roles(self.predictions):
            return None
        metric = self._metric(name)
        if metric is None:
            return None
        score = self.scores[name]
        pooled = [metric] if score.pooled else []
        partial = [metric] if None in score.folds else []
        predictions = replace(self.predictions, pooled=pooled, partial=partial, known_scores={})
        # The file's 12 digits can't tell probabilities near 1 apart, which moves log-loss a little.
        tolerance = 0.02 * np.ptp(score.interval) + 1e-9 * abs(score.mean)
        if not abs(predictions.mean(metric) - score.mean) <= tolerance:
            return None
        predictions.known_scores[metric] = np.array(list(score.by_fold().values()) or [score.mean])
        return Spread.of(metric, predictions)

    def _lacks_roles(self, predictions: Predictions) -> bool:
        """Whether the run had groups or times that its predictions.csv has no column for."""
        if self.report.data.groups and predictions.groups is None:
            return True
        return bool(spec_of(self.report).get("data", {}).get("time")) and predictions.time is None

    def _spec_entry(self, name: str) -> Any:
        """A metric as the report's spec lists it: a mapping that defines it, or only its name."""
        listed = spec_of(self.report).get("metrics", ())
        return next((entry for entry in listed if isinstance(entry, dict) and entry["name"] == name), name)

    def _metric(self, name: str) -> Metric | None:
        """One metric of the spec, without loading its models, which may not be installed or allowed."""
        entry = self._spec_entry(name)
        builder = Builder(Resolver(self.allow), seed=0, threads=1)
        try:
            parsed = entry if isinstance(entry, str) else CustomMetric.model_validate(entry)
            given = metric_entry(parsed, (), KINDS, builder)
            if given is None:
                raise SpecError(*builder.problems)
            return with_shortcut(self.report.target.metric(given))
        except (SpecError, ValidationError, KeyError):
            _log.debug("%s can't be computed from the predictions", name, exc_info=True)
            return None
