"""The figures show the right numbers, and labels that can be told apart."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from sklearn import calibration, metrics

import declcv
from declcv.report.faults import Faults
from declcv.report.figures.chart import COLOURS, Chart, drawing
from declcv.report.figures.lettering import fallbacks, labels
from declcv.report.page.sections import charts_of, figure_named, sections_of
from declcv.targets.classes.figures import calibration_points, ranking_curves
from tests.support import run, spec_of, table

CLASSES = {"confusion", "roc", "precision-recall", "calibration"}


def axes_of(result, name):
    return figure_named(result.report, result._search, name).axes[0]


def legend(axes):
    return [text.get_text() for text in axes.figure.legends[0].get_texts()]


def note(axes):
    return " ".join(axes.figure.legends[0].get_title().get_text().split())


def ticks(axis):
    return [text.get_text() for text in axis.get_ticklabels()]


def cells(axes):
    return [text.get_text() for text in axes.texts if text.get_transform() == axes.transData]


def line(axes, label):
    return next(line for line in axes.lines if line.get_label() == label).get_xydata().T


def stretches(axes, label, row):
    """From where to where a strip of the picture of the folds has a colour."""
    boxes = (
        next(patch for patch in axes.patches if patch.get_label() == label)
        .get_path()
        .vertices.reshape(-1, 5, 2)
    )
    return [(box[0, 0], box[1, 0]) for box in boxes if box[0, 1] < row < box[2, 1]]


@pytest.mark.parametrize(
    ("model", "validation", "expected"),
    [
        ("LinearSVC", "holdout", CLASSES - {"calibration"}),
        ("DummyClassifier", "leave_one_out", CLASSES | {"folds-accuracy", "net-benefit"}),
        (
            {"use": "OutputCodeClassifier", "with": {"estimator": {"use": "GaussianNB"}}},
            "holdout",
            {"confusion"},
        ),
    ],
)
def test_plots_without_their_inputs_are_left_out(model, validation, expected):
    result = run(spec_of(model, validation=validation), table(30))
    with drawing():
        charts = charts_of(sections_of(result.report, result._search, Faults()))
    assert {chart.name for chart in charts} == {"estimate", "folds", *expected}


def test_an_unknown_figure_lists_those_that_there_are(plain):
    with pytest.raises(declcv.SpecError, match=r"(?s)no figure 'roc'.*predicted, residuals"):
        axes_of(plain, "roc")


def test_a_figure_can_be_restyled_and_shown_in_a_notebook(plain):
    axes = axes_of(plain, "residuals")
    assert axes.get_title() == "Residuals"
    axes.set_xlim(0, 5000)
    assert "4,000" in ticks(axes.xaxis)
    assert axes.figure._repr_png_().startswith(b"\x89PNG")


def test_curves_equal_scikit_learns_with_ties_and_weights():
    rng = np.random.default_rng(0)
    score, weights = rng.random(500).round(1), rng.random(500) + 0.1
    hit = rng.random(500) < score
    false, recall, precision = ranking_curves(hit, score, weights)
    roc = metrics.roc_curve(hit, score, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose([false, recall], [roc[0][1:], roc[1][1:]])
    np.testing.assert_allclose(
        precision, metrics.precision_recall_curve(hit, score, sample_weight=weights)[0][-2::-1]
    )
    expected = calibration.calibration_curve(hit, score, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(calibration_points(hit, score, np.ones(500)), expected[::-1])


def test_each_models_curves_are_overlaid_and_honour_weights_and_the_positive_class(frame):
    frame, data = frame.assign(w=np.arange(len(frame)) % 3), {"positive": "left", "weights": "w"}
    both = run(spec_of(["GaussianNB", "LogisticRegression"], data), frame)
    roc, precise = axes_of(both, "roc"), axes_of(both, "precision-recall")
    for place, model in enumerate(("GaussianNB", "LogisticRegression")):
        said = run(spec_of(model, data), frame).predictions
        given = {
            "y_true": said.actual == "left",
            "y_score": said.probability_left,
            "sample_weight": said.weight,
        }
        for axes, name, score in (
            (roc, "AUC", metrics.roc_auc_score(**given)),
            (precise, "average precision", metrics.average_precision_score(**given)),
        ):
            key = f"{model.lower()}: {name} {score:.3f}"
            assert legend(axes)[place] == key
            assert np.trapezoid(*line(axes, key)[::-1]) == pytest.approx(score)


def test_a_model_keeps_its_colour_in_every_figure(frame):
    models = ["LinearSVC", "DummyClassifier", "GaussianNB"]
    result = run(spec_of(models, {"positive": "left"}), frame)
    for name in ("roc", "precision-recall", "calibration", "net-benefit"):
        lines = axes_of(result, name).lines
        assert [c.get_color() for c in lines if c.get_label().startswith("gaussiannb")] == [COLOURS[2]]
    assert axes_of(result, "models").lines[-1].get_color() == COLOURS[2]


def test_a_figure_states_its_threshold(frame, tmp_path):
    frame.to_csv(tmp_path / "test.csv", index=False)
    data = {"positive": "left", "test": str(tmp_path / "test.csv")}
    result = run(spec_of("GaussianNB", data, threshold={"sensitivity": 0.8}), frame)
    threshold = result.report.threshold
    assert f"{min(threshold.folds):.3g} to {max(threshold.folds):.3g}" in note(axes_of(result, "confusion"))
    assert f"threshold of {threshold.value:.3g} on" in note(axes_of(result, "test-confusion"))
    assert f"threshold {threshold.value:.3g}" in legend(axes_of(result, "net-benefit"))
    assert "pooled" in note(axes_of(result, "roc"))
    assert "pooled" not in note(axes_of(result, "test-roc"))


def test_a_figure_says_that_it_shows_a_sample():
    result = run(spec_of("Ridge"), table(1200, classes=0))
    assert note(axes_of(result, "residuals")).startswith("A sample of the 1,200 predictions")


def test_the_confusion_matrix_counts_weights_and_says_which_models_it_pools(compared):
    said, report = compared.predictions, compared.report
    counts = metrics.confusion_matrix(said.actual, said.predicted, sample_weight=said.weight)
    choices = [
        c.model_copy(update={"model": m}) for c, m in zip(report.estimate.choices, "abaa", strict=True)
    ]
    report = report.model_copy(update={"estimate": report.estimate.model_copy(update={"choices": choices})})
    axes = figure_named(report, compared._search, "confusion").axes[0]
    assert cells(axes) == [f"{count:.0f}" for count in counts.ravel()]
    assert note(axes) == "Pools a (3 folds) and b (1 fold)"


def test_of_many_classes_the_worst_are_shown():
    codes = np.repeat(np.arange(20), [30] * 18 + [10, 10])
    frame = pd.DataFrame({"x": np.minimum(codes, 18) + np.random.default_rng(0).normal(0, 0.05, len(codes))})
    result = run(spec_of("GaussianNB"), frame.assign(y=[f"Obesity_Type_{'I' * (c + 1)}" for c in codes]))
    confused = {f"Obesity_Type_{'I' * count}" for count in (19, 20)}
    assert confused <= {key.partition(":")[0] for key in legend(axes_of(result, "roc"))}
    assert confused <= set(ticks(axes_of(result, "confusion").yaxis))


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("strength", [0.5, 2])
def test_calibration_of_a_rare_class_fills_its_plot(positive, strength):
    rng = np.random.default_rng(0)
    x = rng.normal(size=8000)
    risk = strength * x + rng.logistic(size=8000)
    frame = pd.DataFrame({"x": x, "y": (risk > np.quantile(risk, 0.99)).astype(int)})
    axes = axes_of(run(spec_of("LogisticRegression", {"positive": positive}), frame), "calibration")
    across = (axes.transData - axes.transAxes).transform(axes.lines[0].get_xydata())[:, 0]
    assert np.ptp(across) > 0.45
    assert np.ptp(np.quantile(across, [0.25, 0.75])) > 0.12


def test_labels_stay_as_typed_and_distinct():
    typed = ["Obesity_Type_I", "Obesity_Type_II", "$5 to $6", "이탈", r"\alpha"]
    assert labels(typed) == typed
    assert len(set(labels(["x" * 500 + "a", "x" * 500 + "b"]))) == 2
    assert fallbacks("naïve $ Ω") == []


@pytest.mark.parametrize(
    "name", ["short", "kneighborsregressor_with_a_long_name", "many words " * 8, "継続" * 12]
)
def test_no_text_leaves_its_figure_or_meets_another(name):
    with drawing():
        chart = Chart("test", f"Score against {name}", name, name, note=name)
        chart.name_ticks("x", [f"{name}{i}" for i in range(3)])
        chart.name_ticks("y", [f"{name}{i}" for i in range(3)])
        for i in range(3):
            chart.axes.plot([0, 1], [i, i], label=f"{name}{i}")
        figure = chart.figure()
        FigureCanvasAgg(figure).draw()
        texts = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
        boxes = [text.get_window_extent() for text in texts]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    upright = [box for text, box in zip(texts, boxes, strict=True) if text.get_rotation() != 45]
    assert all(box.count_overlaps(upright) == 1 for box in upright)


@pytest.mark.parametrize("values", [[0], [5, 5], [1e-12, 3e-12], [-1e15, 0.3], [0.9991, 0.9994]])
def test_an_axis_has_a_few_distinct_ticks(values):
    with drawing():
        (chart := Chart("test", "Test")).axes.plot(values)
        shown = ticks(chart.axes.yaxis)
    assert 2 <= len(set(shown)) == len(shown) <= 7


def test_the_heat_map_shows_each_candidates_score(compared):
    trees, axes = compared.candidates.query("model == 'tree'"), axes_of(compared, "heat-map-tree")
    scores = trees.astype({"tree.max_depth": str}).pivot(
        index=f"tree.{axes.get_ylabel()}", columns=f"tree.{axes.get_xlabel()}", values="roc_auc_mean"
    )
    assert cells(axes) == [
        f"{score:.3f}" for score in scores.loc[ticks(axes.yaxis), ticks(axes.xaxis)].stack()
    ]


def test_the_heat_map_puts_many_values_in_ranges(many):
    axes = axes_of(many, "heat-map")
    assert (ticks(axes.xaxis)[0], ticks(axes.yaxis)[-1], len(cells(axes))) == ("≥ 1", "(others)", 6 * 12)


def test_only_values_that_multiply_get_a_logarithmic_axis(compared):
    assert axes_of(compared, "search-logit-c").get_xscale() == "log"
    assert axes_of(compared, "search-tree-max_depth").get_xscale() == "linear"


def test_the_differences_have_the_sign_of_the_table(compared):
    axes, pairs = axes_of(compared, "differences"), compared.report.comparisons
    drawn = {y: x for dots in axes.lines if dots.get_marker() == "o" for x, y in dots.get_xydata()}
    assert drawn == {row: pair.difference for row, pair in enumerate(pairs)}
    assert ticks(axes.yaxis) == [f"{pair.a} \N{MINUS SIGN} {pair.b}" for pair in pairs]


def test_the_fold_picture_has_dates_and_the_gap():
    frame = table(40, classes=0).assign(day=pd.date_range("2024-01-01", periods=40)[::-1])
    axes = axes_of(
        run(spec_of("Ridge", {"time": "day"}, validation={"n_splits": 3, "gap": 2}), frame), "folds"
    )
    first = [stretches(axes, label, 0) for label in legend(axes)[:4]]
    assert legend(axes)[:4] == ["train", "test", "gap of 2", "not used"]
    assert first == [[(0, 8)], [(10, 20)], [(8, 10)], [(20, 40)]]
    assert (ticks(axes.xaxis)[0], ticks(axes.xaxis)[-1]) == ("2024-01-01", "2024-02-09")


def test_the_fold_picture_keeps_600_groups_whole():
    frame = table(3000).assign(patient=np.arange(3000) % 600)
    axes = axes_of(run(spec_of("GaussianNB", {"groups": "patient"}), frame), "folds")
    tested = np.array([stretch for fold in range(5) for stretch in stretches(axes, "test", fold)])
    assert not (tested % 5).any()
    assert np.ptp(tested, axis=1).sum() == axes.get_xlim()[1] >= 5 * 40


def test_predictions_over_time_are_means_of_each_time():
    frame = table(60, classes=0).assign(year=2000 + np.arange(60) % 12)
    result = run(spec_of("Ridge", {"time": "year"}, validation={"n_splits": 3}), frame)
    axes, said = axes_of(result, "time"), result.predictions
    for label in ("actual", "predicted"):
        np.testing.assert_allclose(
            line(axes, label)[1], said[label].groupby(frame.year[said.row].values).mean()
        )
    assert ticks(axes.xaxis) == ["2003", "2005", "2007", "2009", "2011"]
