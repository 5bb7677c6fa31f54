"""The terminal's summary and preview, and the sentences that all forms share."""

import pytest
from rich.cells import cell_len

from declcv.loader import loaded_from
from declcv.phrases import number, short_text
from declcv.report.model import CheckResult
from declcv.report.text.comparisons import why_not_the_best
from declcv.report.text.findings import verdict
from declcv.report.text.preview import preview
from declcv.report.text.terminal import as_text, summary
from declcv.statistics.records import Comparison
from declcv.study.experiment import prepare
from tests.support import cli, run, spec_of, table

WARNING = CheckResult(id="id-column", status="warn", message="'row' numbers the rows")
PASS = CheckResult(id="rare-class", status="pass", message="no class is rare")


def words(text):
    return " ".join(str(text).split())


def test_a_plain_run_is_short_and_leads_with_the_estimate(plain):
    report = plain.report.model_copy(update={"checks": [PASS]})
    lines, score = as_text(summary(report, plain.run)).splitlines(), report.estimate.metrics["rmse"]
    low, high = score.interval
    assert lines[0] == f"rmse {score.mean:.2f}  (95% interval {low:.2f} to {high:.2f}; lower is better)"
    assert words(lines[3]) == "validation baseline"
    baseline = report.baseline.metrics["rmse"].mean
    assert words(lines[4]) == f"rmse {score.mean:.2f} ({low:.2f} to {high:.2f}) {baseline:.2f}"
    assert len(lines) <= 10


@pytest.mark.parametrize("name", ["plain", "compared", "flat", "awkward", "many"])
def test_the_summary_fits_80_columns_and_cuts_nothing(name, request):
    text = str(request.getfixturevalue(name))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "…" not in text
    assert len(text.splitlines()) <= 30


def test_many_warnings_and_notes_are_cut_short_unless_verbose(plain):
    checks = [CheckResult(id=f"c{i}", status="warn", message=f"Evidence {i}. Remedy {i}.") for i in range(3)]
    method = plain.report.method.model_copy(update={"notes": [f"Remark {i}." for i in range(5)]})
    report = plain.report.model_copy(update={"checks": checks, "method": method})
    brief, whole = (words(as_text(summary(report, plain.run, verbose))) for verbose in (False, True))
    assert "c0: Evidence 0. Warning c1: Evidence 1. Warning c2: Evidence 2. Method" in brief
    assert "Remark 0. Remark 1. the verbose summary has 3 more notes Run" in brief
    assert "c2: Evidence 2. Remedy 2." in whole
    assert "Remark 0. Remark 1. Remark 2. Remark 3. Remark 4." in whole


