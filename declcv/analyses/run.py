"""Checking, costing and running the analyses that a spec asks for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from declcv.analyses import ANALYSES
from declcv.analyses.base import Analysis
from declcv.analyses.external.analysis import results_on_test
from declcv.data import Dataset
from declcv.errors import Problem
from declcv.report.part import ReportPart
from declcv.report.text.finding import Finding, Listing
from declcv.spec.models.root import SpecFile
from declcv.statistics.records import Estimated, Record
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.setup import Setup


class NotesRecord(Record):
    analysis_notes: list[str] = []
    """What an analysis had to leave out, and why."""


class NotesPart(ReportPart[NotesRecord]):
    """The notes of all the analyses."""

    record_type = NotesRecord

    def findings(self) -> list[Finding]:
        return [Finding("Note", note) for note in self.record.analysis_notes]


@dataclass
class AnalysisResults:
    """What the analyses of one run found."""

    fields: dict[str, Any] = field(default_factory=dict)
    """Their records, by the report's keys."""
    gate_scores: dict[str, Estimated] = field(default_factory=dict)
    """The scores that gates may test, besides the estimate's."""


def requested(spec: SpecFile, data: Dataset) -> Iterator[Analysis[Any, Any]]:
    """The analyses that the spec asks for, each with its options."""
    for analysis in ANALYSES:
        options = analysis.options_in(spec, data)
        if options is not None:
            yield analysis(options)


def analysis_refusals(setup: Setup) -> Iterator[Problem]:
    """Why any of the spec's analyses can't be run."""
    for analysis in requested(setup.spec, setup.data):
        yield from analysis.refusals(setup)


def cost_findings(experiment: Experiment) -> Iterator[Finding]:
    """For `declcv check`: a table of the fits that each analysis adds to the search's."""
    rows = []
    for analysis in requested(experiment.spec, experiment.data):
        if cost := analysis.cost(experiment):
            rows.append((analysis.name.replace("_", " "), f"{cost.fits:,}", cost.work))
    if rows:
        yield Finding("Analyses", listing=Listing(("", "more fits, at most", ""), "<><", rows))


def run_analyses(search: Search) -> tuple[Search, AnalysisResults]:
    """The search with its results on any test table, and what the analyses found.

    The search's evaluator must still be open.
    """
    experiment = search.experiment
    if experiment.test_table is not None:
        search = replace(search, test=results_on_test(search))
    results = AnalysisResults()
    notes = []
    with search.evaluator.scratch():
        for analysis in requested(experiment.spec, experiment.data):
            record = analysis.run(search)
            results.fields.update(record)
            results.gate_scores.update(analysis.gate_scores(record))
            notes += analysis.notes
    results.fields.update(NotesRecord(analysis_notes=notes))
    return search, results
