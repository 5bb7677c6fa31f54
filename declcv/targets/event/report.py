"""Which rows gave the censoring weights, as the report records and words it."""

from collections.abc import Iterator
from operator import not_
from typing import TYPE_CHECKING

from pydantic import Field

from declcv.phrases import counted, joined
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding
from declcv.statistics.records import Record
from declcv.targets.event.censoring import Censoring

if TYPE_CHECKING:
    from declcv.study.experiment import Experiment


class CensoringSources(Record):
    """The test rows that gave their own censoring weights. All others have the training rows'."""

    folds: list[int]
    """Such outer folds, from 0."""
    test: bool
    """Whether the test table did."""


class CensoringRecord(Record):
    own_censoring: CensoringSources | None = Field(default=None, exclude_if=not_)
    """`None` unless a metric needs censoring weights."""


def censoring_record(experiment: "Experiment", horizon: float) -> CensoringRecord:
    """Where the censoring weights of the outer folds and of the test table came from."""
    table = experiment.table
    folds = [
        fold
        for fold, split in enumerate(experiment.folds.outer)
        if not Censoring(*table.truth_of(split.train.index), horizon).serves(
            *table.truth_of(split.test.index)
        )
    ]
    test = experiment.test_table
    of_all_rows = Censoring(table.truth, table.weights, horizon)
    has_own = test is not None and not of_all_rows.serves(test.truth, test.weights)
    return CensoringRecord(own_censoring=CensoringSources(folds=folds, test=has_own))


class CensoringPart(ReportPart[CensoringRecord]):
    """The source of the censoring weights."""

    record_type = CensoringRecord

    @property
    def _exceptions(self) -> str:
        """The test rows that gave their own censoring weights, as in "2 test folds", or "" if none."""
        sources = self.record.own_censoring
        places = []
        if sources and sources.folds:
            places.append(counted(len(sources.folds), "test fold"))
        if sources and sources.test:
            places.append("the test table")
        return joined(places) if places else ""

    def findings(self) -> Iterator[Finding]:
        if places := self._exceptions:
            yield Finding("Censoring", f"weights are from {places}, not the training rows")

    def methods(self) -> Iterator[str]:
        """The methods' sentence on which rows the censoring weights were estimated from."""
        if self.record.own_censoring is None:
            return
        sentence = (
            "Inverse probability of censoring weights were Kaplan-Meier estimates from the training rows"
        )
        if places := self._exceptions:
            sentence += f", except in {places}, where censoring differed and they were from the test rows"
        yield f"{sentence}."
