"""The methods paragraph for a paper: enough to run the study again, with nothing abbreviated.

To add sentences, write a function from a report to them and put it in `PARTS`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from declcv.phrases import counted, extent, joined, number, span
from declcv.report.model import Report
from declcv.report.text.comparisons import compares_only, comparison_sentences
from declcv.report.text.finding import scale, with_interval
from declcv.report.text.folds import per_row_sentences
from declcv.report.text.search_methods import search_sentences, stopping_sentences, winner_sentences
from declcv.report.text.steps import described, models_of, pipeline_of, value_in_full

_MOST_PERIODS = 12
_INHERITED = {"gap": "gap", "max_train_size": "window"}
_MOST_FEATURES = 40
"""More features than this are described by what the spec left out, unless it names them."""


def methods(report: Report) -> str:
    """The whole paragraph, as plain text."""
    return " ".join(sentence for part in PARTS for sentence in part(report))


def _data(report: Report) -> Iterator[str]:
    """The table's source and rows, its markers of missing values, and the derived columns."""
    data = report.data
    spec = report.spec["data"]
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
            f"{joined(map(str, markers))} in {rest if column == '*' else column}"
            for column, markers in by_column.items()
            if markers
        ]
        if codes:
            yield f"We read as missing {'; '.join(codes)}."
    if derived := spec.get("derive"):
        yield f"We derived {'; '.join(f'{name} as {formula}' for name, formula in derived.items())}."


def _target(report: Report) -> Iterator[str]:
    """What was predicted, and from which features."""
    data = report.data
    spec = report.spec["data"]
    target = spec.get("target")
    what = report.target.description()
    if isinstance(target, dict) and "above" in target:
        what = f"whether {target['column']} was above {target['above']:.12g}"
    count = counted(len(data.features), "feature")
    if "features" in spec or len(data.features) <= _MOST_FEATURES:
        yield f"We predicted {what} from {count}: {joined(data.features)}."
    else:
        yield f"We predicted {what} from the {count} that were the table's remaining columns."
    if dropped := spec.get("drop"):
        noun = "columns" if len(dropped) > 1 else "column"
        yield f"We left out the {noun} {joined(dropped)}."
    if types := spec.get("types"):
        yield f"We treated {joined(f'{column} as {kind}' for column, kind in types.items())}."


def _counts(report: Report) -> Iterator[str]:
    """The numbers of events or of each class, and of missing values."""
    data = report.data
    if data.counts:
        yield from data.counts.sentences(data.rows, f"the {counted(data.rows, 'row')}")


def _roles(report: Report) -> Iterator[str]:
    """The groups, the time column and the weights."""
    data = report.data
    spec = report.spec["data"]
    if data.groups:
        by = [spec["groups"]] if "groups" in spec else []
        if spec.get("group_duplicates"):
            by.append("identical features")
        apart = "" if "time" in spec else ", none of which was divided between training and test rows"
        yield f"By {joined(by)}, the rows formed {counted(data.groups, 'group')}{apart}."
    if "time" in spec:
        period = f", from {data.period[0]} to {data.period[1]}" if data.period else ""
        yield f"The rows were ordered in time by {spec['time']}{period}."
    if "weights" in spec:
        yield f"Rows were weighted by {spec['weights']} in fitting the model and in scoring."


def _pipeline(report: Report) -> Iterator[str]:
    """The preprocessing and the models, with their arguments."""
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


def _scheme_options(scheme: Mapping[str, Any], report: Report) -> str:
    """A scheme's options in words and in brackets, or nothing."""
    data_spec = report.spec["data"]
    mixing = _mixing(scheme, report.target.strata_name)
    phrases = [*mixing, *_sizes(scheme, data_spec), *_window_and_gap(scheme, data_spec)]
    return f" ({', '.join(phrases)})" if phrases else ""


def _mixing(scheme: Mapping[str, Any], strata_name: str | None) -> Iterator[str]:
    """Whether a scheme shuffles and stratifies the rows. `strata_name` is the target's, such as "class"."""
    if "shuffle" in scheme:
        yield "shuffled" if scheme["shuffle"] else "not shuffled"
    if "stratify_by" in scheme:
        yield f"stratified by {scheme['stratify_by']}, in quintiles if it is a number with over 10 values"
    elif scheme.get("stratify"):
        yield f"stratified by {strata_name}"


def _sizes(scheme: Mapping[str, Any], data_spec: Mapping[str, Any]) -> Iterator[str]:
    """A scheme's `test_size` and `train_size`, in rows, groups or times."""
    is_time_series = scheme.get("scheme") == "time_series"
    is_grouped = "time" not in data_spec and ("groups" in data_spec or data_spec.get("group_duplicates"))
    noun = "groups" if is_grouped else "rows"

    def size(value: float) -> str:
        """A `test_size` or `train_size` in words: a number of times, rows or groups, or a share."""
        if is_time_series:
            return _time_steps_in_words(int(value), data_spec)
        return f"{value:,} {noun}" if isinstance(value, int) else f"{100 * value:g}% of the {noun}"

    if "test_size" in scheme:
        tested = size(scheme["test_size"])
        if is_time_series:
            yield f"each testing on {tested}"
        elif "time" in data_spec:
            yield f"testing on the latest {tested}"
        else:
            yield f"testing on {tested}"
    if "train_size" in scheme:
        yield f"training on {size(scheme['train_size'])}"


