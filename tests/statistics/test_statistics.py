import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import cross_val_score

import declcv
from tests.support import assert_close, candidate_folds, folds, run, spec_of, table

SEPARABLE = pd.DataFrame({"x": np.arange(30) % 2 * 10 + np.arange(30) / 100, "y": np.arange(30) % 2})


def estimate(spec, frame):
    report = run(spec, frame).report
    return report.estimate.metrics[report.metric]


def corrected(values):
    return np.std(values, ddof=1) * np.sqrt(1 / 5 + 1 / 4)


def test_folds_get_the_corrected_t_interval():
    score = estimate(spec_of("Ridge"), table(100, classes=0))
    assert_close(score.interval, stats.t.interval(0.95, 4, score.mean, corrected(score.folds)))
    assert_close(score.std, np.std(score.folds))
    assert "corrected t" in score.interval_method


def test_holdout_gets_a_bootstrap_of_its_rows():
    result = run(spec_of("Ridge", validation="holdout", metrics="mae"), table(2000, classes=0))
    pairs = result.predictions["actual"], result.predictions["predicted"]
    expected = stats.bootstrap(
        pairs, mean_absolute_error, paired=True, n_resamples=1000, rng=0
    ).confidence_interval
    np.testing.assert_allclose(result.report.estimate.metrics["mae"].interval, expected, atol=0.012)


def test_a_large_test_set_is_resampled_in_part_to_the_same_width():
    score = estimate(
        spec_of("GaussianNB", validation={"scheme": "holdout", "test_size": 20000}), table(21000)
    )
    width = 2 * 1.96 * np.sqrt(score.mean * (1 - score.mean) / 20000)
    assert np.diff(score.interval)[0] == pytest.approx(width, rel=0.1)


def test_copies_within_groups_do_not_narrow_the_bootstrap():
    frame = table(120, classes=0).assign(g=range(120))
    spec = spec_of("LinearRegression", {"groups": "g"}, validation="holdout", metrics="mae")
    copied = estimate(spec, frame.loc[frame.index.repeat(8)])
    np.testing.assert_allclose(copied.interval, estimate(spec, frame).interval, rtol=0.02)
    assert "groups" in copied.interval_method


@pytest.mark.parametrize("scheme", ["stratified_kfold", "leave_one_out", "holdout", "shuffle_split"])
def test_a_perfect_score_keeps_some_width(scheme):
    score = estimate(spec_of("GaussianNB", validation=scheme), SEPARABLE)
    assert score.mean == score.interval[1] == 1
    assert 0.6 < score.interval[0] < 0.9


def test_intervals_stay_within_the_range():
    frame = SEPARABLE.assign(y=lambda frame: frame["y"].mask(frame.index == 0, 1))
    assert estimate(spec_of("SVC"), frame).interval[1] == 1


@pytest.mark.parametrize(
    ("classes", "model", "dummy", "metric"),
    [
        (3, "SVC", DummyClassifier(), "accuracy"),
        (3, "GaussianNB", DummyClassifier(), "neg_log_loss"),
        (0, "Ridge", DummyRegressor(), "r2"),
    ],
)
def test_baseline_is_the_dummy_on_the_same_folds(classes, model, dummy, metric):
    frame, spec = table(101, classes=classes), declcv.load(spec_of(model, validation="kfold", metrics=metric))
    expected = cross_val_score(dummy, *spec.load_data(frame), cv=spec.splits(frame), scoring=metric)
    assert_close(run(spec, frame).report.baseline.metrics[metric].folds, expected)


def test_models_are_compared_in_pairs_with_holm_adjustment():
    frame, names = table(100, classes=0), ["Ridge", "KNeighborsRegressor", "DummyRegressor"]
    report = run(spec_of(names), frame).report
    by_model = [np.array(folds(run(spec_of(name), frame))) for name in names]
    assert_close([model.metrics["r2"].folds for model in report.models], by_model)
    gaps = [by_model[a] - by_model[b] for a, b in ((0, 1), (0, 2), (1, 2))]
    raw = np.array([2 * stats.t.sf(abs(gap.mean()) / corrected(gap), 4) for gap in gaps])
    holm = np.maximum.accumulate(np.sort(raw) * [3, 2, 1])[np.argsort(np.argsort(raw))]
    assert_close([pair.p_value for pair in report.comparisons], np.minimum(holm, 1))
    assert_close(
        report.comparisons[0].interval, stats.t.interval(0.95, 4, gaps[0].mean(), corrected(gaps[0]))
    )


def test_holdout_comparison_is_paired_by_row():
    models = [{"name": "a", "use": "Ridge"}, {"name": "b", "use": "Ridge"}, "DummyRegressor"]
    same, better, _ = run(spec_of(models, validation="holdout"), table(400, classes=0)).report.comparisons
    assert (same.difference, same.p_value) == (0, 1)
    assert better.p_value < 0.001
    assert better.interval[0] > 0


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_one_standard_error_picks_the_simplest_close_candidate(metric):
    alphas, frame = [0.01, 3, 10, 30, 3000], table(100, classes=0)
    search = {"select": "one_standard_error", "prefer": {"model.alpha": "high"}}
    spec = spec_of("Ridge", grid={"model.alpha": alphas}, search=search, metrics=metric)
    result = run(spec, frame)
    scores = np.array(candidate_folds(result)) * (1 if metric == "r2" else -1)
    best = scores.mean(axis=1).argmax()
    close = np.flatnonzero(scores.mean(axis=1) >= scores[best].mean() - stats.sem(scores[best]))
    assert best < result.report.best.candidate == close[-1] < 4
    plain = run({**spec, "search": {}}, frame).report.estimate.choices
    steps = [a.candidate - b.candidate for a, b in zip(result.report.estimate.choices, plain, strict=True)]
    assert min(steps) >= 0
    assert max(steps) > 0


def test_null_is_the_deepest_depth():
    search = {"select": "one_standard_error", "prefer": {"model.max_depth": "low"}}
    spec = spec_of("DecisionTreeClassifier", grid={"model.max_depth": [None, 3, 2]}, search=search)
    assert run(spec, SEPARABLE).report.best.params == {"model.max_depth": 2}


def test_selection_score_stands_beside_the_nested_estimate():
    spec = spec_of("KNeighborsClassifier", grid={"model.n_neighbors": [1, 5, 15]})
    nested, flat = (
        run({**spec, "validation": {"nested": n}}, table()).report.estimate for n in (True, False)
    )
    assert (nested.kind, flat.kind) == ("nested", "selection")
    assert nested.selection_score == flat.metrics["accuracy"].mean


def test_r2_on_single_groups_says_what_it_measures():
    spec = spec_of("Ridge", {"groups": "g"}, validation="leave_one_group_out", metrics=["r2", "mae"])
    (note,) = run(spec, table(classes=0).assign(g=np.arange(120) % 6)).report.method.notes
    assert note.startswith("r2 is measured within each group")


def test_gates():
    gates = [
        {"metric": "accuracy", "min": 0.95},
        {"metric": "accuracy", "min": 0.95, "interval": True},
        {"metric": "accuracy", "max": 0.5},
        {"check": "rare-class"},
    ]
    report = run(spec_of("GaussianNB", gates=gates), SEPARABLE).report
    assert [gate.passed for gate in report.gates] == [True, False, False, True]
    assert not report.passed
