"""The analyses in the methods paragraph."""

from collections.abc import Iterator

from declcv.phrases import counted, joined
from declcv.report.model import Report
from declcv.report.text.analyses import by_column, goal_of, p_words, part_name, table_name
from declcv.report.text.finding import with_interval


def threshold_sentences(report: Report) -> Iterator[str]:
    if not (threshold := report.threshold):
        return
    called = f"A row was classified as {report.data.positive} from a predicted {threshold.scale}"
    if goal := goal_of(report):
        yield (
            f"{called} that was tuned for {goal}, on the out-of-fold predictions of {threshold.inner} within "
            f"each training set; for the final model, this threshold was {threshold.value:.4g}."
        )
    else:
        yield f"{called} of {threshold.value:.12g} up, a threshold that was not tuned."
    if threshold.net_benefit:
        yield "Net benefit was computed on the out-of-fold probabilities (Vickers and Elkin, 2006)."


def analysis_sentences(report: Report) -> Iterator[str]:
    wanted, roles, metric = report.spec.get("analyses", {}), report.spec["data"], report.metric
    if (test := report.test) and test.metrics:
        scores = joined(f"{name} {with_interval(score)}" for name, score in test.metrics.items())
        yield (
            f"The final model, fitted on all {report.data.rows:,} rows, was then scored once on the "
            f"{counted(test.rows, 'row')} of {table_name(report)}, which informed no choice: {scores}."
        )
    if test and test.excluded:
        yield (
            f"That table had {test.rows + test.excluded:,} rows, of which we kept those where "
            f"{roles['where']}, which left out {test.excluded:,}."
        )
    if recoded := roles.get("test_derive"):
        yield f"In that table, we derived {'; '.join(f'{name} as {code}' for name, code in recoded.items())}."
    if columns := by_column(report):
        named = (
            f"{name} ({', '.join(part_name(p.value) for p in parts)})" for name, parts in columns.items()
        )
        yield (
            f"We scored the pooled out-of-fold predictions in subgroups by {joined(named)}, and compared the "
            "two that differed most clearly, with a Bonferroni adjustment for all pairs."
        )
    if report.importance:
        yield (
            f"A feature's importance was the loss in {metric} when its values were permuted among each "
            f"split's test rows, averaged over {counted(wanted['importance']['repeats'], 'permutation')}."
        )
    if report.coefficients:
        yield "Coefficients were the final model's, with their range over its fits on the training sets."
    if shuffled := report.permutation_test:
        whole = "the whole procedure" + ", selection included," * (len(report.candidates) > 1)
        yield (
            f"In a permutation test, we repeated {whole} {counted(shuffled.n, 'time')} with the target "
            f"{shuffled.shuffle} ({p_words(shuffled.p_value)})."
        )
    if report.learning_curve:
        strata = ["class"] if report.task == "classification" else []
        if column := report.spec["validation"].get("stratify_by"):
            strata.append(column)
        parts = f"nested random parts, stratified by {joined(strata)}," if strata else "nested random parts"
        if "time" in roles:
            parts = "the latest rows"
        elif report.data.groups:
            parts = "nested random sets of whole groups"
        sizes = joined(f"{point.rows:,}" for point in report.learning_curve)
        kept = ", with its threshold unchanged" * bool(goal_of(report))
        yield (
            f"For a learning curve, each split's model was fitted again on {parts} of its training set "
            f"({sizes} rows on average){kept}."
        )
