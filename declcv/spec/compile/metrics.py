"""Compiling a spec's metrics, and checking its gates against them."""

from collections.abc import Iterator

from declcv.core.metrics import Metric, metric_names
from declcv.errors import Key, Problem, suggest
from declcv.spec.compile.builder import Builder
from declcv.spec.models.metrics import CustomMetric
from declcv.spec.models.root import SpecFile

_METRIC_SYNONYMS = {
    **dict.fromkeys(("ap", "auprc", "pr_auc"), "average_precision"),
    "mape": "neg_mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef",
    "rmsle": "neg_root_mean_squared_log_error",
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "c_statistic": "roc_auc",
    "logloss": "log_loss",
    "tpr": "sensitivity",
    "tnr": "specificity",
}


def compile_metrics(spec: SpecFile, task: str | None, builder: Builder) -> list[Metric]:
    """The spec's metrics, or the default one. Their problems and those of the gates join the builder's."""
    default = "r2" if task == "regression" else "accuracy"
    names: list[str] = []
    metrics = []
    for i, entry in enumerate(spec.metrics or [default]):
        name = entry if isinstance(entry, str) else entry.name
        key = ("metrics", i)
        if name in names:
            builder.complain(f"the metric {name!r} is listed twice", None, key)
        names.append(name)
        if not isinstance(entry, str):
            if metric := _custom_metric(entry, key, builder):
                metrics.append(metric)
        elif problem := _built_in_problem(name, i, spec, task):
            builder.problems.append(problem)
        else:
            metrics.append(Metric(name))
    builder.problems += _gate_problems(spec, names)
    return metrics


def _custom_metric(entry: CustomMetric, key: Key, builder: Builder) -> Metric | None:
    """The metric for a function that the spec names, or `None` once its problems have been noted."""
    if entry.name in metric_names():
        builder.complain(f"{entry.name!r} is the name of a built-in metric", "choose another", (*key, "name"))
        return None
    function = builder.function({"ref": entry.ref, "with": entry.with_}, key)
    if function is None:
        return None
    return Metric(entry.name, None, None, function, entry.needs, entry.higher_is_better, entry.truth)


def _built_in_problem(name: str, position: int, spec: SpecFile, task: str | None) -> Problem | None:
    """What keeps a metric given by name from standing at this position in the spec's list."""
    key = ("metrics", position)
    known = metric_names()
    if name not in known:
        return Problem(f"unknown metric {name!r}", _metric_hint(name, known), key)
    metric = Metric(name)
    if task and metric.traits.task not in (None, task):
        hint = "try r2 or rmse" if task == "regression" else "try accuracy or roc_auc"
        return Problem(f"{name} is not a metric for {task}", hint, key)
    if name == "mase" and spec.data.time is None:
        return Problem("mase needs a time order", "name its column in data.time, or use mae", key)
    if position == 0 and metric.ideal is not None:
        message = f"{name} is best at {metric.ideal:g}, not when high or low, so it can't be the first metric"
        return Problem(message, "the first one selects: put log_loss or brier before it", key)
    return None


def _metric_hint(name: str, known: list[str]) -> str | None:
    """What an unknown metric's name may have meant, or where the metrics are listed.

    One letter makes another metric of a short name, as in `mae`, `mse` and `msle`, so none is guessed.
    """
    listed = "see the list in docs/validation.md, or give a function as {name, ref, higher_is_better}"
    exact = name.casefold() in (*known, *_METRIC_SYNONYMS)
    return (suggest(name, known, _METRIC_SYNONYMS) if exact or len(name) > 5 else None) or listed


def _gate_problems(spec: SpecFile, metrics: list[str]) -> Iterator[Problem]:
    """A problem for each gate on a metric or a check that won't be computed."""
    for i, gate in enumerate(spec.gates):
        if gate.metric and gate.metric not in metrics and gate.metric.removeprefix("test.") not in metrics:
            message = f"the gate's metric {gate.metric!r} isn't computed"
            yield Problem(message, "add it to 'metrics'", ("gates", i, "metric"))
        key = ("gates", i, "check")
        if gate.check in spec.checks.mute:
            yield Problem(f"the check {gate.check} is muted, so it can't be a gate", None, key)
        elif gate.check == "overfit" and not spec.validation.train_scores:
            yield Problem("the overfit check needs training scores", "set validation.train_scores", key)
