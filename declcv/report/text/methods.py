"""How the result came about: a methods paragraph for a paper, and the provenance."""

from collections.abc import Iterator

from declcv.phrases import counted, joined, listed, number, span, written
from declcv.report.model import Report, Run
from declcv.report.text.findings import Finding, effort, named, scale, searched_keys
from declcv.report.text.steps import described, models_of, pipeline_of


def methods(report: Report) -> str:
    versions = joined(f"{name} {version}" for name, version in report.versions.items())
    software = f"The analysis used {versions}, with random seed {report.spec['seed']}."
    parts = (_data(report), _pipeline(report), _validation(report), report.method.notes, _result(report))
    return " ".join([*(sentence for part in parts for sentence in part), software])


def _data(report: Report) -> Iterator[str]:
    data, roles = report.data, report.spec["data"]
    groups = f" in {counted(data.groups, 'group')}" if data.groups else ""
    task = f"{len(data.classes):,} classes" if data.classes else "regression"
    task += f", with {written(data.positive)} as the positive one" * (data.positive is not None)
    yield (
        f"We predicted {written(data.target)} ({task}) from {counted(len(data.features), 'feature')}, "
        f"using {counted(data.rows, 'row')}{groups}."
    )
    if "weights" in roles:
        yield f"Rows were weighted by {written(roles['weights'])} in fitting the model and in scoring."


def _pipeline(report: Report) -> Iterator[str]:
    if steps := pipeline_of(report):
        chain = described({"steps": steps})
        yield f"Preprocessing ({chain}) was fitted on the training rows of each split only."
    models = [described(model) for model in models_of(report)]
    yield (
        f"The model was {models[0]}."
        if len(models) == 1
        else f"We compared {len(models)} models: {listed(models, 12, '; ')}."
    )


def _validation(report: Report) -> Iterator[str]:
    method, search, metric = report.method, report.spec["search"], written(report.metric)
    yield f"Performance was estimated by {method.scheme}."
    if report.estimate.kind == "plain":
        return
    keys = [written(key) for key in searched_keys(report)]
    how = (
        f" in a {search['method']} search over {joined(keys) if len(keys) <= 12 else listed(keys, 12)}"
        if keys
        else ""
    )
    rule = f"the one with the best {metric}"
    if search["select"] != "best":
        rule = f"the simplest whose {metric} was within one standard error of the best"
    yield f"Of {len(report.candidates):,} candidates{how}, we selected {rule}."
    if failed := sum(candidate.status == "failed" for candidate in report.candidates):
        yield f"{counted(failed, 'candidate')} failed and could not be selected."
    if report.estimate.kind == "nested":
        yield (
            f"Selection was nested: it was repeated within each training set, on {method.inner}, "
            "so that no test row influenced the choice of the model that predicted it."
        )
    else:
        yield "The same splits served for selection and for evaluation, so the estimate is optimistic."
    if report.comparisons:
        yield f"Models were compared by {report.comparisons[0].method}, with Holm-adjusted p-values."


def _result(report: Report) -> Iterator[str]:
    score = report.estimate.metrics[report.metric]
    like, baseline = scale(score), report.baseline.metrics.get(report.metric)
    against = (
        f", against {number(baseline.mean, like)} for predicting {report.baseline.words(report.metric)}"
        if baseline
        else ""
    )
    yield (
        f"The estimated {written(report.metric)} was {number(score.mean, like)} (95% confidence interval "
        f"{span(score.interval, like)}; {score.interval_method}){against}."
    )
    if report.estimate.kind != "plain":
        yield f"The final selection was {named(report, report.best)}."


def provenance(report: Report, run: Run) -> Iterator[Finding]:
    data, source = report.data, report.spec["data"]
    yield Finding("Data", source.get("path") or source.get("builtin") or "a frame passed from Python")
    yield Finding("Data hash", data.hash)
    if data.reading:
        yield Finding("Read as", ", ".join(f"{key} {value!r}" for key, value in data.reading.items()))
    yield Finding("Versions", ", ".join(f"{name} {version}" for name, version in report.versions.items()))
    yield Finding("Seed", str(report.spec["seed"]))
    if run.commit:
        yield Finding("Commit", run.commit)
    yield Finding("Started", f"{run.started} on {run.platform}")
    yield effort(run)
    for warning in run.warnings[:10]:
        yield Finding("Fit warning", f"{warning.message} (in {warning.count:,} of the fits)")
