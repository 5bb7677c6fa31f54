"""Checks on the experiment. Each is one file, listed here."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np

from declcv.checks import (
    duplicate_rows,
    grid_edge,
    id_column,
    ignored_time,
    inconsistent_labels,
    no_better_than_baseline,
    not_converged,
    overfit,
    possible_groups,
    rare_class,
    shared_with_test,
    sorted_rows,
    target_leak,
    unstable_selection,
)
from declcv.checks.base import Case, Verdict
from declcv.core.fit_warnings import quietly
from declcv.spec.models.checks import CheckId
from declcv.statistics.estimates import Estimates
from declcv.statistics.records import CheckResult
from declcv.study.experiment import Experiment
from declcv.study.search import Search


def run_checks(
    experiment: Experiment, search: Search | None = None, estimates: Estimates | None = None
) -> list[CheckResult]:
    """The result of every check. Without a search and its estimates, only of those that need no fit."""
    case = Case(experiment)
    checks: dict[CheckId, Callable[[], Verdict]] = {
        "id-column": partial(id_column.check, case),
        "duplicate-rows": partial(duplicate_rows.check, case, estimates),
        "possible-groups": partial(possible_groups.check, case),
        "target-leak": partial(target_leak.check, case),
        "sorted-rows": partial(sorted_rows.check, case),
        "ignored-time": partial(ignored_time.check, case),
        "rare-class": partial(rare_class.check, case),
        "inconsistent-labels": partial(inconsistent_labels.check, case),
    }
    if experiment.data.test:
        checks["test-overlap"] = partial(shared_with_test.check, case)
    if search is not None and estimates is not None:
        checks |= {
            "no-better-than-baseline": partial(no_better_than_baseline.check, estimates),
            "not-converged": partial(not_converged.check, search),
            "grid-edge": partial(grid_edge.check, search),
            "unstable-selection": partial(unstable_selection.check, search, estimates),
            "overfit": partial(overfit.check, estimates),
        }
    muted = experiment.spec.checks.mute
    with quietly(), np.errstate(all="ignore"):
        return [
            CheckResult(id=name, **(_MUTED if name in muted else _guarded(check))._asdict())
            for name, check in checks.items()
        ]


_MUTED = Verdict("skip", "It is muted in the spec.")


def _guarded(check: Callable[[], Verdict]) -> Verdict:
    """A check is advice, and must not cost the user a finished search. Nor may it pass a gate unchecked."""
    try:
        return check()
    except Exception as error:
        logging.getLogger(__name__).debug("a check failed", exc_info=True)
        return Verdict("warn", f"It failed on this data, with {type(error).__name__}, so nothing is known.")
