"""The methods paragraph for a paper: enough to run the study again, with nothing abbreviated.

To add sentences, write a function from a report to them and put it in `PARTS`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from declcv.phrases import counted, extent, joined, number, span
from declcv.report.model import Report
from declcv.report.text.analysis_methods import analysis_sentences, threshold_sentences
from declcv.report.text.comparisons import comparison_sentences
from declcv.report.text.finding import scale, with_interval
from declcv.report.text.folds import per_row_sentences
from declcv.report.text.search_methods import search_sentences, stopping_sentences, winner_sentences
from declcv.report.text.steps import described, models_of, pipeline_of, value_in_full

_MOST_PERIODS = 12
_INHERITED = {"gap": "gap", "max_train_size": "window"}
_MOST_FEATURES = 40
"""More features than this are described by what the spec left out, unless it names them."""


def methods(report: Report) -> str:
    return " ".join(sentence for part in PARTS for sentence in part(report))


def _data(report: Report) -> Iterator[str]:
    data, spec = report.data, report.spec["data"]
    source = "a table passed from Python"
    if "path" in spec:
        source = spec["path"] + (f" (sheet {spec['sheet']})" if "sheet" in spec else "")
    elif "builtin" in spec:
        source = f"scikit-learn's {spec['builtin']} data set"
    kept = f", those where {spec['where']}, which left out {data.excluded:,}" if "where" in spec else ""
    yield f"We used {counted(data.rows, 'row')} of {source}{kept}."
    if missing := spec.get("missing"):
        by_column = missing if isinstance(missing, dict) else {"*": missing}
        rest = "the other columns" if len(by_column) > 1 else "every column"
        codes = [
            f"{joined(map(str, own))} in {rest if column == '*' else column}"
            for column, own in by_column.items()
            if own
        ]
        yield from [f"We read as missing {'; '.join(codes)}."] * bool(codes)
    if derived := spec.get("derive"):
        yield f"We derived {'; '.join(f'{name} as {formula}' for name, formula in derived.items())}."


def _target(report: Report) -> Iterator[str]:
    data, target = report.data, report.spec["data"].get("target")
    if isinstance(target, dict):
        what = f"whether {target['column']} was above {target['above']:.12g}"
    elif not data.classes:
        what = f"{data.target} (regression)"
    elif data.positive is None:
        what = f"{data.target} ({len(data.classes):,} classes)"
    else:
        what = f"{data.target} ({len(data.classes):,} classes, with {data.positive} as the positive one)"
    spec, count = report.spec["data"], counted(len(data.features), "feature")
    if "features" in spec or len(data.features) <= _MOST_FEATURES:
        yield f"We predicted {what} from {count}: {joined(data.features)}."
    else:
        yield f"We predicted {what} from the {count} that were the table's remaining columns."
    if dropped := spec.get("drop"):
        yield f"We left out the column{'s' * (len(dropped) > 1)} {joined(dropped)}."
    if types := spec.get("types"):
        yield f"We treated {joined(f'{column} as {kind}' for column, kind in types.items())}."


def _roles(report: Report) -> Iterator[str]:
    data, spec = report.data, report.spec["data"]
    if data.groups:
        by = [spec["groups"]] if "groups" in spec else []
        by += ["identical features"] * bool(spec.get("group_duplicates"))
        apart = "" if "time" in spec else ", none of which was divided between training and test rows"
        yield f"By {joined(by)}, the rows formed {counted(data.groups, 'group')}{apart}."
    if "time" in spec:
        period = f", from {data.period[0]} to {data.period[1]}" if data.period else ""
        yield f"The rows were ordered in time by {spec['time']}{period}."
    if "weights" in spec:
        yield f"Rows were weighted by {spec['weights']} in fitting the model and in scoring."


def _pipeline(report: Report) -> Iterator[str]:
    if steps := pipeline_of(report):
        chain = described({"steps": steps})
        yield f"Preprocessing was fitted on the training rows of each split only: {chain}."
    models = models_of(report)
    if len(models) == 1:
        yield f"The model was {described(models[0])}."
    else:
        each = joined(f"{described(model)} as {model['name']}" for model in models)
        yield f"We compared {len(models)} models: {each}."
    yield "No other arguments were given."


def _options(scheme: Mapping[str, Any], roles: Mapping[str, Any]) -> str:
    """What the name of a scheme leaves unsaid."""
    timed = scheme.get("scheme") == "time_series"
    grouped = "time" not in roles and ("groups" in roles or roles.get("group_duplicates"))
    unit = "groups" if grouped else "rows"

    def times(count: int) -> str:
        return f"{counted(count, 'distinct value')} of {roles['time']}"

    def size(value: float) -> str:
        if timed:
            return times(int(value))
        return f"{value:,} {unit}" if isinstance(value, int) else f"{100 * value:g}% of the {unit}"

    said = []
    if "shuffle" in scheme:
        said.append("shuffled" if scheme["shuffle"] else "not shuffled")
    if "stratify_by" in scheme:
        said.append(
            f"stratified by {scheme['stratify_by']}, in quintiles if it is a number with over 10 values"
        )
    elif scheme.get("stratify"):
        said.append("stratified by class")
    if "test_size" in scheme:
        latest = "the latest " * ("time" in roles and not timed)
        said.append(f"{'each ' * timed}testing on {latest}{size(scheme['test_size'])}")
    if "train_size" in scheme:
        said.append(f"training on {size(scheme['train_size'])}")
    if window := scheme.get("max_train_size"):
        said.append(f"training on a window of at most {times(window)}")
    elif timed:
        said.append("training on all earlier rows")
    if gap := scheme.get("gap"):
        said.append(f"with a gap of {times(gap)} before the test rows")
    elif timed:
        said.append("with no gap")
    return f" ({', '.join(said)})" if said else ""


def _validation(report: Report) -> Iterator[str]:
    scheme, roles, folds = report.spec["validation"], report.spec["data"], report.folds
    yield f"Performance was estimated by {report.method.scheme}{_options(scheme, roles)}."
    train, test = extent([fold.train for fold in folds]), extent([fold.test for fold in folds])
    yield f"{'Each' if len(folds) > 1 else 'The'} split had {train} training and {test} test rows."
    if "time" in roles and len(folds) <= _MOST_PERIODS and all(fold.name for fold in folds):
        yield f"The test rows were those of {joined(fold.name or '' for fold in folds)}."


def _nesting(report: Report) -> Iterator[str]:
    scheme, roles = report.spec["validation"], report.spec["data"]
    if report.estimate.kind == "selection":
        yield "The same splits served for selection and for evaluation, so the estimate is optimistic."
    elif report.estimate.kind == "nested":
        options = _options(scheme["nested"], roles) if isinstance(scheme["nested"], dict) else ""
        if scheme["nested"] is True and (
            kept := [word for key, word in _INHERITED.items() if scheme.get(key)]
        ):
            options = f" with the same {joined(kept)}"
        yield (
            f"Selection was nested: it was repeated within each training set, on {report.method.inner}"
            f"{options}, so that no test row influenced the choice of the model that predicted it."
        )


def _metrics(report: Report) -> Iterator[str]:
    for metric in report.spec["metrics"]:
        if isinstance(metric, dict):
            yield f"The metric {metric['name']} was {value_in_full(metric)}."
    yield from report.method.notes


def _result(report: Report) -> Iterator[str]:
    (metric, score), *others = report.estimate.metrics.items()
    like, baseline = scale(score), report.baseline.metrics.get(metric)
    mean = ", as the mean over the folds," * (len(score.folds) > 1)
    against = ""
    if baseline:
        against = f", against {number(baseline.mean, like)} for {report.baseline.words(metric)}"
    yield (
        f"The estimated {metric}{mean} was {number(score.mean, like)} "
        f"(95% confidence interval {span(score.interval, like)}){against}."
    )
    if others:
        yield f"We also measured {joined(f'{name} {with_interval(own)}' for name, own in others)}."
    if failed := report.estimate.failed_metrics:
        yield f"We could not compute {joined(failed)}."
    yield f"Intervals were taken from the {score.interval_method}."


def _software(report: Report) -> Iterator[str]:
    versions = joined(f"{name} {version}" for name, version in report.versions.items())
    yield f"The analysis used {versions}, with random seed {report.spec['seed']}."


PARTS: tuple[Callable[[Report], Iterable[str]], ...] = (
    _data,
    _target,
    _roles,
    _pipeline,
    stopping_sentences,
    _validation,
    search_sentences,
    _nesting,
    threshold_sentences,
    _metrics,
    _result,
    per_row_sentences,
    comparison_sentences,
    winner_sentences,
    analysis_sentences,
    _software,
)
