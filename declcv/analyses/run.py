"""Running the analyses that a spec asks for."""

from dataclasses import replace
from typing import Any

from declcv.analyses.coefficients import Readings, coefficients
from declcv.analyses.external import external_scores, results_on_test
from declcv.analyses.importance import importance
from declcv.analyses.learning_curve import learning_curve
from declcv.analyses.permutation_test import permutation_test
from declcv.analyses.subgroups import subgroups
from declcv.analyses.threshold import applied_threshold
from declcv.core.fit_warnings import quietly
from declcv.core.threshold import Threshold
from declcv.spec.models.analyses import Analyses
from declcv.study.search import Search


def run_analyses(search: Search) -> tuple[Search, dict[str, Any]]:
    """The search with its results on the test table, and the report's fields that the spec asks for.

    The search's evaluator must still be open. An analysis that can't be finished leaves a note.
    """
    experiment, notes = search.experiment, list[str]()
    wanted, found = experiment.spec.analyses or Analyses(), dict[str, Any]()
    if experiment.test_table is not None:
        search = replace(search, test=results_on_test(search))
    with search.evaluator.scratch():
        if wanted.importance:
            readings: Readings = {}
            found["importance"] = importance(search, wanted.importance.repeats, readings, notes)
            found["coefficients"] = coefficients(search, readings, notes)
        if wanted.learning_curve:
            found["learning_curve"] = learning_curve(search, wanted.learning_curve, notes)
        if wanted.permutation_test:
            found["permutation_test"] = permutation_test(search, wanted.permutation_test, notes)
    with quietly():
        if search.test is not None:
            found["test"] = external_scores(experiment, search.test, search.winner.find(Threshold))
        if threshold := search.winner.find(Threshold):
            found["threshold"] = applied_threshold(search, threshold)
        found["subgroups"], found["subgroup_gaps"] = subgroups(search, wanted.subgroups)
    return search, found | {"analysis_notes": notes}
