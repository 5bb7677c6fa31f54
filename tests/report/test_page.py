"""What the page holds, and that its plots show the right numbers."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import calibration, metrics

from declcv.report.figures.axes import fitting, linear
from declcv.report.figures.classes import calibration_points, ranking_curves
from declcv.report.figures.predictions import prediction_plots
from declcv.report.figures.search import search_plots
from declcv.report.figures.splits import fold_picture
from declcv.report.folder import FILES
from declcv.report.text.methods import methods

ALWAYS = {"overview", "folds"}
CLASSES = {"confusion", "roc", "precision-recall", "calibration"}


def kinds(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert not re.search(r'="[^"]*\b(nan|inf)\b', page)
    return set(re.findall(r'<figure class="([\w-]+)"', page))


def drawn(figures, kind):
    return ElementTree.fromstring(next(figure.svg for figure in figures if figure.kind == kind))


def cells(svg):
    return [text.text for text in svg.iter("text") if "value" in text.get("class")]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain", {"predicted", "residuals"}),
        ("flat", {"argument", *CLASSES}),
        ("compared", {"argument", "heat-map", "models", "differences", *CLASSES}),
    ],
)
def test_the_page_has_the_plots_that_suit_the_run(name, expected, request, saved):
    assert kinds(saved(request.getfixturevalue(name))) == ALWAYS | {"fold-scores"} | expected


@pytest.mark.parametrize(
    ("model", "validation", "expected"),
    [
        ("LinearSVC", {"scheme": "holdout"}, CLASSES - {"calibration"}),
        ("DummyClassifier", {"scheme": "leave_one_out"}, CLASSES | {"fold-scores"}),
        ("OutputCodeClassifier", {"scheme": "holdout"}, {"confusion"}),
    ],
)
def test_plots_without_their_inputs_are_left_out(model, validation, expected, run, frame, saved):
    arguments = {"estimator": {"use": "GaussianNB"}} if model == "OutputCodeClassifier" else {}
    spec = {"data": {"target": "y"}, "model": {"use": model, "with": arguments}, "validation": validation}
    assert kinds(saved(run(spec, frame.head(30)))) == ALWAYS | expected


def test_saving_without_the_page_removes_the_old_one(plain, tmp_path):
    assert {path.name for path in plain.save(tmp_path).iterdir()} == set(FILES)
    assert {path.name for path in plain.save(tmp_path, html=False).iterdir()} == set(FILES) - {"report.html"}


def test_nothing_of_the_page_is_imported_without_it(tmp_path):
    code = """
import sys, declcv
spec = {"data": {"builtin": "iris"}, "model": "GaussianNB"}
declcv.validate(spec, cache=False, jobs=1).save(".", html=False)
print([name for name in ("jinja2", "matplotlib", "declcv.report.figures") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "[]\n"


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


def test_the_plots_honour_weights_and_the_positive_class(compared):
    figures, said = list(prediction_plots(compared._search)), compared.predictions
    counts = metrics.confusion_matrix(said.actual, said.predicted, sample_weight=said.weight)
    assert cells(drawn(figures, "confusion")) == [f"{count:.0f}" for count in counts.ravel()]

    def area(kind):
        """The area under a plot's curve, from its pixels. The ROC plot's diagonal gives the scale."""
        diagonal, curve = (
            np.array(
                [point.split(",") for point in svg.find(f"polyline[@class='{style}']").get("points").split()],
                float,
            )
            for svg, style in ((drawn(figures, "roc"), "muted dashed"), (drawn(figures, kind), "c0"))
        )
        x, y = ((curve - diagonal[0]) / (diagonal[1] - diagonal[0])).T
        return np.trapezoid(y, x)

    given = {"y_true": said.actual == "left", "y_score": said.probability_left, "sample_weight": said.weight}
    assert area("roc") == pytest.approx(metrics.roc_auc_score(**given), abs=0.005)
    assert area("precision-recall") == pytest.approx(metrics.average_precision_score(**given), abs=0.005)


def test_the_heat_map_shows_each_candidates_score(compared):
    trees = compared.candidates.query("model == 'tree'")
    expected = trees.pivot(index="tree.max_depth", columns="tree.criterion", values="roc_auc_mean")
    shown = cells(drawn(search_plots(compared.report), "heat-map"))
    by_criterion = expected[["gini", "entropy"]].to_numpy()
    assert shown in [
        [f"{score:.3f}" for score in scores.ravel()] for scores in (by_criterion, by_criterion.T)
    ]


def test_the_heat_map_keeps_whole_numbers_and_puts_many_values_in_ranges(compared, many):
    assert {"1", "2", "gini"} <= set(drawn(search_plots(compared.report), "heat-map").itertext())
    crowded = drawn(search_plots(many.report), "heat-map")
    assert {"≥ 1", "(others)"} <= set(crowded.itertext())
    assert len(crowded.findall("rect")) == 6 * 12


def test_the_fold_picture_follows_time(run):
    frame = pd.DataFrame({"t": np.arange(40)[::-1], "x": np.arange(40) % 7, "y": np.arange(40) % 5 / 2})
    result = run(
        {"data": {"target": "y", "time": "t"}, "model": "Ridge", "validation": {"n_splits": 3}}, frame
    )
    first = ElementTree.fromstring(fold_picture(result.experiment).svg).find("svg")
    assert {path.get("class"): path.get("d") for path in first} == {
        "train": "M0 0H10V1H0z",
        "test": "M10 0H20V1H10z",
        "unused": "M20 0H40V1H20z",
    }


@pytest.mark.parametrize("values", [[0], [5, 5], [1e-12, 3e-12], [-1e15, 0.3], [0.9991, 0.9994]])
def test_an_axis_holds_its_values_and_has_distinct_ticks(values):
    axis = linear("", values)
    assert ((axis.share(values) > 0) & (axis.share(values) < 1)).all()
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 7


def test_only_values_that_multiply_get_a_logarithmic_axis():
    assert fitting("", [0.01, 0.1, 1, 10]).log
    assert not fitting("", list(range(1, 100))).log
    assert not fitting("", [0, 0.1, 1, 10]).log


def test_the_methods_say_how_the_winner_was_judged(compared, flat):
    nested = methods(compared.report)
    for words in (
        "120 rows in 30 groups",
        "weighted by w",
        "Selection was nested",
        "Holm",
        "scikit-learn 1.",
    ):
        assert words in nested
    assert "optimistic" in methods(flat.report)
    assert "2 candidates failed" in methods(flat.report)


def test_the_page_stays_small(run, many, saved):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=20_000), "y": rng.integers(100, size=20_000)})
    for model in ("GaussianNB", "Ridge"):
        result = run({"data": {"target": "y"}, "model": model, "validation": {"scheme": "holdout"}}, frame)
        assert (saved(result) / "report.html").stat().st_size < 200_000
    assert (saved(many) / "report.html").stat().st_size < 1_500_000
    assert (saved(many) / "report.md").stat().st_size < 10_000
