"""Compiling a spec's metrics, and checking its gates against them."""

from collections.abc import Iterator

from declcv.core.metric import Metric, MetricFunction
from declcv.core.target import Target, TargetKinds
from declcv.errors import Key, Problem, suggest
from declcv.spec.compile.builder import Builder
from declcv.spec.models.checks import COVERAGE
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


def compile_metrics(
    spec: SpecFile, target: Target | None, kinds: TargetKinds, builder: Builder
) -> list[Metric]:
    """The spec's metrics, or the target's default one. Their problems and the gates' join the builder's.

    Without a target, as when no model could be built, there are no metrics, but their names are checked.
    """
    default = [target.default_metric] if target else []
    names: list[str] = []
    metrics = []
    for i, entry in enumerate(spec.metrics or default):
        name = entry if isinstance(entry, str) else entry.name
        key = ("metrics", i)
        if name in names:
            builder.complain(f"the metric {name!r} is listed twice", None, key)
        names.append(name)
        given = metric_entry(entry, key, kinds, builder)
        if given is None or target is None:
            continue
        try:
            metrics.append(target.metric(given))
        except KeyError:
            builder.complain(f"{name} is not a metric for {target.kind}", f"try {target.usual_metrics}", key)
        else:
            builder.problems += _placement_problems(metrics[-1], i, spec)
    builder.problems += _gate_problems(spec, names or kinds.metric_names)
    return metrics


def metric_entry(
    entry: str | CustomMetric, key: Key, kinds: TargetKinds, builder: Builder
) -> str | MetricFunction | None:
    """One of the spec's metrics as `Target.metric` takes it, or `None` once its problems have been noted."""
    known = kinds.metric_names
    if isinstance(entry, str):
        if entry in known:
            return entry
        builder.complain(f"unknown metric {entry!r}", _metric_hint(entry, known), key)
        return None
    if entry.name in known:
        builder.complain(f"{entry.name!r} is the name of a built-in metric", "choose another", (*key, "name"))
        return None
    function = builder.function({"ref": entry.ref, "with": entry.with_}, key)
    if function is None:
        return None
    needs = [entry.needs] if isinstance(entry.needs, str) else entry.needs or []
    return MetricFunction(entry.name, function, entry.higher_is_better, tuple(needs), entry.truth)


def _placement_problems(metric: Metric, position: int, spec: SpecFile) -> Iterator[Problem]:
    """Why the spec can't have this metric: it needs a time, or it is first and can't select a winner."""
    key = ("metrics", position)
    if metric.needs_time and spec.data.time is None:
        yield Problem(f"{metric.name} needs a time order", "name its column in data.time, or use mae", key)
    elif position == 0 and metric.ideal is not None:
        best = f"{metric.name} is best at {metric.ideal:g}, not when high or low"
        message = f"{best}, so it can't be the first metric"
        yield Problem(message, "the first one selects: put another, such as brier, before it", key)


def _metric_hint(name: str, known: list[str]) -> str | None:
    """What an unknown metric's name may have meant, or where the metrics are listed.

    One letter makes another metric of a short name, as in `mae`, `mse` and `msle`, so none is guessed.
    """
    listed = (
        "name a scikit-learn scorer, or a metric such as rmse, mae or log_loss (`declcv schema` lists all), "
        "or give a function as {name, ref, higher_is_better}"
    )
    exact = name.casefold() in (*known, *_METRIC_SYNONYMS)
    return (suggest(name, known, _METRIC_SYNONYMS) if exact or len(name) > 5 else None) or listed


def _gate_problems(spec: SpecFile, metrics: list[str]) -> Iterator[Problem]:
    """A problem for each gate on a metric or a check that won't be computed."""
    if spec.prediction_interval:
        metrics = [*metrics, COVERAGE]
    for i, gate in enumerate(spec.gates):
        if gate.metric and gate.metric not in metrics and gate.metric.removeprefix("test.") not in metrics:
            message = f"the gate's metric {gate.metric!r} isn't computed"
            is_coverage = gate.metric.removeprefix("test.") == COVERAGE
            hint = "set prediction_interval" if is_coverage else "add it to 'metrics'"
            yield Problem(message, hint, ("gates", i, "metric"))
        key = ("gates", i, "check")
        if gate.check in spec.checks.mute:
            yield Problem(f"the check {gate.check} is muted, so it can't be a gate", None, key)
        elif gate.check == "overfit" and not spec.validation.train_scores:
            yield Problem("the overfit check needs training scores", "set validation.train_scores", key)
