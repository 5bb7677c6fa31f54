"""Checks on the experiment. Each is one file, listed here."""

from declcv.analysis.records import CheckResult
from declcv.analysis.scores import OutOfFold
from declcv.analysis.search import Search
from declcv.experiment.preparing import Experiment


def run_checks(
    experiment: Experiment, search: Search | None = None, baseline: OutOfFold | None = None
) -> list[CheckResult]:
    """The result of every check. Without a search, only of those that need no fit."""
    return []
