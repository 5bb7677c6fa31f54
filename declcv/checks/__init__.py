"""Checks on the experiment. Each is the file named for its id, and `CheckId` in the spec lists the ids."""

import logging
from importlib import import_module
from typing import get_args

import numpy as np

from declcv.checks.base import Check, Context, Verdict
from declcv.core.fit_warnings import quietly
from declcv.report.model import CheckResult
from declcv.spec.models.checks import CheckId
from declcv.statistics.estimates import Estimates
from declcv.study.experiment import Experiment
from declcv.study.search import Search

CHECKS: dict[str, Check] = {
    name: import_module(f"{__name__}.{name.replace('-', '_')}").CHECK for name in get_args(CheckId)
}
"""Every check by its id, in the order of the report."""


def run_checks(
    experiment: Experiment, search: Search | None = None, estimates: Estimates | None = None
) -> list[CheckResult]:
    """The result of every check. Without a search and its estimates, only of those that need no fit."""
    context = Context(experiment, search, estimates)
    results = []
    for name, check in CHECKS.items():
        if not check.can_run(context):
            continue
        if name in experiment.spec.checks.mute:
            verdict = Verdict("skip", "It is muted in the spec.")
        else:
            verdict = _verdict_or_warning(check, context)
        results.append(CheckResult(id=name, status=verdict.status, message=verdict.message))
    return results


def _verdict_or_warning(check: Check, context: Context) -> Verdict:
    """A check's verdict, or a warning if it raises.

    A check is advice, and must not cost the user a finished search. Nor may it pass a gate unchecked.
    """
    try:
        with quietly(), np.errstate(all="ignore"):
            return check.verdict(context)
    except Exception as error:
        logging.getLogger(__name__).debug("a check failed", exc_info=True)
        return Verdict("warn", f"It failed on this data, with {type(error).__name__}, so nothing is known.")