def _window_and_gap(scheme: Mapping[str, Any], data_spec: Mapping[str, Any]) -> Iterator[str]:
    """How far back the training rows reach, and how long before the test rows they end."""
    is_time_series = scheme.get("scheme") == "time_series"
    if window := scheme.get("max_train_size"):
        yield f"training on a window of at most {_time_steps_in_words(window, data_spec)}"
    elif is_time_series:
        yield "training on all earlier rows"
    if gap := scheme.get("gap"):
        yield f"with a gap of {_time_steps_in_words(gap, data_spec)} before the test rows"
    elif is_time_series:
        yield "with no gap"


def _time_steps_in_words(count: int, data_spec: Mapping[str, Any]) -> str:
    """A length of time as a scheme counts it, as in "3 distinct values of month"."""
    return f"{counted(count, 'distinct value')} of {data_spec['time']}"


def _validation(report: Report) -> Iterator[str]:
    """The scheme, and the sizes and periods of its splits."""
    scheme = report.spec["validation"]
    data_spec = report.spec["data"]
    folds = report.folds
    yield f"Performance was estimated by {report.method.scheme}{_scheme_options(scheme, report)}."
    train = extent([fold.train for fold in folds])
    test = extent([fold.test for fold in folds])
    yield f"{'Each' if len(folds) > 1 else 'The'} split had {train} training and {test} test rows."
    if "time" in data_spec and len(folds) <= _MOST_PERIODS and all(fold.name for fold in folds):
        yield f"The test rows were those of {joined(fold.name or '' for fold in folds)}."


def _nesting(report: Report) -> Iterator[str]:
    """Whether the winner was selected on inner folds, or on those of the estimate."""
    scheme = report.spec["validation"]
    if report.estimate.kind == "selection":
        yield "The same splits served for selection and for evaluation, so the estimate is optimistic."
    elif report.estimate.kind == "nested":
        options = _scheme_options(scheme["nested"], report) if isinstance(scheme["nested"], dict) else ""
        inherited = [word for key, word in _INHERITED.items() if scheme.get(key)]
        if scheme["nested"] is True and inherited:
            options = f" with the same {joined(inherited)}"
        yield (
            f"Selection was nested: it was repeated within each training set, on {report.method.inner}"
            f"{options}, so that no test row influenced the choice of the model that predicted it."
        )


def _metrics(report: Report) -> Iterator[str]:
    """The methods' sentences on the user's own metrics, and the notes on how scores were taken."""
    for metric in report.spec["metrics"]:
        if isinstance(metric, dict):
            yield f"The metric {metric['name']} was {value_in_full(metric)}."
    yield from report.method.notes


def _result(report: Report) -> Iterator[str]:
    """The estimates, with their intervals and the baseline."""
    (metric, score), *others = report.estimate.metrics.items()
    like = scale(score)
    baseline = report.baseline.metrics.get(metric)
    mean = ", as the mean over the folds," if len(score.folds) > 1 else ""
    against = ""
    if baseline:
        against = f", against {number(baseline.mean, like)} for {report.baseline.words(metric)}"
    choice = " of choosing among the models" if compares_only(report) else ""
    yield (
        f"The estimated {metric}{choice}{mean} was {number(score.mean, like)} "
        f"(95% confidence interval {span(score.interval, like)}){against}."
    )
    if others:
        yield f"We also measured {joined(f'{name} {with_interval(other)}' for name, other in others)}."
    if failed := report.estimate.failed_metrics:
        yield f"We could not compute {joined(failed)}."
    yield f"Intervals were taken from the {score.interval_method}."


def _post_processing(report: Report) -> Iterator[str]:
    """The methods' sentences on steps that the estimate includes, such as a threshold."""
    for part in report.parts:
        if part.in_procedure:
            yield from part.methods()


def _analyses(report: Report) -> Iterator[str]:
    """The methods' sentences on the analyses that follow the estimate, such as importance."""
    for part in report.parts:
        if not part.in_procedure:
            yield from part.methods()


def _software(report: Report) -> Iterator[str]:
    """The methods' last sentence, with the libraries' versions and the seed."""
    versions = joined(f"{name} {version}" for name, version in report.versions.items())
    yield f"The analysis used {versions}, with random seed {report.spec['seed']}."


PARTS: tuple[Callable[[Report], Iterable[str]], ...] = (
    _data,
    _target,
    _counts,
    _roles,
    _pipeline,
    stopping_sentences,
    _validation,
    search_sentences,
    _nesting,
    _post_processing,
    _metrics,
    _result,
    per_row_sentences,
    comparison_sentences,
    winner_sentences,
    _analyses,
    _software,
)