def test_validate_and_fit_keep_the_details_for_verbose(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text("data: {builtin: iris}\nmodel: GaussianNB\ngrid: {model.var_smoothing: [1.0e-9, 0.1]}\n")
    validate = ("validate", spec, "--jobs", 1, "--no-html", "-o", tmp_path / "out")
    brief = cli(*validate).stdout
    assert "Chosen" not in brief
    assert "Chosen" in cli(*validate, "--verbose").stdout
    assert "Chosen" in (tmp_path / "out" / "report.md").read_text().partition("Details")[2]
    fit = ("fit", spec, "--jobs", 1, "-o", tmp_path / "model.skops")
    headline, winner = cli(*fit).stdout.splitlines()
    assert headline == brief.splitlines()[0]
    assert winner.startswith("Winner")
    assert "Chosen" in cli(*fit, "--verbose").stdout


def test_a_warning_stands_between_the_score_and_the_winner(compared):
    text = words(
        as_text(summary(compared.report.model_copy(update={"checks": [PASS, WARNING]}), compared.run))
    )
    assert text.index("baseline") < text.index("id-column: 'row' numbers the rows") < text.index("Winner")
    assert "rare-class" not in text


def test_a_nested_search_gives_both_scores_its_choices_and_its_gates(compared):
    text, estimate = words(compared.summary(verbose=True)), compared.report.estimate
    won = sum(choice.candidate == compared.report.best.candidate for choice in estimate.choices)
    assert f"the winner's own score is {estimate.selection_score:.3f}" in text
    assert f"the winner, in {'all' if won == 4 else f'{won} of'} 4 outer folds" in text
    assert "on the training rows" in text
    assert "Gate FAILED: roc_auc is" in text


def test_a_flat_search_is_called_optimistic_with_its_ties_and_failures(flat):
    text = words(flat)
    assert "optimistic" in text
    assert "leaf_size=200, n_neighbors=9; tied with 1 other candidate" in text
    assert text.count("ValueError") == 1
    assert "Failed 2 candidates, such as leaf_size=200, n_neighbors=500" in text


@pytest.mark.parametrize(
    ("metric", "difference", "p_value", "expected"),
    [
        ("roc_auc", 0.2, 0.01, "0.200 0.100 to 0.300 0.01 logit"),
        ("roc_auc", -0.2, 1e-5, "-0.200 -0.300 to -0.100 < 0.001 tree"),
        ("log_loss", 0.2, 0.04996, "0.200 0.100 to 0.300 0.04996 tree"),
        ("log_loss", -0.05, 0.3, "-0.050 -0.150 to 0.050 0.3 can't tell"),
    ],
)
def test_a_comparison_keeps_its_sign_and_names_the_better_model(
    metric, difference, p_value, expected, compared
):
    report, interval = compared.report, (difference - 0.1, difference + 0.1)
    pair = Comparison(
        a="logit", b="tree", difference=difference, interval=interval, p_value=p_value, method="t"
    )
    estimate = report.estimate.model_copy(update={"metrics": {metric: report.estimate.metrics[metric]}})
    report = report.model_copy(update={"estimate": estimate, "comparisons": [pair]})
    assert f"logit \N{MINUS SIGN} tree {expected}" in words(
        as_text(summary(report, compared.run, verbose=True))
    )


def test_a_winner_from_another_model_than_the_best_is_explained(compared):
    report = compared.report
    leader = max(report.models, key=lambda model: model.metrics["roc_auc"].mean).name
    assert (
        why_not_the_best(report.model_copy(update={"best": report.best.model_copy(update={"model": leader})}))
        is None
    )
    reason = why_not_the_best(
        report.model_copy(update={"best": report.best.model_copy(update={"model": "guess"})})
    )
    assert reason.startswith(
        f"{leader} has the best estimate, but the winner is from guess: it is the best single"
    )


def test_a_later_metric_that_fails_is_named_with_its_cause():
    result = run(spec_of("Ridge", metrics=["r2", "neg_mean_squared_log_error"]), table(classes=0))
    assert "Failed neg_mean_squared_log_error has no estimate: ValueError" in words(result)


def test_the_verdict_is_the_worst_news(plain, flat, compared):
    def tone(result, *checks):
        return verdict(result.report.model_copy(update={"checks": checks})).tone

    assert [tone(plain), tone(plain, PASS), tone(plain, PASS, WARNING)] == ["plain", "good", "warn"]
    assert [tone(flat, PASS), tone(compared, WARNING)] == ["warn", "bad"]


def test_numbers_keep_their_digits_at_any_size():
    values = (0.84768, 54.321, 180921.2, 0.0012345, 3e-9, 0)
    assert [number(value) for value in values] == ["0.848", "54.32", "180,921", "0.00123", "3e-09", "0.000"]
    assert number(-1e-7, like=0.5) == "0.000"
    values = (1, 1.0, None, {"use": "PCA", "with": {"whiten": True}})
    assert [short_text(value) for value in values] == ["1", "1.0", "null", "PCA(whiten=true)"]


def test_a_result_shows_its_estimate_in_python_and_in_a_notebook(plain):
    estimate = f"rmse {plain.report.estimate.metrics['rmse'].mean:.2f}"
    assert repr(plain).startswith(f"<Result 'plain': {estimate} (95% interval")
    assert f"<strong>{estimate}</strong>" in plain._repr_html_()


def test_the_preview_counts_the_steps_of_branches_on_both_sides():
    branches = [
        {"select": ["x0"], "steps": ["SimpleImputer", "StandardScaler"]},
        {"select": "numeric", "steps": ["MinMaxScaler"]},
    ]
    spec = spec_of(
        "SVC", pipeline=[{"columns": branches}], grid={"model.C": [1, 2]}, validation={"nested": False}
    )
    shared, plain = (run(spec, table(), reference=reference) for reference in (False, True))
    assert (shared.run.fits.preprocessing, plain.run.fits.preprocessing) == (15, 30)
    assert "preprocessing 15 30" in words(as_text(preview(shared.experiment, [PASS])))


def test_the_preview_plans_the_fits_that_the_run_makes(compared):
    text, fits = words(as_text(preview(compared.experiment, [WARNING]))), compared.run.fits
    assert f"models {fits.done} {fits.plain} preprocessing {fits.preprocessing} {fits.plain}" in text
    assert "120 rows in 30 groups" in text
    assert "2 numeric: a, b" in text
    assert "8: 3 of logit, 4 of tree, 1 of guess" in text
    assert "Sweeps" not in text
    assert "Sweeps LogisticRegression: " in words(as_text(preview(compared.experiment, [], verbose=True)))
    assert "Warning id-column" in text


def test_the_preview_summarises_many_folds():
    spec = {"data": {"builtin": "digits"}, "model": "GaussianNB", "validation": {"scheme": "leave_one_out"}}
    text = as_text(preview(prepare(loaded_from(spec, (), None)), []))
    assert "1,797 folds: 1,796 rows train, 1 test" in text
    assert len(text.splitlines()) < 20


def test_each_baseline_is_called_what_it_is():
    text = words(run(spec_of("GaussianNB", metrics=["brier", "accuracy"]), table()).summary(verbose=True))
    assert "Baseline the training class shares the most frequent class, for accuracy" in text


def test_the_preview_shows_what_was_kept_and_derived():
    frame = table(classes=0)
    result = run(spec_of("Ridge", {"where": "x0 > 0", "derive": {"twice": "2 * x1", "up": "x2 > 0"}}), frame)
    text, kept = words(as_text(preview(result.experiment, []))), frame[frame.x0 > 0]
    assert f"x0 > 0: keeps {len(kept)} of 120 rows" in text
    assert f"twice = 2 * x1: from {2 * kept.x1.min():.6g} to {2 * kept.x1.max():.6g}" in text
    assert f"True ({(kept.x2 > 0).sum()})" in text


def test_folds_of_unequal_size_are_named_and_scored_per_row():
    frame = table(200).assign(centre=["Oslo"] * 150 + ["Lima"] * 40 + ["Pune"] * 10)
    result = run(
        spec_of("GaussianNB", {"groups": "centre"}, metrics=["brier"], validation="leave_one_group_out"),
        frame,
    )
    said, score = result.predictions, result.report.estimate.metrics["brier"]
    each = ((said.probability_1 - said.actual) ** 2).mean()
    assert f"Per row {each:.3f} with every row counting the same" in words(result)
    low, high = result.report.estimate.centres[0].interval
    assert f"Lima 40 {score.folds[0]:.3f} {low:.3f} to {high:.3f} Oslo 150" in words(
        result.summary(verbose=True)
    )
    assert [text.get_text() for text in result.plot("folds-brier").axes[0].get_xticklabels()] == [
        "Lima",
        "Oslo",
        "Pune",
    ]
