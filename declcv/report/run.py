"""The record of one run: when and where it ran, what it fitted, and what the fits warned of."""

import platform
import re
import subprocess
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from declcv.engine.evaluator import Evaluator
from declcv.engine.outcome import Outcome
from declcv.errors import Problem
from declcv.report.model import Fits, FitWarning, Run
from declcv.study.experiment import Experiment
from declcv.study.origin import Origin
from declcv.study.search import Search

_MOST_WARNINGS = 50


def plain_fits(experiment: Experiment) -> int:
    """The model fits of `GridSearchCV` on these folds: inside each outer one, and once over them all."""
    folds = experiment.folds
    candidates = len(experiment.candidates)
    flat = 0 if experiment.levels.holds_out else len(folds.outer)
    return candidates * (flat + sum(map(len, folds.inner))) + len(folds.inner)


def record_run(search: Search, evaluator: Evaluator, started: datetime) -> Run:
    """The content of `run.json` for a run that has just ended."""
    experiment = search.experiment
    tally = evaluator.tally
    ranked = replace(experiment, candidates=experiment.candidates[: len(search.folds)])
    return Run(
        started=started.isoformat(timespec="seconds"),
        seconds=round((datetime.now(UTC) - started).total_seconds(), 3),
        host=platform.node(),
        platform=f"{platform.system()} {platform.machine()}",
        commit=_commit(experiment.origin.folder) if experiment.origin.source else None,
        workers=evaluator.workers,
        reference=experiment.reference,
        fits=Fits(
            done=tally.model_fits,
            cached=tally.cached,
            preprocessing=tally.preprocessing_fits,
            plain=plain_fits(ranked),
        ),
        warnings=_commonest_warnings(
            (outcome.warnings for outcome in evaluator.outcomes() if outcome.warnings), experiment.origin
        ),
        notes=[*evaluator.notes, *_unreported_failures(evaluator.outcomes(), experiment)],
    )


def _unreported_failures(outcomes: Iterable[Outcome], experiment: Experiment) -> list[str]:
    """The failures that the report has no place for, such as that of a response which no metric needs."""
    metrics = {metric.name for metric in experiment.metrics}
    causes = {name: cause for o in outcomes for name, cause in o.failures.items() if name not in metrics}
    return [f"{name} failed for some candidates: {cause}" for name, cause in causes.items()]


def _commit(folder: Path) -> str | None:
    """The git commit that the folder is at, with `-dirty` if tracked files have changed."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        status = subprocess.run(command, cwd=folder, capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = re.search(rb"branch\.oid (\w+)", status)
    if commit is None:
        return None
    has_changes = re.search(rb"(?m)^[12u] ", status)
    return commit[1].decode() + ("-dirty" if has_changes else "")


def _commonest_warnings(warnings: Iterable[tuple[str, ...]], origin: Origin) -> list[FitWarning]:
    """The commonest warnings of the fits. Those that differ only in their numbers count as one."""
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for texts, times in Counter(warnings).items():
        for kind, text in {re.sub(r"\d[\d.e+-]*", "#", text): text for text in texts}.items():
            counts[kind] += times
            examples[kind] = min(text, examples.get(kind, text))
    commonest = sorted(counts, key=lambda kind: (-counts[kind], kind))[:_MOST_WARNINGS]
    return [
        FitWarning(message=examples[k], count=counts[k], place=_deprecated_at(examples[k], origin))
        for k in commonest
    ]


def _deprecated_at(warning: str, origin: Origin) -> str | None:
    """Where the spec gives the argument that a deprecation warning names, if it does."""
    if origin.source is None or not warning.startswith(("FutureWarning", "DeprecationWarning")):
        return None
    arguments = {
        str(key[-1]).rpartition(".")[2]: key
        for key in reversed(origin.source.paths())
        if key[-2:-1] == ("with",) or key[:1] == ("grid",)
    }
    named = (
        arguments[name] for name in re.findall(r"[`'\"](?:\w+\.)?(\w+)[`'\"]", warning) if name in arguments
    )
    return next((str(origin.locate(Problem("", key=key, on_key=True)).place) for key in named), None)
